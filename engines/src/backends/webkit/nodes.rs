//! Reaches what scripts can't: the frame inside an element, and closed shadow roots.

use futures_util::future::{join_all, try_join_all};
use serde_json::json;

use super::{
    page_state::{NodeContents, Nodes},
    protocol::{Node, context_of},
    script::Document,
    state::WebKitPage,
};
use crate::{
    Call, Deadline, Error, FrameId, Result,
    core::{Property, RemoteObject, Report, lock},
};

const FRAME_OWNERS: &str = "() => {
    const owners = [];
    const search = root => {
        for (const element of root.querySelectorAll('*')) {
            if (element.matches('iframe, frame, object, embed')) owners[owners.length] = element;
            if (element.shadowRoot) search(element.shadowRoot);
        }
    };
    search(document);
    return owners;
}";

impl Nodes {
    pub fn note(&self, mut nodes: Vec<Node>) {
        let mut described = lock(&self.described);
        while let Some(node) = nodes.pop() {
            let closed_root = node.shadow_roots.iter().find(|root| root.shadow_root_type.as_deref() == Some("closed"));
            let frame = node.content_document.as_ref().and_then(|inner| Some((inner.frame_id.clone()?, inner.node_id)));
            if closed_root.is_some() || frame.is_some() {
                described
                    .insert(node.node_id, NodeContents { closed_root: closed_root.map(|root| root.node_id), frame });
            }
            nodes.extend(node.children.into_iter().chain(node.shadow_roots).chain(node.content_document.map(|it| *it)));
        }
    }
}

impl WebKitPage {
    /// Finds the contexts of all frames directly within `parent`.
    pub async fn enter_child_frames(&self, parent: &FrameId, deadline: Deadline) -> Result<()> {
        let document = self.document(parent, deadline).await?;
        let owners = items(&document, document.invoke(FRAME_OWNERS, json!([]), deadline).await?, deadline).await?;
        self.enter_frames(parent, &document, owners, deadline).await.map(drop)
    }

    pub async fn enter_frames(
        &self,
        parent: &FrameId,
        document: &Document,
        owners: Vec<RemoteObject>,
        deadline: Deadline,
    ) -> Result<Vec<FrameId>> {
        let _guard = deadline.run("the DOM", async { Ok(self.nodes.in_progress.lock().await) }).await?;
        let mut frames = Vec::new();
        for (id, node) in
            self.describe_contents(document, owners, deadline).await?.into_iter().filter_map(|it| it.frame)
        {
            let frame = self.frame_id(&id);
            // A frame whose first document is still on its way has not been announced.
            self.tracker.report(Report::Attached(frame.clone(), parent.clone()));
            if !lock(&self.documents).has_context(&frame)
                && let Ok(inner) = resolve(document, node, deadline).await
                && let Some(context) = context_of(&inner)
                && !lock(&self.documents).has_context(&frame)
            {
                self.note_context(&frame, context);
                self.bootstrap_late(Some(context));
            }
            frames.push(frame);
        }
        self.forget_nodes();
        Ok(frames)
    }

    pub async fn pass_closed_roots(&self, hosts: Call<'_>, receiver: &str, deadline: Deadline) -> Result<()> {
        let document = self.document(hosts.frame, deadline).await?;
        let hosts = items(&document, document.call(hosts, deadline).await?, deadline).await?;
        let in_progress = deadline.run("the DOM", async { Ok(self.nodes.in_progress.lock().await) }).await?;
        let roots =
            self.describe_contents(&document, hosts, deadline).await?.into_iter().filter_map(|it| it.closed_root);
        let roots = try_join_all(roots.map(|root| resolve(&document, root, deadline))).await?;
        self.forget_nodes();
        drop(in_progress);
        let pass = |root: &RemoteObject| document.invoke(receiver, json!([{"objectId": root.object_id}]), deadline);
        let passed = try_join_all(roots.iter().map(pass)).await;
        roots.iter().for_each(|root| release(&document, root));
        passed.map(drop)
    }

    async fn describe_contents(
        &self,
        document: &Document,
        elements: Vec<RemoteObject>,
        deadline: Deadline,
    ) -> Result<Vec<NodeContents>> {
        let elements: Vec<_> = elements.into_iter().filter(|it| it.subtype.as_deref() == Some("node")).collect();
        if elements.is_empty() {
            return Ok(Vec::new());
        }
        lock(&self.nodes.described).clear();
        let top = document.channel.send("DOM.getDocument", json!({}));
        let request = |element: &RemoteObject| {
            let node = document.channel.send::<Node>("DOM.requestNode", json!({"objectId": element.object_id}));
            release(document, element);
            node.wait(deadline)
        };
        let nodes = join_all(elements.iter().map(request)).await;
        self.nodes.note(vec![top.field("root", deadline).await?]);
        let mut described = lock(&self.nodes.described);
        let inside = |node: Result<Node>| match node {
            Ok(node) => described.remove(&node.node_id).map(Ok),
            // It has left the document.
            Err(Error::Protocol { .. }) => None,
            Err(error) => Some(Err(error)),
        };
        nodes.into_iter().filter_map(inside).collect()
    }

    /// Otherwise the inspector would report every later change to the nodes that it described.
    fn forget_nodes(&self) {
        self.inspector.post("DOM.getDocument", json!({}));
    }
}

async fn items(document: &Document, array: RemoteObject, deadline: Deadline) -> Result<Vec<RemoteObject>> {
    let id = array.object_id.as_ref().ok_or(Error::Script("TypeError: the function returned no array".into()))?;
    let params = json!({"objectId": id, "ownProperties": true});
    let own: Vec<Property> = document.channel.get("Runtime.getProperties", params, "properties", deadline).await?;
    release(document, &array);
    Ok(own.into_iter().filter_map(|property| property.value).collect())
}

async fn resolve(document: &Document, node: u64, deadline: Deadline) -> Result<RemoteObject> {
    document.channel.get("DOM.resolveNode", json!({"nodeId": node}), "object", deadline).await
}

pub fn release(document: &Document, object: &RemoteObject) {
    document.channel.post("Runtime.releaseObject", json!({"objectId": object.object_id}));
}
