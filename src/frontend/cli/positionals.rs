//! Which argument each bare word of a command stands for: first the elements, then the required arguments, then those
//! that the spec names. An optional one is passed over where the word can't be meant for it.

use std::path::Path;

use serde_json::Value;

use crate::{
    file_access::has_extension,
    page::Target,
    tools::{Role, TARGETS, Tool},
};

pub struct Positional<'a> {
    pub name: &'a str,
    pub schema: &'a Value,
    pub is_required: bool,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A ref or a selector. It holds the name of the argument for a ref.
    Element(&'static str),
    Text,
    /// It takes all the remaining words.
    List,
    Choice,
    Number,
    File,
}

pub fn positionals(tool: &Tool) -> Vec<Positional<'_>> {
    let has = |name: &&str| tool.schema.properties.contains_key(*name);
    let is_listed = |role: &Role| matches!(role, Role::Main | Role::Positional);
    let by_role = tool.spec.roles.iter().filter(|(_, role)| is_listed(role)).map(|(name, _)| *name);
    let elements = TARGETS.iter().map(|(_, selector)| *selector);
    let mut all: Vec<Positional> = Vec::new();
    for name in elements.chain(tool.schema.required.iter().map(String::as_str)).chain(by_role).filter(has) {
        let schema = &tool.schema.properties[name];
        let kind = match TARGETS.iter().find(|(_, selector)| *selector == name) {
            Some((by_ref, _)) => Kind::Element(by_ref),
            None if schema["type"] == "array" => Kind::List,
            None if schema.get("enum").is_some() => Kind::Choice,
            None if schema["type"] == "integer" || schema["type"] == "number" => Kind::Number,
            None if name.to_lowercase().ends_with("path") => Kind::File,
            None => Kind::Text,
        };
        if all.iter().all(|other| other.name != name) {
            all.push(Positional { name, schema, is_required: tool.schema.required.iter().any(|it| it == name), kind });
        }
    }
    // Nothing would tell a selector from an optional text, or from the first of two files.
    let files = all.iter().filter(|it| it.kind == Kind::File).count();
    if files > 1 || all.iter().any(|it| it.kind == Kind::Text && !it.is_required) {
        all.retain(|it| !matches!(it.kind, Kind::Element(_)));
    }
    all
}

impl Positional<'_> {
    /// `None` where any word could be meant for it.
    fn recognises(&self, word: &str) -> Option<bool> {
        let mut choices = self.schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
        match self.kind {
            Kind::Choice => Some(choices.any(|choice| choice.eq_ignore_ascii_case(word))),
            Kind::Number => Some(word.parse::<f64>().is_ok_and(f64::is_finite)),
            Kind::File => Some(has_extension(Path::new(word), &["png", "jpg", "jpeg", "json"])),
            Kind::Element(_) | Kind::Text | Kind::List => None,
        }
    }

    fn takes(&self, word: &str, words_after: usize, later: &[Positional]) -> bool {
        match self.kind {
            _ if self.is_required || later.is_empty() => true,
            Kind::Element(_) if Target::from_ref(word).is_ok() => true,
            Kind::Element(_) => {
                words_after >= later.iter().filter(|it| it.is_required).count()
                    && later.iter().all(|it| it.recognises(word) != Some(true))
            }
            // A misspelt choice gets the error that lists the choices, if the word can be nothing else.
            _ => self.recognises(word) != Some(false) || later.iter().all(|it| it.recognises(word) == Some(false)),
        }
    }
}

/// Pairs each word with its argument's name. The error is a word too many.
pub fn assign<'a>(mut open: &[Positional<'a>], words: Vec<String>) -> Result<Vec<(&'a str, String)>, String> {
    let count = words.len();
    let assign_one = |(index, word): (usize, String)| {
        let takes = |place: &usize| open[*place].takes(&word, count - index - 1, &open[place + 1..]);
        let Some(place) = (0..open.len()).find(takes) else { return Err(word) };
        let Positional { name, kind, .. } = open[place];
        open = &open[place + usize::from(kind != Kind::List)..];
        Ok((name, word))
    };
    words.into_iter().enumerate().map(assign_one).collect()
}
