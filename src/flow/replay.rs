//! Replays a plan on several engines side by side, and compares what they saw.

use futures_util::future::join_all;

use super::{
    Comparison, Observation, Outcome, Status,
    compare::compare,
    listed,
    pixels::compare_pixels,
    plan::Action,
    player::{PlayedRun, Replay, play},
    steps::CompareOptions,
};
use crate::off_thread;

impl Replay<'_> {
    pub async fn run(&self) -> Outcome {
        let steps = &self.plan.steps;
        let first = join_all(self.engines.iter().map(|&engine| play(self, engine, steps, true))).await;
        let planned = steps.iter().enumerate().filter_map(|(index, step)| match &step.action {
            Action::Compare(options) => Some((index, options)),
            Action::Tool(..) => None,
        });

        // A second run shows what changes by itself, such as a clock. It stops at the last comparison that differed.
        let differs = |index: &usize| {
            let observations = observations_at(&first, *index);
            observations.len() > 1 && !compare(&observations, &[]).differences.is_empty()
        };
        let differing: Vec<_> = planned.clone().map(|(index, _)| index).filter(differs).collect();
        let again = self.engines.iter().zip(&first).map(async |(&engine, played)| {
            match differing.iter().rfind(|index| played.observations.contains_key(index)) {
                Some(&last) => play(self, engine, &steps[..=last], false).await,
                None => PlayedRun::default(),
            }
        });
        let second = join_all(again).await;

        let mut comparisons = Vec::new();
        for (index, options) in planned {
            let mut comparison = self.compare_at(index, options, &first, &second).await;
            comparison.status = match (comparison.differences.is_empty(), comparison.not_checked.is_empty()) {
                (false, _) => Status::Failed,
                (true, false) => Status::NotChecked,
                (true, true) => Status::Passed,
            };
            comparisons.push(comparison);
        }
        let runs: Vec<_> = first.into_iter().map(|played| played.run).collect();
        let statuses = runs.iter().map(|run| run.status).chain(comparisons.iter().map(|comparison| comparison.status));
        Outcome {
            name: self.plan.name.clone(),
            file: self.plan.file.clone(),
            viewport: format!("{}x{}", self.viewport.width, self.viewport.height),
            status: statuses.max().unwrap_or_default(),
            runs,
            comparisons,
        }
    }

    async fn compare_at(
        &self,
        index: usize,
        options: &CompareOptions,
        first: &[PlayedRun],
        second: &[PlayedRun],
    ) -> Comparison {
        let name = options.name.clone().unwrap_or_default();
        let mut comparison =
            Comparison { name, step: index + 1, line: self.plan.steps[index].line, ..Comparison::default() };
        let (reached, absent): (Vec<_>, Vec<_>) =
            first.iter().zip(second).partition(|(played, _)| played.observations.contains_key(&index));
        let absent: Vec<_> = absent.iter().map(|(played, _)| played.run.engine).collect();
        if !absent.is_empty() {
            comparison.not_checked.push(format!("{}, which did not get this far", listed(&absent)));
        } else if reached.len() < 2 {
            comparison.not_checked.push("the page, since a comparison needs two engines".into());
        }
        if reached.len() < 2 {
            return comparison;
        }
        let again: Vec<_> = reached.iter().map(|(_, again)| again.observations.get(&index)).collect();
        let findings = compare(&observations_at(first, index), &again);
        (comparison.differences, comparison.unsteady) = (findings.differences, findings.unsteady);
        comparison.not_checked.extend(findings.not_checked);
        let stopped = reached.iter().filter(|(_, again)| !again.observations.contains_key(&index));
        let stopped: Vec<_> = stopped.map(|(played, _)| played.run.engine).collect();
        if !stopped.is_empty() && !comparison.differences.is_empty() {
            comparison.not_checked.push(format!(
                "what changes from run to run on {}, where a second run stopped early",
                listed(&stopped)
            ));
        }

        let screenshots = reached
            .iter()
            .filter_map(|(played, _)| Some((played.run.engine, played.run.steps.get(index)?.screenshot.clone()?)));
        let (screenshots, most, with_pictures) =
            (screenshots.collect::<Vec<_>>(), options.max_pixel_diff, self.screenshots_each_step);
        let with_pixels = move || {
            if let Err(error) = compare_pixels(&mut comparison, &screenshots, most, with_pictures) {
                comparison.not_checked.push(format!("the pixels: {error}"));
            }
            comparison
        };
        off_thread(with_pixels).await
    }
}

fn observations_at(runs: &[PlayedRun], index: usize) -> Vec<&Observation> {
    runs.iter().filter_map(|played| played.observations.get(&index)).collect()
}
