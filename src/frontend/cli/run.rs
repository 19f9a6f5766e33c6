//! The commands that talk to the daemon.

use std::{ffi::OsString, io, path::PathBuf, process::ExitCode};

use serde_json::json;

use super::{
    commands::{self, ToolCommand},
    output::{Exit, Output},
    project::project_of,
};
use crate::{
    caller::Timeouts,
    config::{Config, Error},
    frontend::daemon::{self, Answer, CallRequest, Connection, Folder, Greeting, Request},
    log,
    tools::{SESSION_ID, Tool},
};

struct Shell<'a> {
    config: &'a Config,
    output: Output,
    working_folder: PathBuf,
    folder: Folder,
}

pub fn daemon() -> ExitCode {
    daemon::run().unwrap_or_else(|error| Output { json: false }.error(Exit::Failed, error))
}

pub fn call(tool: &Tool, args: Vec<OsString>) -> ExitCode {
    let output = Output::asked_for(&args);
    let read = commands::read(tool, args)
        .and_then(|command| Ok((Config::parse(&command.daemon_args, std::env::vars_os())?, command)));
    match read {
        Ok((config, command)) => with_shell(&config, |shell| shell.call(command)),
        Err(Error::Usage(error)) if output.json && error.use_stderr() => output.error(
            Exit::WrongCommand,
            error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "),
        ),
        Err(error @ Error::Usage(_)) => error.report(),
        Err(error) => output.error(Exit::WrongCommand, error),
    }
}

pub fn list_sessions(config: &Config) -> ExitCode {
    with_shell(config, |Shell { folder, output, .. }| {
        let greeting = Connection::open(folder)?.map(|connection| connection.greeting);
        let (project, log) = (folder.project.display(), folder.log());
        let text = match &greeting {
            _ if output.json => {
                let daemon = greeting.as_ref().map(|it| json!({ "pid": it.pid, "log": log.to_string_lossy() }));
                let sessions = greeting.map(|it| it.sessions).unwrap_or_default();
                json!({ "success": true, "project": project.to_string(), "daemon": daemon, "sessions": sessions })
                    .to_string()
            }
            None => format!("No daemon is running for {project}."),
            Some(Greeting { pid, sessions, .. }) => {
                let lines = sessions.iter().map(|session| {
                    let tabs = session.tabs.iter().enumerate().map(|(index, url)| format!("\n  {index}: {url}"));
                    format!("{} ({}){}\n", session.name, session.browser, tabs.collect::<String>())
                });
                let list = if sessions.is_empty() { "No session is open.\n".into() } else { lines.collect::<String>() };
                format!("{list}The daemon for {project} is process {pid}. Its log is {}", log.display())
            }
        };
        Ok(output.reply(Exit::Done, &text))
    })
}

pub fn stop(config: &Config) -> ExitCode {
    with_shell(config, |Shell { folder, output, .. }| {
        let answer = Connection::open(folder)?.map(|it| it.stop(Request::Stop)).transpose()?;
        let lead = if answer.is_some() { "Stopped the daemon" } else { "No daemon is running" };
        let Answer { text, failed, .. } = answer.unwrap_or_default();
        let summary = format!("{lead} for {}.\n{text}", folder.project.display());
        Ok(match summary.trim_end() {
            summary if failed => output.error(Exit::Failed, summary),
            summary if output.json => {
                output.reply(Exit::Done, &json!({ "success": true, "summary": summary }).to_string())
            }
            summary => output.reply(Exit::Done, summary),
        })
    })
}

fn with_shell(config: &Config, work: impl FnOnce(&Shell) -> io::Result<ExitCode>) -> ExitCode {
    let output = Output { json: config.json };
    let working_folder = match std::env::current_dir() {
        Ok(folder) => folder,
        Err(error) => return output.error(Exit::Failed, format!("cannot read the working folder: {error}")),
    };
    let folder = Folder::of(project_of(&working_folder), &config.daemon.socket_dir);
    let shell = Shell { config, output, working_folder, folder };
    work(&shell).unwrap_or_else(|error| output.error(Exit::Failed, format!("{}: {error}", shell.folder.path.display())))
}

impl Shell<'_> {
    fn call(&self, ToolCommand { tool, mut arguments, daemon_args }: ToolCommand) -> io::Result<ExitCode> {
        let (config, settings) = (self.config, &self.config.daemon);
        config.warnings.iter().for_each(|warning| log::print(&format!("warning: {warning}")));
        let connection = self.connect(&daemon_args)?;
        if let Some(cause) = self.conflict(&connection.greeting) {
            return Ok(self.output.error(Exit::WrongCommand, cause));
        }
        arguments.insert(SESSION_ID.into(), settings.session.clone().into());
        let answer = connection.call(CallRequest {
            tool,
            arguments,
            working_folder: self.working_folder.clone().into(),
            temp_folder: std::env::temp_dir().into(),
            browser: config.browser.map(|engine| engine.name().into()),
            json: config.json,
            reply_limit: config.snapshot_max_chars,
            timeouts: Timeouts::of(config),
            snapshot_mode: config.snapshot_mode,
        })?;
        let Some(answer) = answer else {
            return Ok(self
                .output
                .error(Exit::Failed, "the daemon ended during the call, which may have had its effect"));
        };
        // It shows a mistyped name, and a session that was lost with its daemon.
        answer
            .opened
            .inspect(|engine| log::print(&format!("Opened a new session, {:?}, on {engine}.", settings.session)));
        let failure = if answer.was_invalid { Exit::WrongCommand } else { Exit::Failed };
        Ok(self.output.reply(if answer.failed { failure } else { Exit::Done }, &answer.text))
    }

    /// Replaces a daemon of another binary, and an unused one whose options are in the way.
    fn connect(&self, daemon_args: &[OsString]) -> io::Result<Connection> {
        let settings = &self.config.daemon;
        let (mut connection, mut is_new) = Connection::open_or_start(&self.folder, daemon_args)?;
        let Greeting { options, is_unused, .. } = &connection.greeting;
        let is_outdated = !connection.is_of_this_binary()?;
        if is_outdated {
            log::print(
                "The running daemon is of another build of browser-mcp. It ends, with its sessions and options.",
            );
        }
        let is_in_the_way = settings.conflict_with(options, false).is_some() && settings.fixed.restates(options);
        if is_outdated || *is_unused && is_in_the_way {
            log::print(&connection.stop(if is_outdated { Request::Stop } else { Request::StopIfUnused })?.text);
            (connection, is_new) = Connection::open_or_start(&self.folder, daemon_args)?;
        }
        if is_new {
            log::print(&format!("Started a daemon for {}.", self.folder.project.display()));
        }
        Ok(connection)
    }

    fn conflict(&self, greeting: &Greeting) -> Option<String> {
        let settings = &self.config.daemon;
        let session = greeting.sessions.iter().find(|it| it.name == settings.session);
        if let Some(cause) = settings.conflict_with(&greeting.options, session.is_some()) {
            return Some(format!(
                "{cause}. To apply it, run `browser-mcp stop`, which closes every session, and try again"
            ));
        }
        // From a variable or the config file, the engine is only that of new sessions.
        let wanted = self.config.browser.filter(|_| settings.flags.contains(&"browser"))?;
        let session = session.filter(|it| it.browser != wanted.name())?;
        Some(format!(
            "--browser: the session {:?} runs on {}. For {wanted}, give another --session, or close this one first",
            session.name, session.browser
        ))
    }
}
