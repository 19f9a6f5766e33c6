//! A program that works beside a browser, such as a video encoder.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
};

use futures_util::future::BoxFuture;

use super::{ProcessGroup, find_program};
use crate::{EngineKind, Error, Result};

/// An installed program and a temporary folder to run it in. As with a browser, it gets an almost empty environment,
/// and neither its processes nor the folder outlive a drop or the death of this process.
pub struct Utility {
    program: PathBuf,
    group: ProcessGroup,
}

impl Utility {
    /// Looks for the command where browsers are looked for. `fix` says how to install it.
    pub fn find(command: &str, fix: &str) -> Result<Self> {
        let missing = || Error::NotInstalled { program: command.into(), fix: fix.into() };
        let program = find_program(&[command], &[]).ok_or_else(missing)?;
        // The engine is only for errors, and is taken out of them.
        let group = ProcessGroup::for_browser(EngineKind::Chromium, &program).map_err(without_engine)?;
        Ok(Self { program, group })
    }

    /// The working folder of each run.
    pub fn folder(&self) -> &Path {
        self.group.path()
    }

    /// Starts the program now. The future gives its end: a failure has its status and last output.
    pub fn run<'a>(
        &self,
        arguments: impl IntoIterator<Item = &'a str>,
        input: Stdio,
    ) -> Result<BoxFuture<'static, Result<()>>> {
        let mut command = self.group.command(&self.program);
        command.args(arguments).current_dir(self.folder()).stdin(input);
        let process = self.group.spawn(command).map_err(without_engine)?;
        Ok(Box::pin(async move {
            let exit = process.exited().await;
            if process.has_succeeded() { Ok(()) } else { Err(Error::Io(exit + &process.last_output())) }
        }))
    }
}

fn without_engine(error: Error) -> Error {
    if let Error::Launch { cause, .. } = error { Error::Io(cause) } else { error }
}
