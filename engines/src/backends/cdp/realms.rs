//! Each frame's worlds, and calls and handles within one.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    console::ExceptionDetails,
    session::{ISOLATED_WORLD, Session},
};
use crate::{
    Deadline, Error, FrameId, Result, World,
    core::{Property, RemoteObject, lock},
    transport::Channel,
};

/// Parts of the browser's several ways to say that a document has gone.
const GONE: [&str; 6] = [
    "context was destroyed",
    "Cannot find context",
    "uniqueContextId not found",
    "navigated or closed",
    "No frame for given id",
    "Could not find object",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WireContext {
    id: i64,
    unique_id: String,
    name: String,
    aux_data: Option<Owner>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Owner {
    frame_id: Option<String>,
    #[serde(default)]
    is_default: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated {
    result: RemoteObject,
    exception_details: Option<ExceptionDetails>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    backend_node_id: u64,
    pub frame_id: Option<String>,
    shadow_root_type: Option<String>,
    #[serde(default)]
    shadow_roots: Vec<Node>,
}

/// One world of one document. Its channel closes when the document goes.
#[derive(Clone)]
pub struct Realm {
    pub channel: Channel,
    session: String,
    id: i64,
    /// The plain id starts over in each process, so it could name another document's.
    unique_id: String,
}

#[derive(Default)]
pub struct Realms {
    known: Mutex<HashMap<(FrameId, World), Realm>>,
    hosts: Mutex<HashMap<FrameId, Session>>,
}

impl Realms {
    /// Notes which session serves a frame now. The one before is late in saying that its realms are gone.
    pub fn place(&self, frame: &FrameId, session: &Session) {
        self.remove(|(other, _), realm| other == frame && realm.session != session.id);
        lock(&self.hosts).insert(frame.clone(), session.clone());
    }

    pub fn host(&self, frame: &FrameId) -> Option<Session> {
        lock(&self.hosts).get(frame).cloned()
    }

    pub fn created(&self, session: &Session, context: WireContext) {
        let Some(Owner { frame_id: Some(frame), is_default }) = context.aux_data else { return };
        if !is_default && context.name != ISOLATED_WORLD {
            return;
        }
        let key = (FrameId(frame), if is_default { World::Page } else { World::Isolated });
        let WireContext { id, unique_id, .. } = context;
        self.remove(|other, realm| *other == key && realm.unique_id != unique_id);
        let realm = Realm { channel: session.channel.scoped(), session: session.id.clone(), id, unique_id };
        lock(&self.known).entry(key).or_insert(realm);
    }

    pub fn destroyed(&self, unique_id: &str) {
        self.remove(|_, realm| realm.unique_id == unique_id);
    }

    pub fn clear(&self, session: &Session) {
        self.remove(|_, realm| realm.session == session.id);
    }

    pub fn forget(&self, is_gone: impl Fn(&FrameId) -> bool) {
        lock(&self.hosts).retain(|frame, _| !is_gone(frame));
        self.remove(|(frame, _), _| is_gone(frame));
    }

    fn remove(&self, is_gone: impl Fn(&(FrameId, World), &Realm) -> bool) {
        let gone: Vec<_> = lock(&self.known).extract_if(|key, realm| is_gone(key, realm)).collect();
        gone.iter().for_each(|(_, realm)| realm.channel.close(Error::DocumentGone));
    }

    pub fn get(&self, frame: &FrameId, world: World) -> Option<Realm> {
        lock(&self.known).get(&(frame.clone(), world)).cloned()
    }
}

pub fn script_error(error: Error) -> Error {
    match error {
        Error::Protocol { message, .. } if GONE.iter().any(|part| message.contains(part)) => Error::DocumentGone,
        Error::Protocol { message, .. } if message.contains("terminated") => {
            Error::Script("Error: the script was interrupted".into())
        }
        other => other,
    }
}

impl Realm {
    pub async fn call(
        &self,
        function: &str,
        argument: Value,
        mut params: Value,
        deadline: Deadline,
    ) -> Result<RemoteObject> {
        // The line break ends a comment on the function's last line.
        params["functionDeclaration"] = format!("{function}\n").into();
        params["arguments"] = Value::Array(vec![argument]);
        params["uniqueContextId"] = self.unique_id.as_str().into();
        params["awaitPromise"] = true.into();
        let evaluated: Evaluated =
            self.channel.call("Runtime.callFunctionOn", params, deadline).await.map_err(script_error)?;
        evaluated.exception_details.map_or(Ok(evaluated.result), |thrown| Err(Error::Script(thrown.into_text())))
    }
}

/// Handles to a realm's objects, which are released together on drop.
pub struct Handles {
    pub realm: Realm,
    group: String,
    deadline: Deadline,
}

impl Handles {
    pub fn new(realm: Realm, deadline: Deadline) -> Self {
        static GROUPS: AtomicU64 = AtomicU64::new(0);
        Self { realm, group: GROUPS.fetch_add(1, Ordering::Relaxed).to_string(), deadline }
    }

    pub async fn call(&self, function: &str, argument: Value) -> Result<Option<String>> {
        Ok(self.realm.call(function, argument, json!({ "objectGroup": self.group }), self.deadline).await?.object_id)
    }

    async fn get<T: DeserializeOwned>(&self, method: &'static str, params: Value, name: &str) -> Result<T> {
        self.realm.channel.get(method, params, name, self.deadline).await.map_err(script_error)
    }

    pub async fn describe(&self, object: &str) -> Result<Node> {
        let params = json!({ "objectId": object, "depth": 0 });
        self.get("DOM.describeNode", params, "node").await
    }

    /// A handle to the node in the realm with that id, or else in the page's world.
    pub async fn resolve(&self, node: &Node, realm: Option<i64>) -> Result<Option<String>> {
        let mut params = json!({ "backendNodeId": node.backend_node_id, "objectGroup": self.group });
        if let Some(realm) = realm {
            params["executionContextId"] = realm.into();
        }
        Ok(self.get::<RemoteObject>("DOM.resolveNode", params, "object").await?.object_id)
    }

    pub async fn nodes_in(&self, array: &str) -> Result<Vec<String>> {
        let params = json!({ "objectId": array, "ownProperties": true });
        let all: Vec<Property> = self.get("Runtime.getProperties", params, "result").await?;
        let values = all.into_iter().filter_map(|property| property.value);
        Ok(values.filter(|value| value.subtype.as_deref() == Some("node")).filter_map(|node| node.object_id).collect())
    }

    pub async fn reveal(&self, host: &str, receiver: &str) -> Result<()> {
        let roots = self.describe(host).await?.shadow_roots;
        if let Some(root) = roots.iter().find(|root| root.shadow_root_type.as_deref() == Some("closed")) {
            self.call(receiver, json!({ "objectId": self.resolve(root, Some(self.realm.id)).await? })).await?;
        }
        Ok(())
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        self.realm.channel.post("Runtime.releaseObjectGroup", json!({ "objectGroup": self.group }));
    }
}
