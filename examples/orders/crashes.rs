//! Kills the shop at seeded points under load, and audits all that it has ever said.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use fsm_examples::crash::{self, Death};

use crate::BASKET;

const ORDERS_PER_LIFE: u64 = 40;

#[tokio::test]
#[ignore = "the other tests run it, as the process to kill"]
async fn victim() {
    if let Some(path) = crash::victims_store() {
        crate::durable::serve(&path).await.unwrap();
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

    fn life(&mut self, store: &Path, input: &str, death: Option<Death>) {
        crash::life(store, input, death).iter().for_each(|line| self.hear(line));
    }

    /// What was done for each order that was not confirmed has been undone, and nothing else has.
    fn check_undoing(&self) {
        let said: BTreeSet<_> = self.outputs.values().map(String::as_str).collect();
        let has = |line: String| said.contains(line.as_str());
        let (mut before_the_charge, mut after_the_charge) = (0, 0);
        for order in &self.accepted {
            let is_undone = !has(format!("order {order} is confirmed"));
            for item in BASKET {
                assert!(has(format!("reserve {order} {item}")), "{order} {item}");
                let is_in_stock = (order % 10, item) != (2, 2);
                let is_released = has(format!("release {order} {item}"));
                assert_eq!(is_released, is_undone && is_in_stock, "{order} {item}");
            }
            let may_have_paid = has(format!("charge {order}")) && order % 10 != 3;
            assert!(may_have_paid || is_undone, "{order} is confirmed and not paid");
            assert_eq!(has(format!("refund {order}")), is_undone && may_have_paid, "{order}");
            // Only their customers keep these from being confirmed.
            if is_undone && !matches!(order % 10, 2 | 3 | 5) {
                *if may_have_paid { &mut after_the_charge } else { &mut before_the_charge } += 1;
            }
        }
        println!("cancelled: {before_the_charge} before the charge, {after_the_charge} during it");
        assert!(before_the_charge > 0 && after_the_charge > 0, "too few orders were cancelled");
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
        let mut input: String = orders.iter().map(|order| format!("{order}\n")).collect();
        for order in 0..life * ORDERS_PER_LIFE {
            match order % 7 {
                0 => input += &format!("cancel {order}\n"),
                1 | 2 => input += &format!("cancel {order} in charging\n"),
                _ => {}
            }
        }
        // The first life, and one in five, ends while the store is being made or opened.
        let lines = if life % 5 == 1 { 2 } else { random.usize(4..300) };
        let delay = Duration::from_micros(random.u64(..20_000));
        audit.life(&store, &input, (life <= kills).then_some(Death { lines, delay }));
        // Short lives finish few orders, so now and then the shop gets to catch up.
        if life % 10 == 0 {
            audit.life(&store, "", None);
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
    audit.check_undoing();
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
