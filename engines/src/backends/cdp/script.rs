//! Calling functions in a page's frames and worlds.

use serde_json::json;

use super::{
    realms::{Handles, Realm, script_error},
    session::ISOLATED_WORLD,
    state::CdpPage,
};
use crate::{Call, Deadline, Error, FrameId, Result, World};

impl CdpPage {
    pub async fn realm(&self, frame: &FrameId, world: World, deadline: Deadline) -> Result<Realm> {
        self.check_open()?;
        if let Some(realm) = self.realms.get(frame, world) {
            return Ok(realm);
        }
        // Either the worlds are about to be announced, or the document has run no script and so has none yet.
        let host = self.realms.host(frame).ok_or(Error::DocumentGone)?;
        let params = json!({ "frameId": frame.0, "worldName": ISOLATED_WORLD });
        host.channel.run("Page.createIsolatedWorld", params, deadline).await.map_err(script_error)?;
        if self.realms.get(frame, World::Page).is_none() {
            // Making the page's world is also what runs the init scripts.
            let handles = Handles::new(self.realms.get(frame, World::Isolated).ok_or(Error::DocumentGone)?, deadline);
            let document = handles.call("() => document", json!({})).await?.ok_or(Error::DocumentGone)?;
            handles.resolve(&handles.describe(&document).await?, None).await?;
        }
        self.realms.get(frame, world).ok_or(Error::DocumentGone)
    }

    pub async fn call_for_object(&self, call: Call<'_>, deadline: Deadline) -> Result<(Handles, Option<String>)> {
        let handles = Handles::new(self.realm(call.frame, call.world, deadline).await?, deadline);
        let object = handles.call(call.function, json!({ "value": call.argument })).await?;
        Ok((handles, object))
    }
}
