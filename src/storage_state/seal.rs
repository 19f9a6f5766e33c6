//! Saved state under AES-256-GCM.

use std::str::FromStr;

use aes_gcm::{
    Aes256Gcm, Nonce,
    aead::{Aead, Generate, KeyInit},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Clone)]
pub struct EncryptionKey(Box<Aes256Gcm>);

impl std::fmt::Debug for EncryptionKey {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("EncryptionKey(…)")
    }
}

impl FromStr for EncryptionKey {
    /// Never repeats the text.
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let cipher = hex::decode(text.trim()).ok().and_then(|key| Aes256Gcm::new_from_slice(&key).ok());
        Ok(Self(Box::new(cipher.ok_or("a key is 64 hex digits; `openssl rand -hex 32` makes one")?)))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    /// The version of this format. Its presence marks a file as sealed.
    pub sealed_version: Option<u32>,
    #[serde(default)]
    nonce: String,
    #[serde(default)]
    ciphertext: String,
}

impl Envelope {
    pub fn seal(text: &str, key: &EncryptionKey) -> Self {
        let nonce = Nonce::generate();
        let ciphertext = key.0.encrypt(&nonce, text.as_bytes()).expect("saved state is far below GCM's 64 GB");
        let (nonce, ciphertext) = (BASE64_STANDARD.encode(nonce), BASE64_STANDARD.encode(ciphertext));
        Self { sealed_version: Some(VERSION), nonce, ciphertext }
    }

    /// `key_name` is how an error refers to the key.
    pub fn open(&self, key: Option<&EncryptionKey>, key_name: &str) -> Result<String, String> {
        if self.sealed_version != Some(VERSION) {
            return Err("a newer browser-mcp sealed this file; update to read it".into());
        }
        let key =
            key.ok_or_else(|| format!("the file is sealed; give the key that it was saved with as {key_name}"))?;
        let decrypt = || {
            let nonce = Nonce::try_from(&*BASE64_STANDARD.decode(&self.nonce).ok()?).ok()?;
            String::from_utf8(key.0.decrypt(&nonce, &*BASE64_STANDARD.decode(&self.ciphertext).ok()?).ok()?).ok()
        };
        decrypt().ok_or_else(|| format!("{key_name} is not the key that sealed this file, or the file is damaged"))
    }
}
