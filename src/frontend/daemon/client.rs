//! A command's side of the socket. It blocks: a command makes one call, and a runtime would only slow its start.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, BufRead, BufReader, ErrorKind, Write},
    os::{
        fd::OwnedFd,
        unix::{
            fs::MetadataExt,
            net::{UnixListener, UnixStream},
            process::CommandExt,
        },
    },
    process::{Child, Command},
    time::Instant,
};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Folder,
    protocol::{Answer, CallRequest, Greeting, Request, START_VARIABLE, Start, line},
};
use crate::timeouts;

pub struct Connection {
    stream: BufReader<UnixStream>,
    pub greeting: Greeting,
}

impl Connection {
    /// `None` if no daemon is running, or if it is ending.
    pub fn open(folder: &Folder) -> io::Result<Option<Self>> {
        if !folder.exists()? {
            return Ok(None);
        }
        let mut stream = match UnixStream::connect(folder.socket()) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
                return Ok(None);
            }
            stream => BufReader::new(stream?),
        };
        stream.get_ref().set_read_timeout(Some(timeouts::daemon_answer()))?;
        let Some(greeting) = receive::<Value>(&mut stream)? else { return Ok(None) };
        stream.get_ref().set_read_timeout(None)?;
        let of_other_version = || Greeting { binary: greeting["binary"].to_string(), ..Greeting::default() };
        let greeting = serde::Deserialize::deserialize(&greeting).unwrap_or_else(|_| of_other_version());
        Ok(Some(Self { stream, greeting }))
    }

    /// Starts a daemon with these arguments, unless one is running. The flag says whether it did.
    pub fn open_or_start(folder: &Folder, args: &[OsString]) -> io::Result<(Self, bool)> {
        let (limit, mut started) = (Instant::now() + timeouts::daemon_answer(), None);
        loop {
            if let Some(connection) = Self::open(folder)? {
                return Ok((connection, started.is_some()));
            }
            match folder.claim()? {
                Some(lock) => {
                    // One that this command started has ended, and ended well only if another command stopped it.
                    if let Some(status) = started.as_mut().map(Child::wait).transpose()?.filter(|it| !it.success()) {
                        let log = fs::read_to_string(folder.log()).unwrap_or_default();
                        fs::remove_dir_all(&folder.path)?;
                        return Err(io::Error::other(format!("the daemon did not start ({status}) {}", log.trim())));
                    }
                    started = Some(start(folder, lock, args)?);
                }
                None if Instant::now() < limit => std::thread::sleep(timeouts::daemon_poll()),
                None => return Err(no_answer()),
            }
        }
    }

    pub fn is_of_this_binary(&self) -> io::Result<bool> {
        Ok(self.greeting.binary == this_binary()?)
    }

    /// `None` if the daemon ended first.
    pub fn call(mut self, request: CallRequest) -> io::Result<Option<Answer>> {
        self.stream.get_ref().write_all(&line(&Request::Call(Box::new(request))))?;
        receive(&mut self.stream)
    }

    /// Returns when the daemon has ended, or has declined to.
    pub fn stop(mut self, request: Request) -> io::Result<Answer> {
        // One that is ending already may have hung up.
        let _ = self.stream.get_ref().write_all(&line(&request));
        let answer = receive(&mut self.stream)?.unwrap_or_default();
        receive::<Value>(&mut self.stream).map(|_| answer)
    }
}

/// `None` if the daemon hung up.
fn receive<T: DeserializeOwned>(stream: &mut impl BufRead) -> io::Result<Option<T>> {
    let mut line = String::new();
    match stream.read_line(&mut line) {
        Ok(_) if line.ends_with('\n') => Ok(Some(serde_json::from_str(&line)?)),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Err(no_answer()),
        Err(error) if error.kind() != ErrorKind::ConnectionReset => Err(error),
        _ => Ok(None),
    }
}

fn no_answer() -> io::Error {
    let seconds = timeouts::daemon_answer().as_secs();
    io::Error::other(format!("the daemon has not answered in {seconds} s. Its log there begins with its process id"))
}

/// The daemon gets the socket as its stdin and the lock as its stdout, so commands can connect before it is ready.
fn start(folder: &Folder, lock: File, args: &[OsString]) -> io::Result<Child> {
    let _ = fs::remove_file(folder.socket());
    let listener = UnixListener::bind(folder.socket()).inspect_err(|_| drop(fs::remove_dir_all(&folder.path)))?;
    let start = Start { binary: this_binary()?, args: args.into(), project: folder.project.clone().into() };
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("daemon").env(START_VARIABLE, serde_json::to_string(&start)?);
    command.stdin(OwnedFd::from(listener)).stdout(lock).stderr(File::create(folder.log())?);
    // SAFETY: `setsid` is one system call. In a session of its own, the daemon gets no signal from the terminal.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }.spawn()
}

fn this_binary() -> io::Result<String> {
    let about = std::env::current_exe()?.metadata()?;
    Ok(format!("{} {} {}.{}", env!("CARGO_PKG_VERSION"), about.len(), about.mtime(), about.mtime_nsec()))
}
