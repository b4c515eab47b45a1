//! The usual ways: a map of machines with a heap of timers, and a task for each conversation.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use rustc_hash::FxHashMap;
use statig::blocking::StateMachine;
use statig::prelude::*;
use tokio::sync::mpsc;

use crate::workload::{self, BATCH, Figures, HOUR, Meter, Step, key};

#[derive(Default)]
struct Sale {
    item: u32,
    price: u32,
}

#[state_machine(initial = "State::idle()")]
impl Sale {
    #[state]
    fn idle(&mut self, event: &Step) -> Outcome<State> {
        let Step::Request(item) = event else { return Handled };
        self.item = *item;
        Transition(State::requested())
    }

    #[state]
    fn requested(&mut self, event: &Step) -> Outcome<State> {
        let Step::Propose(price) = event else { return Handled };
        self.price = *price;
        Transition(State::proposed())
    }

    #[state]
    fn proposed(event: &Step) -> Outcome<State> {
        if let Step::Accept = event { Transition(State::accepted()) } else { Handled }
    }

    #[state]
    fn accepted(event: &Step) -> Outcome<State> {
        if let Step::Done = event { Transition(State::sold()) } else { Handled }
    }

    #[state]
    fn sold() -> Outcome<State> {
        Handled
    }
}

/// The sale's value, once it is sold.
fn advance(sale: &mut StateMachine<Sale>, step: Step) -> Option<u64> {
    sale.handle(&step);
    matches!(sale.state(), State::Sold {}).then(|| u64::from(sale.item * sale.price))
}

/// A timer is cancelled lazily: its entry counts only while the sale has the same deadline.
#[derive(Default)]
struct MapAndHeap {
    sales: FxHashMap<u64, (StateMachine<Sale>, u64)>,
    timers: BinaryHeap<Reverse<(u64, u64)>>,
    sum: u64,
}

impl MapAndHeap {
    fn feed(&mut self, start: Instant, messages: &[(u64, Step)]) {
        for batch in messages.chunks(BATCH) {
            let now = start.elapsed().as_nanos() as u64;
            self.expire(now);
            let deadline = now + HOUR.as_nanos() as u64;
            for &(key, step) in batch {
                let sale = match step {
                    Step::Request(_) => self
                        .sales
                        .entry(key)
                        .or_insert_with(|| (Sale::default().state_machine(), 0)),
                    _ => self.sales.get_mut(&key).expect("a live sale"),
                };
                if let Some(value) = advance(&mut sale.0, step) {
                    self.sum += value;
                    self.sales.remove(&key);
                } else {
                    sale.1 = deadline;
                    self.timers.push(Reverse((deadline, key)));
                }
            }
        }
    }

    fn expire(&mut self, now: u64) {
        while let Some(&Reverse((deadline, key))) = self.timers.peek().filter(|it| it.0.0 <= now) {
            self.timers.pop();
            if self.sales.get(&key).is_some_and(|sale| sale.1 == deadline) {
                self.sales.remove(&key);
            }
        }
    }
}

pub fn map_and_heap(count: usize) -> Figures {
    let convert = |conversation, step| (key(conversation), step);
    let (mut meter, mut peer, start) = (Meter::default(), MapAndHeap::default(), Instant::now());
    let openings = workload::openings(count, convert);
    meter.time_and_weigh(|| peer.feed(start, &openings));
    let rest = workload::rest(count, convert);
    meter.time(|| peer.feed(start, &rest));
    assert_eq!((peer.sum, peer.sales.len()), (workload::checksum(count), 0));
    meter.time(|| drop(peer));
    meter.figures(4 * count, count)
}

#[derive(Default)]
struct Tally {
    sum: AtomicU64,
    handled: AtomicUsize,
}

async fn converse(mut inbox: mpsc::UnboundedReceiver<Step>, tally: Arc<Tally>) {
    let mut sale = Sale::default().state_machine();
    while let Ok(Some(step)) = tokio::time::timeout(HOUR, inbox.recv()).await {
        tally.handled.fetch_add(1, Relaxed);
        if let Some(value) = advance(&mut sale, step) {
            tally.sum.fetch_add(value, Relaxed);
            return;
        }
    }
}

pub fn task_each(count: usize) -> Figures {
    let convert = |conversation, step| (key(conversation), step);
    let (mut meter, runtime, tally) =
        (Meter::default(), workload::runtime(), Arc::<Tally>::default());
    let mut inboxes = FxHashMap::default();
    let mut feed = async |messages: &[(u64, Step)]| {
        for batch in messages.chunks(BATCH) {
            let goal = tally.handled.load(Relaxed) + batch.len();
            for &(key, step) in batch {
                let inbox = inboxes.entry(key).or_insert_with(|| {
                    let (sender, receiver) = mpsc::unbounded_channel();
                    tokio::spawn(converse(receiver, Arc::clone(&tally)));
                    sender
                });
                inbox.send(step).expect("a live task");
                if let Step::Done = step {
                    inboxes.remove(&key);
                }
            }
            while tally.handled.load(Relaxed) < goal {
                tokio::task::yield_now().await;
            }
        }
    };
    let openings = workload::openings(count, convert);
    meter.time_and_weigh(|| runtime.block_on(feed(&openings)));
    let rest = workload::rest(count, convert);
    meter.time(|| runtime.block_on(feed(&rest)));
    assert_eq!(tally.sum.load(Relaxed), workload::checksum(count));
    meter.time(|| drop((runtime, inboxes)));
    meter.figures(4 * count, count)
}
