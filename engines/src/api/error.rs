//! Why calls fail.

use std::time::Duration;

use crate::EngineKind;

/// What every primitive returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a primitive failed. The same cause gives the same variant on every engine.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A program that the engine needs is missing. `fix` says exactly how to get it.
    #[error("{program} was not found. {fix}")]
    NotInstalled { program: String, fix: String },
    /// The browser could not start, or died while starting. `cause` ends with its last output.
    #[error("{engine} did not start: {cause}")]
    Launch { engine: EngineKind, cause: String },
    /// No slot that suits the browser is free, though one may be later.
    #[error("{engine} did not start: {cause}")]
    GridFull { engine: EngineKind, cause: String },
    #[error("no answer to {what} within {} ms", after.as_millis())]
    Timeout { what: String, after: Duration },
    /// The browser exited, or its connection was lost.
    #[error("the browser is gone: {0}")]
    Disconnected(String),
    #[error("the page was closed")]
    PageClosed,
    #[error("the page crashed")]
    PageCrashed,
    /// The frame navigated away or was removed, before or during a script call.
    #[error("the document was replaced")]
    DocumentGone,
    /// A script threw, or did not parse. Holds the exception as `Name: message`.
    #[error("{0}")]
    Script(String),
    #[error("{cause} ({detail})")]
    Navigation { cause: NavigationFailure, detail: String },
    #[error("the history has no entry in that direction")]
    NoHistory,
    #[error("no dialog is open")]
    NoDialog,
    #[error("{engine} cannot {what}; {alternative} can")]
    Unsupported { engine: EngineKind, what: &'static str, alternative: EngineKind },
    /// The engine can, but only through [`crate::ContextOptions::emulation`].
    #[error("{engine} cannot change {setting} once a session has started; {alternative} can")]
    FixedAtStart { engine: EngineKind, setting: &'static str, alternative: EngineKind },
    /// It may be sent again.
    #[error("a command failed: the crash of another page interrupted it")]
    Interrupted,
    /// The browser refused a command, or sent something that could not be read.
    #[error("{method} failed: {message}")]
    Protocol { method: String, message: String },
    #[error("{0}")]
    Io(String),
}

/// Why a navigation failed, in the same words on every engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NavigationFailure {
    #[error("the connection was refused")]
    Refused,
    #[error("the host name was not found")]
    NameNotResolved,
    #[error("the site's certificate is not trusted")]
    Certificate,
    #[error("the file was not found")]
    FileNotFound,
    #[error("the proxy refused the request or could not be reached")]
    Proxy,
    /// Another navigation took over, or the server answered with no content.
    #[error("the navigation was interrupted")]
    Aborted,
    /// A step in history led to the answer to a POST, which the browser has not kept, and left the frame on that entry.
    /// Or [`crate::Page::reload`] met such a page, and left it as it was.
    #[error("the page is the answer to a form, which was not sent again")]
    FormAnswer,
    #[error("the page could not be loaded")]
    Other,
}

impl Error {
    pub(crate) fn protocol(method: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Protocol { method: method.into(), message: message.into() }
    }

    /// Whether a command was refused with this error code, such as `no such alert`.
    pub(crate) fn has_code(&self, code: &str) -> bool {
        matches!(self, Self::Protocol { message, .. } if message.starts_with(code))
    }

    pub(crate) fn shut_down() -> Self {
        Self::Disconnected("it was shut down".into())
    }

    pub(crate) fn webkit_lacks(what: &'static str) -> Self {
        Self::Unsupported { engine: EngineKind::WebKit, what, alternative: EngineKind::Chromium }
    }

    pub(crate) fn webkit_launch(cause: impl ToString) -> Self {
        Self::Launch { engine: EngineKind::WebKit, cause: cause.to_string() }
    }
}

/// For what is done to each page of a context: one that has gone meanwhile is no failure.
pub(crate) fn unless_page_gone(result: Result<()>) -> Result<()> {
    match result {
        Err(Error::PageClosed | Error::PageCrashed | Error::DocumentGone) => Ok(()),
        other => other,
    }
}

/// For a command whose purpose is also served if its document goes.
pub(crate) fn unless_document_gone<T>(result: Result<T>) -> Result<()> {
    if matches!(result, Err(Error::DocumentGone)) { Ok(()) } else { result.map(drop) }
}
