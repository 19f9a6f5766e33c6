//! A context's downloads. The protocol gives them no id, and names them after the file that the browser chose.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Weak},
};

use crate::{Event, EventSink, PageId, backends::w3c::RemoteEndpoint, core::lock, timeouts};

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
    /// Also Chromium's id for the download.
    navigation: Option<String>,
}

impl Downloads {
    pub fn new(folder: PathBuf, sink: EventSink) -> Self {
        Self { folder, sink, state: Arc::default() }
    }

    pub fn start(&self, page: &PageId, url: String, file_name: String, navigation: Option<String>) {
        let mut state = lock(&self.state);
        state.count += 1;
        let id = state.count.to_string();
        // A name that another download holds is given a counter, which the site did not suggest.
        let holder =
            state.running.iter().find(|other| without_counter(&other.file_name) == without_counter(&file_name));
        let suggested_name = holder.map_or(&file_name, |holder| &holder.file_name).clone();
        state.running.push(Download { id: id.clone(), page: page.clone(), url: url.clone(), file_name, navigation });
        drop(state);
        (self.sink)(Event::DownloadStarted { id, url, suggested_name });
    }

    pub fn end(&self, url: &str, file: Option<&Path>, remote_endpoint: Option<&Arc<dyn RemoteEndpoint>>) {
        let Some(Download { id, .. }) = self.take(url, file) else { return };
        let result = match (file, remote_endpoint) {
            (None, _) => Err("the transfer failed or was cancelled".into()),
            (Some(file), Some(remote_endpoint)) if remote_endpoint.keeps_downloads() => {
                return self.fetch(id, file, remote_endpoint.clone());
            }
            // The path comes from another machine, so only a file in our own folder may be moved.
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

    fn fetch(&self, id: String, file: &Path, remote_endpoint: Arc<dyn RemoteEndpoint>) {
        // The path is written as the browser's system writes them.
        let name = file.to_string_lossy().rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let (kept, state, sink) = (self.folder.join(format!(".{id}")), self.state.clone(), self.sink.clone());
        lock(&state).in_transit += 1;
        tokio::spawn(async move {
            let result =
                remote_endpoint.fetch_download(&name, &kept).await.map(|()| kept).map_err(|error| error.to_string());
            let is_last = {
                let mut state = lock(&state);
                state.in_transit -= 1;
                state.in_transit == 0 && state.running.is_empty()
            };
            if is_last && result.is_ok() {
                remote_endpoint.clear_downloads().await;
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

    /// How large the unfinished file is, if it is on this disk.
    fn partial_size(&self, file_name: &str) -> Option<u64> {
        let mut entries = fs::read_dir(&self.folder).ok()?.flatten();
        let partial = entries.find(|entry| is_partial_of(&entry.file_name().to_string_lossy(), file_name))?;
        Some(partial.metadata().ok()?.len())
    }

    pub fn sizes(&self) -> Vec<(String, u64)> {
        let running = &lock(&self.state).running;
        running.iter().filter_map(|each| Some((each.id.clone(), self.partial_size(&each.file_name)?))).collect()
    }

    /// The file of a running download, and Chromium's id for it.
    pub fn find(&self, id: &str) -> Option<(PathBuf, Option<String>)> {
        let named = |each: &Download| (self.folder.join(&each.file_name), each.navigation.clone());
        lock(&self.state).running.iter().find(|each| each.id == id).map(named)
    }

    /// The downloads of a page that has closed go on, but the protocol says no more of them.
    pub fn abandon(self: &Arc<Self>, page: &PageId) {
        for download in lock(&self.state).running.iter().filter(|download| download.page == *page) {
            tokio::spawn(Self::follow_file(Arc::downgrade(self), download.id.clone(), download.file_name.clone()));
        }
    }

    async fn follow_file(this: Weak<Self>, id: String, file_name: String) -> Option<()> {
        tokio::time::sleep(timeouts::orphan_download_poll()).await;
        while this.upgrade()?.partial_size(&file_name).is_some() {
            tokio::time::sleep(timeouts::orphan_download_poll()).await;
        }
        let this = this.upgrade()?;
        lock(&this.state).running.extract_if(.., |download| download.id == id).next()?;
        let file = this.folder.join(file_name);
        let is_here = file.is_absolute() && file.metadata().is_ok_and(|about| about.len() > 0);
        let kept = is_here.then(|| this.set_aside(&file, &id).ok()).flatten();
        (this.sink)(Event::DownloadEnded { id, result: kept.ok_or("its page was closed, and no file came".into()) });
        Some(())
    }
}

/// Firefox writes `a.tar.gz` as `a.RANDOM.tar.gz.part` or `a.tar.gz.part`, and Chromium as `a.tar.gz.crdownload`.
fn is_partial_of(partial: &str, file_name: &str) -> bool {
    let Some(name) = partial.strip_suffix(".part").or(partial.strip_suffix(".crdownload")) else { return false };
    let without_random = name.split('.').enumerate().filter(|(index, _)| *index != 1).map(|(_, part)| part);
    name == file_name || without_random.eq(file_name.split('.'))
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
