//! `browser-mcp check`: replays flows on each engine, and reports where they fail or differ.

mod folders;
mod junit;
mod report;
mod sources;
mod terminal;

use std::{
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

use engines::Size;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use self::{report::Report, terminal::Terminal};
use crate::{
    config::{CheckOptions, Config},
    flow::{Outcome, Plan, Replay, Status},
    frontend::{configured_caller, mcp::stop_signal},
    private_file,
    session::{ReplaySessions, Sessions},
};

/// Of the JSON output.
const VERSION: u32 = 1;
const FAILED: u8 = 1;
const COULD_NOT_RUN: u8 = 2;

pub async fn run(config: Config, options: CheckOptions) -> ExitCode {
    let caller = configured_caller(&config, Vec::new(), None);
    let sessions = Sessions::new(config, None);
    let replay_sessions = sessions.replay_sessions(caller);
    let status = tokio::select! {
        biased;
        _ = stop_signal() => Err("The check was stopped by a signal.".into()),
        status = check(&sessions, &replay_sessions, &options) => status,
    };
    replay_sessions.close().await;
    sessions.shut_down().await;
    match status {
        Ok(Status::Passed | Status::NotChecked) => ExitCode::SUCCESS,
        Ok(Status::Failed) => ExitCode::from(FAILED),
        Ok(Status::CouldNotRun) => ExitCode::from(COULD_NOT_RUN),
        Err(error) => {
            crate::log::print(&error);
            if sessions.config().json {
                print_json(&json!({ "version": VERSION, "status": Status::CouldNotRun, "error": error, "flows": [] }));
            }
            ExitCode::from(COULD_NOT_RUN)
        }
    }
}

/// A reader that has gone, such as `head`, changes no result.
fn print_json(value: &serde_json::Value) {
    let _ = writeln!(io::stdout(), "{value:#}");
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("Cannot write {}: {error}.", path.display())
}

async fn check(
    sessions: &Sessions,
    replay_sessions: &ReplaySessions,
    options: &CheckOptions,
) -> Result<Status, String> {
    let config = sessions.config();
    // Written now, a file that can't be fails early, and a check that stops leaves no earlier pass behind.
    write_junit(options, &junit::unfinished())?;
    let report =
        options.report.as_deref().map(|folder| Report::start(folder).map_err(cannot_write(folder))).transpose()?;
    let (plans, left_out) = sources::plans(sessions, &replay_sessions.caller, options).await?;

    let jobs: Vec<_> = plans.iter().flat_map(|plan| config.viewports.iter().map(move |&size| (plan, size))).collect();
    let terminal = Terminal::new(jobs.len(), config.json);
    let run_one = async |(number, (plan, viewport)): (usize, (&Plan, Size))| {
        let name = match config.viewports.len() {
            1 => plan.name.clone(),
            _ => format!("{} at {}x{}", plan.name, viewport.width, viewport.height),
        };
        let bars = terminal.begin(&name, plan.step_count(), &config.engines);
        let replay = Replay {
            plan,
            sessions,
            replay_sessions,
            engines: &config.engines,
            viewport,
            screenshots_each_step: report.is_some(),
            screenshots_comparisons: report.is_some(),
            on_step: &|progress| bars.show(&progress),
        };
        let mut outcome = Outcome { name, ..replay.run().await };
        drop(bars);
        terminal.tell(&outcome);
        if let Some(report) = &report {
            report.take_pictures(number, &mut outcome).map_err(cannot_write(&report.folder))?;
        }
        Ok::<_, String>((number, outcome))
    };
    let finished = stream::iter((1..).zip(jobs)).map(run_one).buffer_unordered(options.jobs.into());
    let mut outcomes: Vec<_> = finished.try_collect().await?;
    outcomes.sort_by_key(|(number, _)| *number);
    let outcomes: Vec<_> = outcomes.into_iter().map(|(_, outcome)| outcome).collect();

    let status = outcomes.iter().map(|outcome| outcome.status).max().unwrap_or_default();
    write_junit(options, &junit::of(&outcomes, &left_out))?;
    let page = report.map(|report| report.finish(&outcomes).map_err(cannot_write(&report.folder))).transpose()?;
    terminal.finish(&outcomes, &left_out, page.as_deref());
    if config.json {
        print_json(&json!({ "version": VERSION, "status": status, "flows": outcomes, "leftOut": left_out }));
    }
    Ok(status)
}

fn write_junit(options: &CheckOptions, xml: &str) -> Result<(), String> {
    let write = |path: &Path| private_file::write_shared(&std::path::absolute(path)?, xml.as_bytes());
    options.junit.as_deref().map_or(Ok(()), |path| write(path).map_err(cannot_write(path)))
}
