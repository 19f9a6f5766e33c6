use std::{io::Write, process::ExitCode};

use browser_mcp::{
    config::{Command, Config, completions},
    frontend::{check, doctor, http, mcp},
    log, temp_files,
};

fn main() -> ExitCode {
    let config = match Config::parse(std::env::args_os(), std::env::vars_os()) {
        Ok(config) => config,
        Err(error) => return error.report(),
    };
    log::start(config.log_level);
    config.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    if config.command.is_none() {
        temp_files::remove(&config);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("the runtime starts");
    let code = runtime.block_on(async {
        match config.command.clone() {
            Some(Command::Check(options)) => check::run(config, options).await,
            Some(Command::Doctor) => doctor::run(&config).await,
            Some(Command::Completions { shell }) => {
                std::io::stdout().write_all(&completions(shell)).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
            }
            None if config.is_remote() => http::serve(config).await,
            None => mcp::serve_stdio(config).await,
        }
    });
    runtime.block_on(engines::end_webdriver_sessions());
    // A write to a client that has stopped reading would hold up the exit.
    runtime.shutdown_background();
    code
}
