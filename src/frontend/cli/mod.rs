//! The shell front end: each tool as a command, which the project's daemon runs.

mod commands;
mod output;
mod positionals;
mod project;
#[cfg_attr(not(unix), path = "unsupported.rs")]
mod run;
pub mod skill;

use std::{ffi::OsString, process::ExitCode};

pub use self::run::{list_sessions, stop};
use self::{
    commands::{find_tool, whole_command_line},
    output::{Exit, Output},
};
use crate::{
    config::{self, values},
    nearest::nearest,
};

/// The options would cost an agent four times as much to read.
const ONLY_COMMANDS: &str =
    "Commands:\n{subcommands}\n\n`browser-mcp help COMMAND` explains one, and `browser-mcp --help` lists the options.";

/// Handles what needs the tools: a browser command, the daemon, and the help. `None` for any other command line.
pub fn run(args: &[OsString]) -> Option<ExitCode> {
    let (mut args, own) = (args.to_vec(), config::command_line());
    let Some(index) = command_index(&args, &own) else {
        return args.iter().any(|arg| arg == "--help" || arg == "-h").then(|| print_help(whole_command_line()));
    };
    let name = args[index].to_string_lossy().into_owned();
    Some(match find_tool(&name) {
        Some(tool) => {
            args.remove(index);
            run::call(&tool, args)
        }
        None if name == "help" => match args.get(index + 1) {
            Some(name) => match own.find_subcommand(name) {
                Some(_) => return None,
                None => return run(&[args[0].clone(), name.clone(), "--help".into()]),
            },
            None => print_help(whole_command_line().help_template(ONLY_COMMANDS)),
        },
        None if name == "daemon" => run::daemon(),
        None if own.find_subcommand(&name).is_some() => return None,
        None => {
            let all = whole_command_line();
            let known = all.get_subcommands().filter(|it| !it.is_hide_set()).map(clap::Command::get_name);
            let (name, nearest) = (crate::text::quoted(&name, 60), nearest(&name, known));
            let cause =
                format!("there is no command {name}. The nearest is {nearest}, and `browser-mcp help` lists them all");
            Output { json: false }.error(Exit::WrongCommand, cause)
        }
    })
}

pub fn completions(shell: clap_complete::Shell) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut whole_command_line(), env!("CARGO_PKG_NAME"), &mut script);
    output::print(&script)
}

/// The first argument that is neither an option nor an option's value.
fn command_index(args: &[OsString], own: &clap::Command) -> Option<usize> {
    let mut rest = args.iter().map(|arg| arg.to_string_lossy()).enumerate().skip(1).peekable();
    while let Some((index, arg)) = rest.next() {
        if !arg.starts_with('-') {
            return Some(index);
        }
        match own.get_arguments().find(|option| arg.strip_prefix("--") == option.get_long()) {
            Some(option) => _ = rest.next_if(|(_, next)| !values::is_switch(option) || values::switch(next).is_ok()),
            // What follows an unknown flag may be its value, and the parser has the better error.
            None if !arg.contains('=') => return None,
            None => {}
        }
    }
    None
}

fn print_help(mut command: clap::Command) -> ExitCode {
    command.print_help().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
