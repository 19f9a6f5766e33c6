use engines::Error as EngineError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The cause, then what to do next.
    #[error("{0}")]
    Failed(String),
    /// Why an element can't be used now, though it may be in a moment.
    #[error("The element is not ready: {0}.")]
    NotYet(String),
    #[error("The element was removed from the page. Take a new snapshot.")]
    Detached,
    /// A ref's element has come to show something else.
    #[error("{0}")]
    Stale(String),
    /// The route to the browser can't observe what was asked about.
    #[error("Not checked: {0}.")]
    Unseen(String),
    /// A script of the page, or its layout, is keeping it from answering.
    #[error("The page is busy, and does not answer.")]
    Unresponsive,
    #[error("{}", explain(.0))]
    Engine(#[from] EngineError),
}

impl Error {
    pub fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
    }

    pub(super) fn is_document_gone(&self) -> bool {
        matches!(self, Self::Engine(EngineError::DocumentGone))
    }
}

/// Returns early with [`Error::Failed`].
macro_rules! fail {
    ($($message:tt)+) => {
        return Err($crate::page::Error::Failed(format!($($message)+)))
    };
}
pub(crate) use fail;

fn explain(error: &EngineError) -> String {
    let advice = match error {
        EngineError::Launch { .. } => "\nRun `browser-mcp doctor` to see what is wrong.",
        EngineError::Disconnected(_) => ". The next call starts a new browser.",
        EngineError::PageClosed => ". browser_tabs lists the tabs that are left.",
        EngineError::PageCrashed => ". Navigate again to load it afresh.",
        EngineError::DocumentGone => " while the call ran. Take a snapshot to see the new page.",
        EngineError::Timeout { .. } => ". Try again, or start afresh with browser_close.",
        EngineError::Unsupported { .. } => ". Open a new sessionId with browser_navigate and its `browser` argument.",
        EngineError::NotInstalled { .. } => "",
        _ => ".",
    };
    let text = format!("{error}{advice}");
    match ["the ", "no "].iter().any(|word| text.starts_with(word)) {
        true => text[..1].to_uppercase() + &text[1..],
        false => text,
    }
}
