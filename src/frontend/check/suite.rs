//! Runs the setups, the flows and a crawl's pages, and then the setups' `after` steps.

use std::{collections::VecDeque, path::Path};

use futures_util::{StreamExt, stream::FuturesUnordered};
use url::Url;

use super::{
    crawl::Crawl,
    folders::{LeftOut, shown},
    output::{cannot_write, write},
    report::Report,
    sources::{Planned, Planning, as_given, mask_secrets},
    terminal::Terminal,
};
use crate::{
    config::Viewport,
    flow::{Baseline, Mode, Outcome, Plan, Replay, Replayed, Section, Start, Status},
    session::ReplaySessions,
};

const MOST_AVOIDED_NAMED: usize = 20;

pub struct Suite<'a> {
    pub planning: &'a Planning<'a>,
    pub replay_sessions: &'a ReplaySessions,
    pub terminal: &'a Terminal,
    pub report: Option<&'a Report>,
}

/// A setup that has run.
type Setup<'a> = (&'a Plan, Vec<Start>);

/// One flow at one viewport. `number` is its place in the results, from 1.
struct Job {
    number: usize,
    planned: Planned,
    viewport: Viewport,
}

impl Suite<'_> {
    pub async fn run(&self, flows: &[Planned], left_out: &mut Vec<LeftOut>) -> Result<Vec<Outcome>, String> {
        let viewport = Viewport { narrowest: None, ..self.planning.sessions.config().viewports[0] };
        let (mut outcomes, mut setups) = (Vec::new(), Vec::<Setup>::new());
        for plan in flows.iter().filter_map(|flow| flow.plan.setup.as_deref()) {
            if setups.iter().all(|(done, _)| done.fingerprint() != plan.fingerprint()) {
                self.terminal.add_flows(1);
                let replayed = self.replay(plan, format!("{} (setup)", plan.name), viewport, Mode::Setup, None).await;
                outcomes.push(self.record(outcomes.len() + 1, replayed.outcome)?);
                setups.push((plan, replayed.starts));
            }
        }
        let ran = self.run_flows(flows, &setups, &mut outcomes, left_out).await;
        for (plan, starts) in setups.iter().rev().filter(|(plan, starts)| plan.has_after_steps() && !starts.is_empty())
        {
            self.terminal.add_flows(1);
            let replayed =
                self.replay(plan, format!("{} (after)", plan.name), viewport, Mode::Teardown, Some(starts)).await;
            outcomes.push(self.record(outcomes.len() + 1, replayed.outcome)?);
        }
        ran.map(|()| outcomes)
    }

    async fn run_flows(
        &self,
        flows: &[Planned],
        setups: &[Setup<'_>],
        outcomes: &mut Vec<Outcome>,
        left_out: &mut Vec<LeftOut>,
    ) -> Result<(), String> {
        let (options, viewports) = (self.planning.options, &self.planning.sessions.config().viewports);
        let mut crawl =
            Crawl::from(flows.iter().filter(|flow| flow.path.is_none()).filter_map(|flow| flow.plan.first_url()));
        let mut pages_left =
            options.crawl.unwrap_or(0).saturating_sub(flows.iter().filter(|flow| flow.path.is_none()).count());
        let (mut waiting, mut running, mut done) = (VecDeque::new(), FuturesUnordered::new(), Vec::new());
        let mut numbers = outcomes.len() + 1..;
        let mut jobs_of = |planned: &Planned| {
            self.terminal.add_flows(viewports.len());
            let job = |(&viewport, number)| Job { number, planned: planned.clone(), viewport };
            viewports.iter().zip(numbers.by_ref()).map(job).collect::<Vec<_>>()
        };
        waiting.extend(flows.iter().flat_map(&mut jobs_of));
        loop {
            while running.len() < options.jobs.into() {
                if waiting.is_empty()
                    && pages_left > 0
                    && let Some(page) = crawl.take()
                {
                    pages_left -= 1;
                    waiting.extend(jobs_of(&self.planning.linked_page(&page, flows).await?));
                }
                let Some(job) = waiting.pop_front() else { break };
                running.push(self.run_job(job, setups));
            }
            let Some((job, Replayed { mut outcome, sections, landing, links, .. })) = running.next().await else {
                break;
            };
            if let Some(landing) =
                landing.filter(|url| job.planned.linked_from.is_none() && !crawl.follow_redirect(url))
            {
                let place = job.planned.plan.mask(&landing.origin().ascii_serialization());
                outcome.notes.push(format!("It leads to {place}, another site, whose links are not followed."));
            }
            crawl.add(links, &job.planned.plan.name);
            if let Some(path) = job.planned.path.as_deref().filter(|_| options.update) {
                let sections = sections.filter(|_| outcome.runs.iter().all(|run| run.status < Status::Failed));
                outcome.notes.push(update_baseline(path, job.viewport, sections)?);
            }
            let origin = job.planned.linked_from.as_ref().filter(|_| outcome.status >= Status::Failed);
            outcome.notes.extend(origin.map(|page| format!("Found through {page}")));
            done.push((job.number, self.record(job.number, outcome)?));
        }
        done.sort_by_key(|(number, _)| *number);
        outcomes.extend(done.into_iter().map(|(_, outcome)| outcome));
        let avoided = |url: &Url| LeftOut {
            path: mask_secrets(flows, url.path()),
            reason: "its link may log out or change something",
        };
        left_out.extend(crawl.avoided.iter().take(MOST_AVOIDED_NAMED).map(avoided));
        if crawl.left() > 0 {
            left_out
                .push(LeftOut { path: format!("{} more pages", crawl.left()), reason: "the crawl reached its limit" });
        }
        Ok(())
    }

    async fn run_job(&self, job: Job, setups: &[Setup<'_>]) -> (Job, Replayed) {
        let (Planned { plan, path, linked_from }, options) = (&job.planned, self.planning.options);
        let viewports = &self.planning.sessions.config().viewports;
        let name = if viewports.len() == 1 { plan.name.clone() } else { format!("{} at {}", plan.name, job.viewport) };
        let mode = match path {
            Some(_) if options.update => Mode::Update,
            None if options.crawl.is_some() => {
                Mode::Crawl { with_sitemap: linked_from.is_none() && job.viewport == viewports[0] }
            }
            _ => Mode::Check,
        };
        let setup =
            plan.setup.as_ref().and_then(|own| setups.iter().find(|(done, _)| done.fingerprint() == own.fingerprint()));
        let replayed = self.replay(plan, name, job.viewport, mode, setup.map(|(_, starts)| &**starts)).await;
        (job, replayed)
    }

    async fn replay(
        &self,
        plan: &Plan,
        name: String,
        viewport: Viewport,
        mode: Mode,
        starts: Option<&[Start]>,
    ) -> Replayed {
        let sessions = self.planning.sessions;
        // Where a setup has failed, its `after` steps have run already.
        let has_start =
            |engine: &_| mode != Mode::Teardown || starts.into_iter().flatten().any(|start| start.engine == *engine);
        let engines: Vec<_> = sessions.config().engines.iter().copied().filter(has_start).collect();
        let bars = self.terminal.begin(&name, plan.step_count(), &engines);
        let replay = Replay {
            plan,
            sessions,
            replay_sessions: self.replay_sessions,
            engines: &engines,
            viewport,
            mode,
            starts,
            screenshots_each_step: self.report.is_some(),
            screenshots_comparisons: self.report.is_some(),
            on_step: &|progress| bars.show(&progress),
        };
        let mut replayed = replay.run().await;
        replayed.outcome.name = name;
        replayed
    }

    fn record(&self, number: usize, mut outcome: Outcome) -> Result<Outcome, String> {
        self.terminal.tell(&outcome);
        if let Some(report) = self.report {
            report.take_pictures(number, &mut outcome).map_err(cannot_write(&report.folder))?;
        }
        Ok(outcome)
    }
}

/// Says what it did. The file is read again, since another viewport may have changed it.
fn update_baseline(flow: &Path, viewport: Viewport, sections: Option<Vec<Section>>) -> Result<String, String> {
    let path = Baseline::path_for(flow);
    let Some(sections) = sections else {
        return Ok(format!("{} was not written, since the flow failed.", shown(&path)));
    };
    if sections.is_empty() {
        return Ok("It has no compare step, so it gets no baseline.".into());
    }
    let mut baseline = Baseline::read(flow, &as_given).map_err(|problem| problem.cause)?.unwrap_or_default();
    let before = baseline.to_string();
    baseline.replace(&viewport.size_text(), sections);
    let text = baseline.to_string();
    if text == before {
        return Ok(format!("{} is up to date.", shown(&path)));
    }
    write(Some(&path), &text)?;
    Ok(format!("Wrote {}.", shown(&path)))
}
