//! Checks the Host and Origin headers and the admin token, and limits requests with no token or a wrong one.

use std::{
    collections::{HashMap, HashSet},
    net::IpAddr,
    sync::{Arc, Mutex},
    time::Instant,
};

use governor::{DefaultKeyedRateLimiter, RateLimiter};
use hyper::{StatusCode, header};
use url::Url;

use super::limits::{REQUEST_RATE, too_fast};
use crate::{
    config::{
        remote::Settings,
        token::{AdminToken, Token, UserName},
    },
    timeouts,
    web::{HttpError, Request},
};

/// Only distinct tokens count, so that a client that repeats an old one locks nobody out.
const MAX_WRONG_TOKENS: usize = 20;
const MAX_REMEMBERED: usize = 10_000;

pub struct AccessControl {
    settings: Arc<Settings>,
    anonymous_rate: DefaultKeyedRateLimiter<IpAddr>,
    attempts: Mutex<TokenAttempts>,
}

#[derive(Default)]
struct TokenAttempts {
    /// The wrong tokens from each address, and when the first came.
    wrong: HashMap<IpAddr, (Instant, Vec<Token>)>,
    /// Who has authenticated from where; `None` is the admin. An attacker behind the same gateway can't lock them out.
    authenticated: HashSet<(IpAddr, Option<UserName>)>,
}

impl AccessControl {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self { settings, anonymous_rate: RateLimiter::keyed(REQUEST_RATE), attempts: Mutex::default() }
    }

    pub fn limit_anonymous(&self, request: &Request) -> Result<(), HttpError> {
        self.anonymous_rate.check_key(&request.sender()).map_err(|_| too_fast())
    }

    /// `owner` is whose token the request has, if it is anybody's. A locked address gets the same answer to a right
    /// token as to a wrong one, unless that token's owner has come from there before.
    pub fn record_attempt(&self, request: &Request, owner: Option<Option<UserName>>) -> Result<(), HttpError> {
        let (sender, mut attempts) = (request.sender(), self.attempts.lock().unwrap());
        let entry = owner.map(|owner| (sender, owner));
        if entry.as_ref().is_some_and(|entry| attempts.authenticated.contains(entry)) {
            return Ok(());
        }
        if let Some((since, _)) = attempts.wrong.get(&sender).filter(|(_, wrong)| wrong.len() >= MAX_WRONG_TOKENS) {
            self.limit_anonymous(request)?;
            let message = format!("{MAX_WRONG_TOKENS} wrong tokens came from this address within a minute");
            return Err(HttpError::too_many(message, timeouts::wrong_token_window().saturating_sub(since.elapsed())));
        }
        if let Some(entry) = entry {
            if attempts.authenticated.len() >= MAX_REMEMBERED {
                attempts.authenticated.clear();
            }
            attempts.authenticated.insert(entry);
            return Ok(());
        }
        self.limit_anonymous(request)?;
        let (_, wrong) = attempts.wrong.entry(sender).or_insert_with(|| (Instant::now(), Vec::new()));
        for token in request.tokens().into_iter().map(Token::of) {
            if !wrong.contains(&token) {
                tracing::warn!("a wrong token came from {sender}");
                wrong.push(token);
            }
        }
        Err(HttpError::unauthorized("The token is wrong, or has been revoked"))
    }

    pub fn sweep(&self) {
        self.anonymous_rate.retain_recent();
        self.attempts.lock().unwrap().wrong.retain(|_, (since, _)| since.elapsed() < timeouts::wrong_token_window());
    }

    /// Returns the address that the client used.
    pub fn check_host(&self, request: &Request) -> Result<Url, HttpError> {
        let addressed = request.addressed_to();
        let addressed = addressed.ok_or_else(|| HttpError::bad_request("The Host header is missing or malformed"))?;
        let public = self.settings.public_url.as_ref();
        if public.is_some_and(|public| public.host() != addressed.host() && !engines::is_loopback(&addressed)) {
            return Err(forbidden("The Host header is not that of --public-url"));
        }
        Ok(addressed)
    }

    /// Returns the address that links are built from.
    pub fn check_host_and_origin(&self, request: &Request) -> Result<Url, HttpError> {
        let (addressed, public) = (self.check_host(request)?, self.settings.public_url.as_ref());
        // A proxy that ends TLS need not say so, which leaves the scheme unknown.
        let is_ours = |origin: Url| {
            (origin.host(), origin.port()) == (addressed.host(), addressed.port())
                || public.is_some_and(|public| public.origin() == origin.origin())
        };
        let origin = request.header(header::ORIGIN).and_then(|origin| origin.parse().ok());
        // Our pages send no referrer, which makes the Origin of their forms `null`.
        let is_our_form = request.header("sec-fetch-site") == Some("same-origin");
        if request.headers.contains_key(header::ORIGIN) && !origin.map_or(is_our_form, is_ours) {
            return Err(forbidden("Pages of another Origin may not call this server"));
        }
        Ok(public.cloned().unwrap_or(addressed))
    }

    pub fn require_admin(&self, request: &Request) -> Result<(), HttpError> {
        self.limit_anonymous(request)?;
        match (self.settings.admin_token, &*request.tokens()) {
            (Some(AdminToken::Is(_)), []) => {
                Err(HttpError::unauthorized("Send the admin token, as `Authorization: Bearer TOKEN`"))
            }
            (Some(AdminToken::Is(admin)), tokens) => {
                self.record_attempt(request, tokens.iter().any(|token| Token::of(token) == admin).then_some(None))
            }
            _ if self.settings.is_local() => require_local(request),
            _ => Err(forbidden("This needs the server to have an --admin-token")),
        }
    }
}

pub fn no_token() -> HttpError {
    HttpError::unauthorized("Send a token, as `Authorization: Bearer TOKEN` or `X-API-Key: TOKEN`")
}

fn forbidden(message: &str) -> HttpError {
    HttpError::new(StatusCode::FORBIDDEN, message)
}

pub fn require_local(request: &Request) -> Result<(), HttpError> {
    let message = "Without a token, this is open only to requests made straight to a loopback address";
    request.is_local().then_some(()).ok_or_else(|| forbidden(message))
}
