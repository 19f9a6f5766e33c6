//! Why a call failed: a kind for code to match on, a message for the caller, and a hint at what to do next.

use engines::Error as EngineError;

use crate::hint::Hint;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// It has no `Display`, since the text would lack the hint. `Caller::explain` gives both.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<Hint>,
}

#[derive(Clone, Debug)]
pub enum ErrorKind {
    /// No code needs to tell this failure from others.
    Failed,
    /// The call is wrong whatever the page shows, and nothing was done.
    InvalidArguments,
    /// An element can't be used now, though it may be in a moment.
    NotReady {
        reason: String,
        is_covered: bool,
    },
    /// An element lacks something that only work of the page could bring. The message is a clause.
    Absent,
    /// The element was removed from the page.
    Detached,
    /// A ref's element has come to show something else.
    Stale,
    /// A click reached the page, but the files that went with it did not.
    FilesNotTaken,
    /// The route to the browser can't observe what was asked about.
    NotObservable,
    /// A script of the page, or its layout, keeps it from answering.
    Unresponsive,
    /// A dry run has come as far as it can without a browser.
    NeedsBrowser,
    Engine(EngineError),
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), hint: None }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(ErrorKind::InvalidArguments, message)
    }

    /// For a failure in reading an argument.
    pub fn into_invalid(self) -> Self {
        Self { kind: ErrorKind::InvalidArguments, ..self }
    }

    pub fn with_hint(self, hint: Hint) -> Self {
        Self { hint: Some(hint), ..self }
    }

    /// Says what the failure was part of, and keeps its hint.
    pub fn context(self, lead: impl ToString) -> Self {
        Self { kind: ErrorKind::Failed, message: lead.to_string() + &self.message, ..self }
    }

    pub fn not_ready(reason: impl ToString, is_covered: bool) -> Self {
        let reason = reason.to_string();
        let message = format!("The element is not ready: {reason}.");
        Self::new(ErrorKind::NotReady { reason, is_covered }, message)
    }

    pub fn detached() -> Self {
        Self::new(ErrorKind::Detached, "The element was removed from the page.").with_hint(Hint::SnapshotAgain)
    }

    pub fn not_observable(cause: String) -> Self {
        Self::new(ErrorKind::NotObservable, format!("Not checked: {cause}."))
    }

    pub fn unresponsive() -> Self {
        Self::new(ErrorKind::Unresponsive, "The page is busy, and does not answer.")
    }

    pub fn is_document_gone(&self) -> bool {
        matches!(self.kind, ErrorKind::Engine(EngineError::DocumentGone))
    }
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        let (ending, hint) = match error {
            EngineError::Launch { .. } => ("\nRun `browser-mcp doctor` to see what is wrong.", None),
            EngineError::Disconnected(_) => (". The next call starts a new browser.", None),
            EngineError::PageClosed => (".", Some(Hint::ListRemainingTabs)),
            EngineError::PageCrashed => (". Navigate again to load it afresh.", None),
            EngineError::DocumentGone => (" while the call ran.", Some(Hint::SnapshotNewPage)),
            EngineError::Timeout { .. } => (".", Some(Hint::RetryOrRestart)),
            EngineError::Unsupported { .. } | EngineError::FixedAtStart { .. } => (".", Some(Hint::UseOtherEngine)),
            EngineError::NotInstalled { .. } => ("", None),
            _ => (".", None),
        };
        let mut message = format!("{error}{ending}");
        if ["the ", "no "].iter().any(|word| message.starts_with(word)) {
            message[..1].make_ascii_uppercase();
        }
        Self { kind: ErrorKind::Engine(error), message, hint }
    }
}

/// Returns early with [`ErrorKind::Failed`]: `fail!("No {thing}.")`, or `fail!(Hint::Wait => "No {thing} yet.")`.
macro_rules! fail {
    ($hint:expr => $($message:tt)+) => {
        return Err($crate::error::Error::failed(format!($($message)+)).with_hint($hint))
    };
    ($($message:tt)+) => {
        return Err($crate::error::Error::failed(format!($($message)+)))
    };
}
pub(crate) use fail;

/// Like [`fail`], with [`ErrorKind::InvalidArguments`].
macro_rules! invalid {
    ($hint:expr => $($message:tt)+) => {
        return Err($crate::error::Error::invalid(format!($($message)+)).with_hint($hint))
    };
    ($($message:tt)+) => {
        return Err($crate::error::Error::invalid(format!($($message)+)))
    };
}
pub(crate) use invalid;
