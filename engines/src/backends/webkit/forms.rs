//! The forms that a page has sent, and the answers that are kept for them.

use std::{
    collections::{HashMap, VecDeque},
    time::Instant,
};

use crate::{FrameId, Headers, Response};

/// As many as WebKit has entries in its history.
pub const MOST_ADDRESSES: usize = 100;

const KEPT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Forms {
    pub addresses: VecDeque<String>,
    pub has_seen_request: bool,
    /// When the page last stepped in history, reloaded or got a new document. Only a later submission is a new one.
    pub last_move: Option<Instant>,
    pub reload: Option<Reload>,
    /// By the inspector's id.
    pub running: HashMap<String, Running>,
    pub answers: VecDeque<(Form, Option<Answer>)>,
}

/// A reload of ours that is under way.
#[derive(Clone, Copy, PartialEq)]
pub enum Reload {
    Plain,
    MayResend,
    /// It would have sent a form.
    Refused,
}

#[derive(Clone, PartialEq)]
pub struct Form {
    pub url: String,
    pub data: Option<String>,
}

pub struct Running {
    pub form: Form,
    pub frame: FrameId,
    pub is_repeat: bool,
    pub response: Option<Response>,
}

#[derive(Clone)]
pub struct Answer {
    pub headers: Headers,
    pub text: String,
}

impl Forms {
    /// Nothing tells which entry of the history a request is for, so a form that got two answers has none.
    pub fn keep(&mut self, form: Form, answer: Option<Answer>) {
        match self.answers.iter_mut().find(|(known, _)| *known == form) {
            Some((_, kept)) => drop(kept.take_if(|kept| answer.is_none_or(|answer| answer.text != kept.text))),
            None => self.answers.push_back((form, answer)),
        }
        let size = |(form, answer): &(Form, Option<Answer>)| {
            form.data.as_ref().map_or(0, String::len) + answer.as_ref().map_or(0, |answer| answer.text.len())
        };
        while self.answers.len() > MOST_ADDRESSES || self.answers.iter().map(size).sum::<usize>() > KEPT_BYTES {
            self.answers.pop_front();
        }
    }
}
