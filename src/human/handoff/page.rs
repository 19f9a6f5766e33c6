//! `/view/<code>` and the requests of its script.

use std::sync::Arc;

use askama::Template;
use hyper::{Method, StatusCode};
use serde::Deserialize;
use serde_json::json;
use warp::{Reply, reply::Response};

use super::{HandOff, Outcome, Phase, gestures::Gesture};
use crate::{
    human::request::{LinkRequest, Problem},
    web::Page,
};

#[derive(Template)]
#[template(path = "human/handoff/view.html")]
struct Viewer<'a> {
    page: &'a Page,
    reason: &'a str,
    trusts_urls: bool,
    style: &'static str,
    scripts: [&'static str; 5],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Report {
    /// The last frame that the viewer has drawn.
    seen: Option<u64>,
    #[serde(default)]
    events: Vec<Gesture>,
}

pub async fn answer(hand_off: &Arc<HandOff>, request: &mut LinkRequest) -> Result<Response, Problem> {
    match (request.method.clone(), request.part.as_str()) {
        // Chat apps fetch a link to preview it, so this alone hands nothing over.
        (Method::GET | Method::HEAD, "") => Ok(viewer(hand_off, &request.page())),
        (Method::GET, "events") => {
            let events = warp::sse::reply(warp::sse::keep_alive().stream(hand_off.clone().events()));
            // nginx holds a response back unless told otherwise.
            Ok(warp::reply::with_header(events, "x-accel-buffering", "no").into_response())
        }
        (Method::POST, "input") => take_input(hand_off, request.json().await?).await,
        (Method::POST, "done") => {
            hand_off.done.cancel();
            if hand_off.outcome().await != Outcome::Done {
                return Err(Problem::gone());
            }
            Ok(warp::reply::json(&json!({ "unsaved": *hand_off.unsaved.lock().unwrap() })).into_response())
        }
        _ => Err(Problem::nothing_here()),
    }
}

fn viewer(hand_off: &HandOff, page: &Page) -> Response {
    // The modules share one scope, so their imports have nothing left to do.
    let scripts = [
        include_str!("chooser.js"),
        include_str!("focus.js"),
        include_str!("keyboard.js"),
        include_str!("pointer.js"),
        include_str!("viewer.js"),
    ]
    .map(|script| script.rsplit_once(".js\";\n").map_or(script, |(_, rest)| rest));
    page.respond(&Viewer {
        page,
        reason: &hand_off.reason.lock().unwrap(),
        trusts_urls: hand_off.handle.trusts_urls,
        style: include_str!("viewer.css"),
        scripts,
    })
}

async fn take_input(hand_off: &HandOff, Report { seen, events }: Report) -> Result<Response, Problem> {
    seen.inspect(|frame| hand_off.audience.note_seen(*frame));
    if events.is_empty() {
        return Ok(warp::reply::json(&json!({})).into_response());
    }
    if !hand_off.connect().await {
        return Err(Problem::gone());
    }
    let presses = events.iter().any(|event| matches!(event, Gesture::Down(_)));
    let mut hands = hand_off.hands.lock().await;
    tokio::select! {
        biased;
        _ = hand_off.phase_when(|phase| phase != Phase::Live) => return Err(Problem::gone()),
        result = hand_off.perform(&mut hands, events) => result.map_err(|error| Problem::new(StatusCode::CONFLICT, error.message))?,
    }
    let withheld_form = std::mem::take(&mut hands.withheld_form);
    let choices = hands.drop_down.as_ref().filter(|_| presses).map(|(_, drop_down)| &drop_down.choices);
    Ok(warp::reply::json(&json!({ "choices": choices, "withheldForm": withheld_form })).into_response())
}
