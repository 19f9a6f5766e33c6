//! The tools of the chosen sets, and the way of a call from its arguments to its reply.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{
    Allowance, Reply, Tool, agent_browser, dev, human,
    reply::{Form, Output, redact},
    schema::SESSION_ID,
    secret_guard, standard,
    tool::Call,
    upload,
};
use crate::{
    caller::{Caller, OutputFormat},
    config::ToolSet,
    error::{Error, Result},
    human::HumanLinks,
    page::text::brief,
    session::{Report, Sessions},
};

pub struct Catalog {
    tools: Vec<Tool>,
    pub(super) human_links: Arc<HumanLinks>,
}

impl Catalog {
    /// Where sets share a name, the tool takes the arguments of both and is otherwise the first set's.
    pub fn new(sets: &[ToolSet]) -> Self {
        let mut tools: Vec<Tool> = Vec::new();
        let tools_of = |set: &ToolSet| match set {
            ToolSet::Standard => standard::tools(),
            ToolSet::Lite => [standard::lite_tools(), human::tools()].concat(),
            ToolSet::Human => human::tools(),
            ToolSet::Dev => dev::tools(),
            ToolSet::AgentBrowser => agent_browser::tools(),
        };
        for tool in sets.iter().flat_map(tools_of) {
            match tools.iter_mut().find(|listed| listed.name == tool.name) {
                Some(listed) => listed.absorb(tool),
                None => tools.push(tool),
            }
        }
        Self { tools, human_links: Arc::default() }
    }

    /// For agents that share no disk or screen with the server.
    pub fn for_remote(sets: &[ToolSet], human_links: Arc<HumanLinks>) -> Self {
        let mut catalog = Self { human_links, ..Self::new(&[sets, &[ToolSet::Human]].concat()) };
        for tool in catalog.tools.iter_mut().filter(|tool| tool.name == "browser_file_upload") {
            *tool = Tool::new::<upload::RemoteUpload>("file_upload", tool.title, tool.effect, tool.description);
        }
        catalog
    }

    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    pub(super) fn find(&self, name: &str) -> Result<&Tool> {
        self.tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
            let name = brief(name, 60);
            let nearest = self.tools.iter().min_by_key(|tool| strsim::levenshtein(&tool.name, &name));
            let nearest = nearest.map_or("", |tool| &tool.name);
            Error::failed(format!(
                "There is no tool {name} in the chosen sets (see --tools). The nearest is {nearest}."
            ))
        })
    }

    /// Takes its place in the session's queue when first polled. Dropping it cancels the call.
    pub async fn call(
        &self,
        sessions: &Sessions,
        caller: &Arc<Caller>,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Reply {
        let form = if caller.format == OutputFormat::Json { Form::Json } else { Form::Text };
        let reply = async {
            let tool = self.find(name)?;
            let work = self.run(tool, sessions, caller, tool.accept(arguments, &mut Allowance::default())?, form);
            match tool.time_limit {
                Some(limit) => tokio::time::timeout(limit, work)
                    .await
                    .map_err(|_| Error::failed(format!("Timeout after {}ms", limit.as_millis())))?,
                None => work.await,
            }
        };
        reply.await.unwrap_or_else(|error| Reply::write(Output::failure(&error, caller), Report::default(), form))
    }

    async fn run(
        &self,
        tool: &Tool,
        sessions: &Sessions,
        caller: &Arc<Caller>,
        arguments: Map<String, Value>,
        form: Form,
    ) -> Result<Reply> {
        let name = arguments.get(SESSION_ID).and_then(Value::as_str).map(str::trim).filter(|name| !name.is_empty());
        // The call that waits for a person holds the turn, and the others are not kept waiting for their refusal.
        let mut turn = match sessions.privacy_of(name).filter(|_| !secret_guard::runs_during_hand_off(&tool.name)) {
            Some(privacy) => privacy.unless_handed_over(sessions.turn(name, caller)).await,
            None => Some(sessions.turn(name, caller).await),
        }
        .ok_or_else(secret_guard::person_in_control)??;
        let privacy = turn.session.privacy.clone();
        let mut call = Call { session: &mut turn.session, sessions, catalog: self };
        let mut output = tool.run(&mut call, arguments).await.unwrap_or_else(|error| call.failure(&error));
        // The news waits for a reply that has room for it.
        let (mut report, form) = if tool.bare && form == Form::Text && output.summary.is_empty() {
            (Report::default(), Form::Bare)
        } else {
            let mut report = privacy.unless_handed_over(turn.session.report(output.show)).await.unwrap_or_default();
            report.notices.splice(..0, turn.take_notice());
            (report, form)
        };
        redact(&mut output, &mut report, &privacy.secrets);
        Ok(Reply { url: turn.url(), ..Reply::write(output, report, form) })
    }
}
