//! Videos. ffmpeg is too large to install for every change, so `make conformance` runs the tests that need it.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use engines::EngineKind;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{
    Agent, Home, Site, descendants, eventually, is_running, on_every_engine, pid_of, process_file, run_with_time_limit,
    timeout_variables,
};

on_every_engine!(
    #[ignore = "run by `make conformance`"]
    a_video_follows_the_session_in_real_time
);

const FLAGS: &[&str] = &["--tools=standard,dev", "--viewport=640x480", "--downloads-dir=out"];

/// The colour near the middle of each frame, with repeats left out.
pub fn colours_of(video: &Path) -> Vec<&'static str> {
    let options = "-fps_mode passthrough -vf crop=8:8,scale=1:1 -pix_fmt rgb24 -f rawvideo -".split(' ');
    let pixels = Command::new("ffmpeg").arg("-i").arg(video).args(options).output().unwrap().stdout;
    let name = |pixel: &[u8]| match pixel {
        [200..=255, 0..60, 0..60] => "red",
        [0..60, 200..=255, 0..60] => "lime",
        [0..60, 0..60, 200..=255] => "blue",
        [110..145, 110..145, 110..145] => "blank",
        _ => "other",
    };
    let mut colours: Vec<_> = pixels.chunks(3).map(name).filter(|name| *name != "other").collect();
    colours.dedup();
    colours
}

fn encoder_of(agent: &Agent) -> (Pid, PathBuf) {
    let processes = descendants(pid_of(&agent.server));
    let encoder = processes.into_iter().find(|id| process_file(*id, "comm") == "ffmpeg\n").unwrap();
    (encoder, std::fs::read_link(format!("/proc/{}/cwd", encoder.as_raw_nonzero())).unwrap())
}

/// Waits until the unfinished video ends with this colour.
pub async fn until_filmed(agent: &Agent, colour: &str) {
    let video = encoder_of(agent).1.join("video.webm");
    eventually(|| Some(colours_of(&video)).filter(|it| it.last() != Some(&colour)).map(|it| format!("{it:?}"))).await;
}

pub fn coloured(site: &Site, colour: &str) -> String {
    site.page(&format!("<html style='background: {colour}'><title>{colour}</title>Seeds"))
}

#[tokio::test]
async fn a_video_says_what_it_lacks() {
    let home = Home::new();
    let agent = Agent::of(home.bare_command().args(FLAGS).env("BROWSER_MCP_SEARCH_PATH", home.path())).await;
    for (arguments, cause) in [
        (json!({ "action": "start" }), "apt-get install --no-install-recommends ffmpeg"),
        (json!({ "action": "start", "path": "a.webm" }), "with the action stop"),
        (json!({ "action": "stop", "path": "a.gif" }), "ends in .webm or .mp4"),
        (json!({ "action": "stop" }), "No video is being recorded"),
    ] {
        agent.fail("video", arguments).await.has(cause);
    }
}

