//! What a browser's own output says about the system, and what its user can do about it.

use std::{fs, path::Path, sync::Once};

const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// Why a browser could not start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    NoUserNamespaces,
    NoUserSession,
}

impl Obstacle {
    pub fn in_output(output: &str) -> Option<Self> {
        let says = |words: &[&str]| words.iter().any(|words| output.contains(words));
        let bubblewrap = says(&["bwrap: "]) && says(&["uid map", "namespace", "RTM_NEWADDR"]);
        if bubblewrap || says(&["No usable sandbox", "Failed to move to new namespace", "SUID sandbox helper binary"]) {
            return Some(Self::NoUserNamespaces);
        }
        says(&["is not a snap cgroup"]).then_some(Self::NoUserSession)
    }

    pub fn advice(self, program: &Path) -> String {
        match self {
            Self::NoUserNamespaces if fs::read(APPARMOR_SWITCH).is_ok_and(|value| value.starts_with(b"1")) => {
                apparmor_advice(&program.canonicalize().unwrap_or(program.to_owned()))
            }
            Self::NoUserNamespaces => "The browser's sandbox needs user namespaces, which this system or container \
                forbids. Allow them, or give --no-sandbox to run pages without a sandbox."
                .into(),
            Self::NoUserSession => {
                "A snap needs the user's systemd session, which a service or a `su` shell lacks. Run \
                `sudo loginctl enable-linger $USER`, or install a browser that is not a snap."
                    .into()
            }
        }
    }
}

fn apparmor_advice(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let name = format!("browser-mcp-{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    let profile = format!("abi <abi/4.0>, profile {name} {program:?} flags=(unconfined) {{ userns, }}");
    format!(
        "AppArmor denies this program the user namespaces that its sandbox needs. To allow them for it alone, run:\n  \
         echo '{}' | sudo tee /etc/apparmor.d/{name}\n  sudo apparmor_parser -r /etc/apparmor.d/{name}\n\
         Or give --no-sandbox to run pages without a sandbox.",
        profile.replace('\'', r"'\''")
    )
}

/// Without user namespaces, these browsers go on with less protection, and say so only in their own output.
pub fn warn_of_weaker_sandbox(output: &str) {
    static FIREFOX: Once = Once::new();
    static WEBKIT: Once = Once::new();
    if output.contains("Sandbox: CanCreateUserNamespace()") {
        FIREFOX.call_once(|| tracing::warn!("Firefox's sandbox is weaker, because it is denied user namespaces"));
    }
    if output.contains("sandboxing will be disabled") {
        WEBKIT.call_once(|| tracing::warn!("WebKit's sandbox is off, because this container forbids user namespaces"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refused_namespace_is_blamed_on_namespaces() {
        for refusal in ["bwrap: setting up uid map: Permission denied", "[1:1:FATAL:zygote] No usable sandbox! If"] {
            assert_eq!(Obstacle::in_output(refusal), Some(Obstacle::NoUserNamespaces));
        }
        assert_eq!(Obstacle::in_output("bwrap: execvp xdg-dbus-proxy: No such file or directory"), None);
    }

    #[test]
    fn the_profile_is_for_the_program_alone_whatever_its_name() {
        let advice = apparmor_advice(Path::new("/opt/it's/my chrome"));
        let command = r#"echo 'abi <abi/4.0>, profile browser-mcp-my-chrome "/opt/it'\''s/my chrome" flags=(unconfined) { userns, }' |"#;
        assert!(advice.contains(command), "{advice}");
    }
}
