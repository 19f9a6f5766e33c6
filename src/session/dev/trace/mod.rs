//! A recording of a session: its steps with a picture of each, its console and its requests.
//!
//! It is held as it came, and secrets are taken out as it is written, since a password may show before it is known to
//! be one. So nothing here is ever cut short, which could hide half of one from that search: it is kept or left out.

mod har;
mod html;
mod scrub;
mod unstopped;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use engines::{
    Bodies, ConsoleLevel, Deadline, EngineKind, Headers, PageEvent, Request, RequestId, ResourceKind, Response,
};
use tokio::task::JoinSet;

use self::scrub::{Scrubber, learn_passwords};
pub use self::unstopped::default_path;
use super::DevState;
use crate::{
    error::{Error, Result},
    page::{Format, Picture, Secrets, Tab},
    session::{Privacy, Session},
    timeouts,
};

const MOST_STEPS: usize = 1000;
const MOST_REQUESTS: usize = 5000;
const MOST_MESSAGES: usize = 5000;
const LONGEST_TEXT: usize = 10_000;
const LARGEST_BODY: usize = 256 << 10;
const MOST_PICTURE_BYTES: usize = 24 << 20;
/// Of bodies, and again of all other text.
const MOST_TEXT_BYTES: usize = 8 << 20;
/// A larger PNG is stored as a JPEG.
const LARGEST_PNG: usize = 100 << 10;

pub struct Recording {
    engine: EngineKind,
    began: (Instant, SystemTime),
    steps: Vec<Step>,
    pictures: Vec<Picture>,
    messages: Vec<Message>,
    exchanges: Vec<Exchange>,
    unfinished: HashMap<RequestId, usize>,
    reading_bodies: JoinSet<()>,
    picture_bytes: usize,
    body_bytes: usize,
    text_bytes: usize,
    /// Steps, messages and requests that came past a limit.
    left_out: usize,
}

pub struct Step {
    pub tool: String,
    pub arguments: String,
    pub outcome: String,
    pub failed: bool,
    pub began: Instant,
    pub took: Duration,
    pub observation: Observation,
}

/// The page after a step.
pub struct Observation {
    pub may_have_password_field: bool,
    /// A person worked in this document, so nothing of the step may be kept but its name.
    pub is_private: bool,
    url: String,
    /// An index into the recording's pictures, or why there is none.
    picture: Result<usize, &'static str>,
}

struct Message {
    at: Instant,
    level: &'static str,
    text: String,
}

struct Exchange {
    request: Request,
    response: Option<Response>,
    failure: Option<String>,
    sent: Instant,
    answered: Option<Instant>,
    ended: Option<Instant>,
    /// The vault filled a login on its site, or on that of its page.
    is_confidential: bool,
    request_body: Option<String>,
    response_body: Option<String>,
}

/// A recording, written out.
pub struct Files {
    pub html: String,
    pub har: String,
    /// What they hold, in a few words.
    pub contents: String,
}

fn whole_or_none(text: &str) -> String {
    if text.len() <= LONGEST_TEXT { text.to_owned() } else { format!("({} bytes, left out)", text.len()) }
}

fn bounded(headers: &Headers) -> Headers {
    headers.iter().map(|(name, value)| (whole_or_none(name), whole_or_none(value))).collect()
}

fn size_of(headers: &Headers) -> usize {
    headers.iter().map(|(name, value)| name.len() + value.len()).sum()
}

/// Takes `size` from what is left of `most`, if it is there.
fn spend(spent: &mut usize, size: usize, most: usize) -> bool {
    let fits = *spent + size <= most;
    *spent += if fits { size } else { 0 };
    fits
}

impl Recording {
    pub fn new(engine: EngineKind) -> Self {
        Self {
            engine,
            began: (Instant::now(), SystemTime::now()),
            steps: Vec::new(),
            pictures: Vec::new(),
            messages: Vec::new(),
            exchanges: Vec::new(),
            unfinished: HashMap::new(),
            reading_bodies: JoinSet::new(),
            picture_bytes: 0,
            body_bytes: 0,
            text_bytes: 0,
            left_out: 0,
        }
    }

    fn has_room(&mut self, is_below_count: bool, size: usize) -> bool {
        let has_room = is_below_count && spend(&mut self.text_bytes, size, MOST_TEXT_BYTES);
        self.left_out += usize::from(!has_room);
        has_room
    }

