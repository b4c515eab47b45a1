//! Kills the shop at seeded points under load, and audits all that it has ever said.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const ORDERS_PER_LIFE: u64 = 40;

#[tokio::test]
#[ignore = "the other tests run it, as the process to kill"]
async fn victim() {
    if let Some(path) = std::env::var_os("ORDERS_STORE") {
        // The test harness has left its line open.
        println!();
        crate::durable::serve(path.as_ref()).await.unwrap();
    }
}

#[derive(Default)]
struct Audit {
    accepted: BTreeSet<u64>,
    /// What was reported or called under each id.
    outputs: BTreeMap<String, String>,
    repeats: usize,
}

impl Audit {
    fn hear(&mut self, line: &str) {
        if let Some(order) = line.strip_prefix("accepted ") {
            self.accepted.insert(order.parse().unwrap());
        } else if let Some((id, output)) = line.split_once(": ")
            && id.contains('-')
            && let Some(earlier) = self.outputs.insert(id.into(), output.into())
        {
            assert_eq!(earlier, output, "{id} names two things");
            self.repeats += 1;
        }
    }

    /// Runs the shop on `orders`, and kills it a while after it has said so many lines.
    fn life(&mut self, store: &Path, orders: &[u64], death: Option<(usize, Duration)>) {
        let mut shop = Command::new(std::env::current_exe().unwrap())
            .args(["victim", "--ignored", "--nocapture"])
            .env("ORDERS_STORE", store)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let input: String = orders.iter().map(|order| format!("{order}\n")).collect();
        shop.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let mut lines = BufReader::new(shop.stdout.take().unwrap()).lines().map(Result::unwrap);
        if let Some((count, delay)) = death {
            lines.by_ref().take(count).for_each(|line| self.hear(&line));
            std::thread::sleep(delay);
            shop.kill().unwrap();
        }
        lines.for_each(|line| self.hear(&line));
        let status = shop.wait().unwrap();
        assert!(status.success() || (death.is_some() && status.code().is_none()), "{status}");
    }
}

fn survive(kills: u64) {
    let directory = tempfile::tempdir().unwrap();
    let store = directory.path().join("orders.redb");
    let (mut audit, mut random) = (Audit::default(), fastrand::Rng::with_seed(kills));
    for life in 1..=kills + 1 {
        // Orders without an answer are placed again, and so are a few that have had one.
        let placed = 0..life * ORDERS_PER_LIFE;
        let mut orders: Vec<_> = placed.filter(|order| !audit.accepted.contains(order)).collect();
        orders.extend(random.choose_multiple(audit.accepted.iter().copied(), 5));
        // The first life, and one in five, ends while the store is being made or opened.
        let lines = if life % 5 == 1 { 2 } else { random.usize(4..300) };
        let delay = Duration::from_micros(random.u64(..20_000));
        audit.life(&store, &orders, (life <= kills).then_some((lines, delay)));
        // Short lives finish few orders, so now and then the shop gets to catch up.
        if life % 10 == 0 {
            audit.life(&store, &[], None);
        }
    }

    let count = |wanted: &str| audit.outputs.values().filter(|it| it.contains(wanted)).count();
    let ends = audit.outputs.values().filter_map(|it| it.strip_prefix("order ")?.split_once(' '));
    let mut ended: Vec<u64> = ends.map(|(order, _)| order.parse().unwrap()).collect();
    ended.sort_unstable();
    assert!(audit.accepted.iter().copied().eq(0..(kills + 1) * ORDERS_PER_LIFE));
    assert!(ended.iter().eq(&audit.accepted), "an order was lost, or has ended twice");
    assert_eq!(count("`Place` is a dead letter"), 0, "an order was placed twice");
    let charges: Vec<_> = audit.outputs.values().filter(|it| it.starts_with("charge ")).collect();
    let charged: BTreeSet<_> = charges.iter().collect();
    assert!(!charges.is_empty() && charged.len() == charges.len(), "a charge came under two ids");
    assert!(audit.repeats > 0, "no kill came between an output and its confirmation");
    println!("{} orders, {} outputs, {} repeats", ended.len(), audit.outputs.len(), audit.repeats);
}

#[test]
fn no_accepted_order_is_lost_or_applied_twice() {
    survive(8);
}

#[test]
#[ignore = "slow"]
fn nor_in_200_sigkills() {
    survive(200);
}
