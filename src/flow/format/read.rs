//! Reads the shape of a flow. Whether its steps are right is for the tools to say.

use std::{fs::File, io::Read, path::Path};

use serde_json::Map;

use super::{
    Flow, MOST_MEGABYTES, MOST_STEPS, Problem, Step, VERSION, Variable,
    document::{self, Content, Entry, Node, QUOTES},
    dropped::require_whole,
};
use crate::{
    file_access::has_extension,
    flow::steps::{INCLUDE, main_argument, spec_of},
    json_file::JsonFile,
    nearest::nearest,
    text::{brief, is_variable_name},
    tools::InFlow,
};

const KEYS: [&str; 9] = ["version", "name", "baseUrl", "ignore", "steps", "tags", "vars", "setup", "after"];
/// The keys after these are as common in other programs' files.
const TELLING_KEYS: usize = 5;
const LONGEST_NAME: usize = 200;

impl Flow {
    /// A flow without a name takes that of its file. What is wrong goes in `problems`, and is left out.
    pub(in crate::flow) fn read(path: &Path, problems: &mut Vec<Problem>) -> Self {
        let mut flow = match JsonFile::read(path, MOST_MEGABYTES) {
            Ok(file) => Self::parse(&file.text, problems),
            Err(error) => {
                problems
                    .push(Problem::at(error.place.map(|(line, _)| line), format!("Cannot read it: {}.", error.cause)));
                Self::default()
            }
        };
        if flow.name.is_empty() {
            flow.name = brief(&path.file_stem().unwrap_or_default().to_string_lossy(), LONGEST_NAME);
        }
        flow
    }

    pub(super) fn parse(text: &str, problems: &mut Vec<Problem>) -> Self {
        let mut flow = Self::default();
        let entries = match document::parse(text).and_then(entries_of_version_one) {
            Ok(entries) => entries,
            Err(problem) => {
                problems.push(problem);
                return flow;
            }
        };
        let before = problems.len();
        for entry in entries {
            let taken = flow.take(entry, problems);
            problems.extend(taken.err());
        }
        if flow.steps.is_empty() && problems.len() == before {
            problems.push(Problem::at(None, "The flow has no `steps`."));
        }
        flow
    }

    fn take(&mut self, Entry { key, line, value }: Entry, problems: &mut Vec<Problem>) -> Result<(), Problem> {
        let wrong = |expected: &str| Err(Problem::at(line, format!("`{key}` has to be {expected}.")));
        let name = plain(&key);
        if ["name", "baseurl", "ignore", "tags", "vars"].contains(&&*name) {
            require_whole(&key, line, &value)?;
        }
        match (&*name, value.content) {
            ("$schema" | "version", _) => {}
            (_, Content::Nothing) if KEYS.iter().any(|key| key.eq_ignore_ascii_case(&name)) => {}
            ("name", Content::Text(name)) => self.name = brief(&name, LONGEST_NAME),
            ("baseurl", Content::Text(url)) => self.base_url = Some(url).filter(|url| !url.trim().is_empty()),
            ("name" | "baseurl", _) => return wrong("text"),
            ("ignore", Content::Text(one)) => self.ignore.push(one),
            ("ignore", Content::List(items)) => {
                for item in items {
                    match item.content {
                        Content::Text(text) => self.ignore.push(text),
                        _ => problems.push(Problem::at(item.line, format!("This is no selector or pattern. {QUOTES}"))),
                    }
                }
            }
            ("ignore", _) => return wrong("a list of selectors and patterns"),
            ("tags", Content::Text(tags)) => self.tags.extend(tags_in(&tags)),
            ("tags", Content::List(items)) => {
                for item in items {
                    let Content::Text(tags) = item.content else { return wrong("a list of words") };
                    self.tags.extend(tags_in(&tags));
                }
            }
            ("tags", _) => return wrong("a list of words"),
            ("vars", Content::Map(entries)) => {
                self.vars
                    .extend(entries.into_iter().filter_map(|it| variable_of(it).map_err(|p| problems.push(p)).ok()));
            }
            ("vars", _) => return wrong("names with their values, as in `vars: { USER: ada }`"),
            ("setup", content) => {
                let entry = Entry { key: INCLUDE.into(), line, value: Node { content, ..value } };
                self.setup = Some(step_of(Node::new(line, Content::Map(vec![entry])))?);
            }
            ("steps" | "after", Content::List(items)) if items.len() <= MOST_STEPS => {
                let steps = if name == "after" { &mut self.after } else { &mut self.steps };
                steps.extend(items.into_iter().filter_map(|item| step_of(item).map_err(|p| problems.push(p)).ok()));
            }
            ("steps" | "after", Content::List(_)) => return wrong(&format!("a list of at most {MOST_STEPS} steps")),
            ("steps" | "after", _) => return wrong("a list, with `- ` before each step"),
            _ => {
                let (key, nearest) = (brief(&key, 60), nearest(&key, KEYS));
                let cause =
                    format!("Unknown key `{key}`; the nearest is `{nearest}`. A flow has: {}.", KEYS.join(", "));
                return Err(Problem::at(line, cause));
            }
        }
        Ok(())
    }
}

