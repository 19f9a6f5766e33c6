//! What WebKit doesn't tell of its cookies, noted as they are set: where to look for them, and their partitions.
//!
//! WebKitGTK ignores the `Partitioned` attribute. It is kept all the same, for the other engines' sake.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use url::Url;

use super::{
    page::{Role, WebKitPage},
    protocol::ResponseInfo,
};
use crate::{Cookie, FrameId, Partition, core::sync::lock};

/// Past this, only paths that a cookie is known to have are added.
const REQUESTED_PATHS_PER_HOST: usize = 2000;
/// Far more cookies than a browser keeps for a host.
const PATHS_PER_HOST: usize = 4000;
const MOST_PARTITIONS: usize = 10_000;

#[derive(Default)]
pub struct Places {
    /// By host.
    pub paths: BTreeMap<String, BTreeSet<String>>,
    /// By domain, path and name.
    partitions: HashMap<[String; 3], Partition>,
}

impl Places {
    fn add_path(&mut self, host: &str, path: &str, most: usize) {
        let paths = self.paths.entry(host.into()).or_default();
        paths.extend((paths.len() < most).then(|| path.into()));
    }

    fn set_partition(&mut self, cookie: [&str; 3], partition: Option<Partition>) {
        self.partitions.remove(&cookie.map(String::from));
        let partition = partition.filter(|_| self.partitions.len() < MOST_PARTITIONS);
        self.partitions.extend(partition.map(|partition| (cookie.map(String::from), partition)));
    }

    pub fn partition_of(&self, cookie: &Cookie) -> Option<Partition> {
        self.partitions.get(&[&cookie.domain, &cookie.path, &cookie.name].map(String::clone)).cloned()
    }

    pub fn note_given(&mut self, host: &str, cookie: &Cookie) {
        self.add_path(host, &cookie.path, usize::MAX);
        self.set_partition([&cookie.domain, &cookie.path, &cookie.name], cookie.partition.clone());
    }

    /// `line` is one cookie as a site sets it, from `url`.
    fn note_set(&mut self, line: &str, url: &Url, top_level_url: &str) -> Option<()> {
        let host = url.host_str()?;
        let mut parts = line.split(';').map(|part| part.split_once('=').unwrap_or((part, "")));
        let name = parts.next()?.0.trim();
        let attributes: HashMap<_, _> = parts.map(|(name, value)| (name.trim().to_lowercase(), value.trim())).collect();
        let folder = url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
        let path = attributes.get("path").copied().filter(|path| path.starts_with('/')).or(folder).unwrap_or("/");
        self.add_path(host, path, PATHS_PER_HOST);

        let domain = match attributes.get("domain").map(|domain| domain.trim_start_matches('.').to_lowercase()) {
            Some(domain) if !domain.is_empty() && url.domain().is_some() => {
                Some(format!(".{domain}")).filter(|domain| format!(".{host}").ends_with(domain))?
            }
            _ => host.to_owned(),
        };
        let is_partitioned = ["partitioned", "secure"].iter().all(|&name| attributes.contains_key(name));
        self.set_partition([&domain, path, name], Partition::within(top_level_url, &domain).filter(|_| is_partitioned));
        Some(())
    }
}

/// WebKit joins `Set-Cookie` headers with commas, which dates have too.
fn split_cookies(header: &str) -> Vec<&str> {
    let begins_cookie = |at: &usize| header[at + 1..].split([';', ',']).next().is_some_and(|pair| pair.contains('='));
    let ends = header.match_indices(", ").map(|(at, _)| at).filter(begins_cookie).chain([header.len()]);
    let mut start = 0;
    ends.map(|end| &header[std::mem::replace(&mut start, end + 2)..end]).collect()
}

impl WebKitPage {
    fn web_url(&self, url: &str) -> Option<Url> {
        (self.role != Role::Helper && url.starts_with("http")).then(|| Url::parse(url).ok())?
    }

    pub fn note_cookie_place(&self, url: &str) {
        if let Some(url) = self.web_url(url)
            && let Some(host) = url.host_str()
        {
            lock(&self.browser.cookie_places).add_path(host, url.path(), REQUESTED_PATHS_PER_HOST);
        }
    }

    /// `is_top_level` for the answer to a navigation of the main frame.
    pub fn note_cookies_set(&self, response: &ResponseInfo, is_top_level: bool) {
        let Some(header) = response.headers.get("Set-Cookie") else { return };
        let Some(url) = self.web_url(&response.url) else { return };
        let top_level_url = if is_top_level { response.url.clone() } else { self.tracker.frames().swap_remove(0).url };
        let mut places = lock(&self.browser.cookie_places);
        split_cookies(header).into_iter().for_each(|line| _ = places.note_set(line, &url, &top_level_url));
    }

    pub fn note_cookie_set_by_script(&self, frame: Option<FrameId>, line: &str) {
        let frames = self.tracker.frames();
        let find = |id: Option<&FrameId>| frames.iter().find(|frame| Some(&frame.id) == id);
        // A blank frame has its parent's cookies.
        let mut owners = std::iter::successors(find(frame.as_ref()).or(frames.first()), |it| find(it.parent.as_ref()));
        if let Some(url) = owners.find_map(|frame| self.web_url(&frame.url)) {
            lock(&self.browser.cookie_places).note_set(line, &url, &frames[0].url);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn joined_cookies_come_apart(
            lines in prop::collection::vec("[a-z]{1,4}=[a-z=é,]{0,5}(; Expires=Wed, 21 Oct 2099 07:28:00 GMT)?(; Path=/[a-z]{0,3})?", 1..5),
        ) {
            let header = lines.join(", ");
            prop_assert_eq!(split_cookies(&header), lines);
        }
    }
}
