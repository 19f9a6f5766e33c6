use std::collections::BTreeMap;

use engines::{Request, RequestId, ResourceKind, Response};
use proptest::prelude::*;

use super::*;
use crate::{
    flow::RequestLog,
    page::{Survey, SurveyLine},
};

const ENGINES: [&str; 3] = ["a", "b", "c"];

/// A page for each engine, with `|` between its lines.
fn observations(pages: [&str; 3]) -> [Observation; 3] {
    std::array::from_fn(|index| {
        let line = |text: &str| SurveyLine { text: format!("- text: {text}"), ..SurveyLine::default() };
        let survey = Survey { lines: pages[index].split_terminator('|').map(line).collect(), ..Survey::default() };
        let (errors, requests) = (Some(BTreeMap::new()), Some(RequestLog::default()));
        Observation { engine: ENGINES[index], survey, errors, requests, ..Observation::default() }
    })
}

fn request(url: &str) -> Request {
    let (id, headers) = (RequestId(String::new()), vec![("Origin".into(), "http://a".into())]);
    Request { id, frame: None, kind: ResourceKind::Fetch, method: "GET".into(), url: url.into(), headers }
}

fn findings(first: &[Observation; 3], second: &[Observation; 3]) -> Comparison {
    compare(&first.each_ref(), &second.each_ref().map(Some), None)
}

/// The odd engines of each difference.
fn odd(findings: Comparison) -> Vec<String> {
    findings.differences.iter().map(|difference| difference.engines.concat()).collect()
}

#[test]
fn a_second_run_excuses_only_what_it_changes() {
    let cases: [(_, _, &[&str]); 11] = [
        (["at 1:01", "at 1:02", "at 1:03"], ["at 1:07", "at 1:08", "at 1:09"], &[]),
        // A clock of minutes, which turned during the first run.
        (["at 1:01", "at 1:02", "at 1:02"], ["at 1:02", "at 1:02", "at 1:02"], &[]),
        (["heads", "tails", "tails"], ["tails", "tails", "tails"], &[]),
        (["x|p|y", "x|q|r|y", "x|s|t|u|y"], ["x|v|w|y", "x|k|l|y", "x|m|n|o|y"], &[]),
        (["x|done|y", "x|y", "x|done|y"], ["x|done|y", "x|done|y", "x|done|y"], &[]),
        (["x|p|y", "x|q|r|y", "x|s|t|u|y"], ["x|v|y", "x|k|l|y", "x|m|n|o|y"], &[]),
        (["at 1:01", "at NaN", "at 1:03"], ["at 1:07", "at NaN", "at 1:09"], &["b"]),
        (["5 at 1:01", "5 at 1:02", "6 at 1:03"], ["5 at 1:07", "5 at 1:08", "6 at 1:09"], &["c"]),
        (["1:01|Pay", "1:02", "1:03|Pay"], ["1:07|Pay", "1:08", "1:09|Pay"], &["b"]),
        (["x|1:01", "x", "x|1:03"], ["x|1:07", "x", "x|1:09"], &["b"]),
        (["p", "q", "r"], ["p", "q", "r"], &["abc"]),
    ];
    for (first, second, expected) in cases {
        assert_eq!(odd(findings(&observations(first), &observations(second))), expected, "{first:?}, then {second:?}");
    }
}

#[test]
fn elapsed_times_and_the_names_of_zones_need_no_second_run() {
    let differs = |pages| !odd(findings(&observations(pages), &observations(pages))).is_empty();
    let harmless = [
        ["in 7ms, 1 minute ago", "in 12ms, just now", "in 7ms, 2 minutes ago"],
        ["CET: GMT+1 (Central European Time)", "CET: CET (GMT+01:00)", "CET"],
        ["at 9:30 AM KST", "at 9:30 AM GMT+9", "at 9:30 AM Korean Standard Time"],
        ["Asia/Calcutta", "Asia/Kolkata", "Asia/Kolkata"],
    ];
    assert_eq!(harmless.map(differs), [false; 4]);
    let faults = [
        ["GET", "GET", "POST"],
        ["Asia/Baku $1", "Asia/Baku $1", "Asia/Baku $NaN"],
        ["Load Time", "Load Time", "Save Time"],
        ["9:30 UTC", "9:30 UTC", "8:30 UTC"],
    ];
    assert_eq!(faults.map(differs), [true; 4]);
}

#[test]
fn no_engine_is_said_to_be_alone_where_all_three_differ() {
    let found = findings(&observations(["tab 1", "tab 2", "menu"]), &observations(["tab 3", "tab 4", "menu"]));
    assert_eq!(found.differences[0].summary, "On c, the page differs at text: tab 1");
}

