//! Where a page leads: its links, and its site's sitemap.

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::Tab;
use crate::Result;

const MOST_SITEMAPS: usize = 10;
const LONGEST_SITEMAP: usize = 500_000;

#[derive(Debug)]
pub struct Link {
    pub url: Url,
    pub words: String,
}

#[derive(Deserialize)]
struct PageLinks {
    base: String,
    links: Vec<(String, String)>,
}

impl Tab {
    /// Of the main frame.
    pub async fn links(&self) -> Result<Vec<Link>> {
        let PageLinks { base, links } = self.ask(&self.page.main_frame(), "links", json!({})).await?;
        let Ok(base) = Url::parse(&base) else { return Ok(Vec::new()) };
        Ok(links.into_iter().filter_map(|(href, words)| Some(Link { url: base.join(&href).ok()?, words })).collect())
    }

    /// The pages of `/sitemap.xml` and of the sitemaps that `/robots.txt` names. A copy of a site often has the sitemap of
    /// the live one, so each address is moved to the page's own origin.
    pub async fn sitemap(&self) -> Vec<Link> {
        let Some(page) = Url::parse(&self.url()).ok().filter(Url::has_host) else { return Vec::new() };
        let on_this_site = |address: &str| {
            let (listed, mut url) = (page.join(&address.trim().replace("&amp;", "&")).ok()?, page.clone());
            url.set_path(listed.path());
            url.set_query(listed.query());
            Some(url)
        };
        let robots = self.fetch_text(on_this_site("/robots.txt")).await;
        let named = robots.lines().filter_map(|line| line.split_once(':'));
        let named = named.filter(|(key, _)| key.trim().eq_ignore_ascii_case("sitemap")).map(|(_, address)| address);
        let mut sitemaps: VecDeque<_> = named.chain(["/sitemap.xml"]).filter_map(on_this_site).collect();
        let (mut read, mut links) = (Vec::new(), Vec::new());
        while let Some(sitemap) = sitemaps.pop_front().filter(|_| read.len() < MOST_SITEMAPS) {
            if read.contains(&sitemap) {
                continue;
            }
            read.push(sitemap.clone());
            let text = self.fetch_text(Some(sitemap)).await;
            let entries = text.split("<loc>").skip(1).filter_map(|rest| Some(rest.split_once("</loc>")?.0.trim()));
            let urls =
                entries.filter_map(|it| on_this_site(it.trim_start_matches("<![CDATA[").trim_end_matches("]]>")));
            if text.contains("<sitemapindex") {
                sitemaps.extend(urls);
            } else {
                links.extend(urls.map(|url| Link { url, words: String::new() }));
            }
        }
        links
    }

    /// The page asks for it, so that its login and the network policy apply. Empty if there is none.
    async fn fetch_text(&self, url: Option<Url>) -> String {
        let Some(url) = url else { return String::new() };
        let (url, options) = (json!(url.as_str()), "{ mode: 'same-origin' }");
        let script = format!(
            "fetch({url}, {options}).then(async (it) => it.ok ? (await it.text()).slice(0, {LONGEST_SITEMAP}) : '')"
        );
        self.evaluate(&script, None).await.ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }
}
