//! Marking an element for a person.

use crate::tools::prelude::*;

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Highlight>("highlight", "Highlight", DEV,
            "Scroll to an element and draw a box around it, for a person, a screenshot or a video. It stays until cleared."),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct Highlight {
    #[serde(flatten)]
    target: TargetArguments,
    /// Remove the target's box, or all boxes of this tab
    #[serde(default)]
    clear: bool,
}

impl Operation for Highlight {
    const SPEC: Spec = Spec {
        effect: Replaces,
        categories: &[Category::Interact],
        reveals: Anything,
        flow: Ignored,
        trace: Shown,
        roles: &[("selector", Main)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let summary = if self.clear {
            let (target, tab) = (self.target.optional()?, call.session.tab().await?);
            match call.session.read(&tab, tab.remove_highlights(target.as_ref())).await? {
                0 => "There was no highlight to remove.".into(),
                1 => "Removed 1 highlight.".into(),
                count => format!("Removed {count} highlights."),
            }
        } else {
            let (target, tab) = (self.target.required()?, call.session.tab().await?);
            format!("Highlighted {}.", call.session.read(&tab, tab.highlight(&target)).await?)
        };
        Ok(Output::new(summary, Show::TitleAndUrl))
    }
}
