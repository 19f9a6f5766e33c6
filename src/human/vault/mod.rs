//! One user's saved logins, in a sealed file. It is read for each use, so no value stays in memory for long.

mod domain;
mod fill;
mod key;
mod page;
mod refusal;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::{domain::Domain, refusal::Refusal};
pub use self::{key::stored_key, page::answer};
use crate::{
    Error, FileError, Result,
    json_file::JsonFile,
    off_thread, private_file,
    session::Sessions,
    storage_state::{EncryptionKey, Envelope},
};

const FILE_NAME: &str = "credentials.json";
const VERSION: u32 = 1;
const MAX_MEGABYTES: u64 = 4;
const MOST_LOGINS: usize = 200;
const LONGEST_NAME: usize = 100;
const LONGEST_VALUE: usize = 1000;
/// The one user of a server on stdio.
const LOCAL_USER: &str = "local";

#[derive(Clone)]
pub struct Vault {
    data_dir: PathBuf,
    user: String,
    key: Option<EncryptionKey>,
}

/// What is sealed. The user and the domains are inside, so neither can be changed without the key.
#[derive(Serialize, Deserialize)]
struct Content {
    version: u32,
    user: String,
    logins: Vec<Login>,
}

/// No `Debug`, which would print the values.
#[derive(Serialize, Deserialize)]
pub struct Login {
    pub name: String,
    pub domain: Domain,
    username: String,
    password: String,
}

impl Login {
    /// The name is the domain unless one is given.
    fn new(name: &str, domain: &str, username: &str, password: &str) -> Result<Self, Refusal> {
        let (domain, username) = (Domain::parse(domain)?, username.trim());
        let name = if name.trim().is_empty() { domain.to_string() } else { name.trim().to_owned() };
        let fits = |text: &str, most| text.chars().count() <= most && !text.contains(char::is_control);
        if !fits(&name, LONGEST_NAME) {
            return Err(Refusal::Name);
        }
        if !fits(username, LONGEST_VALUE) || !fits(password, LONGEST_VALUE) || username.len() + password.len() == 0 {
            return Err(Refusal::Values);
        }
        Ok(Self { name, domain, username: username.to_owned(), password: password.to_owned() })
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.trim().to_lowercase()
    }

    /// Enough to tell two accounts apart.
    pub fn masked_user(&self) -> String {
        match &*self.username.chars().collect::<Vec<_>>() {
            [] => String::new(),
            [first, second, _, _, .., last] => format!("{first}{second}***{last}"),
            [first, _, _, ..] => format!("{first}***"),
            _ => "***".into(),
        }
    }
}

impl Vault {
    pub fn of(sessions: &Sessions) -> Result<Self> {
        let config = sessions.config();
        let no_home = || Error::failed("The vault needs a folder, and HOME is not set. Start with --data-dir.");
        Ok(Self {
            data_dir: config.data_dir.clone().ok_or_else(no_home)?,
            user: sessions.tenant().map_or(LOCAL_USER, |tenant| &tenant.user).to_owned(),
            key: config.vault_key.clone(),
        })
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.path() == other.path()
    }

    fn path(&self) -> PathBuf {
        self.data_dir.join("users").join(&self.user).join(FILE_NAME)
    }

    fn key(&self) -> Result<EncryptionKey, FileError> {
        let sealed = Some("issued-tokens.json").filter(|name| self.data_dir.join(name).exists());
        self.key.clone().map_or_else(|| stored_key(&self.data_dir, sealed), Ok)
    }

    pub async fn logins(&self) -> Result<Vec<Login>> {
        let vault = self.clone();
        let logins = off_thread(move || vault.read()).await;
        logins.map_err(|error| Error::failed(format!("The saved logins can't be read. {}.", error.without_folder())))
    }

    fn read(&self) -> Result<Vec<Login>, FileError> {
        let path = self.path();
        if !path.try_exists().map_err(|error| FileError::new(&path, error))? {
            return Ok(Vec::new());
        }
        let refusal = |cause: &str| FileError::new(&path, cause);
        let envelope: Envelope = JsonFile::read(&path, MAX_MEGABYTES)?.parse()?;
        if envelope.sealed_version.is_none() {
            return Err(refusal("this is not a sealed file of this server; move it away to start afresh"));
        }
        let text = envelope.open(Some(&self.key()?), "the vault key").map_err(|cause| refusal(&cause))?;
        // serde's message could repeat a value.
        match serde_json::from_str::<Content>(&text).ok().filter(|content| content.version == VERSION) {
            Some(content) if content.user == self.user => Ok(content.logins),
            Some(_) => Err(refusal("it was sealed for another user")),
            None => Err(refusal("it holds no logins that this version can read")),
        }
    }

