//! The three ways in which a client is known.

use std::{fs, path::Path, process::Stdio};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::harness::*;
use crate::support::run_with_time_limit;

#[test]
fn a_registration_is_checked_and_stays_text() {
    run_with_time_limit(async {
        let setup = Setup::start(&[]).await;
        for (metadata, error) in [
            (json!("text"), "invalid_client_metadata"),
            (json!({ "redirect_uris": [REDIRECT], "grant_types": ["implicit"] }), "invalid_client_metadata"),
            (json!({ "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "tls" }), "invalid_client_metadata"),
            (json!({}), "invalid_redirect_uri"),
            (json!({ "redirect_uris": ["http://other.test/"] }), "invalid_redirect_uri"),
            (json!({ "redirect_uris": ["javascript:alert(1)"] }), "invalid_redirect_uri"),
            (json!({ "redirect_uris": vec![REDIRECT; 21] }), "invalid_redirect_uri"),
        ] {
            assert_eq!(setup.register(metadata).await.is(400).json()["error"], error);
        }

        let redirects = [REDIRECT, "https://other.test/*", "editor://mcp/callback?window=1"];
        let metadata = json!({ "client_id": "mine", "client_name": "<b>\u{202e}App", "redirect_uris": redirects });
        let client = setup.register(metadata).await.is(201).json();
        let (app, mut visitor) = (setup.app_called(text(&client["client_id"])), Visitor::default());
        assert_ne!(app.id, "mine");
        visitor.open(&app.login_url(&[])).await.has("&#60;b&#62; App").has("nobody has checked").has("127.0.0.1:1");
        visitor.open(&app.login_url(&[("redirect_uri", "https://other.test/a")])).await.is(400);
        visitor.open(&app.login_url(&[("redirect_uri", "")])).await.is(400);
        let without_pkce = visitor.open(&app.login_url(&[("code_challenge", "")])).await;
        assert_eq!(param(without_pkce.header("location"), "error"), "invalid_request");
        assert!(
            app.outcome(&[("redirect_uri", redirects[2])]).await.starts_with("editor://mcp/callback?window=1&code=")
        );

        let code = app.code().await;
        app.redeem(&code, &[]).await.is(401).has("invalid_client");
        app.redeem(&code, &[("client_secret", text(&client["client_secret"]))]).await.is(200);
        setup.app_called("unknown").redeem(&code, &[]).await.is(401).has("invalid_client");
    });
}

#[test]
fn a_gateway_with_a_secret_needs_no_pkce() {
    run_with_time_limit(async {
        let (secret, redirect) = ("a+secret/of%20the=gateway", "https://gateway.test/mcps/3/authorize/oauth:callback");
        let clients =
            format!("gateway:{secret}:https://gateway.test/mcps/*|{REDIRECT}; public::{REDIRECT};new:{secret}");
        let setup = Setup::start(&["--oauth-clients", &clients]).await;
        let (gateway, mut visitor) = (setup.app_called("gateway"), Visitor::default());
        let plain = [("redirect_uri", redirect), ("code_challenge", ""), ("code_challenge_method", "")];
        let code = async || param(&gateway.outcome(&plain).await, "code");
        let exchange = async |code: &str, secret: &str, more: Pairs<'_>| {
            let basic = format!("Authorization: Basic {}", BASE64_STANDARD.encode(format!("gateway:{secret}")));
            let body = form(&[&[("grant_type", "authorization_code"), ("code", code)], more].concat());
            setup.send("POST", "/token", &[FORM, &basic], &body).await
        };

        let (first, to_it) = (code().await, [("redirect_uri", redirect)]);
        assert!(exchange(&first, "wrong", &to_it).await.is(401).header("www-authenticate").starts_with("Basic"));
        gateway.redeem(&first, &[to_it[0], ("code_verifier", "")]).await.is(401);
        let tokens = exchange(&first, secret, &to_it).await.is(200).json();
        exchange(&code().await, &form(&[(secret, "")]).replace('=', ""), &to_it).await.is(200);
        gateway.redeem(&code().await, &[to_it[0], ("code_verifier", ""), ("client_secret", secret)]).await.is(200);
        exchange(&code().await, secret, &[]).await.is(400).has("redirect_uri");
        // A verifier shows that the challenge was stripped on the way.
        exchange(&code().await, secret, &[to_it[0], ("code_verifier", VERIFIER)]).await.is(400).has("code_verifier");
        let lite = setup.client("/mcp/lite", &[&bearer(text(&tokens["access_token"]))]);
        lite.call("close", json!({})).await;

        visitor.open(&gateway.login_url(&[("redirect_uri", "https://gateway.test/mcps/../other")])).await.is(400);
        visitor.open(&setup.app_called("new").login_url(&plain)).await.is(400);
        assert_eq!(setup.logged_after("the client new has no redirect ").await, redirect);
        let public = visitor.open(&setup.app_called("public").login_url(&plain[1..])).await;
        assert_eq!(param(public.header("location"), "error"), "invalid_request");
        let options = json!({ "client": { "client_id": "gateway", "client_secret": secret } });
        visitor.help_sdk(&format!("{}/mcp/lite", setup.url), options, "kakao").await;

        assert_eq!(setup.restart_with(&[]).await.status_with(&tokens).await, 401);
    });
}

/// Serves each file of the folder as a whole HTTP response. Returns its host and port.
async fn https_site(folder: &Path) -> (Child, String) {
    let openssl = |arguments: String| {
        let mut command = Command::new("openssl");
        command.args(arguments.split_whitespace()).current_dir(folder).kill_on_drop(true);
        command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    };
    let make_keys = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=127.0.0.1 -keyout key.pem \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -out {TRUSTED_CERTIFICATE}"
    );
    assert!(openssl(make_keys).wait().await.unwrap().success());
    let mut site = openssl(format!("s_server -HTTP -accept 127.0.0.1:0 -key key.pem -cert {TRUSTED_CERTIFICATE}"));
    let mut lines = BufReader::new(site.stdout.as_mut().unwrap()).lines();
    loop {
        if let Some(address) = lines.next_line().await.unwrap().unwrap().strip_prefix("ACCEPT ") {
            return (site, address.into());
        }
    }
}

#[test]
fn a_metadata_document_is_fetched_under_the_network_policy() {
    run_with_time_limit(async {
        let home = TempDir::new().unwrap();
        let (_site, host) = https_site(home.path()).await;
        let setup = Place::new().await.start(home, &[&format!("--allow-host={host},localhost:{}", &host[10..])]).await;
        let publish = |name: &str, head: &str, more: serde_json::Value| {
            let id = format!("https://{host}/{name}");
            let mut document =
                json!({ "client_id": id, "client_name": "Editor", "redirect_uris": ["http://127.0.0.1/callback"] });
            document.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            fs::write(setup.home().join(name), format!("HTTP/1.0 {head}\r\n\r\n{document}")).unwrap();
            id
        };
        let open = async |id: &str| Visitor::default().open(&setup.app_called(id).login_url(&[])).await;

        let good = publish("good.json", "200 OK", json!({}));
        open(&good).await.is(200).has("Editor").has(&format!("Name given by {host}"));
        let kept =
            Visitor::default().help_sdk(&format!("{}/mcp", setup.url), json!({ "document": good }), "kakao").await;
        assert_eq!(kept["client"]["client_id"], good);
        let signs = json!({ "token_endpoint_auth_method": "private_key_jwt" });
        let mut may_sign = signs.clone();
        may_sign["token_endpoint_auth_methods_supported"] = json!(["none", "private_key_jwt"]);
        open(&publish("either.json", "200 OK", may_sign)).await.is(200);

        for (id, cause) in [
            (publish("copy.json", "200 OK", json!({ "client_id": good })), "not its own address"),
            (publish("signs.json", "200 OK", signs), "has to be none"),
            (
                publish("elsewhere.json", "200 OK", json!({ "redirect_uris": ["https://other.test/"] })),
                "not registered",
            ),
            (good.replace("/good", "/a/../good"), "normal form"),
            (format!("https://{host}/"), "with a path"),
        ] {
            open(&id).await.is(400).has(cause);
        }
        for (id, logged) in [
            (publish("moved.json", &format!("302 Found\r\nLocation: {good}"), json!({})), "answered 302"),
            (publish("large.json", "200 OK", json!({ "more": "a".repeat(17 << 10) })), "over the limit of 16 KB"),
            (good.replace("127.0.0.1", "localhost"), "invalid peer certificate"),
        ] {
            open(&id).await.is(400).has("could not be fetched");
            setup.logged_after(logged).await;
        }

        let private = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        private.set_nonblocking(true).unwrap();
        open(&format!("https://{}/a", private.local_addr().unwrap())).await.is(400).has("private or reserved address");
        assert!(private.accept().is_err());
    });
}
