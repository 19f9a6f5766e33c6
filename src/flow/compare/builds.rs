//! Differences that come from how a browser was built, and that its users would not meet or mind.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::{
    flow::{Comparison, Observation, listed},
    page::Feature,
};

const ZONE_NAMES: &str = "each has its own names for time zones";

/// What some of the engines lack and others have. A second run takes it from all, and so shows what depends on it.
pub fn uneven_features(observations: &[&Observation]) -> Vec<Feature> {
    let mut features = Vec::new();
    for feature in observations.iter().flat_map(|observation| &observation.missing_features) {
        if !features.contains(feature) && observations.iter().any(|other| !other.missing_features.contains(feature)) {
            features.push(*feature);
        }
    }
    features
}

/// As in `this webkit is built without WebAuthn`, where a feature sets just these engines apart from the others.
pub fn lack_of(engines: &[&str], observations: &[&Observation]) -> Option<String> {
    let lacking = |feature: &Feature| -> Vec<_> {
        observations.iter().filter(|it| it.missing_features.contains(feature)).map(|it| it.engine).collect()
    };
    let sets_apart = |feature: &Feature| {
        let sides = observations.iter().map(|it| it.missing_features.contains(feature) == engines.contains(&it.engine));
        sides.clone().all(|is_same| is_same) || sides.clone().all(|is_same| !is_same)
    };
    let features: Vec<_> = uneven_features(observations).into_iter().filter(sets_apart).collect();
    let names: Vec<_> = features.iter().map(|feature| feature.name).collect();
    Some(format!("this {} is built without {}", listed(&lacking(features.first()?)), listed(&names)))
}

/// Engines also list different zones, so an option that has a zone's id is left out. One that doesn't know a zone has no name
/// for it, so the names go with the signs around them.
pub fn without_zone_names<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let id =
            r"\b(?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc)/[A-Z][\w/+-]*";
        let (offset, short) = (r"\b(?:GMT|UTC)\b(?:[-+−]\d[\d:]*)?", r"\b[A-Z][A-Za-z]{0,3}T\b");
        let long = r"(?:[A-Z&][\w.'-]* )+(?:Standard|Daylight|Summer|Mean|Universal) Time\b";
        let both = format!(r"(?:{offset}|{short}) \((?:[^()]+ Time|{offset})\)");
        // An abbreviation alone may be any word, except after a time of day.
        let name = format!(r"[:,]? ?(?:{both}|{offset}|\({long}\)|{long})");
        let name = format!(r"(\d:\d\d(?: [AP]M)?) (?:{both}|{offset}|{long}|{short})|{name}");
        [id, &name].map(|source| Regex::new(source).expect("a valid expression"))
    });
    let [id, name] = &*PATTERNS;
    let is_listed = |line: &&str| line.trim_start().starts_with("- option") && id.is_match(line);
    lines
        .filter(|line| !is_listed(line))
        .map(|line| name.replace_all(&id.replace_all(line, "zone"), "$1").into())
        .collect()
}

/// Once, since a list of zones has hundreds.
pub fn note_zone_names(element: &str, findings: &mut Comparison) {
    if !findings.from_builds.iter().any(|note| note.starts_with(ZONE_NAMES)) {
        findings.from_builds.push(format!("{ZONE_NAMES}: {element}"));
    }
}
