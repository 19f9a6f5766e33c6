//! The options that only `browser-mcp check` has.

use std::{ffi::OsString, path::PathBuf};

use clap::{Arg, Args};
use engines::EngineKind;

use super::{
    Error, flags,
    layers::{Layer, Sources},
    values::{self, List},
};

const MOST_JOBS: i64 = 64;

#[derive(Clone, Debug, PartialEq, Args)]
#[command(next_help_heading = "Check")]
pub struct CheckOptions {
    /// Flow files, folders of them, and URLs to open and compare
    #[arg(required = true, value_name = "FLOW|URL")]
    pub sources: Vec<String>,
    /// Where the relative URLs of flows start, in the place of their baseUrl
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// How many flows run at once, each on all its engines
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS))]
    pub jobs: u16,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write index.html and its screenshots
    #[arg(long, value_name = "DIR")]
    pub report: Option<PathBuf>,
    /// Fail a comparison in which more of the pixels differ [default: pixels fail nothing]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub max_pixel_diff: Option<f64>,
}

fn percent(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or_else(|| format!("{text:?} is not a percentage from 0 to 100"))
}

pub(super) fn engines(text: &str) -> Result<List<EngineKind>, String> {
    if text.trim().eq_ignore_ascii_case("all") { Ok(List(EngineKind::ALL.into())) } else { text.parse() }
}

pub(super) fn refuse_misfits(is_check: bool, browser: &flags::Browser, sources: &Sources) -> Result<(), Error> {
    if !is_check && browser.browser.as_ref().is_some_and(|list| list.0.len() > 1) {
        return Err(sources.error("browser", "give one engine; only `browser-mcp check` takes several"));
    }
    // From a variable or a file, they are meant for the server.
    match ["user-data-dir", "session-name"]
        .into_iter()
        .find(|flag| is_check && sources.layer(flag) == Some(Layer::Flag))
    {
        Some(flag) => Err(sources.error(flag, "a check starts each flow afresh; for a login, give --storage-state")),
        None => Ok(()),
    }
}

/// A switch may be followed by its value, but in `check --json shop.yaml` what follows is a flow.
pub(super) fn close_switches<'a>(args: &mut [OsString], switches: impl Iterator<Item = &'a Arg>) {
    let Some(command) = args.iter().skip(1).position(|arg| arg == "check") else { return };
    let flags: Vec<_> = switches.filter_map(|arg| Some(format!("--{}", arg.get_long()?))).collect();
    for index in command + 1..args.len() - 1 {
        let has_value = args[index + 1].to_str().is_some_and(|next| values::switch(next).is_ok());
        if !has_value && flags.iter().any(|flag| args[index] == **flag) {
            args[index].push("=true");
        }
    }
}
