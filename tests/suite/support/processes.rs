//! What `/proc` says of the processes that a test started.

use std::{fs, time::Duration};

use rustix::process::Pid;
use tokio::{process::Child, time::Instant};

pub fn pid_of(child: &Child) -> Pid {
    Pid::from_raw(child.id().unwrap() as i32).unwrap()
}

/// A file of the process's folder, which is empty once the process has ended.
pub fn process_file(process: Pid, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{}/{name}", process.as_raw_nonzero())).unwrap_or_default()).into()
}

/// False once all its threads have ended, whether or not anybody has reaped it.
pub fn is_running(process: Pid) -> bool {
    let status = process_file(process, "status");
    !(status.is_empty() || status.contains("\nState:\tZ") && status.contains("\nThreads:\t1\n"))
}

pub fn renders_pages(process: Pid) -> bool {
    let command = process_file(process, "cmdline");
    ["--type=renderer", "-isForBrowser", "WebKitWebProcess"].iter().any(|mark| command.contains(mark))
}

/// The processes below `parent`.
pub fn descendants(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
    let lists: Vec<_> = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    let children = lists.iter().flat_map(|list| list.split_whitespace()).flat_map(|id| Pid::from_raw(id.parse().ok()?));
    children.flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

/// Waits for something that no event announces. `obstacle` says what is still in the way.
pub async fn eventually(mut obstacle: impl FnMut() -> Option<String>) {
    let limit = Instant::now() + Duration::from_secs(30);
    while let Some(obstacle) = obstacle() {
        assert!(Instant::now() < limit, "{obstacle}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
