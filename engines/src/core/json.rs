//! Laying one JSON value over another.

use serde_json::Value;

/// Objects are merged, lists are joined, and null removes.
pub fn merge(under: &mut Value, over: Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            for (key, value) in over {
                match value {
                    Value::Null => drop(under.shift_remove(&key)),
                    value => merge(under.entry(key).or_insert(Value::Null), value),
                }
            }
        }
        (Value::Array(under), Value::Array(over)) => under.extend(over),
        (under, over) => *under = over,
    }
}
