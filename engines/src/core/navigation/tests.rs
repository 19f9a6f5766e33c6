use std::collections::{HashMap, HashSet};

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::{Report::*, *};
use crate::{Error, FrameId, Navigated, PageEvent};

const FRAMES: [&str; 3] = ["main", "child", "leaf"];

fn frame(name: &str) -> FrameId {
    FrameId(name.into())
}

fn start(name: &str, key: &str) -> Report {
    Started(frame(name), Some(key.into()), None)
}

fn commit(name: &str, key: &str) -> Report {
    Committed(Document { frame: frame(name), key: Some(key.into()), url: key.into() })
}

fn run(reports: impl IntoIterator<Item = Report>) -> (Navigations, Vec<Output>) {
    let mut machine = Navigations::new(frame("main"));
    let outputs = reports.into_iter().flat_map(|report| machine.apply(report)).collect();
    (machine, outputs)
}

/// Events by their names, `+1` for the start of navigation 1, and `1=Committed` for its ending.
fn story(outputs: &[Output]) -> String {
    let word = |output: &Output| match output {
        Output::Event(event) => format!("{event:?}").split(' ').take(1).collect(),
        Output::Started(navigation) => format!("+{}", navigation.id.0),
        Output::Ended(navigation, ending) => format!("{}={ending:?}", navigation.id.0),
    };
    outputs.iter().map(word).collect::<Vec<_>>().join(" ").replace("Navigation", "")
}

#[test]
fn known_races_give_these_outputs() {
    let loaded = |key: &str| Progressed(frame("main"), Some(key.into()), Stage::Loaded);
    let [one, two] = [1, 2].map(NavigationId);
    let (a, b) = (start("main", "a"), start("main", "b"));
    let child = Attached(frame("child"), frame("main"));
    for (reports, expected) in [
        (vec![a.clone(), a.clone(), commit("main", "a"), a.clone(), loaded("b")], "Started +1 Committed 1=Committed"),
        (vec![commit("main", "a"), loaded("a")], "Committed DomContentLoaded Loaded"),
        (vec![a.clone(), b.clone(), commit("main", "a")], "Started +1 Started +2 Committed Started 1=Committed"),
        (
            vec![a.clone(), b.clone(), BecameDownload(two), Stopped(one, None)],
            "Started +1 Started +2 Ended 2=Download 1=Aborted",
        ),
        (
            vec![a.clone(), b, Stopped(two, None), commit("main", "a")],
            "Started +1 Started +2 Ended 2=Aborted Committed 1=Committed",
        ),
        (vec![a.clone(), Stopped(one, None), a], "Started +1 Ended 1=Aborted Started +2"),
        (vec![Scheduled(frame("main")), Started(frame("main"), None, None)], "Started +1"),
        (vec![child, start("child", "a"), ErrorPage(frame("main"), None)], "Started +1 Ended 1=Aborted FrameDetached"),
    ] {
        assert_eq!(story(&run(reports).1), expected);
    }
}

#[test]
fn a_caller_gets_the_outcome_of_the_navigation_that_started_after_it_asked() {
    let (main, (mut machine, _)) = (frame("main"), run([start("main", "earlier")]));
    let mut log = Vec::new();
    for report in [start("main", "ours"), commit("main", "earlier"), start("main", "next"), commit("child", "inner")] {
        log.extend(machine.apply(report));
        assert!(outcome::of_step(&log, &main).is_none());
    }
    log.extend(machine.apply(commit("main", "next")));
    assert!(matches!(outcome::of_next(&log, &main), Some(Ok(Navigated::NewDocument))));
    assert!(matches!(outcome::ending_of(&log, "ours"), Some(Ending::Aborted)));
    assert!(outcome::of_step(&machine.apply(commit("child", "blank")), &main).is_none());
    let mut step = machine.apply(start("child", "back"));
    assert!(matches!(outcome::of_step(&step, &main), Some(Ok(Navigated::SameDocument))));
    step.extend(machine.apply(start("main", "back")));
    assert!(outcome::of_step(&step, &main).is_none(), "the inner frame had moved by itself");
}

