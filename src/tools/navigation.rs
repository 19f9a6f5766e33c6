//! Tools that act on a tab as a whole.

use engines::{EngineKind, Size};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    reply::Output,
    tool::{Call, Operation},
};
use crate::{
    error::{Error, Result, fail},
    page::{Navigation, text::brief},
    session::Show,
};

const VIEWPORT_SIDES: std::ops::RangeInclusive<u32> = 100..=8192;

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

/// Every URL that a tool is given comes through here.
pub fn navigation_to(call: &Call, url: &str) -> Result<Navigation> {
    call.session.check_url(url).map(Navigation::To)
}

async fn navigate(call: &mut Call<'_>, navigation: Navigation) -> Result<Output> {
    Ok(Output::new(call.session.navigate(&navigation).await?, Show::Whole))
}

impl Operation for Navigate {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let navigation = navigation_to(call, &self.url)?;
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
    ($($name:ident)+) => {$(
        #[derive(Deserialize, JsonSchema)]
        pub struct $name {}

        impl Operation for $name {
            async fn run(self, call: &mut Call<'_>) -> Result<Output> {
                navigate(call, Navigation::$name).await
            }
        }
    )+};
}
navigations!(Back Forward Reload);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandleDialog {
    accept: bool,
    /// The answer to a prompt
    prompt_text: Option<String>,
}

impl Operation for HandleDialog {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        call.session.handle_dialog(self.accept, self.prompt_text.as_deref()).await.map(Output::action)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Resize {
    width: u32,
    height: u32,
}

impl Operation for Resize {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let Self { width, height } = self;
        if !VIEWPORT_SIDES.contains(&width) || !VIEWPORT_SIDES.contains(&height) {
            fail!("A viewport's sides are from {} to {} pixels.", VIEWPORT_SIDES.start(), VIEWPORT_SIDES.end());
        }
        let tab = call.session.tab().await?;
        call.act(&tab, tab.resize(Size { width, height })).await
    }
}
