//! A baseline's file, which lies beside its flow.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use super::{Baseline, Expected, Section};
use crate::{
    flow::{Locate, Problem, shown_path},
    json_file::JsonFile,
    text::brief,
};

const HEADER: &str = "# browser-mcp baseline, version ";
const LEGEND: &str =
    "# Written by `check --update`. A line with ? may be missing or repeated, and {{…}} stands for what changes.";
const VERSION: &str = "1";
const MOST_MEGABYTES: u64 = 50;

impl Baseline {
    pub fn path_for(flow: &Path) -> PathBuf {
        flow.with_added_extension("snap")
    }

    /// `None` if the flow has none.
    pub fn read(flow: &Path, locate: &Locate) -> Result<Option<Self>, Problem> {
        let path = Self::path_for(flow);
        let Some(found) = locate(&path).ok().filter(|found| found.is_file()) else { return Ok(None) };
        let file = JsonFile::read(&found, MOST_MEGABYTES).map_err(|error| {
            Problem::at(error.place.map(|(line, _)| line), format!("Cannot read it: {}.", error.cause))
        });
        match file.and_then(|file| parse(&file.text)) {
            Ok(sections) => Ok(Some(Self { file: shown_path(&path).unwrap_or_default(), sections })),
            Err(problem) => Err(Problem { file: Some(path), ..problem }),
        }
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Section>, Problem> {
    let (mut sections, mut comments) = (Vec::<Section>::new(), String::new());
    for (line, written) in (1..).zip(text.lines().map(str::trim_ascii_end)) {
        let wrong = |cause: &str| {
            Err(Problem::at(line, format!("{cause} Mend it, or delete the file and run `check --update`.")))
        };
        let (indent, content) = written.split_at(written.len() - written.trim_start_matches(' ').len());
        let heading = written.strip_prefix("## ").and_then(|heading| heading.rsplit_once(" at "));
        match (heading, content.split_at_checked(2), sections.last_mut()) {
            _ if written.strip_prefix(HEADER).is_some_and(|version| version != VERSION) => {
                let cause = format!(
                    "This program reads baselines of version {VERSION}. A later one needs a newer browser-mcp."
                );
                return Err(Problem::at(line, cause));
            }
            (Some((name, viewport)), ..) => {
                let (name, viewport) = (name.trim().to_owned(), viewport.trim().to_lowercase());
                if sections.iter().any(|section| section.name == name && section.viewport == viewport) {
                    return wrong("This heading has come before.");
                }
                sections.push(Section { name, viewport, lines: Vec::new() });
            }
            (_, Some((mark @ ("- " | "? "), rest)), Some(section)) => {
                section.lines.push(Expected {
                    line,
                    comments: std::mem::take(&mut comments),
                    ..Expected::new(format!("{indent}- {rest}"), mark == "? ")
                });
            }
            _ if content.is_empty() || written.starts_with(HEADER) || written == LEGEND => {}
            _ if content.starts_with('#') && !content.starts_with("##") => comments.extend([written, "\n"]),
            _ if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| written.starts_with(mark)) => {
                return wrong("This is the mark of a merge conflict.");
            }
            _ => {
                let line = brief(written, 60);
                return wrong(&format!(
                    "`{line}` is no heading, such as `## cart at 1280x720`, and no line under one."
                ));
            }
        }
    }
    if sections.is_empty() {
        return Err(Problem::at(None, "The baseline is empty. Delete it, and run `check --update`."));
    }
    Ok(sections)
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = &self.pattern.text;
        if self.is_optional { f.write_str(&text.replacen('-', "?", 1)) } else { f.write_str(text) }
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{HEADER}{VERSION}")?;
        writeln!(f, "{LEGEND}")?;
        for Section { name, viewport, lines } in &self.sections {
            writeln!(f, "\n## {name} at {viewport}")?;
            lines.iter().try_for_each(|line| writeln!(f, "{}{line}", line.comments))?;
        }
        Ok(())
    }
}
