use std::{io::Write, process::ExitCode};

use browser_mcp::{
    check,
    config::{Command, Config, completions},
    doctor, mcp, remote,
};
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

fn main() -> ExitCode {
    let config = match Config::parse(std::env::args_os(), std::env::vars_os()) {
        Ok(config) => config,
        Err(error) => return error.report(),
    };
    start_logging(&config);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("the runtime starts");
    let code = runtime.block_on(async {
        match config.command.clone() {
            Some(Command::Check(options)) => check::run(config, options).await,
            Some(Command::Doctor) => doctor::run(&config).await,
            Some(Command::Completions { shell }) => {
                std::io::stdout().write_all(&completions(shell)).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
            }
            None if config.is_remote() => remote::serve(config).await,
            None => mcp::serve_stdio(config).await,
        }
    });
    runtime.block_on(engines::end_webdriver_sessions());
    // A write to a client that has stopped reading would hold up the exit.
    runtime.shutdown_background();
    code
}

/// Libraries stay at warnings even with `--debug`: their debug lines hold whole requests, passwords included.
fn start_logging(config: &Config) {
    let ours = match config.command {
        _ if config.debug => Level::DEBUG,
        // A command has output of its own.
        Some(_) => Level::WARN,
        None => Level::INFO,
    };
    let targets = Targets::new().with_default(Level::WARN).with_targets([("browser_mcp", ours), ("engines", ours)]);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .with(targets)
        .init();
}