/// Drawn from so few frames, keys and ids that reports often repeat and contradict each other.
fn any_reports() -> impl Strategy<Value = Vec<Report>> {
    let (keys, stages) =
        (select(&[None, Some("a"), Some("b"), Some("c")]), select(&[Stage::DomContentLoaded, Stage::Loaded]));
    let report = (0..FRAMES.len(), keys, 1..12u64, stages).prop_flat_map(|(depth, key, id, stage)| {
        let (it, key, id) = (|| frame(FRAMES[depth]), key.map(String::from), NavigationId(id));
        let document = Document { frame: it(), key: key.clone(), url: "url".into() };
        select(vec![
            Attached(it(), frame(FRAMES[depth.saturating_sub(1)])),
            Detached(frame(FRAMES[depth.max(1)])),
            Scheduled(it()),
            Started(it(), key.clone(), None),
            Requested(id, "request".into(), "url".into()),
            Stopped(id, key.as_ref().map(|_| Error::NoHistory)),
            BecameDownload(id),
            Committed(document.clone()),
            Found(document),
            ErrorPage(it(), None),
            Progressed(it(), key, stage),
        ])
    });
    prop::collection::vec(report, 0..40)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn once_every_frame_has_committed_or_gone_each_start_has_had_one_ending(reports in any_reports()) {
        let last = Committed(Document { frame: frame("main"), key: None, url: "url".into() });
        let (machine, outputs) = run(reports.into_iter().chain([last, Detached(frame("child")), Detached(frame("leaf"))]));
        let (mut open, mut last_id) = (Vec::new(), NavigationId(0));
        for output in outputs {
            match output {
                Output::Started(it) => {
                    prop_assert!(std::mem::replace(&mut last_id, it.id) < it.id);
                    open.push(it.id);
                }
                Output::Ended(it, _) => prop_assert_eq!(open.extract_if(.., |id| *id == it.id).count(), 1),
                Output::Event(_) => {}
            }
        }
        prop_assert_eq!((open.len(), machine.find(|_| true).is_none(), machine.frames().len()), (0, true, 1));
    }

    #[test]
    fn a_reader_of_events_knows_which_frames_are_navigating_and_how_far_they_have_loaded(reports in any_reports()) {
        let (machine, outputs) = run(reports);
        let (mut navigating, mut stages) = (HashSet::new(), HashMap::new());
        for output in outputs {
            match output {
                Output::Event(PageEvent::NavigationStarted { frame }) => _ = navigating.insert(frame),
                Output::Event(PageEvent::NavigationEnded { frame, .. }) => prop_assert!(navigating.remove(&frame)),
                Output::Event(PageEvent::FrameDetached { frame }) => prop_assert!(!navigating.contains(&frame)),
                Output::Event(PageEvent::Committed { frame, .. }) => {
                    navigating.remove(&frame);
                    stages.insert(frame, Stage::Committed);
                }
                Output::Event(PageEvent::DomContentLoaded { frame }) => {
                    prop_assert_eq!(stages.insert(frame, Stage::DomContentLoaded), Some(Stage::Committed));
                }
                Output::Event(PageEvent::Loaded { frame }) => {
                    prop_assert_eq!(stages.insert(frame, Stage::Loaded), Some(Stage::DomContentLoaded));
                }
                _ => {}
            }
        }
        prop_assert_eq!(navigating, FRAMES.map(frame).into_iter().filter(|it| machine.current(it).is_some()).collect());
    }

    #[test]
    fn a_repeat_of_anything_but_a_new_document_has_no_output(reports in any_reports()) {
        let mut machine = Navigations::new(frame("main"));
        for report in reports {
            machine.apply(report.clone());
            if !matches!(report, Committed(_) | Found(Document { key: None, .. })) {
                prop_assert_eq!(story(&machine.apply(report)), "");
            }
        }
    }
}
