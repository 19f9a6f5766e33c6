//! A performance profile of one tab, written as DevTools' Performance panel reads it.

use std::{collections::HashMap, sync::Arc};

use engines::{Deadline, Profile};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::task::{Ended, Finished, Recorder};
use crate::{
    Error, Result, fail, off_thread,
    page::Tab,
    session::{context::ContextHandle, dev::trace::Scrubber},
    timeouts,
};

pub async fn start(context: ContextHandle, tab: Arc<Tab>) -> Result<Recorder<Profile>> {
    let (started, start) = oneshot::channel();
    let recorder = Recorder::spawn(|stop| record(context, tab, started, stop));
    if !start.await.map_err(Error::failed)?? {
        fail!("This browser is recording a profile for another session or program, and can record only one at a time.");
    }
    Ok(recorder)
}

pub async fn file(ended: Arc<Ended<Profile>>, scrubber: Scrubber) -> Result<Finished> {
    let Profile { events, is_truncated } = &ended.recording;
    let truncated = if *is_truncated { " The browser's buffer filled up, so the end is missing." } else { "" };
    let summary = format!("The profile has ended (events: {}).{}{truncated}", events.len(), ended.early_note());
    let bytes = off_thread(move || write(&ended.recording, &scrubber)).await.map_err(Error::failed)?;
    Ok(Finished { bytes, summary })
}

/// Starts the profiler too, so that a cancelled call can't leave it running.
async fn record(
    context: ContextHandle,
    tab: Arc<Tab>,
    started: oneshot::Sender<engines::Result<bool>>,
    stop: CancellationToken,
) -> Result<Ended<Profile>, String> {
    let profiler = tab.page.profiler().ok_or("the browser has no profiler")?;
    let start = profiler.start(Deadline::after(timeouts::tab_command())).await;
    let has_started = matches!(start, Ok(true));
    let _ = started.send(start);
    if !has_started {
        return Err("it did not start".into());
    }
    let limit = timeouts::longest_profile();
    let early = tokio::select! {
        () = stop.cancelled() => None,
        () = context.privacy.until_offered() => Some("the session was offered to a person".to_owned()),
        () = context.until(|_| tab.ended().is_some()) => Some("its page has gone".to_owned()),
        () = tokio::time::sleep(limit) => Some(format!("it reached its limit of {}", humantime::format_duration(limit))),
    };
    let profile = profiler.stop(Deadline::after(timeouts::profile_transfer())).await;
    match (&profile, &early) {
        (Ok(_), Some(cause)) => context.notify(format!("The profile has ended: {cause}. Stop it to save it.")),
        (Err(error), Some(_)) => context.notify(format!("The profile is lost: {error}.")),
        (_, None) => {}
    }
    Ok(Ended { recording: profile.map_err(|error| error.to_string())?, early })
}

/// Leaves out the browser's own metadata, which has its command line.
fn write(profile: &Profile, scrubber: &Scrubber) -> serde_json::Result<Vec<u8>> {
    let (mut file, mut scrubbed) = (b"{\"traceEvents\":[".to_vec(), HashMap::new());
    // An event that can't be read, such as one nested too deeply, can't be scrubbed either.
    let events = profile.events.iter().filter_map(|event| serde_json::from_str(event.get()).ok());
    for (index, mut event) in events.enumerate() {
        scrub(&mut event, scrubber, &mut scrubbed);
        file.extend(if index == 0 { &b"\n"[..] } else { b",\n" });
        serde_json::to_writer(&mut file, &event)?;
    }
    file.extend(b"\n]}\n");
    Ok(file)
}

/// `scrubbed` holds the texts seen so far, since most come thousands of times.
fn scrub(value: &mut Value, scrubber: &Scrubber, scrubbed: &mut HashMap<String, String>) {
    match value {
        Value::String(text) => {
            *text = scrubbed.entry(std::mem::take(text)).or_insert_with_key(|text| scrubber.text(text)).clone();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, scrubber, scrubbed)),
        Value::Object(fields) => {
            if let (Some(Value::String(name)), Some(Value::String(value))) = (fields.get("name"), fields.get("value")) {
                fields["value"] = scrubber.header(name, value).into();
            }
            // A short password must not be found in an event's category or phase.
            let texts = fields.iter_mut().filter(|(name, _)| !matches!(name.as_str(), "cat" | "ph"));
            texts.for_each(|(_, field)| scrub(field, scrubber, scrubbed));
        }
        _ => {}
    }
}
