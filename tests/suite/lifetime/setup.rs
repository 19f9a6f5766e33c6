//! `geckodriver-setup` on systems whose apt, snap and AppArmor only note what they are asked.

use std::{fs, os::unix::fs::symlink, process::Command};

use super::Home;

const SETUP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/geckodriver-setup");
const DEBIAN_12: &str = "chromium 156.0\nfirefox-esr 153.5\nwebkit2gtk-driver 2.50.6";
const DEBIAN_13: &str = "chromium 156.0\nfirefox-esr 153.5\nwebkit2gtk-driver 2.52.6\nwebkitgtk-webdriver 2.52.6";
/// 22.04 has the same names.
const UBUNTU_24: &str = "chromium (none)\nfirefox 1:1snap1-0ubuntu5\nwebkit2gtk-driver 2.50.4";
const UBUNTU_26: &str =
    "chromium (none)\nfirefox 1:1snap1-0ubuntu8\nwebkit2gtk-driver (none)\nwebkitgtk-webdriver 2.52.0";

/// `candidates` is what apt offers: a name and a version on each line.
fn system(candidates: &str) -> Home {
    let root = Home::new();
    root.write("candidates", candidates);
    root.script("bin/apt-cache", r#"sed -n "s/^$2 /  Candidate: /p" candidates"#);
    root.script("bin/dpkg-query", r#"case $* in *fonts-*) echo installed ;; *) cat webkit-version ;; esac"#);
    root.script("bin/sudo", r#""$@""#);
    for noted in ["apt-get", "snap", "apparmor_parser"] {
        root.script(&format!("bin/{noted}"), r#"echo "${0##*/} $*" >> calls"#);
    }
    for real in ["cat", "env", "head", "id", "sed", "sort", "tee", "tr"] {
        symlink(format!("/usr/bin/{real}"), root.join("bin").join(real)).unwrap();
    }
    root
}

/// Whether it succeeded, what it printed, and the calls that it made.
fn set_up(root: &Home, parts: &[&str]) -> (bool, String, String) {
    root.write("calls", "");
    let mut command = Command::new(SETUP);
    command.args(parts).env_clear().env("PATH", root.join("bin")).env("SETUP_ROOT", root.path());
    let output = command.current_dir(root.path()).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), root.read("calls"))
}

#[test]
fn each_system_gets_packages_by_its_own_names() {
    let snaps = "snap install chromium\nsnap install firefox\n";
    for (candidates, debs, snaps) in [
        (DEBIAN_12, "chromium firefox-esr webkit2gtk-driver", ""),
        (DEBIAN_13, "chromium firefox-esr webkitgtk-webdriver", ""),
        (UBUNTU_24, "webkit2gtk-driver", snaps),
        (UBUNTU_26, "webkitgtk-webdriver", snaps),
    ] {
        let (is_done, text, calls) = set_up(&system(candidates), &[]);
        assert!(is_done && calls.ends_with(&format!("=120 {debs} xvfb xauth\n{snaps}")), "{text}{calls}");
    }
}

#[test]
fn ubuntus_script_counts_only_with_its_snap() {
    let root = system(UBUNTU_24);
    root.script("bin/chromium-browser", "exec /snap/bin/chromium \"$@\"");
    assert!(set_up(&root, &["Chromium"]).2.ends_with("snap install chromium\n"));
    fs::remove_file(root.join("bin/snap")).unwrap();
    let (is_done, text, _) = set_up(&root, &["chromium"]);
    assert!(!is_done && text.contains("Google's package of Chrome"), "{text}");
    root.script("snap/bin/chromium", "");
    assert_eq!(set_up(&root, &["chromium"]), (true, "Ready: chromium\n".into(), String::new()));
}

#[test]
fn a_browser_that_is_too_old_is_told() {
    let root = system(DEBIAN_12);
    for (firefox, webkit, is_new) in
        [("99.0", "2.6.1-1", false), ("140.3.0esr", "2.44.0-2", false), ("153.0", "2.50.0-1", true)]
    {
        root.script("bin/firefox", &format!("echo Mozilla Firefox {firefox}"));
        root.write("webkit-version", format!("\n{webkit}\n"));
        for part in ["firefox", "webkit"] {
            let (is_done, text, _) = set_up(&root, &[part]);
            assert!(is_done == is_new && text.contains("or later is needed") != is_new, "{text}");
        }
    }
}

#[test]
fn webkit_gets_an_apparmor_profile_once_and_only_where_it_needs_one() {
    let root = system(UBUNTU_24);
    for folder in ["etc/apparmor.d", "sys/kernel/security/apparmor"] {
        fs::create_dir_all(root.join(folder)).unwrap();
    }
    for (is_restricted, is_loaded) in [("0\n", false), ("1\n", true), ("1\n", false)] {
        root.write("proc/sys/kernel/apparmor_restrict_unprivileged_userns", is_restricted);
        let (is_done, text, calls) = set_up(&root, &["webkit"]);
        assert!(is_done && calls.contains("apparmor_parser -r") == is_loaded, "{text}{calls}");
    }
    assert!(
        root.read("etc/apparmor.d/browser-mcp-MiniBrowser").contains("MiniBrowser flags=(unconfined) {\n  userns,")
    );
}
