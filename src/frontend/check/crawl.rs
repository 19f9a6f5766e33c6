//! `--crawl`: chooses which of a site's pages to open next.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use url::{Origin, Url};

use crate::page::Link;

const MOST_WAITING: usize = 20_000;
/// A link with a word that begins so, in its address or its name, may end the login or change something.
const ACTIONS: &str = "logout logoff signout signoff endsession abmelden déconnexion deconnexion cerrarsesión sair uitloggen \
    выйти 로그아웃 ログアウト 退出 登出 delete destroy remove unsubscribe revoke deactivate shutdown cancel";
const FILE_EXTENSIONS: &str = "7z apk atom avif bundle bz2 css csv deb diff dmg doc docx epub exe gif gz ico ics iso jpeg jpg js \
    json mov mp3 mp4 msi odt ogg patch pdf png ppt pptx rpm rss svg tar tgz txt wasm wav webm webp whl woff woff2 xls xlsx xml xz \
    yaml yml zip";

pub struct Crawl {
    origins: HashSet<Origin>,
    known: HashSet<Url>,
    waiting: Vec<Page>,
    /// How many pages of each shape have been taken.
    taken: HashMap<String, usize>,
    /// The links that were not followed because they may act.
    pub avoided: Vec<Url>,
}

pub struct Page {
    pub url: Url,
    /// The name of the page that led to it.
    pub from: String,
    shape: String,
}

fn may_act(link: &Link) -> bool {
    let address = percent_decode_str(&link.url[url::Position::BeforePath..]).decode_utf8_lossy();
    let mut text = String::new();
    for c in format!("{address} {}", link.words).chars() {
        // As in `deleteItem`.
        text.extend((c.is_uppercase() && text.ends_with(char::is_lowercase)).then_some(' ').into_iter().chain([c]));
    }
    let text = text.to_lowercase();
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    ACTIONS.split(' ').any(|action| {
        let is_in_word = |word: &&str| word.starts_with(action) || !action.is_ascii() && word.contains(action);
        words.iter().any(is_in_word) || words.windows(2).any(|pair| pair.concat() == action)
    })
}

fn is_page(url: &Url) -> bool {
    let extension = url.path().rsplit_once('.').map_or("", |(_, extension)| extension);
    !FILE_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}

/// Pages that differ only in a number or a query are most likely made from one template.
fn shape(url: &Url) -> String {
    url.path()
        .split('/')
        .map(|part| if part.contains(char::is_numeric) { "*" } else { part })
        .collect::<Vec<_>>()
        .join("/")
}

impl Crawl {
    pub fn from(starts: impl Iterator<Item = Url> + Clone) -> Self {
        let origins = starts.clone().map(|url| url.origin()).collect();
        let taken = starts.clone().map(|url| (shape(&url), 1)).collect();
        Self { origins, known: starts.map(plain).collect(), waiting: Vec::new(), taken, avoided: Vec::new() }
    }

    /// A site may send its visitors on to `https` or `www`. Returns false if a start has led to another site.
    pub fn follow_redirect(&mut self, landing: &Url) -> bool {
        let site = |host: String| host.trim_start_matches("www.").to_owned();
        let is_same = |origin: &Origin| match origin {
            Origin::Tuple(_, host, _) => {
                Some(site(host.to_string())) == landing.host_str().map(|host| site(host.into()))
            }
            Origin::Opaque(_) => false,
        };
        let is_same_site = self.origins.iter().any(is_same);
        if is_same_site {
            self.origins.insert(landing.origin());
            self.known.insert(plain(landing.clone()));
        }
        is_same_site
    }

    pub fn add(&mut self, links: Vec<Link>, from: &str) {
        for mut link in links.into_iter().filter(|link| self.origins.contains(&link.url.origin()) && is_page(&link.url))
        {
            link.url = plain(link.url);
            if self.waiting.len() < MOST_WAITING && self.known.insert(link.url.clone()) {
                match may_act(&link) {
                    true => self.avoided.push(link.url),
                    false => self.waiting.push(Page { shape: shape(&link.url), url: link.url, from: from.into() }),
                }
            }
        }
    }

    /// The first that was found among those whose shape is the least seen.
    pub fn take(&mut self) -> Option<Page> {
        let seen = |index: &usize| self.taken.get(&self.waiting[*index].shape).copied().unwrap_or(0);
        let page = self.waiting.remove((0..self.waiting.len()).min_by_key(seen)?);
        *self.taken.entry(page.shape.clone()).or_default() += 1;
        Some(page)
    }

    pub fn left(&self) -> usize {
        self.waiting.len()
    }
}

/// Without a login, and without a fragment unless that is a route.
fn plain(mut url: Url) -> Url {
    if !url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!'])) {
        url.set_fragment(None);
    }
    let _ = (url.set_username(""), url.set_password(None));
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crawl_takes_varied_pages_of_its_site_and_no_link_that_acts() {
        let start: Url = "http://a/".parse().unwrap();
        let mut crawl = Crawl::from([start.clone()].into_iter());
        let links = "/#top /p/1 /p/2 /p/1?tab=x /layout /#/cart /v1.2 /a.PDF //b/ https://a/ mailto:a@a /user/log-out /doLogout.php /deleteitem /al.b \
            /x?action=Delete /bye|Sign_out /%EB%A1%9C%EA%B7%B8%EC%95%84%EC%9B%83 /blog/outline.html";
        let link = |text: &str| {
            let (href, words) = text.split_once('|').unwrap_or((text, ""));
            Link { url: start.join(href).unwrap(), words: words.into() }
        };
        crawl.add(links.split(' ').map(link).collect(), "start");
        let taken: Vec<_> =
            std::iter::from_fn(|| crawl.take()).map(|page| page.url.as_str()["http://a".len()..].to_owned()).collect();
        assert_eq!(taken, ["/p/1", "/layout", "/v1.2", "/al.b", "/blog/outline.html", "/p/2", "/#/cart", "/p/1?tab=x"]);
        assert_eq!(crawl.avoided.len(), 6);
        assert_eq!(
            ["https://www.a/", "https://login.a/"].map(|url| crawl.follow_redirect(&url.parse().unwrap())),
            [true, false]
        );
    }
}
