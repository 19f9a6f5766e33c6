//! Keeps the documents true: the tool reference against the server's own list, and links against the files.

use std::{fs, path::Path};

use rmcp::model::Tool;
use serde_json::Value;

use crate::support::{Agent, server_command};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[tokio::test]
async fn tools_page_is_current() {
    let home = tempfile::tempdir().unwrap();
    let (mut reference, mut described) = (String::new(), Vec::new());
    for set in set_names(home.path()).await {
        let agent = Agent::of(server_command(home.path()).args(["--tools", &set])).await;
        let tools = agent.client.list_all_tools().await.unwrap();
        reference += &format!("\n## The `{set}` set\n\n{} tools.", tools.len());
        let (known, new): (Vec<_>, Vec<_>) = tools.into_iter().partition(|tool| described.contains(tool));
        if !known.is_empty() {
            let names: Vec<_> = known.iter().map(|tool| format!("`{}`", tool.name)).collect();
            reference += &format!(" As above: {}.", names.join(", "));
        }
        reference += "\n";
        reference.extend(new.iter().map(describe));
        described.extend(new);
    }

    let path = Path::new(ROOT).join("docs/tools.md");
    let page = fs::read_to_string(&path).unwrap();
    let current = format!("{}-->\n{reference}", page.split_once("-->\n").unwrap().0);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert!(page == current, "docs/tools.md is out of date; run this test with UPDATE_DOCS=1");
    }
}

/// From the refusal of an unknown set, so that a new set can't be left out.
async fn set_names(home: &Path) -> Vec<String> {
    let refusal =
        String::from_utf8(server_command(home).args(["--tools", "?"]).output().await.unwrap().stderr).unwrap();
    let list = refusal[refusal.find("standard").unwrap()..].lines().next().unwrap();
    list.split([',', ' ', '.']).filter(|word| !["", "or"].contains(word)).map(String::from).collect()
}

fn describe(tool: &Tool) -> String {
    let reads = tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true));
    let description = tool.description.as_deref().unwrap();
    let mut text = format!("\n### {}\n\n{description}{}\n", tool.name, if reads { " *Read-only.*" } else { "" });
    let rows = argument_rows("", &Value::Object((*tool.input_schema).clone()));
    if !rows.is_empty() {
        text += &format!("\n| Argument | Type | Meaning |\n|---|---|---|\n{rows}");
    }
    text
}

fn argument_rows(prefix: &str, object: &Value) -> String {
    let properties = object["properties"].as_object().into_iter().flatten().filter(|(name, _)| *name != "sessionId");
    let row = |(name, schema): (&String, &Value)| {
        let is_required = object["required"].as_array().is_some_and(|all| all.contains(&name.as_str().into()));
        let mark = if is_required { " (required)" } else { "" };
        let meaning = schema["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', r"\|");
        let inner = argument_rows(&format!("{prefix}{name}[]."), &schema["items"]);
        format!("| `{prefix}{name}`{mark} | {} | {meaning} |\n{inner}", type_of(schema))
    };
    properties.map(row).collect()
}

fn type_of(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema.get("items")) {
        (Some(values), _) => {
            values.iter().map(|value| format!("`{}`", value.as_str().unwrap())).collect::<Vec<_>>().join(", ")
        }
        (None, Some(items)) => format!("list of {}", type_of(items)),
        (None, None) => schema["type"].as_str().unwrap().into(),
    }
}

#[test]
fn links_lead_to_files() {
    let pages = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    for page in pages.chain([Path::new(ROOT).join("README.md")]) {
        let name = page.strip_prefix(ROOT).unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("]({name})")), "the README does not list {name}");
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.with_file_name(target).exists(), "{name} links to {target}, which does not exist");
        }
    }
}
