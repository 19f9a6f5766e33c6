//! Printing the page.

use std::path::PathBuf;

use super::screenshot::refuse_if_ended;
use crate::tools::{FileKind, NewFile, prelude::*, save};

pub fn tools() -> Vec<Tool> {
    vec![Tool::new::<Pdf>("pdf", "Save as PDF", DEV, "Save the page as a PDF.")]
}

#[derive(Deserialize, JsonSchema)]
pub struct Pdf {
    path: PathBuf,
}

impl Operation for Pdf {
    const SPEC: Spec = Spec {
        effect: Replaces,
        categories: &[Category::Snapshot],
        reveals: Anything,
        flow: Ignored,
        trace: Shown,
        roles: &[],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let tab = call.session.tab().await?;
        let bytes = call.session.look(&tab, None, tab.pdf()).await?;
        refuse_if_ended(&tab)?;
        let summary = save(call.session.disk(), [NewFile { kind: FileKind::Pdf, path: self.path, bytes }]).await?;
        Ok(Output::new(summary, Show::TitleAndUrl))
    }
}
