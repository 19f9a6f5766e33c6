//! What the browser measured of a tab's document. Times are milliseconds since its navigation began.

use serde::Deserialize;
use serde_json::json;

use super::Tab;
use crate::Result;

/// A part is `None` where the browser does not measure it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Performance {
    /// The document's URL, if the page has changed its address since.
    pub loaded_as: Option<String>,
    pub navigation: Option<NavigationTimes>,
    pub first_paint: Option<FirstPaint>,
    pub largest_paint: Option<Buffered<LargestPaint>>,
    pub layout_shifts: Option<Buffered<LayoutShifts>>,
    pub long_tasks: Option<Buffered<LongTasks>>,
    pub requests: Option<Buffered<Requests>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Buffered<T> {
    #[serde(flatten)]
    pub summary: T,
    /// The size of the browser's buffer, if that is full.
    pub full_at: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NavigationTimes {
    pub first_byte: Option<f64>,
    pub dom_content_loaded: Option<f64>,
    pub load: Option<f64>,
}

#[derive(Deserialize)]
pub struct FirstPaint {
    pub at: Option<f64>,
}

#[derive(Deserialize)]
pub struct LargestPaint {
    pub paint: Option<PaintedElement>,
}

#[derive(Deserialize)]
pub struct PaintedElement {
    pub at: f64,
    /// Of its image. Empty for text.
    pub url: String,
    pub element: Option<String>,
}

/// The worst session window.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LayoutShifts {
    pub score: f64,
    pub from: f64,
    pub to: f64,
    pub shifts: u32,
    pub elements: Vec<String>,
    /// How many shifts of the whole document don't count, since they followed input.
    pub after_input: u32,
}

/// With the time of our own script taken out.
#[derive(Deserialize)]
pub struct LongTasks {
    pub count: u32,
    pub total: f64,
    pub longest: Vec<Span>,
    pub ours: f64,
}

#[derive(Deserialize)]
pub struct Span {
    pub at: f64,
    pub duration: f64,
}

#[derive(Deserialize)]
pub struct Requests {
    pub count: u32,
    pub slowest: Vec<TimedRequest>,
}

#[derive(Deserialize)]
pub struct TimedRequest {
    pub url: String,
    pub initiator: String,
    #[serde(flatten)]
    pub span: Span,
    pub status: Option<u16>,
    pub bytes: Option<u64>,
}

impl Tab {
    pub async fn performance(&self) -> Result<Performance> {
        let main = self.page.main_frame();
        self.on_document(|| self.ask(&main, "performance", json!({}))).await
    }
}
