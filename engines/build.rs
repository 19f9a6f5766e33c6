//! Compiles the GTK module that the WebKit back end embeds.

use std::{env, ffi::OsString, path::Path, process::Command};

const SOURCE: &str = "src/backends/webkit/gtk_module.rs";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let variable = |name| env::var_os(name).expect("cargo sets it");
    if variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([SOURCE, "--edition=2024", "--crate-type=cdylib", "--target"]).arg(variable("TARGET"));
    rustc.args(["-Cpanic=abort", "-Copt-level=s", "-Clto", "-Cstrip=symbols"]);
    // It uses the browser's C library, which need not be ours.
    rustc.args(["-Ctarget-feature=-crt-static", "-Clink-arg=-nostdlib"]);
    rustc.args(env::var_os("RUSTC_LINKER").map(|linker| OsString::from_iter(["-Clinker=".into(), linker])));
    rustc.arg("-o").arg(Path::new(&variable("OUT_DIR")).join("gtk_module.so"));
    assert!(rustc.status().expect("cargo runs it too").success(), "{SOURCE} did not compile");
}
