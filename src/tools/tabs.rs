//! Tools for tabs and sessions.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    navigation::navigation_to,
    reply::Output,
    tool::{Call, Operation},
};
use crate::{
    error::{Result, fail},
    session::Show,
};

#[derive(Deserialize, JsonSchema)]
pub struct Tabs {
    action: Option<TabAction>,
    /// From 0
    index: Option<usize>,
    /// For a new tab
    url: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TabAction {
    List,
    New,
    Select,
    Close,
}

impl Operation for Tabs {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        call.session.attach().await?;
        let url = self.url.filter(|url| !url.trim().is_empty());
        let (summary, show) = match (self.action, self.index) {
            (None, _) if url.is_some() || self.index.is_some() => {
                fail!("Give an `action`: list, new, select or close.")
            }
            (Some(TabAction::Select | TabAction::Close), _) if url.is_some() => {
                fail!("`url` is for the action new. A tab is selected or closed by its `index`.")
            }
            (None | Some(TabAction::List), _) => (String::new(), Show::Notices),
            (Some(TabAction::New), _) => (open_tab(call, url).await?, Show::Whole),
            (Some(TabAction::Select), Some(index)) => (call.session.select_tab(index).await?, Show::Whole),
            (Some(TabAction::Select), None) => fail!("Give the `index` of the tab to select."),
            (Some(TabAction::Close), index) => {
                (call.session.close_tab(index).await.map(|()| String::new())?, Show::Changes)
            }
        };
        let list = call.session.list_tabs().await;
        let list = if list.is_empty() { "No tab is open.".into() } else { list.join("\n") };
        Ok(Output { summary, show, ..Output::value("Tabs", list) })
    }
}

async fn open_tab(call: &mut Call<'_>, url: Option<String>) -> Result<String> {
    let navigation = url.map(|url| navigation_to(call, &url)).transpose()?;
    let window = call.session.start(None).await?;
    window.refuse_during_dialog()?;
    let summary = format!("New tab opened at index {}.", window.new_tab().await?.0);
    let Some(navigation) = navigation else { return Ok(summary) };
    match call.session.navigate(&navigation).await {
        Ok(arrival) => Ok(format!("{summary} {arrival}")),
        Err(error) => fail!("{}\n{summary}", call.session.caller().explain(&error)),
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Close {}

impl Operation for Close {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let trace = call.session.save_unstopped_trace().await;
        call.session.recording.is_finished = true;
        let handle = call.session.running().map(|window| window.handle());
        let summary = if call.session.close().await? { "Closed the session." } else { "The session was not open." };
        let left_out = handle.into_iter().flat_map(|handle| handle.unreported_left_out());
        Ok(Output::new(
            [summary.into()].into_iter().chain(left_out).chain(trace).collect::<Vec<_>>().join("\n"),
            Show::Notices,
        ))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ListSessions {}

impl Operation for ListSessions {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let lines: Vec<_> =
            call.sessions.list().into_iter().map(|(name, engine)| format!("{name} ({engine})")).collect();
        Ok(Output::value("Sessions", lines.join("\n")))
    }
}
