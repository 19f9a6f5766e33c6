//! What a Selenium Grid says of its nodes. It queues a request that it can't serve for minutes, so we look first.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

pub const DOWNLOADS: &str = "se:downloadsEnabled";

#[derive(Deserialize)]
pub struct Grid {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    uri: String,
    availability: String,
    max_sessions: usize,
    /// In milliseconds.
    session_timeout: Option<u64>,
    slots: Vec<Slot>,
}

#[derive(Deserialize)]
struct Slot {
    stereotype: Value,
    session: Option<Value>,
}

/// The slots that suit a request.
#[derive(Debug, PartialEq)]
pub struct Capacity {
    pub slots: usize,
    pub free: usize,
    /// Every one of them hands downloads out. Asking for that would rule the others out.
    pub manages_downloads: bool,
}

impl Slot {
    /// As lenient as the Grid, or more so: the Grid makes the real choice.
    fn suits(&self, wanted: &Value) -> bool {
        let text = |value: &Value, key: &str| value[key].as_str().unwrap_or_default().to_lowercase();
        let agrees = |key: &str| {
            let (asked, held) = (text(wanted, key), text(&self.stereotype, key));
            let is_open = ["", "any", "stable"].iter().any(|open| *open == asked || *open == held);
            is_open || held.starts_with(&asked) || asked.starts_with(&held)
        };
        ["browserName", "browserVersion", "platformName"].into_iter().all(agrees)
    }
}

impl Grid {
    /// `None` for the status of anything else.
    pub fn from_status(status: Value) -> Option<Self> {
        serde_json::from_value(status).ok()
    }

    fn working_nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.availability == "UP")
    }

    pub fn capacity_for(&self, wanted: &Value) -> Capacity {
        let mut capacity = Capacity { slots: 0, free: 0, manages_downloads: true };
        for node in self.working_nodes() {
            let in_use = node.slots.iter().filter(|slot| slot.session.is_some()).count();
            let suited: Vec<_> = node.slots.iter().filter(|slot| slot.suits(wanted)).collect();
            let free = suited.iter().filter(|slot| slot.session.is_none()).count();
            capacity.slots += suited.len().min(node.max_sessions);
            capacity.free += free.min(node.max_sessions.saturating_sub(in_use));
            capacity.manages_downloads &= suited.iter().all(|slot| slot.stereotype[DOWNLOADS] == true);
        }
        capacity
    }

    /// Then one request may take the other's place, since a node limits its sessions whatever their browsers.
    pub fn has_node_for_both(&self, one: &Value, other: &Value) -> bool {
        let serves = |node: &Node, wanted| node.slots.iter().any(|slot| slot.suits(wanted));
        self.working_nodes().any(|node| serves(node, one) && serves(node, other))
    }

    /// What its working nodes offer, in words.
    pub fn offers(&self) -> String {
        let slots = self.working_nodes().flat_map(|node| &node.slots);
        let offers: BTreeSet<_> = slots.map(|slot| describe(&slot.stereotype)).collect();
        if offers.is_empty() { "no working node".into() } else { Vec::from_iter(offers).join(", ") }
    }

    pub fn node_urls(&self) -> impl Iterator<Item = Url> {
        self.nodes.iter().filter_map(|node| node.uri.parse().ok())
    }

    /// The shortest time, in seconds, after which a node ends an idle session.
    pub fn session_timeout(&self) -> Option<u64> {
        self.nodes.iter().filter_map(|node| node.session_timeout).min().map(|milliseconds| milliseconds / 1000)
    }
}

/// Such as `safari 18 on mac`.
pub fn describe(capabilities: &Value) -> String {
    let part = |key: &str, before: &str| match capabilities[key].as_str() {
        None | Some("") => String::new(),
        Some(text) => format!("{before}{text}"),
    };
    part("browserName", "") + &part("browserVersion", " ") + &part("platformName", " on ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_suitable_slots_of_working_nodes_with_room_are_free() {
        let slot = |name: &str, session: Value| {
            let stereotype = json!({ "browserName": name, "browserVersion": "18.1", DOWNLOADS: name == "chrome" });
            json!({ "stereotype": stereotype, "session": session })
        };
        let node = |availability: &str, most: u32, slots: &[Value]| json!({ "uri": "", "availability": availability, "maxSessions": most, "slots": slots });
        let nodes = [
            node("UP", 1, &[slot("chrome", json!(null)), slot("firefox", json!({}))]),
            node("UP", 2, &[slot("chrome", json!(null))]),
            node("DOWN", 1, &[slot("safari", json!(null))]),
        ];
        let grid = Grid::from_status(json!({ "nodes": nodes })).unwrap();
        let capacity =
            |name: &str, version: &str| grid.capacity_for(&json!({ "browserName": name, "browserVersion": version }));
        assert_eq!(capacity("Chrome", "18"), Capacity { slots: 2, free: 1, manages_downloads: true });
        assert_eq!(capacity("firefox", ""), Capacity { slots: 1, free: 0, manages_downloads: false });
        assert_eq!([capacity("safari", "").slots, capacity("chrome", "19").slots], [0, 0]);
        let [chrome, firefox, safari] = ["chrome", "firefox", "safari"].map(|name| json!({ "browserName": name }));
        assert!(grid.has_node_for_both(&chrome, &firefox) && !grid.has_node_for_both(&chrome, &safari));
        assert_eq!(grid.offers(), "chrome 18.1, firefox 18.1");
        assert!(Grid::from_status(json!({ "ready": true })).is_none());
    }
}
