//! Sends input, and lets go of what is held if that fails half way.

use http::Method;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{devices::Chunk, state::ClassicPage};
use crate::{
    Call, Deadline, Error, FrameId, Input, Key, Page, Result, World, backends::w3c::actions::KEY_CODES, core::lock,
};

impl ClassicPage {
    pub async fn perform(&self, frame: &FrameId, mut steps: &[Input], deadline: Deadline) -> Result<()> {
        if steps.iter().any(|step| matches!(step, Input::KeyDown(Key::Char(letter)) if KEY_CODES.contains(letter))) {
            return Err(self.browser.unsupported("press a key for the private-use characters U+E000 to U+E05D"));
        }
        self.ensure_open()?;
        // Keys go to the frame that the driver entered last.
        if self.tracker.frames().len() > 1 && matches!(steps.first(), Some(Input::KeyDown(_))) {
            self.evaluate(Call { frame, world: World::Page, function: "() => window.focus()", argument: "" }, deadline)
                .await?;
        }
        loop {
            let (before, began) = (steps, Instant::now());
            let chunk = lock(&self.browser.devices).next_chunk(&mut steps, self.browser.is_webkit());
            let outcome = match chunk {
                None => break,
                Some(Chunk::Pause(end)) => {
                    tokio::time::sleep_until(end).await;
                    Ok(())
                }
                Some(Chunk::Text(letter)) => self.insert_text(frame, &letter.to_string(), deadline).await,
                Some(Chunk::Actions(actions)) => {
                    self.command(Method::POST, "actions", json!({ "actions": actions }), deadline).await.map(drop)
                }
            };
            let has_pressed = before[..before.len() - steps.len()].iter().any(|it| matches!(it, Input::Down { .. }));
            if let Some((.., at)) = lock(&self.browser.devices).last_press.as_mut().filter(|_| has_pressed) {
                // The driver's clock began when the press reached it.
                *at += began.elapsed();
            }
            match outcome {
                Ok(()) => {}
                Err(error @ Error::Timeout { .. }) => return Err(error),
                Err(error) => {
                    // The steps that would have let go of keys and buttons were not taken.
                    lock(&self.browser.devices).modifiers.clear();
                    let _ = self.browser.send(Method::DELETE, "actions", Value::Null, deadline).await;
                    return if matches!(error, Error::DocumentGone | Error::PageClosed) { Ok(()) } else { Err(error) };
                }
            }
        }
        // What the input began is reported before it returns.
        self.poll_page(deadline).await;
        Ok(())
    }
}
