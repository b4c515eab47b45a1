//! Events, answers, faults of the network, and machines that come and go.

use fsm_runtime::explore::{Explorer, Limit, Problem, Verdict};
use fsm_runtime::{DeadReason, Input, fsm_script};

use crate::{alone, failure, labels};

fsm_script! {
    Script: Upload
    Derive: Clone, PartialEq, Eq, Hash
    States: <idle sending backing-off sent cancelled>
    StartState: idle
    FinalStates: <sent cancelled>
    Events:
        event:Go  event:Cancel  event:Pause  event:Stored  out:Put
    Rules:
        idle    | EventReceived(Go) -> Emit(Put) | sending
        sending | EventReceived(Stored) | sent
        sending | EventReceived(Cancel) | cancelled
        sending | EventReceived(Pause) | backing-off
        backing-off | Timeout(1s) -> Emit(Put) | sending
}

fn upload() -> Explorer<Upload> {
    alone(Upload::new).answer(|_| vec![UploadEvent::Stored])
}

#[test]
fn an_event_that_may_not_come_rescues_no_deadlock() {
    upload().give("a", UploadEvent::Go).check().assert_passed();
    failure(&upload().may_give("a", UploadEvent::Go, 1), Problem::Deadlock);
}

#[test]
fn a_given_event_must_be_taken_and_an_optional_one_need_not() {
    let going = || upload().give("a", UploadEvent::Go);
    let lenient = || going().tolerate(|item, _| *item == Input::Event(UploadEvent::Stored));
    lenient().may_repeat("a", UploadEvent::Cancel).must_terminate().check().assert_passed();
    let late = failure(&lenient().give("a", UploadEvent::Cancel), Problem::Orphaned);
    assert_eq!(labels(&late), ["a gets Go", "a's Upload gets the answer Stored", "a gets Cancel"]);
}

#[test]
fn an_answer_may_come_when_its_machine_has_moved_on() {
    let going = || upload().give("a", UploadEvent::Go);
    going().may_give("a", UploadEvent::Pause, 0).check().assert_passed();
    let stale = failure(&going().may_give("a", UploadEvent::Pause, 1), Problem::HandedBack);
    assert_eq!(labels(&stale), ["a gets Go", "a gets Pause", "a's Upload gets the answer Stored"]);
}

fsm_script! {
    Protocol: Rpc
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        msg:call  msg:result  msg:thanks

    Script: Caller
    Derive: Clone, PartialEq, Eq, Hash
    States: <calling waiting>
    StartState: calling
    Rules:
        calling | noCondition -> Send("server", call) | waiting
        waiting | MessageReceived(result) -> Reply(thanks) | calling

    Script: Handler
    Derive: Clone, PartialEq, Eq, Hash
    States: <answering waiting done>
    StartState: answering
    FinalStates: <done>
    InitiateBy:
        msg:call -> noFunction
    Rules:
        answering | noCondition -> Reply(result) | waiting
        waiting   | MessageReceived(thanks) | done
}

fn rpc() -> Explorer<Rpc> {
    Explorer::new(["client", "server"]).start("client", Caller::new).max_states(500)
}

#[test]
fn a_machine_for_each_request_still_comes_back_to_a_known_state() {
    rpc().check().assert_passed();
    let watched =
        || rpc().always("one at a time", |it| it.count(|it: &Handler| !it.final_state()) <= 1);
    assert_eq!(watched().check().verdict, Verdict::Incomplete(Limit::States(500)));
    watched().forget_finished().check().assert_passed();
    let overlap = failure(&watched().forget_finished().reorderings(1), Problem::BrokenInvariant);
    assert_eq!(labels(&overlap)[2], "server gets Call from client, with 1 ahead of it");
}

