//! The ids by which events and calls refer to things.

/// Names a page within its context.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PageId(pub String);

/// A page's main frame keeps its id for the life of the page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FrameId(pub String);

/// Unique within a context. Each hop of a redirect has its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(pub String);
