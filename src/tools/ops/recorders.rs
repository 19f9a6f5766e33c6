//! Starts and stops a video or a performance profile.

use std::path::PathBuf;

use crate::{
    file_access::has_extension,
    session::{Finished, VideoFormat},
    text::brief,
    tools::{FileKind, NewFile, prelude::*, save},
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Video>("video", "Video", DEV,
            "Start or stop recording a video of the session's current tab, in real time. Stopping saves it as WebM or MP4. \
             Needs ffmpeg."),
        Tool::new::<Profile>("profile", "Performance profile", DEV,
            "Start or stop recording a performance profile of the current tab, with CPU samples. Stopping saves a file for \
             the Performance panel of Chrome DevTools. Chromium only."),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct Video {
    action: Action,
    /// For stop: a .webm or .mp4 file. By default video-<time>.webm
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Profile {
    action: Action,
    /// For stop: a .json file. By default profile-<time>.json
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Start,
    Stop,
}

impl Operation for Video {
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Snapshot],
        reveals: Anything,
        flow: Ignored,
        trace: Shown,
        roles: &[("action", Main), ("path", Positional)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let Some(path) = path_to_save(call, self.action, given(&self.path), "video", &["webm", "mp4"])? else {
            call.session.start_video().await?;
            return Ok(Output::new("Recording. The action stop saves the video.", Show::Notices));
        };
        let (format, kind) = match has_extension(&path, &["mp4"]) {
            true => (VideoFormat::Mp4, FileKind::Mp4),
            false => (VideoFormat::Webm, FileKind::Webm),
        };
        let video = call.session.finish_video(format).await?;
        let output = save_finished(call, "video", video, kind, path).await?;
        call.session.recorders.video = None;
        Ok(output)
    }
}

impl Operation for Profile {
    const SPEC: Spec = Spec { categories: &[Category::Network, Category::Snapshot], ..Video::SPEC };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let Some(path) = path_to_save(call, self.action, given(&self.path), "profile", &["json"])? else {
            call.session.start_profile().await?;
            return Ok(Output::new("Recording this tab. The action stop saves the profile.", Show::Notices));
        };
        // A page that waits for a dialog can't hand over its events.
        call.session.running().map_or(Ok(()), |context| context.refuse_during_dialog())?;
        let profile = call.session.finish_profile().await?;
        let output = save_finished(call, "profile", profile, FileKind::Profile, path).await?;
        call.session.recorders.profile = None;
        Ok(output)
    }
}

/// `None` for a start. A path without an extension gets the first of `extensions`.
fn path_to_save(
    call: &Call<'_>,
    action: Action,
    given: Option<&str>,
    name: &str,
    extensions: &[&str],
) -> Result<Option<PathBuf>> {
    let mut path = match (action, given) {
        (Action::Start, None) => return Ok(None),
        (Action::Start, Some(_)) => invalid!("Give `path` with the action stop."),
        (Action::Stop, given) => given.map_or_else(|| call.session.disk().dated_path(name), PathBuf::from),
    };
    if path.extension().is_none() {
        path.add_extension(extensions[0]);
    }
    if !has_extension(&path, extensions) {
        let (path, endings) = (brief(&path.to_string_lossy(), 300), extensions.join(" or ."));
        invalid!("A {name} cannot be saved as {path}. Give a `path` that ends in .{endings}.");
    }
    Ok(Some(path))
}

async fn save_finished(
    call: &Call<'_>,
    name: &str,
    finished: Option<Finished>,
    kind: FileKind,
    path: PathBuf,
) -> Result<Output> {
    let Some(Finished { bytes, summary }) = finished else {
        fail!("No {name} is being recorded. Begin one with the action start.")
    };
    let saved = save(call.session.disk(), [NewFile { kind, path, bytes }]).await;
    let saved =
        saved.map_err(|error| error.context(format!("The {name} has ended, and is kept for another stop. ")))?;
    Ok(Output::new(format!("{summary}\n{saved}"), Show::Notices))
}
