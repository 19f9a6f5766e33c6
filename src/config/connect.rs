//! `--connect`: the address of a browser that the user started.

use url::Url;

use super::{Error, ToolSet, layers::Sources};
use crate::{egress, storage_state};

/// A port, `host:port`, or an `http:` or `ws:` URL.
pub fn address(text: &str) -> Result<Url, String> {
    let full = match text.trim() {
        port if port.parse::<u16>().is_ok() => format!("http://127.0.0.1:{port}"),
        url if url.contains("://") => url.to_owned(),
        host => format!("http://{host}"),
    };
    let url = Url::parse(&full).ok().filter(|url| {
        let has_plain_path = url.path() == "/" || url.scheme() == "ws";
        matches!(url.scheme(), "http" | "ws") && url.port().is_some_and(|port| port > 0) && has_plain_path
    });
    url.ok_or_else(|| {
        "give the debugging port, such as 9222, host:9222, or the ws: URL that the browser printed".into()
    })
}

/// Refuses the options that could not hold in the user's own browser.
pub fn check(
    tools: &[ToolSet],
    egress: &egress::Settings,
    login: &storage_state::Settings,
    sources: &Sources,
) -> Result<(), Error> {
    let cause = if egress.needs_proxy() {
        "a running browser can't be put behind --proxy, --allowed-domains or --allow-private-network=false"
    } else if login.profile.is_some() || login.storage_state.is_some() || login.named.is_some() {
        "the browser has its own logins, so leave out --user-data-dir, --storage-state and --session-name"
    } else if tools.iter().any(|set| matches!(set, ToolSet::Human | ToolSet::Lite)) {
        "the agent can reach every tab of that browser, so the tool sets human and lite could keep no password from it"
    } else {
        return Ok(());
    };
    Err(sources.error("connect", cause))
}

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn an_address_is_taken_as_people_write_it() {
        for (text, url) in [
            (" 9222", "http://127.0.0.1:9222/"),
            ("localhost:9222", "http://localhost:9222/"),
            ("HTTP://[::1]:9222/", "http://[::1]:9222/"),
            ("ws://127.0.0.1:1/devtools/browser/a", "ws://127.0.0.1:1/devtools/browser/a"),
        ] {
            assert_eq!(address(text).unwrap().as_str(), url);
        }
        for text in ["", "0", "99999", "chrome", "https://a:1", "http://a:1/json"] {
            assert!(address(text).is_err(), "{text}");
        }
    }
}
