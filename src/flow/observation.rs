//! What one engine has seen by the time of a comparison.

use std::collections::{BTreeMap, BTreeSet};

use engines::{Headers, Request, Response};
use url::Url;

use super::layout::FoundFault;
use crate::{
    page::{Feature, Survey, snapshot::Line},
    text::{fits_pattern, patterns_among},
};

/// A replay keeps this many distinct errors, and as many requests.
const MOST_REMEMBERED: usize = 2000;

#[derive(Debug, Default)]
pub struct Observation {
    pub engine: &'static str,
    pub survey: Survey,
    /// Each uncaught error since the last comparison, and how often it came. `None` where some may have gone unseen.
    pub errors: Option<BTreeMap<String, usize>>,
    pub requests: Option<RequestLog>,
    pub layout: Vec<FoundFault>,
    pub missing_features: Vec<Feature>,
    pub lines_of_other_runs: usize,
    /// Pixels were to be compared, and the picture ends before the page or element does.
    pub has_cut_picture: bool,
}

/// By method and address, without the query, which is where random numbers go.
#[derive(Clone, Debug, Default)]
pub struct RequestLog {
    /// With the status or the failure.
    pub failed: BTreeMap<String, String>,
    /// Pending, cancelled, unreadable, or failed before the last comparison: no proof that the request works here.
    pub unfinished: BTreeSet<String>,
    /// A request since the last comparison was dropped for the limit.
    has_overflowed: bool,
}

impl RequestLog {
    /// For a comparison. A request that has failed here may still be on its way on another engine, and fail there later.
    /// `None` if some are missing.
    pub fn take(&mut self) -> Option<Self> {
        let taken = self.clone();
        self.unfinished.extend(std::mem::take(&mut self.failed).into_keys());
        (!std::mem::take(&mut self.has_overflowed)).then_some(taken)
    }

    /// Returns a line for a request that failed.
    pub fn note(&mut self, request: &Request, response: Option<&Response>, failure: Option<&str>) -> Option<String> {
        let Request { method, url, .. } = request;
        let address = url.split(['?', '#']).next().unwrap_or_default();
        let file = address.rsplit('/').next().unwrap_or_default();
        // Browsers send these of their own accord, each in its own way.
        if file == "favicon.ico" || file.starts_with("apple-touch-icon") || method == "OPTIONS" {
            return None;
        }
        let key = format!("{method} {address}");
        let cause = match (response, failure) {
            (Some(Response { status: status @ 400.., .. }), _) => Some(format!("HTTP {status}")),
            (Some(response), None) if passes_cors(request, response) => {
                self.unfinished.remove(&key);
                return None;
            }
            (_, failure) => failure.filter(|failure| !is_aborted_or_blocked(failure)).map(String::from),
        };
        if self.failed.len() + self.unfinished.len() < MOST_REMEMBERED {
            match &cause {
                Some(cause) => drop(self.failed.insert(key, cause.clone())),
                None => drop(self.unfinished.insert(key)),
            }
        } else {
            self.has_overflowed = true;
        }
        cause.map(|cause| format!("{method} {url}: {cause}"))
    }
}

/// The page gave the request up, or its own policy forbade it. Only some engines report those at all.
fn is_aborted_or_blocked(failure: &str) -> bool {
    let failure = failure.to_lowercase();
    ["abort", "cancel", "interrupt", "blocked: ", "content security policy"].iter().any(|words| failure.contains(words))
}

/// An engine may report a response as fine though CORS keeps it from the page.
fn passes_cors(request: &Request, response: &Response) -> bool {
    let header = |headers: &Headers, name: &str| {
        headers.iter().find(|(each, _)| each.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim().to_owned())
    };
    let own = Url::parse(&request.url).map(|url| url.origin().ascii_serialization()).ok();
    let requester = header(&request.headers, "origin").filter(|origin| Some(origin) != own.as_ref());
    let allowed = header(&response.headers, "access-control-allow-origin");
    requester.is_none() || allowed == requester || allowed.as_deref() == Some("*")
}

impl Observation {
    pub fn texts(&self) -> Vec<String> {
        self.survey.lines.iter().map(|line| line.text.clone()).collect()
    }

    /// Returns false if there was no room for it.
    pub fn note_error(errors: &mut BTreeMap<String, usize>, text: &str) -> bool {
        let has_room = errors.len() < MOST_REMEMBERED;
        // The browser's own notice that it put off some work, which comes or not by timing.
        if !text.contains("ResizeObserver loop") && has_room {
            *errors.entry(text.to_owned()).or_default() += 1;
        }
        has_room
    }

    /// Drops the lines, errors and requests that fit one of the patterns. Entries without a `*` are only selectors.
    pub fn ignore(&mut self, entries: &[String]) {
        let patterns = patterns_among(entries);
        if patterns.is_empty() {
            return;
        }
        let fits = |text: &str| !text.is_empty() && patterns.iter().any(|pattern| fits_pattern(text, pattern));
        let Survey { lines, ignored, .. } = &mut self.survey;
        let dropped = lines.extract_if(.., |line| Line::name_and_value(&line.text).iter().any(|words| fits(words)));
        ignored.extend(dropped.filter_map(|line| line.area));
        self.errors.iter_mut().for_each(|errors| errors.retain(|text, _| !fits(text)));
        for requests in self.requests.iter_mut() {
            requests.failed.retain(|request, _| !request.split_once(' ').is_some_and(|(_, address)| fits(address)));
        }
    }
}
