//! Starts, ends and saves a session's video and profile.

use engines::EngineKind;

use super::{
    Folder, Session,
    dev::trace::Scrubber,
    recorders::{
        Finished, Recorders, profile,
        video::{self, Camera, Ffmpeg, VideoFormat},
    },
};
use crate::{Error, Hint, Result, fail, off_thread};

impl Session {
    pub async fn start_video(&mut self) -> Result<()> {
        self.recorders.video.iter().try_for_each(|video| video.make_way("video"))?;
        let (ffmpeg, disk) = (Ffmpeg::find()?, self.disk());
        let room = off_thread(move || disk.room()).await.map_err(Error::failed)?;
        let tab = self.tab().await?;
        let camera = Camera { context: self.handle.clone(), privacy: self.privacy.clone(), dev: self.dev.clone() };
        self.recorders.video = Some(self.read(&tab, video::start(ffmpeg, camera, room)).await?);
        Ok(())
    }

    /// Ends the video, if there is one. It is kept until it is taken out of `recorders`.
    pub async fn finish_video(&mut self, format: VideoFormat) -> Result<Option<Finished>> {
        let Some(recorder) = &self.recorders.video else { return Ok(None) };
        let ended = recorder.finish().await.map_err(|cause| {
            self.recorders.video = None;
            Error::failed(format!("The video is lost: {cause}."))
        })?;
        video::file(&ended, format).await.map(Some)
    }

    pub async fn start_profile(&mut self) -> Result<()> {
        self.recorders.profile.iter().try_for_each(|profile| profile.make_way("profile"))?;
        let tab = self.tab().await?;
        let context = self.running().ok_or(engines::Error::PageClosed)?;
        match context.engine {
            _ if tab.page.profiler().is_some() => {}
            EngineKind::Chromium => fail!("A profile cannot be recorded over WebDriver (--webdriver-url)."),
            engine => fail!(Hint::UseOtherEngine => "{engine} cannot record a profile; chromium can."),
        }
        if self.privacy.awaits_person() {
            fail!("No profile is recorded while a hand-off link is out.");
        }
        self.recorders.profile = Some(profile::start(context.handle(), tab).await?);
        Ok(())
    }

    /// Like [`Self::finish_video`].
    pub async fn finish_profile(&mut self) -> Result<Option<Finished>> {
        let Some(recorder) = &self.recorders.profile else { return Ok(None) };
        let ended = recorder.finish().await.map_err(|cause| {
            self.recorders.profile = None;
            Error::failed(format!("The profile is lost: {cause}."))
        })?;
        let scrubber = Scrubber([self.privacy.secrets.clone(), self.dev.passwords.as_secrets()]);
        profile::file(ended, scrubber).await.map(Some)
    }

    /// To be called before the session closes. Says what became of each recording that nobody stopped.
    pub async fn save_unstopped_recordings(&mut self) -> Vec<String> {
        let video = self.finish_video(VideoFormat::Webm).await;
        let video = self.save_unstopped("video", "webm", video).await;
        let trace = self.save_unstopped_trace().await;
        // A page that waits for a dialog can't hand over its events.
        let waiting = self.running().and_then(|context| context.tabs().with_dialog());
        if let Some((_, tab)) = waiting.filter(|_| self.recorders.profile.is_some()) {
            let _ = tab.answer_dialog(false, None).await;
        }
        let profile = self.finish_profile().await;
        let profile = self.save_unstopped("profile", "json", profile).await;
        self.recorders = Recorders::default();
        [trace, video, profile].into_iter().flatten().collect()
    }

    async fn save_unstopped(&self, name: &str, extension: &str, file: Result<Option<Finished>>) -> Option<String> {
        let Finished { bytes, summary } = match file {
            Ok(file) => file?,
            Err(error) => return Some(self.caller().explain(&error)),
        };
        let disk = self.disk();
        let path = disk.dated_path(name).with_extension(extension);
        let saved = off_thread(move || disk.write(&path, Folder::Files, &bytes, true)).await;
        Some(match saved {
            Ok(saved) => format!("{summary}\nSaved {saved}.{}", saved.note_line()),
            Err(error) => format!("The {name} is lost. It could not be written: {error}."),
        })
    }
}
