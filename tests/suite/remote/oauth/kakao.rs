//! A stand-in for Kakao Login, with the answers and errors of its REST API.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinSet};
use warp::{Filter, Reply, http::StatusCode, reply::Response};

use super::harness::form;

pub const APP_KEY: &str = "rest-api-key";
pub const APP_SECRET: &str = "secret-of-the-kakao-app";
/// Past 2^53, where a float would lose its last digit.
pub const ID: i64 = 9_007_199_254_740_993;

type Params = HashMap<String, String>;

pub struct Kakao {
    /// Under the name `localhost`, so that browsers take it for another site.
    pub url: String,
    state: Arc<Mutex<State>>,
    _server: JoinSet<()>,
}

struct State {
    redirect: String,
    /// `/v2/user/me` of whoever logs in next. Null cancels the login.
    user: Value,
    /// By code, and then by token.
    users: HashMap<String, Value>,
    logins: u32,
}

fn answer(status: u16, body: Value) -> Response {
    warp::reply::with_status(warp::reply::json(&body), StatusCode::from_u16(status).unwrap()).into_response()
}

impl State {
    fn authorize(&mut self, params: &Params) -> Response {
        let error = match params.get("scope").map_or("", String::as_str) {
            _ if params["client_id"] != APP_KEY => "KOE101",
            _ if params["redirect_uri"] != self.redirect => "KOE006",
            _ if params["response_type"] != "code" => "KOE202",
            scope if !scope.split(',').all(|item| ["", "profile_nickname", "account_email"].contains(&item)) => {
                "KOE205"
            }
            _ => "",
        };
        if !error.is_empty() {
            return warp::reply::with_status(warp::reply::html(error), StatusCode::BAD_REQUEST).into_response();
        }
        self.logins += 1;
        let code = format!("kakao-secret-{}", self.logins);
        self.users.insert(code.clone(), self.user.clone());
        let outcome = if self.user.is_null() { ("error", "access_denied") } else { ("code", &*code) };
        let back = format!("{}?{}", self.redirect, form(&[outcome, ("state", &params["state"])]));
        warp::reply::with_header(StatusCode::FOUND, "location", back).into_response()
    }

    fn token(&mut self, params: &Params) -> Response {
        let refusal = |status, error, code, text: String| {
            answer(status, json!({ "error": error, "error_description": text, "error_code": code }))
        };
        let code = &params["code"];
        assert_eq!([&params["grant_type"], &params["client_id"]], ["authorization_code", APP_KEY]);
        assert_eq!(params["redirect_uri"], self.redirect);
        if params.get("client_secret").is_none_or(|secret| secret != APP_SECRET) {
            return refusal(401, "invalid_client", "KOE010", "Bad client credentials".into());
        }
        let Some(user) = self.users.remove(code) else {
            return refusal(400, "invalid_grant", "KOE320", format!("authorization code not found for code={code}"));
        };
        let token = format!("{code}-token");
        self.users.insert(format!("Bearer {token}"), user);
        answer(200, json!({ "token_type": "bearer", "access_token": token, "expires_in": 21599, "refresh_token": "r" }))
    }

    fn user(&self, authorization: &str) -> Response {
        match &self.users[authorization] {
            user if user["code"].is_number() => answer(401, json!({ "msg": authorization, "code": user["code"] })),
            user => answer(200, user.clone()),
        }
    }
}

impl Kakao {
    pub async fn start(redirect: String) -> Self {
        let user = json!({ "id": ID, "kakao_account": { "profile": { "nickname": "라이언" } } });
        let state = Arc::new(Mutex::new(State { redirect, user, users: HashMap::new(), logins: 0 }));
        let [a, b, c] = [(); 3].map(|()| state.clone());
        let authorize = warp::path!("oauth" / "authorize").and(warp::query());
        let token = warp::path!("oauth" / "token").and(warp::post()).and(warp::body::form());
        let user = warp::path!("v2" / "user" / "me").and(warp::header("authorization"));
        let routes = (authorize.map(move |params| a.lock().unwrap().authorize(&params)))
            .or(token.map(move |params| b.lock().unwrap().token(&params)))
            .or(user.map(move |authorization: String| c.lock().unwrap().user(&authorization)));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, mut server) = (format!("http://localhost:{}", listener.local_addr().unwrap().port()), JoinSet::new());
        server.spawn(warp::serve(routes).incoming(listener).run());
        Self { url, state, _server: server }
    }

    /// With `{"code": N}`, the request for the user fails with that number.
    pub fn next_is(&self, user: Value) {
        self.state.lock().unwrap().user = user;
    }
}