    fn add_message(&mut self, level: &'static str, text: &str) {
        let text = whole_or_none(text);
        if self.has_room(self.messages.len() < MOST_MESSAGES, text.len()) {
            self.messages.push(Message { at: Instant::now(), level, text });
        }
    }

    fn add_request(&mut self, request: &Request, is_confidential: bool) {
        let url = match request.url.split_once('?') {
            Some((start, _)) if request.url.len() > LONGEST_TEXT => start.to_owned(),
            _ => request.url.clone(),
        };
        let request = Request { url, headers: bounded(&request.headers), ..request.clone() };
        let size = request.url.len() + request.method.len() + size_of(&request.headers);
        if self.has_room(self.exchanges.len() < MOST_REQUESTS, size) {
            self.unfinished.insert(request.id.clone(), self.exchanges.len());
            let (response, failure, answered, ended, request_body, response_body) = Default::default();
            let sent = Instant::now();
            self.exchanges.push(Exchange {
                request,
                response,
                failure,
                sent,
                answered,
                ended,
                is_confidential,
                request_body,
                response_body,
            });
        }
    }

    fn add_response(&mut self, id: &RequestId, response: &Response) {
        let Some(&index) = self.unfinished.get(id) else { return };
        let mut headers = bounded(&response.headers);
        if !spend(&mut self.text_bytes, size_of(&headers), MOST_TEXT_BYTES) {
            headers.clear();
        }
        let exchange = &mut self.exchanges[index];
        (exchange.response, exchange.answered) =
            (Some(Response { status: response.status, headers }), Some(Instant::now()));
    }

    fn add_bodies(&mut self, index: usize, request: Option<String>, response: Option<String>) {
        let mut keep = |body: Option<String>| {
            body.filter(|body| body.len() <= LARGEST_BODY && spend(&mut self.body_bytes, body.len(), MOST_TEXT_BYTES))
        };
        if let Some(exchange) = self.exchanges.get_mut(index) {
            // For a request with no answer, a browser may give its own error page.
            let response = response.filter(|_| exchange.response.is_some());
            (exchange.request_body, exchange.response_body) = (keep(request), keep(response));
        }
    }

    fn add_picture(&mut self, picture: Picture) -> Result<usize, &'static str> {
        if let Some(same) = self.pictures.iter().rposition(|known| known.bytes == picture.bytes) {
            return Ok(same);
        }
        if !spend(&mut self.picture_bytes, picture.bytes.len(), MOST_PICTURE_BYTES) {
            return Err("The trace has no room for more pictures.");
        }
        self.pictures.push(picture);
        Ok(self.pictures.len() - 1)
    }

    fn write(&self, scrubber: &Scrubber) -> Result<Files> {
        let entries: Vec<_> = self.exchanges.iter().map(|exchange| har::Entry::of(exchange, self, scrubber)).collect();
        let mut contents = format!(
            "steps: {}, requests: {}, console messages: {}",
            self.steps.len(),
            entries.len(),
            self.messages.len()
        );
        if self.left_out > 0 {
            contents += &format!(", left out past the limits: {}", self.left_out);
        }
        let html = html::write(self, &entries, &contents, scrubber).map_err(Error::failed)?;
        Ok(Files { html, har: har::write(self.engine, &entries), contents })
    }
}

impl DevState {
    pub fn is_recording(&self) -> bool {
        self.recording.lock().unwrap().is_some()
    }

    fn with_recording<T>(&self, work: impl FnOnce(&mut Recording) -> T) -> Option<T> {
        self.recording.lock().unwrap().as_mut().map(work)
    }

    pub fn add_step(&self, step: Step) {
        learn_passwords(&step.arguments, &self.passwords);
        let step = Step { arguments: whole_or_none(&step.arguments), outcome: whole_or_none(&step.outcome), ..step };
        let size = step.arguments.len() + step.outcome.len() + step.observation.url.len();
        self.with_recording(|recording| {
            if recording.has_room(recording.steps.len() < MOST_STEPS, size) {
                recording.steps.push(step);
            }
        });
    }

