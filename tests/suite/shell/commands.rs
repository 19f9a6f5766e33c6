//! What a command prints, its exit code, and where its paths lead.

use rustix::process::{Signal, kill_process};
use serde_json::json;

use super::*;
use crate::support::{Borrowed, eventually, pid_of};

on_engine!(chromium: commands_reply_as_the_tools_do);

const PAGE: &str = r#"<title>Form</title><textarea aria-label="Note"></textarea>
    <button onclick="this.textContent = 'Sent'; console.log('\x1b]0;title\x07')">Send</button>"#;

async fn commands_reply_as_the_tools_do(engine: EngineKind) {
    let (shell, site, agent) = (Shell::new(), Site::start().await, Borrowed::with(engine, &[]).await);
    let url = site.page(PAGE);
    let opened = shell.run(&format!("browser-mcp --browser {engine} navigate {url} --locale en-US")).await;
    assert_eq!(opened.text, agent.open(&url).await.text + "\n");
    assert_eq!(shell.run("browser-mcp click e2").await.text, agent.click("button").await.text + "\n");
    shell.run("browser-mcp console-messages").await.has(r"\u001b]0;title\u0007");
    shell.run(r"printf -- '- a\n$b\n' | browser-mcp type e1 --stdin").await;
    let note = shell.json(0, "browser-mcp evaluate e1 'field => field.value' --json").await;
    assert_eq!((&note["success"], &note["result"]), (&json!(true), &json!("- a\n$b")));
    let long = shell.json(0, "browser-mcp evaluate '({ long: `a`.repeat(40000) })' --json").await;
    assert_eq!(long["result"]["long"], "a".repeat(40000));
    assert_eq!(shell.json(0, "browser-mcp tabs --json").await["tabs"][0]["url"], url);
    assert_eq!(shell.json(0, "browser-mcp console-messages --json").await["console"][0]["text"], "\x1b]0;title\x07");
    assert_eq!(shell.json(0, "browser-mcp network-requests page- --json").await["network"][0]["status"], 200);

    shell.fail(1, "browser-mcp click text=Absent --timeout 300").await.has("Absent").has("300");
    shell.run("browser-mcp type e1 quiet --snapshot-mode none").await.lacks("###");
    shell.exits(0, "browser-mcp snapshot --session tpyo").await[1].has("Opened a new session, \"tpyo\", on chromium.");
    shell.fail(1, "browser-mcp request-human --wait 0.1 --session tpyo").await.has("Link: ");
    assert_eq!(shell.json(1, "browser-mcp click e99 --json").await["success"], false);
    for (line, cause) in [
        ("clik e1", "The nearest is click"),
        ("back", "The nearest is navigate-back"),
        ("click", "Say which element"),
        ("click 'role=button[name='", "role=button"),
        ("resize 1 1", "sides are from"),
        ("click e1 --browser webkit", "runs on chromium"),
        ("click e1 --allowed-domains a.test", "--allowed-domains: the running daemon was started without it"),
        ("click e1 --locale ko", "with another value"),
        ("stop --session other", "`close` ends one"),
    ] {
        shell.fail(2, &format!("browser-mcp {line}")).await.has(cause);
    }
    let steps = json!([{ "tool": "hover", "arguments": { "ref": "e2" } }, { "tool": "click" }]);
    shell.fail(1, &format!("browser-mcp batch '{steps}'")).await.has("Step 2 of 2");
    assert_eq!(shell.json(2, "browser-mcp type e1 --json").await["error"], "<TEXT> is missing");
    shell.run("browser-mcp snapshot --locale=en-US --headless --viewport 1280x720 --allow-private-network=1").await;

    paths_start_in_the_callers_folder(&shell).await;
    a_long_result_is_saved_whole(&shell).await;

    // Calls take turns, so the snapshot would wait for longer than a test may take.
    let steps = json!([
        { "tool": "evaluate", "arguments": { "script": "void fetch(`/began`)" } },
        { "tool": "wait_for", "arguments": { "time": 500 } },
    ]);
    // A suite that a script runs in the background inherits an ignored SIGINT.
    let line = format!("exec env --default-signal=INT browser-mcp batch '{steps}'");
    let mut command = shell.command(&line).spawn().unwrap();
    eventually(|| site.requests().iter().all(|it| it.path != "/began").then(|| "the script has not run".into())).await;
    kill_process(pid_of(&command), Signal::INT).unwrap();
    assert_eq!(command.wait().await.unwrap().code(), None);
    shell.run("browser-mcp snapshot").await.has("button \"Sent\"");
    shell.run("browser-mcp trace start && browser-mcp stop").await.has("Stopped").has("Downloads/browser-mcp/trace-");
    assert_eq!([shell.0.list("sockets"), shell.0.list("tmp")], [vec![], vec!["b.jpg"]]);
}

#[tokio::test]
async fn bash_completes_commands_and_their_arguments() {
    let shell = Shell::new();
    let complete = r#"source <(browser-mcp completions bash)
        for line in down 'wait-for --text-g' 'video sta' 'doctor --brow'; do
            COMP_WORDS=(browser-mcp $line) && COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _browser__mcp browser-mcp "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
            echo "${COMPREPLY[*]}"
        done"#;
    shell.0.write("project/complete", complete);
    assert_eq!(shell.run("bash complete").await.text, "download\n--text-gone\nstart\n--browser\n");
}

async fn paths_start_in_the_callers_folder(shell: &Shell) {
    let saved = shell.json(0, "cd sub && browser-mcp screenshot button a.png --json").await;
    assert_eq!(saved["pictures"], json!([shell.0.join("project/sub/a.png")]));
    shell.run("browser-mcp screenshot $TMPDIR/b.jpg").await;
    let unnamed = shell.run("browser-mcp screenshot").await;
    let [name] = &shell.0.list("Downloads/browser-mcp")[..] else { panic!("{}", unnamed.text) };
    let path = shell.0.join("Downloads/browser-mcp").join(name);
    unnamed.has(path.to_str().unwrap());
    assert_eq!(image::image_dimensions(path).unwrap(), (1280, 720));
    shell.fail(1, "browser-mcp screenshot ~/c.png").await.has("outside the allowed folders");
}

async fn a_long_result_is_saved_whole(shell: &Shell) {
    let long = "browser-mcp evaluate 'window.runs = (window.runs ?? 0) + 1, `${runs}`.repeat(40000)' --save-to";
    shell.run(&format!("{long} long.json")).await.lacks("111");
    shell.0.write("project/notes.txt", "mine");
    shell.fail(1, &format!("{long} notes.txt")).await.has("was left as it is");
    shell.run(&format!("{long} long.json")).await.has("replaced");
    assert_eq!(shell.0.read("project/long.json"), format!("\"{}\"\n", "2".repeat(40000)));
    shell.0.write("project/long.json", "edited");
    shell.fail(1, &format!("{long} long.json")).await.has("was left as it is");
    assert_eq!([shell.0.read("project/notes.txt"), shell.0.read("project/long.json")], ["mine", "edited"]);
    // The agent has not seen a snapshot that was saved.
    shell.run("browser-mcp snapshot --save-to page.txt && browser-mcp press-key Shift").await.has("button \"Sent\"");
    shell.run("browser-mcp snapshot --find Absent --save-to page.txt").await.has("No line holds");
    assert_eq!(shell.0.read("project/page.txt"), "");
    shell.fail(2, "browser-mcp save-result close a.txt").await.has("returns no long text");
}
