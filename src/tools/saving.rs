//! How every tool saves a file: within the allowed folders, atomically, and replacing only a file of the same kind.

use std::{
    fs::{self, File},
    io::{self, BufReader, ErrorKind, Read},
    path::{Path, PathBuf},
};

use serde::{Deserialize, de::IgnoredAny};
use sha2::{Digest, Sha256};

use super::Output;
use crate::{
    Error, Result,
    file_access::has_extension,
    off_thread,
    page::{Format, Picture},
    session::{Disk, Folder, Session},
    storage_state::StorageState,
    text::brief,
};

/// Holds a format's signature, and a trace's title.
const HEAD_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub enum FileKind {
    Png,
    Jpeg,
    Pdf,
    /// Holds the function that recognises a flow file.
    Flow(fn(&Path) -> bool),
    StorageState,
    Trace,
    Har,
    /// Text has no signature. It replaces only the text of this SHA-256, which was saved there before.
    Text {
        replaces: Option<[u8; 32]>,
    },
    Webm,
    Mp4,
    Profile,
}

impl FileKind {
    fn name_and_extensions(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Png => ("a PNG image", &["png"]),
            Self::Jpeg => ("a JPEG image", &["jpg", "jpeg"]),
            Self::Pdf => ("a PDF", &["pdf"]),
            Self::Flow(_) => ("a flow", &["yaml", "yml", "json"]),
            Self::StorageState => ("a storage state", &["json"]),
            Self::Trace => ("a trace", &["html"]),
            Self::Har => ("a HAR file", &["har"]),
            Self::Text { .. } => ("a result as this tool saved it", &["txt"]),
            Self::Webm => ("a WebM video", &["webm"]),
            Self::Mp4 => ("an MP4 video", &["mp4"]),
            Self::Profile => ("a performance profile", &["json"]),
        }
    }

    fn default_folder(self) -> Folder {
        if matches!(self, Self::Png | Self::Jpeg) { Folder::Screenshots } else { Folder::Files }
    }

    /// Goes by the content. Only an empty file, such as `mktemp` makes, is judged by its name.
    fn is_kind_of(self, path: &Path) -> io::Result<bool> {
        let mut head = Vec::new();
        File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        let head_holds = |text| String::from_utf8_lossy(&head).contains(text);
        Ok(match self {
            Self::Text { .. } if head.is_empty() => true,
            _ if head.is_empty() => has_extension(path, self.name_and_extensions().1),
            Self::Text { replaces: None } => false,
            Self::Text { replaces: Some(digest) } => Sha256::digest(fs::read(path)?) == digest,
            Self::Png => head.starts_with(b"\x89PNG\r\n\x1a\n"),
            Self::Jpeg => head.starts_with(b"\xff\xd8\xff"),
            Self::Pdf => head.starts_with(b"%PDF-"),
            Self::Flow(is_flow) => is_flow(path),
            Self::StorageState => StorageState::read(path).is_ok() && is_json::<StateShape>(path, &head)?,
            Self::Trace => head_holds("<title>Trace of ") && head_holds("default-src 'none'; img-src data:;"),
            Self::Har => is_json::<HarShape>(path, &head)?,
            Self::Webm => head.starts_with(b"\x1a\x45\xdf\xa3") && head_holds("webm"),
            Self::Mp4 => head.get(4..11).is_some_and(|brand| brand == b"ftypiso" || brand == b"ftypmp4"),
            Self::Profile => is_json::<ProfileShape>(path, &head)?,
        })
    }
}

/// Loading takes either key alone, as other programs' settings may have one.
#[derive(Deserialize)]
#[expect(dead_code, reason = "only the shape matters")]
struct StateShape {
    cookies: Vec<IgnoredAny>,
    origins: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the shape matters")]
struct HarShape {
    log: HarLog,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the shape matters")]
struct HarLog {
    creator: IgnoredAny,
    entries: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the shape matters")]
struct ProfileShape {
    #[serde(rename = "traceEvents")]
    events: Vec<IgnoredAny>,
}

fn is_json<Shape: for<'a> Deserialize<'a>>(path: &Path, head: &[u8]) -> io::Result<bool> {
    const BOM: &[u8] = "\u{feff}".as_bytes();
    let mut file = BufReader::new(File::open(path)?);
    file.seek_relative(if head.starts_with(BOM) { BOM.len() as i64 } else { 0 })?;
    Ok(serde_json::from_reader::<_, Shape>(file).is_ok())
}

pub struct NewFile {
    pub kind: FileKind,
    /// As the tool was given it.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl NewFile {
    /// Fails as saving it would, before there is anything to lose.
    pub async fn check(self, disk: Disk) -> Result<Self> {
        off_thread(move || self.replaces_another(&disk).map_err(|error| self.refusal(&error)).map(|_| self)).await
    }

    /// Fails where the file may not go.
    fn replaces_another(&self, disk: &Disk) -> io::Result<bool> {
        let path = disk.locate(&self.path, self.kind.default_folder())?;
        let (kind, _) = self.kind.name_and_extensions();
        let cause = match fs::metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            Err(error) => return Err(error),
            Ok(metadata) if !metadata.is_file() => "it is not a regular file".into(),
            Ok(_) if self.kind.is_kind_of(&path)? => return Ok(true),
            Ok(_) => format!("a file that is not {kind} is there, and was left as it is"),
        };
        Err(io::Error::other(cause + ". Give another path"))
    }

    fn write(&self, disk: &Disk, replaces_another: bool) -> io::Result<String> {
        use FileKind::{Har, Mp4, Profile, StorageState, Text, Trace, Webm};
        let may_hold_logins = matches!(self.kind, StorageState | Trace | Har | Webm | Mp4 | Profile | Text { .. });
        let saved = disk.write(&self.path, self.kind.default_folder(), &self.bytes, may_hold_logins)?;
        let replaced = if replaces_another { " It replaced the file that was there." } else { "" };
        Ok(format!("Saved {saved}.{replaced}{}", saved.note_line()))
    }

    fn refusal(&self, error: &io::Error) -> Error {
        Error::failed(format!("Cannot write {}: {error}.", brief(&self.path.to_string_lossy(), 300)))
    }
}

impl Output {
    /// For a shell, the file takes the place of the reply's own picture.
    pub async fn save_picture(&mut self, picture: Picture, path: PathBuf, session: &Session) -> Result<String> {
        let kind = if picture.format == Format::Png { FileKind::Png } else { FileKind::Jpeg };
        let (caller, file) = (session.caller(), NewFile { kind, path: path.clone(), bytes: picture.bytes });
        let saved = save(session.disk(), [file]).await?;
        if caller.is_shell {
            self.pictures.clear();
            self.picture_paths.push(caller.files.absolute(&path));
        }
        Ok(saved)
    }
}

/// Writes none of the files if any is refused. Returns a line for each.
pub async fn save<const N: usize>(disk: Disk, files: [NewFile; N]) -> Result<String> {
    off_thread(move || {
        let replacing = files.iter().map(|file| file.replaces_another(&disk).map_err(|error| file.refusal(&error)));
        let replacing = replacing.collect::<Result<Vec<_>>>()?;
        let lines = files
            .iter()
            .zip(replacing)
            .map(|(file, replaces)| file.write(&disk, replaces).map_err(|error| file.refusal(&error)));
        Ok(lines.collect::<Result<Vec<_>>>()?.join("\n"))
    })
    .await
}
