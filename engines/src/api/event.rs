//! The events of a page.

use crate::{Error, FrameId, Request, RequestId, Response};

/// What happens in one page.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PageEvent {
    /// A frame began to fetch another document, whoever asked. Unless the page ends, it is followed by one `Committed` or
    /// `NavigationEnded`, or by another `NavigationStarted` that takes its place.
    NavigationStarted {
        frame: FrameId,
    },
    /// A new document replaced the frame's old one. A browser's own error page is not reported.
    Committed {
        frame: FrameId,
        url: String,
    },
    /// The navigation brought no document: it failed, or (`None`) became a download, had no content or was stopped.
    NavigationEnded {
        frame: FrameId,
        error: Option<Error>,
    },
    /// The URL changed within the document: a fragment, or the History API.
    UrlChanged {
        frame: FrameId,
        url: String,
    },
    DomContentLoaded {
        frame: FrameId,
    },
    Loaded {
        frame: FrameId,
    },
    FrameDetached {
        frame: FrameId,
    },
    DialogOpened(Dialog),
    DialogClosed,
    /// The page opened a file chooser, which was given the files of [`crate::Page::choose_files`], or else dismissed.
    FileChooser {
        answered: bool,
    },
    /// Only what the page's scripts logged, with the arguments joined by spaces: none of the browser's own notices.
    Console {
        level: ConsoleLevel,
        text: String,
    },
    /// An uncaught exception or unhandled rejection, as `Name: message`.
    UncaughtError {
        text: String,
        /// As `url:line`, where the browser names a script.
        place: Option<String>,
    },
    /// Every request but `data:` URLs and the browser's own, such as favicons. Followed by `RequestEnded`.
    Request(Request),
    /// The URLs of the unfinished `fetch` calls and XHRs that a popup made before it could be watched. It comes again
    /// as each one ends.
    EarlyRequests(Vec<String>),
    Response(RequestId, Response),
    RequestEnded {
        id: RequestId,
        failure: Option<String>,
    },
    /// The document that a popup has just committed is a challenge for a password. Only WebKit sends this, since it may
    /// report no `Response` for a popup's first request.
    PasswordAsked {
        url: String,
    },
    Crashed,
    Closed,
}

/// A dialog of the browser's, which holds up its page until [`crate::Page::answer_dialog`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialog {
    pub kind: DialogKind,
    pub message: String,
    pub default_text: String,
}

/// What opened a [`Dialog`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DialogKind {
    Alert,
    Confirm,
    Prompt,
    BeforeUnload,
}

impl DialogKind {
    /// The protocols agree on these names.
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "alert" => Self::Alert,
            "confirm" => Self::Confirm,
            "prompt" => Self::Prompt,
            _ => Self::BeforeUnload,
        }
    }
}

/// In order of severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConsoleLevel {
    Debug,
    /// `console.log` too.
    Info,
    Warning,
    Error,
}

impl ConsoleLevel {
    /// From any protocol's name for a level, or for the method that logged.
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "debug" => Self::Debug,
            "warn" | "warning" => Self::Warning,
            "error" | "assert" => Self::Error,
            _ => Self::Info,
        }
    }
}

/// `line` counts from 1.
pub(crate) fn place_in_script(url: &str, line: i64) -> Option<String> {
    url.contains(':').then(|| format!("{url}:{line}"))
}
