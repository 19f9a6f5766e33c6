//! Drops files on an element, as `injected/file-drop.js` describes.

use std::path::PathBuf;

use engines::{Call, Deadline, World};
use serde_json::json;

use super::{
    Element, Tab, Target,
    cpu_load::answer_deadline,
    locate::Backoff,
    pointer::{Aim, Purpose},
    script::KEY,
    script_rpc::{unless_frame_lost, unresponsive_on_timeout},
    settle::Paint,
};
use crate::{Error, ErrorKind, Result, timeouts};

pub(super) struct Files<'a> {
    pub paths: &'a [PathBuf],
    /// As a reply lists them.
    pub names: String,
}

pub(super) enum FileDrop {
    /// With the summary.
    Taken(String),
    Refused,
    /// Not made: the whole page takes drops, and the element may have a file chooser of its own.
    Withheld,
}

impl Tab {
    pub(super) async fn drop_files(&self, target: &Target, files: &Files<'_>) -> Result<FileDrop> {
        let aim = |element| async move { Ok((self.aim(&element, Purpose::Drop).await?, element)) };
        let (aim, element) = self.when_ready("upload to", target, aim).await?;
        self.drop_files_at(&element, &aim, files, false).await
    }

    /// The click may have removed or covered the element, which is then not waited for.
    pub(super) async fn drop_files_after_click(&self, element: &Element, files: &Files<'_>) -> Result<FileDrop> {
        match unless_frame_lost(self.aim(element, Purpose::Drop).await) {
            Ok(Some(aim)) => self.drop_files_at(element, &aim, files, true).await,
            Ok(None) | Err(Error { kind: ErrorKind::NotReady { .. }, .. }) => Ok(FileDrop::Refused),
            Err(error) => Err(error),
        }
    }

    async fn drop_files_at(&self, element: &Element, aim: &Aim, files: &Files<'_>, clicked: bool) -> Result<FileDrop> {
        self.lift_guards(aim).await?;
        let frame = &element.frame;
        let function = &format!("() => {}.fileCarrier()", *KEY);
        let carrier = Call { frame, world: World::Isolated, function, argument: "" };
        self.page.set_files(carrier, files.paths, answer_deadline()).await.map_err(unresponsive_on_timeout)?;

        let params = json!({ "point": aim.spot.in_frame, "count": files.paths.len(), "wasClicked": clicked });
        let (deadline, mut backoff) = (Deadline::after(timeouts::upload_delivery()), Backoff::new());
        let is_own: bool = loop {
            match self.ask_about(element, "dragFilesOver", params.clone()).await {
                Err(Error { kind: ErrorKind::NotReady { .. }, .. }) if !deadline.has_passed() => {
                    backoff.pause(deadline).await
                }
                is_own => break is_own?,
            }
        };
        if !is_own {
            return Ok(FileDrop::Withheld);
        }
        self.settle_after(Paint::Await).await?;
        let summary = format!("Dropped {} on {}.", files.names, aim.what);
        self.commit(&summary);
        // A page that leaves at once has done so for the drop.
        let is_taken = unless_frame_lost(self.ask(frame, "dropFiles", json!({ "point": aim.spot.in_frame })).await)?;
        if is_taken != Some(false) {
            self.settle_after(Paint::Await).await?;
            return Ok(FileDrop::Taken(summary));
        }
        self.forget_done();
        Ok(FileDrop::Refused)
    }
}
