//! Counts for Prometheus. No label holds a user, a URL or anything else that a client chose.

use std::time::Duration;

use hyper::StatusCode;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use super::users::UsageCounts;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    responses: Family<Labels<1>, Counter>,
    calls: Family<Labels<2>, Counter>,
    call_seconds: Family<Labels<1>, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.005, 2.0, 14));
        Self {
            responses: Family::default(),
            calls: Family::default(),
            call_seconds: Family::new_with_constructor(histogram),
        }
    }
}

impl Metrics {
    pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    pub fn count_response(&self, status: StatusCode) {
        self.responses.get_or_create(&[("status", status.as_str().into())]).inc();
    }

    pub fn count_call(&self, tool: &str, ok: bool, took: Duration) {
        self.calls.get_or_create(&[("tool", tool.into()), ("ok", ok.to_string())]).inc();
        self.call_seconds.get_or_create(&[("tool", tool.into())]).observe(took.as_secs_f64());
    }

    pub fn text(&self, counts: UsageCounts) -> String {
        let mut registry = Registry::with_prefix("browser_mcp");
        registry.register("http_responses", "HTTP responses", self.responses.clone());
        registry.register("calls", "Tool calls", self.calls.clone());
        let help = "The time of a tool call, its wait for a turn included";
        registry.register("call_seconds", help, self.call_seconds.clone());
        for (name, help, count) in [
            ("users", "Users with a browser or an MCP session", counts.users),
            ("mcp_sessions", "Open MCP sessions", counts.mcp_sessions),
            ("browser_sessions", "Open browser sessions", counts.browser_sessions),
            ("browsers", "Browser processes, as --max-sessions counts them", counts.browsers),
        ] {
            registry.register(name, help, ConstGauge::new(count as i64));
        }
        let mut text = String::new();
        encode(&mut text, &registry).expect("a string takes any text");
        text
    }
}
