//! The `dev` set. Its tools share one browser on each engine.

mod emulate;
mod mouse;
mod route;
mod state;
mod trace;

use engines::EngineKind;

use crate::support::{Home, Site, on_every_engine};

on_every_engine!(the_tools_for_developers_work);

async fn the_tools_for_developers_work(engine: EngineKind) {
    let (site, home) = (Site::start().await, Home::new());
    let agent = home.agent(engine, &["--tools=standard,dev", "--viewport=800x600"]).await;
    route::answers_fails_and_delays(&agent, &site).await;
    mouse::reaches_canvases_and_frames(&agent, &site).await;
    trace::shows_steps_and_no_secret(&agent, &site, &home).await;
    state::cookies_and_storage_change_and_travel(&agent, &site, &home).await;
    let pdf = agent.try_call("pdf", serde_json::json!({ "path": "page.pdf" })).await;
    match engine {
        EngineKind::WebKit => assert!(pdf.has("webkit cannot print to PDF; chromium can").is_error),
        _ => assert!(std::fs::read(home.join("page.pdf")).unwrap().starts_with(b"%PDF")),
    }
    emulate::works_or_says_that_it_cannot(&agent, &site, engine).await;
}
