//! Running functions in a frame, and passing on the nodes that they return.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    state::BidiPage,
    wire::{left_its_process, lost_its_document},
};
use crate::{Call, Deadline, Error, FrameId, PageEvent, Result, World, timeouts};

const SANDBOX: &str = "browser-mcp";
/// How Firefox introduces a rejection for which it kept no stack.
const THROWN_WITHOUT_STACK: &str = "unable to build exceptionDetails for exception: ";
/// Firefox's internal error for the missing result of a script that it ended.
const ENDED_BY_BROWSER: &str = "'in' should be an object, got null";
/// chromedriver drops a reply that holds half a surrogate pair.
const WELL_FORMED: &str = "async text => typeof (text = await text) == 'string' ? text.toWellFormed() : text";
/// The elements, besides custom ones, that a page can give a shadow root. Chromium also shows its own, of a `video`, say.
const SHADOW_HOSTS: &str = "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteValue {
    r#type: String,
    #[serde(default)]
    value: Value,
    shared_id: Option<String>,
}

impl RemoteValue {
    pub fn into_string(self) -> Option<String> {
        serde_json::from_value(self.value).ok().filter(|_| self.r#type == "string")
    }

    /// What stands for this node in a command.
    pub fn reference(&self) -> Value {
        json!({ "sharedId": self.shared_id })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated {
    result: Option<RemoteValue>,
    exception_details: Option<Exception>,
}

#[derive(Deserialize)]
struct Exception {
    text: String,
}

/// The parameters that choose a world.
pub fn in_world(world: World) -> Value {
    match world {
        World::Page => json!({}),
        World::Isolated => json!({ "sandbox": SANDBOX }),
    }
}

/// `script.callFunction` would depend on the page's `Function.prototype.apply`.
fn invocation(call: Call) -> String {
    format!("({}\n)({})", call.function, Value::from(call.argument))
}

async fn run(
    page: &BidiPage,
    method: &'static str,
    call: Call<'_>,
    mut params: Value,
    deadline: Deadline,
) -> Result<RemoteValue> {
    params["target"] = in_world(call.world);
    params["target"]["context"] = json!(call.frame.0);
    params["awaitPromise"] = true.into();
    // A page that closes or crashes loses its document first, and says so later.
    let main = page.tracker.main_frame.clone();
    let was_leaving = *call.frame != main || page.tracker.navigation(&main).is_some() || page.has_failed(&main);
    let explanation = page.tracker.watch("the page", move |event| matches!(event, PageEvent::NavigationStarted { frame } | PageEvent::Committed { frame, .. } if *frame == main));
    match page.channel.call(method, params, deadline).await {
        Ok(Evaluated { result: Some(value), .. }) => Ok(value),
        Ok(Evaluated { exception_details, .. }) => {
            Err(Error::Script(exception_details.map(|e| e.text).unwrap_or_default()))
        }
        Err(error) if lost_its_document(&error) || left_its_process(&error, &page.tracker.frames()[0].url) => {
            if !was_leaving {
                let _ = explanation.wait(deadline.at_most(timeouts::lost_document_cause())).await;
            }
            Err(page.tracker.ended().unwrap_or(Error::DocumentGone))
        }
        Err(Error::Protocol { ref message, .. })
            if let Some((_, thrown)) = message.split_once(THROWN_WITHOUT_STACK) =>
        {
            Err(Error::Script(thrown.to_owned()))
        }
        Err(Error::Protocol { message, .. }) if message.ends_with(ENDED_BY_BROWSER) => {
            Err(Error::Script("InternalError: the script ran too long without yielding, and was ended".into()))
        }
        Err(error) => Err(error),
    }
}

/// Calls a function, passes what it returns to the function `then`, and gives that result.
pub async fn evaluate(page: &BidiPage, call: Call<'_>, then: &str, deadline: Deadline) -> Result<RemoteValue> {
    let options = json!({ "maxObjectDepth": 1, "maxDomDepth": 0, "includeShadowTree": "all" });
    let params = json!({ "expression": format!("({then})({})", invocation(call)), "serializationOptions": options });
    run(page, "script.evaluate", call, params, deadline).await
}

pub async fn call(page: &BidiPage, call: Call<'_>, deadline: Deadline) -> Result<String> {
    let expression =
        if page.is_chromium() { format!("({WELL_FORMED})({})", invocation(call)) } else { invocation(call) };
    let attempt = || run(page, "script.evaluate", call, json!({ "expression": expression }), deadline);
    let had_failed = page.has_failed(call.frame);
    let value = match attempt().await {
        Err(Error::DocumentGone) if had_failed && page.has_failed(call.frame) => attempt().await?,
        value => value?,
    };
    let wrong_type = Error::Script(format!("TypeError: the function returned {}, not a string", value.r#type));
    value.into_string().ok_or(wrong_type)
}

pub async fn content_frame(page: &BidiPage, owner: Call<'_>, deadline: Deadline) -> Result<Option<FrameId>> {
    #[derive(Deserialize)]
    struct Located {
        nodes: Vec<RemoteValue>,
    }
    let held = evaluate(page, owner, "owner => owner?.contentWindow ?? owner", deadline).await?;
    if held.r#type == "window" {
        return Ok(held.value["context"].as_str().map(|id| FrameId(id.to_owned())));
    }
    // An `embed` has no `contentWindow`, but each frame can be asked for its element.
    let frames = if held.value["localName"] == "embed" { page.tracker.frames() } else { Vec::new() };
    for child in frames.into_iter().filter(|frame| frame.parent.as_ref() == Some(owner.frame)) {
        let locator = json!({ "type": "context", "value": { "context": child.id.0 } });
        let params = json!({ "context": owner.frame.0, "locator": locator });
        let Located { nodes } = page.command("browsingContext.locateNodes", params, deadline).await?;
        if nodes.iter().any(|node| node.shared_id == held.shared_id) {
            return Ok(Some(child.id));
        }
    }
    Ok(None)
}

pub async fn reveal_closed_roots(page: &BidiPage, hosts: Call<'_>, receiver: &str, deadline: Deadline) -> Result<()> {
    let found = evaluate(page, hosts, "hosts => hosts", deadline).await?;
    let is_the_pages = |host: &&Value| {
        let name = host["value"]["localName"].as_str().unwrap_or_default();
        name.contains('-') || SHADOW_HOSTS.split(' ').any(|known| known == name)
    };
    let roots =
        found.value.as_array().into_iter().flatten().filter(is_the_pages).map(|host| &host["value"]["shadowRoot"]);
    let closed = roots.filter(|root| root["value"]["mode"] == "closed");
    let references: Vec<_> = closed.map(|root| json!({ "sharedId": root["sharedId"] })).collect();
    if references.is_empty() {
        return Ok(());
    }
    let function = format!("(...roots) => {{ for (const root of roots) ({receiver}\n)(root) }}");
    pass_nodes(page, hosts, &function, references, deadline).await
}

/// Calls `function` with nodes, in the frame and world of `place`.
pub async fn pass_nodes(
    page: &BidiPage,
    place: Call<'_>,
    function: &str,
    references: Vec<Value>,
    deadline: Deadline,
) -> Result<()> {
    let params = json!({ "functionDeclaration": function, "arguments": references });
    run(page, "script.callFunction", place, params, deadline).await.map(drop)
}
