//! Performance profiles, through `Tracing`. That records the whole browser, so the page's part is picked out.

use std::{borrow::Cow, collections::HashSet};

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use tokio::sync::oneshot;

use super::state::{CdpPage, TracingComplete};
use crate::{Deadline, Error, PageEvent, Profile, Profiler, Result, core::lock, transport::decode_base64};

/// Those of DevTools' Performance panel, less the ones that copy screenshots and the source of scripts.
const CATEGORIES: &str = "blink.console blink.user_timing cppgc devtools.timeline loading navigation rail v8 v8.execute \
    disabled-by-default-devtools.timeline disabled-by-default-devtools.timeline.frame \
    disabled-by-default-devtools.timeline.stack disabled-by-default-layout_shift.debug \
    disabled-by-default-v8.cpu_profiler disabled-by-default-v8.inspector";
const BUFFER_KB: usize = 32 << 10;
/// The buffer's events take several times its size as JSON.
const MOST_JSON_BYTES: usize = 512 << 20;
const READ_BYTES: usize = 1 << 20;
/// The browser process writes these only for the page that asked. They name the processes of its frames.
const FRAME_EVENTS: [&str; 4] =
    ["TracingStartedInBrowser", "FrameCommittedInBrowser", "ProcessReadyInBrowser", "FrameDeletedInBrowser"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunk {
    data: String,
    #[serde(default)]
    base64_encoded: bool,
    eof: bool,
}

#[async_trait]
impl Profiler for CdpPage {
    async fn start(&self, deadline: Deadline) -> Result<bool> {
        let config = json!({
            "recordMode": "recordUntilFull",
            "traceBufferSizeInKb": BUFFER_KB,
            "includedCategories": CATEGORIES.split(' ').collect::<Vec<_>>(),
            "excludedCategories": ["*"],
        });
        let params = json!({ "transferMode": "ReturnAsStream", "traceConfig": config });
        match self.main.channel.run("Tracing.start", params, deadline).await {
            Err(error) if error.has_code("Tracing has already been started") => Ok(false),
            Err(error) => {
                // It may yet start, and would keep every other page from its turn.
                self.main.channel.post("Tracing.end", json!({}));
                Err(error)
            }
            Ok(()) => Ok(true),
        }
    }

    async fn stop(&self, deadline: Deadline) -> Result<Profile> {
        let (channel, (sender, completion)) = (&self.main.channel, oneshot::channel());
        *lock(&self.tracing_complete) = Some(sender);
        let closed = self.tracker.watch("the profile", |event| matches!(event, PageEvent::Closed));
        channel.run("Tracing.end", json!({}), deadline).await?;
        let TracingComplete { stream, data_loss_occurred } = tokio::select! {
            Ok(complete) = completion => complete,
            ended = closed.wait(deadline) => return Err(ended.err().unwrap_or(Error::PageClosed)),
        };
        let json = self.read_stream(&stream, deadline).await;
        channel.post("IO.close", json!({ "handle": stream }));
        let events = tokio::task::spawn_blocking(move || events_of_page(&json?));
        let events = events.await.map_err(|error| Error::Io(error.to_string()))??;
        Ok(Profile { events, is_truncated: data_loss_occurred })
    }
}

impl CdpPage {
    async fn read_stream(&self, handle: &str, deadline: Deadline) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() <= MOST_JSON_BYTES {
            let params = json!({ "handle": handle, "size": READ_BYTES });
            let chunk: Chunk = self.main.channel.call("IO.read", params, deadline).await?;
            bytes.extend(if chunk.base64_encoded { decode_base64(&chunk.data)? } else { chunk.data.into() });
            if chunk.eof {
                return Ok(bytes);
            }
        }
        Err(Error::Io(format!("the profile is larger than {} MB", MOST_JSON_BYTES >> 20)))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    #[serde(borrow)]
    trace_events: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(default)]
    pid: i64,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

impl Event<'_> {
    fn data(&self) -> Value {
        let args = self.args.and_then(|args| serde_json::from_str::<Value>(args.get()).ok());
        args.and_then(|mut args| args.get_mut("data").map(Value::take)).unwrap_or_default()
    }
}

/// Contexts never share a renderer. The other processes serve them all, so only what names no other page is kept.
fn events_of_page(json: &[u8]) -> Result<Vec<Box<RawValue>>> {
    let json = String::from_utf8_lossy(json);
    let trace: Trace = serde_json::from_str(&json).map_err(|_| Error::protocol("IO.read", "the profile is no JSON"))?;
    let events = || trace.trace_events.iter().filter_map(|raw| Some((*raw, Event::deserialize(*raw).ok()?)));
    let (mut renderers, mut browser) = (HashSet::new(), None);
    for (_, event) in events().filter(|(_, event)| FRAME_EVENTS.contains(&&*event.name)) {
        let data = event.data();
        let frames = data["frames"].as_array().into_iter().flatten().chain([&data]);
        renderers.extend(frames.filter_map(|frame| frame["processId"].as_i64()));
        browser = Some(event.pid);
    }
    let is_ours = |event: &Event| match &*event.name {
        _ if renderers.contains(&event.pid) => true,
        "process_name" | "thread_name" => true,
        // It has only an id, and tells when a document's request began.
        "ResourceWillSendRequest" => Some(event.pid) == browser,
        "GPUTask" => event.data()["renderer_pid"].as_i64().is_some_and(|pid| renderers.contains(&pid)),
        name => FRAME_EVENTS.contains(&name),
    };
    Ok(events().filter(|(_, event)| is_ours(event)).map(|(raw, _)| raw.to_owned()).collect())
}
