//! Limits, and systems that are large in one way or another.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use fsm_runtime::explore::{Explorer, Limit, Problem, Verdict};
use fsm_runtime::{Agent, fsm_script};

use crate::{alone, failure};

fsm_script! {
    Script: Hoarder
    Derive: Clone, PartialEq, Eq, Hash
    States: <hoarding>
    StartState: hoarding
    Variables:
        hoard: Vec<u8>
    Rules:
        hoarding | Every(1s) -> { self.hoard.extend([0; 100]) }
}

#[test]
fn a_limit_is_never_a_pass() {
    let verdict = |explorer: Explorer<Hoarder>| explorer.check().verdict;
    let hoarder = || alone(Hoarder::new);
    assert_eq!(verdict(hoarder().max_states(50)), Verdict::Incomplete(Limit::States(50)));
    let time = Duration::from_millis(5);
    assert_eq!(verdict(hoarder().max_time(time)), Verdict::Incomplete(Limit::Time(time)));

    let report = hoarder().max_memory(1 << 20).check();
    assert_eq!(report.verdict, Verdict::Incomplete(Limit::Memory(1 << 20)));
    assert!((130..150).contains(&report.states), "what machines hold on the heap counts: {report}");
    assert!(!report.passed() && report.to_string().starts_with("incomplete: "));
}

static TICKS: AtomicUsize = AtomicUsize::new(0);

fsm_script! {
    Script: Counter
    Derive: Clone, PartialEq, Eq, Hash
    States: <counting done>
    StartState: counting
    FinalStates: <done>
    Variables:
        count: u8
    Rules:
        counting | Timeout(1s) AND { self.count == 8 } -> tick() | done
        counting | Timeout(1s) -> tick() | counting
    Functions:
        fn tick(&mut self) {
            self.count += 1;
            TICKS.fetch_add(1, Ordering::Relaxed);
        }
}

#[test]
fn user_code_runs_once_for_each_local_state_and_input() {
    let names = ["a", "b", "c", "d"];
    let counters =
        names.into_iter().fold(Explorer::new(names), |it, name| it.start(name, Counter::new));
    let counters: Explorer<Counter> = counters.must_terminate().max_states(10_000);
    let report = counters.check();
    assert_eq!((report.passed(), report.states, report.depth), (true, 10_000, 36));
    assert_eq!(TICKS.load(Ordering::Relaxed), 4 * 9);
    assert!(!counters.max_states(9_999).check().passed());
}

fsm_script! {
    Script: Relay
    Derive: Clone, PartialEq, Eq, Hash
    States: <even odd>
    StartState: even
    Parameters:
        next: Agent
    Events:
        msg:token
    Rules:
        even | MessageReceived(token) -> Send(self.next, token) | odd
        odd  | MessageReceived(token) -> Send(self.next, token) | even
}

#[test]
fn states_may_grow_many_words_wide() {
    const RELAYS: usize = 150;
    let name = |index: usize| format!("r{}", index % RELAYS).parse::<Agent>().unwrap();
    let mut ring = Explorer::<Relay>::new((0..RELAYS).map(name)).give("r0", RelayMessage::Token);
    for index in 0..RELAYS {
        ring = ring.start(name(index), move |cx| Relay::new(name(index + 1), cx));
    }
    let report = ring.check();
    assert_eq!((report.passed(), report.states), (true, 2 * RELAYS + 1));
    assert_eq!(failure(&ring.must_terminate(), Problem::Endless).cycle().len(), 2 * RELAYS);
}

fsm_runtime::fsm_script! {
    Script: Sink
    Derive: Clone, PartialEq, Eq, Hash
    States: <open>
    StartState: open
    Variables:
        next: u32
    Events:
        event:Item(number: u32)
    Rules:
        open | EventReceived(Item(number)) AND { *number == self.next } -> { self.next += 1 }
}

#[test]
fn a_long_list_of_given_input_takes_memory_in_proportion() {
    let explorer = Explorer::<Sink>::new(["sink"]).start("sink", Sink::new);
    let explorer =
        (0..600).fold(explorer, |it, number| it.give("sink", SinkEvent::Item { number }));
    let report = explorer.may_wait(|_: &Sink| true).max_memory(600 * 1000).check();
    report.assert_passed();
    assert_eq!(report.states, 601);
}
