//! A small MCP client. It orders seeds on a page of its own, on each engine, and prints what an agent would see.
//!
//! `make run` builds the server and runs this. To pick engines: `cargo run --example tour -- firefox webkit`.
//! `TOUR_SERVER` names another binary to try.

use std::{
    env,
    error::Error,
    process::{ExitCode, Stdio},
    time::{Duration, Instant},
};

use rmcp::{RoleClient, ServiceExt, model::CallToolRequestParams, service::RunningService};
use serde_json::{Value, json};
use tokio::{net::TcpListener, process::Command};
use warp::Filter;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Client = RunningService<RoleClient, ()>;

const CONFIRMATION: &str = "Tomato seeds reach Busan on Friday.";

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let mut engines: Vec<_> = env::args().skip(1).collect();
    if engines.is_empty() {
        engines = ["chromium", "firefox", "webkit"].map(String::from).into();
    }
    let url = serve_shop().await?;
    let mut code = ExitCode::SUCCESS;
    for engine in engines {
        println!("===== {engine} =====\n");
        let began = Instant::now();
        match tour(&engine, &url).await {
            Ok(()) => println!("{engine}: done in {:.1} s\n", began.elapsed().as_secs_f32()),
            Err(error) => {
                eprintln!("{engine}: failed: {error}\n");
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

async fn serve_shop() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/", listener.local_addr()?);
    let page = warp::path::end().map(|| warp::reply::html(include_str!("tour.html")));
    // Slow, to show that a reply waits for the request that its click began.
    let delivery_day = warp::path("delivery-day").then(|| async {
        tokio::time::sleep(Duration::from_millis(200)).await;
        "Friday"
    });
    tokio::spawn(warp::serve(page.or(delivery_day)).incoming(listener).run());
    Ok(url)
}

async fn tour(engine: &str, url: &str) -> Result<()> {
    // Cargo puts examples one folder below the binaries.
    let built = env::current_exe()?.with_file_name("..").join("browser-mcp");
    let program = env::var_os("TOUR_SERVER").map_or(built, Into::into);
    let mut server = Command::new(&program)
        .args(["--headless", "--browser", engine])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run {}: {error}. Run `cargo build` first.", program.display()))?;
    let pipes = server.stdout.take().zip(server.stdin.take()).ok_or("the server has no pipes")?;
    let client = ().serve(pipes).await?;
    let outcome = order_seeds(&client, url).await;
    // Closing its input ends the server, and the browser with it.
    client.cancel().await?;
    let status = server.wait().await?;
    outcome?;
    if status.success() { Ok(()) } else { Err(format!("the server ended with {status}").into()) }
}

async fn order_seeds(client: &Client, url: &str) -> Result<()> {
    let page = call(client, "browser_navigate", json!({ "url": url })).await?;
    call(client, "browser_select_option", json!({ "selector": "label=Plant", "values": ["Tomato"] })).await?;
    call(client, "browser_type", json!({ "ref": ref_of(&page, r#"textbox "City""#)?, "text": "Busan" })).await?;
    let changes = call(client, "browser_click", json!({ "ref": ref_of(&page, r#"button "Order""#)? })).await?;
    if changes.contains(CONFIRMATION) { Ok(()) } else { Err(format!("the reply lacks {CONFIRMATION:?}").into()) }
}

async fn call(client: &Client, tool: &'static str, arguments: Value) -> Result<String> {
    println!("> {tool} {arguments}");
    let request = CallToolRequestParams::new(tool).with_arguments(serde_json::from_value(arguments)?);
    let result = client.call_tool(request).await?;
    let text: String = result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
    if result.is_error == Some(true) {
        return Err(text.into());
    }
    println!("{text}\n");
    Ok(text)
}

fn ref_of<'a>(snapshot: &'a str, node: &str) -> Result<&'a str> {
    let line = snapshot.lines().find(|line| line.contains(node));
    let reference = line.and_then(|line| line.split_once("[ref=")?.1.split(']').next());
    Ok(reference.ok_or_else(|| format!("the snapshot has no {node} with a ref"))?)
}