#[test]
fn an_id_never_reaches_a_successor() {
    let explorer = rpc().duplicates(1).reorderings(3);
    let steps = [
        "server gets Call from client",
        "client gets Result from server",
        "server gets a copy of Thanks from client",
        "server gets Call from client, with 1 ahead of it",
        "client gets Result from server",
        "server gets Thanks from client, with 1 ahead of it",
        // Only the copy on its way still names the first machine.
        "server gets Call from client, with 1 ahead of it",
        "server gets Thanks from client",
    ];
    let found = explorer.replay(&steps).unwrap().expect("the copy has nobody to go to");
    assert_eq!(found.steps().len(), steps.len());
    assert!(found.explanation().ends_with(&DeadReason::NoSuchMachine.to_string()), "{found}");
}

fsm_script! {
    Protocol: Shop
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        event:Place(number: u32)  event:Pay(number: u32)  event:Sold

    Script: Order
    Derive: Clone, PartialEq, Eq, Hash
    States: <placed paid>
    StartState: placed
    FinalStates: <paid>
    Parameters:
        number: u32
    Key: number
    InitiateBy:
        event:Place -> noFunction
    Rules:
        placed | EventReceived(Pay) -> Publish(Sold) | paid

    Script: Till
    Derive: Clone, PartialEq, Eq, Hash
    States: <open>
    StartState: open
    Variables:
        sales: usize
    Rules:
        open | EventReceived(Sold) -> { self.sales += 1 }
}

#[test]
fn keys_and_published_events_are_routed_as_a_coordinator_does() {
    let shop = || {
        Explorer::<Shop>::new(["shop"])
            .start("shop", Till::new)
            .give("shop", ShopEvent::Place { number: 1 })
            .give("shop", ShopEvent::Place { number: 2 })
            .may_repeat("shop", ShopEvent::Pay { number: 2 })
            .may_wait(|_: &Shop| true)
            .always("each sale is rung up", |world| {
                let paid = world.machines::<Order>().filter(|order| order.final_state());
                let paid: Vec<_> = paid.map(|order| order.number).collect();
                !paid.contains(&1) && world.count(|till: &Till| till.sales == paid.len()) == 1
            })
    };
    let report = shop().check();
    assert_eq!((report.passed(), report.states), (true, 4), "{report}");
    failure(&shop().give("shop", ShopEvent::Place { number: 1 }), Problem::KeyInUse);
}

fsm_script! {
    Script: Lamp
    Derive: Clone, PartialEq, Eq, Hash
    States: <lit dark>
    StartState: lit
    FinalStates: <dark>
    Key: room
    Parameters: room: u8
    Events: event:Dim event:Blackout[broadcast]
    Rules: lit | EventReceived(Dim) OR EventReceived(Blackout) | dark
}

#[test]
fn an_event_without_the_key_is_an_orphan_unless_it_is_broadcast() {
    let house = |event| {
        let house = Explorer::<Lamp>::new(["house"]).start("house", |cx| Lamp::new(1, cx));
        house.start("house", |cx| Lamp::new(2, cx)).give("house", event)
    };
    assert!(house(LampEvent::Blackout).check().passed());
    failure(&house(LampEvent::Dim), Problem::Orphaned);
}

fsm_script! {
    Script: Dice
    Derive: Clone, PartialEq, Eq, Hash
    States: <rolling won lost>
    StartState: rolling
    FinalStates: <won lost>
    Events:
        out:Roll  event:Shows(pips: u8)
    Rules:
        rolling | Entry -> Emit(Roll)
        rolling | EventReceived(Shows(pips)) AND { *pips == 4 } | lost
        rolling | EventReceived(Shows) | won
}

#[test]
fn steps_that_read_alike_are_told_apart() {
    let dice = alone(Dice::new).answer(|_| (1..=6).map(|pips| DiceEvent::Shows { pips }).collect());
    let dice =
        dice.at_end("it wins", |world| world.count(|it: &Dice| it.is_in(DiceState::Won)) == 1);
    failure(&dice, Problem::BadEnd);
    let mut possible = dice.replay(&["nothing"]).unwrap_err().possible;
    possible.sort();
    assert_eq!(possible[0], "a's Dice gets the answer Shows");
    assert_eq!(possible[5], "a's Dice gets the answer Shows (6)");
}
