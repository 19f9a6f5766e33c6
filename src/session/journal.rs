//! A session's console and network logs. They are bounded, and count what they drop.

use std::collections::VecDeque;

use engines::{ConsoleLevel, PageId, Request, RequestId, Response};

use crate::page::text::{brief, shorten};

const MOST_ENTRIES: usize = 1000;
const LONGEST_MESSAGE: usize = 2000;
const LONGEST_URL: usize = 2000;

#[derive(Debug)]
pub struct Log<T> {
    pub entries: VecDeque<T>,
    pub dropped: usize,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), dropped: 0 }
    }
}

impl<T> Log<T> {
    fn push(&mut self, entry: T) {
        if self.entries.len() == MOST_ENTRIES {
            self.entries.pop_front();
            self.dropped += 1;
        }
        self.entries.push_back(entry);
    }

    /// One line for each entry that `describe` takes, after a count of those that are lost.
    pub fn lines(&self, describe: impl Fn(&T) -> Option<String>) -> String {
        let lost = (self.dropped > 0)
            .then(|| format!("({} older entries were dropped; the log keeps {MOST_ENTRIES}.)", self.dropped));
        lost.into_iter().chain(self.entries.iter().filter_map(describe)).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Debug)]
pub struct Message {
    pub level: ConsoleLevel,
    pub uncaught: bool,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    /// What the agent calls it.
    pub number: u32,
    pub page: PageId,
    pub request: Request,
    pub response: Option<Response>,
    pub failure: Option<String>,
}

impl Exchange {
    pub fn summary(&self) -> String {
        let outcome = match (&self.response, &self.failure) {
            (Some(response), None) => response.status.to_string(),
            (Some(response), Some(failure)) => format!("{}, then failed: {}", response.status, brief(failure, 200)),
            (None, Some(failure)) => format!("failed: {}", brief(failure, 200)),
            (None, None) => "pending".into(),
        };
        let Request { method, url, kind, .. } = &self.request;
        format!(
            "[{}] {} {} => {outcome} ({})",
            self.number,
            brief(method, 20),
            brief(url, 300),
            format!("{kind:?}").to_lowercase()
        )
    }
}

#[derive(Debug, Default)]
pub struct Journal {
    pub console: Log<Message>,
    pub network: Log<Exchange>,
    /// Uncaught errors since the console was cleared, dropped ones too, and the first of them.
    pub uncaught: Option<(usize, String)>,
    requests_seen: u32,
}

impl Journal {
    pub fn log(&mut self, level: ConsoleLevel, uncaught: bool, text: &str) {
        let text = shorten(text, LONGEST_MESSAGE);
        if uncaught {
            self.uncaught.get_or_insert_with(|| (0, text.clone())).0 += 1;
        }
        self.console.push(Message { level, uncaught, text });
    }

    pub fn clear_console(&mut self) {
        (self.console, self.uncaught) = Default::default();
    }

    pub fn log_request(&mut self, page: &PageId, request: &Request) {
        self.requests_seen += 1;
        let request = Request { url: shorten(&request.url, LONGEST_URL), ..request.clone() };
        self.network.push(Exchange {
            number: self.requests_seen,
            page: page.clone(),
            request,
            response: None,
            failure: None,
        });
    }

    pub fn exchange(&mut self, id: &RequestId) -> Option<&mut Exchange> {
        self.network.entries.iter_mut().rev().find(|exchange| exchange.request.id == *id)
    }
}
