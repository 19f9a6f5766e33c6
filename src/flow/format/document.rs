//! YAML, and so JSON too, as a tree that knows its lines.
//!
//! Scalars stay text, and each tool reads them by the type of its argument. So `text: 007` types 007, not 7.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Options, Parser, ScalarStyle, Span, Tag};

use super::Problem;
use crate::text::brief;

/// What the source has at a scalar, besides its value.
#[derive(Clone, Debug)]
pub enum Dropped {
    /// From the end of an unquoted value to the end of its line, so with the spaces before the `#`.
    Comment(String),
    /// With its `!`.
    Tag(String),
    /// No alias refers to it. With its `&`.
    Anchor(String),
    /// A `|` or `>` with no line under it.
    BlockSign,
}

pub const QUOTES: &str =
    "Put quotes around text that begins with a sign such as #, [, {, *, ! or &, or holds `: ` or ` #`.";

const DEEPEST: usize = 16;
/// With aliases counted as what they stand for.
const MOST_VALUES: usize = 50_000;
const MOST_TEXT_BYTES: usize = 4 << 20;

#[derive(Clone, Debug)]
pub struct Node {
    pub line: usize,
    pub content: Content,
    pub dropped: Option<Dropped>,
}

#[derive(Clone, Debug)]
pub enum Content {
    Nothing,
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub line: usize,
    pub value: Node,
}

impl Node {
    pub fn new(line: usize, content: Content) -> Self {
        Self { line, content, dropped: None }
    }

    pub fn into_json(self) -> Value {
        match self.content {
            Content::Nothing => Value::Null,
            Content::Text(text) => text.into(),
            Content::List(items) => items.into_iter().map(Self::into_json).collect(),
            Content::Map(entries) => entries.into_iter().map(|entry| (entry.key, entry.value.into_json())).collect(),
        }
    }
}

/// What a node takes once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Weight {
    values: usize,
    bytes: usize,
}

struct Open {
    line: usize,
    anchor: usize,
    is_map: bool,
    children: Vec<Node>,
    weight_before: Weight,
}

pub fn parse(text: &str) -> Result<Node, Problem> {
    let (mut open, mut root) = (Vec::<Open>::new(), None);
    let (mut anchors, mut weight) = (HashMap::<usize, (Node, Weight)>::new(), Weight::default());
    let (idle_anchors, mut last_end) = (idle_anchors(text), 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let info = brief(&error.info(), 200);
            let advice = if info.contains("tabs") { "Indent with spaces." } else { QUOTES };
            let cause = format!("This is not valid YAML or JSON: {info}. {advice}");
            Problem::at(error.marker().line(), cause)
        })?;
        let (line, mut weight_before) = (span.start.line(), weight);
        let is_map = matches!(event, Event::MappingStart { .. });
        let (node, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                weight.bytes += value.len();
                let is_omitted = style.is_omitted() || style.is_plain() && value.is_empty();
                let is_null = is_omitted || style.is_plain() && ["~", "null"].contains(&&*value);
                let key_end = std::mem::replace(&mut last_end, span.end.byte_offset().unwrap_or(text.len()));
                let dropped = match (tag.filter(|tag| !names_a_type(tag)), idle_anchors.get(&anchor_id)) {
                    (Some(_), _) => Some(Dropped::Tag(tag_at(text, span))),
                    (_, Some(anchor)) => Some(Dropped::Anchor(anchor.clone())),
                    _ if is_omitted => text[key_end..].trim_start().strip_prefix(':').and_then(comment_at),
                    _ if style.is_plain() => comment_at(&text[last_end..]),
                    _ => (matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. })
                        && value.trim().is_empty())
                    .then_some(Dropped::BlockSign),
                };
                let content = if is_null { Content::Nothing } else { Content::Text(value.into()) };
                (Node { line, content, dropped }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let (node, own) =
                    anchors.get(&anchor_id).ok_or(Problem::at(line, "An alias can't be inside its anchor."))?;
                weight = Weight { values: weight.values + own.values, bytes: weight.bytes + own.bytes };
                (node.clone(), 0)
            }
            Event::SequenceStart { anchor_id: anchor, .. } | Event::MappingStart { anchor_id: anchor, .. } => {
                if open.len() == DEEPEST {
                    let cause = format!("This is nested deeper than the limit of {DEEPEST} levels.");
                    return Err(Problem::at(line, cause));
                }
                open.push(Open { line, anchor, is_map, children: Vec::new(), weight_before });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { line, anchor, is_map, children, weight_before: at_start }) = open.pop() else {
                    continue;
                };
                weight_before = at_start;
                let content = if is_map { Content::Map(entries_of(children)?) } else { Content::List(children) };
                (Node::new(line, content), anchor)
            }
            _ => continue,
        };
        weight.values += 1;
        if weight.values > MOST_VALUES || weight.bytes > MOST_TEXT_BYTES {
            let cause = format!("The flow is over the limit of {MOST_VALUES} values or 4 MB of text.");
            return Err(Problem::at(line, cause));
        }
        if anchor != 0 {
            let own =
                Weight { values: weight.values - weight_before.values, bytes: weight.bytes - weight_before.bytes };
            anchors.insert(anchor, (node.clone(), own));
        }
        match (open.last_mut(), &node.content) {
            (Some(parent), _) => parent.children.push(node),
            (None, Content::Nothing) => {}
            (None, _) if root.is_some() => {
                return Err(Problem::at(node.line, "A second document begins here. Give each flow a file of its own."));
            }
            (None, _) => root = Some(node),
        }
    }
    root.ok_or(Problem::at(None, "The file is empty. A flow needs `steps`."))
}

/// The anchors that no alias refers to, as they are written.
fn idle_anchors(text: &str) -> HashMap<usize, String> {
    let mut options = Options::default();
    options.emit_anchor_events = true;
    let (mut anchors, mut used) = (HashMap::new(), HashSet::new());
    for (event, _) in Parser::new_from_str_with_options(text, options).map_while(Result::ok) {
        match event {
            Event::Anchor { anchor_id, name, .. } => drop(anchors.insert(anchor_id, format!("&{name}"))),
            Event::Alias { anchor_id, .. } => drop(used.insert(anchor_id)),
            _ => {}
        }
    }
    anchors.retain(|id, _| !used.contains(id));
    anchors
}

/// As in `!!str 007`, which nobody writes by accident.
fn names_a_type(tag: &Tag) -> bool {
    ["str", "int", "float", "bool"].iter().any(|name| tag.is_yaml_core_schema_tag(name))
}

fn tag_at(text: &str, scalar: Span) -> String {
    scalar.tag_span().and_then(|span| span.slice(text)).unwrap_or("!").into()
}

/// The comment with which `rest` goes on, on the same line.
fn comment_at(rest: &str) -> Option<Dropped> {
    let is_comment = rest.trim_start_matches([' ', '\t']).starts_with('#');
    is_comment.then(|| Dropped::Comment(rest.split(['\r', '\n']).next().unwrap_or_default().into()))
}

fn entries_of(children: Vec<Node>) -> Result<Vec<Entry>, Problem> {
    let (mut children, mut entries, mut lines) = (children.into_iter(), Vec::new(), HashMap::new());
    while let Some((Node { line, content, .. }, value)) = children.next().zip(children.next()) {
        let Content::Text(key) = content else { return Err(Problem::at(line, "A key has to be a word.")) };
        if let Some(first) = lines.insert(key.to_lowercase(), line) {
            return Err(Problem::at(line, format!("`{}` was already given on line {first}.", brief(&key, 60))));
        }
        entries.push(Entry { key, line, value });
    }
    Ok(entries)
}
