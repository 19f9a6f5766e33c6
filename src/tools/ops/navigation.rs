//! Opening a URL, and moving through history.

use engines::EngineKind;

use crate::{Error, page::Navigation, text::brief, tools::prelude::*};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Navigate>("navigate", "Navigate", LITE,
            "Open a URL in the current tab and return the page's snapshot. The first call starts the browser."),
        Tool::new::<Back>("navigate_back", "Go back", LITE, "Go to the previous page."),
        Tool::new::<Forward>("navigate_forward", "Go forward", LITE, "Go to the next page."),
        Tool::new::<Reload>("reload", "Reload", DEV, "Load the page again."),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct Navigate {
    url: String,
    /// The engine of a new session
    #[schemars(extend("enum" = EngineKind::ALL.map(EngineKind::name)))]
    browser: Option<String>,
    /// POST again the form that the page at this URL answers
    #[serde(default)]
    resend: bool,
}

async fn navigate(call: &mut Call<'_>, navigation: Navigation) -> Result<Output> {
    Ok(Output::new(call.session.navigate(&navigation).await?, Show::Whole))
}

impl Operation for Navigate {
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Navigate],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("url", Main), ("url", PageUrl)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let navigation = Navigation::To(call.session.check_url(&self.url)?);
        call.session.start(self.browser.map(|name| name.parse()).transpose().map_err(Error::failed)?).await?;
        if !self.resend {
            return navigate(call, navigation).await;
        }
        let here = call.session.tab().await?.url();
        if !matches!(navigation, Navigation::To(url) if url.as_str().split('#').next() == here.split('#').next()) {
            fail!("`resend` is for the page that the tab is on, which is {}", brief(&here, 500));
        }
        navigate(call, Navigation::Resend).await
    }
}

macro_rules! navigations {
    ($($name:ident),+) => {$(
        #[derive(Deserialize, JsonSchema)]
        pub struct $name {}

        impl Operation for $name {
            const SPEC: Spec = Spec {
                effect: Acts,
                categories: &[Category::Navigate],
                reveals: Text,
                flow: Step,
                trace: Shown,
                roles: &[],
            };

            async fn run(self, call: &mut Call<'_>) -> Result<Output> {
                navigate(call, Navigation::$name).await
            }
        }
    )+};
}
navigations!(Back, Forward, Reload);
