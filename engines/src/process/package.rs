//! Tells whether a program is only the way into a snap or a Flatpak.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

/// Links and scripts may form a circle.
const MOST_HOPS: usize = 16;
const LONGEST_SCRIPT: u64 = 32 << 10;

#[derive(Debug, PartialEq)]
pub enum Package {
    /// It sees the files that we see.
    Plain,
    Snap(String),
    /// Ubuntu's script for this snap, which is there without it too.
    MissingSnap(String),
    Flatpak,
}

impl Package {
    /// Follows links and wrapper scripts, without running anything.
    pub fn of(program: &Path) -> Self {
        let mut program = program.to_owned();
        for _ in 0..MOST_HOPS {
            // snapd's launcher takes `SNAP` or `SNAP.APP` from the name that it is run by.
            let name = snap_name(&program.file_name().unwrap_or_default().to_string_lossy());
            if let Ok(target) = fs::read_link(&program) {
                if target.ends_with("snap") {
                    return Self::Snap(name);
                }
                program.set_file_name(target);
                continue;
            }
            if program.parent().is_some_and(|folder| folder.ends_with("snap/bin")) {
                return if program.exists() { Self::Snap(name) } else { Self::MissingSnap(name) };
            }
            let script = read_script(&program).unwrap_or_default();
            match wrapped_command(&script)[..] {
                [next, "run", ..] if Path::new(next).ends_with("flatpak") => return Self::Flatpak,
                [next, "run", app, ..] if Path::new(next).ends_with("snap") => return Self::Snap(snap_name(app)),
                [next, ..] => program = which::which(next).unwrap_or_else(|_| PathBuf::from(next)),
                [] => break,
            }
        }
        Self::Plain
    }
}

fn snap_name(app: &str) -> String {
    app.split('.').next().unwrap_or_default().to_owned()
}

fn read_script(program: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(program).ok()?.take(LONGEST_SCRIPT).read_to_end(&mut start).ok()?;
    start.starts_with(b"#!").then(|| String::from_utf8_lossy(&start).into_owned())
}

/// The words, less the options and variables, of the last command to which a shell script passes its arguments.
fn wrapped_command(script: &str) -> Vec<&str> {
    let line = script.lines().rfind(|line| line.contains("$@") && !line.trim_start().starts_with('#'));
    let command = line.unwrap_or_default().rsplit("exec ").next().unwrap_or_default();
    let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    words.filter(|word| *word != "env" && !word.starts_with('-') && !word.contains('=')).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn links_and_scripts_are_followed() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        let of_script = |name: &str, text: &str| {
            fs::write(at(name), format!("#!/bin/sh\n{}\n", text.replace("ROOT", root.path().to_str().unwrap())))
                .unwrap();
            Package::of(&at(name))
        };
        let snap = |name: &str| Package::Snap(name.into());
        let ubuntu =
            "[ -x ROOT/snap/bin/firefox ] || exit 1\nexec ROOT/snap/bin/firefox \"$@\"\n# was: exec old \"$@\"";
        assert_eq!(of_script("firefox", ubuntu), Package::MissingSnap("firefox".into()));
        fs::create_dir_all(at("snap/bin")).unwrap();
        symlink("/usr/bin/snap", at("snap/bin/firefox")).unwrap();
        symlink("/usr/bin/snap", at("snap/bin/firefox_beta.app")).unwrap();
        symlink("snap/bin/firefox_beta.app", at("alias")).unwrap();
        assert_eq!([Package::of(&at("firefox")), Package::of(&at("alias"))], [snap("firefox"), snap("firefox_beta")]);
        assert_eq!(of_script("mine", "env A=1 'ROOT/firefox' --kiosk \"$@\"\r"), snap("firefox"));
        assert_eq!(of_script("run", "cd; exec snap run chromium \"$@\""), snap("chromium"));
        assert_eq!(of_script("flat", "exec /usr/bin/flatpak run --branch=stable a.b.c \"$@\""), Package::Flatpak);
        assert_eq!(of_script("plain", "PATH=$PATH:/snap/bin/\nexec /bin/sh \"$@\""), Package::Plain);
        assert_eq!(of_script("circle", "exec ROOT/circle \"$@\""), Package::Plain);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn earlier_lines_and_comments_do_not_count(before in "(\\PC|\n|exec |\\$@){0,30}", comment in "(\\PC|\\$@){0,20}") {
            let script = format!("{before}\n\texec /a/b \"$@\"\n # {comment}\n");
            prop_assert_eq!(wrapped_command(&script), ["/a/b", "$@"]);
        }
    }
}
