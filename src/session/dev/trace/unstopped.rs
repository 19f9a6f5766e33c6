//! A recording that nobody stopped is saved when its session ends.

use std::{io, path::PathBuf, time::SystemTime};

use crate::{
    error::{Error, Result},
    off_thread,
    session::{Disk, Folder, Session},
};

/// For a trace that was given no path. It has no extension.
pub fn default_path(disk: &Disk) -> PathBuf {
    let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace([':', '.'], "-");
    disk.output_path(&format!("trace-{now}"))
}

impl Session {
    /// To be called before the session closes. Returns what became of the recording, if there was one.
    pub async fn save_unstopped_trace(&self) -> Option<String> {
        self.save_trace()
            .await
            .unwrap_or_else(|error| Some(format!("The trace is lost. {}", self.caller().explain(&error))))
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
