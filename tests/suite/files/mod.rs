//! Which files an agent reaches, and what becomes of those that it saves or downloads.

mod access;
mod downloads;
mod local_pages;
mod saving;

use std::path::Path;

use engines::EngineKind;
use serde_json::json;
use url::Url;

use crate::support::{Agent, Home, Site, on_every_engine};

const SECRET: &str = "stand-in-secret";
const OUTSIDE: &str = "outside the allowed folders";
const CLOSED: &str = "keeps its keys and logins";

/// A home with secrets, and a project that holds the data folder and links to both.
fn home_with_project() -> Home {
    let home = Home::new();
    for name in ["private/key.txt", "project/data/vault.key", ".browser-mcp/sessions/a.json"] {
        home.write(name, SECRET);
    }
    home.write("project/note.txt", "hello");
    for (target, link) in [("../private/key.txt", "link.txt"), ("../private", "linked"), ("data", "alias")] {
        std::os::unix::fs::symlink(target, home.join("project").join(link)).unwrap();
    }
    home
}

/// A client without roots, whose server works in the project.
async fn in_project(home: &Home, engine: EngineKind, flags: &[&str]) -> Agent {
    let mut command = home.command(engine, flags);
    Agent::with_roots(command.arg("--data-dir=data").current_dir(home.join("project")), None).await
}

fn file_url(path: impl AsRef<Path>) -> String {
    Url::from_file_path(path).unwrap().into()
}
