//! Calls into the agent script of a frame, and keeps what must outlive its documents: ref numbers and frame owners.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use engines::{Call, Deadline, Error as EngineError, FrameId, World};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    Tab,
    load::{answer_deadline, stretched},
    script::KEY,
};
use crate::{
    error::{Error, ErrorKind, Result},
    hint::Hint,
    timeouts,
};

/// Numbers refs for a whole session, so that none is ever used twice, whatever closes or crashes.
#[derive(Clone, Debug, Default)]
pub struct RefCounter(Arc<Mutex<Issued>>);

#[derive(Debug, Default)]
struct Issued {
    main_refs: u32,
    frames: u32,
}

#[derive(Debug, Default)]
pub struct FrameBook(HashMap<FrameId, FrameRecord>);

#[derive(Debug, Default)]
struct FrameRecord {
    /// The 3 of `f3e12`, given with the frame's first ref.
    number: Option<u32>,
    /// The highest ref that an answer from this frame has brought.
    seen: u32,
    owner: Option<Element>,
    stuck: bool,
}

/// An element that the agent script holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Element {
    #[serde(skip)]
    pub frame: FrameId,
    #[serde(flatten)]
    pub name: ElementName,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ElementName {
    Ref(u32),
    Handle(u64),
}

impl Element {
    pub fn held(frame: &FrameId, handle: u64) -> Self {
        Self { frame: frame.clone(), name: ElementName::Handle(handle) }
    }
}

/// Those that the script's own texts hold. `injected/outcome.js` lists them too.
const SCRIPT_HINTS: [Hint; 5] =
    [Hint::ListOptions, Hint::SelectOption, Hint::SelectInList, Hint::UploadFiles, Hint::KeyboardOnly];

#[derive(Deserialize)]
struct Head {
    #[serde(default)]
    value: Value,
    refusal: Option<Refusal>,
    next: Option<u32>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", content = "message", rename_all = "lowercase")]
enum Refusal {
    Wait(String),
    Covered(String),
    Fail(String),
    Detached(serde::de::IgnoredAny),
    Roots(serde::de::IgnoredAny),
}

impl FrameBook {
    pub fn forget(&mut self, frame: &FrameId) {
        self.0.remove(frame);
    }
}

impl Tab {
    /// Runs one of the agent script's operations.
    pub(super) async fn ask<T: DeserializeOwned>(&self, frame: &FrameId, operation: &str, params: Value) -> Result<T> {
        Ok(self.ask_for_body(frame, operation, params).await?.0)
    }

    /// Runs an operation on an element, which it gets as `target`.
    pub(super) async fn ask_about<T: DeserializeOwned>(
        &self,
        element: &Element,
        operation: &str,
        mut params: Value,
    ) -> Result<T> {
        params["target"] = json!(element);
        self.ask(&element.frame, operation, params).await
    }

