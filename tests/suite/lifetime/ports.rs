//! The ports on which browsers take commands. Only those of the test's own server are connected to.

use std::{fs, net::SocketAddr, time::Duration};

use tokio::net::TcpStream;

use super::*;
use crate::support::{
    Borrowed, SERVER, command_at_home, descendants, eventually, http_client, pid_of, process_file, run_with_time_limit,
};

on_every_engine!(no_second_connection_gets_in);

/// The program and address of each TCP port on which a process below the server listens.
fn ports(agent: &Agent) -> Vec<(String, SocketAddr)> {
    let table = fs::read_to_string("/proc/net/tcp").unwrap();
    let rows = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let mut ports = Vec::new();
    for row in rows.filter(|row| row[3] == "0A") {
        let holder = descendants(pid_of(&agent.server)).into_iter().find(|pid| {
            let files = fs::read_dir(format!("/proc/{}/fd", pid.as_raw_nonzero())).into_iter().flatten().flatten();
            files.flat_map(|file| file.path().read_link()).any(|target| target == format!("socket:[{}]", row[9]))
        });
        let (host, port) = row[1].split_once(':').unwrap();
        let address = (u32::from_str_radix(host, 16).unwrap().to_ne_bytes(), u16::from_str_radix(port, 16).unwrap());
        ports.extend(holder.map(|pid| (process_file(pid, "comm"), address.into())));
    }
    ports.sort();
    ports.dedup();
    ports
}

/// The kernel completes a loopback connection within the call, however busy the browser is.
async fn is_open(address: SocketAddr) -> bool {
    tokio::time::timeout(Duration::from_millis(300), TcpStream::connect(address)).await.is_ok_and(|made| made.is_ok())
}

async fn no_second_connection_gets_in(engine: EngineKind) {
    let (site, agent) = (Site::start().await, Borrowed::with(engine, &[]).await);
    agent.open(&site.page("<h1>One</h1>")).await;
    let ports = ports(&agent);
    assert_eq!(ports.len(), usize::from(engine != EngineKind::Chromium), "{ports:?}");
    for (program, address) in ports {
        assert!(!is_open(address).await, "{program} takes connections at {address}");
    }
    agent.open(&site.other_url("/status?code=200")).await.has("Status 200");
}

#[test]
fn webkits_port_is_closed_without_privileges_too() {
    run_with_time_limit(async {
        let home = Home::new();
        let mut command = command_at_home("bwrap", home.path());
        command.args(["--dev-bind", "/", "/", "--cap-drop", "ALL", "--die-with-parent", SERVER]);
        let agent = Agent::of(command.args(["--browser=webkit", "--no-sandbox"])).await;
        agent.call("snapshot", json!({})).await;
        let [(_, address)] = ports(&agent)[..] else { panic!("{:?}", ports(&agent)) };
        assert!(!is_open(address).await);
        assert_eq!(agent.evaluate("1 + 1").await, 2);
        assert!(agent.finish().await.success());
    });
}

#[test]
fn a_local_driver_grants_no_second_session_and_its_browser_is_closed() {
    run_with_time_limit(async {
        let site = Site::start().await;
        let agent = Agent::with(EngineKind::WebKit, &["--webkit-route=classic"]).await;
        agent.open(&site.page("<h1>One</h1>")).await;
        let ports = ports(&agent);
        let [(_, browser), (_, driver)] = ports[..] else { panic!("{ports:?}") };
        assert!(!is_open(browser).await);

        let request = http_client().post(format!("http://{driver}/session")).json(&json!({ "capabilities": {} }));
        let answer = request.send().await.unwrap().text().await.unwrap();
        assert!(answer.contains("Maximum number of active sessions"), "{answer}");
        agent.snapshot().await.has("One");
    });
}

#[test]
fn a_browser_that_another_program_reaches_while_it_starts_is_stopped() {
    run_with_time_limit(async {
        let (home, site) = (Home::new(), Site::start().await);
        // A WebKit that never gets past the moment at which it opens its port.
        let listen = r#"const [host, port] = process.env.WEBKIT_INSPECTOR_SERVER.split(":");
            net.createServer().listen(port, host, () => fs.writeFileSync(process.argv[1], `${host}:${port}\n`))"#;
        home.script("webkit", &format!("[ $1 = --features=help ] || exec node -e '{listen}' \"$0.port\""));
        home.write("webkit.port", "");
        let agent = home.agent(EngineKind::WebKit, &["--executable-path", "./webkit"]).await;
        let second = async {
            eventually(|| (!home.read("webkit.port").ends_with('\n')).then(|| "no port yet".into())).await;
            TcpStream::connect(home.read("webkit.port").trim()).await.unwrap()
        };
        let (reply, _second) = tokio::join!(agent.fail("navigate", json!({ "url": site.page("") })), second);
        reply.has("another program was on its control port");
        eventually(|| ports(&agent).pop().map(|(program, _)| format!("{program} still runs"))).await;
    });
}
