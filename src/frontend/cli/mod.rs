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
    text::quoted,
};

/// The options would cost an agent four times as much to read.
const ONLY_COMMANDS: &str =
    "Commands:\n{subcommands}\n\n`browser-mcp help COMMAND` explains one, and `browser-mcp --help` lists the options.";

/// Handles what needs the tools: a browser command, the daemon, and the help. `None` for any other command line.
pub fn run(args: &[OsString]) -> Option<ExitCode> {
    let (mut args, own) = (args.to_vec(), config::command_line());
    let asks_for_help = args.iter().any(|arg| arg == "--help" || arg == "-h");
    let Some(index) = command_index(&args, &own) else {
        return asks_for_help.then(|| print_help(whole_command_line()));
    };
    let name = args[index].to_string_lossy().into_owned();
    Some(match find_tool(&name) {
        Some(tool) => {
            args.remove(index);
            run::call(&tool, args)
        }
        None if name == "help" => match args.get(index + 1) {
            Some(name) => return run(&[args[0].clone(), name.clone(), "--help".into()]),
            None => print_help(whole_command_line().help_template(ONLY_COMMANDS)),
        },
        None if name == "daemon" => run::daemon(),
        None => match own.find_subcommand(&name) {
            // These have no use for the options that the parser would list.
            Some(command) if asks_for_help && !["check", "doctor"].contains(&&*name) => {
                print_help(command.clone().bin_name(format!("browser-mcp {name}")))
            }
            Some(_) => return None,
            None => {
                let (name, meant) = (quoted(&name, 60), meant_command(&name));
                let cause = format!(
                    "there is no command {name}. The nearest is {meant}, and `browser-mcp help` lists them all"
                );
                Output::asked_for(&args).error(Exit::WrongCommand, cause)
            }
        },
    })
}

fn meant_command(name: &str) -> String {
    let all = whole_command_line();
    let known = || all.get_subcommands().filter(|it| !it.is_hide_set()).map(clap::Command::get_name);
    let has_word = |known: &&str| known.split('-').any(|word| word.starts_with(name));
    let meant = match name {
        // The words of other browser CLIs.
        "open" | "goto" => Some("navigate"),
        "fill" => Some("type"),
        _ => known().filter(has_word).min_by_key(|known| known.len()),
    };
    meant.unwrap_or_else(|| nearest(name, known())).into()
}

pub fn completions(shell: clap_complete::Shell) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut whole_command_line(), env!("CARGO_PKG_NAME"), &mut script);
    // For bash, clap_complete spells the hyphen of the program's name in two ways, so no command's flags would match.
    output::print(String::from_utf8_lossy(&script).replace("browser__subcmd__mcp", "browser__mcp").as_bytes())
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
