//! The browsers of an engine that runs one for each context.

use std::sync::{Arc, Mutex, Weak};

use crate::{Error, Result, core::lock};

/// Holds `None` once the engine is shut down.
pub struct BrowserSet<B>(Mutex<Option<Vec<Weak<B>>>>);

impl<B> BrowserSet<B> {
    pub fn new() -> Self {
        Self(Mutex::new(Some(Vec::new())))
    }

    /// Those that a context still holds.
    pub fn members(&self) -> Result<Vec<Arc<B>>> {
        Ok(lock(&self.0).as_ref().ok_or_else(Error::shut_down)?.iter().filter_map(Weak::upgrade).collect())
    }

    pub fn add(&self, browser: &Arc<B>) -> Result<()> {
        let mut members = lock(&self.0);
        let members = members.as_mut().ok_or_else(Error::shut_down)?;
        members.retain(|member| member.strong_count() > 0);
        members.push(Arc::downgrade(browser));
        Ok(())
    }

    /// Returns the browsers. Later calls fail.
    pub fn close(&self) -> Vec<Arc<B>> {
        lock(&self.0).take().iter().flatten().filter_map(Weak::upgrade).collect()
    }
}