    pub(super) fn record(self: &Arc<Self>, tab: &Arc<Tab>, event: &PageEvent, privacy: &Privacy) {
        self.with_recording(|recording| match event {
            PageEvent::Console { level, text } => {
                let level = match level {
                    ConsoleLevel::Debug => "debug",
                    ConsoleLevel::Info => "info",
                    ConsoleLevel::Warning => "warning",
                    ConsoleLevel::Error => "error",
                };
                recording.add_message(level, text);
            }
            PageEvent::UncaughtError { text, place: None } => recording.add_message("uncaught", text),
            PageEvent::UncaughtError { text, place: Some(place) } => {
                recording.add_message("uncaught", &format!("{text}\nat {place}"))
            }
            PageEvent::Request(request) => {
                learn_passwords(&request.url, &self.passwords);
                recording.add_request(request, privacy.was_filled(&request.url) || privacy.was_filled(&tab.url()));
            }
            PageEvent::Response(id, response) => recording.add_response(id, response),
            PageEvent::RequestEnded { id, failure } => {
                let Some(index) = recording.unfinished.remove(id) else { return };
                let exchange = &mut recording.exchanges[index];
                (exchange.ended, exchange.failure) = (Some(Instant::now()), failure.as_deref().map(whole_or_none));
                let is_data = matches!(exchange.request.kind, ResourceKind::Document | ResourceKind::Fetch);
                if (is_data || exchange.request.method != "GET") && !exchange.is_confidential {
                    while recording.reading_bodies.try_join_next().is_some() {}
                    recording.reading_bodies.spawn(self.clone().read_bodies(tab.clone(), id.clone(), index));
                }
            }
            _ => {}
        });
    }

    /// At once, since a browser forgets them with their document.
    async fn read_bodies(self: Arc<Self>, tab: Arc<Tab>, id: RequestId, index: usize) {
        let Bodies { request, response } =
            tab.page.bodies(&id, Deadline::after(timeouts::trace_page())).await.unwrap_or_default();
        let [request, response] = [request, response].map(|body| String::from_utf8(body?).ok());
        request
            .iter()
            .filter(|body| body.len() <= LARGEST_BODY)
            .for_each(|body| learn_passwords(body, &self.passwords));
        self.with_recording(|recording| recording.add_bodies(index, request, response));
    }

    /// Writes out all that there is so far. The recording goes on.
    pub async fn write_trace(self: Arc<Self>, vault: Secrets) -> Result<Option<Files>> {
        let Some(reading) = self.with_recording(|recording| std::mem::take(&mut recording.reading_bodies)) else {
            return Ok(None);
        };
        reading.join_all().await;
        let write = move || {
            // Taken out for the while, since the browser's events would wait for its lock.
            let recording = self.recording.lock().unwrap().take()?;
            let files = recording.write(&Scrubber([vault, self.passwords.as_secrets()]));
            *self.recording.lock().unwrap() = Some(recording);
            Some(files)
        };
        tokio::task::spawn_blocking(write).await.map_err(Error::failed)?.transpose()
    }
}

impl Session {
    /// Looks at the current tab for the recording. Whatever is wrong with the page, it ends soon and changes nothing.
    pub async fn observation(&self) -> Observation {
        let without =
            |why, url, is_private| Observation { may_have_password_field: true, is_private, url, picture: Err(why) };
        let current = self.running().and_then(|window| Some((window, window.tabs().current()?)));
        let Some((window, tab)) = current else { return without("No tab is open.", String::new(), false) };
        if self.privacy.is_handed_over() || self.dev.was_handed_over(&tab) {
            return without("Nothing is recorded of a page that was handed to a person.", String::new(), true);
        }
        let without = |why| without(why, whole_or_none(&tab.url()), false);
        if !self.privacy.may_record() {
            return without("No picture: the page holds a saved login or a person's password.");
        }
        let glimpse = tokio::select! {
            biased;
            () = window.until(|tabs| tabs.with_dialog().is_some()) => return without("No picture: a dialog is open."),
            glimpse = tokio::time::timeout(timeouts::trace_page(), tab.glimpse()) => glimpse,
        };
        let Ok(Ok(glimpse)) = glimpse else { return without("No picture: the page did not answer.") };
        let Some(picture) = glimpse.picture.filter(|_| self.privacy.may_record()) else {
            return without("No picture: the page shows a password or a saved login.");
        };
        let format = if picture.bytes.len() > LARGEST_PNG { Format::Jpeg { quality: 70 } } else { Format::Png };
        let Ok(Ok(picture)) = tokio::task::spawn_blocking(move || picture.for_inline(format)).await else {
            return without("No picture: it could not be encoded.");
        };
        let picture = self.dev.with_recording(|recording| recording.add_picture(picture)).unwrap_or(Err(""));
        Observation { may_have_password_field: glimpse.has_password_field, picture, ..without("") }
    }
}
