//! Tools that make pictures and files of the page.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    reply::Output,
    tool::{Call, Operation, TargetArguments},
};
use crate::{
    page::{Area, Error, Format, Picture, Result, fail, text::brief},
    private_file,
    session::{Folder, Home, Saved, Show},
};

const DEFAULT_QUALITY: u32 = 80;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    #[serde(flatten)]
    target: TargetArguments,
    #[serde(default)]
    full_page: bool,
    /// Also save it there, at full size
    save_path: Option<PathBuf>,
    /// Draw each ref on its element
    #[serde(default)]
    annotate: bool,
    r#type: Option<ImageType>,
    /// JPEG, 1 to 100
    quality: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ImageType {
    Png,
    Jpeg,
}

impl Screenshot {
    fn format(&self) -> Result<Format> {
        let extension = self.save_path.as_ref().and_then(|path| path.extension());
        let named_jpeg =
            extension.is_some_and(|extension| ["jpg", "jpeg"].iter().any(|jpeg| extension.eq_ignore_ascii_case(jpeg)));
        match (self.r#type.map_or(named_jpeg, |kind| kind == ImageType::Jpeg), self.quality.unwrap_or(DEFAULT_QUALITY))
        {
            (false, _) => Ok(Format::Png),
            (true, quality @ 0..=100) => Ok(Format::Jpeg { quality: quality.max(1) as u8 }),
            (true, _) => fail!("`quality` is from 1 to 100."),
        }
    }
}

impl Operation for Screenshot {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, format) = (self.target.optional()?, self.format()?);
        let area = match (&target, self.full_page) {
            (Some(_), true) => fail!("Give either a target or `fullPage`, not both."),
            (Some(target), false) => Area::Element(target),
            (None, true) => Area::FullPage,
            (None, false) => Area::Viewport,
        };
        let tab = call.session.tab().await?;
        let picture = call.session.read(&tab, tab.screenshot(area, self.annotate)).await?;
        let path = self.save_path.filter(|path| !path.as_os_str().is_empty());
        let home = call.sessions.home();
        tokio::task::spawn_blocking(move || present(&picture, format, path.as_deref(), home.as_deref()))
            .await
            .map_err(Error::failed)?
    }
}

fn present(picture: &Picture, format: Format, path: Option<&Path>, home: Option<&Home>) -> Result<Output> {
    let unusable = |error| Error::Failed(format!("The screenshot could not be encoded: {error}."));
    let inline = picture.for_inline(format).map_err(unusable)?;
    let (full, shown) = (picture.size().map_err(unusable)?, inline.size().map_err(unusable)?);
    let mut summary = format!("Screenshot of {}x{} px.", full.0, full.1);
    if shown != full {
        summary += &format!(" The image here is scaled to {}x{}.", shown.0, shown.1);
    }
    if inline.format != format {
        summary += " It is compressed as JPEG here, to stay under 1 MB.";
    }
    if let Some(path) = path {
        summary += &format!(
            " {}",
            save(home, Folder::Screenshots, path, &picture.in_format(format).map_err(unusable)?.bytes)?
        );
    }
    Ok(Output { pictures: vec![inline], ..Output::new(summary, Show::Place) })
}

pub fn save(home: Option<&Home>, usual: Folder, path: &Path, bytes: &[u8]) -> Result<String> {
    let anywhere = || {
        let path = std::path::absolute(path)?;
        private_file::write_shared(&path, bytes).map(|()| Saved::local(&path, bytes.len() as u64))
    };
    save_or(anywhere, home, usual, path, bytes)
}

/// For text that may hold logins, which only its owner gets to read.
pub async fn save_private(home: Option<std::sync::Arc<Home>>, path: PathBuf, text: String) -> Result<String> {
    let saving = move || {
        let anywhere = || {
            let path = std::path::absolute(&path)?;
            if path.exists() && !path.is_file() {
                return Err(std::io::Error::other("it is not a regular file"));
            }
            crate::private_file::write(&path, text.as_bytes()).map(|()| Saved::local(&path, text.len() as u64))
        };
        save_or(anywhere, home.as_deref(), Folder::Files, &path, text.as_bytes())
    };
    tokio::task::spawn_blocking(saving).await.map_err(Error::failed)?
}

fn save_or(
    anywhere: impl FnOnce() -> std::io::Result<Saved>,
    home: Option<&Home>,
    usual: Folder,
    path: &Path,
    bytes: &[u8],
) -> Result<String> {
    let advice = if home.is_some() { "" } else { " Give the path of a file in a folder that can be written." };
    match home.map_or_else(anywhere, |home| home.save(path, usual, bytes)) {
        Ok(saved) => Ok(format!("Saved {saved}.{}", saved.note_line())),
        Err(error) => fail!("Cannot write {}: {error}.{advice}", brief(&path.to_string_lossy(), 300)),
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Pdf {
    path: PathBuf,
}

impl Operation for Pdf {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let tab = call.session.tab().await?;
        let bytes = call.session.read(&tab, tab.pdf()).await?;
        let home = call.sessions.home();
        let saving = move || save(home.as_deref(), Folder::Files, &self.path, &bytes);
        let summary = tokio::task::spawn_blocking(saving).await.map_err(Error::failed)??;
        Ok(Output::new(summary, Show::Place))
    }
}
