//! Sorts console messages into the page's logs, its uncaught errors, and our hooks' reports.

use super::{
    protocol::{ConsoleMessage, context_of},
    script::KEY,
    state::WebKitPage,
};
use crate::{
    ConsoleLevel, DialogKind, PageEvent,
    api::event::place_in_script,
    core::{RemoteObject, Report, Stage, lock},
};

impl WebKitPage {
    pub fn on_console(&self, message: ConsoleMessage) {
        let is_silent = matches!(message.kind.as_deref(), Some("clear" | "endGroup" | "profile" | "profileEnd"));
        match (message.source.as_str(), &message.parameters[..]) {
            ("console-api", [_, sender, what, detail]) if message.text == KEY => {
                self.on_report(sender, &what.clone().into_text(), detail.clone().into_text());
            }
            ("console-api", arguments) if !is_silent => {
                let words: Vec<_> = arguments.iter().cloned().map(RemoteObject::into_text).collect();
                let text = if words.is_empty() { message.text.clone() } else { words.join(" ") };
                self.tracker.emit(PageEvent::Console { level: ConsoleLevel::named(&message.level), text });
            }
            ("javascript", _) if message.level == "error" && !is_browser_notice(&message.text) => {
                let text = message.text.strip_prefix("Unhandled Promise Rejection: ").unwrap_or(&message.text);
                let place = place_in_script(&message.url, message.line);
                self.tracker.emit(PageEvent::UncaughtError { text: text.into(), place });
            }
            ("security", _) if message.text.starts_with("Not allowed to use restricted network port") => {
                self.on_port_refused(&message.text);
            }
            ("security", _) if ["X-Frame-Options", "frame-ancestors"].iter().any(|it| message.text.contains(it)) => {
                self.on_framing_refused(&message.text);
            }
            _ => {}
        }
        *lock(&self.last_message) = Some(message);
    }

    fn on_report(&self, sender: &RemoteObject, what: &str, detail: String) {
        let frame = context_of(sender).and_then(|context| lock(&self.documents).frame_of(context));
        let is_at = |frame: &crate::FrameId| self.tracker.frame(frame).is_some_and(|it| it.url == detail);
        match (what, frame) {
            ("alert" | "confirm" | "prompt", _) => self.expect_dialog(DialogKind::named(what), detail),
            ("history", _) => {
                lock(&self.hints).in_history_call = detail == "begin";
                self.expect_no_form();
            }
            ("formdata", _) => self.expect_form(),
            ("navigate", Some(frame)) => self.on_scheduled(frame),
            ("beforeunload", Some(frame)) => self.on_before_unload(frame),
            ("open", _) => self.browser.note_last_used(&self.tracker.id),
            ("cookie", frame) => self.note_cookie_set_by_script(frame, &detail),
            ("download", _) => {
                lock(&self.browser.downloads).clicked_link = Some(detail);
                self.browser.poll_quickly();
            }
            ("interactive", Some(frame)) => self.on_progress(frame, Stage::DomContentLoaded),
            ("complete", Some(frame)) => self.on_progress(frame, Stage::Loaded),
            ("hashchange", Some(frame)) if is_at(&frame) => {}
            ("pushState" | "replaceState" | "popstate" | "hashchange", Some(frame)) => {
                if what != "replaceState" {
                    lock(&self.hints).entries_ahead = 0;
                }
                if what == "popstate" {
                    self.note_step(&frame);
                }
                if what == "pushState" {
                    self.note_pushed_address(&frame, &detail);
                }
                self.note_cookie_place(&detail);
                self.tracker.report(Report::UrlChanged(frame, detail));
            }
            _ => {}
        }
    }
}

/// WebKit files some of its own complaints with the exceptions.
fn is_browser_notice(text: &str) -> bool {
    const OPENINGS: [&str; 9] = [
        "Fetch API cannot load ",
        "XMLHttpRequest cannot load ",
        "EventSource cannot load ",
        "Beacon API cannot load ",
        "Cannot load image ",
        "Cannot load script ",
        "Unsafe JavaScript attempt ",
        "Blocked ",
        "Not allowed to ",
    ];
    OPENINGS.iter().any(|opening| text.starts_with(opening))
}
