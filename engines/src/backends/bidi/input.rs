//! Sends input, and lets go of what is held if that fails half way.

use serde_json::json;

use super::{state::BidiPage, wire::lost_its_document};
use crate::{
    Deadline, EngineKind, Error, FrameId, Input, Key, Result, backends::w3c::actions::KEY_CODES, core::lock,
    transport::Ignored,
};

pub async fn perform(page: &BidiPage, focused: &FrameId, mut steps: &[Input], deadline: Deadline) -> Result<()> {
    if steps.iter().any(|step| matches!(step, Input::KeyDown(Key::Char(letter)) if KEY_CODES.contains(letter))) {
        let what = "press a key for the private-use characters U+E000 to U+E05D";
        return Err(Error::Unsupported { engine: page.session.kind(), what, alternative: EngineKind::Chromium });
    }
    page.ensure_in_front(deadline).await?;
    let spots = steps.iter().filter_map(|step| if let Input::Move(spot) = step { Some(&spot.frame) } else { None });
    if !spots.chain([focused]).all(|frame| page.tracker.has_frame(frame)) {
        return Err(Error::DocumentGone);
    }
    loop {
        let frames: Vec<_> = page.tracker.frames().into_iter().map(|frame| frame.id).collect();
        let Some(command) = lock(&page.devices).next_command(&mut steps, focused, &frames) else { return Ok(()) };
        let frame = command["context"].clone();
        let Err(error) = page.channel.call::<Ignored>("input.performActions", command, deadline).await else {
            continue;
        };
        if matches!(error, Error::Timeout { .. }) {
            return Err(error);
        }
        // The steps that would have let go of keys and buttons were not taken.
        page.channel.post("input.releaseActions", json!({ "context": frame }));
        lock(&page.devices).release_all(&frame);
        return if lost_its_document(&error) || matches!(error, Error::PageClosed) { Ok(()) } else { Err(error) };
    }
}
