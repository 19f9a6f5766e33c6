//! Much of a fresh profile's start goes to compiling Firefox's own scripts. The result is kept from one start to the
//! next, in one archive. It holds nothing of any page, and a Firefox of another build discards it by itself.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use tokio::task::spawn_blocking;
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{process::TempFolder, timeouts};

const ARCHIVE: &str = "firefox-start.zip";
/// Names the build that the profile last ran on.
const BUILD: &str = "compatibility.ini";
const COMPILED: &str = "startupCache";
/// Firefox writes this after the others, in one step, once it is idle.
const LAST_WRITTEN: &str = "scriptCache.bin";

pub struct StartCache {
    archive: PathBuf,
    profile: PathBuf,
    /// [`BUILD`] as the archive had it.
    build: Option<Vec<u8>>,
}

impl StartCache {
    /// Fills an empty profile from the archive in `folder`, if there is a sound one.
    pub async fn seed(folder: &Path, profile: &Path) -> Option<Self> {
        let (archive, profile) = (folder.join(ARCHIVE), profile.to_owned());
        let seeding = spawn_blocking(move || {
            let build = unpack(&archive, &profile).inspect_err(|error| {
                tracing::debug!(%error, "Firefox starts without a cache");
                let _ = (fs::remove_file(profile.join(BUILD)), fs::remove_dir_all(profile.join(COMPILED)));
            });
            Self { build: build.ok(), archive, profile }
        });
        seeding.await.ok()
    }

    /// Writes the archive anew, unless it suited the Firefox that has now started.
    pub async fn renew(self) {
        if self.build == fs::read(self.profile.join(BUILD)).ok() {
            return;
        }
        while !self.profile.join(COMPILED).join(LAST_WRITTEN).exists() {
            if !self.profile.exists() {
                return;
            }
            tokio::time::sleep(timeouts::start_cache_poll()).await;
        }
        if let Ok(Err(error)) = spawn_blocking(move || pack(&self.profile, &self.archive)).await {
            tracing::debug!(%error, "Firefox's start cache was not kept");
        }
    }
}

fn unpack(archive: &Path, profile: &Path) -> io::Result<Vec<u8>> {
    ZipArchive::new(File::open(archive)?)?.extract(profile)?;
    fs::read(profile.join(BUILD))
}

fn pack(profile: &Path, archive: &Path) -> io::Result<()> {
    let mut names = vec![BUILD.to_owned()];
    for entry in fs::read_dir(profile.join(COMPILED))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        // The others are about the profile's own files, or come from processes that show pages.
        if name == LAST_WRITTEN || name.starts_with("startupCache") {
            names.push(format!("{COMPILED}/{name}"));
        }
    }
    let folder = archive.parent().unwrap_or(archive);
    fs::create_dir_all(folder)?;
    let scratch = TempFolder::new_in(folder).map_err(io::Error::other)?;
    let unfinished = scratch.path().join(ARCHIVE);
    let mut packed = ZipWriter::new(File::create(&unfinished)?);
    for name in names {
        packed.start_file(&name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        io::copy(&mut File::open(profile.join(name))?, &mut packed)?;
    }
    packed.finish()?;
    fs::rename(unfinished, archive)
}
