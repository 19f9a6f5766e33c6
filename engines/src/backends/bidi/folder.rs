//! Gives a folder to an input, for which the protocol has no command.

use std::path::Path;

use serde_json::{Value, json};

use super::{page::absolute, script, state::BidiPage};
use crate::{Call, Deadline, FrameId, Result, World, core::upload::files_in, transport::Ignored};

impl BidiPage {
    /// `input` is a reference to the element.
    pub async fn give_folder(&self, frame: &FrameId, input: Value, folder: &Path, deadline: Deadline) -> Result<()> {
        let listed = files_in(folder).await?;
        let (files, paths): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
        let function = "() => Object.assign(document.createElement('input'), { type: 'file', multiple: true })";
        let call = Call { frame, world: World::Isolated, function, argument: "" };
        let keep = "carrier => globalThis.carrier = carrier";
        let carrier = script::evaluate(self, call, keep, deadline).await?.reference();
        let params = json!({ "context": frame.0, "element": carrier, "files": absolute(&files)? });
        self.command::<Ignored>("input.setFiles", params, deadline).await?;
        let give = format!("input => ({})(input, globalThis.carrier, {})", include_str!("folder.js"), json!(paths));
        script::pass_nodes(self, call, &give, vec![input], deadline).await.map(drop)
    }
}
