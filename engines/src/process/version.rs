//! Asks a browser for its version.

use std::{env, path::Path};

use super::{ProcessGroup, display::Display};
use crate::{Deadline, EngineKind, Error, Result};

/// What the browser at `path` says its version is, such as `Mozilla Firefox 140.3.0esr`.
pub async fn browser_version(kind: EngineKind, path: &Path, deadline: Deadline) -> Result<String> {
    let unreadable = |error| Error::Io(format!("cannot read the version of {}: {error}", path.display()));
    let group = ProcessGroup::new(kind)?;
    let answer = group.path().join("version");
    let mut command = group.command(path);
    command.arg("--version").stdout(std::fs::File::create(&answer).map_err(unreadable)?);
    // MiniBrowser opens its display before it reads its arguments.
    let lacks_display = kind == EngineKind::WebKit && ["DISPLAY", "WAYLAND_DISPLAY"].map(env::var_os) == [None, None];
    let display = if lacks_display { Some(Display::start(deadline).await?) } else { None };
    display.iter().for_each(|display| display.show(&mut command));
    let process = group.spawn(command)?;
    let exit = deadline.run("--version", async { Ok(process.exited().await) }).await?;
    let text = std::fs::read_to_string(&answer).map_err(unreadable)?;
    let version = text.lines().map(str::trim).find(|line| !line.is_empty());
    version.map(str::to_owned).ok_or_else(|| Error::Io(format!("{exit} without printing its version")))
}
