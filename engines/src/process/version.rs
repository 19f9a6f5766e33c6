//! Finds out a browser's version.

use std::{io, path::Path};

use crate::{Deadline, EngineKind, Error, Result};

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::Io(format!("cannot read the version of {}: {error}", path.display()))
}

/// What the browser at `path` says its version is, such as `Mozilla Firefox 140.3.0esr`.
#[cfg(unix)]
pub async fn browser_version(kind: EngineKind, path: &Path, deadline: Deadline) -> Result<String> {
    use std::{env, io::BufRead};

    use super::{ProcessGroup, display::Display};

    let group = ProcessGroup::for_browser(kind, path)?;
    // A snap may be refused a file that it inherits, but not a pipe.
    let (output, writer) = io::pipe().map_err(|error| unreadable(path, error))?;
    let mut command = group.command(path);
    command.arg("--version").stdout(writer);
    // MiniBrowser opens its display before it reads its arguments.
    let lacks_display = kind == EngineKind::WebKit && ["DISPLAY", "WAYLAND_DISPLAY"].map(env::var_os) == [None, None];
    let display = if lacks_display { Some(Display::start(deadline).await?) } else { None };
    display.iter().for_each(|display| display.show(&mut command));
    let process = group.spawn(command)?;
    let mut lines = io::BufReader::new(output).lines().map_while(io::Result::ok);
    let version = tokio::task::spawn_blocking(move || lines.find(|line| line.contains(char::is_numeric)));
    let answer = async {
        match version.await {
            Ok(Some(version)) => Ok(version.trim().to_owned()),
            _ => Err(Error::Io(format!("{} without printing its version", process.exited().await))),
        }
    };
    deadline.run("--version", answer).await
}

/// The version in the file at `path`. Chrome and Edge have no `--version` here, and would open the user's own profile.
#[cfg(windows)]
pub async fn browser_version(_: EngineKind, path: &Path, _: Deadline) -> Result<String> {
    super::platform::file_version(path).map_err(|error| unreadable(path, error))
}
