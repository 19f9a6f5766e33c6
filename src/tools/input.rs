//! Tools that use the pointer and the keyboard.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::{
    Engine as _, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use engines::Button;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::{runtime::Handle, task::JoinHandle};

use super::{
    reply::Output,
    tool::{Call, Operation, TargetArguments, target_from},
};
use crate::{
    page::{self, Chord, Direction, Error, Result, Tab, Typing, fail, text::brief},
    session::{Folder, Home},
};

const MOST_FILES: usize = 100;
const STANDARD_PAD_INDIFFERENT: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Click {
    #[serde(flatten)]
    target: TargetArguments,
    button: Option<ButtonName>,
    #[serde(default)]
    double_click: bool,
    /// Alt, Control, Meta, Shift
    #[serde(default)]
    modifiers: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ButtonName {
    Left,
    Right,
    Middle,
}

impl From<ButtonName> for Button {
    fn from(name: ButtonName) -> Self {
        match name {
            ButtonName::Left => Self::Left,
            ButtonName::Right => Self::Right,
            ButtonName::Middle => Self::Middle,
        }
    }
}

impl Operation for Click {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let button = self.button.map(Button::from).unwrap_or_default();
        let click = page::Click { button, double: self.double_click, modifiers: Chord::modifiers(&self.modifiers)? };
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.click(&target, &click)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Hover {
    #[serde(flatten)]
    target: TargetArguments,
}

impl Operation for Hover {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.hover(&target)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Focus {
    #[serde(flatten)]
    target: TargetArguments,
}

impl Operation for Focus {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.focus(&target)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SetChecked {
    #[serde(flatten)]
    target: TargetArguments,
    checked: bool,
}

impl Operation for SetChecked {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.set_checked(&target, self.checked)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Type {
    #[serde(flatten)]
    target: TargetArguments,
    text: String,
    /// Then press Enter
    #[serde(default)]
    submit: bool,
    /// Key by key, for masks and key handlers
    #[serde(default)]
    slowly: bool,
    /// false appends
    clear: Option<bool>,
}

impl Operation for Type {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let typing =
            Typing { text: &self.text, clear: self.clear != Some(false), slowly: self.slowly, submit: self.submit };
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.type_text(&target, &typing)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct PressKey {
    /// Such as Enter, ArrowDown or Control+a
    key: String,
    #[serde(flatten)]
    target: TargetArguments,
}

impl Operation for PressKey {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.optional()?, call.session.tab().await?);
        call.act(&tab, tab.press_key(&self.key, target.as_ref())).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SelectOption {
    #[serde(flatten)]
    target: TargetArguments,
    /// Values or labels
    #[serde(default)]
    values: Vec<String>,
    /// A value or label
    value: Option<String>,
}

impl Operation for SelectOption {
    async fn run(mut self, call: &mut Call<'_>) -> Result<Output> {
        self.values.extend(self.value);
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.select_options(&target, &self.values)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Scroll {
    direction: Option<Direction>,
    /// Pixels; by default most of a screen
    amount: Option<u32>,
    #[serde(flatten)]
    target: TargetArguments,
}

impl Operation for Scroll {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.optional()?, call.session.tab().await?);
        match (target, self.direction, self.amount) {
            (Some(target), None, None) => call.act(&tab, tab.scroll_into_view(&target)).await,
            (target, direction, amount) => {
                call.act(&tab, tab.scroll(target.as_ref(), direction.unwrap_or(Direction::Down), amount)).await
            }
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Drag {
    start_ref: Option<String>,
    start_selector: Option<String>,
    end_ref: Option<String>,
    end_selector: Option<String>,
}

impl Operation for Drag {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let start = target_from(self.start_ref.as_deref(), self.start_selector.as_deref())?;
        let end = target_from(self.end_ref.as_deref(), self.end_selector.as_deref())?;
        let (Some(start), Some(end)) = (start, end) else {
            fail!("Give both ends: `startRef` or `startSelector`, and `endRef` or `endSelector`.");
        };
        let tab = call.session.tab().await?;
        call.act(&tab, tab.drag(&start, &end)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct FileUpload {
    #[serde(flatten)]
    target: TargetArguments,
    paths: Vec<PathBuf>,
}

impl Operation for FileUpload {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        RemoteUpload { target: self.target, paths: self.paths, files: Vec::new() }.run(call).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct RemoteUpload {
    #[serde(flatten)]
    target: TargetArguments,
    /// On the server, in files/, downloads/ or screenshots/
    #[serde(default)]
    paths: Vec<PathBuf>,
    /// Files of your own
    #[serde(default)]
    files: Vec<SentFile>,
}

#[derive(Deserialize, JsonSchema)]
struct SentFile {
    name: String,
    base64: String,
}

impl SentFile {
    fn keep(&self, home: &Home) -> io::Result<PathBuf> {
        // `base64` wraps its lines, and FileReader gives a data URL.
        let text = self.base64.split_once(";base64,").map_or(&*self.base64, |(_, text)| text);
        let text: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        let bytes = STANDARD_PAD_INDIFFERENT
            .decode(text)
            .map_err(|error| io::Error::other(format!("it is not base64 ({error})")))?;
        home.keep_upload(&self.name, &bytes)
    }
}

impl Operation for RemoteUpload {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (Self { target, paths, files }, home) = (self, call.sessions.home());
        if !(1..=MOST_FILES).contains(&(paths.len() + files.len())) {
            fail!("Give from 1 to {MOST_FILES} `paths`{}.", if home.is_some() { " or `files`" } else { "" });
        }
        let target = target.required()?;
        let gather = move || {
            let mut kept = KeptFiles { home, paths: Vec::new(), tab: None };
            (kept.gather(&paths, &files), kept)
        };
        let (paths, mut kept) = tokio::task::spawn_blocking(gather).await.map_err(Error::failed)?;
        let upload = async {
            let (paths, tab) = (paths?, call.session.tab().await?);
            kept.tab = Some(tab.clone());
            call.act(&tab, tab.upload(&target, &paths)).await
        };
        let result = upload.await;
        match &result {
            Ok(output) if !output.failed => kept.paths.clear(),
            // The click reached the page, but the files did not.
            Ok(output) if output.summary.contains("opened no file chooser") => kept.tab = None,
            _ => {}
        }
        // The room is free by the time of the reply.
        if let Some(discarding) = kept.discard_unless_given() {
            discarding.await.map_err(Error::failed)?;
        }
        result
    }
}

/// The files that one call sent by value. They go again if it fails or is cancelled before the page has them.
struct KeptFiles {
    home: Option<Arc<Home>>,
    paths: Vec<PathBuf>,
    /// Set as the action begins.
    tab: Option<Arc<Tab>>,
}

impl KeptFiles {
    /// The paths of all that is to be uploaded.
    fn gather(&mut self, named: &[PathBuf], sent: &[SentFile]) -> Result<Vec<PathBuf>> {
        let refusal = |name: &str, cause: String| Error::Failed(format!("Cannot upload {}: {cause}", brief(name, 300)));
        let named = named.iter().map(|path| {
            readable(self.home.as_deref(), path)
                .map_err(|error| refusal(&path.to_string_lossy(), format!("{error}. Check the path.")))
        });
        let named = named.collect::<Result<Vec<_>>>()?;
        if let Some(home) = &self.home {
            for file in sent {
                self.paths.push(file.keep(home).map_err(|error| refusal(&file.name, format!("{error}.")))?);
            }
        }
        Ok([named, self.paths.clone()].concat())
    }

    fn discard_unless_given(&mut self) -> Option<JoinHandle<()>> {
        let (home, paths) = (self.home.take()?, std::mem::take(&mut self.paths));
        if paths.is_empty() || self.tab.as_ref().is_some_and(|tab| tab.done().is_some()) {
            return None;
        }
        Some(
            Handle::try_current().ok()?.spawn_blocking(move || paths.iter().for_each(|path| home.discard_upload(path))),
        )
    }
}

impl Drop for KeptFiles {
    fn drop(&mut self) {
        self.discard_unless_given();
    }
}

fn readable(home: Option<&Home>, given: &Path) -> io::Result<PathBuf> {
    let path = home.map_or_else(|| std::path::absolute(given), |home| home.locate(given, Folder::Files))?;
    if !std::fs::metadata(&path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    std::fs::File::open(&path).map(|_| path)
}
