//! Saving what a click downloads.

use std::{path::PathBuf, time::Duration};

use crate::{Error, off_thread, page::Click, session::SavePath, text::brief, timeouts, tools::prelude::*};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Download>("download", "Download", DEV,
            "Click an element, wait for the download that it starts to finish, and save it at a path."),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct Download {
    #[serde(flatten)]
    target: TargetArguments,
    /// A new file, or a folder: one that exists, or ends with /
    path: PathBuf,
    /// Milliseconds to wait for the download to begin
    timeout: Option<u64>,
}

impl Operation for Download {
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Click, Category::Download],
        reveals: Anything,
        flow: Gap,
        trace: Shown,
        roles: &[("selector", Main), ("path", OutputPath)],
    };

    /// The path would be taken by the second run.
    fn as_other_step(&self, given: &Arguments) -> Option<(&'static str, Arguments)> {
        Some(("click", given.clone()))
    }

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let target = self.target.required()?;
        let timeout = self.timeout.map_or(call.session.caller().timeouts.element, Duration::from_millis);
        if self.timeout.is_some() && timeout > timeouts::longest_wait() {
            invalid!("`timeout` is at most {} milliseconds.", timeouts::longest_wait().as_millis());
        }
        if self.path.as_os_str().is_empty() {
            invalid!("`path` is empty. Give a file or a folder.");
        }
        let (disk, name) = (call.session.disk(), brief(&self.path.to_string_lossy(), 300));
        let refusal = move |cause| Error::failed(format!("Cannot write {name}: {cause}. Nothing was clicked."));
        let path = off_thread(move || SavePath::check(disk, self.path).map_err(refusal)).await?;

        let tab = call.session.tab().await?;
        let download = call.session.expect_download(path)?;
        let clicked = call.act(&tab, tab.click(&target, &Click::PLAIN)).await?;
        if clicked.failed() {
            return Ok(clicked);
        }
        let lead = format!("{}\n", clicked.summary);
        Ok(match download.finish(timeout).await {
            Ok(saved) => Output::action(lead + &saved),
            Err(error) => call.failure(&error.context(lead)).showing(Show::Changes),
        })
    }
}
