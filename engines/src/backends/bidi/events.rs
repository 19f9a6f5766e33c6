//! Hands each of the browser's events to the page or context that it is about.

use std::{path::PathBuf, sync::atomic::Ordering};

use serde::Deserialize;
use serde_json::json;

use super::{network, script::RemoteValue, state::Session};
use crate::{
    ConsoleLevel, Dialog, DialogKind, FrameId, Page, PageEvent,
    api::event::place_in_script,
    core::{Report, Stage, lock},
    transport::{Ignored, Notification},
};

pub const SUBSCRIPTIONS: [&str; 5] = ["browsingContext", "network", "log", "input.fileDialogOpened", "script.message"];

/// The parameters of the `browsingContext` and `input` events. Each event has a few of them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameEvent {
    context: String,
    parent: Option<String>,
    user_context: String,
    original_opener: Option<String>,
    navigation: Option<String>,
    url: Option<String>,
    suggested_filename: String,
    filepath: Option<PathBuf>,
    r#type: String,
    message: String,
    default_value: String,
    element: Option<RemoteValue>,
}

#[derive(Deserialize)]
struct Source {
    context: Option<String>,
}

#[derive(Deserialize)]
struct LogEntry {
    source: Source,
    r#type: String,
    level: String,
    text: Option<String>,
    #[serde(rename = "stackTrace")]
    stack: Option<Stack>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stack {
    call_frames: Vec<StackFrame>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StackFrame {
    url: String,
    line_number: i64,
}

/// Gives `None` for an event about nothing of ours.
pub fn dispatch(session: &Session, event: &Notification) -> Option<()> {
    match event.method.split_once('.')? {
        ("browsingContext", "contextCreated") => frame_created(session, event.parse()?)?,
        ("browsingContext" | "input", name) => frame_event(session, name, event.parse()?)?,
        ("network", name) => network::dispatch(session, name, event.parse()?),
        ("script", "message") => {
            let frame = FrameId(event.field::<Source>("source")?.context?);
            session.owners(&frame)?.1.on_fragment_lost(frame, event.field::<RemoteValue>("data")?.into_string()?);
        }
        ("log", "entryAdded") => {
            let entry: LogEntry = event.parse()?;
            let (_, page) = session.owners(&FrameId(entry.source.context.clone()?))?;
            page.tracker.emit(logged(entry)?);
        }
        _ => {}
    }
    Some(())
}

fn frame_created(session: &Session, event: FrameEvent) -> Option<()> {
    let frame = FrameId(event.context);
    match event.parent.map(FrameId) {
        Some(parent) => session.owners(&parent)?.1.tracker.report(Report::Attached(frame, parent)),
        None => {
            let context =
                session.attached_context().or_else(|| lock(&session.contexts).get(&event.user_context).cloned())?;
            context.add_page(frame, event.original_opener.map(FrameId));
        }
    }
    Some(())
}

fn frame_event(session: &Session, name: &str, event: FrameEvent) -> Option<()> {
    let (frame, url) = (FrameId(event.context), event.url.unwrap_or_default());
    if name == "downloadEnd" {
        // The frame that it began in may be gone.
        let contexts: Vec<_> = lock(&session.contexts).values().cloned().collect();
        let owner = session.owners(&frame).map(|(context, _)| context);
        let file = event.filepath.as_deref();
        let holder =
            contexts.into_iter().find(|context| file.is_some_and(|file| file.starts_with(&context.downloads.folder)));
        owner.or(holder)?.downloads.end(&url, file, session.remote_endpoint.get());
        return Some(());
    }
    let (context, page) = session.owners(&frame)?;
    let tracker = &page.tracker;
    match name {
        "contextDestroyed" if frame == tracker.main_frame => context.remove_page(&page),
        "contextDestroyed" => tracker.report(Report::Detached(frame)),
        "navigationStarted" => page.on_started(frame, event.navigation?, url),
        "navigationCommitted" => {
            if frame == tracker.main_frame && page.is_new_popup.swap(false, Ordering::Relaxed) && page.is_chromium() {
                page.clone().resend_realms();
            }
            if frame == tracker.main_frame {
                context.note_top_level_site(&url);
            }
            page.on_committed(frame, url);
        }
        "navigationFailed" | "navigationAborted" => page.on_given_up(&frame, &event.navigation?),
        "fragmentNavigated" | "historyUpdated" => tracker.report(Report::UrlChanged(frame, url)),
        "domContentLoaded" => page.on_progress(frame, url, Stage::DomContentLoaded),
        "load" => page.on_progress(frame, url, Stage::Loaded),
        "downloadWillBegin" if page.ownership() == crate::Ownership::Untouched => {
            page.on_given_up(&frame, &event.navigation?)
        }
        "downloadWillBegin" => {
            context.downloads.start(page.id(), url, event.suggested_filename, event.navigation.clone());
            let key = event.navigation?;
            tracker.report(Report::BecameDownload(tracker.navigation(&frame).filter(|it| it.has_key(&key))?.id));
        }
        "userPromptOpened" => {
            let kind = DialogKind::named(&event.r#type);
            tracker.dialog_opened(Dialog { kind, message: event.message, default_text: event.default_value });
        }
        "userPromptClosed" => tracker.dialog_closed(),
        "fileDialogOpened" => {
            let (files, chooser) = (std::mem::take(&mut *lock(&page.chosen_files)), page.clone());
            match event.element.filter(|_| !files.is_empty()) {
                Some(input) if session.remote_endpoint.get().is_some() || files[0].is_dir() => {
                    tokio::spawn(async move {
                        let given = chooser.fill_chooser(&frame, input.reference(), &files).await;
                        chooser.tracker.emit(PageEvent::FileChooser { answered: given.is_ok() });
                    });
                }
                Some(input) => {
                    let params = json!({ "context": frame.0, "element": input.reference(), "files": files });
                    page.channel.send_then::<Ignored>("input.setFiles", params, move |given| {
                        chooser.tracker.emit(PageEvent::FileChooser { answered: given.is_ok() });
                    });
                }
                None => tracker.emit(PageEvent::FileChooser { answered: false }),
            }
        }
        _ => {}
    }
    Some(())
}

fn logged(entry: LogEntry) -> Option<PageEvent> {
    let text = entry.text.unwrap_or_default();
    if entry.r#type != "console" {
        let mut frames = entry.stack.iter().flat_map(|stack| &stack.call_frames);
        let place = frames.find_map(|frame| place_in_script(&frame.url, frame.line_number + 1));
        return thrown(&text).map(|text| PageEvent::UncaughtError { text: text.to_owned(), place });
    }
    Some(PageEvent::Console { level: ConsoleLevel::named(&entry.level), text })
}

/// What a script threw. The browser's own complaints come in the same way, but don't start with an error's name.
fn thrown(text: &str) -> Option<&str> {
    let name = text.split_once(": ").map_or(text, |(name, _)| name);
    let is_error = !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter));
    text.strip_prefix("uncaught exception: ").or(is_error.then_some(text))
}
