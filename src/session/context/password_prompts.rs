//! Finds the documents that are a site's request for a password, by HTTP authentication.

use std::collections::HashMap;

use engines::{PageEvent, PageId, RequestId, ResourceKind, Response};
use url::Url;

use crate::page::Tab;

/// Those for which a browser asks its user. Others, such as `Bearer`, come with an ordinary error page.
const SCHEMES: [&str; 3] = ["basic", "digest", "ntlm"];

#[derive(Clone, Debug)]
pub struct PasswordPrompt {
    pub page: PageId,
    pub url: Url,
    pub is_main_frame: bool,
}

#[derive(Default)]
pub struct PasswordPrompts {
    /// What each unanswered request for a document would be.
    possible: HashMap<RequestId, PasswordPrompt>,
    /// That of each tab's document, or else the first of its frames'.
    shown: HashMap<PageId, PasswordPrompt>,
}

impl PasswordPrompts {
    pub fn of(&self, tab: &Tab) -> Option<PasswordPrompt> {
        self.shown.get(tab.page.id()).cloned()
    }

    /// Returns the prompt that this event is, if it is one.
    pub fn follow(&mut self, tab: &Tab, event: &PageEvent) -> Option<PasswordPrompt> {
        let (page, main) = (tab.page.id(), tab.page.main_frame());
        let at =
            |url, is_main_frame| Some(PasswordPrompt { page: page.clone(), url: Url::parse(url).ok()?, is_main_frame });
        let mut found = None;
        match event {
            PageEvent::NavigationStarted { frame } if *frame == main => drop(self.shown.remove(page)),
            PageEvent::Request(request) if request.kind == ResourceKind::Document => {
                self.possible.insert(request.id.clone(), at(&request.url, request.frame == Some(main))?);
            }
            PageEvent::Response(id, response) => {
                found = self.possible.remove(id).filter(|_| asks_for_password(response))
            }
            PageEvent::PasswordAsked { url } if !self.shown.get(page).is_some_and(|it| it.is_main_frame) => {
                found = at(url, true)
            }
            PageEvent::RequestEnded { id, .. } => drop(self.possible.remove(id)),
            PageEvent::Closed | PageEvent::Crashed => {
                self.possible.retain(|_, prompt| prompt.page != *page);
                self.shown.remove(page);
            }
            _ => {}
        }
        let found = found?;
        if found.is_main_frame || !self.shown.contains_key(page) {
            self.shown.insert(page.clone(), found.clone());
        }
        Some(found)
    }
}

pub fn asks_for_password(response: &Response) -> bool {
    let mut challenges = response.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("www-authenticate"));
    response.status == 401 && challenges.any(|(_, list)| names_password_scheme(list))
}

/// The list holds schemes and their parameters alike, and a quoted value can hold anything.
fn names_password_scheme(list: &str) -> bool {
    let unquoted: String = list.replace(r"\\", "").replace("\\\"", "").split('"').step_by(2).collect();
    let mut first_words = unquoted.split([',', '\n']).filter_map(|item| item.split_whitespace().next());
    first_words.any(|word| SCHEMES.iter().any(|scheme| scheme.eq_ignore_ascii_case(word)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn only_a_scheme_counts(realm in r#"(, Basic |[",\\ =한]){0,6}"#, next in "(, |,|\n)(basic|Digest qop=auth|NTLM)") {
            let bearer = format!("Bearer realm={}, basic=1", serde_json::json!(realm));
            prop_assert!(!names_password_scheme(&bearer));
            prop_assert!(names_password_scheme(&(bearer + &next)));
        }
    }
}
