//! Child machines: their timers, parked items, rules and addresses.

use fsm_runtime::explore::{Explorer, Problem};
use fsm_runtime::fsm_script;

use crate::{failure, labels};

fsm_script! {
    Protocol: Kitchen
    Derive: Clone, Debug, PartialEq, Eq, Hash
    Events: event:Add  event:Lid

    Script: Pot
    States: <boiling cooked>
    StartState: boiling
    FinalStates: <cooked>
    Parameters: seconds: u64
    Rules:
        [name = boil] boiling | Timeout(std::time::Duration::from_secs(self.seconds)) | cooked

    Script: Stove
    States: <on off>
    StartState: on
    FinalStates: <off>
    Variables: served: Vec<u64>
    Rules:
        on | Entry -> Spawn(Pot(seconds) for seconds in [1, 5, 3])
        [name = add]   on | EventReceived(Add) -> Spawn(Pot(4))
        [name = serve] on | Finished(Pot(pot)) -> { self.served.push(pot.seconds) }
        [name = close] on | Done | off

    Script: Jar
    Allow: dead_end
    States: <open>
    StartState: open
    Rules:
        [name = hold] open | EventReceived(Lid) -> Defer

    Script: Shelf
    Allow: dead_end
    States: <stocked>
    StartState: stocked
    Rules:
        stocked | Entry -> Spawn(Jar)
}

fn stove() -> Explorer<Kitchen> {
    Explorer::new(["a"]).start("a", Stove::new)
}

fn unless_served(order: &'static [u64]) -> Explorer<Kitchen> {
    let explorer = stove().may_give("a", KitchenEvent::Add, 1);
    explorer.at_end("another order", move |world| world.count(|it: &Stove| it.served == order) == 0)
}

#[test]
fn timers_keep_their_order_while_siblings_come_and_go() {
    let found = failure(&unless_served(&[1, 3, 5]), Problem::BadEnd);
    let fired = [(1, 1), (3, 2), (5, 1)];
    let fired =
        fired.map(|(delay, nth)| format!("the {delay}s timer of a's Stove's Pot {nth} fires"));
    assert_eq!(labels(&found), fired);
    failure(&unless_served(&[1, 3, 4, 5]), Problem::BadEnd);
    failure(&unless_served(&[1, 3, 5, 4]), Problem::BadEnd);
    for impossible in [&[1, 5, 3][..], &[3, 1, 5], &[1, 4, 3, 5], &[1, 5, 3, 4]] {
        unless_served(impossible).check().assert_passed();
    }
}

#[test]
fn the_rules_of_children_are_counted_and_covered() {
    let unfired = stove().check().unfired_rules;
    assert_eq!(Vec::from_iter(unfired.iter().map(|it| it.name)), ["add", "hold"]);
    let runs = stove().covering_runs().unwrap();
    assert!(runs[0].rules().iter().any(|it| (it.script, it.name) == ("Pot", "boil")));
}

#[test]
fn an_item_that_stays_parked_in_a_child_is_found() {
    let shelf = Explorer::<Kitchen>::new(["a"]).start("a", Shelf::new).give("a", KitchenEvent::Lid);
    let stuck = failure(&shelf, Problem::Deadlock).to_string();
    assert!(stuck.contains("a's Shelf's Jar 1 is in `open`"), "{stuck}");

    let shelf = shelf.may_wait(|_: &Shelf| true);
    assert!(failure(&shelf, Problem::Orphaned).to_string().contains("Lid still parked"));
    let report = shelf.tolerate(|_, _| true).check();
    report.assert_passed();
    assert!(report.unfired_rules.iter().all(|it| it.name != "hold"));
}

fsm_script! {
    Protocol: Quiz
    Derive: Clone, Debug, PartialEq, Eq, Hash
    Events: event:Begin  event:Skip  msg:ask(round: u8)  msg:tell(round: u8)

    Script: Asker
    States: <asking told misled>
    StartState: asking
    FinalStates: <told misled>
    Parameters: round: u8
    Rules:
        asking | Entry -> Send("oracle", ask(self.round))
        asking | MessageReceived(tell(round)) AND { *round == self.round } | told
        asking | MessageReceived(tell) | misled

    Script: Host
    States: <playing confused>
    StartState: playing
    FinalStates: <confused>
    Variables: round: u8
    Rules:
        playing | Entry -> { self.round = (self.round + 1) % 3 }, Spawn(Asker(self.round))
        playing | Finished(Asker::told) | playing
        playing | Finished(Asker::misled) | confused
        playing | EventReceived(Skip) | playing

    Script: Guest
    States: <visiting gone>
    StartState: visiting
    FinalStates: <gone>
    InitiateBy: event:Begin
    Rules:
        visiting | Entry -> Spawn(Asker(0))
        visiting | Finished(Asker) | gone
        visiting | Timeout(1s) | gone

    Script: Oracle
    States: <wise>
    StartState: wise
    Rules:
        wise | MessageReceived(ask(round)) -> Reply(tell(round))
}

fn quiz() -> Explorer<Quiz> {
    let explorer = Explorer::new(["a", "oracle"]).start("oracle", Oracle::new);
    explorer.may_wait(|_: &Oracle| true).max_states(100_000)
}

#[test]
fn endless_respawning_is_finite_and_no_late_reply_reaches_a_later_child() {
    let skipping = quiz().start("a", Host::new).may_give("a", QuizEvent::Skip, 2);
    let late = failure(&skipping, Problem::Orphaned);
    assert!(labels(&late).last().unwrap().starts_with("a gets Tell"), "{late}");
    skipping
        .tolerate_at(|_: &Host, _, _| true)
        .always("never misled", |world| {
            world.count(|it: &Host| it.state() == HostState::Confused) == 0
        })
        .check()
        .assert_passed();
}

#[test]
fn the_address_of_a_child_keeps_its_parent_s_id_from_being_used_again() {
    let guests = quiz().give("a", QuizEvent::Begin).give("a", QuizEvent::Begin).forget_finished();
    // A late reply for the first guest's child must not come to the second guest.
    let explorer = guests.tolerate(|_, reason| reason == fsm_runtime::DeadReason::NoSuchMachine);
    explorer.check().assert_passed();
}
