//! One child process: its exit, and its last output.

use std::{
    collections::VecDeque,
    io::{self, Read},
    path::{Path, PathBuf},
    process::Child,
    sync::{Arc, Condvar, Mutex, OnceLock},
    thread,
    time::{Duration, Instant},
};

use tokio::sync::watch;

use super::advice::{Obstacle, warn_of_weaker_sandbox};
use crate::{EngineKind, Error, Result, core::lock, timeouts};

const KEPT_BYTES: usize = 2000;
const KEPT_LINES: usize = 8;

/// A member of a [`super::ProcessGroup`]. Dropping this handle does nothing to it.
#[derive(Clone)]
pub struct Process {
    engine: EngineKind,
    program: PathBuf,
    /// How it ended, and whether with success.
    exit: watch::Receiver<Option<(String, bool)>>,
    stderr: Arc<Stderr>,
}

#[derive(Default)]
struct Stderr {
    tail: Mutex<VecDeque<u8>>,
    /// A stack trace may push its mention out of the tail.
    obstacle: OnceLock<Obstacle>,
    /// Set once the process and all that inherited its standard error are gone.
    ended: Mutex<bool>,
    ending: Condvar,
}

impl Stderr {
    fn collect(&self, mut pipe: impl Read) {
        let mut chunk = [0; KEPT_BYTES];
        while let Ok(length @ 1..) = pipe.read(&mut chunk) {
            let mut tail = lock(&self.tail);
            tail.extend(&chunk[..length]);
            let text = String::from_utf8_lossy(tail.make_contiguous());
            warn_of_weaker_sandbox(&text);
            if let Some(obstacle) = Obstacle::in_output(&text) {
                self.obstacle.get_or_init(|| obstacle);
            }
            let excess = tail.len().saturating_sub(KEPT_BYTES);
            tail.drain(..excess);
        }
        *lock(&self.ended) = true;
        self.ending.notify_all();
    }

    fn block_until_ended(&self, limit: Duration) {
        drop(self.ending.wait_timeout_while(lock(&self.ended), limit, |ended| !*ended));
    }
}

impl Process {
    /// Uses threads rather than tasks, so that cleaning up works in a `drop` and while the runtime is ending.
    pub(super) fn watch(engine: EngineKind, program: &Path, mut child: Child) -> io::Result<Self> {
        let name = program.file_name().unwrap_or_default().display().to_string();
        let pipe = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (exited, exit) = watch::channel(None);
        let stderr = Arc::<Stderr>::default();
        let (collecting, waiting) = (stderr.clone(), stderr.clone());
        thread::Builder::new().spawn(move || collecting.collect(pipe))?;
        thread::Builder::new().spawn(move || {
            let status = child.wait();
            let is_success = status.as_ref().is_ok_and(|status| status.success());
            let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
            waiting.block_until_ended(timeouts::exit_lag() / 2);
            exited.send_replace(Some((format!("{name} ended ({status})"), is_success)));
        })?;
        Ok(Self { engine, program: program.to_owned(), exit, stderr })
    }

    /// Waits for the process to end, and says how it did.
    pub async fn exited(&self) -> String {
        self.exit.clone().wait_for(Option::is_some).await.ok().and_then(|exit| exit.clone()).unwrap_or_default().0
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(*self.exit.borrow(), Some((_, true)))
    }

    /// Runs the work of connecting. Its failure, or the death of the process, gives [`Error::Launch`] with the last output.
    pub async fn while_starting<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut cause = tokio::select! {
            exit = self.exited() => exit,
            result = work => match result {
                Ok(value) => return Ok(value),
                Err(error) => tokio::time::timeout(timeouts::exit_lag(), self.exited()).await.unwrap_or(error.to_string()),
            },
        };
        cause += &self.last_output();
        cause.extend(self.stderr.obstacle.get().map(|obstacle| format!("\n{}", obstacle.advice(&self.program))));
        Err(Error::Launch { engine: self.engine, cause })
    }

    /// The end of its standard error, with a line break before each line.
    pub(super) fn last_output(&self) -> String {
        let output = String::from_utf8_lossy(lock(&self.stderr.tail).make_contiguous()).into_owned();
        // It is shown in replies and on terminals.
        let output = output.replace(|c: char| c.is_control() && c != '\n', " ");
        let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(KEPT_LINES)..].iter().flat_map(|line| ["\n", line]).collect()
    }

    pub(super) fn block_until_gone(&self, limit: Instant) {
        self.stderr.block_until_ended(limit.saturating_duration_since(Instant::now()));
    }
}
