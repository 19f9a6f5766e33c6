//! Opens a page, prints its title and saves its picture, with no MCP in between.
//!
//! `cargo run -p browser-mcp-engines --example screenshot -- firefox http://localhost:8000/ page.png`

use std::{env, error::Error, sync::Arc, time::Duration};

use engines::{Call, ContextOptions, Deadline, Event, LaunchOptions, PageEvent, World};

const TITLE_ONCE_LOADED: &str = "async () => {
    if (document.readyState !== 'complete') await new Promise((done) => addEventListener('load', done));
    return document.title;
}";

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [kind, url, file] = &arguments[..] else { return Err("usage: screenshot ENGINE URL FILE".into()) };
    let deadline = Deadline::after(Duration::from_secs(60));

    let engine = engines::launch(kind.parse()?, &LaunchOptions::default(), deadline).await?;
    let print_errors = |event| {
        if let Event::Page(_, PageEvent::UncaughtError { text, .. }) = event {
            eprintln!("page error: {text}");
        }
    };
    let context = engine.new_context(ContextOptions::default(), Arc::new(print_errors), deadline).await?;
    let page = context.new_page(deadline).await?;

    page.navigate(url, deadline).await?;
    let title = Call { frame: &page.main_frame(), world: World::Isolated, function: TITLE_ONCE_LOADED, argument: "" };
    println!("{}", page.call(title, deadline).await?);
    std::fs::write(file, page.screenshot(None, deadline).await?)?;

    engine.shut_down(deadline).await;
    Ok(())
}
