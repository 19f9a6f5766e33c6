//! `browser-mcp doctor`: which engines work on this machine, and how to fix the others.

use std::{
    process::ExitCode,
    sync::Arc,
    time::{Duration, Instant},
};

use engines::{Call, Deadline, Engine, EngineKind, Error, LaunchOptions, Result, World};

use crate::{config::Config, timeouts};

/// Prints a report on the chosen engine, or on each. Fails when none of them works.
pub async fn run(config: &Config) -> ExitCode {
    let mut any_works = false;
    for kind in config.browser.map_or(EngineKind::ALL.into(), |kind| vec![kind]) {
        let mut details = Vec::new();
        let outcome = examine(kind, config, &mut details).await;
        match &outcome {
            Ok(time) => println!("{kind}: works, first page after {} ms", time.as_millis()),
            Err(error) => {
                println!("{kind}: does not work");
                details.push(error.to_string());
            }
        }
        details.iter().flat_map(|detail| detail.lines()).for_each(|line| println!("  {line}"));
        any_works |= outcome.is_ok();
    }
    if any_works { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn examine(kind: EngineKind, config: &Config, details: &mut Vec<String>) -> Result<Duration> {
    // The user's profile may be in use, and a check must not change it.
    let mut options = LaunchOptions { profile: None, ..config.launch_options(kind) };
    // An endpoint may refuse to be given a proxy. The first page makes no request, so none has to listen.
    let proxy = config.egress.address.as_ref().filter(|_| config.egress.needs_proxy());
    options.first_context.proxy = proxy.and_then(|address| format!("http://{address}").parse().ok());
    // An extension does make requests.
    let is_filtered = options.webdriver.is_none() && config.egress.needs_proxy() && !options.additions.is_empty();
    let running = if is_filtered { Some(config.egress.start_proxy().await) } else { None };
    let running = running.transpose().map_err(|error| Error::Io(format!("cannot start the network proxy: {error}")))?;
    if let Some(proxy) = &running {
        options.first_context.proxy = Some(proxy.url().clone());
    }
    let options = &options;
    if let Some(webdriver) = &options.webdriver {
        details.push(format!("endpoint: {}", engines::without_login(&webdriver.url)));
    } else {
        let program = engines::find_browser(kind, options)?;
        let version = engines::browser_version(kind, &program, Deadline::after(timeouts::doctor_step())).await;
        details.push(format!("program: {}", program.display()));
        details.push(format!("version: {}", version.unwrap_or_else(|error| format!("unknown ({error})"))));
    }

    let (start, deadline) = (Instant::now(), Deadline::after(timeouts::doctor_start()));
    let engine = engines::launch(kind, options, deadline).await?;
    let outcome = show_first_page(&*engine, options, deadline).await;
    if !engine.capabilities().console {
        details.push("route: classic WebDriver, which sees no console, page errors or requests".into());
    }
    engine.shut_down(Deadline::after(timeouts::doctor_step())).await;
    outcome.map(|end| end - start)
}

/// Returns the moment at which a script ran in the page.
async fn show_first_page(engine: &dyn Engine, options: &LaunchOptions, deadline: Deadline) -> Result<Instant> {
    let context = engine.new_context(options.first_context.clone(), Arc::new(drop), deadline).await?;
    let page = context.new_page(deadline).await?;
    page.navigate("data:text/html,<h1>Hello</h1>", deadline).await?;
    let call =
        Call { frame: &page.main_frame(), world: World::Isolated, function: "() => location.protocol", argument: "" };
    match page.call(call, deadline).await?.as_str() {
        "data:" => Ok(Instant::now()),
        other => Err(Error::Script(format!("the browser started, but stayed on a page of {other}"))),
    }
}
