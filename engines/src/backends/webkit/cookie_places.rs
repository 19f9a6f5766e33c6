//! What WebKit doesn't tell of its cookies, noted as they are set: where to look for them, and their partitions.
//!
//! WebKitGTK ignores the `Partitioned` attribute. It is kept all the same, for the other engines' sake.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use url::Url;

use crate::{Cookie, Partition};

/// Past this, only paths that a cookie is known to have are added.
pub const REQUESTED_PATHS_PER_HOST: usize = 2000;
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
    pub fn add_path(&mut self, host: &str, path: &str, most: usize) {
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
    pub fn note_set(&mut self, line: &str, url: &Url, top_level_url: &str) -> Option<()> {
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
pub fn split_cookies(header: &str) -> Vec<&str> {
    let begins_cookie = |at: &usize| header[at + 1..].split([';', ',']).next().is_some_and(|pair| pair.contains('='));
    let ends = header.match_indices(", ").map(|(at, _)| at).filter(begins_cookie).chain([header.len()]);
    let mut start = 0;
    ends.map(|end| &header[std::mem::replace(&mut start, end + 2)..end]).collect()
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
