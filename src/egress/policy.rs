//! Which URLs and addresses browsers may reach.

use std::{
    net::{IpAddr, SocketAddr},
    sync::{Arc, Mutex},
};

use url::{Host, Url};

use super::{
    CannotOpen, Cause, Endpoint, HostPattern,
    address::{AddressClass, classify, destination},
};
use crate::file_access::FileAccess;

/// What browsers may reach. The default is every public site and nothing else.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Empty allows all.
    pub allowed_domains: Vec<HostPattern>,
    pub allow_private_network: bool,
    /// Whether `file:` and `data:` URLs may be opened at all.
    pub allow_file_access: bool,

    /// Private sites that are open even without `allow_private_network`.
    pub allow_hosts: Vec<Endpoint>,
    pub own_ports: OwnPorts,
    /// This server's public address. It is closed because an agent sees the links to pages that only its user may open.
    pub own_site: Option<Endpoint>,
}

impl Policy {
    /// Reads a URL as a person would type it, and checks all that can be known without a look-up.
    pub fn check_url(&self, text: &str, files: &FileAccess) -> Result<Url, CannotOpen> {
        let url = parse_typed_url(text.trim()).map_err(|cause| CannotOpen::new(text, cause))?;
        let verdict = match url.scheme() {
            "http" | "https" => match Endpoint::of(&url) {
                Some(endpoint) => self.check_endpoint(&endpoint),
                None => Err(Cause::Malformed("invalid host".into())),
            },
            "about" if url.path() == "blank" => Ok(()),
            "file" if self.allow_file_access => files.check_url(url.as_str()).map_err(Cause::File),
            "data" if self.allow_file_access => Ok(()),
            "file" | "data" => Err(Cause::FileAccess),
            _ => Err(Cause::Scheme),
        };
        verdict.map_err(|cause| CannotOpen::new(url.as_str(), cause))?;
        Ok(url)
    }

    /// Checks a document that a frame already holds. Browsers keep sites from files, but not their own address bar.
    pub(crate) fn check_document(&self, url: &str, is_main_frame: bool, files: &FileAccess) -> Result<(), CannotOpen> {
        let (on, off) = (self.allow_file_access, Err(Cause::FileAccess));
        let verdict = match url.split_once(':').unwrap_or_default() {
            ("file", _) if on => files.check_url(url).map_err(Cause::File),
            ("view-source", inner) if on => return self.check_document(inner, is_main_frame, files),
            ("jar", _) if on => Err(Cause::Scheme),
            _ if on => Ok(()),
            ("file" | "view-source" | "jar", _) => off,
            ("data" | "chrome" | "resource", _) if is_main_frame => off,
            ("about", page) if is_main_frame && !page.starts_with("blank") => off,
            _ => Ok(()),
        };
        verdict.map_err(|cause| CannotOpen::new(url, cause))
    }

    pub(super) fn check_endpoint(&self, endpoint: &Endpoint) -> Result<(), Cause> {
        if !self.allowed_domains.is_empty() && !self.allowed_domains.iter().any(|pattern| pattern.matches(endpoint)) {
            return Err(Cause::Domain(endpoint.host.to_string()));
        }
        if self.own_site.as_ref() == Some(endpoint) {
            return Err(Cause::OwnPort(endpoint.clone()));
        }
        // An upstream proxy may be the one that looks this name up.
        if matches!(&endpoint.host, Host::Domain(name) if name == "metadata.google.internal") {
            return Err(Cause::Metadata(endpoint.clone()));
        }
        self.check_addresses(endpoint, &endpoint.known_addresses().unwrap_or_default())
    }

    /// One refused address refuses the name: which of them gets dialled is up to whoever runs its DNS.
    pub(super) fn check_addresses(&self, endpoint: &Endpoint, addresses: &[IpAddr]) -> Result<(), Cause> {
        addresses.iter().try_for_each(|&address| match classify(address) {
            AddressClass::Metadata => Err(Cause::Metadata(endpoint.clone())),
            _ if self.own_ports.contains(address, endpoint.port) => Err(Cause::OwnPort(endpoint.clone())),
            AddressClass::Public => Ok(()),
            _ if self.allows_private(endpoint) => Ok(()),
            _ => Err(Cause::Private(endpoint.clone())),
        })
    }

    pub(super) fn allows_private(&self, endpoint: &Endpoint) -> bool {
        self.allow_private_network || self.allow_hosts.contains(endpoint)
    }
}

