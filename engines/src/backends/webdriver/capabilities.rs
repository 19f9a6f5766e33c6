//! What a new session is asked for: the settings that a browser of our own gets, as far as a driver passes them on.

use serde_json::{Value, json};

use crate::{
    ColorScheme, ContextOptions, EngineKind, Error, LaunchOptions, Result,
    backends::{
        bidi::{firefox::prefs, proxy_address},
        cdp, webkit,
    },
    core::json::merge,
};

/// Ours for the browser that the user's capabilities name, with those laid over them.
pub fn wanted(kind: EngineKind, options: &LaunchOptions, context: &ContextOptions) -> Result<Value> {
    let given = options.webdriver.as_ref().and_then(|webdriver| webdriver.capabilities.get(&kind));
    let usual_name = match kind {
        EngineKind::Chromium => "chrome",
        EngineKind::Firefox => "firefox",
        EngineKind::WebKit => "MiniBrowser",
    };
    let name = given.and_then(|given| given.get("browserName")?.as_str()).unwrap_or(usual_name);
    let mut wanted = json!({
        "browserName": name,
        "acceptInsecureCerts": context.ignore_https_errors,
        // Any other strategy refuses scripts for as long as one image is still loading.
        "pageLoadStrategy": "none",
        "unhandledPromptBehavior": "ignore",
    });
    if let Some(proxy) = &context.proxy {
        // Whoever gives a `proxy` of their own has set Safari's machine up, which the caller then tests.
        if name.to_lowercase().starts_with("safari") && given.is_some_and(|given| !given.contains_key("proxy")) {
            let cause = "Safari can't be told to use a proxy, and --http, --proxy, --allowed-domains and \
                --allow-private-network=false work only through one. Leave them out, or use another browser";
            return Err(Error::Launch { engine: kind, cause: cause.into() });
        }
        let (host, port) = proxy_address(proxy)?;
        let address = format!("{host}:{port}");
        wanted["proxy"] = json!({ "proxyType": "manual", "httpProxy": address, "sslProxy": address });
    }
    // WebKit's drivers refuse the whole session rather than answer without BiDi.
    if kind != EngineKind::WebKit {
        wanted["webSocketUrl"] = true.into();
        wanted["unhandledPromptBehavior"] = json!({ "default": "ignore", "beforeUnload": "ignore", "file": "dismiss" });
    }
    let vendor_options = match (kind, &*name.to_lowercase()) {
        (EngineKind::Chromium, "microsoftedge" | "msedge") => json!({ "ms:edgeOptions": chromium(options, context) }),
        (EngineKind::Chromium, _) => json!({ "goog:chromeOptions": chromium(options, context) }),
        (EngineKind::Firefox, _) => json!({ "moz:firefoxOptions": firefox(options, context) }),
        // It would speak TLS to an `sslProxy`, and without one go round the proxy. Its flag has neither fault.
        (EngineKind::WebKit, "minibrowser") => {
            let args = [webkit::start::remote_arguments(context), options.additions.arguments.clone()].concat();
            json!({ "proxy": null, "webkitgtk:browserOptions": { "args": args } })
        }
        (EngineKind::WebKit, _) => json!({}),
    };
    merge(&mut wanted, vendor_options);
    merge(&mut wanted, given.cloned().unwrap_or_default().into());
    Ok(wanted)
}

fn chromium(options: &LaunchOptions, context: &ContextOptions) -> Value {
    let mut args = cdp::launch::flags_for_driver(options);
    args.extend((!options.sandbox).then(|| "--no-sandbox".into()));
    args.extend((options.color_scheme == Some(ColorScheme::Dark)).then(|| "--force-dark-mode".into()));
    args.extend(context.user_agent.iter().map(|agent| format!("--user-agent={agent}")));
    args.extend(context.locale.iter().map(|locale| format!("--accept-lang={locale}")));
    args.push(match context.proxy {
        Some(_) => format!("--proxy-bypass-list={}", cdp::launch::BYPASS_NOTHING),
        None => "--no-proxy-server".into(),
    });
    json!({ "args": args, "prefs": cdp::launch::preferences() })
}

fn firefox(options: &LaunchOptions, context: &ContextOptions) -> Value {
    let mut prefs: serde_json::Map<_, _> =
        prefs::throwaway(options).into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    prefs.extend(context.user_agent.iter().map(|agent| ("general.useragent.override".into(), json!(agent))));
    prefs.extend(context.locale.iter().map(|locale| ("intl.accept_languages".into(), json!(locale))));
    let mut args = options.additions.arguments.clone();
    args.extend(options.headless.then(|| "-headless".into()));
    json!({ "args": args, "prefs": prefs, "env": { "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1" } })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::WebDriver;

    const PROXY: Option<&str> = Some("http://proxy.test:80");

    fn with(kind: EngineKind, given: Value, proxy: Option<&str>) -> Result<Value> {
        let capabilities = [(kind, serde_json::from_value(given).unwrap())].into();
        let webdriver = Some(WebDriver { url: "http://grid.test".parse().unwrap(), capabilities });
        let context = ContextOptions { proxy: proxy.map(|url| url.parse().unwrap()), ..ContextOptions::default() };
        wanted(kind, &LaunchOptions { webdriver, ..LaunchOptions::default() }, &context)
    }

    #[test]
    fn given_capabilities_add_to_ours_or_remove_them() {
        let given =
            json!({ "webSocketUrl": null, "browserVersion": "1", "goog:chromeOptions": { "args": ["--mine"] } });
        let wanted = with(EngineKind::Chromium, given, PROXY).unwrap();
        let args = wanted["goog:chromeOptions"]["args"].as_array().unwrap();
        assert_eq!(args[args.len() - 2..], ["--proxy-bypass-list=<-loopback>", "--mine"]);
        assert_eq!((wanted.get("webSocketUrl"), &wanted["browserVersion"]), (None, &json!("1")));
    }

    #[test]
    fn safari_is_asked_only_for_what_the_standard_defines() {
        let expected = json!({
        "browserName": "safari", "acceptInsecureCerts": false, "pageLoadStrategy": "none",
        "unhandledPromptBehavior": "ignore",
        });
        assert_eq!(with(EngineKind::WebKit, json!({ "browserName": "safari" }), None).unwrap(), expected);
    }

    #[test]
    fn safari_is_refused_where_a_proxy_is_needed() {
        for name in ["safari", "Safari Technology Preview"] {
            let refusal = with(EngineKind::WebKit, json!({ "browserName": name }), PROXY).unwrap_err().to_string();
            assert!(refusal.contains("Safari can't be told to use a proxy"), "{refusal}");
        }
        let set_up = with(EngineKind::WebKit, json!({ "browserName": "safari", "proxy": null }), PROXY);
        assert_eq!(set_up.unwrap().get("proxy"), None);
    }
}
