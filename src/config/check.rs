//! The options that only `browser-mcp check` has.

use std::{path::PathBuf, time::Duration};

use clap::Args;
use serde::{Deserialize, Serialize};

use super::values;

#[derive(Clone, Debug, PartialEq, Args)]
#[command(next_help_heading = "Check")]
pub struct CheckOptions {
    /// Flow files, folders of flow files, or URLs to open and compare. With --merge, the shards' results
    #[arg(required = true, value_name = "FLOW|URL")]
    pub sources: Vec<String>,
    /// The base of a flow's relative URLs. It overrides the flow's baseUrl
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Write each flow's baseline, which later checks compare the pages with
    #[arg(long)]
    pub update: bool,
    /// Refuse to run a flow that has comparisons but no baseline for a viewport
    #[arg(long, conflicts_with = "update")]
    pub require_baseline: bool,
    /// A plain variable, which is not masked. It overrides the flow's vars. May be repeated
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    pub vars: Vec<(String, String)>,
    /// A flow, such as a login, that runs first. URLs, and flows with no setup of their own, start from its state
    #[arg(long, value_name = "FLOW")]
    pub setup: Option<PathBuf>,
    /// Follow the site's own links and its sitemap from the URLs, and check up to this many pages
    #[arg(long, value_name = "N", value_parser = values::count(1..=5000, "pages"), conflicts_with_all = ["update", "shard"])]
    pub crawl: Option<usize>,
    /// Run only the flows that have one of these tags, separated by commas. May be repeated
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    pub tag: Vec<String>,
    /// Leave out the flows that have one of these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    pub skip_tag: Vec<String>,
    /// Run only the flows whose name holds this text, or fits it if it has a *. May be repeated
    #[arg(long, value_name = "TEXT")]
    pub name: Vec<String>,
    /// Run only one share of the flows, as in 2/4
    #[arg(long, value_name = "N/TOTAL", value_parser = shard)]
    pub shard: Option<Shard>,
    /// Run nothing, and make one result of the shards' report folders or JSON files
    #[arg(long, conflicts_with_all = ["update", "crawl", "shard", "serve", "setup", "tag", "skip_tag", "name"])]
    pub merge: bool,
    /// A shell command that starts the site. The check waits until the site answers, and ends the command afterwards
    #[arg(long, value_name = "COMMAND")]
    pub serve: Option<String>,
    /// How long --serve may take to answer
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, default_value = "120")]
    pub serve_timeout: Duration,
    /// How many flows run at once. Each flow runs on all the chosen engines
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=64))]
    pub jobs: u16,
    /// Write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write a summary for a pull request to this file, as Markdown
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Write an HTML report, index.html with its screenshots, to this folder
    #[arg(long, value_name = "DIR")]
    pub report: Option<PathBuf>,
    /// Fail if more than this percentage of pixels differs between engines [default: no limit]
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    pub max_pixel_diff: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: u16,
    pub total: u16,
}

fn shard(text: &str) -> Result<Shard, String> {
    let both =
        text.split_once('/').and_then(|(number, total)| number.trim().parse().ok().zip(total.trim().parse().ok()));
    match both {
        Some((number @ 1.., total)) if number <= total => Ok(Shard { number, total }),
        _ => Err(format!("{text:?} is not a shard from 1 to the total, such as 2/4")),
    }
}

fn variable(text: &str) -> Result<(String, String), String> {
    let both = text.split_once('=').filter(|(name, _)| crate::text::is_variable_name(name));
    both.map(|(name, value)| (name.into(), value.into()))
        .ok_or("give NAME=VALUE, with letters, digits and _ in the name".into())
}
