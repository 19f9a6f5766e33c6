//! How a tab came to its document, as its main frame's requests tell.

use engines::{Request, RequestId};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

/// Browsers keep no longer history, and follow fewer redirects.
const MOST_KEPT: usize = 50;

#[derive(Debug, Default)]
pub struct History {
    /// Since [`Self::begin`], a hop of a redirect each.
    requests: Vec<DocumentRequest>,
    /// The last request's URL, if it is a POST that has brought nothing yet.
    posting_to: Option<String>,
    /// The URL whose answer to a POST the tab holds, or failed to get.
    posted_to: Option<String>,
    /// The last address to which a redirect took a POST. Firefox goes back to it with a GET.
    forwarded_to: Option<String>,
    url: Option<String>,
    /// The documents before this one, with `None` where no address leads back. No event tells a step back from a link
    /// to the same address, so this only stands in where the browser's own history is out of reach.
    earlier: Vec<Option<String>>,
    has_inner_entries: bool,
}

#[derive(Debug)]
struct DocumentRequest {
    id: RequestId,
    url: String,
    is_post: bool,
    redirected: bool,
    failed: bool,
    committed: bool,
}

/// What became of a navigation that ended in some document.
#[derive(Debug, PartialEq)]
pub enum NavigationResult {
    /// Nothing was seen to say otherwise.
    AsAsked,
    Redirected,
    /// The document came, and then gave way to another.
    MovedOn,
    /// Another navigation took its place.
    Overtaken,
}

impl History {
    /// Starts the record that [`Self::arrival`] reads.
    pub fn begin(&mut self) {
        self.requests.clear();
    }

    pub fn requested(&mut self, request: &Request) {
        let is_post = request.method == "POST";
        if is_post && self.requests.last().is_some_and(|last| last.redirected) {
            self.forwarded_to = Some(request.url.clone());
        }
        self.posting_to = is_post.then(|| request.url.clone());
        if self.requests.len() == MOST_KEPT {
            // The first tells what a navigation asked for.
            self.requests.remove(MOST_KEPT / 2);
        }
        let (id, url) = (request.id.clone(), request.url.clone());
        self.requests.push(DocumentRequest { id, url, is_post, redirected: false, failed: false, committed: false });
    }

    fn request(&mut self, id: &RequestId) -> Option<&mut DocumentRequest> {
        self.requests.iter_mut().rfind(|request| request.id == *id)
    }

    pub fn answered(&mut self, id: &RequestId, status: u16) {
        self.request(id).into_iter().for_each(|request| request.redirected = (300..400).contains(&status));
    }

    pub fn failed(&mut self, id: &RequestId) {
        self.request(id).into_iter().for_each(|request| request.failed = true);
    }

    /// A document, or the browser's error page, has come under this URL.
    pub fn committed(&mut self, url: &str) {
        // A later request may be under way already.
        let request = self.requests.iter_mut().rfind(|request| same_resource(&request.url, url));
        request.into_iter().for_each(|request| request.committed = true);
        let posted_to = self.posting_to.take_if(|to| same_resource(to, url));
        let was_posted = std::mem::replace(&mut self.posted_to, posted_to).is_some();
        let moved = std::mem::take(&mut self.has_inner_entries);
        let Some(left) = self.url.replace(url.into()).filter(|left| left != url) else { return };
        if self.earlier.pop_if(|last| last.as_deref() == Some(url)).is_none() {
            self.earlier.push((!was_posted && !moved).then_some(left));
            self.earlier.drain(..self.earlier.len().saturating_sub(MOST_KEPT));
        }
    }

    /// Whether loading the tab's present `url` again means a POST. It doesn't once the page has changed its address.
    pub fn is_form_answer(&self, url: &str) -> bool {
        self.posted_to.as_ref().is_some_and(|to| same_resource(to, url))
    }

    pub fn began_with_post(&self) -> bool {
        self.requests.first().is_some_and(|request| request.is_post)
    }

