//! The Agent Skill: its examples, and where it is installed.

use super::*;

on_chromium_in_ci!(every_example_works);

const SHOP: &str = r#"<title>Seed shop</title><main><h1>Seed shop</h1>
    <form onsubmit="event.preventDefault(); state.textContent = `${plant.value} seeds reach ${city.value}`; console.error('low stock')">
    <label>Plant <select id="plant"><option>Basil<option>Tomato</select></label><label>City <input id="city"></label>
    <button>Order</button></form><label>Photo <input type="file"></label>
    <button onclick="if (confirm('Sure?')) state.textContent = ''">Empty the cart</button><p id="state"></p></main>"#;

async fn every_example_works(engine: EngineKind) {
    let (shell, site) = (Shell::new(), Site::start().await);
    let (skill, url) = (shell.run("browser-mcp skill").await.text, site.page(SHOP));
    let blocks = skill.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let mut transcript = String::new();
    for line in blocks.flat_map(str::lines) {
        transcript += &shell.run(&line.replace("localhost:3000", &url).replace("firefox", engine.name())).await.text;
    }
    let sessions = format!("buyer ({engine})\n  0: {url}\ndefault ({engine})\n  0: {url}\n  1: {url}\n");
    for part in ["Tomato seeds reach Jeju City", "confirm \"Sure?\"", "# Seed shop", "low stock", &sessions] {
        assert!(transcript.contains(part), "no {part:?} in\n{transcript}");
    }
    assert!(shell.0.read("project/page.txt").contains("textbox \"City\" [ref=e2]: Jeju City"));
    assert_eq!(image::open(shell.0.join("project/page.png")).unwrap().width(), 1280);
    shell.run("browser-mcp sessions").await.has("No session is open.");

    let (help, last_section) = (shell.run("browser-mcp help").await, skill.rsplit("```").next().unwrap());
    for name in last_section.split('`').skip(1).step_by(2).filter(|it| !it.contains(' ') && !it.starts_with('-')) {
        help.has(&format!("\n  {name} "));
    }
    shell.run("browser-mcp help drag").await.has("browser-mcp drag [START] [END]");
}

#[tokio::test]
async fn installing_loses_no_changes_of_the_user() {
    let shell = Shell::new();
    let skill = shell.run("browser-mcp skill").await.text;
    assert!(skill.starts_with("---\nname: browser-mcp\ndescription: ") && skill.len() < 3500);
    shell.0.write(".claude/skills/browser-mcp/SKILL.md", "mine");
    shell
        .run("browser-mcp skill --install && cd sub && browser-mcp skill --install --project")
        .await
        .has("SKILL.md.old1");
    shell.run("browser-mcp skill --install").await.has("up to date").lacks("Wrote");
    for folder in [".claude", ".agents", "project/.claude", "project/.agents"] {
        assert_eq!(shell.0.read(&format!("{folder}/skills/browser-mcp/SKILL.md")), skill);
    }
    assert_eq!(shell.0.read(".claude/skills/browser-mcp/SKILL.md.old1"), "mine");
}