    pub(super) async fn ask_for_body<T: DeserializeOwned>(
        &self,
        frame: &FrameId,
        operation: &str,
        params: Value,
    ) -> Result<(T, String)> {
        let is_main = *frame == self.page.main_frame();
        let patience = Duration::from_millis(params["limit"].as_u64().unwrap_or(0));
        let mut check_roots = matches!(operation, "snapshot" | "survey" | "text" | "find");
        let hints: Map<_, _> = SCRIPT_HINTS.iter().map(|&hint| (format!("{hint:?}"), self.word(hint).into())).collect();
        loop {
            let (refs, limit) = self.terms_for(frame, is_main, patience);
            let request = json!({ "operation": operation, "params": params, "refs": refs, "checkRoots": check_roots, "hints": hints });
            let began = tokio::time::Instant::now();
            let answer = self.call_agent(frame, &request.to_string(), params.get("onlyAtOrigin"), limit).await;
            tracing::debug!(operation, ok = answer.is_ok(), took = ?began.elapsed(), "page");
            self.frames.lock().unwrap().0.entry(frame.clone()).or_default().stuck =
                matches!(answer, Err(Error { kind: ErrorKind::Unresponsive, .. }));
            let mut body = answer?;
            let head: String = body.drain(..body.find('\n').map_or(body.len(), |end| end + 1)).collect();
            let unreadable =
                |error| Error::failed(format!("The page gave an unreadable answer to {operation}: {error}."));
            let head: Head = serde_json::from_str(&head).map_err(unreadable)?;
            self.settings.secrets.redact_in_place(&mut body);
            if let Some(next) = head.next {
                self.count_refs(frame, is_main, next.saturating_sub(1));
            }
            match head.refusal {
                None => return Ok((T::deserialize(head.value).map_err(unreadable)?, body)),
                Some(Refusal::Wait(reason)) => return Err(Error::not_ready(reason, false)),
                Some(Refusal::Covered(reason)) => return Err(Error::not_ready(reason, true)),
                Some(Refusal::Fail(message)) => return Err(Error::failed(message)),
                Some(Refusal::Detached(_)) => return Err(Error::detached()),
                Some(Refusal::Roots(_)) if check_roots => self.reveal_closed_roots(frame).await?,
                Some(Refusal::Roots(_)) => return Err(Error::failed("The page interfered with reading it.")),
            }
            check_roots = false;
        }
    }

    /// Where the frame's refs go on from, and how long it has to answer.
    fn terms_for(&self, frame: &FrameId, is_main: bool, patience: Duration) -> (Value, Duration) {
        let issued = self.settings.refs.0.lock().unwrap();
        let mut book = self.frames.lock().unwrap();
        let record = book.0.entry(frame.clone()).or_default();
        let seen = record.seen.saturating_add(1);
        if is_main {
            let limit = timeouts::page_answer().max(patience + timeouts::frame_answer());
            return (json!({ "prefix": "", "next": issued.main_refs.saturating_add(1), "seen": seen }), limit);
        }
        let prefix = format!("f{}", record.number.unwrap_or(issued.frames + 1));
        let limit = if record.stuck {
            timeouts::stuck_frame_answer()
        } else {
            timeouts::frame_answer().max(patience + timeouts::stuck_frame_answer())
        };
        (json!({ "prefix": prefix, "next": seen, "seen": seen }), limit)
    }

    fn count_refs(&self, frame: &FrameId, is_main: bool, highest: u32) {
        let mut issued = self.settings.refs.0.lock().unwrap();
        let mut book = self.frames.lock().unwrap();
        let record = book.0.entry(frame.clone()).or_default();
        record.seen = record.seen.max(highest);
        if is_main {
            issued.main_refs = issued.main_refs.max(highest);
        } else if highest > 0 && record.number.is_none() {
            issued.frames += 1;
            record.number = Some(issued.frames);
        }
    }

    /// With an `origin`, no script of any other sees the request: not even ours, which a page may have replaced. No
    /// page can forge `location`.
    async fn call_agent(
        &self,
        frame: &FrameId,
        request: &str,
        origin: Option<&Value>,
        limit: Duration,
    ) -> Result<String> {
        let elsewhere = r#"'{"refusal":{"kind":"wait","message":"its frame has left the site"}}'"#;
        let guard = origin.map(|origin| format!("location.origin !== {origin} ? {elsewhere} : ")).unwrap_or_default();
        let function = format!("r => {guard}typeof {key} === 'object' ? {key}.call(r) : ''", key = *KEY);
        self.call_installed(Call { frame, world: World::Isolated, function: &function, argument: request }, limit).await
    }

