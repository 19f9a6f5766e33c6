//! Pictures of the page.

use std::path::PathBuf;

use crate::{
    Error,
    file_access::has_extension,
    off_thread,
    page::{Area, Format, Picture, Tab, Target},
    tools::prelude::*,
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Screenshot>("screenshot", "Screenshot", STANDARD,
            "Take a picture of the viewport, page or an element. For layout and images; a snapshot is cheaper for reading."),
    ]
}

const DEFAULT_QUALITY: u32 = 80;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Screenshot {
    #[serde(flatten)]
    target: TargetArguments,
    full_page: bool,
    /// Also save it there, at full size
    save_path: Option<PathBuf>,
    /// Draw each ref on its element
    annotate: bool,
    #[schemars(extend("enum" = ["png", "jpeg"]))]
    r#type: Option<String>,
    /// JPEG, 1 to 100
    quality: Option<u32>,
}

impl Screenshot {
    fn format(&self) -> Result<Format> {
        let named_jpeg = self.save_path.as_ref().is_some_and(|path| has_extension(path, &["jpg", "jpeg"]));
        let is_jpeg = self.r#type.as_ref().map_or(named_jpeg, |kind| kind == "jpeg");
        match (is_jpeg, self.quality.unwrap_or(DEFAULT_QUALITY)) {
            (false, _) => Ok(Format::Png),
            (true, quality @ 0..=100) => Ok(Format::Jpeg { quality: quality.max(1) as u8 }),
            (true, _) => invalid!("`quality` is from 1 to 100."),
        }
    }
}

impl Operation for Screenshot {
    const SPEC: Spec = Spec {
        effect: Replaces,
        categories: &[Category::Snapshot],
        reveals: Anything,
        flow: Step,
        trace: Shown,
        roles: &[("selector", Main), ("savePath", OutputPath), ("savePath", Positional)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, format) = (self.target.optional()?, self.format()?);
        let area = area_of(target.as_ref(), self.full_page)?;
        let tab = call.session.tab().await?;
        let picture = call.session.look(&tab, target.as_ref(), tab.screenshot(area, self.annotate)).await?;
        refuse_if_ended(&tab)?;
        let path = self.save_path.filter(|path| !path.as_os_str().is_empty());
        let is_inline = !call.session.caller().is_shell;
        let is_saved = path.is_some();
        let (mut output, whole) = off_thread(move || encode(&picture, format, is_saved, is_inline)).await?;
        if let Some((whole, path)) = whole.zip(path) {
            let saved = output.save_picture(whole, path, call.session).await?;
            output.summary += &format!(" {saved}");
        }
        Ok(output)
    }
}

pub fn area_of(target: Option<&Target>, full_page: bool) -> Result<Area<'_>> {
    Ok(match (target, full_page) {
        (Some(_), true) => invalid!("Give either a target or `fullPage`, not both."),
        (Some(target), false) => Area::Element(target),
        (None, true) => Area::FullPage,
        (None, false) => Area::Viewport,
    })
}

/// A tab is ended when it comes to show a file that is not allowed, which a capture under way may have caught.
pub fn refuse_if_ended(tab: &Tab) -> Result<()> {
    tab.ended().map_or(Ok(()), |cause| Err(cause.into()))
}

/// The reply, and the picture at its full size if that is to be saved.
fn encode(picture: &Picture, format: Format, is_saved: bool, is_inline: bool) -> Result<(Output, Option<Picture>)> {
    let unusable = |error| Error::failed(format!("The screenshot could not be encoded: {error}."));
    let inline = if is_inline { picture.for_inline(format) } else { picture.in_format(format) }.map_err(unusable)?;
    let (full, shown) = (picture.size().map_err(unusable)?, inline.size().map_err(unusable)?);
    let mut summary = format!("Screenshot of {}x{} px.", full.0, full.1);
    if shown != full {
        summary += &format!(" The image here is scaled to {}x{}.", shown.0, shown.1);
    }
    if inline.format != format {
        summary += " It is compressed as JPEG here, to stay under 1 MB.";
    }
    // A shell's picture is whole and encoded already.
    let whole =
        is_saved.then(|| if is_inline { picture } else { &inline }.in_format(format)).transpose().map_err(unusable)?;
    Ok((Output { pictures: vec![inline], ..Output::new(summary, Show::TitleAndUrl) }, whole))
}
