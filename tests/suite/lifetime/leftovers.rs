//! What a save leaves when its server is killed.

use std::fs;

use rustix::process::Signal;

use crate::{
    remote::harness::Server,
    support::{Home, Wire},
};

/// As version 0.1.0 and later ones name the file that is to take another's place.
const UNFINISHED: [&str; 2] = [".tmpa1B2c3", ".browser-mcp-unfinished-a1B2c3"];

#[tokio::test]
async fn the_next_remote_server_removes_unfinished_saves_and_no_file_of_a_user() {
    let server = Server::start(&[]).await;
    let left =
        ["", "auth/", "users/alice/"].map(|folder| UNFINISHED.map(|name| server.data(&format!("{folder}{name}"))));
    let own = server.data("users/alice/files/.tmpconfig");
    for path in left.iter().flatten().chain([&own]) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "logins").unwrap();
    }
    let _server = server.restart(Signal::KILL).await;
    assert_eq!(left.iter().flatten().find(|path| path.exists()), None);
    assert!(own.exists());
}

#[tokio::test]
async fn the_next_stdio_server_removes_them_too() {
    let home = Home::new();
    let folders = [".browser-mcp/sessions", "profile", "data", "data/users/local"];
    let left = folders.map(|folder| UNFINISHED.map(|name| home.write(&format!("{folder}/{name}"), "logins")));
    let _wire = Wire::of(home.bare_command().args(["--user-data-dir=profile", "--data-dir=data"])).await;
    assert_eq!(left.iter().flatten().find(|path| path.exists()), None);
}
