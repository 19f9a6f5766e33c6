//! The folder in which WebKit saves downloads, silently and under the site's name for them.
//!
//! A download from the network makes an empty `NAME`, and is dropped if that exists. It grows in `NAME.wkdownload`,
//! which is moved to `NAME` if it succeeds and deleted if it fails. A `blob:` is written straight over `NAME`.
//!
//! So each file is taken out at once, still open, to free its name. An empty decoy takes the place of a
//! `NAME.wkdownload`, and what WebKit does to that tells how the download ended. The decoy has a second link, which
//! makes the next download of that name write into it.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::Instant,
};

use super::network_process::{FileId, NetworkProcess, entries, file_id};
use crate::{Event, Result, process::ProcessGroup, timeouts};

pub const FOLDER: &str = "inbox";
const PARTIAL: &str = ".wkdownload";
/// The copy that WebKit makes of a decoy before it writes into it.
const BACKUP: &str = ".wkdownload~";

pub struct DownloadFolder {
    pub folder: PathBuf,
    /// Where files go under their ids.
    taken: PathBuf,
    writer: NetworkProcess,
    running: Vec<Download>,
    /// By name, the second link of each.
    decoys: HashMap<String, PathBuf>,
    count: u64,
}

struct Download {
    id: String,
    name: String,
    file: Option<FileId>,
    /// `None` until its decoy has told whether it succeeded.
    is_whole: Option<bool>,
    closed: Option<Instant>,
    /// When it was last seen to grow after it was cancelled, and to which size.
    cancelled: Option<(Instant, u64)>,
}

pub enum Change {
    Began {
        id: String,
        name: String,
    },
    /// The events that end a download.
    Ended {
        id: String,
        events: Vec<Event>,
    },
}

impl DownloadFolder {
    pub fn new(group: &ProcessGroup) -> Result<Self> {
        let (folder, taken) = (group.subfolder(FOLDER)?, group.subfolder("downloads")?);
        let writer = NetworkProcess::new(group.path());
        Ok(Self { folder, taken, writer, running: Vec::new(), decoys: HashMap::new(), count: 0 })
    }

    pub fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn next_id(&mut self) -> String {
        self.count += 1;
        self.count.to_string()
    }

    pub fn path_of(&self, id: &str) -> PathBuf {
        self.taken.join(id)
    }

    pub fn sizes(&self) -> Vec<(String, u64)> {
        let live = self.running.iter().filter(|download| download.cancelled.is_none());
        live.map(|download| (download.id.clone(), size_of(&self.path_of(&download.id)))).collect()
    }

    /// The next scan reports its end.
    pub fn cancel(&mut self, id: &str) {
        if let Some(download) = self.running.iter_mut().find(|download| download.id == id) {
            download.cancelled.get_or_insert((Instant::now(), 0));
        }
    }

    pub fn scan(&mut self) -> Vec<Change> {
        let mut changes = Vec::new();
        let name_of = |path: PathBuf| {
            let name = path.file_name()?.to_str()?;
            Some(name.strip_suffix(PARTIAL).or(name.strip_suffix(BACKUP)).unwrap_or(name).to_owned())
        };
        let names: BTreeSet<_> = entries(&self.folder).filter_map(name_of).chain(self.decoys.keys().cloned()).collect();
        if names.is_empty() && self.running.is_empty() {
            return changes;
        }
        let open = self.writer.open_files();
        let results: Vec<_> =
            names.into_iter().filter_map(|name| Some((self.clear(&name, &open, &mut changes)?, name))).collect();
        // A download whose result is known had closed its file by then.
        let open = self.writer.open_files();
        for download in self.running.iter_mut().filter(|download| !is_among(download.file, &open)) {
            download.closed.get_or_insert_with(Instant::now);
        }
        for (is_whole, name) in results {
            let awaits = |each: &&mut Download| each.name == name && each.closed.is_some() && each.is_whole.is_none();
            if let [only] = &mut self.running.iter_mut().filter(awaits).collect::<Vec<_>>()[..] {
                only.is_whole = Some(is_whole);
            }
        }
        self.stop_cancelled(&mut changes);
        self.finish(&mut changes);
        let lacks_decoy = |each: &&Download| each.is_whole.is_none() && each.closed.is_none();
        for name in self.running.iter().filter(lacks_decoy).map(|each| each.name.clone()).collect::<Vec<_>>() {
            if !self.decoys.contains_key(&name) {
                let _ = self.put_decoy(&name, false);
            }
        }
        changes
    }

