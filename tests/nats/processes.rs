//! Contract Net across three processes with stores, while a worker and the server are killed.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use fsm_runtime::nats::async_nats::{ConnectOptions, jetstream};
use fsm_runtime::nats::{Network, Node, Notice};
use fsm_runtime::{Agent, Coordinator, Report, Store};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::market::{Manager, Market, MarketShared};
use crate::server::Server;

const TEST: &str = "processes::every_negotiation_ends_with_one_winner";
const TASKS: u32 = 600;
const OPEN_AT_ONCE: usize = 50;

#[tokio::test]
#[ignore = "needs nats-server"]
async fn every_negotiation_ends_with_one_winner() {
    // The three processes are this test again, each told which agents to be.
    if let Ok(names) = env::var("MARKET_AGENTS") {
        return trade(&names).await;
    }
    let (mut server, folder) = (Server::start("").await, TempDir::new().unwrap());
    let (sender, mut lines) = unbounded_channel();
    let url = server.url.clone();
    let start = |names| start_process(names, &url, folder.path(), sender.clone());
    let _others = [start("north/0 south/0"), start("manager")];
    let mut worker = start("north/1 south/1");

    // By id, since a report may come twice after a crash, and must then be the same report.
    let mut reports = BTreeMap::new();
    let mut ended = 0;
    while reports.len() < 2 * TASKS as usize {
        let line = tokio::time::timeout(Duration::from_secs(60), lines.recv()).await;
        let line = line.unwrap_or_else(|_| panic!("stuck after {ended} negotiations")).unwrap();
        let (id, report) = line.split_once(' ').unwrap();
        match reports.insert(id.to_owned(), report.to_owned()) {
            Some(earlier) => assert_eq!(earlier, report),
            None if report.starts_with("manager") => {
                ended += 1;
                if ended == 100 || ended == 400 {
                    worker.kill().await.unwrap();
                    worker = start("north/1 south/1");
                } else if ended == 250 {
                    server.kill();
                    server.restart().await;
                }
            }
            None => assert!(report.ends_with("won"), "{report}"),
        }
    }

    let expected = (0..TASKS).flat_map(|task| {
        let winner = network().worker_for("north", &task);
        [format!("{winner} {task} won"), format!("manager {task} completed for 15")]
    });
    assert_eq!(reports.into_values().collect::<BTreeSet<_>>(), expected.collect());
}

fn network() -> Network {
    Network::new("market").split("north", 2).unwrap().split("south", 2).unwrap()
}

fn start_process(names: &str, url: &str, folder: &Path, lines: UnboundedSender<String>) -> Child {
    let mut child = Command::new(env::current_exe().unwrap())
        .args([TEST, "--exact", "--ignored", "--nocapture"])
        .envs([("MARKET_AGENTS", names), ("MARKET_URL", url)])
        .current_dir(folder)
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    tokio::spawn(async move {
        while let Ok(Some(line)) = output.next_line().await {
            if let Some((_, report)) = line.split_once("report: ") {
                lines.send(report.into()).ok();
            }
        }
    });
    child
}

/// Runs these agents until the process is killed.
async fn trade(names: &str) {
    let options = ConnectOptions::new().retry_on_initial_connect();
    let client = options.connect(env::var("MARKET_URL").unwrap()).await.unwrap();
    let agents = names.split(' ').map(async |name| {
        let fee = if name.starts_with("north") { 10 } else { 20 };
        let path = PathBuf::from(name.replace('/', "-"));
        loop {
            let agent = Coordinator::with_shared(Agent::new(name), MarketShared { fee });
            let store = Store::open(&path, agent).unwrap();
            match network().join(jetstream::new(client.clone()), store).await {
                Ok(node) => run(name, node).await,
                Err(error) => eprintln!("{name}: {error}"),
            }
        }
    });
    futures_util::future::join_all(agents).await;
}

async fn run(name: &str, mut node: Node<Store<Market>>) -> ! {
    let mut tasks = 0..if name == "manager" { TASKS } else { 0 };
    loop {
        for task in tasks.by_ref().take(OPEN_AT_ONCE.saturating_sub(node.agent().len())) {
            let bidders = vec!["north".into(), "south".into()];
            let agent = node.agent_mut().coordinator_mut();
            agent.start(|cx| Manager::new(task, "paint".into(), bidders, cx)).unwrap();
        }
        match node.next().await.unwrap() {
            Notice::Report(Report::Emit { item, .. }) => {
                println!("report: {} {name} {}", node.output_id().unwrap(), item.line());
            }
            Notice::Report(Report::Finished { .. }) | Notice::Retrying(_) => {}
            // A message that ran twice would be a dead letter, and fails the test here.
            other => println!("report: none {name} {other}"),
        }
    }
}
