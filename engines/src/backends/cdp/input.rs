//! Trusted pointer and key input, and HTML drag and drop.

use serde_json::{Value, json};

use super::state::CdpPage;
use crate::{
    Call, Deadline, Error, FrameId, Input, Key, Page, PageEvent, Result, World,
    api::error::unless_document_gone,
    core::{Watch, lock},
    timeouts,
    transport::{Ignored, Reply},
};

fn is_key(step: &Input) -> bool {
    matches!(step, Input::KeyDown(_) | Input::KeyUp(_))
}

/// Sends its keys if the caller stops waiting, so that none stays down.
struct UnsentKeys<'a> {
    page: &'a CdpPage,
    steps: &'a [Input],
}

impl Drop for UnsentKeys<'_> {
    fn drop(&mut self) {
        for step in self.steps {
            let (method, params) = lock(&self.page.devices).take(step);
            self.page.main.channel.post(method, params);
        }
    }
}

impl CdpPage {
    pub fn drag_started(&self, data: Value) {
        let mut devices = lock(&self.devices);
        devices.drag = Some(data);
        if let Some((method, params)) = devices.drag_event("dragEnter") {
            self.main.channel.post(method, params);
        }
    }

    pub async fn send_input(&self, focused: &FrameId, steps: &[Input], deadline: Deadline) -> Result<()> {
        self.check_open()?;
        // Keys would overtake pointer events, which wait for a hit test.
        for (index, run) in steps.chunk_by(|one, next| is_key(one) == is_key(next)).enumerate() {
            let send = async {
                // Keys go to the process that has last told the browser that it has the focus.
                if index > 0 && is_key(&run[0]) && self.frame_sessions().len() > 1 {
                    self.catch_up_with(Some(focused), deadline).await?;
                }
                self.send_run(focused, run, deadline).await
            };
            match send.await {
                Err(Error::PageClosed) => break,
                other => other?,
            }
        }
        Ok(())
    }

    /// Sends steps back to back where it can: a move alone waits for the next frame, but a press after it flushes both.
    async fn send_run(&self, focused: &FrameId, steps: &[Input], deadline: Deadline) -> Result<()> {
        let mut replies = Vec::new();
        if let Some(Input::Move(spot)) = steps.iter().find(|step| matches!(step, Input::Move(_)))
            && self.frame_sessions().len() > 1
        {
            // The browser picks the process for a pointer event from what was last drawn.
            self.wait_for_paint(&self.tracker.main_frame, deadline).await;
            if spot.frame != self.tracker.main_frame {
                self.wait_for_paint(&spot.frame, deadline).await;
            }
        }
        for (index, step) in steps.iter().enumerate() {
            let interruption = (*step == Input::KeyDown(Key::Enter)).then(|| self.watch_for_interruption());
            let (may_start_drag, is_dragging, over, pressed_in) = {
                let mut devices = lock(&self.devices);
                let is_dragging = devices.drag.is_some();
                let (method, params) = devices.take(step);
                replies.push(self.main.channel.send(method, params));
                (devices.may_start_drag(), is_dragging, devices.over.clone(), devices.pressed_in.clone())
            };
            match step {
                Input::Move(_) if may_start_drag => {
                    handled(&mut replies, deadline).await?;
                    // The drag event comes from the frame's process.
                    self.catch_up_with(pressed_in.as_ref(), deadline).await?;
                }
                Input::Wheel { .. } => {
                    // The compositor answers for the wheel, and the page hears of it with the next frame.
                    handled(&mut replies, deadline).await?;
                    self.wait_for_paint(over.as_ref().unwrap_or(&self.tracker.main_frame), deadline).await;
                }
                _ if let Some(interruption) = interruption => {
                    let mut unsent = UnsentKeys { page: self, steps: &steps[index + 1..] };
                    let deadline = deadline.at_most(timeouts::animation_frame());
                    tokio::select! {
                        _ = interruption.wait(deadline) => {}
                        () = self.hold_enter(focused, &mut replies, deadline) => {}
                    }
                    unsent.steps = &[];
                }
                _ if is_dragging => handled(&mut replies, deadline).await?,
                _ => {}
            }
        }
        handled(&mut replies, deadline).await
    }

    /// Waits for what a frame's process has sent so far. Its receipts for input take another way, and overtake that.
    async fn catch_up_with(&self, frame: Option<&FrameId>, deadline: Deadline) -> Result<()> {
        let host = frame.and_then(|frame| self.realms.host(frame));
        let channel = host.as_ref().map_or(&self.main.channel, |host| &host.channel);
        handled(&mut vec![channel.send("Runtime.evaluate", json!({ "expression": "0" }))], deadline).await
    }

    /// Enter queues its form's submission, which a release sent at once would overtake, as no person's does. Pages that
    /// look for unsaved changes on `keyup` would then ask whether to leave.
    async fn hold_enter(&self, frame: &FrameId, replies: &mut Vec<Reply<Ignored>>, deadline: Deadline) {
        let function = "() => new Promise(done => setTimeout(done, 0, ''))";
        // A page that has stopped answering fails the release too.
        if handled(replies, deadline).await.is_ok() {
            let _ = self.call(Call { frame, world: World::Isolated, function, argument: "" }, deadline).await;
        }
    }

    /// No script runs while a dialog is open or the page is being left.
    fn watch_for_interruption(&self) -> Watch {
        self.tracker.watch("a dialog or navigation", |event| {
            matches!(event, PageEvent::DialogOpened(_) | PageEvent::NavigationStarted { .. })
        })
    }

    /// Waits until the frame as it is now has been drawn, if it draws at all.
    async fn wait_for_paint(&self, frame: &FrameId, deadline: Deadline) {
        let function = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(''))))";
        let call = Call { frame, world: World::Isolated, function, argument: "" };
        let _ = self.call(call, deadline.at_most(timeouts::animation_frame())).await;
    }
}

async fn handled(replies: &mut Vec<Reply<Ignored>>, deadline: Deadline) -> Result<()> {
    for reply in replies.drain(..) {
        match reply.wait(deadline).await {
            Err(Error::Protocol { message, .. }) if message.contains("navigated or closed") => {}
            result => unless_document_gone(result)?,
        }
    }
    Ok(())
}