    /// Takes out the files of one name. Returns whether a download succeeded, if its decoy has told.
    fn clear(&mut self, name: &str, open: &HashSet<FileId>, changes: &mut Vec<Change>) -> Option<bool> {
        let [whole, partial, backup] = ["", PARTIAL, BACKUP].map(|end| self.folder.join(format!("{name}{end}")));
        let has_begun = is_among(file_id(&partial), open) && self.take_partial(name, &partial, changes).is_ok();
        if has_begun {
            let _ = fs::remove_file(&backup);
        }
        let decoy = self.decoys.get(name).and_then(|link| file_id(link));
        let left = file_id(&partial);
        let was_written = backup.exists();
        let mut succeeded = (decoy.is_some() && left != decoy).then_some(false);

        let is_placeholder = |about: &fs::Metadata| {
            let is_recent =
                about.modified().is_ok_and(|at| at.elapsed().unwrap_or_default() < timeouts::empty_download());
            let is_in_use = is_among(file_id(&whole), open) || left.is_some() && (left != decoy || was_written);
            about.len() == 0 && file_id(&whole) != decoy && (is_recent || is_in_use)
        };
        // What is moved is what counts: WebKit may have replaced the file since it was looked at.
        let id = (self.count + 1).to_string();
        let moved = self.path_of(&id);
        if fs::metadata(&whole).is_ok_and(|about| has_begun || !is_placeholder(&about))
            && fs::rename(&whole, &moved).is_ok()
        {
            let (file, is_empty) = (file_id(&moved), size_of(&moved) == 0);
            let is_new = if let Some(known) = self.running.iter_mut().find(|download| download.file == file) {
                known.is_whole = Some(true);
                false
            } else if file == decoy {
                succeeded = Some(true);
                !is_empty || backup.exists()
            } else {
                !(is_empty && has_begun)
            };
            if is_new {
                self.begin(name, Some(true), changes);
            } else {
                let _ = fs::remove_file(moved);
            }
        }
        if succeeded.is_some() {
            let _ = self.decoys.remove(name).map(fs::remove_file);
            return succeeded.filter(|_| fs::remove_file(backup).is_err());
        }
        None
    }

    fn take_partial(&mut self, name: &str, partial: &Path, changes: &mut Vec<Change>) -> io::Result<()> {
        fs::hard_link(partial, self.path_of(&(self.count + 1).to_string()))?;
        self.begin(name, None, changes);
        self.put_decoy(name, true)
    }

    /// Its file is already under the next id.
    fn begin(&mut self, name: &str, is_whole: Option<bool>, changes: &mut Vec<Change>) {
        let (id, name) = (self.next_id(), name.to_owned());
        changes.push(Change::Began { id: id.clone(), name: name.clone() });
        let file = file_id(&self.path_of(&id));
        self.running.push(Download { id, name, file, is_whole, closed: None, cancelled: None });
    }

    fn put_decoy(&mut self, name: &str, replaces: bool) -> io::Result<()> {
        let (link, partial) = (self.next_id(), self.folder.join(format!("{name}{PARTIAL}")));
        let (link, spare) = (self.path_of(&link), self.path_of("spare"));
        File::create(&link)?;
        if replaces {
            fs::hard_link(&link, &spare).and_then(|()| fs::rename(spare, partial))?;
        } else {
            fs::hard_link(&link, partial)?;
        }
        let _ = self.decoys.insert(name.to_owned(), link).map(fs::remove_file);
        Ok(())
    }

    /// Empties the files of cancelled downloads, and fails their next write.
    fn stop_cancelled(&mut self, changes: &mut Vec<Change>) {
        for download in &mut self.running {
            let Some((grew, size)) = &mut download.cancelled else { continue };
            let path = self.taken.join(&download.id);
            if *size == 0 {
                let id = download.id.clone();
                let events = vec![Event::DownloadEnded { id: id.clone(), result: Err("it was cancelled".into()) }];
                changes.push(Change::Ended { id, events });
            }
            if *size == 0 || size_of(&path) > 0 {
                (*grew, *size) = (Instant::now(), size_of(&path).max(1));
                let _ = File::create(path);
            }
        }
        let open = self.running.iter().filter(|download| download.closed.is_none());
        let growing = open
            .filter_map(|download| download.cancelled)
            .filter(|(grew, _)| grew.elapsed() < timeouts::cancelled_download());
        self.writer.limit_files(growing.map(|(_, size)| size).max());
    }

    fn finish(&mut self, changes: &mut Vec<Change>) {
        let is_over = |each: &mut Download| {
            each.closed.is_some_and(|closed| each.is_whole.is_some() || closed.elapsed() > timeouts::download_result())
        };
        for Download { id, is_whole, cancelled, .. } in self.running.extract_if(.., is_over) {
            let path = self.taken.join(&id);
            let result = if cancelled.is_some() || is_whole == Some(false) {
                let _ = fs::remove_file(path);
                Err("the download broke off".into())
            } else {
                Ok(path)
            };
            if cancelled.is_none() {
                let doubt = "The browser did not say whether it is complete.".into();
                let doubt = is_whole.is_none().then(|| Event::DownloadDoubted { id: id.clone(), doubt });
                let events = doubt.into_iter().chain([Event::DownloadEnded { id: id.clone(), result }]).collect();
                changes.push(Change::Ended { id, events });
            }
        }
    }
}

fn is_among(file: Option<FileId>, files: &HashSet<FileId>) -> bool {
    file.is_some_and(|file| files.contains(&file))
}

fn size_of(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |about| about.len())
}

/// Calls `look` as soon as a file comes into the folder or leaves it, until that returns false.
#[cfg(target_os = "linux")]
pub async fn watch(folder: PathBuf, look: impl Fn() -> bool) -> io::Result<()> {
    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
    let kinds = WatchFlags::CREATE | WatchFlags::MOVED_TO | WatchFlags::DELETE | WatchFlags::CLOSE_WRITE;
    inotify::add_watch(&events, folder, kinds)?;
    let mut events = tokio::net::unix::pipe::Receiver::from_owned_fd_unchecked(events)?;
    while tokio::io::AsyncReadExt::read(&mut events, &mut [0; 4096]).await? > 0 && look() {}
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub async fn watch(_: PathBuf, _: impl Fn() -> bool) -> io::Result<()> {
    Ok(())
}
