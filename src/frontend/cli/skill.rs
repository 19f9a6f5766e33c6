//! `browser-mcp skill`: the Agent Skill that teaches the browser commands.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    process::ExitCode,
};

use super::{
    output::{self, Exit, Output},
    project::project_of,
};
use crate::private_file::write_shared;

const SKILL: &str = include_str!("SKILL.md");

pub fn print() -> ExitCode {
    output::print(SKILL.as_bytes())
}

pub fn install(into_project: bool) -> ExitCode {
    let output = Output { json: false };
    let lines = agent_folders(into_project).and_then(|folders| {
        let path_in = |folder: &PathBuf| folder.join("skills/browser-mcp/SKILL.md");
        let named = |path: &Path, error| io::Error::other(format!("cannot write {}: {error}", path.display()));
        folders.iter().map(path_in).map(|path| write(&path).map_err(|error| named(&path, error))).collect()
    });
    lines.map_or_else(
        |error| output.error(Exit::Failed, error),
        |lines: Vec<_>| output.reply(Exit::Done, &lines.join("\n")),
    )
}

/// Those of Claude Code and of Codex.
fn agent_folders(into_project: bool) -> io::Result<[PathBuf; 2]> {
    let base = match into_project {
        true => project_of(&std::env::current_dir()?),
        false => std::env::home_dir().ok_or_else(|| io::Error::other("HOME is not set"))?,
    };
    let moved = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !into_project && !folder.is_empty());
    Ok([moved.map_or_else(|| base.join(".claude"), PathBuf::from), base.join(".agents")])
}

/// The file that is there may hold the user's own changes.
fn write(path: &Path) -> io::Result<String> {
    let kept = match fs::read(path) {
        Ok(bytes) if bytes == SKILL.as_bytes() => return Ok(format!("{} is up to date.", path.display())),
        Ok(bytes) => {
            let free = (1..).map(|number| path.with_added_extension(format!("old{number}"))).find(|it| !it.exists());
            let backup = free.expect("the numbers don't end");
            write_shared(&backup, &bytes)?;
            format!(" The one that was there is now {}.", backup.display())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        Err(error) => return Err(error),
    };
    write_shared(path, SKILL.as_bytes())?;
    Ok(format!("Wrote {}.{kept}", path.display()))
}
