//! What a session gives its trace: a picture after each step, and a last save if nobody stopped it.

use std::io;

use super::{
    Folder, Session,
    dev::trace::{Observation, default_path, whole_or_none},
};
use crate::{Error, Result, off_thread, page::Format, timeouts};

/// A larger PNG is stored as a JPEG.
const LARGEST_PNG: usize = 100 << 10;

impl Session {
    /// Looks at the current tab for the recording. Whatever is wrong with the page, it ends soon and changes nothing.
    pub async fn observation(&self) -> Observation {
        let without =
            |why, url, is_private| Observation { may_have_password_field: true, is_private, url, picture: Err(why) };
        let current = self.running().and_then(|context| Some((context, context.tabs().current()?)));
        let Some((context, tab)) = current else { return without("No tab is open.", String::new(), false) };
        if self.privacy.is_handed_over() || self.dev.was_handed_over(&tab) {
            return without("Nothing is recorded of a page that was handed to a person.", String::new(), true);
        }
        let without = |why| without(why, whole_or_none(&tab.url()), false);
        if !self.privacy.may_record() {
            return without("No picture: the page holds a saved login or a person's password.");
        }
        let capture =
            context.unless_dialog(tokio::time::timeout(timeouts::trace_page(), tab.capture_for_trace())).await;
        let Some(capture) = capture else { return without("No picture: a dialog is open.") };
        let Ok(Ok(capture)) = capture else { return without("No picture: the page did not answer.") };
        let Some(picture) = capture.picture.filter(|_| self.privacy.may_record()) else {
            return without("No picture: the page shows a password or a saved login.");
        };
        let format = if picture.bytes.len() > LARGEST_PNG { Format::Jpeg { quality: 70 } } else { Format::Png };
        let Ok(Ok(picture)) = tokio::task::spawn_blocking(move || picture.for_inline(format)).await else {
            return without("No picture: it could not be encoded.");
        };
        let picture = self.dev.with_recording(|recording| recording.add_picture(picture)).unwrap_or(Err(""));
        Observation { may_have_password_field: capture.has_password_field, picture, ..without("") }
    }

    /// Returns what became of the trace, if there was one.
    pub(super) async fn save_unstopped_trace(&self) -> Option<String> {
        let lost = |error| Some(format!("The trace is lost. {}", self.caller().explain(&error)));
        self.save_trace().await.unwrap_or_else(lost)
    }

    async fn save_trace(&self) -> Result<Option<String>> {
        let Some(files) = self.dev.clone().write_trace(self.privacy.secrets.clone()).await? else { return Ok(None) };
        let disk = self.disk();
        let path = default_path(&disk);
        let write = move |extension: &str, text: String| {
            let saved = disk.write(&path.with_extension(extension), Folder::Files, text.as_bytes(), true)?;
            io::Result::Ok(format!("Saved {saved}.{}", saved.note_line()))
        };
        let lines = off_thread(move || io::Result::Ok([write("html", files.html)?, write("har", files.har)?])).await;
        let lines = lines.map_err(|error| Error::failed(format!("It could not be written: {error}.")))?;
        Ok(Some(format!("The trace has ended ({}).\n{}", files.contents, lines.join("\n"))))
    }
}
