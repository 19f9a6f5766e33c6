//! Mocking requests.

use std::time::Duration;

use serde_json::{Map, Value};

use super::headers::checked_headers;
use crate::{
    session::dev::{self, Answer},
    text::brief,
    tools::prelude::*,
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Route>("route", "Mock requests", DEV,
            "Answer, fail or delay the requests that match a URL pattern, in every tab of the session. The newest route wins."),
    ]
}

const LONGEST_PATTERN: usize = 2000;
const LONGEST_DELAY_MS: u64 = 120_000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Route {
    /// By default add, or list without a url. remove without a url removes all
    action: Option<Action>,
    /// A glob such as **/api/* or *.{png,jpg}. Without a *, any part of the URL
    url: Option<String>,
    /// Only requests with this method
    method: Option<String>,
    /// Answer with this text
    body: Option<String>,
    /// Answer with this status; 200 by default
    status: Option<u32>,
    /// Of the answer. Content type and CORS are filled in
    headers: Map<String, Value>,
    /// Fail as a network error
    abort: bool,
    /// Milliseconds to wait first. Alone, the site then answers
    delay: u64,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Add,
    List,
    Remove,
}

impl Route {
    fn has_mock(&self) -> bool {
        self.body.is_some() || self.status.is_some() || !self.headers.is_empty()
    }

    fn action(&self) -> Action {
        let is_rule = given(&self.url).is_some() || self.has_mock() || self.abort || self.delay > 0;
        self.action.unwrap_or(if is_rule { Action::Add } else { Action::List })
    }

    fn checked(self) -> Result<dev::Route> {
        let Some(pattern) = given(&self.url) else { invalid!("Give the `url` to match, such as **/api/*.") };
        if pattern.len() > LONGEST_PATTERN || self.delay > LONGEST_DELAY_MS {
            invalid!(
                "A route's `url` has at most {LONGEST_PATTERN} characters, and its `delay` is at most {LONGEST_DELAY_MS} ms."
            );
        }
        let answer = match (self.abort, self.has_mock(), self.status.unwrap_or(200)) {
            (true, true, _) => invalid!("Give either `abort`, or an answer with `body`, `status` and `headers`."),
            (true, false, _) => Answer::Abort,
            (false, false, _) if self.delay == 0 => {
                invalid!("Say what happens: give `body`, `status`, `abort` or `delay`.")
            }
            (false, false, _) => Answer::Pass,
            // Engines differ in whether they follow one.
            (false, true, 300..400) => invalid!("A route can't redirect. Answer with the content itself."),
            (false, true, status @ 200..600) => Answer::Mock {
                status: status as u16,
                headers: checked_headers(self.headers)?,
                body: self.body.unwrap_or_default(),
            },
            (false, true, _) => invalid!("`status` is from 200 to 599."),
        };
        dev::Route::new(pattern, given(&self.method), answer, Duration::from_millis(self.delay))
    }
}

impl Operation for Route {
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Network],
        reveals: Anything,
        flow: Step,
        trace: Shown,
        roles: &[("action", Positional), ("url", Positional)],
    };

    fn more_categories(&self) -> &'static [Category] {
        // An answer can be a script, which runs as the site's own.
        if given(&self.body).is_some() { &[Category::Eval] } else { &[] }
    }

    fn only_reads(&self) -> bool {
        matches!(self.action(), Action::List)
    }

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let summary = match self.action() {
            Action::List => return call.page("Routes", &call.session.dev.routes.lock().unwrap().lines(), None),
            Action::Add => {
                self.url.iter().for_each(|pattern| call.session.privacy.note_route(pattern));
                let route = self.checked()?;
                let summary = format!("Added the route {route}. It holds for requests from now on.");
                call.session.add_route(route).await.map(|()| summary)?
            }
            Action::Remove => match (call.session.remove_routes(given(&self.url)).await?, given(&self.url)) {
                (0, Some(url)) => fail!("No route has the url {}. The action list shows them.", brief(url, 300)),
                (count, _) => format!("Routes removed: {count}."),
            },
        };
        Ok(Output::new(summary, Show::Notices))
    }
}
