//! The options that only `browser-mcp check` has.

use std::path::PathBuf;

use clap::Args;

use super::values;

const MOST_JOBS: i64 = 64;

#[derive(Clone, Debug, PartialEq, Args)]
#[command(next_help_heading = "Check")]
pub struct CheckOptions {
    /// Flow files, folders of flow files, or URLs to open and compare
    #[arg(required = true, value_name = "FLOW|URL")]
    pub sources: Vec<String>,
    /// The base of a flow's relative URLs. It overrides the flow's baseUrl
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// How many flows run at once. Each flow runs on all the chosen engines
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS))]
    pub jobs: u16,
    /// Write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write an HTML report, index.html with its screenshots, to this folder
    #[arg(long, value_name = "DIR")]
    pub report: Option<PathBuf>,
    /// Fail if more than this percentage of pixels differs between engines [default: no limit]
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    pub max_pixel_diff: Option<f64>,
}
