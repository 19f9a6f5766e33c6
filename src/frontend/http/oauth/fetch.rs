//! HTTP requests to login providers and for client documents.

use std::{error::Error, io};

use hyper::Response;
use reqwest::{ClientBuilder, RequestBuilder, redirect};

use crate::timeouts;

/// The limit for a provider's answer. The largest are sets of keys with their certificates.
pub const MAX_ANSWER_BYTES: usize = 1 << 20;

/// It follows no redirect, which would carry a secret elsewhere.
pub fn client() -> ClientBuilder {
    // It fails only where a provider is installed already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is far smaller to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let agent = concat!("browser-mcp/", env!("CARGO_PKG_VERSION"));
    reqwest::Client::builder().user_agent(agent).redirect(redirect::Policy::none()).timeout(timeouts::oauth_fetch())
}

pub async fn send(request: RequestBuilder, max_bytes: usize) -> io::Result<Response<Vec<u8>>> {
    let failed = |error: reqwest::Error| io::Error::other(causes(&error));
    let mut answer = request.send().await.map_err(failed)?;
    let mut response = Response::new(Vec::new());
    (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
    while let Some(chunk) = answer.chunk().await.map_err(failed)? {
        response.body_mut().extend(chunk);
        if response.body().len() > max_bytes {
            return Err(io::Error::other(format!("the answer is over the limit of {} KB", max_bytes >> 10)));
        }
    }
    Ok(response)
}

/// The outermost error alone seldom says what went wrong.
pub fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
