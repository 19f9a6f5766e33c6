//! A remote user's folder. No path leaves it, and no reply says where it is. Everything here blocks.

use std::{
    fmt, fs,
    io::{self, ErrorKind},
    path::{Component, Path, PathBuf},
    sync::Mutex,
};

use crate::private_file;

const MOST_FILES: u64 = 10_000;
const MOST_DEPTH: usize = 8;
/// Files that were sent by value. A page reads them when it likes, so they stay until the user's browsers close.
const UPLOADS: &str = "uploads";

#[derive(Clone, Copy)]
pub enum Folder {
    Files,
    Downloads,
    Screenshots,
}

impl Folder {
    const ALL: [Self; 3] = [Self::Files, Self::Downloads, Self::Screenshots];

    fn name(self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::Downloads => "downloads",
            Self::Screenshots => "screenshots",
        }
    }
}

/// A file that a tool or a download left.
pub struct Saved {
    path: PathBuf,
    size: u64,
    /// How to get the file, or what else there is to know of it.
    note: Option<String>,
}

impl Saved {
    pub fn local(path: &Path, size: u64) -> Self {
        Self { path: path.to_owned(), size, note: None }
    }

    pub fn noting(self, note: &str) -> Self {
        Self { note: Some(format!("{note}{}", self.note_line())), ..self }
    }

    /// What a reply adds. Whoever has a link has the file, so it stays out of logs.
    pub fn note_line(&self) -> String {
        self.note.as_ref().map(|note| format!("\n{note}")).unwrap_or_default()
    }
}

impl fmt::Display for Saved {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.path.display(), self.size)
    }
}

/// Makes a link to a file, from its path within the folder.
type Linker = Box<dyn Fn(&Path) -> String + Send + Sync>;

pub struct UserDir {
    root: PathBuf,
    most_bytes: u64,
    linker: Linker,
    /// Held from measuring the room to taking it. Counts the uploads.
    writing: Mutex<u64>,
}

#[derive(Default)]
struct Usage {
    bytes: u64,
    files: u64,
}

impl UserDir {
    pub fn new(root: PathBuf, most_bytes: u64, linker: Linker) -> Self {
        Self { root, most_bytes, linker, writing: Mutex::default() }
    }

    /// The full path for a path argument. One that names none of the folders is in `usual`.
    pub fn locate(&self, given: &Path, usual: Folder) -> io::Result<PathBuf> {
        let inner = confine(given, usual)?;
        let is_link = |part: &Path| self.root.join(part).is_symlink();
        if inner.ancestors().take_while(|part| !part.as_os_str().is_empty()).any(is_link) {
            return Err(io::Error::other("the path goes through a symbolic link"));
        }
        Ok(self.root.join(inner))
    }

    pub fn save(&self, given: &Path, usual: Folder, bytes: &[u8]) -> io::Result<Saved> {
        let (path, size) = (self.locate(given, usual)?, bytes.len() as u64);
        let _turn = self.writing.lock().unwrap();
        self.check_room(size, &path)?;
        private_file::write(&path, bytes)?;
        Ok(self.saved(&path, size))
    }

    /// `move_into` is given the folder, by default that for downloads, and returns where the file went.
    pub fn take_download(
        &self,
        folder: Option<&Path>,
        size: u64,
        move_into: impl FnOnce(&Path) -> io::Result<PathBuf>,
    ) -> io::Result<Saved> {
        let folder = folder.map_or_else(|| self.root.join(Folder::Downloads.name()), Path::to_owned);
        let _turn = self.writing.lock().unwrap();
        self.check_room(size, Path::new(""))?;
        private_file::create_folder(&folder)?;
        let path = move_into(&folder)?;
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        Ok(self.saved(&path, size))
    }

    /// Each gets a folder of its own, so that it keeps its name and replaces nothing.
    pub fn keep_upload(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        if Path::new(name).file_name().is_none_or(|last| last != name) || name.contains(is_forbidden) {
            return Err(io::Error::other("give a file name without a folder, such as report.pdf"));
        }
        let mut uploads = self.writing.lock().unwrap();
        *uploads += 1;
        let path = self.root.join(UPLOADS).join(uploads.to_string()).join(name);
        self.check_room(bytes.len() as u64, &path)?;
        private_file::write(&path, bytes).map(|()| path)
    }

    /// Takes what `keep_upload` returned.
    pub fn discard_upload(&self, path: &Path) {
        let _turn = self.writing.lock().unwrap();
        let _ = path.parent().map(fs::remove_dir_all);
    }