    /// Calls a function that answers with an empty string where our scripts came too late for the document.
    pub(super) async fn call_installed(&self, call: Call<'_>, limit: Duration) -> Result<String> {
        self.wait_until_responsive().await?;
        let (is_main, began) = (*call.frame == self.page.main_frame(), tokio::time::Instant::now());
        let deadline = Deadline::after(stretched(limit).max(if is_main { self.patience() } else { Duration::ZERO }));
        let work = async {
            let answer = self.page.call(call, deadline).await?;
            if !answer.is_empty() {
                return Ok(answer);
            }
            for script in super::init_scripts(self.settings.capabilities) {
                let unless_there = if script.world == World::Isolated {
                    format!("if (typeof {} !== 'object')", *KEY)
                } else {
                    String::new()
                };
                let function = format!("() => {{ {unless_there} {} return ''; }}", script.source);
                self.page
                    .call(Call { world: script.world, function: &function, argument: "", ..call }, deadline)
                    .await?;
            }
            let answer = self.page.call(call, deadline).await?;
            if answer.is_empty() { Err(EngineError::DocumentGone) } else { Ok(answer) }
        };
        tokio::select! {
            biased;
            () = self.until(|activity| activity.is_navigating()) => Err(self.ended().unwrap_or(EngineError::DocumentGone).into()),
            answer = work => {
                if is_main && matches!(answer, Err(EngineError::Timeout { .. })) {
                    self.note_busy(began, None);
                }
                answer.map_err(stuck_if_late)
            }
        }
    }

    async fn reveal_closed_roots(&self, frame: &FrameId) -> Result<()> {
        let (hosts, receiver) =
            (format!("() => {}.rootSuspects", *KEY), format!("root => {}.adoptClosedRoot(root)", *KEY));
        let hosts = Call { frame, world: World::Isolated, function: &hosts, argument: "" };
        self.page.reveal_closed_roots(hosts, &receiver, answer_deadline()).await.map_err(stuck_if_late)
    }

    /// The source of a function that gives an engine the element with the handle in its argument.
    pub(super) fn element_getter() -> String {
        format!("handle => {}.element(handle)", *KEY)
    }

    /// The frame inside the element that `parent` holds as `handle`.
    pub(super) async fn frame_inside(&self, parent: &FrameId, handle: u64) -> Result<Option<FrameId>> {
        let owner = Some(Element::held(parent, handle));
        if let Some((known, _)) = self.frames.lock().unwrap().0.iter().find(|(_, record)| record.owner == owner) {
            return Ok(Some(known.clone()));
        }
        let call = Call {
            frame: parent,
            world: World::Isolated,
            function: &Self::element_getter(),
            argument: &handle.to_string(),
        };
        let child = match self.page.content_frame(call, answer_deadline()).await {
            // The element has left the page since it was seen.
            Err(EngineError::Script(_)) => None,
            other => other.map_err(stuck_if_late)?,
        };
        if let Some(child) = &child {
            self.frames.lock().unwrap().0.entry(child.clone()).or_default().owner = owner;
        }
        Ok(child)
    }

    /// The `iframe` elements between a frame and the top, innermost first.
    pub(super) fn owners_of(&self, frame: &FrameId) -> Vec<Element> {
        let book = self.frames.lock().unwrap();
        let owner = |frame: &FrameId| book.0.get(frame).and_then(|record| record.owner.clone());
        std::iter::successors(owner(frame), |inner| owner(&inner.frame)).collect()
    }

    pub(super) fn frame_numbered(&self, number: u32) -> Option<FrameId> {
        self.frames.lock().unwrap().0.iter().find(|(_, record)| record.number == Some(number)).map(|(id, _)| id.clone())
    }
}

pub fn stuck_if_late(error: EngineError) -> Error {
    match error {
        EngineError::Timeout { .. } => Error::unresponsive(),
        other => other.into(),
    }
}

/// `None` for a child frame that went away, is stuck or can't be entered: the rest of the page is still of use.
pub fn unless_frame_lost<T>(result: Result<T>) -> Result<Option<T>> {
    use EngineError::{DocumentGone, Protocol, Script};
    match result {
        Err(Error {
            kind:
                ErrorKind::Unresponsive
                | ErrorKind::Detached
                | ErrorKind::Engine(DocumentGone | Protocol { .. } | Script(_)),
            ..
        }) => Ok(None),
        other => other.map(Some),
    }
}
