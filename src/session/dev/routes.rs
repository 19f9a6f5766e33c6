//! Rules that answer, fail or hold up requests before they reach the network.

use std::{fmt, time::Duration};

use engines::{Headers, Interception, Paused};

use crate::{
    Result, fail,
    text::{brief, fits_pattern},
};

const MOST_ROUTES: usize = 100;
const MOST_BODY_MEGABYTES: usize = 8;
const MOST_ALTERNATIVES: usize = 64;
/// Tells a mock from the site's own answer, in the log, a HAR and the browser's tools.
pub const MOCK_HEADER: &str = "x-browser-mcp-mock";

#[derive(Clone)]
pub enum Answer {
    Mock {
        status: u16,
        headers: Headers,
        body: String,
    },
    Abort,
    /// The site answers.
    Pass,
}

pub struct Route {
    pub pattern: String,
    /// The pattern with each choice of its braces.
    alternatives: Vec<String>,
    method: Option<String>,
    answer: Answer,
    delay: Duration,
    hits: u64,
}

/// The newest first, which is the order that they are tried in.
#[derive(Default)]
pub struct Routes(Vec<Route>);

impl Route {
    pub fn new(pattern: &str, method: Option<&str>, answer: Answer, delay: Duration) -> Result<Self> {
        let mut alternatives = vec![pattern.to_owned()];
        while let Some(index) = alternatives.iter().position(|pattern| split_at_choice(pattern).is_some()) {
            let pattern = alternatives.swap_remove(index);
            let (start, choices, end) = split_at_choice(&pattern).unwrap_or_default();
            alternatives.extend(choices.split(',').map(|choice| [start, choice, end].concat()));
            if alternatives.len() > MOST_ALTERNATIVES {
                fail!("The braces of a pattern give at most {MOST_ALTERNATIVES} choices.");
            }
        }
        let method = method.map(|method| method.trim().to_uppercase());
        Ok(Self { pattern: pattern.to_owned(), alternatives, method, answer, delay, hits: 0 })
    }

    fn takes(&self, method: &str, url: &str) -> bool {
        let without_query = url.split(['?', '#']).next().unwrap_or(url);
        let fits = |pattern: &String| fits_pattern(url, pattern) || fits_pattern(without_query, pattern);
        let is_method = self.method.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(method));
        is_method && self.alternatives.iter().any(fits)
    }

    fn body_size(&self) -> usize {
        if let Answer::Mock { body, .. } = &self.answer { body.len() } else { 0 }
    }
}

/// `*.{png,jpg}` gives `*.`, `png,jpg` and the empty rest.
fn split_at_choice(pattern: &str) -> Option<(&str, &str, &str)> {
    pattern.match_indices('}').find_map(|(end, _)| {
        let (start, choices) = pattern[..end].rsplit_once('{')?;
        (choices.contains(',') && !choices.contains('}')).then_some((start, choices, &pattern[end + 1..]))
    })
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let method = self.method.as_ref().map(|method| brief(method, 20) + " ").unwrap_or_default();
        write!(f, "{method}{} => ", brief(&self.pattern, 300))?;
        match &self.answer {
            Answer::Mock { status, body, .. } => write!(f, "{status} with {} bytes", body.len())?,
            Answer::Abort => f.write_str("fails")?,
            Answer::Pass => f.write_str("the site answers")?,
        }
        if self.delay.is_zero() { Ok(()) } else { write!(f, " after {} ms", self.delay.as_millis()) }
    }
}

impl Routes {
    /// It replaces one with the same pattern and method.
    pub fn add(&mut self, route: Route) -> Result<()> {
        let stays = |old: &Route| old.pattern != route.pattern || old.method != route.method;
        let staying = || self.0.iter().filter(|old| stays(old));
        if staying().count() >= MOST_ROUTES {
            fail!("A session has at most {MOST_ROUTES} routes. Remove some first.");
        }
        if staying().chain([&route]).map(Route::body_size).sum::<usize>() > MOST_BODY_MEGABYTES << 20 {
            fail!("The bodies of a session's routes take at most {MOST_BODY_MEGABYTES} MB together.");
        }
        self.0.retain(stays);
        self.0.insert(0, route);
        Ok(())
    }

    /// Returns how many went, and how many are left.
    pub fn remove(&mut self, pattern: Option<&str>) -> (usize, usize) {
        let removed = self.0.extract_if(.., |route| pattern.is_none_or(|pattern| route.pattern == pattern)).count();
        (removed, self.0.len())
    }

    pub fn patterns(&self) -> Vec<String> {
        self.0.iter().map(|route| route.pattern.clone()).collect()
    }

    pub fn lines(&self) -> String {
        self.0.iter().map(|route| format!("{route} (requests so far: {})", route.hits)).collect::<Vec<_>>().join("\n")
    }