async fn a_video_follows_the_session_in_real_time(engine: EngineKind) {
    let (site, home) = (Site::start().await, Home::new());
    let agent = home.agent(engine, FLAGS).await;
    agent.open(&coloured(&site, "red")).await;
    let asked = Instant::now();
    agent.call("video", json!({ "action": "start" })).await;
    let started = Instant::now();
    agent.call("resize", json!({ "width": 901, "height": 333 })).await;
    agent.open(&coloured(&site, "lime")).await;
    until_filmed(&agent, "lime").await;
    agent.call("tabs", json!({ "action": "new", "url": coloured(&site, "blue") })).await;
    until_filmed(&agent, "blue").await;
    agent.call("tabs", json!({ "action": "select", "index": 0 })).await;
    until_filmed(&agent, "lime").await;
    agent.open(&coloured(&site, "red")).await;
    home.write("notes.webm", "Not a video");
    let shortest = started.elapsed().as_secs_f64();
    agent.fail("video", json!({ "action": "stop", "path": "notes.webm" })).await.has("is kept").has("not a WebM");
    let longest = asked.elapsed().as_secs_f64();
    agent.fail("video", json!({ "action": "start" })).await.has("not saved yet");
    agent.call("video", json!({ "action": "stop", "path": "a.mp4" })).await.has("640x480");
    let colours: Vec<_> = colours_of(&home.join("a.mp4")).into_iter().filter(|colour| *colour != "blank").collect();
    assert_eq!(colours, ["red", "lime", "blue", "lime", "red"]);
    let options = "-of csv=p=0 -show_entries stream=codec_name:format=duration".split(' ');
    let probe = Command::new("ffprobe").args(options).arg(home.join("a.mp4")).output().unwrap().stdout;
    let seconds: f64 = String::from_utf8(probe).unwrap().strip_prefix("h264\n").unwrap().trim().parse().unwrap();
    // However slow the machine, it lies between the two calls, give or take two frames.
    assert!((shortest - 0.08..longest + 0.08).contains(&seconds), "{shortest} {seconds} {longest}");

    agent.call("video", json!({ "action": "start" })).await;
    agent.call("video", json!({ "action": "stop", "path": "a.mp4" })).await.has("It replaced");
    agent.call("video", json!({ "action": "start" })).await;
    assert!(agent.finish().await.success());
    assert_eq!(colours_of(&home.join("out").join(&home.list("out")[0])), ["red"]);
}

#[tokio::test]
#[ignore = "run by `make conformance`"]
async fn a_video_outlasts_the_browser_and_its_encoder_does_not_outlast_the_server() {
    let (site, home) = (Site::start().await, Home::new());
    let agent = home.agent(EngineKind::Chromium, FLAGS).await;
    agent.open(&coloured(&site, "red")).await;
    agent.call("video", json!({ "action": "start" })).await;
    let browsers = descendants(pid_of(&agent.server)).into_iter();
    browsers
        .filter(|id| process_file(*id, "comm").starts_with("chrom"))
        .for_each(|id| _ = kill_process(id, Signal::KILL));
    until_filmed(&agent, "blank").await;
    agent.open(&coloured(&site, "blue")).await;
    agent.call("close", json!({})).await.has("The video has ended");
    assert_eq!(colours_of(&home.join("out").join(&home.list("out")[0])), ["red", "blank", "blue"]);

    agent.call("video", json!({ "action": "start" })).await;
    kill_process(encoder_of(&agent).0, Signal::KILL).unwrap();
    agent.fail("video", json!({ "action": "stop" })).await.has("The video is lost: ffmpeg ended (signal: 9");

    agent.call("video", json!({ "action": "start" })).await;
    let (encoder, folder) = encoder_of(&agent);
    // Now the end of its input can't end it.
    kill_process(encoder, Signal::STOP).unwrap();
    kill_process(pid_of(&agent.server), Signal::KILL).unwrap();
    eventually(|| (is_running(encoder) || folder.exists()).then(|| "ffmpeg or its folder is left".into())).await;
}

#[test]
#[ignore = "run by `make conformance`"]
fn recordings_end_at_their_time_limits_and_are_kept() {
    run_with_time_limit(async {
        let (site, home) = (Site::start().await, Home::new());
        let limits = timeout_variables(&[("longest_video", 300), ("longest_profile", 300)]);
        let agent = Agent::of(home.command(EngineKind::Chromium, FLAGS).envs(limits)).await;
        agent.open(&coloured(&site, "red")).await;
        for tool in ["video", "profile"] {
            let mut reply = agent.call(tool, json!({ "action": "start" })).await;
            while !reply.text.contains(&format!("The {tool} has ended: it reached its limit of 300ms")) {
                reply = agent.snapshot().await;
            }
            agent.call(tool, json!({ "action": "stop", "path": tool })).await.has("It ended early");
        }
        assert_eq!(colours_of(&home.join("video.webm")), ["red"]);
        assert!(home.read("profile.json").contains("TracingStartedInBrowser"));
    });
}
