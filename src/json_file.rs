//! JSON files that people edit, with errors that say where to look.

use std::{
    fmt,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use serde::Deserialize;

#[derive(Clone, Debug, thiserror::Error)]
pub struct FileError {
    path: PathBuf,
    /// Line and column, from 1.
    pub(crate) place: Option<(usize, usize)>,
    pub(crate) cause: String,
}

impl FileError {
    pub(crate) fn new(path: &Path, cause: impl fmt::Display) -> Self {
        Self { path: path.to_owned(), place: None, cause: cause.to_string() }
    }

    pub(crate) fn without_folder(self) -> Self {
        Self { path: self.path.file_name().unwrap_or_default().into(), ..self }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some((line, column)) = self.place {
            write!(f, ", line {line}, column {column}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

pub struct JsonFile {
    pub path: PathBuf,
    pub text: String,
}

impl JsonFile {
    pub fn read(path: &Path, max_megabytes: u64) -> Result<Self, FileError> {
        let (mut bytes, limit) = (Vec::new(), max_megabytes << 20);
        let size = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
        if size.map_err(|error| FileError::new(path, error))? as u64 > limit {
            return Err(FileError::new(path, format!("the file is over the limit of {max_megabytes} MB")));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let file = Self { path: path.to_owned(), text: text.into_owned() };
        match file.text.matches(char::REPLACEMENT_CHARACTER).next().filter(|_| is_malformed) {
            Some(bad) => Err(file.error_at(bad, "this is not UTF-8; save the file as UTF-8")),
            None => Ok(file),
        }
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, FileError> {
        serde_json::from_str(&self.text).map_err(|error| {
            let line = self.text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or(&self.text);
            let rest = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
            let message = error.to_string();
            let cause = match message.rsplit_once(" at line ") {
                _ if self.text.trim().is_empty() => "the file is empty",
                _ if error.is_syntax() && (rest.starts_with("//") || rest.starts_with("/*")) => "JSON has no comments",
                Some((cause, _)) => cause,
                None => &message,
            };
            self.error_at(rest, cause)
        })
    }

    /// An error at `part`, which is a slice of the text.
    pub fn error_at(&self, part: &str, cause: impl fmt::Display) -> FileError {
        let before = &self.text[..part.as_ptr().addr() - self.text.as_ptr().addr()];
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        FileError { place: Some((before.matches('\n').count() + 1, column)), ..FileError::new(&self.path, cause) }
    }
}
