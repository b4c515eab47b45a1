//! Machines with regions, completion and `Resume`.

use fsm_runtime::explore::{Explorer, Problem};
use fsm_runtime::{Time, fsm_script};

use crate::{alone, failure, labels};

fsm_script! {
    Script: Checkout
    Derive: Clone, Debug, PartialEq, Eq, Hash
    States: <working[parallel]<money<charging charged> goods<reserving reserved missing>> shipped>
    StartState: working
    FinalStates: <charged reserved shipped>
    Events:
        call:Charge -> ()
        call:Reserve -> bool
        event:Restock
    Rules:
        charging  | Entry -> Call(Charge)
        charging  | Answered(Charge(())) | charged
        reserving | Entry -> Call(Reserve)
        reserving | Answered(Reserve(true)) | reserved
        reserving | Answered(Reserve(false)) | missing
        missing   | EventReceived(Restock) | reserved
        working   | Done | shipped
}

#[test]
fn regions_move_in_every_order_and_finish_together() {
    let checkout = |is_there| {
        alone(Checkout::new).answer_calls(move |_| {
            vec![CheckoutReply::Charge(()), CheckoutReply::Reserve(is_there)]
        })
    };
    let report = checkout(true).must_terminate().check();
    assert_eq!((report.passed(), report.states), (true, 4), "{report}");
    let found = failure(&checkout(false), Problem::Deadlock);
    assert!(found.explanation().contains("is in `charged`, `missing`"), "{found}");
}

fsm_script! {
    Script: Washer
    Derive: Clone, Debug, PartialEq, Eq, Hash
    States: <on[parallel]<work<wash spun> soap<dry wet>> paused done>
    StartState: on
    FinalStates: <spun done>
    Parameters: alarm: Option<Time>
    Events: event:Pause event:Go
    Rules:
        wash   | Timeout(30s) | spun
        dry    | Timeout(5s) | wet
        wet    | EventReceived(Go) -> noFunction
        work   | Done | done
        on     | EventReceived(Pause) | paused
        paused | EventReceived(Go) OR Timeout(1s) | Resume(on)
        paused | At(self.alarm) -> { self.alarm = None }
}

fn washer(alarm: Option<Time>) -> Explorer<Washer> {
    Explorer::new(["a"]).start("a", move |cx| Washer::new(alarm, cx))
}

#[test]
fn resumed_timers_go_on_in_their_order() {
    for alarm in [None, Some(Time::from_secs(1_800_000_000))] {
        let paused =
            washer(alarm).may_repeat("a", WasherEvent::Pause).may_repeat("a", WasherEvent::Go);
        paused.check().assert_passed();
        let soap = "the 5s timer of a's Washer fires";
        let next = |steps: &[&str]| {
            let mut possible = paused.replay(&[steps, &["?"]].concat()).unwrap_err().possible;
            possible.retain(|label| label.contains("timer"));
            possible
        };
        let (pause, go) = ("a gets Pause", "a gets Go");
        assert_eq!(next(&[pause, go, pause, go]), [soap]);
        assert_eq!(next(&[pause, go, soap, pause, go]), ["the 30s timer of a's Washer fires"]);
        if let Some(alarm) = alarm {
            let rings = format!("the alarm for {alarm} of a's Washer fires");
            let resumed = paused.replay(&[pause, &rings, go, soap]);
            assert_eq!(resumed, Ok(None));
        }
    }
}

#[test]
fn pausing_again_and_again_has_few_states_and_no_end() {
    let endless = washer(None).may_repeat("a", WasherEvent::Pause).must_terminate();
    let found = failure(&endless, Problem::Endless);
    assert_eq!(labels(&found)[..2], ["a gets Pause", "the 1s timer of a's Washer fires"]);
    assert!(endless.check().states < 12);
    washer(None).may_give("a", WasherEvent::Pause, 2).must_terminate().check().assert_passed();
}