/// Without a scheme, what looks like a development server gets http and everything else https.
fn parse_typed_url(text: &str) -> Result<Url, Cause> {
    let malformed = |error: url::ParseError| Cause::Malformed(error.to_string());
    if text.starts_with(['/', '\\', '.', '~']) {
        return Err(Cause::Malformed("for a file, write file:// and its full path".into()));
    }
    let is_port = |rest: &str| rest.split(['/', '?', '#']).next().is_some_and(|port| port.parse::<u16>().is_ok());
    match Url::parse(text) {
        // `localhost:3000` parses, as the scheme `localhost`.
        Ok(url) if url.scheme() == "data" || !text.split_once(':').is_some_and(|(_, rest)| is_port(rest)) => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            let plain = Url::parse(&format!("http://{text}")).map_err(malformed)?;
            let secure = Url::parse(&format!("https://{text}")).map_err(malformed)?;
            let is_site = secure.domain().is_some_and(|name| name.contains('.') && !name.ends_with(".localhost"));
            Ok(if plain.port() == Some(443) || is_site && secure.port().is_none() { secure } else { plain })
        }
        Err(error) => Err(malformed(error)),
    }
}

/// Where this server and its browsers listen. Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct OwnPorts(Arc<Mutex<Vec<SocketAddr>>>);

impl OwnPorts {
    /// Refuses requests to a listener for as long as the result is kept.
    pub fn reserve(&self, listener: SocketAddr) -> OwnPort {
        self.0.lock().unwrap().push(listener);
        OwnPort { list: self.clone(), listener }
    }

    fn contains(&self, address: IpAddr, port: u16) -> bool {
        // WebKit listens on a loopback address of its own, so the system can give a local site the same port.
        // The machine's own names are in 127.0.0.0/16, and may stand for a listener on every interface.
        let is_apart = |listener| matches!(listener, IpAddr::V4(v4) if matches!(v4.octets(), [127, 1..=255, ..]));
        let reaches = |listener: IpAddr| match classify(address) {
            AddressClass::Local => !is_apart(listener) || listener == destination(address),
            // A listener on every interface also answers at this machine's private addresses, whichever they are.
            AddressClass::Private if listener.is_unspecified() => true,
            _ => listener == address.to_canonical(),
        };
        self.0.lock().unwrap().iter().any(|listener| listener.port() == port && reaches(listener.ip()))
    }
}

impl engines::PortGuard for OwnPorts {
    fn guard(&self, address: SocketAddr) -> engines::GuardedPort {
        tracing::debug!("no page may reach the control port {address}");
        Box::new(self.reserve(address))
    }
}

#[derive(Debug)]
#[must_use]
pub struct OwnPort {
    list: OwnPorts,
    listener: SocketAddr,
}

