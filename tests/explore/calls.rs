//! Calls: their replies, retries, cancellation, and several at once.

use fsm_runtime::explore::{Explorer, Problem};
use fsm_runtime::fsm_script;

use crate::{alone, failure, labels};

fsm_script! {
    Script: Fetcher
    Derive: Clone, Debug, PartialEq, Eq, Hash
    States: <fetching done>
    StartState: fetching
    FinalStates: <done>
    Events:
        call:Fetch -> bool
    Rules:
        fetching | Entry -> Call(Fetch)
        fetching | Answered(Fetch(true)) | done
        fetching | Answered(Fetch(false)) | fetching
        fetching | Timeout(1s) | fetching
}

fn either(_: &FetcherCall) -> Vec<FetcherReply> {
    vec![FetcherReply::Fetch(true), FetcherReply::Fetch(false)]
}

/// Counts the fetches that have had an effect, up to `most`.
fn counted(explorer: Explorer<Fetcher>, most: u8) -> Explorer<Fetcher> {
    let serve = move |&count: &u8, _: &_| vec![(most.min(count + 1), FetcherReply::Fetch(true))];
    explorer.keep(0_u8).serve_calls(serve)
}

#[test]
fn endless_retries_have_few_states() {
    let report = alone(Fetcher::new).answer_calls(either).check();
    assert_eq!((report.passed(), report.states, &*report.unfired_rules), (true, 2, &[][..]));

    let endless = alone(Fetcher::new).answer_calls(either).slow_timers().must_terminate();
    let found = failure(&endless, Problem::Endless);
    assert_eq!(labels(&found), ["a's Fetcher gets the answer Fetch(false)"]);

    // Before the first effect the call waits; after it the call waits, has run, or has ended. Each
    // of the four comes with 0, 1 or 2 cancelled calls.
    let report = counted(alone(Fetcher::new), 1).check();
    assert_eq!((report.passed(), report.states), (true, 4 * 3));
}

#[test]
fn late_calls_bounds_the_equal_cancelled_calls_that_may_still_run() {
    let late = "the host runs the cancelled Fetch for a";
    let retry = "the 1s timer of a's Fetcher fires";
    let steps = [retry, retry, retry, late, late, late];
    let fetcher = || counted(alone(Fetcher::new), 9);
    assert_eq!(fetcher().replay(&steps).unwrap_err().number, 6);
    assert_eq!(fetcher().late_calls(3).replay(&steps), Ok(None));
}

#[test]
fn a_cancelled_call_is_never_answered_and_runs_at_most_once() {
    let ran = "the host runs Fetch for a's Fetcher, and will answer Fetch(true)";
    let retry = "the 1s timer of a's Fetcher fires";
    let impossible = counted(alone(Fetcher::new), 9).replay(&[ran, retry, "?"]).unwrap_err();
    assert_eq!(impossible.possible, [ran, retry]);
}

#[test]
fn a_call_without_replies_is_a_problem_even_if_a_timer_would_end_it() {
    let found = failure(&alone(Fetcher::new), Problem::NoReply);
    assert!(found.explanation().starts_with("the test has no reply to Fetch"), "{found}");
    failure(&alone(Fetcher::new).answer_calls(|_| vec![]), Problem::NoReply);
}

#[test]
fn a_service_may_assert() {
    let once = alone(Fetcher::new).keep(false).serve_calls(|&has_run: &bool, _| {
        assert!(!has_run, "it runs twice");
        vec![(true, FetcherReply::Fetch(true))]
    });
    let found = failure(&once, Problem::Panicked);
    assert_eq!(found.explanation(), "the test's service panicked: it runs twice");
}

fsm_script! {
    Script: Trip
    Derive: Clone, Debug, PartialEq, Eq, Hash
    States: <booking booked>
    StartState: booking
    FinalStates: <booked>
    Variables:
        seats: Vec<u8>
    Events:
        call:Seat(row: u8) -> u8
        call:Hotel -> ()
    Rules:
        booking | Entry -> Call(Seat(1)), Call(Hotel), Call(Seat(2))
        booking | Answered(Seat(number)) AND { *number > 0 } -> { self.seats.push(number) }
        booking | Answered(Hotel(_)) -> noFunction
        booking | Done | booked
}

fn seats(call: &TripCall) -> Vec<TripReply> {
    match call {
        TripCall::Seat { row } => vec![TripReply::Seat(10 * row)],
        TripCall::Hotel => vec![TripReply::Hotel(())],
    }
}

#[test]
fn calls_of_one_state_are_answered_in_any_order_and_each_once() {
    let trip = || alone(Trip::new).answer_calls(seats);
    let both = trip().at_end("both seats", |world| {
        world.count(|it: &Trip| it.seats == [10, 20] || it.seats == [20, 10]) == 1
    });
    let report = both.must_terminate().check();
    // Five lists of seats, with the hotel or without.
    assert_eq!((report.passed(), report.states), (true, 5 * 2), "{report}");
    let ordered = trip().always("in order", |world| world.count(|it: &Trip| it.seats == [20]) == 0);
    assert_eq!(
        labels(&failure(&ordered, Problem::BrokenInvariant)),
        ["a's Trip gets the answer Seat(20)"]
    );
}

#[test]
fn a_reply_counts_only_for_its_own_call() {
    let hotel = || alone(Trip::new).answer_calls(|_| vec![TripReply::Hotel(())]);
    failure(&hotel(), Problem::NoReply);
    hotel().answer_calls(|_| vec![TripReply::Seat(1)]).check().assert_passed();
}

#[test]
fn an_answer_that_no_rule_takes_is_handed_back() {
    let full = || alone(Trip::new).answer_calls(seats).answer_calls(|_| vec![TripReply::Seat(0)]);
    failure(&full(), Problem::HandedBack);
    // `Done` then never holds.
    failure(&full().tolerate(|_, _| true), Problem::Deadlock);
}

#[test]
fn machines_of_one_agent_and_of_several_share_the_hosts_state() {
    let states = ["a", "b"].map(|second| {
        let two = Explorer::new(["a", "b"]).start("a", Fetcher::new).start(second, Fetcher::new);
        let two = counted(two, 9).slow_timers();
        let report = two.at_end("each runs once", |world| *world.kept::<u8>() == 2).check();
        report.assert_passed();
        report.states
    });
    // Each call waits, has run, or has been answered.
    assert_eq!(states, [3 * 3; 2]);
}

#[test]
fn a_call_past_the_capacity_is_a_full_queue() {
    fsm_script! {
        Script: Pinger
        Derive: Clone, PartialEq, Eq, Hash
        States: <pinging>
        StartState: pinging
        Capacity: [calls = 2]
        Events:
            call:Ping
        Rules:
            pinging | Every(1s) -> Call(Ping)
            pinging | Answered(Ping) -> noFunction
    }
    let pinger = alone(Pinger::new).answer_calls(|_| vec![PingerReply::Ping(())]);
    assert_eq!(failure(&pinger, Problem::FullQueue).steps().len(), 3);
    pinger.slow_timers().check().assert_passed();
}
