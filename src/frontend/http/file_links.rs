//! `/files/<code>`: how an agent with no shared disk gets a saved file.

use std::{
    collections::HashMap,
    fs::File,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Instant,
};

use hyper::{StatusCode, header};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use url::Url;

use crate::{
    off_thread,
    session::{Folder, UserDir},
    timeouts,
    web::{HttpError, HttpResult, random_hex, with_headers},
};

const CHUNK_BYTES: usize = 64 << 10;

/// One user's links.
#[derive(Default)]
pub struct FileLinks {
    /// Where that user last reached the server.
    base: Mutex<String>,
    by_code: Mutex<HashMap<String, (PathBuf, Instant)>>,
}

impl FileLinks {
    pub fn set_base(&self, base: Url) {
        *self.base.lock().unwrap() = base.into();
    }

    pub fn base(&self) -> String {
        self.base.lock().unwrap().clone()
    }

    /// Ends any earlier link to that path, since it was given out for other content.
    pub fn add(&self, path: &Path) -> String {
        let (code, mut by_code) = (random_hex::<16>(), self.by_code.lock().unwrap());
        by_code.retain(|_, (linked, _)| linked != path);
        by_code.insert(code.clone(), (path.to_owned(), Instant::now()));
        format!("{}files/{code} (for {} minutes)", self.base(), timeouts::file_link().as_secs() / 60)
    }

    pub fn remove_expired(&self) {
        self.by_code.lock().unwrap().retain(|_, (_, made)| made.elapsed() < timeouts::file_link());
    }

    pub fn path_of(&self, code: &str) -> Option<PathBuf> {
        self.by_code.lock().unwrap().get(code).map(|(path, _)| path.clone())
    }
}

pub fn gone() -> HttpError {
    HttpError::new(StatusCode::NOT_FOUND, "This link has ended, or its file is gone")
}

pub async fn download(user_dir: Arc<UserDir>, path: PathBuf) -> HttpResult {
    let disposition = attachment(&path.file_name().unwrap_or_default().to_string_lossy());
    let open = move || {
        let file = File::open(user_dir.locate(&path, Folder::Files)?)?;
        file.metadata().map(|about| (file, about.len()))
    };
    let (file, size) = off_thread(open).await.map_err(|_| gone())?;
    let body =
        warp::reply::stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file).take(size), CHUNK_BYTES));
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_LENGTH, &size.to_string()),
        (header::CONTENT_DISPOSITION, &disposition),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
    ];
    Ok(with_headers(body, headers))
}

/// `curl -J` reads only the plain name.
fn attachment(name: &str) -> String {
    let plain = name.replace(|character: char| !character.is_ascii_alphanumeric() && !"-. ".contains(character), "_");
    format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_ends_with_its_time_or_its_content() {
        let links = FileLinks::default();
        let code = |link: String| link["files/".len()..][..32].to_owned();
        let [old, new, other] = ["a", "a", "b"].map(|path| code(links.add(Path::new(path))));
        links.by_code.lock().unwrap().get_mut(&other).unwrap().1 = Instant::now() - timeouts::file_link();
        links.remove_expired();
        assert_eq!([old, new, other].map(|code| links.path_of(&code)), [None, Some("a".into()), None]);
    }

    #[test]
    fn a_name_stays_text_in_its_header() {
        assert_eq!(attachment("표\";\r\n"), "attachment; filename=\"_____\"; filename*=UTF-8''%ED%91%9C%22%3B%0D%0A");
    }
}
