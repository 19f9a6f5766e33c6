//! A summary of how the current page loaded and ran.

use engines::EngineKind;

use crate::{
    page::{
        Secrets,
        performance::{Buffered, LargestPaint, LayoutShifts, LongTasks, Performance, Requests},
    },
    text::brief,
    tools::prelude::*,
};

/// The script lists no more, but a page that shares its world could.
const MOST_LISTED: usize = 5;
const LONGEST_TEXT: usize = 200;

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Summary>("performance", "Performance summary", DEV,
            "Summarize how the current page loaded and ran: TTFB, FCP, load, LCP and CLS with their elements, long tasks, \
             and the slowest requests."),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct Summary {}

impl Operation for Summary {
    const SPEC: Spec = Spec {
        effect: Reads,
        categories: &[Category::Network, Category::Snapshot],
        reveals: Anything,
        flow: Ignored,
        trace: Shown,
        roles: &[],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let tab = call.session.tab().await?;
        let engine = call.session.running().ok_or(engines::Error::PageClosed)?.engine;
        // The timeline has the requests that the person's work caused, which the logs leave out.
        if call.session.dev.was_handed_over(&tab) {
            fail!("This page was handed to a person, so its timeline is not shown. Navigate or reload, and try again.");
        }
        if tab.url() == "about:blank" {
            fail!("This tab is blank, so there is nothing to measure. Open a page with browser_navigate first.");
        }
        let performance = call.session.look(&tab, None, tab.performance()).await?;
        let writer = Writer { engine, secrets: &call.session.privacy.secrets };
        Ok(Output::value("Performance", writer.lines(performance).join("\n")).showing(Show::TitleAndUrl))
    }
}

struct Writer<'a> {
    engine: EngineKind,
    secrets: &'a Secrets,
}

fn ms(time: f64) -> String {
    format!("{time:.0} ms")
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().take(MOST_LISTED).map(|item| format!("\n  {item}")).collect()
}

impl Writer<'_> {
    fn lines(&self, page: Performance) -> Vec<String> {
        let time = |at: Option<Option<f64>>, why| match at {
            Some(at) => at.map_or_else(|| format!("not measured ({why})"), ms),
            None => "not measured (the browser has no timing for this document)".into(),
        };
        let (navigation, pending) = (page.navigation.as_ref(), "the event has not ended");
        let loaded_as = page.loaded_as.map(|url| {
            format!(" That was to {}, and the page has changed its address since without loading.", self.text(&url))
        });
        vec![
            format!("Times count from the start of the navigation.{}", loaded_as.unwrap_or_default()),
            format!("TTFB: {}", time(navigation.map(|it| it.first_byte), "the browser gave no time")),
            format!("FCP: {}", time(page.first_paint.map(|it| it.at), "the browser has reported no paint")),
            format!("DOMContentLoaded: {}", time(navigation.map(|it| it.dom_content_loaded), pending)),
            format!("Load: {}", time(navigation.map(|it| it.load), pending)),
            self.metric("LCP", page.largest_paint, Self::largest_paint),
            self.metric("CLS", page.layout_shifts, Self::layout_shifts),
            self.metric("Long tasks", page.long_tasks, Self::long_tasks),
            self.metric("Requests", page.requests, Self::requests),
        ]
    }

    fn metric<T>(&self, name: &str, measured: Option<Buffered<T>>, write: fn(&Self, T) -> String) -> String {
        match measured {
            None => format!("{name}: not measured ({} does not report it)", self.engine),
            Some(Buffered { summary, full_at: None }) => format!("{name}: {}", write(self, summary)),
            Some(Buffered { summary, full_at: Some(size) }) => {
                format!(
                    "{name} (incomplete: the browser keeps only the first {size} entries): {}",
                    write(self, summary)
                )
            }
        }
    }

    /// Redacts first, since a secret that is cut can't be found.
    fn text(&self, text: &str) -> String {
        brief(&self.secrets.redact(text), LONGEST_TEXT)
    }

    fn largest_paint(&self, LargestPaint { paint }: LargestPaint) -> String {
        let Some(paint) = paint else { return "not measured (the browser has reported no paint)".into() };
        let element = paint.element.map_or("an element that is gone or in a shadow root".into(), |it| self.text(&it));
        let image = (!paint.url.is_empty()).then(|| format!("image: {}", self.text(&paint.url)));
        ms(paint.at) + &list([element].into_iter().chain(image))
    }

    fn layout_shifts(&self, worst: LayoutShifts) -> String {
        let mut text = match worst.shifts {
            0 => "0".into(),
            shifts => {
                // A shift too small for three decimals is still not none.
                let score = if worst.score < 0.001 { "below 0.001".into() } else { format!("{:.3}", worst.score) };
                format!("{score} (shifts: {shifts}, from {} to {})", ms(worst.from), ms(worst.to))
            }
        };
        if worst.after_input > 0 {
            text += &format!(". Shifts that followed input or a resize, and don't count: {}", worst.after_input);
        }
        text + &list(worst.elements.iter().map(|element| format!("moved: {}", self.text(element))))
    }

    fn long_tasks(&self, tasks: LongTasks) -> String {
        let mut text =
            if tasks.count == 0 { "0".into() } else { format!("{}, {} in all", tasks.count, ms(tasks.total)) };
        if tasks.ours >= 1.0 {
            text += &format!(". That leaves out {} in which this server's own script ran", ms(tasks.ours));
        }
        if tasks.count > 0 {
            text += ". The server's hooks on timers, requests and DOM changes count as the page's";
        }
        text + &list(tasks.longest.iter().map(|task| format!("{} at {}", ms(task.duration), ms(task.at))))
    }

    fn requests(&self, Requests { count, slowest }: Requests) -> String {
        let lines = slowest.iter().map(|request| {
            let status = request.status.map(|status| format!("HTTP {status}"));
            let size = request.bytes.map(|bytes| format!("{bytes} bytes"));
            let facts: Vec<_> = [Some(self.text(&request.initiator)), status, size].into_iter().flatten().collect();
            let (took, at) = (ms(request.span.duration), ms(request.span.at));
            format!("{took} at {at}: {} ({})", self.text(&request.url), facts.join(", "))
        });
        format!("{count} finished{}{}", if count > 0 { ". The slowest:" } else { "" }, list(lines))
    }
}
