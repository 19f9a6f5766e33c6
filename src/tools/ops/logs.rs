//! The session's logs of console messages and requests.

use engines::{ConsoleLevel, Deadline, Headers};

use crate::{
    charset::BodyText,
    text::{fits_pattern, one_line},
    timeouts,
    tools::prelude::*,
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<ConsoleMessages>("console_messages", "Console", STANDARD, "Read the session's console messages and uncaught errors.")
            .with_arguments(&[], &["level", "clear", "offset"]),
        Tool::new::<NetworkRequests>("network_requests", "Network", STANDARD, "List the session's requests, or see one in full."),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ConsoleMessages {
    /// This and more severe ones
    #[schemars(extend("enum" = ["error", "warning", "info", "debug"]))]
    level: Option<String>,
    /// Empty the log once it is read to its end
    clear: bool,
    offset: Option<usize>,
    only_uncaught: bool,
}

impl Operation for ConsoleMessages {
    const SPEC: Spec =
        Spec { effect: Replaces, categories: &[Category::Get], reveals: Text, flow: Step, trace: Shown, roles: &[] };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let least = match self.level.as_deref() {
            Some("error") => ConsoleLevel::Error,
            Some("warning") => ConsoleLevel::Warning,
            Some("info") => ConsoleLevel::Info,
            _ => ConsoleLevel::Debug,
        };
        let Some(context) = call.session.running() else { return Ok(Output::value("Console", "")) };
        context.require_capability(|can| can.console, "console messages or page errors")?;
        let logs = &mut context.tabs().logs;
        let text = logs.console.lines(|message| {
            let wanted = message.level >= least && (message.uncaught || !self.only_uncaught);
            // Indented, a message's later lines can't pass for messages.
            wanted.then(|| message.line(&message.text.replace('\n', "\n  ")))
        });
        let output = call.page("Console", &text, self.offset)?;
        if self.clear && is_last_page(call, &text, self.offset) {
            logs.clear_console();
        }
        Ok(output)
    }
}

/// Clearing a log any earlier would lose what the reply offers to page through.
fn is_last_page(call: &Call, text: &str, offset: Option<usize>) -> bool {
    text.chars().count() <= offset.unwrap_or(0) + call.session.caller().reply_limit
}

#[derive(Deserialize, JsonSchema)]
pub struct NetworkRequests {
    /// Text in the method, URL or status, or a URL pattern with *
    filter: Option<String>,
    /// Empty the log once it is read to its end
    #[serde(default)]
    clear: bool,
    /// A number from the list: gives headers and bodies
    id: Option<u32>,
    offset: Option<usize>,
}

impl Operation for NetworkRequests {
    const SPEC: Spec = Spec {
        effect: Replaces,
        categories: &[Category::Network],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("id", Positional), ("filter", Positional)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        if let Some(context) = call.session.running() {
            context.require_capability(|can| can.network, "requests")?;
        }
        let filter = self.filter.unwrap_or_default().to_lowercase();
        let text = match (self.id, call.session.running()) {
            (Some(number), _) => describe_exchange(call, number).await?,
            (None, None) => String::new(),
            (None, Some(context)) => context.tabs().logs.network.lines(|exchange| {
                let wanted = |line: &String| {
                    line.to_lowercase().contains(&filter) || fits_pattern(&exchange.request.url.to_lowercase(), &filter)
                };
                Some(exchange.summary()).filter(wanted)
            }),
        };
        let output = call.page("Network", &text, self.offset)?;
        if let Some(context) = call.session.running().filter(|_| self.clear && is_last_page(call, &text, self.offset)) {
            context.tabs().logs.network = Default::default();
        }
        Ok(output)
    }
}

async fn describe_exchange(call: &Call<'_>, number: u32) -> Result<String> {
    call.session.stop_if_dry_run()?;
    let found = call.session.running().and_then(|context| {
        let tabs = context.tabs();
        let exchange = tabs.logs.network.entries.iter().find(|exchange| exchange.number == number)?;
        Some((exchange.clone(), context))
    });
    let Some((exchange, context)) = found else {
        fail!("The log has no request {number}. Call without `id` for the list.")
    };
    let has_dialog = context.tabs().with_dialog().is_some();
    let [sent, received] = context.bodies(&exchange, Deadline::after(timeouts::engine_command())).await?;
    let header = |(name, value): &(String, String)| format!("\n  {}: {}", name.to_lowercase(), one_line(value));
    let headers = |headers: &Headers| headers.iter().map(header).collect::<String>();
    let body = |body: Option<BodyText>| match body {
        None if has_dialog => " not read while a dialog is open".into(),
        None => " none, or no longer held by the browser".into(),
        Some(Ok(text)) => format!("\n{text}"),
        Some(Err(size)) => format!(" {size} bytes that are not text in UTF-8 or a declared charset"),
    };
    let response_headers = exchange.response.as_ref().map(|response| headers(&response.headers)).unwrap_or_default();
    Ok(format!(
        "{}\nRequest headers:{}\nRequest body:{}\nResponse headers:{response_headers}\nResponse body:{}",
        exchange.summary(),
        headers(&exchange.request.headers),
        body(sent),
        body(received),
    ))
}