fn tags_in(text: &str) -> impl Iterator<Item = String> {
    text.split([',', ' ']).filter(|tag| !tag.is_empty()).map(String::from)
}

fn variable_of(Entry { key, line, value }: Entry) -> Result<Variable, Problem> {
    let cause = match value.content {
        Content::Text(value) if is_variable_name(&key) => return Ok(Variable { name: key, value, line }),
        Content::Text(_) => "is no name for a variable. Use letters, digits and _.".into(),
        _ => format!("has to be text. {QUOTES}"),
    };
    Err(Problem::at(line, format!("`{}` {cause}", brief(&key, 60))))
}

fn plain(key: &str) -> String {
    key.trim().to_lowercase().replace(['-', '_'], "")
}

fn tool_named(key: &str) -> String {
    let name = key.trim().to_lowercase().replace('-', "_");
    name.strip_prefix("browser_").unwrap_or(&name).into()
}

/// Whether a file is sure to be something other than a flow, even a misspelt one.
pub fn is_other_data(path: &Path) -> bool {
    let is_step = |tool: &str| main_argument(tool).is_some();
    let is_yaml = !has_extension(path, &["json"]);
    // Records of data may have a `click` too, but among other keys.
    let holds_step = |entries: &[Entry]| {
        let mut tools = entries.iter().map(|entry| tool_named(&entry.key));
        tools.any(|tool| tool == "navigate" || entries.len() == 1 && is_step(&tool))
    };
    let lists_steps = |node: &Node| match &node.content {
        Content::List(items) => items.iter().any(|item| match &item.content {
            Content::Map(entries) => holds_step(entries),
            Content::Text(text) => text.split_once(':').is_some_and(|(tool, _)| is_step(&tool_named(tool))),
            _ => false,
        }),
        _ => false,
    };
    match JsonFile::read(path, MOST_MEGABYTES).ok().and_then(|file| document::parse(&file.text).ok()) {
        Some(Node { content: Content::Map(entries), .. }) => {
            let is_ours =
                |entry: &Entry| KEYS[..TELLING_KEYS].iter().any(|key| key.eq_ignore_ascii_case(&plain(&entry.key)));
            let has_steps = |entry: &Entry| plain(&entry.key) == "steps" || lists_steps(&entry.value);
            !(entries.iter().any(has_steps) || holds_step(&entries) || is_yaml && entries.iter().all(is_ours))
        }
        Some(root @ Node { content: Content::List(_), .. }) => !lists_steps(&root),
        // YAML that can't be read may be a flow with a mistake. JSON is more often data that is past a flow's limits.
        _ if is_yaml => false,
        _ => {
            let mut start = Vec::new();
            let read = File::open(path).and_then(|file| file.take(MOST_MEGABYTES << 20).read_to_end(&mut start));
            let start = String::from_utf8_lossy(&start).to_lowercase().replace('\0', "");
            read.is_ok() && !["steps", "navigate"].iter().any(|word| start.contains(word))
        }
    }
}

