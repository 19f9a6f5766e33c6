//! Input schemas in the plain subset of JSON Schema that every client takes: one `type` a value, and no references.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::TARGETS;

pub const SESSION_ID: &str = "sessionId";

#[derive(Clone, Debug)]
pub struct Schema {
    pub properties: Map<String, Value>,
    pub required: Vec<String>,
}

impl Schema {
    pub fn of<T: JsonSchema>() -> Self {
        let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
        let mut schema = Self::from_json(&flatten(generator.into_root_schema_for::<T>().as_value()));
        schema.properties.insert(SESSION_ID.into(), json!({ "type": "string" }));
        schema
    }

    pub(super) fn from_json(object: &Value) -> Self {
        let required = object["required"].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from);
        Self { properties: object["properties"].as_object().cloned().unwrap_or_default(), required: required.collect() }
    }

    pub fn to_json(&self) -> Map<String, Value> {
        let required = (!self.required.is_empty()).then(|| ("required".into(), json!(self.required)));
        [("type".into(), json!("object")), ("properties".into(), json!(self.properties))]
            .into_iter()
            .chain(required)
            .collect()
    }

    /// Without the arguments that mean something only in the session of an agent.
    pub fn for_step(&self) -> Self {
        let is_ref = |name: &str| TARGETS.iter().any(|(by_ref, _)| *by_ref == name);
        let mut schema = self.clone();
        schema.properties.retain(|name, _| !is_ref(name) && ![SESSION_ID, "offset", "browser"].contains(&&**name));
        schema
    }

    pub(super) fn renamed(&self, from: &str, to: &str) -> Self {
        let rename = |name: &String| if name == from { to.to_owned() } else { name.clone() };
        let properties = self.properties.iter().map(|(name, schema)| (rename(name), schema.clone())).collect();
        Self { properties, required: self.required.iter().map(rename).collect() }
    }

    pub(super) fn narrowed(&self, required: &[&str], optional: &[&str]) -> Self {
        let names = required.iter().chain(optional).chain(&[SESSION_ID]);
        let properties = names.map(|&name| (name.to_owned(), self.properties[name].clone())).collect();
        Self { properties, required: required.iter().map(|&name| name.to_owned()).collect() }
    }

    /// Takes whatever either schema takes.
    pub(super) fn widened(&self, other: &Self) -> Self {
        let mut schema = self.clone();
        schema.required.retain(|name| other.required.contains(name));
        for (name, property) in &other.properties {
            schema.properties.entry(name).or_insert_with(|| property.clone());
        }
        schema
    }
}

fn flatten(schema: &Value) -> Value {
    let alternatives = ["anyOf", "allOf"].into_iter().find_map(|key| schema[key].as_array());
    let mut flat = match alternatives.and_then(|all| all.iter().find(|each| each["type"] != "null")) {
        Some(only) => flatten(only),
        None => json!({ "type": schema["type"].get(0).unwrap_or(&schema["type"]) }),
    };
    if let Some(values) = schema["enum"].as_array() {
        flat["enum"] = values.iter().filter(|value| !value.is_null()).cloned().collect();
    }
    if let Some(items) = schema.get("items") {
        flat["items"] = flatten(items);
    }
    if schema["type"] == "object" || schema["type"][0] == "object" {
        let properties = schema["properties"].as_object().into_iter().flatten();
        flat["properties"] =
            properties.map(|(name, property)| (name.clone(), flatten(property))).collect::<Map<_, _>>().into();
    }
    for key in ["required", "description"] {
        if let Some(value) = schema.get(key) {
            flat[key] = value.clone();
        }
    }
    flat
}
