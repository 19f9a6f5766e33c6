//! Keeps docs/flow.schema.json, which editors read, in step with the tools.

use serde_json::{Map, Value, json};

use super::{
    format::{MOST_STEPS, VERSION},
    steps::{INCLUDE, STEP_KINDS, StepKind, main_argument},
};

/// A flow may give one value for a list of one, and needs no quotes around a number that is text.
fn lenient(argument: &Value) -> Value {
    let mut argument = argument.clone();
    match argument["type"].as_str() {
        Some("array") => {
            (argument["type"], argument["items"]) = (json!(["array", "string", "number"]), lenient(&argument["items"]))
        }
        Some("string") if argument.get("enum").is_none() => argument["type"] = json!(["string", "number"]),
        _ => {}
    }
    argument
}

fn arguments_of(kind: &StepKind) -> Value {
    let properties: Map<_, _> =
        kind.schema.properties.iter().map(|(name, schema)| (name.clone(), lenient(schema))).collect();
    let mut types = vec!["object"];
    types.extend(main_argument(kind.name).map(|_| "string"));
    types.extend(kind.schema.required.is_empty().then_some("null"));
    let alone = main_argument(kind.name).map(|name| format!(" Text alone is the `{name}`.")).unwrap_or_default();
    let own_title = if kind.name == INCLUDE { "Run another flow's steps" } else { "Compare engines" };
    json!({
        "description": format!("{}.{alone}", kind.tool.map_or(own_title, |tool| tool.title)),
        "type": types,
        "properties": properties,
        "required": kind.schema.required,
        "additionalProperties": false,
    })
}

#[test]
fn the_flow_schema_is_current() {
    let bare: Vec<_> = STEP_KINDS.iter().filter(|kind| kind.schema.required.is_empty()).map(|kind| kind.name).collect();
    let steps: Map<_, _> = STEP_KINDS.iter().map(|kind| (kind.name.into(), arguments_of(kind))).collect();
    let mut setup = steps[INCLUDE].clone();
    setup["description"] = json!("A flow that runs once on each engine. This one starts from its cookies and storage");
    let step = json!({ "type": "object", "minProperties": 1, "maxProperties": 1, "properties": steps, "additionalProperties": false });
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A flow for browser-mcp check",
        "type": "object",
        "required": ["steps"],
        "additionalProperties": false,
        "properties": {
            "$schema": { "type": "string" },
            "version": { "const": VERSION },
            "name": { "type": "string", "description": "By default, that of the file" },
            "baseUrl": { "type": "string", "description": "Where relative URLs start, unless --base-url is given" },
            "ignore": {
                "type": ["array", "string"],
                "items": { "type": "string" },
                "description": "Selectors, and patterns with *, that every comparison leaves out",
            },
            "tags": { "type": ["array", "string"], "items": { "type": "string" }, "description": "For --tag and --skip-tag" },
            "vars": {
                "type": "object",
                "additionalProperties": { "type": ["string", "number", "boolean"] },
                "description": "Plain variables, which are not masked",
            },
            "setup": setup,
            "steps": { "type": "array", "minItems": 1, "maxItems": MOST_STEPS, "items": { "$ref": "#/definitions/step" } },
            "after": {
                "type": "array",
                "maxItems": MOST_STEPS,
                "items": { "$ref": "#/definitions/step" },
                "description": "Steps that run even where a step has failed",
            },
        },
        "definitions": { "step": { "anyOf": [{ "enum": bare }, step] } },
    });
    let (path, current) = (concat!(env!("CARGO_MANIFEST_DIR"), "/docs/flow.schema.json"), format!("{schema:#}\n"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, current).unwrap();
    } else {
        let published = std::fs::read_to_string(path).unwrap();
        assert!(published == current, "docs/flow.schema.json is out of date; run this test with UPDATE_DOCS=1");
    }
}
