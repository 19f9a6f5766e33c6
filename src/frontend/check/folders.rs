//! Finds the flows in a folder, at any depth. Whatever it passes over, it names.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    file_access::has_extension,
    flow::{self, Baseline},
};

/// In a report's folder, which may lie among the flows.
pub const RESULTS_FILE: &str = "check-results.json";
const MOST_ENTRIES: usize = 100_000;

/// A file or folder that could have held a flow, or a link that a crawl did not follow.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub path: String,
    pub reason: &'static str,
}

pub fn is_named_as_flow(path: &Path) -> bool {
    let is_schema = path.to_string_lossy().to_lowercase().ends_with(".schema.json");
    has_extension(path, &["yaml", "yml", "json"]) && !is_schema && !path.ends_with(RESULTS_FILE)
}

/// For a message.
pub fn shown(path: &Path) -> String {
    flow::shown_path(path).unwrap_or_default()
}

/// In the order of their paths.
pub fn flows_in(folder: &Path, left_out: &mut Vec<LeftOut>) -> Result<Vec<PathBuf>, String> {
    let root = folder.canonicalize().map_err(cannot_read(folder))?;
    let mut search =
        Search { root: root.clone(), entered: HashSet::from([root]), entries: 0, flows: Vec::new(), left_out };
    search.enter(folder, true)?;
    if search.flows.is_empty() {
        return Err("The folder has no flow in a .yaml, .yml or .json file, at any depth.".into());
    }
    Ok(search.flows)
}

fn cannot_read(folder: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("Cannot read {}: {error}.", shown(folder))
}

struct Search<'a> {
    root: PathBuf,
    /// With links resolved.
    entered: HashSet<PathBuf>,
    entries: usize,
    flows: Vec<PathBuf>,
    left_out: &'a mut Vec<LeftOut>,
}

impl Search<'_> {
    fn enter(&mut self, folder: &Path, is_root: bool) -> Result<(), String> {
        let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = entries.map_err(cannot_read(folder))?;
        self.entries += paths.len();
        if self.entries > MOST_ENTRIES {
            return Err(format!(
                "The folder holds over {MOST_ENTRIES} files and folders. Give the flows one of their own."
            ));
        }
        paths.sort();
        for path in paths {
            if let Some(reason) = self.take(&path, is_root)? {
                self.left_out.push(LeftOut { path: shown(&path), reason });
            }
        }
        Ok(())
    }

    /// Returns why it is left out, if it could have held a flow.
    fn take(&mut self, path: &Path, is_in_root: bool) -> Result<Option<&'static str>, String> {
        let (name, is_folder) = (path.file_name().unwrap_or_default().to_string_lossy(), path.is_dir());
        let flow = path.with_extension("");
        if Baseline::path_for(&flow) == path && is_named_as_flow(&flow) && !flow.exists() {
            return Ok(Some("it is the baseline of a flow that is not there"));
        }
        if !is_folder && !is_named_as_flow(path) {
            // It may have led to a folder.
            return Ok((!path.exists()).then_some("its link leads nowhere"));
        }
        if name.starts_with('.') {
            return Ok(Some("it is hidden"));
        }
        if name == "node_modules" {
            return Ok(Some("it holds other projects' files"));
        }
        if is_folder {
            let real = path.canonicalize().map_err(cannot_read(path))?;
            if real != self.root && self.root.starts_with(&real) {
                return Ok(Some("it is a link to a folder further up"));
            }
            return if self.entered.insert(real) { self.enter(path, false).map(|()| None) } else { Ok(None) };
        }
        // Reading a pipe would never end.
        if path.exists() && !path.is_file() {
            return Ok(Some("it is not a regular file"));
        }
        // Folders beside the flows hold their test data too.
        if !is_in_root && flow::is_other_data(path) {
            return Ok(Some("it has no steps"));
        }
        self.flows.push(path.into());
        Ok(None)
    }
}
