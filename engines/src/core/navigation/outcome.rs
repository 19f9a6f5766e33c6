//! How a navigation that we asked for came out, read from the outputs since we asked. `None` means not yet.

use super::machine::{Ending, Navigation, Output};
use crate::{Error, FrameId, Navigated, NavigationFailure, PageEvent, Result};

impl Ending {
    /// `detail` goes with an ending for which the browser gave no cause.
    pub fn outcome(&self, detail: &str) -> Result<Navigated> {
        match self {
            Self::Committed => Ok(Navigated::NewDocument),
            Self::Download => Ok(Navigated::Download),
            Self::Failed(error) => Err(error.clone()),
            Self::Aborted => Err(Error::Navigation { cause: NavigationFailure::Aborted, detail: detail.into() }),
        }
    }
}

fn starts(log: &[Output]) -> impl Iterator<Item = &Navigation> {
    log.iter().filter_map(|output| if let Output::Started(navigation) = output { Some(navigation) } else { None })
}

/// Of the main frame's next navigation, or of the one that takes its place.
pub fn of_next(log: &[Output], main: &FrameId) -> Option<Result<Navigated>> {
    let mut first = None;
    log.iter().find_map(|output| match output {
        Output::Event(PageEvent::UrlChanged { frame, .. }) if frame == main && first.is_none() => {
            Some(Ok(Navigated::SameDocument))
        }
        Output::Started(navigation) if navigation.frame == *main => {
            first.get_or_insert(navigation.id);
            None
        }
        Output::Ended(navigation, ending) if navigation.frame == *main && navigation.id >= first? => {
            (!navigation.is_superseded || matches!(ending, Ending::Committed)).then(|| ending.outcome("no document"))
        }
        _ => None,
    })
}

/// The same for a step in history, which may move only an inner frame. That frame's document is not waited for.
pub fn of_step(log: &[Output], main: &FrameId) -> Option<Result<Navigated>> {
    if starts(log).any(|navigation| navigation.frame == *main) {
        return of_next(log, main);
    }
    moved_frames(log).next().map(|_| Ok(Navigated::SameDocument))
}

pub fn has_started(log: &[Output], key: &str) -> bool {
    starts(log).any(|navigation| navigation.has_key(key))
}

/// Of the navigation that the browser names so.
pub fn ending_of(log: &[Output], key: &str) -> Option<Ending> {
    log.iter().find_map(|output| match output {
        Output::Ended(navigation, ending) if navigation.has_key(key) => Some(ending.clone()),
        _ => None,
    })
}

/// The frames that have begun to navigate or changed their URL, in that order.
pub fn moved_frames(log: &[Output]) -> impl Iterator<Item = &FrameId> {
    log.iter().filter_map(|output| match output {
        Output::Event(PageEvent::NavigationStarted { frame } | PageEvent::UrlChanged { frame, .. }) => Some(frame),
        _ => None,
    })
}
