//! Notes each call that works as a step, and makes a flow of the notes.

use serde_json::{Map, Value, json};
use url::Url;

use super::plan::{short_name, step_arguments, step_tools};
use crate::{
    error::{Error, ErrorKind, Result},
    flow::{self, Flow, Masks, Step},
    page::Target,
    session::{Recorded, Session},
    tools::{Effect, Tool, tool::Call},
};

/// They leave the page as it is, or their steps are noted one by one.
const NEITHER_STEP_NOR_GAP: [&str; 7] = ["batch", "flow", "compare", "close", "trace", "pdf", "request_credentials"];
const TARGETS: [(&str, &str); 3] = [("ref", "selector"), ("startRef", "startSelector"), ("endRef", "endSelector")];
const FREE_TEXTS: [&str; 4] = ["text", "textGone", "value", "promptText"];
/// A shorter password is too likely to be part of other words to be replaced in them.
const SHORTEST_ECHO: usize = 6;

/// What a call adds to the recording, if it works.
pub enum Note {
    Nothing,
    Gap(String),
    Step {
        step: Recorded,
        /// The page that the session was on, where a recording begins with something other than opening one.
        start: Option<String>,
    },
}

impl Note {
    /// To be made before the call, which may remove the element that its ref means.
    pub async fn before(tool: &Tool, given: &Map<String, Value>, call: &mut Call<'_>) -> Result<Self> {
        let name = short_name(tool);
        let action = given.get("action").and_then(Value::as_str);
        let only_reads = tool.effect == Effect::Reads && !["wait_for", "expect"].contains(&name)
            || matches!(action, Some("get" | "list"))
            || ["tabs", "cookies", "storage", "route"].contains(&name)
                && given.keys().all(|argument| argument == "sessionId")
            || given.get("offset").is_some_and(|offset| offset != 0);
        if !call.session.is_for_agent()
            || call.catalog.find("browser_flow").is_err()
            || only_reads
            || NEITHER_STEP_NOR_GAP.contains(&name)
        {
            return Ok(Self::Nothing);
        }
        let standard = step_tools().find(|standard| standard.operation == tool.operation || standard.name == tool.name);
        let sends_files = given.get("files").is_some_and(|files| *files != json!([]));
        let Some(standard) = standard.filter(|_| !sends_files) else { return Ok(Self::Gap(tool.name.clone())) };
        if call.session.recording.resume().is_full() {
            return Ok(Self::Nothing);
        }

        let mut given = given.clone();
        for (by_ref, by_selector) in TARGETS {
            let text = |name: &str| given.get(name).and_then(Value::as_str);
            let target = crate::tools::tool::target_from(text(by_ref), text(by_selector)).unwrap_or_default();
            if let Some(target) = target.filter(Target::is_ref) {
                match stable_selector(call.session, &target).await? {
                    Some(selector) => given.insert(by_selector.into(), selector.into()),
                    None => return Ok(Self::Gap(format!("{} on {target}, which no selector tells apart", tool.name))),
                };
            }
        }
        let name = short_name(standard);
        if let Some(one) = given.get("value").filter(|_| name == "select_option").cloned() {
            given.entry("values").or_insert(json!([one]));
        }
        let kept = step_arguments(standard).filter_map(|(name, _)| Some((name.clone(), given.get(name)?.clone())));
        let is_condition = ["expect", "wait_for"].contains(&name);
        let is_given = |(name, value): &(String, Value)| match value.as_str() {
            // A flow refuses a condition that anything meets.
            Some(text) if is_condition && ["url", "title"].contains(&&**name) => {
                !text.trim().trim_matches('*').is_empty()
            }
            Some(text) if is_condition => name == "value" || !text.trim().is_empty(),
            _ => value != "" || ["text", "value", "promptText"].contains(&&**name),
        };
        let mut step = Recorded { tool: name.into(), arguments: kept.filter(is_given).collect(), secret: None };
        complete(&mut step, call).await;
        let url = call.session.running().and_then(|window| window.tabs().current()).map(|tab| tab.url());
        let is_first = call.session.recording.steps.is_empty() && name != "navigate";
        Ok(Self::Step { step, start: url.filter(|url| is_first && url != "about:blank") })
    }

    pub fn after(self, session: &mut Session, has_worked: bool) {
        let tab = session.running().and_then(|window| window.tabs().current());
        match self {
            Self::Nothing => {}
            _ if !has_worked || session.privacy.is_handed_over() && !matches!(self, Self::Gap(_)) => {}
            Self::Gap(what) => session.recording.resume().note_gap(&what),
            Self::Step { mut step, start } => {
                // A tab that has gone can no longer say what kind of field it was.
                if step.tool == "type" && tab.and_then(|tab| tab.take_typed_secret()) != Some(false) {
                    step.secret = Some("text");
                }
                let opening = |url| Recorded {
                    tool: "navigate".into(),
                    arguments: [("url".into(), Value::from(url))].into_iter().collect(),
                    secret: None,
                };
                start.map(opening).into_iter().chain([step]).for_each(|step| session.recording.push(step));
            }
        }
    }
}

