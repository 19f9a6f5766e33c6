//! What the pages for people share: `layout.html`, a stylesheet, two languages and strict headers.
//!
//! A page is an askama template that extends the layout and has a field `page: &Page`.

mod language;

use askama::Template;
use hyper::header::{self, HeaderValue};
use warp::{Reply, reply::Response};

pub use self::language::Language;

const STYLE: &str = include_str!("style.css");

/// One response's language and nonce.
pub struct Page {
    pub language: Language,
    /// Only a `<script>` or `<style>` that carries it takes effect.
    pub nonce: String,
    /// A form's answer may redirect to another site.
    form_leaves: bool,
}

impl Page {
    pub fn new(accept_language: Option<&str>) -> Self {
        Self { language: Language::of(accept_language), nonce: random_hex::<16>(), form_leaves: false }
    }

    /// Browsers hold every redirect after a form to `form-action`, and those of a login provider can't be listed.
    pub fn with_form_that_leaves(self) -> Self {
        Self { form_leaves: true, ..self }
    }

    pub fn say<T>(&self, english: T, korean: T) -> T {
        self.language.pick(english, korean)
    }

    pub fn style(&self) -> &'static str {
        STYLE
    }

    /// Status 200. The page can load nothing from elsewhere, and its script can't turn text into markup.
    pub fn respond(&self, template: &impl Template) -> Response {
        let (nonce, forms) = (&self.nonce, if self.form_leaves { "" } else { "form-action 'self'; " });
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; \
             img-src data: blob:; base-uri 'none'; {forms}frame-ancestors 'none'; require-trusted-types-for 'script'"
        );
        let mut response = warp::reply::html(template.render().expect("a string takes any text")).into_response();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_SECURITY_POLICY, policy.parse().expect("a valid header"));
        for (name, value) in [
            (header::CACHE_CONTROL, "no-store"),
            (header::CONTENT_LANGUAGE, self.language.tag()),
            (header::REFERRER_POLICY, "no-referrer"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::X_FRAME_OPTIONS, "DENY"),
        ] {
            headers.insert(name, HeaderValue::from_static(value));
        }
        response
    }

    /// A page that only says something, such as that a link has ended.
    pub fn notice(&self, status: hyper::StatusCode, title: &str, text: &str) -> Response {
        warp::reply::with_status(self.respond(&Notice { page: self, title, text }), status).into_response()
    }
}

#[derive(Template)]
#[template(path = "web/notice.html")]
struct Notice<'a> {
    page: &'a Page,
    title: &'a str,
    text: &'a str,
}

/// That many random bytes, in hex.
pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system gives random numbers");
    hex::encode(bytes)
}
