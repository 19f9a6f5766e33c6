//! Gives files to a file input, directly or through its chooser, and reads back what the page got.

use std::{collections::HashSet, path::PathBuf, pin::pin};

use engines::{Call, Deadline, FrameId, World};
use futures_util::future::{MaybeDone, maybe_done};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::{
    Click, Element, Tab, Target,
    cpu_load::answer_deadline,
    script::KEY,
    script_rpc::{unless_frame_lost, unresponsive_on_timeout},
};
use crate::{Error, ErrorKind, Result, fail, text::quoted, timeouts};

const MOST_NAMED: usize = 20;

/// Files that exist, or one folder.
pub struct Upload {
    pub paths: Vec<PathBuf>,
    /// For a folder, the `webkitRelativePath` of each file in it.
    pub folder_files: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct FileInput {
    handle: u64,
    what: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Receipt {
    Files(Vec<String>),
    /// What the input takes instead.
    Mismatch(String),
}

fn list(names: &[impl AsRef<str>]) -> String {
    let more = names.len().checked_sub(MOST_NAMED).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    names.iter().take(MOST_NAMED).map(|name| quoted(name.as_ref(), 80)).chain(more).collect::<Vec<_>>().join(", ")
}

impl Upload {
    fn names(&self) -> Vec<String> {
        self.paths.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy().into()).collect()
    }

    fn offer(&self) -> Value {
        json!({ "isFolder": self.folder_files.is_some(), "count": self.paths.len() })
    }

    /// The summary, for the files that the input got.
    fn summarize(&self, got: &[String], receiver: &str) -> Result<String> {
        let names = list(&self.names());
        let Some(expected) = &self.folder_files else {
            if got.len() != self.paths.len() {
                let got = if got.is_empty() { "no file".into() } else { list(got) };
                fail!("Offered {names} to {receiver}, but the page got {got}.");
            }
            return Ok(format!("Gave {} to {receiver}.", list(got)));
        };
        let arrived: HashSet<_> = got.iter().collect();
        let missing: Vec<_> = expected.iter().filter(|path| !arrived.contains(path)).collect();
        if missing.len() == expected.len() {
            fail!("Offered the folder {names} to {receiver}, but the page got none of its files.");
        }
        let count = format!("{} file{}", got.len(), if got.len() == 1 { "" } else { "s" });
        let left_out =
            if missing.is_empty() { String::new() } else { format!(" The browser left out {}.", list(&missing)) };
        Ok(format!("Gave the folder {names} ({count}) to {receiver}.{left_out}"))
    }
}

impl Tab {
    pub async fn upload(&self, target: &Target, upload: &Upload) -> Result<String> {
        let find = |element: Element| async move {
            Ok((self.ask_about::<Option<FileInput>>(&element, "findFileInput", upload.offer()).await?, element.frame))
        };
        let (input, frame) = self.when_ready("upload to", target, find).await?;
        let mut params = upload.offer();
        params["target"] = json!(input.as_ref().map(|input| Element::held(&frame, input.handle)));
        self.ask::<()>(&frame, "watchUpload", params).await?;
        let receiver = input.as_ref().map_or("the file chooser", |input| &input.what);
        let offered = format!("Offered {} to {receiver}", list(&upload.names()));

        // Asked for first, since the page may open a dialog or leave as soon as it has the files.
        let mut receipt = pin!(maybe_done(async {
            let receipt = self.upload_receipt(&frame).await;
            if let Some(Receipt::Files(got)) = &receipt {
                self.commit(&upload.summarize(got, receiver).unwrap_or_else(|error| error.message));
            }
            receipt
        }));
        let mut giving = pin!(async {
            let Some(input) = &input else { return self.answer_chooser(target, &upload.paths).await };
            self.commit(&format!("{offered}."));
            let (function, argument) = (&Self::element_getter(), &input.handle.to_string());
            let call = Call { frame: &frame, world: World::Isolated, function, argument };
            self.page.set_files(call, &upload.paths, answer_deadline()).await.map_err(unresponsive_on_timeout)?;
            Ok(true)
        });
        let given = tokio::select! {
            biased;
            () = &mut receipt => giving.await,
            given = &mut giving => given,
        };
        let is_pending = matches!(*receipt, MaybeDone::Future(_));
        let is_followed = async || unless_frame_lost(self.ask::<bool>(&frame, "followsUpload", json!({})).await);
        let is_followed = is_pending && matches!(given, Ok(true)) && is_followed().await? != Some(false);
        if is_followed {
            let _ = timeout(timeouts::upload_delivery(), &mut receipt).await;
        }
        let (is_missing, receipt) = (matches!(*receipt, MaybeDone::Future(_)), receipt.take_output().flatten());
        unless_frame_lost(self.ask::<()>(&frame, "endUpload", json!({})).await)?;

        let not_taken =
            |why: &str| Error::new(ErrorKind::FilesNotTaken, format!("Clicked {target}, but gave it nothing: {why}."));
        let summary = match (receipt, given) {
            (Some(Receipt::Files(got)), _) => upload.summarize(&got, receiver)?,
            (Some(Receipt::Mismatch(takes)), _) => return Err(not_taken(&format!("its file chooser {takes}"))),
            (None, Err(error)) => return Err(error),
            (None, Ok(false)) => {
                return Err(not_taken(
                    "it opened no file chooser that took the files. Target the file input, or the button that opens it",
                ));
            }
            (None, Ok(true)) if is_followed && is_missing => fail!("{offered}, but the page got no file."),
            (None, Ok(true)) => format!("{offered}. Whether the page got the files could not be seen."),
        };
        self.commit(&summary);
        self.settle().await?;
        Ok(summary)
    }

    /// `None` if the document goes first.
    async fn upload_receipt(&self, frame: &FrameId) -> Option<Receipt> {
        let function = &format!("() => {}.uploadReceipt()", *KEY);
        let call = Call { frame, world: World::Isolated, function, argument: "" };
        serde_json::from_str(&self.page.call(call, Deadline::after(timeouts::upload_receipt())).await.ok()?).ok()
    }

    /// Returns whether a chooser opened and took the files.
    async fn answer_chooser(&self, target: &Target, paths: &[PathBuf]) -> Result<bool> {
        let began = Some(Instant::now());
        self.page.choose_files(paths, answer_deadline()).await?;
        let answered = async {
            self.click(target, &Click::PLAIN).await?;
            self.until_or(Instant::now() + timeouts::file_chooser(), |activity| activity.last_answered_chooser >= began)
                .await
        };
        let answered = answered.await;
        self.page.choose_files(&[], answer_deadline()).await?;
        answered
    }
}