    async fn add(&self, login: Login) -> Result<(), Refusal> {
        self.change(move |logins| {
            if logins.iter().any(|old| old.is_named(&login.name)) {
                return Err(Refusal::NameTaken);
            }
            if logins.len() >= MOST_LOGINS {
                return Err(Refusal::Full);
            }
            logins.push(login);
            Ok(())
        })
        .await
    }

    async fn delete(&self, name: String) -> Result<(), Refusal> {
        self.change(move |logins| {
            logins.retain(|login| !login.is_named(&name));
            Ok(())
        })
        .await
    }

    /// Under a lock, since several servers on stdio can share the folder. A file that can't be read is left alone.
    async fn change(
        &self,
        edit: impl FnOnce(&mut Vec<Login>) -> Result<(), Refusal> + Send + 'static,
    ) -> Result<(), Refusal> {
        let vault = self.clone();
        let work = move || {
            let failed = |error: FileError| Refusal::Storage(error.without_folder().to_string());
            let unwritable = |error| failed(FileError::new(&vault.path(), error));
            let lock = private_file::open_lock_file(&vault.data_dir, "vault.lock").map_err(unwritable)?;
            lock.lock().map_err(unwritable)?;
            let mut content =
                Content { version: VERSION, user: vault.user.clone(), logins: vault.read().map_err(failed)? };
            edit(&mut content.logins)?;
            let text = serde_json::to_string(&content).expect("strings make JSON");
            let sealed = serde_json::to_vec_pretty(&Envelope::seal(&text, &vault.key().map_err(failed)?));
            private_file::write(&vault.path(), &sealed.expect("strings make JSON")).map_err(unwritable)
        };
        off_thread(work).await
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn login(name: &str, username: &str) -> Login {
        Login::new(name, "shop.com", username, "hunter2").unwrap()
    }

    #[test]
    fn a_mask_shows_less_of_a_short_name() {
        let masks = ["alice@shop.com", "홍길동", "al", ""].map(|username| login("", username).masked_user());
        assert_eq!(masks, ["al***m", "홍***", "***", ""]);
    }

    #[tokio::test]
    async fn a_file_opens_only_for_its_user_and_key_and_is_never_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let alice = Vault { data_dir: folder.path().into(), user: "alice".into(), key: None };
        alice.add(login("Shop", "alice")).await.unwrap();
        assert_eq!(alice.add(login(" SHOP", "other")).await, Err(Refusal::NameTaken));
        let sealed = fs::read(alice.path()).unwrap();

        let bob = Vault { user: "bob".into(), ..alice.clone() };
        private_file::write(&bob.path(), &sealed).unwrap();
        let wrong_key = Vault { key: "ab".repeat(32).parse().ok(), ..alice.clone() };
        let (key, moved) = (folder.path().join("vault.key"), folder.path().join("moved"));
        let refused = async |vault: &Vault, cause: &str| {
            let error = vault.logins().await.err().unwrap().message;
            assert!(error.contains(cause), "{error}");
            assert!(matches!(vault.add(login("New", "a")).await, Err(Refusal::Storage(_))));
            assert!(matches!(vault.delete("Shop".into()).await, Err(Refusal::Storage(_))));
            assert_eq!(fs::read(vault.path()).unwrap(), sealed);
        };
        refused(&bob, "credentials.json: it was sealed for another user").await;
        refused(&wrong_key, "the vault key is not the key that sealed this file").await;
        fs::rename(&key, &moved).unwrap();
        refused(&alice, "vault.key: it is missing, and credentials.json is sealed").await;
        assert!(!key.exists());

        fs::rename(&moved, &key).unwrap();
        assert_eq!(alice.logins().await.unwrap()[0].password, "hunter2");
        alice.delete("shop".into()).await.unwrap();
        assert!(alice.logins().await.unwrap().is_empty());
    }
}