/// A list alone is taken as the steps.
fn entries_of_version_one(root: Node) -> Result<Vec<Entry>, Problem> {
    let entries = match root.content {
        Content::Map(entries) => entries,
        Content::List(_) => vec![Entry { key: "steps".into(), line: root.line, value: root }],
        _ => return Err(Problem::at(root.line, "This is not a flow, which has `steps:` and a list of them.")),
    };
    match entries.iter().find(|entry| entry.key.eq_ignore_ascii_case("version")) {
        Some(Entry { value: Node { content: Content::Text(version), .. }, .. })
            if version.trim().parse() == Ok(f64::from(VERSION)) => {}
        Some(Entry { value: Node { content: Content::Nothing, .. }, .. }) | None => {}
        Some(Entry { line, .. }) => {
            let cause =
                format!("This program reads flows of `version: {VERSION}`. A later one needs a newer browser-mcp.");
            return Err(Problem::at(*line, cause));
        }
    }
    Ok(entries)
}

fn step_of(node: Node) -> Result<Step, Problem> {
    let Entry { key, line, value } = match node.content {
        Content::Text(key) => Entry { key, line: node.line, value: Node::new(node.line, Content::Nothing) },
        Content::Map(mut entries) if entries.len() == 1 => entries.remove(0),
        Content::Map(entries) if entries.len() > 1 => {
            let (first, second) = (brief(&entries[0].key, 60), brief(&entries[1].key, 60));
            let cause = format!(
                "A step names one tool, and this has `{first}` and `{second}`. Put `- ` before `{second}` if it is the \
                 next step, or indent it further if it is an argument."
            );
            return Err(Problem::at(entries[1].line, cause));
        }
        _ => return Err(Problem::at(node.line, "A step is a tool and its arguments, as in `- click: text=Save`.")),
    };
    let tool = &*tool_named(&key);
    // A list is refused below, and nothing can be missing from a step that takes no text.
    if matches!(value.content, Content::Map(_))
        || main_argument(tool).is_some() && !matches!(value.content, Content::List(_))
    {
        require_whole(&key, line, &value)?;
    }
    let mut step = Step { line: Some(line), ..Step::new(tool, Map::new()) };
    match value.content {
        Content::Nothing => {}
        // A tool without a main argument is told of that once its name is known to be right.
        Content::Text(text) => drop(step.arguments.insert(main_argument(tool).unwrap_or_default().into(), text.into())),
        Content::List(_) => {
            return Err(Problem::at(line, format!("`{}` does not take a list. {QUOTES}", brief(&key, 60))));
        }
        Content::Map(entries) => {
            for Entry { key, line, value } in entries {
                step.argument_lines.push(line);
                step.arguments.insert(key, value.into_json());
            }
        }
    }
    if spec_of(tool).is_some_and(|spec| spec.flow == InFlow::Assertion) {
        require_conditions(&step)?;
    }
    Ok(step)
}

/// The tools take an empty condition for one that was left out, and a `*` fits anything.
fn require_conditions(step: &Step) -> Result<(), Problem> {
    let names: Vec<_> = step.arguments.keys().map(|key| plain(key)).collect();
    // Version 0.1.0 exported the empty `text` that an agent gave beside its real conditions.
    let has_other_condition = names.iter().any(|name| !["text", "selector", "timeout"].contains(&&**name));
    for (index, (key, value)) in step.arguments.iter().enumerate() {
        let is_idle = value.as_str().map(str::trim).is_some_and(|text| match &*names[index] {
            "text" => text.is_empty() && !has_other_condition && step.tool == "expect",
            "url" | "title" => text.trim_matches('*').is_empty(),
            "selector" | "snapshot" | "layout" | "textgone" | "state" | "count" | "noerrors" | "loadstate" => {
                text.is_empty()
            }
            _ => false,
        });
        if is_idle {
            let cause = format!(
                "`{}: {value}` checks nothing. Say what it should be, or leave it out. An empty field is `value: \"\"`.",
                brief(key, 60)
            );
            return Err(Problem::at(step.argument_lines.get(index).copied().or(step.line), cause));
        }
    }
    Ok(())
}
