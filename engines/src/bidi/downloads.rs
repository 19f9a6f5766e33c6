//! A context's downloads. The protocol gives them no id, and names them after the file that the browser chose.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use crate::{Event, EventSink, PageId, lock, w3c::Faraway};

pub struct Downloads {
    pub folder: PathBuf,
    sink: EventSink,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    count: u64,
    running: Vec<Download>,
    /// Those that have ended, and are on their way here from a Grid.
    in_transit: usize,
}

struct Download {
    id: String,
    page: PageId,
    url: String,
    file_name: String,
}

impl Downloads {
    pub fn new(folder: PathBuf, sink: EventSink) -> Self {
        Self { folder, sink, state: Arc::default() }
    }

    pub fn start(&self, page: &PageId, url: String, file_name: String) {
        let mut state = lock(&self.state);
        state.count += 1;
        let id = state.count.to_string();
        // A name that another download holds is given a counter, which the site did not suggest.
        let holder =
            state.running.iter().find(|other| without_counter(&other.file_name) == without_counter(&file_name));
        let suggested_name = holder.map_or(&file_name, |holder| &holder.file_name).clone();
        state.running.push(Download { id: id.clone(), page: page.clone(), url: url.clone(), file_name });
        drop(state);
        (self.sink)(Event::DownloadStarted { id, url, suggested_name });
    }

    pub fn end(&self, url: &str, file: Option<&Path>, faraway: Option<&Arc<dyn Faraway>>) {
        let Some(Download { id, .. }) = self.take(url, file) else { return };
        let result = match (file, faraway) {
            (None, _) => Err("the transfer failed or was cancelled".into()),
            (Some(file), Some(faraway)) if faraway.keeps_downloads() => return self.fetch(id, file, faraway.clone()),
            // Another machine's word is no reason to move just any file of this one.
            (Some(file), Some(_)) if file.parent() != Some(&self.folder) || !file.is_file() => {
                Err("it was saved on the browser's machine; only a Selenium Grid can hand such files over".into())
            }
            (Some(file), _) => {
                self.set_aside(file, &id).map_err(|error| format!("the file could not be moved: {error}"))
            }
        };
        (self.sink)(Event::DownloadEnded { id, result });
    }

    fn take(&self, url: &str, file: Option<&Path>) -> Option<Download> {
        let running = &mut lock(&self.state).running;
        let by_name = running.iter().position(|download| file.is_some_and(|file| file.ends_with(&download.file_name)));
        by_name.or_else(|| running.iter().position(|download| download.url == url)).map(|index| running.remove(index))
    }

    fn fetch(&self, id: String, file: &Path, faraway: Arc<dyn Faraway>) {
        // The path is written as the browser's system writes them.
        let name = file.to_string_lossy().rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let (kept, state, sink) = (self.folder.join(format!(".{id}")), self.state.clone(), self.sink.clone());
        lock(&state).in_transit += 1;
        tokio::spawn(async move {
            let result = faraway.fetch_download(&name, &kept).await.map(|()| kept).map_err(|error| error.to_string());
            let is_last = {
                let mut state = lock(&state);
                state.in_transit -= 1;
                state.in_transit == 0 && state.running.is_empty()
            };
            if is_last && result.is_ok() {
                faraway.clear_downloads().await;
            }
            sink(Event::DownloadEnded { id, result });
        });
    }

    /// Frees the file's name for later downloads.
    fn set_aside(&self, file: &Path, id: &str) -> std::io::Result<PathBuf> {
        // With no folder of ours, the browser is its user's, and so is the file.
        if self.folder.as_os_str().is_empty() {
            return Ok(file.to_owned());
        }
        // Browsers save no file under a name that starts with a dot.
        let kept = self.folder.join(format!(".{id}"));
        fs::rename(file, &kept).map(|()| kept)
    }

    /// Nothing more is reported about the downloads of a page that has closed.
    pub fn abandon(&self, page: &PageId) {
        let lost: Vec<_> = lock(&self.state).running.extract_if(.., |download| download.page == *page).collect();
        for Download { id, .. } in lost {
            (self.sink)(Event::DownloadEnded { id, result: Err("its page was closed".into()) });
        }
    }
}

/// `a(2).tar.gz` gives `a.tar.gz`.
fn without_counter(name: &str) -> String {
    let parts = name.rsplit_once('(').and_then(|(stem, rest)| Some((stem, rest.split_once(')')?)));
    match parts {
        Some((stem, (counter, extension))) if counter.parse::<u32>().is_ok() => format!("{stem}{extension}"),
        _ => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::without_counter;

    #[test]
    fn only_a_number_in_brackets_is_a_counter() {
        for (name, plain) in [("a(2).tar.gz", "a.tar.gz"), ("a(1)", "a"), ("a(x).txt", "a(x).txt"), ("a)(", "a)(")] {
            assert_eq!(without_counter(name), plain);
        }
    }
}