    pub fn remove_uploads(&self) {
        let _ = fs::remove_dir_all(self.root.join(UPLOADS));
    }

    fn saved(&self, path: &Path, size: u64) -> Saved {
        let inner = path.strip_prefix(&self.root).unwrap_or(path);
        Saved { path: inner.to_owned(), size, note: Some(format!("Link: {}", (self.linker)(inner))) }
    }

    /// How many of the user's bytes are free.
    pub fn room(&self) -> io::Result<u64> {
        Ok(self.most_bytes.saturating_sub(self.usage(Path::new(""))?.bytes))
    }

    fn usage(&self, replaced: &Path) -> io::Result<Usage> {
        let mut usage = Usage::default();
        for folder in Folder::ALL.map(Folder::name).into_iter().chain([UPLOADS]) {
            usage.add(&self.root.join(folder), replaced)?;
        }
        Ok(usage)
    }

    fn check_room(&self, size: u64, replaced: &Path) -> io::Result<()> {
        let usage = self.usage(replaced)?;
        if usage.files >= MOST_FILES {
            return Err(io::Error::other(format!(
                "you have {MOST_FILES} files and folders on this server, which is the limit"
            )));
        }
        match self.most_bytes.saturating_sub(usage.bytes) {
            free if size <= free => Ok(()),
            free => Err(io::Error::other(format!(
                "it takes {size} bytes, and {free} of your {} on this server are free (--max-user-disk)",
                self.most_bytes
            ))),
        }
    }
}

impl Usage {
    fn add(&mut self, path: &Path, left_out: &Path) -> io::Result<()> {
        let about = match fs::symlink_metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            about => about?,
        };
        if path != left_out {
            self.files += 1;
            self.bytes += if about.is_file() { about.len() } else { 0 };
        }
        if about.is_dir() {
            fs::read_dir(path)?.try_for_each(|entry| self.add(&entry?.path(), left_out))?;
        }
        Ok(())
    }
}

fn is_forbidden(character: char) -> bool {
    character.is_control() || matches!(character, '\\' | '\u{2028}' | '\u{2029}')
}

fn confine(given: &Path, usual: Folder) -> io::Result<PathBuf> {
    let outside = || {
        io::Error::other(
            "a path has to stay in your files/, downloads/ or screenshots/ on the server, as in files/a.pdf",
        )
    };
    let names = given.components().filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(name) => name.to_str().filter(|name| *name != "~" && !name.contains(is_forbidden)),
        _ => None,
    });
    let mut names = names.collect::<Option<Vec<_>>>().ok_or_else(outside)?;
    let is_named = |folder: &Folder| names.first().is_some_and(|first| folder.name().eq_ignore_ascii_case(first));
    let named = Folder::ALL.into_iter().find(is_named);
    if named.is_some() {
        names.remove(0);
    }
    match names.len() {
        0 => Err(io::Error::other("the path names no file")),
        1..=MOST_DEPTH => Ok([named.unwrap_or(usual).name()].into_iter().chain(names).collect()),
        _ => Err(io::Error::other(format!("a path has at most {MOST_DEPTH} parts"))),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn replacing_a_file_frees_its_room() {
        let folder = tempfile::tempdir().unwrap();
        let user_dir = UserDir::new(folder.path().to_owned(), 10, Box::new(|_| String::new()));
        let save = |name: &str, size| user_dir.save(Path::new(name), Folder::Files, &vec![0; size]);
        assert_eq!(save("a", 6).unwrap().to_string(), "files/a (6 bytes)");
        assert_eq!(save("./Screenshots/b/c", 4).unwrap().to_string(), "screenshots/b/c (4 bytes)");
        assert!(save("d", 1).err().unwrap().to_string().starts_with("it takes 1 bytes, and 0 of your 10"));
        assert!(save("files/a", 7).is_err());
        assert_eq!(fs::read(folder.path().join("files/a")).unwrap().len(), 6);
        assert!(save("a", 1).is_ok() && user_dir.keep_upload("e", &[0; 5]).is_ok() && save("d", 1).is_err());
        user_dir.remove_uploads();
        assert!(save("d", 5).is_ok());
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn no_path_leaves_the_three_folders(given in r"(\.\.|\.|/|/|\\|~|a|files|uploads|\x00| ){0,8}") {
            if let Ok(path) = confine(Path::new(&given), Folder::Files) {
                prop_assert!(path.starts_with("files") && path != Path::new("files"));
                prop_assert!(path.components().all(|part| matches!(part, Component::Normal(_))));
            }
        }
    }
}
