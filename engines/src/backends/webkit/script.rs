//! Calls functions in documents.

use serde_json::{Value, json};

use super::{
    page_state::{Documents, Entry},
    protocol::Evaluated,
    state::{Role, WebKitPage},
};
use crate::{
    Call, Deadline, Error, FrameId, InitScript, Page, Result, World,
    core::{RemoteObject, lock},
    transport::Channel,
};

/// Marks our hooks' reports in the console, and names their property on `document`.
pub const KEY: &str = "__browserMcpHooks";

/// A document, and an object in it to call functions on.
pub struct Document {
    pub channel: Channel,
    anchor: String,
}

impl Documents {
    pub fn remove(&mut self, frame: &FrameId) {
        if let Some(entry) = self.by_frame.remove(frame) {
            entry.channel.close(Error::DocumentGone);
        }
    }

    pub fn clear(&mut self) {
        self.by_frame.drain().for_each(|(_, entry)| entry.channel.close(Error::DocumentGone));
    }

    pub fn has_context(&self, frame: &FrameId) -> bool {
        self.by_frame.get(frame).is_some_and(|entry| entry.context.is_some())
    }

    pub fn frame_of(&self, context: u64) -> Option<FrameId> {
        self.by_frame.iter().find(|(_, entry)| entry.context == Some(context)).map(|(frame, _)| frame.clone())
    }
}

/// WebKit takes a single script, so each init script is fenced in, lest its faults stop the others.
pub async fn bootstrap(page: &WebKitPage, scripts: &[InitScript], deadline: Deadline) -> Result<String> {
    let mut source = format!("if ((() => {{ {}\nreturn installHooks('{KEY}'); }})()) {{\n", include_str!("hooks.js"));
    for script in scripts {
        let params = json!({"source": script.source});
        let fault: String = page.inspector.get("Runtime.parse", params, "result", deadline).await?;
        let body = if fault == "none" { &script.source } else { "throw new SyntaxError('in an init script')" };
        source += &format!("try {{\n{body}\n}} catch (error) {{ reportError(error); }}\n");
    }
    Ok(source + "}")
}

impl Document {
    /// Runs the source of a function. A promise is awaited.
    pub async fn invoke(&self, function: &str, arguments: Value, deadline: Deadline) -> Result<RemoteObject> {
        self.invoke_with(function, arguments, false, deadline).await
    }

    pub async fn invoke_with(
        &self,
        function: &str,
        arguments: Value,
        user_gesture: bool,
        deadline: Deadline,
    ) -> Result<RemoteObject> {
        let params = json!({
            "objectId": self.anchor,
            "functionDeclaration": awaitable(function),
            "arguments": arguments,
            "awaitPromise": true,
            "emulateUserGesture": user_gesture,
        });
        outcome(self.channel.call("Runtime.callFunctionOn", params, deadline).await)
    }

    pub async fn call(&self, call: Call<'_>, deadline: Deadline) -> Result<RemoteObject> {
        self.invoke(call.function, json!([{"value": call.argument}]), deadline).await
    }
}

/// The inspector waits through the result's `then`, which a page can replace. `await` it can't.
fn awaitable(function: &str) -> String {
    const ADAPTER: &str = "call => argument => {
        const result = call(argument);
        if (typeof result === 'string') return result;
        const promise = (async () => {})();
        promise.then = async (resolve, reject) => {
            try { resolve(await result); } catch (error) { reject(error); }
        };
        return promise;
    }";
    format!("({ADAPTER})((\n{function}\n))")
}

fn outcome(evaluated: Result<Evaluated>) -> Result<RemoteObject> {
    match evaluated {
        Ok(Evaluated { result, was_thrown: false }) => Ok(result),
        Ok(Evaluated { result, .. }) => Err(Error::Script(result.into_text())),
        Err(error) if error.has_code("Missing injected script") => Err(Error::DocumentGone),
        Err(error) => Err(error),
    }
}

impl WebKitPage {
    fn with_document<T>(&self, frame: &FrameId, change: impl FnOnce(&mut Entry) -> T) -> T {
        let new = || Entry { channel: self.inspector.scoped(), context: None, anchor: None };
        change(lock(&self.documents).by_frame.entry(frame.clone()).or_insert_with(new))
    }

    pub fn note_context(&self, frame: &FrameId, context: u64) {
        self.with_document(frame, |entry| {
            if entry.context.replace(context) != Some(context) {
                entry.anchor = None;
            }
        });
    }

    /// For documents that began before the inspector was attached. The source does nothing the second time.
    pub fn bootstrap_existing_documents(&self) {
        let contexts: Vec<_> = lock(&self.documents).by_frame.values().filter_map(|entry| entry.context).collect();
        contexts.into_iter().for_each(|context| self.bootstrap_late(Some(context)));
    }

    pub fn bootstrap_source(&self) -> &str {
        self.browser.bootstrap.get().filter(|_| self.role != Role::Helper).map_or("", String::as_str)
    }

    pub fn bootstrap_late(&self, context: Option<u64>) {
        self.inspector.post("Runtime.evaluate", evaluation(self.bootstrap_source(), context));
    }

    /// Costs no round trip after the first use of a document.
    pub async fn document(&self, frame: &FrameId, deadline: Deadline) -> Result<Document> {
        self.ready(deadline).await?;
        if !self.tracker.has_frame(frame) {
            return Err(Error::DocumentGone);
        }
        let (channel, anchor) = self.with_document(frame, |entry| (entry.channel.clone(), entry.anchor.clone()));
        if let Some(anchor) = anchor {
            return Ok(Document { channel, anchor });
        }
        let context = self.context(frame, deadline).await?;
        let object = outcome(channel.call("Runtime.evaluate", evaluation("({})", context), deadline).await)?;
        let anchor = object.object_id.ok_or(Error::DocumentGone)?;
        self.with_document(frame, |entry| match channel.closed() {
            Some(error) => Err(error),
            None => Ok(Document { anchor: entry.anchor.insert(anchor).clone(), channel }),
        })
    }

    /// The inspector announces no context for a sandboxed document that may not run scripts, though ours can run there.
    async fn context(&self, frame: &FrameId, deadline: Deadline) -> Result<Option<u64>> {
        let known = || self.with_document(frame, |entry| entry.context);
        if known().is_none() {
            self.round_trip(deadline).await?;
        }
        if known().is_some() {
            return Ok(known());
        }
        match self.tracker.frame(frame).ok_or(Error::DocumentGone)?.parent {
            Some(parent) => {
                Box::pin(self.enter_child_frames(&parent, deadline)).await?;
                known().ok_or(Error::DocumentGone).map(Some)
            }
            None => {
                self.bootstrap_late(None);
                Ok(None)
            }
        }
    }

    /// Calls one of the builtins that the hooks kept.
    pub async fn call_hook(&self, frame: &FrameId, name: &str, argument: &str, deadline: Deadline) -> Result<String> {
        let function = &format!("async argument => '' + await document.{KEY}.{name}(argument)");
        self.call(Call { frame, world: World::Page, function, argument }, deadline).await
    }
}

/// Without a context it runs in the main frame.
pub fn evaluation(expression: &str, context: Option<u64>) -> Value {
    let mut params = json!({"expression": expression});
    if let Some(context) = context {
        params["contextId"] = context.into();
    }
    params
}
