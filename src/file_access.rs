//! Which of this machine's files an agent may reach, through a path argument or a `file:` URL.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use url::Url;

/// What the options allow every caller.
#[derive(Debug, Default)]
pub struct FileRules {
    /// `--allow-file-access`: all is open that is not `closed`.
    pub(crate) is_unconfined: bool,
    pub(crate) home: Option<PathBuf>,
    pub(crate) output_folder: Option<PathBuf>,
    /// Where the server keeps keys and logins. Nothing opens these.
    pub(crate) closed: Vec<PathBuf>,
}

impl FileRules {
    /// Desktop clients start servers in the home folder or in `/`, and so do terminals. Nobody chose those as a project.
    fn can_be_project(&self, folder: &Path) -> bool {
        folder.parent().is_some()
            && !self.home.iter().flat_map(|home| resolve(home)).any(|home| home.starts_with(folder))
    }
}

/// What one caller may reach. The default opens nothing.
#[derive(Clone, Debug, Default)]
pub struct FileAccess {
    pub(crate) rules: Arc<FileRules>,
    pub(crate) working_folder: PathBuf,
    pub(crate) roots: Vec<PathBuf>,
    /// A relative path always starts in the working folder, whose own files are open unless they are hidden.
    pub(crate) is_shell: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Denied {
    #[error("it is outside the allowed folders ({0}); --allow-file-access opens the others")]
    Outside(String),
    #[error("it is where this server keeps its keys and logins, which no option opens")]
    Closed,
    #[error("its path can't be followed ({0})")]
    Unresolved(String),
}

impl FileAccess {
    #[cfg(unix)]
    pub(crate) fn of_shell(rules: Arc<FileRules>, working_folder: PathBuf, project: &Path, temp: PathBuf) -> Self {
        let root = [project, &working_folder].into_iter().find(|folder| rules.can_be_project(folder));
        let roots = root.map(Path::to_owned).into_iter().chain([temp]).collect();
        Self { rules, working_folder, roots, is_shell: true }
    }

    /// The client's roots, or else the working folder, and then the output folder. `None` where all are open.
    fn allowed_folders(&self) -> Option<Vec<PathBuf>> {
        if self.rules.is_unconfined {
            return None;
        }
        let mut folders = self.roots.clone();
        if folders.is_empty() && self.rules.can_be_project(&self.working_folder) {
            folders.push(self.working_folder.clone());
        }
        folders.extend(self.rules.output_folder.clone());
        Some(folders)
    }

    /// A relative path starts in the working folder or, where that is not allowed, in the first folder that is.
    pub(crate) fn absolute(&self, given: &Path) -> PathBuf {
        if let (Ok(rest), Some(home)) = (given.strip_prefix("~"), &self.rules.home) {
            return home.join(rest);
        }
        let other =
            self.allowed_folders().filter(|folders| !self.is_shell && !is_within(&self.working_folder, folders));
        other.iter().flatten().next().unwrap_or(&self.working_folder).join(given)
    }

    /// Where a path leads, with every link followed, if that is allowed. The file need not exist. Blocks.
    pub(crate) fn check(&self, given: &Path) -> Result<PathBuf, Denied> {
        let path = resolve(&self.absolute(given)).map_err(|error| Denied::Unresolved(error.kind().to_string()))?;
        if is_within(&path, &self.rules.closed) {
            return Err(Denied::Closed);
        }
        let is_visible = path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."));
        match self.allowed_folders() {
            _ if self.is_shell && is_visible && path.parent() == Some(&self.working_folder) && !path.is_dir() => {
                Ok(path)
            }
            Some(folders) if !is_within(&path, &folders) => {
                let names: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
                Err(Denied::Outside(names.join(", ")))
            }
            _ => Ok(path),
        }
    }