    pub fn answer(&mut self, request: Paused<'_>) -> Interception {
        let asked_method =
            header(request.headers, "access-control-request-method").filter(|_| request.method == "OPTIONS");
        let method = asked_method.unwrap_or(request.method);
        let Some(route) = self.0.iter_mut().find(|route| route.takes(method, request.url)) else {
            return Interception::Continue;
        };
        let interception = match (route.answer.clone(), asked_method) {
            (Answer::Pass, Some(_)) => return Interception::Continue,
            // The request that follows is the one meant.
            (_, Some(method)) => {
                let asked_headers = header(request.headers, "access-control-request-headers").unwrap_or("*");
                let mut headers = Headers::new();
                fill_in(&mut headers, "access-control-allow-methods", method);
                fill_in(&mut headers, "access-control-allow-headers", asked_headers);
                fill_in(&mut headers, "access-control-max-age", "0");
                return mock(request, 204, headers, String::new());
            }
            (Answer::Mock { status, headers, body }, None) => mock(request, status, headers, body),
            (Answer::Abort, None) => Interception::Abort,
            (Answer::Pass, None) => Interception::Continue,
        };
        route.hits += 1;
        if route.delay.is_zero() { interception } else { Interception::Delayed(route.delay, Box::new(interception)) }
    }
}

pub fn header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(each, _)| each.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

fn fill_in(headers: &mut Headers, name: &str, value: &str) {
    if header(headers, name).is_none() {
        headers.push((name.to_owned(), value.to_owned()));
    }
}

/// Adds what a page needs in order to read the answer, from any origin, and to forget it afterwards.
fn mock(request: Paused<'_>, status: u16, mut headers: Headers, body: String) -> Interception {
    let given = headers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    fill_in(&mut headers, "content-type", &format!("{}; charset=utf-8", media_type(request.url, &body)));
    fill_in(&mut headers, MOCK_HEADER, "1");
    fill_in(&mut headers, "cache-control", "no-store");
    if let Some(origin) = header(request.headers, "origin") {
        fill_in(&mut headers, "access-control-allow-origin", origin);
        fill_in(&mut headers, "access-control-allow-credentials", "true");
        fill_in(&mut headers, "access-control-expose-headers", if given.is_empty() { "*" } else { &given });
    }
    Interception::Fulfill { status, headers, body: body.into() }
}

fn media_type(url: &str, body: &str) -> &'static str {
    let extension = url.split(['?', '#']).next().and_then(|path| path.rsplit_once('.')).map(|(_, extension)| extension);
    match (extension, body.trim_start().chars().next()) {
        (Some("js" | "mjs"), _) => "text/javascript",
        (Some("css"), _) => "text/css",
        (Some("svg"), _) => "image/svg+xml",
        (Some("xml"), _) => "application/xml",
        (Some("csv"), _) => "text/csv",
        (Some("json"), _) | (_, Some('{' | '[')) => "application/json",
        (Some("html"), _) | (_, Some('<')) => "text/html",
        _ => "text/plain",
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn route(pattern: &str) -> Result<Route> {
        Route::new(pattern, None, Answer::Abort, Duration::ZERO)
    }

    #[test]
    fn a_pattern_is_a_glob_or_a_part() {
        let takes = |pattern, url| route(pattern).unwrap().takes("GET", url);
        assert!(takes("**/api/users", "http://a/api/users?page=2"));
        assert!(!takes("**/api/users", "http://a/api/users/2"));
        assert!(takes("/api/", "http://a/api/users"));
        assert!(takes("**/{a,b}/*.{png,jpg}", "http://a/b/c.jpg"));
        assert!(!takes("**/*.{png,jpg}", "http://a/b.gif"));
        assert!(takes("*?q={x}", "http://a/?q={x}"));
        assert!(route(&"{a,b}".repeat(7)).is_err());
    }

    #[test]
    fn routes_are_replaced_and_bounded() {
        let mut routes = Routes::default();
        (0..100).chain([7]).for_each(|number| routes.add(route(&number.to_string()).unwrap()).unwrap());
        assert!(routes.lines().starts_with("7 => fails (requests so far: 0)\n99 "));
        assert!(routes.add(route("more").unwrap()).is_err());
        let huge = Answer::Mock { status: 200, headers: Vec::new(), body: "x".repeat((8 << 20) + 1) };
        assert!(routes.add(Route::new("7", None, huge, Duration::ZERO).unwrap()).is_err());
        assert_eq!([routes.remove(Some("7")), routes.remove(None)], [(1, 99), (99, 0)]);
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn any_braces_are_expanded_or_refused(pattern in "[{},a한*]{0,16}") {
            if let Ok(route) = route(&pattern) {
                prop_assert!(route.alternatives.iter().all(|each| split_at_choice(each).is_none()));
            }
        }
    }
}
