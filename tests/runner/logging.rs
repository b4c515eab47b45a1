//! What defmt writes. It sends the text of a name, and only an index for each format string.

use fsm_runtime::{Context, fsm_script};

fsm_script! {
    Script: Valve
    States: <half-open shut>
    StartState: half-open
    FinalStates: <shut>
    Rules: half-open | EventReceived("Close") | shut
}

fn logged(value: &impl defmt::Format) -> String {
    defmt::export::fmt(value);
    String::from_utf8_lossy(&defmt::export::fetch_bytes()).into_owned()
}

#[test]
fn states_and_errors_are_logged_by_their_names_in_the_script() {
    let mut cx = Context::new();
    let mut valve = Valve::new(&mut cx);
    assert!(logged(&valve.state()).contains("half-open"));
    valve.handle_event(ValveEvent::Close, &mut cx).unwrap();
    let error = logged(&valve.handle_event(ValveEvent::Close, &mut cx).unwrap_err());
    assert!(error.contains("Close") && error.contains("finished"), "{error:?}");
}
