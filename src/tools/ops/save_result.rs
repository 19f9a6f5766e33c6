//! Saves a long result in place of sending it. It is a tool of its own so that the tools which only read stay so.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use sha2::{Digest, Sha256};

use super::batch::InnerCall;
use crate::{
    caller::Caller,
    config::LONGEST_REPLY,
    file_access::has_extension,
    off_thread, private_file,
    session::{Disk, Folder},
    tools::{FileKind, JsonBudget, NewFile, prelude::*, save},
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<SaveResult>("save_result", "Save a result", DEV,
            "Run a tool that returns a long text, such as a snapshot, a log or a script's result, and save the whole text to a \
             file in place of returning it."),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct SaveResult {
    #[serde(flatten)]
    inner: InnerCall,
    path: PathBuf,
}

impl Operation for SaveResult {
    const SPEC: Spec =
        Spec { effect: Acts, categories: &[], reveals: SelfChecked, flow: Ignored, trace: Omitted, roles: &[] };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (tool, arguments) = self.inner.check(call, &mut JsonBudget::default())?;
        if !tool.returns_long_text() {
            invalid!("{} returns no long text. The tools that do take `offset`.", tool.name);
        }
        // The agent can put any text into a result, and browsers take a file of an unknown type for what it looks like.
        if !has_extension(&self.path, &["txt", "json"])
            && let Err(refusal) = call.session.config().action_policy.require(Category::Eval, "This path")
        {
            fail!("{refusal} The file could be opened as a page with scripts. End its name with .txt or .json.");
        }
        let (disk, data_dir, path) = (call.session.disk(), call.session.config().data_dir.clone(), self.path.clone());
        let (record, replaces) = off_thread(move || {
            let record = record_of(&path, &disk, data_dir);
            let digest = record.as_ref().and_then(|record| fs::read(record).ok()?.try_into().ok());
            (record, digest)
        })
        .await;
        let kind = FileKind::Text { replaces };
        // The tool may clear a log or run a script, which could not be done again for another path.
        let mut file = NewFile { kind, path: self.path, bytes: Vec::new() }.check(call.session.disk()).await?;

        let caller = call.session.caller();
        call.session.set_caller(Arc::new(Caller { reply_limit: LONGEST_REPLY, ..Caller::clone(&caller) }));
        let output = tool.run(call, arguments).await;
        call.session.set_caller(caller);
        let mut output = output?;
        if output.sections.iter().any(|section| section.is_snapshot) {
            call.session.forget_page();
        }
        if output.failed() && output.sections.is_empty() {
            output.summary = format!("{} Nothing was saved.", output.summary).trim_start().into();
            return Ok(output);
        }

        let texts: Vec<_> = output.sections.drain(..).map(|section| section.text + &section.continuation).collect();
        let text = call.session.privacy.redact(&texts.join("\n")).into_owned();
        let lines = text.lines().count();
        file.bytes = if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" }.into();
        let digest = Sha256::digest(&file.bytes);
        let saved = save(call.session.disk(), [file]).await?;
        // Without the record, the file is only safer from the next save.
        off_thread(move || record.map(|record| private_file::write(&record, &digest))).await;
        output.summary = format!("{} Lines in the result: {lines}. {saved}", output.summary).trim_start().into();
        Ok(output)
    }
}

/// The file that holds the SHA-256 of the result that was last saved at a path.
fn record_of(path: &Path, disk: &Disk, data_dir: Option<PathBuf>) -> Option<PathBuf> {
    let path = disk.locate(path, Folder::Files).ok()?;
    Some(data_dir?.join("saved-results").join(hex::encode(Sha256::digest(path.as_os_str().as_encoded_bytes()))))
}
