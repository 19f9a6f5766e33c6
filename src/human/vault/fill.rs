//! The rules for where a saved login may go.

use engines::{Credentials, FrameId};
use url::Url;

use super::Login;
use crate::{
    Hint, Result, fail,
    page::{Entry, FillPolicy, Navigation, Tab, Target},
    session::{Privacy, Session},
    text::brief,
};

struct Rules<'a> {
    login: &'a Login,
    tab: &'a Tab,
    privacy: &'a Privacy,
}

impl Login {
    /// Returns the summary.
    pub async fn fill(
        &self,
        tab: &Tab,
        privacy: &Privacy,
        [username, password]: [Option<Target>; 2],
        submit: bool,
    ) -> Result<String> {
        let mut entries = Vec::new();
        for (target, value, is_password) in [(username, &self.username, false), (password, &self.password, true)] {
            let what = if is_password { "password" } else { "user name" };
            if target.is_some() && value.is_empty() {
                fail!("This login has no {what}. Leave that field out.");
            }
            entries.extend(target.map(|target| Entry { target, value, is_password }));
        }
        tab.fill_login(&entries, submit, &Rules { login: self, tab, privacy }).await
    }

    /// Gives the login to the origin of `asker`, which asks for a password by HTTP authentication, and reloads the tab.
    pub async fn answer(&self, session: &mut Session, asker: &Url) -> Result<String> {
        let (domain, origin) = (&self.domain, asker.origin().ascii_serialization());
        if !domain.covers(&origin) {
            fail!("This login is given only to https://{domain} and its subdomains, and it is {origin} that asks.");
        }
        self.hide(&session.privacy);
        let credentials = Credentials { username: self.username.clone(), password: self.password.clone() };
        session.vault_origins.insert(asker.origin());
        session.log_in(asker.origin(), credentials, &Navigation::Reload).await?;
        Ok(format!("Gave the login to {origin}, and loaded the page again."))
    }

    fn hide(&self, privacy: &Privacy) {
        let Login { username, password, .. } = self;
        // The pair is how HTTP Basic authentication sends them.
        for value in [username, password, &format!("{username}:{password}")] {
            privacy.secrets.add(value);
        }
    }
}

impl FillPolicy for Rules<'_> {
    fn allow(&self, tab: &str, frame: &str) -> Result<()> {
        let domain = &self.login.domain;
        for (what, url) in [("the tab", tab), ("the field's frame", frame)] {
            if !domain.covers(url) {
                let origin = Url::parse(url).map(|url| url.origin()).ok().filter(|origin| origin.is_tuple());
                let place = origin.map_or_else(|| brief(url, 100), |origin| origin.ascii_serialization());
                fail!(Hint::OpenLoginPage =>
                    "This login is filled only on https://{domain} and its subdomains, and {what} is on {place}.");
            }
        }
        if self.privacy.was_altered(tab) || self.privacy.is_altered(self.tab.page.id()) {
            fail!(Hint::RestartSession =>
                "You have run a script or set a route on this site in this session, which could read the login.");
        }
        Ok(())
    }

    fn note_fill(&self, frame: &FrameId) {
        self.login.hide(self.privacy);
        // The agent could look through a link that is out.
        self.privacy.end_hand_off();
        self.privacy.note_fill(&*self.tab.page, frame);
    }
}