#[test]
fn errors_are_counted_whatever_their_words() {
    let with = |errors: [&[&str]; 3]| {
        let mut observations = observations([""; 3]);
        for (observation, texts) in observations.iter_mut().zip(errors) {
            texts.iter().for_each(|text| assert!(Observation::note_error(observation.errors.as_mut().unwrap(), text)));
        }
        observations
    };
    let same = with([&["p", "p"], &["q", "r"], &["s", "s", "s", "ResizeObserver loop completed"]]);
    let extra = with([&["p"], &["q", "new"], &["s"]]);
    assert_eq!(odd(findings(&same, &same)), [""; 0]);
    assert_eq!(odd(findings(&extra, &extra)), ["b"]);
    assert_eq!(odd(findings(&extra, &same)), [""; 0]);
    let spreading = with([&["p"], &["q", "new"], &["s", "flaky"]]);
    assert_eq!(odd(findings(&extra, &spreading)), ["b"]);
    let mut overflowed = with([&["p"], &[], &["s"]]);
    overflowed[1].errors = None;
    assert_eq!(odd(findings(&extra, &overflowed)), ["b"]);
}

#[test]
fn a_second_run_that_sees_another_page_excuses_nothing_in_silence() {
    let page = |date| format!("Your order of tea and cups|will come by ship and road|on {date}|Thank you");
    let (right, wrong, error) = (&*page("Friday"), &*page("Invalid Date"), "Bad Gateway|nginx");
    let first = observations([right, right, wrong]);
    let found = findings(&first, &observations([error, right, wrong]));
    assert!(matches!(&*found.not_checked, [note] if note.contains("on a, where a second run saw another page")));
    assert_eq!(odd(found), ["c"]);
    assert_eq!(findings(&first, &observations([error; 3])).not_checked.len(), 1);
}

#[test]
fn only_a_request_that_is_known_to_fail_on_some_counts() {
    let with = |outcomes: [(Option<u16>, Option<&str>); 3], url: &str| {
        let mut observations = observations([""; 3]);
        for (observation, (status, failure)) in observations.iter_mut().zip(outcomes) {
            let response = status.map(|status| Response { status, headers: Vec::new() });
            observation.requests.as_mut().unwrap().note(&request(url), response.as_ref(), failure);
        }
        odd(findings(&observations, &observations))
    };
    let (fine, absent, pending) = ((Some(200), None), (Some(404), None), (None, None));
    assert_eq!(with([fine, absent, pending], "http://a/x"), ["b"]);
    assert_eq!(with([(None, Some("net::ERR_FAILED")), absent, pending], "http://a/x"), [""; 0]);
    assert_eq!(with([fine, (None, Some("NS_BINDING_ABORTED")), fine], "http://a/x"), [""; 0]);
    let refused = (None, Some("net::ERR_FAILED"));
    assert_eq!(with([refused, fine, refused], "http://a/x"), ["ac"]);
    assert_eq!(with([refused, fine, refused], "http://without-cors/x"), [""; 0]);
    assert_eq!(with([fine, absent, fine], "http://a/favicon.ico?2"), [""; 0]);
}

#[test]
fn a_log_that_had_no_room_for_a_request_is_no_proof() {
    let mut log = RequestLog::default();
    let mut fail = |numbers: std::ops::Range<u32>| {
        for number in numbers {
            log.note(&request(&format!("http://a/{number}")), None, Some("net::ERR_FAILED"));
        }
        log.take().map(|taken| taken.failed.len())
    };
    assert_eq!([fail(0..2000), fail(2000..2001)], [Some(2000), None]);
}

#[test]
fn what_a_route_cannot_observe_is_not_checked() {
    let mut observations = observations(["x"; 3]);
    (observations[2].errors, observations[2].requests) = (None, None);
    observations[..2]
        .iter_mut()
        .for_each(|observation| assert!(Observation::note_error(observation.errors.as_mut().unwrap(), "p")));
    let found = findings(&observations, &observations);
    assert!(found.differences.is_empty());
    assert!(matches!(&*found.not_checked, [errors, requests]
        if errors.starts_with("uncaught errors on c,") && requests.starts_with("requests on c,")));
    observations[0].survey.has_gaps = true;
    assert_eq!(findings(&observations, &observations).not_checked[2], "a frame or page on a that could not be read");
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_steady_difference_is_always_found_and_pinned(usual in "([pqr]\\|){0,8}", other in "([pqr]\\|){0,8}", at in 0usize..3) {
        let observations = observations(std::array::from_fn(|index| if index == at { &*other } else { &*usual }));
        let odd = odd(findings(&observations, &observations));
        prop_assert_eq!(odd.is_empty(), usual == other);
        prop_assert!(odd.iter().all(|engine| engine == ENGINES[at]));
    }
}
