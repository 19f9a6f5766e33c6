//! What the tools for developers ask of a page: its storage, its clock and its passwords.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use engines::{Deadline, FrameId};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Picture, REDACTED, Secrets, Tab, script_rpc::unless_frame_lost, settle::Paint};
use crate::{error::Result, timeouts};

const MOST_PASSWORDS: usize = 200;
const LONGEST_PASSWORD: usize = 1000;
/// Of a password that is typed key by key, a start shorter than this is not kept as one of its own.
const SHORTEST_START: usize = 4;

#[derive(Clone, Copy, Serialize)]
pub enum StorageArea {
    #[serde(rename = "localStorage")]
    Local,
    #[serde(rename = "sessionStorage")]
    Session,
}

/// With no value it removes the item, and with no key all of them.
#[derive(Serialize)]
pub struct StorageChange<'a> {
    pub key: Option<&'a str>,
    pub value: Option<&'a str>,
}

/// The latest passwords that a session has met, which no recording may hold.
#[derive(Clone, Default)]
pub struct Passwords(Arc<Mutex<VecDeque<String>>>);

impl Passwords {
    pub fn note(&self, password: &str) {
        if password.trim().is_empty() || password.len() > LONGEST_PASSWORD {
            return;
        }
        let mut known = self.0.lock().unwrap();
        known.retain(|old| old != password && !(old.len() < SHORTEST_START && password.starts_with(old.as_str())));
        known.push_front(password.to_owned());
        known.truncate(MOST_PASSWORDS);
    }

    fn has(&self, password: &str) -> bool {
        self.0.lock().unwrap().iter().any(|known| known == password)
    }

    pub fn as_secrets(&self) -> Secrets {
        let secrets = Secrets::default();
        self.0.lock().unwrap().iter().for_each(|password| secrets.add(password));
        secrets
    }
}

impl std::fmt::Debug for Passwords {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Passwords")
    }
}

struct PasswordFields {
    frame: FrameId,
    values: Vec<String>,
    /// All the text that a picture of the frame could show.
    shown: String,
}

/// A look at a page for a recording.
pub struct Glimpse {
    pub has_password_field: bool,
    /// `None` where it would show a password or a value from the vault.
    pub picture: Option<Picture>,
}

impl Tab {
    /// The items of the main frame's origin, after any change, by key.
    pub async fn storage(&self, area: StorageArea, change: Option<StorageChange<'_>>) -> Result<Vec<(String, String)>> {
        let (main, mut params) = (self.page.main_frame(), json!({ "area": area }));
        if let Some(change) = change {
            params["change"] = json!(change);
        }
        let mut items: Vec<_> = self.on_document(|| self.ask(&main, "useStorage", params.clone())).await?;
        items.sort();
        Ok(items)
    }

    pub async fn is_in_time_zone(&self, zone: &str) -> Result<bool> {
        let main = self.page.main_frame();
        self.on_document(|| self.ask(&main, "isInTimeZone", json!({ "zone": zone }))).await
    }

    /// Waits for what the page does about a change to its screen or preferences.
    pub async fn await_restyling(&self, summary: String) -> Result<String> {
        self.begin();
        self.commit(&summary);
        self.settle_after(Paint::Await).await.map(|()| summary)
    }

    async fn password_fields(&self) -> Result<Vec<PasswordFields>> {
        #[derive(Deserialize)]
        struct Fields {
            values: Vec<String>,
        }
        let mut found = Vec::new();
        let shows_error = self.activity.borrow().shows_error;
        for frame in self.page.frames().into_iter().filter(|_| !shows_error) {
            let answer = self.ask_for_body::<Fields>(&frame.id, "findPasswords", json!({})).await;
            let answer = if frame.parent.is_none() { Some(answer?) } else { unless_frame_lost(answer)? };
            found.extend(answer.map(|(Fields { values }, shown)| PasswordFields { frame: frame.id, values, shown }));
        }
        Ok(found)
    }

    /// The values of password fields that the agent did not type itself, each with its frame.
    pub async fn unknown_passwords(&self) -> Result<Vec<(FrameId, String)>> {
        let mut found = Vec::new();
        for PasswordFields { frame, values, .. } in self.password_fields().await? {
            let unknown = values.into_iter().filter(|value| !value.is_empty() && !self.settings.passwords.has(value));
            found.extend(unknown.map(|value| (frame.clone(), value)));
        }
        Ok(found)
    }

    /// Notes the values of all password fields, and takes a picture unless one of them can be read in it.
    pub async fn glimpse(&self) -> Result<Glimpse> {
        let (mut shown, mut has_password_field) = (String::new(), false);
        for fields in self.password_fields().await? {
            has_password_field |= !fields.values.is_empty();
            fields.values.iter().for_each(|value| self.settings.passwords.note(value));
            shown.extend([&fields.shown, "\n"]);
        }
        // Values from the vault are marked already in all that is read from a page.
        let is_safe = !self.settings.passwords.as_secrets().redact(&shown).contains(REDACTED);
        let picture = match is_safe {
            true => {
                Some(Picture::new(self.page.screenshot(None, Deadline::after(timeouts::trace_screenshot())).await?))
            }
            false => None,
        };
        Ok(Glimpse { has_password_field, picture })
    }
}