/// Adds what only this session knows: what a URL or a path meant here, and whether a key is part of a password.
async fn complete(step: &mut Recorded, call: &mut Call<'_>) {
    let text = |name: &str| step.arguments.get(name).and_then(Value::as_str);
    match (&*step.tool, text("url"), text("key")) {
        ("navigate" | "tabs", Some(url), _) => {
            if let Ok(url) = call.session.check_url(url) {
                step.arguments["url"] = url.as_str().into();
            }
        }
        ("file_upload", ..) if call.sessions.user_dir().is_none() => {
            flow::for_each_text(&mut step.arguments["paths"], &mut |path| {
                *path = call.session.caller().files.absolute(path.as_ref()).to_string_lossy().into_owned();
            })
        }
        ("press_key", _, Some(key)) if key.trim_start_matches("Shift+").chars().count() == 1 => {
            let target = text("selector").and_then(|selector| Target::from_selector(selector).ok());
            let tab = call.session.running().and_then(|window| window.tabs().current());
            if let Some(tab) = tab.filter(|tab| tab.dialog().is_none()) {
                step.secret = tab.keys_are_secret(target.as_ref()).await.unwrap_or(true).then_some("key");
            }
        }
        _ => {}
    }
}

/// `None` where the ref is dead, which the call itself will say, or nothing tells its element from the others.
pub async fn stable_selector(session: &mut Session, target: &Target) -> Result<Option<String>> {
    let tabs = session.running().map(|window| window.tabs());
    let Some(tab) = tabs.filter(|tabs| tabs.with_dialog().is_none()).and_then(|tabs| tabs.current()) else {
        return Ok(None);
    };
    let finding = async {
        match tab.stable_selector(target).await {
            Err(Error { kind: ErrorKind::Unresponsive, .. }) => Err(Error::unresponsive()),
            found => Ok(found.ok()),
        }
    };
    let found = session.read(&tab, finding).await?;
    if let Some(Some(selector)) = &found {
        session.recording.note_selector(target.to_string(), selector);
    }
    Ok(found.unwrap_or_else(|| session.recording.selectors.get(&target.to_string()).cloned()))
}

/// The session's steps, and the value of each `${NAME}` that stands for a password in them.
pub fn recorded_flow(session: &Session, name: &str) -> (Flow, Vec<(String, String)>) {
    let recorded = &session.recording.steps;
    let mut passwords: Vec<(String, String)> = Vec::new();
    for value in recorded.iter().filter_map(|step| step.arguments.get(step.secret?)?.as_str()) {
        if !value.is_empty() && passwords.iter().all(|(_, known)| known != value) {
            let number = if passwords.is_empty() { String::new() } else { format!("_{}", passwords.len() + 1) };
            passwords.push((format!("PASSWORD{number}"), value.into()));
        }
    }
    let urls = recorded.iter().filter(|step| ["navigate", "tabs"].contains(&&*step.tool));
    let urls = urls.filter_map(|step| Url::parse(step.arguments.get("url")?.as_str()?).ok());
    let base_url = urls.map(|url| url.origin()).find(url::Origin::is_tuple).map(|origin| origin.ascii_serialization());

    let step = |Recorded { tool, arguments, secret }: &Recorded| {
        let mut arguments = arguments.clone();
        for (argument, value) in &mut arguments {
            flow::for_each_text(value, &mut |text| {
                let may_be_password = *secret == Some(argument.as_str()) || FREE_TEXTS.contains(&argument.as_str());
                let whole = passwords.iter().find(|(_, password)| may_be_password && password == text);
                *text = match whole {
                    Some((name, _)) => format!("${{{name}}}"),
                    None => portable_text(
                        &session.privacy.redact(text),
                        &passwords,
                        base_url.as_deref().filter(|_| argument == "url"),
                    ),
                };
            });
        }
        Step::new(tool, arguments)
    };
    let steps = recorded.iter().map(step).collect();
    (Flow { name: name.into(), base_url, ignore: Vec::new(), steps }, passwords)
}

fn portable_text(text: &str, passwords: &[(String, String)], base_url: Option<&str>) -> String {
    let is_path = |path: &&str| path.starts_with('/') && !path.starts_with("//") && !path.contains('*');
    let text = base_url.and_then(|base| text.strip_prefix(base)).filter(is_path).unwrap_or(text);
    let echoed = passwords.iter().filter(|(_, password)| password.len() >= SHORTEST_ECHO && text.contains(password));
    match echoed.max_by_key(|(_, password)| password.len()) {
        Some((name, password)) => {
            let parts: Vec<_> = text.split(password).map(|part| portable_text(part, passwords, None)).collect();
            parts.join(&format!("${{{name}}}"))
        }
        None => {
            // What is left are the spellings of URLs, JSON and HTML.
            let mut masks = Masks::default();
            for (name, password) in passwords.iter().filter(|(_, password)| password.len() >= SHORTEST_ECHO) {
                masks.add(name, password);
            }
            masks.apply(&flow::escape(text))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_replaced_wherever_a_later_step_repeats_it() {
        let passwords = [("PASSWORD".to_owned(), "pass word".to_owned())];
        let portable = portable_text("http://a/?p=pass%20word#pass word ${b}", &passwords, Some("http://a"));
        assert_eq!(portable, "/?p=${PASSWORD}#${PASSWORD} $${b}");
    }
}
