//! Filling a login form with values that the agent may not see.

use engines::{FrameId, Key};
use serde_json::json;
use url::Url;

use super::{
    Click, Element, Tab, Target,
    script_rpc::unless_frame_lost,
    typing::{FIELD_GONE, Focus},
};
use crate::{Error, Result, fail};

/// One value, and where it goes.
pub struct Entry<'a> {
    pub target: Target,
    pub value: &'a str,
    pub is_password: bool,
}

/// Decides where the values may go.
pub trait FillPolicy: Sync {
    /// Is given the address of the tab and of the field's frame, as the engine reports them.
    fn allow(&self, tab: &str, frame: &str) -> Result<()>;
    /// Is told just before a value is sent.
    fn note_fill(&self, frame: &FrameId);
}

impl Tab {
    /// Fills nothing unless every field is allowed.
    pub async fn fill_login(&self, entries: &[Entry<'_>], submit: bool, policy: &impl FillPolicy) -> Result<String> {
        self.allowed_origin(&self.page.main_frame(), policy)?;
        for entry in entries {
            self.when_ready("fill", &entry.target, |element| self.login_field(element, entry, policy)).await?;
        }
        let (mut filled, mut frame) = (Vec::new(), self.page.main_frame());
        let summary = |filled: &[String], end| format!("Filled {}{end}.", filled.join(" and "));
        for entry in entries {
            let fill = |element| self.fill_field(element, entry, policy);
            let (field, what) = self.when_ready("fill", &entry.target, fill).await?;
            filled.push(what.clone());
            self.commit(&summary(&filled, ""));
            // Many pages read a field only when a key comes up.
            unless_frame_lost(self.tap(&field.frame, Key::Shift).await)?;
            self.settle().await?;
            match self.read_back(&field).await? {
                Some(content) if content.is_empty() => fail!("The value did not stay: {what} is empty again."),
                Some(content) if content != entry.value => {
                    self.notify(format!("The page changed the value of {what}."))
                }
                Some(_) => {}
                None => self.notify(FIELD_GONE.into()),
            }
            frame = field.frame;
        }
        let summary = summary(&filled, if submit { " and pressed Enter" } else { "" });
        if submit {
            self.begin();
            self.commit(&summary);
            self.tap(&frame, Key::Enter).await?;
            self.settle().await?;
        }
        Ok(summary)
    }

    async fn login_field(&self, element: Element, entry: &Entry<'_>, policy: &impl FillPolicy) -> Result<Element> {
        self.allowed_origin(&element.frame, policy)?;
        let handle = self.ask_about(&element, "findLoginField", json!({ "isPassword": entry.is_password })).await?;
        Ok(Element::held(&element.frame, handle))
    }

    async fn fill_field(
        &self,
        element: Element,
        entry: &Entry<'_>,
        policy: &impl FillPolicy,
    ) -> Result<(Element, String)> {
        let field = self.login_field(element, entry, policy).await?;
        // An engine may deny the focus to a frame that nobody has clicked, and Enter would then go elsewhere.
        if !self.ask_about::<Focus>(&field, "focus", json!({})).await?.focused {
            self.press(None, &field, &Click::PLAIN).await?;
            self.forget_done();
        }
        let origin = self.allowed_origin(&field.frame, policy)?;
        policy.note_fill(&field.frame);
        let params = json!({ "isPassword": entry.is_password, "value": entry.value, "onlyAtOrigin": origin });
        let what = self.ask_about(&field, "fillLoginField", params).await?;
        Ok((field, what))
    }

    fn allowed_origin(&self, frame: &FrameId, policy: &impl FillPolicy) -> Result<String> {
        let frames = self.page.frames();
        let (top, own) =
            frames.first().zip(frames.iter().find(|each| each.id == *frame)).ok_or_else(Error::detached)?;
        policy.allow(&top.url, &own.url)?;
        Ok(Url::parse(&own.url).map_err(Error::failed)?.origin().ascii_serialization())
    }
}