    /// Whether the tab has come by a GET to where a redirect once took a form.
    pub fn stands_in_for_answer(&self, url: &str) -> bool {
        !self.came_by_post() && self.forwarded_to.as_ref().is_some_and(|to| same_resource(to, url))
    }

    pub fn came_by_post(&self) -> bool {
        self.posted_to.is_some()
    }

    /// Within a document, or in a frame of it, the page may have made an entry that a step back leads to.
    pub fn moved_within(&mut self) {
        self.has_inner_entries = true;
    }

    pub fn previous_url(&self) -> Option<&str> {
        self.earlier.last().filter(|_| !self.has_inner_entries)?.as_deref()
    }

    /// `asked` is `None` for a step in the history, whose URL is that of the first request.
    pub fn arrival(&self, asked: Option<&str>) -> NavigationResult {
        let is_ours = |request: &DocumentRequest| asked.is_none_or(|url| same_resource(&request.url, url));
        let Some(ours) = self.requests.iter().position(is_ours) else {
            let another_came = self.requests.iter().any(|request| request.committed);
            // Other schemes may load with no request.
            let needs_request = asked.is_some_and(|url| url.starts_with("http"));
            return if another_came && needs_request { NavigationResult::Overtaken } else { NavigationResult::AsAsked };
        };
        let requests = &self.requests[ours..];
        let Some(first) = requests.iter().position(|request| request.committed) else {
            return NavigationResult::AsAsked;
        };
        if requests[..first].iter().any(|request| request.failed && !request.redirected) {
            NavigationResult::Overtaken
        } else if requests[first + 1..].iter().any(|request| request.committed) {
            NavigationResult::MovedOn
        } else if requests[..first].iter().any(|request| request.redirected) {
            NavigationResult::Redirected
        } else {
            NavigationResult::AsAsked
        }
    }
}

/// Leaves out what a browser may change on its way to the request: the scheme, a login, the fragment and escapes.
fn same_resource(one: &str, other: &str) -> bool {
    let normalize = |text: &str| {
        let url = Url::parse(text).ok()?;
        Some(percent_decode_str(&url[Position::BeforeHost..Position::AfterQuery]).collect::<Vec<_>>())
    };
    one == other || normalize(one).is_some_and(|one| Some(one) == normalize(other))
}

#[cfg(test)]
mod tests {
    use engines::ResourceKind;

    use super::*;

    /// Each word is a path, and then what became of its request: 3 for a redirect, x for a failure, ! for a commit.
    fn arrival(asked: &str, story: &str) -> NavigationResult {
        let mut history = History::default();
        for word in story.split(' ') {
            let url = format!("https://a.test/{}", word.trim_end_matches(['3', 'x', '!']));
            let (id, kind, method) = (RequestId(word.into()), ResourceKind::Document, "GET".into());
            let request = Request { id, frame: None, kind, method, url, headers: vec![] };
            history.requested(&request);
            match word.chars().last() {
                Some('3') => history.answered(&request.id, 302),
                Some('x') => history.failed(&request.id),
                Some('!') => history.committed(&request.url),
                _ => {}
            }
        }
        history.arrival(Some(asked))
    }

    #[test]
    fn a_redirect_is_told_from_a_navigation_that_won() {
        let cases = [
            ("a!", NavigationResult::AsAsked),
            ("b! a!", NavigationResult::AsAsked),
            ("a3 b!", NavigationResult::Redirected),
            ("a! b!", NavigationResult::MovedOn),
            ("ax b!", NavigationResult::Overtaken),
            ("a3 bx c!", NavigationResult::Overtaken),
            ("b!", NavigationResult::Overtaken),
        ];
        for (story, expected) in cases {
            assert_eq!(arrival("https://a.test/a", story), expected, "{story}");
        }
        assert_eq!(arrival("http://ada:secret@a.test/%61#top", "a!"), NavigationResult::AsAsked);
    }
}
