//! Who may come in: the Host and Origin checks, tokens, and the limits on those who have none.

use std::{
    collections::{HashMap, HashSet},
    net::IpAddr,
    num::NonZeroU32,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use hyper::{StatusCode, header};
use url::Url;

use super::{
    Server, oauth,
    request::{Refusal, Request},
    users::User,
};
use crate::{
    config::remote::{AdminToken, Token, UserName},
    timeouts,
};

const REQUESTS_A_SECOND: NonZeroU32 = NonZeroU32::new(50).unwrap();
const REQUEST_BURST: NonZeroU32 = NonZeroU32::new(200).unwrap();
/// Of each user, and of each address without a token.
pub const REQUEST_RATE: Quota = Quota::per_second(REQUESTS_A_SECOND).allow_burst(REQUEST_BURST);

/// Different ones, so that a client that repeats an old token locks nobody out.
const MOST_WRONG_TOKENS: usize = 20;
const MOST_REMEMBERED: usize = 10_000;

pub struct Gate {
    strangers: DefaultKeyedRateLimiter<IpAddr>,
    guesses: Mutex<Guesses>,
}

#[derive(Default)]
struct Guesses {
    wrong: HashMap<IpAddr, (Instant, Vec<Token>)>,
    /// Who has come in from where; `None` is the admin. A guesser behind the same gateway does not lock them out.
    proven: HashSet<(IpAddr, Option<UserName>)>,
}

impl Default for Gate {
    fn default() -> Self {
        Self { strangers: RateLimiter::keyed(REQUEST_RATE), guesses: Mutex::default() }
    }
}

impl Gate {
    pub fn limit_stranger(&self, request: &Request) -> Result<(), Refusal> {
        self.strangers.check_key(&request.sender()).map_err(|_| too_fast())
    }

    /// `owner` is whose token the request has, if it is anybody's. A locked address gets the same answer to a right
    /// token as to a wrong one, unless that token's owner has come from there before.
    fn judge(&self, request: &Request, owner: Option<Option<UserName>>) -> Result<(), Refusal> {
        let (sender, mut guesses) = (request.sender(), self.guesses.lock().unwrap());
        let entry = owner.map(|owner| (sender, owner));
        if entry.as_ref().is_some_and(|entry| guesses.proven.contains(entry)) {
            return Ok(());
        }
        if let Some((since, _)) = guesses.wrong.get(&sender).filter(|(_, wrong)| wrong.len() >= MOST_WRONG_TOKENS) {
            self.limit_stranger(request)?;
            let message = format!("{MOST_WRONG_TOKENS} wrong tokens came from this address within a minute");
            return Err(Refusal::too_many(message, timeouts::wrong_token_window().saturating_sub(since.elapsed())));
        }
        if let Some(entry) = entry {
            if guesses.proven.len() >= MOST_REMEMBERED {
                guesses.proven.clear();
            }
            guesses.proven.insert(entry);
            return Ok(());
        }
        self.limit_stranger(request)?;
        let (_, wrong) = guesses.wrong.entry(sender).or_insert_with(|| (Instant::now(), Vec::new()));
        for token in request.tokens().into_iter().map(Token::of) {
            if !wrong.contains(&token) {
                tracing::warn!("a wrong token came from {sender}");
                wrong.push(token);
            }
        }
        Err(Refusal::unauthorized("The token is wrong, or has been revoked"))
    }

    pub fn sweep(&self) {
        self.strangers.retain_recent();
        self.guesses.lock().unwrap().wrong.retain(|_, (since, _)| since.elapsed() < timeouts::wrong_token_window());
    }
}

pub fn too_fast() -> Refusal {
    let message =
        format!("Too many requests: the limit is {REQUESTS_A_SECOND} a second, after a burst of {REQUEST_BURST}");
    Refusal::too_many(message, Duration::ZERO)
}

pub fn no_token() -> Refusal {
    Refusal::unauthorized("Send a token, as `Authorization: Bearer TOKEN` or `X-API-Key: TOKEN`")
}

fn forbidden(message: &str) -> Refusal {
    Refusal::new(StatusCode::FORBIDDEN, message)
}

impl Server {
    /// Returns the address that the client used.
    pub(super) fn check_host(&self, request: &Request) -> Result<Url, Refusal> {
        let addressed = request.addressed_to();
        let addressed = addressed
            .ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "The Host header is missing or malformed"))?;
        let public = self.settings.public_url.as_ref();
        if public.is_some_and(|public| public.host() != addressed.host() && !engines::is_loopback(&addressed)) {
            return Err(forbidden("The Host header is not that of --public-url"));
        }
        Ok(addressed)
    }

    /// Returns the address that links are built from.
    pub(super) fn check_host_and_origin(&self, request: &Request) -> Result<Url, Refusal> {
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

    /// `None` if the request has no token and needs one.
    pub(super) fn identify(&self, request: &Request) -> Result<Option<Arc<User>>, Refusal> {
        let name = match &*request.tokens() {
            [] if self.settings.allow_unauthenticated => Some(require_local(request).map(|()| UserName::local())?),
            [] => self.gate.limit_stranger(request).map(|()| None)?,
            tokens => self.owner_of(tokens, request)?,
        };
        name.map(|name| self.users.get(name)).transpose()
    }

    /// Login's tokens can't be guessed, and expire in the normal course of things, so none counts as a guess. Many
    /// people's come from one address of a chat service.
    fn owner_of(&self, tokens: &[&str], request: &Request) -> Result<Option<UserName>, Refusal> {
        if let Some(login) = &self.login {
            if let Some(token) = tokens.iter().find(|token| oauth::is_access_token(token))
                && let Some(name) = login.user_of(token)?
            {
                return Ok(Some(name));
            }
            if tokens.iter().all(|token| oauth::is_access_token(token)) {
                self.gate.limit_stranger(request)?;
                return Err(Refusal::unauthorized("The token has expired, or its login has ended"));
            }
        }
        let name = tokens.iter().find_map(|token| self.tokens.user_of(Token::of(token)));
        self.gate.judge(request, name.clone().map(Some)).map(|()| name)
    }

    pub(super) fn require_admin(&self, request: &Request) -> Result<(), Refusal> {
        self.gate.limit_stranger(request)?;
        match (self.settings.admin_token, &*request.tokens()) {
            (Some(AdminToken::Is(_)), []) => {
                Err(Refusal::unauthorized("Send the admin token, as `Authorization: Bearer TOKEN`"))
            }
            (Some(AdminToken::Is(admin)), tokens) => {
                self.gate.judge(request, tokens.iter().any(|token| Token::of(token) == admin).then_some(None))
            }
            _ if self.settings.is_local() => require_local(request),
            _ => Err(forbidden("This needs the server to have an --admin-token")),
        }
    }
}

fn require_local(request: &Request) -> Result<(), Refusal> {
    let message = "Without a token, this is open only to requests made straight to a loopback address";
    request.is_local().then_some(()).ok_or_else(|| forbidden(message))
}
