//! A context's downloads. The protocol gives them no id, and names them after the file that the browser chose.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
};

use crate::{Event, EventSink, PageId, lock};

pub struct Downloads {
    pub folder: PathBuf,
    sink: EventSink,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    count: u64,
    running: Vec<Download>,
}

struct Download {
    id: String,
    page: PageId,
    url: String,
    file_name: String,
}

impl Downloads {
    pub fn new(folder: PathBuf, sink: EventSink) -> Self {
        Self { folder, sink, state: Mutex::default() }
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

    pub fn end(&self, url: &str, file: Option<&Path>) {
        let is_it = |download: &mut Download| match file {
            Some(file) => file.ends_with(&download.file_name),
            None => download.url == url,
        };
        let Some(Download { id, .. }) = lock(&self.state).running.extract_if(.., is_it).next() else { return };
        let result = match file {
            Some(file) => self.set_aside(file, &id).map_err(|error| format!("the file could not be moved: {error}")),
            None => Err("the transfer failed or was cancelled".into()),
        };
        (self.sink)(Event::DownloadEnded { id, result });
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