impl Drop for OwnPort {
    fn drop(&mut self) {
        let mut listeners = self.list.0.lock().unwrap();
        if let Some(index) = listeners.iter().position(|&listener| listener == self.listener) {
            listeners.swap_remove(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn open() -> Policy {
        Policy { allow_private_network: true, allow_file_access: true, ..Policy::default() }
    }

    fn all_files() -> FileAccess {
        let rules = crate::file_access::FileRules { is_unconfined: true, ..Default::default() };
        FileAccess { rules: rules.into(), ..Default::default() }
    }

    fn refusal(policy: &Policy, url: &str) -> String {
        policy.check_url(url, &all_files()).expect_err(url).to_string()
    }

    #[test]
    fn a_missing_scheme_is_filled_in() {
        for (typed, url) in [
            (" example.com/a?b=c:1 ", "https://example.com/a?b=c:1"),
            ("example.com:8080", "http://example.com:8080/"),
            ("example.com:80", "http://example.com/"),
            ("example.com:443", "https://example.com/"),
            ("localhost:3000/x", "http://localhost:3000/x"),
            ("app.localhost", "http://app.localhost/"),
            ("127.0.0.1:81", "http://127.0.0.1:81/"),
            ("[::1]:81", "http://[::1]:81/"),
            ("HTTP://Example.com", "http://example.com/"),
            ("about:blank", "about:blank"),
            ("data:text/html,<p>a", "data:text/html,<p>a"),
            ("file:///a.html", "file:///a.html"),
        ] {
            assert_eq!(open().check_url(typed, &all_files()).unwrap().as_str(), url);
        }
    }

    #[test]
    fn other_schemes_are_never_opened() {
        for url in ["javascript:alert(1)", "chrome://version", "about:config", "view-source:http://a.test", "ftp://a"] {
            assert_eq!(open().check_url(url, &all_files()).unwrap_err().cause, Cause::Scheme, "{url}");
        }
        for url in ["", "/a.html", "http://", "two words"] {
            assert!(matches!(open().check_url(url, &all_files()).unwrap_err().cause, Cause::Malformed(_)), "{url}");
        }
    }

    #[test]
    fn a_refusal_names_the_flag_and_no_password() {
        let strict = Policy::default();
        assert_eq!(
            refusal(&strict, "http://me:secret@2130706433/"),
            "Cannot open http://me@127.0.0.1/: 127.0.0.1 is a private or reserved address; \
             --allow-private-network allows it"
        );
        assert!(refusal(&strict, "http://A.LocalHost./").contains("--allow-private-network"));
        assert!(refusal(&strict, "file:///a").contains("--allow-file-access"));
        assert!(refusal(&strict, &format!("data:,{}", "é".repeat(9000))).chars().count() < 300);
        let listed = Policy { allowed_domains: vec!["example.com".parse().unwrap()], ..open() };
        assert!(refusal(&listed, "http://example.com@other.test/").ends_with("other.test is not in --allowed-domains"));
    }

    #[test]
    fn only_web_documents_may_stay_in_a_frame() {
        let stays = |url| {
            [true, false].map(|is_main| Policy::default().check_document(url, is_main, &FileAccess::default()).is_ok())
        };
        assert_eq!(["https://a.test/", "blob:https://a.test/1", "about:blank#a", ""].map(stays), [[true; 2]; 4]);
        assert_eq!(["data:,a", "about:srcdoc", "chrome://version"].map(stays), [[false, true]; 3]);
        assert_eq!(["file:///a", "view-source:file:///a"].map(stays), [[false; 2]; 2]);
        for url in ["file:///a", "view-source:file:///a"] {
            assert!(open().check_document(url, true, &all_files()).is_ok(), "{url}");
            assert!(open().check_document(url, false, &FileAccess::default()).is_err(), "{url}");
        }
    }

    #[test]
    fn an_allowed_host_opens_one_port() {
        let policy = Policy { allow_hosts: vec!["localhost:8080".parse().unwrap()], ..Policy::default() };
        assert!(policy.check_url("localhost:8080", &all_files()).is_ok());
        assert!(policy.check_url("localhost:8081", &all_files()).is_err());
    }

    #[test]
    fn no_option_opens_metadata_or_our_own_ports() {
        let policy = Policy { allow_hosts: vec!["169.254.169.254:80".parse().unwrap()], ..open() };
        for url in ["169.254.169.254", "[::ffff:a9fe:a9fe]", "metadata.google.internal"] {
            assert!(matches!(policy.check_url(url, &all_files()).unwrap_err().cause, Cause::Metadata(_)), "{url}");
        }
        let reserved = policy.own_ports.reserve("127.0.0.1:3000".parse().unwrap());
        for url in ["localhost:3000", "0.0.0.0:3000", "[::ffff:127.0.0.1]:3000"] {
            assert!(matches!(policy.check_url(url, &all_files()).unwrap_err().cause, Cause::OwnPort(_)), "{url}");
        }
        assert!(policy.check_url("10.0.0.1:3000", &all_files()).is_ok());
        drop(reserved);
        assert!(policy.check_url("localhost:3000", &all_files()).is_ok());
    }

    #[test]
    fn a_local_site_may_have_the_number_of_webkits_port() {
        let refused = |listener: &str, host: &str| {
            let policy = open();
            let _reserved = policy.own_ports.reserve(format!("{listener}:40000").parse().unwrap());
            policy.check_url(&format!("{host}:40000"), &all_files()).is_err()
        };
        for host in ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"] {
            assert!(!refused("127.9.8.7", host), "{host}");
            assert!(refused("127.0.1.1", host), "{host}");
        }
        for host in ["127.9.8.7", "[::ffff:127.9.8.7]", "[64:ff9b::7f09:807]"] {
            assert!(refused("127.9.8.7", host), "{host}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn any_text_is_refused_on_one_line_or_has_an_allowed_scheme(text in "([a-z]{0,6}:/{0,3})?(?s:.){0,20}") {
            match Policy::default().check_url(&text, &all_files()) {
                Ok(url) => prop_assert!(["http", "https", "about"].contains(&url.scheme())),
                Err(error) => prop_assert!(!error.to_string().contains('\n')),
            }
        }
    }
}
