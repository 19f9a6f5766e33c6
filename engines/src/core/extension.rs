//! Extensions on disk: an unpacked folder, or for Firefox also an archive.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use zip::ZipArchive;

use crate::Error;

const MANIFEST: &str = "manifest.json";
const LONGEST_MANIFEST: u64 = 1 << 20;

/// The text of an extension's `manifest.json`.
pub fn extension_manifest(extension: &Path) -> io::Result<String> {
    if fs::metadata(extension)?.is_dir() {
        return io::read_to_string(File::open(extension.join(MANIFEST))?.take(LONGEST_MANIFEST));
    }
    io::read_to_string(ZipArchive::new(File::open(extension)?)?.by_name(MANIFEST)?.take(LONGEST_MANIFEST))
}

pub fn not_loaded(extension: &Path, cause: Error) -> Error {
    Error::Io(format!("the extension {} was not loaded: {cause}", extension.display()))
}