    pub(crate) fn check_url(&self, url: &str) -> Result<(), Denied> {
        let path = Url::parse(url).ok().and_then(|url| url.to_file_path().ok());
        // A `..` that is left came with an escaped slash, and browsers differ in where that leads.
        let path = path.filter(|path| path.components().all(|part| part != Component::ParentDir));
        self.check(&path.ok_or_else(|| Denied::Unresolved("it is no plain path on this machine".into()))?).map(drop)
    }
}

/// In any letter case.
pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

fn is_within(resolved: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().flat_map(|folder| resolve(folder)).any(|folder| resolved.starts_with(folder))
}

/// Like [`fs::canonicalize`], also for a file that is yet to be made, or a link to one.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut missing = Vec::new();
    for ancestor in path.ancestors() {
        let found = match (ancestor.canonicalize(), ancestor.parent(), ancestor.file_name()) {
            (Ok(found), ..) => found,
            (Err(error), Some(parent), Some(name))
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                // Without the slash that may end `ancestor`, and would follow the link.
                let Ok(target) = fs::read_link(parent.join(name)) else {
                    missing.push(name);
                    continue;
                };
                resolve(&parent.join(target))?
            }
            (Err(error), ..) => return Err(error),
        };
        return Ok(missing.iter().rev().fold(found, |path, name| path.join(name)));
    }
    Err(ErrorKind::NotFound.into())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use proptest::prelude::*;

    use super::*;

    /// A home with a project, which holds the data folder and some links.
    fn project(is_unconfined: bool) -> (tempfile::TempDir, FileAccess) {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        for name in ["project/data", "project/in", "private"] {
            fs::create_dir_all(home.join(name)).unwrap();
        }
        for (target, link) in
            [("../private", "out"), ("../private/new", "dangling"), ("loop", "loop"), ("data", "alias")]
        {
            symlink(target, home.join("project").join(link)).unwrap();
        }
        let (output_folder, closed) = (Some(home.join("output")), vec![home.join("project/data")]);
        let rules = FileRules { is_unconfined, output_folder, closed, home: Some(home.clone()) };
        let access = FileAccess { rules: rules.into(), working_folder: home.join("project"), ..Default::default() };
        (folder, access)
    }

    #[test]
    fn links_are_followed_before_a_path_is_judged() {
        let (_folder, access) = project(false);
        let check = |path| access.check(Path::new(path));
        assert_eq!(check("out/../project/in/new/a").unwrap(), access.working_folder.join("in/new/a"));
        assert!(check("~/output/a").is_ok());
        for path in ["..", "out/key", "dangling", "dangling/", "dangling/a", "~/private", "../project2", "/"] {
            assert!(matches!(check(path), Err(Denied::Outside(_))), "{path}");
        }
        for path in ["loop", "absent/../../private/a"] {
            assert!(matches!(check(path), Err(Denied::Unresolved(_))), "{path}");
        }
        let url = |rest: &str| access.check_url(&format!("file://{}/{rest}", access.working_folder.display()));
        assert!(url("in/a%20b.html?x=../..#y").is_ok());
        assert!(["%2e%2e/private", "in/..%2f..%2fprivate", "%6fut/key"].iter().all(|rest| url(rest).is_err()));
        let (_folder, unconfined) = project(true);
        assert!(unconfined.check(Path::new("out/key")).is_ok());
        assert_eq!(unconfined.check(Path::new("alias/vault.key")), Err(Denied::Closed));
    }

    #[test]
    fn the_home_folder_and_those_above_it_are_no_project() {
        let (_folder, mut access) = project(false);
        let home = access.rules.home.clone().unwrap();
        for folder in home.ancestors() {
            access.working_folder = folder.to_owned();
            assert_eq!(access.allowed_folders().unwrap(), [home.join("output")]);
            assert_eq!(access.check(Path::new("a.png")).unwrap(), home.join("output/a.png"));
        }
        access.roots = vec![home.join("project/in")];
        assert_eq!(access.check(Path::new("a.png")).unwrap(), home.join("project/in/a.png"));
    }

    #[test]
    fn a_shell_in_the_home_folder_reaches_only_its_visible_files() {
        let (_folder, FileAccess { rules, .. }) = project(false);
        let home = rules.home.clone().unwrap();
        let check = |working_folder: &str, path: &str| {
            FileAccess::of_shell(rules.clone(), home.join(working_folder), &home, home.join("tmp")).check(path.as_ref())
        };
        assert_eq!(check("", "a.png").unwrap(), home.join("a.png"));
        assert_eq!(check("project", "in/.a").unwrap(), home.join("project/in/.a"));
        for (working_folder, path) in [("", ".netrc"), ("", "private"), ("", "private/key"), ("project", "../a.png")] {
            assert!(matches!(check(working_folder, path), Err(Denied::Outside(_))), "{path}");
        }
    }

    #[test]
    fn no_path_leaves_the_project() {
        let (_folder, access) = project(false);
        let paths = r"((\.\.|\.|in|out|dangling|loop|alias|data|project|private|new)/{1,2}){0,6}[a-z]?";
        proptest!(crate::seeded(1000), |(given in paths)| {
            if let Ok(path) = access.check(Path::new(&given)) {
                prop_assert!(path.starts_with(&access.working_folder) && !path.starts_with(&access.rules.closed[0]));
                prop_assert!(path.ancestors().all(|part| !part.is_symlink() && !part.ends_with("..")));
            }
        });
    }
}
