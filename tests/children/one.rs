//! One child, which acts like an inner state.

use fsm_runtime::{Cause, Context, Time, fsm_script};

use crate::drained;

fsm_script! {
    Protocol: Net
    Derive: Serialize, Deserialize
    Capacity: 4
    Events:
        event:Offer(server: u8)  event:Stop  event:Ping  event:Tried
        out:Probe  out:Quiet  out:Left

    Script: Discovery
    States: <asking found(server: u8) gave-up>
    StartState: asking
    FinalStates: <found gave-up>
    Parameters: tries: u8
    Rules:
        asking | Entry -> Emit(Probe)
        asking | Exit -> Emit(Quiet)
        asking | EventReceived(Offer(server)) | found(server)
        asking | EventReceived(Stop) -> noFunction
        asking | Timeout(1s) AND { self.tries > 1 } -> { self.tries -= 1 }, Raise(Tried) | asking
        asking | Timeout(1s) | gave-up

    Script: Client
    Allow: dead_end
    States: <selecting requesting(server: u8) init>
    StartState: selecting
    Variables: pings: u8, tries: u8
    Rules:
        selecting | Entry -> Spawn(Discovery(2))
        selecting | Exit -> Emit(Left)
        selecting | Finished(Discovery::found(server)) AND { *server > 0 } | requesting(server)
        selecting | Finished(Discovery::gave-up) | init
        selecting | EventReceived(Ping) -> { self.pings += 1 }
        selecting | EventReceived(Tried) -> { self.tries += 1 }
        [urgent] selecting | EventReceived(Stop) | init
}

fn started() -> (Client, NetContext) {
    let mut cx = Context::new();
    let mut client = Client::new(&mut cx);
    client.pulse(&mut cx).unwrap();
    assert_eq!(drained(&mut cx).0, "Probe");
    (client, cx)
}

#[test]
fn it_gets_input_first_and_its_parent_gets_the_rest() {
    let (mut client, mut cx) = started();
    client.handle_event(NetEvent::Ping, &mut cx).unwrap();
    assert_eq!((client.pings, client.children::<Discovery>().count()), (1, 1));
    client.handle_event(NetEvent::Offer { server: 7 }, &mut cx).unwrap();
    assert!(matches!(client.state_data(), Some(ClientStateData::Requesting { server: 7 })));
    assert_eq!(
        (drained(&mut cx).0, client.children::<Discovery>().count()),
        ("Quiet Left".into(), 0)
    );
}

#[test]
fn it_runs_on_its_parents_clock_and_what_it_raises_rises() {
    let (mut client, mut cx) = started();
    for second in [1, 2] {
        assert_eq!(client.next_deadline(), Some(Time::from_secs(second)));
        cx.set_now(Time::from_secs(second));
        client.pulse(&mut cx).unwrap();
    }
    assert_eq!(
        (client.state(), client.tries, client.next_deadline()),
        (ClientState::Init, 1, None)
    );
}

#[test]
fn an_urgent_rule_goes_first_and_leaving_runs_the_childs_exits() {
    let (mut client, mut cx) = started();
    client.handle_event(NetEvent::Stop, &mut cx).unwrap();
    assert_eq!((client.state(), drained(&mut cx).0), (ClientState::Init, "Quiet Left".into()));
}

#[test]
fn an_end_that_no_rule_takes_is_an_error() {
    let (mut client, mut cx) = started();
    let error = client.handle_event(NetEvent::Offer { server: 0 }, &mut cx).unwrap_err();
    assert!(matches!(error.cause, Cause::Unclaimed { script: "Discovery", state: "found" }));
}

#[test]
fn it_can_be_stepped() {
    let (mut client, mut cx) = started();
    client.deliver_events([NetEvent::Offer { server: 7 }], &mut cx);
    let mut fired = Vec::new();
    while let Some(transition) = { client.enabled_transitions(&cx).next() } {
        fired.push(transition.name());
        client.fire_transition(transition, &mut cx).unwrap();
    }
    assert!(
        matches!(fired[..], [child, parent] if child.starts_with("asking") && parent.starts_with("selecting"))
    );
    assert_eq!(client.state(), ClientState::Requesting);
}

#[test]
fn it_is_part_of_its_parents_snapshot() {
    let (client, mut cx) = started();
    let mut client: Client =
        postcard::from_bytes(&postcard::to_allocvec(&client).unwrap()).unwrap();
    let mut again: Client = serde_json::from_str(&serde_json::to_string(&client).unwrap()).unwrap();
    for client in [&mut client, &mut again] {
        assert_eq!(client.next_deadline(), Some(Time::from_secs(1)));
        client.handle_event(NetEvent::Offer { server: 7 }, &mut cx).unwrap();
        assert_eq!(client.state(), ClientState::Requesting);
    }
}

#[test]
fn a_bounded_outbox_keeps_room_for_what_a_child_puts_out_as_it_ends() {
    let (mut client, mut cx) = started();
    while cx.room() > 1 {
        cx.emit(NetOutput::Probe);
    }
    let error = client.handle_event(NetEvent::Stop, &mut cx).unwrap_err();
    assert!(matches!(error.cause, Cause::NoRoom));
    drained(&mut cx);
    client.handle_event(NetEvent::Stop, &mut cx).unwrap();
    assert_eq!(drained(&mut cx).0, "Quiet Left");
}

fsm_script! {
    Protocol: Race
    Derive: Serialize, Deserialize
    Events: call:Fetch

    Script: Slow
    States: <fetching late>
    StartState: fetching
    FinalStates: <late>
    Rules:
        fetching | Entry -> Call(Fetch)
        fetching | Answered(Fetch) OR Timeout(2s) | late

    Script: Hasty
    States: <waiting gave-up outlasted>
    StartState: waiting
    FinalStates: <gave-up outlasted>
    Rules:
        waiting | Entry -> Spawn(Slow)
        waiting | Timeout(1s) | gave-up
        waiting | Finished(Slow) | outlasted
}

#[test]
fn timers_keep_their_order_when_it_has_a_call_to_repeat() {
    let mut cx = Context::new();
    let mut hasty = Hasty::new(&mut cx);
    hasty.pulse(&mut cx).unwrap();
    let mut hasty: Hasty = serde_json::from_str(&serde_json::to_string(&hasty).unwrap()).unwrap();
    cx.set_now(Time::from_secs(3));
    hasty.pulse(&mut cx).unwrap();
    assert_eq!(hasty.state(), HastyState::GaveUp);
}
