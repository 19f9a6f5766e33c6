use std::sync::{Arc, Mutex, Weak};

use engines::{Context, Deadline};

use super::{
    context::{SessionContext, not_saved},
    events::Shared,
};
use crate::{error::Result, timeouts};

/// Saves the cookies of a session's window without having the session's turn.
#[derive(Default)]
pub struct CookieSaver(Mutex<Option<WeakContext>>);

type WeakContext = (Weak<Shared>, Weak<dyn Context>);

impl CookieSaver {
    pub fn follow(&self, window: &SessionContext) {
        *self.0.lock().unwrap() =
            window.keeps_login().then(|| (Arc::downgrade(&window.shared), Arc::downgrade(&window.context)));
    }

    fn window(&self) -> Option<(Arc<Shared>, Arc<dyn Context>)> {
        self.0.lock().unwrap().as_ref().and_then(|(shared, context)| shared.upgrade().zip(context.upgrade()))
    }

    /// A window is open that keeps its login state.
    pub fn has_work(&self) -> bool {
        self.window().is_some()
    }

    pub async fn save(&self) -> Result<()> {
        let Some((shared, context)) = self.window() else { return Ok(()) };
        let Some(login) = shared.login.as_ref().filter(|_| shared.tabs.lock().unwrap().lost.is_none()) else {
            return Ok(());
        };
        login.save_cookies(&*context, Deadline::after(timeouts::state_save())).await.map_err(not_saved)
    }
}
