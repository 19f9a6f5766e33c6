//! A response whose `Cross-Origin-Opener-Policy` differs from the current document's moves the page to a new process.
//! The inspector shows that as a second, provisional target, which takes over the request under a new id.

use serde_json::{Value, json};

use super::{
    navigation::INTERRUPTED,
    page_state::Swap,
    protocol::{PageTarget, RequestSent, ResponseReceived, address_pattern, interception_rule},
    state::WebKitPage,
    wire,
};
use crate::{
    Error,
    core::{LoadingEnded, Report, lock},
    transport::{Channel, Notification},
};

impl WebKitPage {
    /// A command for the page itself, not for one of its targets. Its answer goes nowhere.
    pub fn command_targets(&self, method: &str, params: Value) {
        let command = json!({"id": 0, "method": method, "params": params});
        self.browser.send(wire::command(self.address, &command.to_string()));
    }

    fn channel_to(&self, target: &str) -> Channel {
        let (outbox, address, target) = (self.browser.outbox.clone(), self.address, target.to_owned());
        self.inspector.routed(move |command| _ = outbox.send(wire::command_for_target(address, &target, &command)))
    }

    /// Only a popup's first swap may not wait for us.
    pub fn on_provisional_target(&self, PageTarget { target_id, is_paused, .. }: PageTarget) {
        let (old_request, url) =
            self.tracker.navigation(&self.tracker.main_frame).map(|it| (it.request, it.url)).unzip();
        let url = url.flatten();
        let rule = url.as_ref().and_then(|url| self.rule_for_all_but(url));
        let swap = Swap {
            target: target_id.clone(),
            old_request: old_request.flatten(),
            rule: rule.clone(),
            ..Swap::default()
        };
        lock(&self.targets).swap = Some(swap);
        if !is_paused {
            return;
        }
        let target = self.channel_to(&target_id);
        self.set_up_target(&target, || {});
        let rules: Vec<_> = url.iter().flat_map(|url| self.rules_for_forms(Some(url))).chain(rule).collect();
        rules.iter().for_each(|rule| target.post("Network.addInterception", rule));
        target.post("Network.setInterceptionEnabled", json!({"enabled": !rules.is_empty()}));
        self.command_targets("Target.resume", json!({"targetId": target_id}));
    }

    /// The new document's requests are intercepted from the first. Its own must not be, or WebKit would send it again.
    fn rule_for_all_but(&self, url: &str) -> Option<Value> {
        let filtered = lock(&self.browser.file_filter).as_ref().map(|_| "file:");
        let start = self.interceptor().map(|_| "").or(filtered)?;
        Some(interception_rule(&format!("^(?!{}){start}", address_pattern(url))))
    }

    /// The old process reports the request that it hands over as cancelled.
    pub fn is_handed_over(&self, request: &str) -> bool {
        lock(&self.targets).swap.as_ref().is_some_and(|swap| swap.old_request.as_deref() == Some(request))
    }

    /// Until its commit, a target has only that request, and a blank document that nobody sees.
    pub fn on_provisional_event(&self, target: &str, event: &Notification<'_>) -> Option<()> {
        let mut targets = lock(&self.targets);
        let main_frame = targets.main_frame.clone();
        let swap = targets.swap.as_mut().filter(|swap| swap.target == target)?;
        match event.method {
            "Network.requestWillBeSent" => swap.request = event.parse::<RequestSent>(),
            "Network.loadingFinished" | "Network.loadingFailed" => swap.ended = event.parse(),
            "Network.responseReceived" => {
                let received = event.parse::<ResponseReceived>()?;
                let Some((request_id, frame_id)) = swap.old_request.clone().zip(main_frame) else {
                    swap.response = Some(received);
                    return None;
                };
                swap.is_answered = true;
                drop(targets);
                self.on_response(ResponseReceived { request_id, frame_id, ..received });
            }
            _ => {}
        }
        Some(())
    }

    /// The answer was a download, had no content or was overtaken. The target may go before it has said so.
    pub fn on_target_destroyed(&self, target: &str) {
        let swap = lock(&self.targets).swap.take_if(|swap| swap.target == target);
        let Some(Swap { old_request: Some(request_id), ended, is_answered, .. }) = swap else { return };
        let cause = if is_answered { INTERRUPTED } else { "Load request cancelled" };
        let ended = ended.filter(|ended| ended.error_text.is_some());
        let ended =
            ended.unwrap_or(LoadingEnded { error_text: Some(cause.into()), canceled: true, ..Default::default() });
        self.on_request_ended(&LoadingEnded { request_id, ..ended });
    }

    pub fn on_target_committed(&self, target: String) {
        let mut targets = lock(&self.targets);
        let Swap { old_request, request, response, ended, rule, .. } = targets.swap.take().unwrap_or_default();
        targets.current = Some(target);
        targets.main_frame = request.as_ref().map(|sent| sent.frame_id.clone());
        drop(targets);
        lock(&self.documents).clear();
        self.inspector.fail_pending(Error::DocumentGone);

        let carried = old_request.filter(|_| request.is_some());
        let mut left: Vec<_> = lock(&self.requests).running.keys().cloned().collect();
        left.retain(|id| Some(id) != carried.as_ref());
        for request_id in left {
            let error_text = Some("Load request cancelled".into());
            self.on_request_ended(&LoadingEnded { request_id, error_text, canceled: true, ..Default::default() });
        }
        match (carried, request) {
            (Some(old), Some(sent)) => self.rename_request(&old, sent),
            (None, Some(sent)) => self.on_request(sent),
            (_, None) => return self.catch_up_with_target(),
        }
        response.into_iter().for_each(|received| self.on_response(received));
        ended.inspect(|ended| self.on_request_ended(ended));
        self.restore_interception();
        rule.inspect(|rule| self.inspector.post("Network.removeInterception", rule));
        // It may have changed while the process started.
        self.restore_emulation(&self.inspector);
    }

    fn rename_request(&self, old: &str, RequestSent { request_id: new, request, .. }: RequestSent) {
        let mut requests = lock(&self.requests);
        if let Some(running) = requests.running.remove(old) {
            requests.handed_over = Some((running.id.clone(), new.clone()));
            requests.running.insert(new.clone(), running);
        }
        drop(requests);
        let mut forms = lock(&self.forms);
        forms.running.remove(old).map(|form| forms.running.insert(new.clone(), form));
        drop(forms);
        if let Some(navigation) = self.tracker.read(|navigations| navigations.find(|it| it.has_request(old))) {
            self.tracker.report(Report::Requested(navigation.id, new, request.url));
        }
    }
}
