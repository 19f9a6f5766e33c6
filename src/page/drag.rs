//! Drag and drop, whether the page follows the pointer or uses HTML's drag events.

use engines::Input;
use serde_json::{Value, json};

use super::{
    Element, Tab, Target,
    pointer::{Aim, Offset, Purpose, shifted},
    settle::Paint,
};
use crate::{Error, ErrorKind, Result, fail};

/// Libraries begin a drag only after the pointer has moved a few pixels, and follow it move by move.
const PICK_UP_PIXELS: f64 = 12.0;
const MOVES: u32 = 5;

impl Tab {
    pub async fn drag(
        &self,
        (source, from): (&Target, Option<Offset>),
        (destination, to): (&Target, Option<Offset>),
    ) -> Result<String> {
        // Aimed at first: once a drag is on, its ghost covers things and lists make room.
        let aim_to_drop = |element| async move { self.aim_at(&element, to, Purpose::Drop).await };
        let aim_at_end = || self.when_ready("drop on", destination, aim_to_drop);
        let end = aim_at_end().await?;
        self.lift_guards(&end).await?;
        let start = self.when_ready("drag", source, |element| self.pick_up(element, from)).await?;
        let summary = format!("Dragged {} to {}.", start.what, end.what);

        let dropped = async {
            // Some libraries want the button held for a moment first, and time that themselves.
            self.settle().await?;
            let carried = match self.settings.capabilities.native_drop {
                true => Value::Null,
                false => self.ask(&start.spot.frame, "startDrag", json!({ "point": start.spot.in_frame })).await?,
            };
            if carried.is_null() {
                let (dx, dy) = (end.spot.in_page.x - start.spot.in_page.x, end.spot.in_page.y - start.spot.in_page.y);
                let step = (PICK_UP_PIXELS / dx.hypot(dy)).min(1.0);
                let moves = [step / 2.0, step].map(|part| Input::Move(shifted(&start.spot, dx * part, dy * part)));
                self.send(&start.spot.frame, &moves).await?;
            }
            self.next_paint(&start.spot.frame).await?;
            let same_view = !start.scrolled && start.spot.frame == end.spot.frame;
            let end = if same_view { end } else { aim_at_end().await? };
            self.commit(&summary);
            if carried.is_null() {
                self.carry_by_pointer(&start, &end).await
            } else {
                self.carry_by_events(&start, &end, carried).await
            }
        };
        let dropped = dropped.await;
        self.release_button(&start.spot.frame).await?;
        self.lift_guards(&start).await?;
        if !dropped? {
            fail!("{destination} did not accept the drop. Take a snapshot, and check that it is a drop zone.");
        }
        self.settle_after(Paint::Await).await?;
        Ok(summary)
    }

    async fn pick_up(&self, element: Element, offset: Option<Offset>) -> Result<Aim> {
        let aim = self.aim_at(&element, offset, Purpose::Press).await?;
        self.hold_button(&aim.spot).await?;
        match self.confirm_press(&aim, false).await {
            Err(error @ Error { kind: ErrorKind::NotReady { .. } | ErrorKind::Failed, .. }) => {
                self.release_button(&aim.spot.frame).await.and(Err(error))
            }
            confirmed => confirmed.map(|_| aim),
        }
    }

    /// Returns false if this was an HTML drag that ended with no drop.
    async fn carry_by_pointer(&self, start: &Aim, end: &Aim) -> Result<bool> {
        let same_frame = start.spot.frame == end.spot.frame;
        let (dx, dy) = (start.spot.in_page.x - end.spot.in_page.x, start.spot.in_page.y - end.spot.in_page.y);
        for left in (0..MOVES).rev() {
            let part = if same_frame { f64::from(left) / f64::from(MOVES) } else { 0.0 };
            self.send(&end.spot.frame, &[Input::Move(shifted(&end.spot, dx * part, dy * part))]).await?;
            self.next_paint(&end.spot.frame).await?;
        }
        // The first move over an element only enters it.
        self.send(&end.spot.frame, &[Input::Move(shifted(&end.spot, 1.0, 0.0)), Input::Move(end.spot.clone())]).await?;
        self.settle().await?;
        self.release_button(&end.spot.frame).await?;
        self.settle_after(Paint::Await).await?;
        let dragged = self.read_guard(&start.spot.frame, false).await?.is_some_and(|guard| guard.dragged);
        let dropped = self.read_guard(&end.spot.frame, false).await?.is_none_or(|guard| guard.dropped);
        self.lift_guards(end).await?;
        Ok(dropped || !dragged)
    }

    async fn carry_by_events(&self, start: &Aim, end: &Aim, carried: Value) -> Result<bool> {
        let params = |drop| json!({ "point": end.spot.in_frame, "carried": carried, "drop": drop });
        self.ask::<bool>(&end.spot.frame, "dragOver", params(false)).await?;
        self.settle_after(Paint::Await).await?;
        let accepted = self.ask(&end.spot.frame, "dragOver", params(true)).await?;
        self.ask::<()>(&start.spot.frame, "endDrag", json!({ "point": end.spot.in_frame })).await?;
        self.release_button(&start.spot.frame).await?;
        self.lift_guards(end).await?;
        Ok(accepted)
    }
}
