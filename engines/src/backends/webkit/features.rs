//! The features that MiniBrowser starts without. It refuses a name that it doesn't know, so it is asked for its own.

use std::{fs, path::Path};

use crate::{
    Deadline, EngineKind, Error, Result,
    process::{ProcessGroup, display::Display},
};

const UNWANTED: [&str; 3] = [
    // Without the viewer a PDF is a download.
    "PDFJSViewer",
    // It could bypass a proxy. 2.54 has no switch for it, but was not seen to look up any such name.
    "LinkDNSPrefetch",
    // A page's `scrollbar-width: thin` would bring the scroll bar back, at its full width.
    "CSSScrollbarWidth",
];

/// Compositing triples the cost of a page without a GPU, and a dialog during a load can then stop a window's frames for
/// good. The first of these forbids it, except to a view transition, and the second leaves it to pages that need it. The
/// wheel would reach only a composited page, if scrolling had its own thread.
const COMPOSITING: [&str; 5] = [
    "AcceleratedCompositing",
    "ForceCompositingMode",
    "ThreadedScrolling",
    "AsyncFrameScrolling",
    "AsyncOverflowScrolling",
];

/// MiniBrowser's answer to `--features=help`.
pub struct Features(String);

impl Features {
    /// Also finds out why the browser can't run at all, which its driver would not say.
    pub async fn ask(program: &Path, display: Option<&Display>, deadline: Deadline) -> Result<Self> {
        let group = ProcessGroup::new(EngineKind::WebKit)?;
        let answer = group.path().join("features");
        let mut command = group.command(program);
        command.arg("--features=help").stdout(fs::File::create(&answer).map_err(Error::webkit_launch)?);
        display.inspect(|display| display.show(&mut command));
        let process = group.spawn(command)?;
        deadline.run("MiniBrowser", async { Ok(process.exited().await) }).await?;
        if !process.has_succeeded() {
            return process.while_starting(std::future::pending()).await;
        }
        fs::read_to_string(answer).map(Self).map_err(Error::webkit_launch)
    }

    /// Each has a line such as `+ PDFJSViewer (testable): Enable PDF.js viewer`.
    fn has(&self, name: &str) -> bool {
        self.0.lines().any(|line| line.split_whitespace().nth(1) == Some(name))
    }

    fn switch_off(&self, names: &[&str]) -> Vec<String> {
        names.iter().filter(|name| self.has(name)).map(|name| format!("--features=-{name}")).collect()
    }

    /// The driver needs compositing throughout, or its screenshots of a still page never end.
    pub fn for_driver(&self) -> Vec<String> {
        self.switch_off(&UNWANTED)
    }

    pub fn for_socket(&self, headless: bool) -> Vec<String> {
        // 2.54, which has this feature, shows only composited pages, and crashes at a view transition if none may be.
        let compositing = match (self.has("HardwareAcceleration"), headless) {
            (true, false) => &[][..],
            (true, true) => &COMPOSITING[1..],
            (false, _) => &COMPOSITING[..],
        };
        self.switch_off(&[&UNWANTED, compositing].concat())
    }
}
