//! Gives files to a file input, a file chooser or a drop zone, and reads back what the page got.

use std::{collections::HashSet, path::PathBuf, pin::pin};

use engines::{Call, Deadline, FrameId, World};
use futures_util::future::{MaybeDone, maybe_done};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::{
    Click, Element, Tab, Target,
    cpu_load::answer_deadline,
    file_drop::{FileDrop, Files},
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

/// What an upload's target is.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Receiver {
    Input(FileInput),
    /// It is clicked first, for a file chooser.
    Button,
    /// It is offered a drop first.
    Area,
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

fn not_taken(target: &Target, why: &str) -> Error {
    Error::new(ErrorKind::FilesNotTaken, format!("Clicked {target}, but gave it nothing: {why}."))
}

impl Upload {
    fn names(&self) -> Vec<String> {
        self.paths.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy().into()).collect()
    }

    fn listed(&self) -> String {
        list(&self.names())
    }

    fn offer(&self) -> Value {
        json!({ "isFolder": self.folder_files.is_some(), "count": self.paths.len() })
    }

    /// The summary, for the files that the input got.
    fn summarize(&self, got: &[String], receiver: &str) -> Result<String> {
        let names = self.listed();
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
        let find = |element| async move {
            Ok((self.ask_about::<Receiver>(&element, "findFileInput", upload.offer()).await?, element))
        };
        let (receiver, element) = self.when_ready("upload to", target, find).await?;
        let files = Files { paths: &upload.paths, names: upload.listed() };
        let mut may_drop = upload.folder_files.is_none();
        let input = match receiver {
            Receiver::Input(input) => Some(input),
            Receiver::Area if may_drop => {
                match self.drop_files(target, &files).await? {
                    FileDrop::Taken(summary) => return Ok(summary),
                    FileDrop::Refused => may_drop = false,
                    FileDrop::Withheld => {}
                }
                None
            }
            Receiver::Area | Receiver::Button => None,
        };
        if let Some(summary) = self.give_files(target, element.frame.clone(), input, upload).await? {
            return Ok(summary);
        }
        if may_drop && let FileDrop::Taken(summary) = self.drop_files_after_click(&element, &files).await? {
            return Ok(format!("Clicked {target}, which opened no file chooser. {summary}"));
        }
        // The page has had the click, whatever became of the drop.
        self.commit(&format!("Clicked {target}."));
        let why = match upload.folder_files {
            None => {
                "it opened no file chooser and took no drop. Target a file input, the button that opens it, or a drop zone"
            }
            Some(_) => {
                "it opened no file chooser for the folder, and only files can be dropped. Target the folder's input, or the button that opens it"
            }
        };
        Err(not_taken(target, why))
    }

    /// Without an input, clicks the target and answers its chooser. `None` if none opened.
    async fn give_files(
        &self,
        target: &Target,
        frame: FrameId,
        input: Option<FileInput>,
        upload: &Upload,
    ) -> Result<Option<String>> {
        let mut params = upload.offer();
        params["target"] = json!(input.as_ref().map(|input| Element::held(&frame, input.handle)));
        self.ask::<()>(&frame, "watchUpload", params).await?;
        let receiver = input.as_ref().map_or("the file chooser", |input| &input.what);
        let offered = format!("Offered {} to {receiver}", upload.listed());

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

        let summary = match (receipt, given) {
            (Some(Receipt::Files(got)), _) => upload.summarize(&got, receiver)?,
            (Some(Receipt::Mismatch(takes)), _) => return Err(not_taken(target, &format!("its file chooser {takes}"))),
            (None, Err(error)) => return Err(error),
            (None, Ok(false)) => return Ok(None),
            (None, Ok(true)) if is_followed && is_missing => fail!("{offered}, but the page got no file."),
            (None, Ok(true)) => format!("{offered}. Whether the page got the files could not be seen."),
        };
        self.commit(&summary);
        self.settle().await?;
        Ok(Some(summary))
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
