//! The options that take browsers from a WebDriver endpoint.

use std::collections::BTreeMap;

use clap::Args;
use engines::{EngineKind, WebDriver};
use serde_json::{Map, Value};
use url::{Host, Url};

use super::layers::{Error, Sources};
use crate::egress::{self, Endpoint};

/// These choose or keep a browser on this machine.
const LOCAL_ONLY: [&str; 4] = ["connect", "executable-path", "channel", "user-data-dir"];

type ByEngine = BTreeMap<EngineKind, Map<String, Value>>;

#[derive(Args)]
#[group(id = "webdriver")]
pub struct Flags {
    /// Get browsers from this W3C WebDriver endpoint or Selenium Grid, such as http://grid:4444
    #[arg(long, value_name = "URL", value_parser = endpoint)]
    webdriver_url: Option<Url>,
    /// WebDriver capabilities for each engine, which override the ones that the server sends, such as {"webkit":
    /// {"browserName": "safari"}}
    #[arg(long, value_name = "JSON", value_parser = capabilities)]
    webdriver_capabilities: Option<ByEngine>,
    /// A host:port of this machine that the remote browsers can reach. The proxy that enforces the network options
    /// listens there
    #[arg(long, value_name = "ADDRESS", value_parser = egress_address)]
    egress_address: Option<Endpoint>,
}

impl Flags {
    /// Also tells `egress` where to listen.
    pub fn resolve(self, egress: &mut egress::Settings, sources: &Sources) -> Result<Option<WebDriver>, Error> {
        let is_given = |flag: &&str| sources.is_given(flag);
        let Some(url) = self.webdriver_url else {
            let stray = ["webdriver-capabilities", "egress-address"].into_iter().find(is_given);
            return stray.map_or(Ok(None), |flag| Err(sources.error(flag, "it needs --webdriver-url")));
        };
        if let Some(flag) = LOCAL_ONLY.into_iter().find(is_given) {
            let cause = "it is for a browser on this machine; with --webdriver-url, use --webdriver-capabilities";
            return Err(sources.error(flag, cause));
        }
        if let Some(flag) = ["chromium-extensions", "firefox-extensions"].into_iter().find(is_given) {
            return Err(sources.error(flag, "only a browser on this machine can load them, not one of --webdriver-url"));
        }
        if egress.needs_proxy() && self.egress_address.is_none() {
            let cause = "--http, --proxy and the network policy work through a proxy in this server, which that \
                endpoint's browsers have to reach. Give --egress-address, a host:port of this machine";
            return Err(sources.error("webdriver-url", cause));
        }
        egress.address = self.egress_address;
        Ok(Some(WebDriver { url, capabilities: self.webdriver_capabilities.unwrap_or_default() }))
    }
}

fn endpoint(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| "it is not an http or https URL, such as http://localhost:4444".into())
}

/// An error repeats no value, which may be a key.
fn capabilities(text: &str) -> Result<ByEngine, String> {
    let example = r#"such as {"webkit": {"browserName": "safari"}}"#;
    let given: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("it is not JSON ({error}); give an object {example}"))?;
    let Value::Object(given) = given else { return Err(format!("give an object, {example}")) };
    let by_engine = |(name, value): (String, Value)| match (name.parse(), value) {
        (Ok(engine), Value::Object(capabilities)) => Ok((engine, capabilities)),
        (Ok(engine), _) => Err(format!("the capabilities of {engine} have to be an object, {example}")),
        (Err(_), _) => Err(format!("{name:?} is no engine; the keys are chromium, firefox and webkit, {example}")),
    };
    given.into_iter().map(by_engine).collect()
}

fn egress_address(text: &str) -> Result<Endpoint, String> {
    let address: Endpoint = text.parse()?;
    let is_everywhere = match address.host {
        Host::Ipv4(host) => host.is_unspecified(),
        Host::Ipv6(host) => host.is_unspecified(),
        Host::Domain(_) => false,
    };
    if is_everywhere {
        return Err("browsers are sent to this address, so name one that they can reach".into());
    }
    Ok(address)
}
