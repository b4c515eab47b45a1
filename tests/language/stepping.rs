//! `enabled_transitions` and `fire_transition`.

use std::time::Duration;

use fsm_runtime::{Cause, Context, fsm_script};

fsm_script! {
    Script: Chooser
    Derive: Clone, PartialEq
    States: <start left right>
    StartState: start
    Variables: taken: Vec<u32>, may_drift: bool
    Events: event:Pick(id: u32) event:Back
    Rules:
        [name = loop] start | { self.may_drift } -> noFunction
        start | EventReceived(Pick(id)) AND { id % 2 == 0 } -> { self.taken.push(id) } | left
        [name = "any pick"] start | EventReceived(Pick(id)) -> { self.taken.push(id) } | right
        [name = drift] start | { self.may_drift } | left
        [name = late] start | Timeout(2s) AND { self.may_drift } | right
        [name = soon] start | Timeout(1s) AND { self.may_drift } | left
        <left right> | EventReceived(Back) | start
}

use ChooserEvent::{Back, Pick};

#[test]
fn the_listing_covers_the_whole_queue_in_the_order_of_a_pulse_and_changes_nothing() {
    let mut cx = Context::new();
    let mut chooser = Chooser::new(&mut cx);
    chooser.may_drift = true;
    chooser.deliver_events([Back, Pick { id: 1 }, Pick { id: 2 }], &mut cx);
    cx.advance(Duration::from_secs(2));
    let before = chooser.clone();
    let names: Vec<_> =
        chooser.enabled_transitions(&cx).map(|transition| transition.name()).collect();
    let even = "start | EventReceived(Pick(id)) AND { id % 2 == 0 } | left";
    assert_eq!(names, ["soon", "late", "drift", "any pick", even, "any pick", "loop"]);
    assert_eq!(chooser, before);
}

#[test]
fn a_host_can_fire_any_listed_transition_and_the_rest_stays_queued() {
    let mut cx = Context::new();
    let mut chooser = Chooser::new(&mut cx);
    chooser.deliver_events([Pick { id: 1 }, Pick { id: 2 }, Back], &mut cx);
    let last = chooser.enabled_transitions(&cx).last().unwrap();
    assert_eq!(
        (last.source(), last.input(), last.target()),
        (ChooserState::Start, Some("Pick"), Some(ChooserState::Right))
    );
    chooser.fire_transition(last, &mut cx).unwrap();
    while let Some(first) = chooser.enabled_transitions(&cx).next() {
        chooser.fire_transition(first, &mut cx).unwrap();
    }
    assert_eq!(chooser.taken, [2, 1]);
}

#[test]
fn a_stale_or_disabled_transition_is_an_error() {
    let mut cx = Context::new();
    let mut chooser = Chooser::new(&mut cx);
    chooser.may_drift = true;
    chooser.deliver_events([Pick { id: 1 }], &mut cx);
    let [drift, pick, _] = chooser.enabled_transitions(&cx).collect::<Vec<_>>()[..] else {
        panic!()
    };
    chooser.may_drift = false;
    assert_eq!(chooser.fire_transition(drift, &mut cx).unwrap_err().cause, Cause::NotEnabled);

    chooser.fire_transition(pick, &mut cx).unwrap();
    chooser.handle_event(Back, &mut cx).unwrap();
    chooser.deliver_events([Pick { id: 3 }], &mut cx);
    assert_eq!(
        chooser.fire_transition(pick, &mut cx).unwrap_err().cause,
        Cause::NotEnabled,
        "its item is gone"
    );
    assert_eq!(chooser.taken, [1]);
}
