//! HTTP authentication. WebKit asks for a password in a GTK dialog, which neither protocol reports or can close, and
//! which holds up the request and all input. `gtk_module.rs` takes the dialog's place, and this is its other end.

use std::{
    collections::VecDeque,
    process::Command,
    sync::{Arc, Mutex},
};

use url::Url;

use crate::{
    Credentials, Result,
    core::{HttpAuth, lock},
};

/// Values of `WebKitAuthenticationScheme`.
const BASIC: &str = "2";
const DIGEST: &str = "3";
const NTLM: &str = "5";
const MOST_DECLINED: usize = 16;

#[derive(Default)]
pub struct Challenges {
    pub auth: HttpAuth,
    /// The main documents that were left with their 401, and have not been committed yet.
    declined: Mutex<VecDeque<String>>,
}

impl Challenges {
    /// Answers the browser that `command` starts, for as long as it runs.
    #[cfg(target_os = "linux")]
    pub fn serve(command: &mut Command) -> Result<Arc<Self>> {
        use std::{
            io::Write,
            os::fd::{AsRawFd, OwnedFd},
        };

        use rustix::fs::{MemfdFlags, memfd_create};
        use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

        let prepare = || {
            // In memory, since the temporary folder may be mounted `noexec`.
            let mut module = std::fs::File::from(memfd_create("gtk-module", MemfdFlags::CLOEXEC)?);
            module.write_all(include_bytes!(concat!(env!("OUT_DIR"), "/gtk_module.so")))?;
            let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
            ours.set_nonblocking(true)?;
            std::io::Result::Ok((module, tokio::net::UnixStream::from_std(ours)?, theirs))
        };
        let (module, socket, theirs) = prepare().map_err(crate::Error::webkit_launch)?;
        command.env("GTK_MODULES", format!("/proc/{}/fd/{}", std::process::id(), module.as_raw_fd()));
        command.stdin(OwnedFd::from(theirs));
        let challenges = Arc::<Self>::default();
        let answering = challenges.clone();
        tokio::spawn(async move {
            let (_module, mut socket) = (module, socket);
            let (questions, mut answers) = socket.split();
            let mut lines = BufReader::new(questions).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                let answer = answering.answer(&String::from_utf8_lossy(&line));
                let answer = answer.map_or("\0\0".into(), |it| format!("{}\0{}\0", it.username, it.password));
                let _ = answers.write_all(answer.as_bytes()).await;
            }
        });
        Ok(challenges)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn serve(_: &mut Command) -> Result<Arc<Self>> {
        Ok(Arc::default())
    }

    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    fn answer(&self, challenge: &str) -> Option<Credentials> {
        let fields: Vec<_> = challenge.splitn(4, ' ').collect();
        let [scheme @ (BASIC | DIGEST | NTLM), is_retry, origin, document] = fields[..] else { return None };
        let origin = Url::parse(origin).ok()?.origin();
        let answer = self.auth.answer_unless_refused(&origin, is_retry != "0");
        let mut declined = lock(&self.declined);
        declined.retain(|url| url != document);
        if answer.is_none() && Url::parse(document).is_ok_and(|url| url.origin() == origin) {
            declined.push_front(document.into());
            declined.truncate(MOST_DECLINED);
        }
        // libsoup converts Basic credentials to Latin-1 where it can. This makes it send UTF-8, as the other engines do.
        let spell = |text: String| if scheme == BASIC { text.bytes().map(char::from).collect() } else { text };
        let answer = answer.filter(|it| !it.username.contains('\0') && !it.password.contains('\0'))?;
        Some(Credentials { username: spell(answer.username), password: spell(answer.password) })
    }

    /// Whether the main document that has just come from `url` is a challenge.
    pub fn take_declined(&self, url: &str) -> bool {
        let mut declined = lock(&self.declined);
        declined.iter().position(|it| it == url).and_then(|index| declined.remove(index)).is_some()
    }
}
