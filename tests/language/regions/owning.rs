//! What the states of regions own: data and calls.

use fsm_runtime::{CallId, Context, Coordinator, Output, fsm_script};

use super::names;

/// It has no `Clone`.
#[derive(Debug)]
pub struct Key(u8);

fsm_script! {
    Script: Safe
    Allow: dead_end
    States: <guarded[parallel]<lock<empty holding(key: Key)> alarm<armed(code: u8) quiet>>>
    StartState: <armed(4)>
    Variables: turned: u8
    Events: event:Insert(key: Key)  event:Swap(code: u8)
    Rules:
        empty        | EventReceived(Insert(key)) | holding(key)
        armed(code)  | EventReceived(Insert) -> { *code += 1 }
        holding(key) | EventReceived(Swap(code)) -> { self.turned = key.0 } | <armed(code) empty>
        armed(code)  | EventReceived(Swap) -> { self.turned += *code }
        armed        | EventReceived("Hush") | quiet
}

#[test]
fn each_region_has_its_own_data() {
    let mut cx = Context::new();
    let mut safe = Safe::new(&mut cx);
    safe.handle_event(SafeEvent::Insert { key: Key(10) }, &mut cx).unwrap();
    assert!(matches!(safe.state_data(), Some(SafeStateData::Holding { key: Key(10) })));
    assert!(matches!(safe.data_in(SafeState::Alarm), Some(SafeStateData::Armed { code: 5 })));

    safe.handle_event(SafeEvent::Swap { code: 9 }, &mut cx).unwrap();
    assert_eq!(safe.turned, 15);
    assert!(matches!(safe.state_data(), Some(SafeStateData::Armed { code: 9 })));
    assert!(safe.data_in(SafeState::Lock).is_none());
}

fsm_script! {
    Script: Quotes
    States: <asking[parallel]<north<n-waiting n-known> south<s-waiting s-known>> compared dropped>
    StartState: asking
    FinalStates: <n-known s-known compared dropped>
    Variables: prices: [u32; 2]
    Events: call:Price -> u32  call:Log
    InitiateBy: event:Ask
    Rules:
        n-waiting | Entry -> Call(Price)
        s-waiting | Entry -> Call(Price)
        n-waiting | Answered(Price(price)) -> { self.prices[0] = price } | n-known
        s-waiting | Answered(Price(price)) -> { self.prices[1] = price } | s-known
        n-waiting | EventReceived("Again") | n-waiting
        n-waiting | EventReceived("Drop") | dropped
        s-waiting | EventReceived("Drop") -> Call(Log)
        s-waiting | Answered(Log(())) -> noFunction
        asking    | Done | compared
}

/// The calls made, and the calls cancelled.
fn drained(cx: &mut QuotesContext) -> [Vec<CallId>; 2] {
    let mut ids = [Vec::new(), Vec::new()];
    for output in cx.drain() {
        match output {
            Output::Call { info, .. } => ids[0].push(info.id),
            Output::Cancel(id) => ids[1].push(id),
            _ => {}
        }
    }
    ids
}

#[test]
fn an_answer_reaches_only_the_region_that_called() {
    let mut cx = Context::new();
    let mut quotes = Quotes::new(&mut cx);
    let [made, _] = drained(&mut cx);
    quotes.handle_answer(made[1], QuotesReply::Price(7), &mut cx).unwrap();
    assert_eq!((names(quotes.states()), quotes.prices), ("n-waiting s-known".into(), [0, 7]));
    quotes.handle_answer(made[0], QuotesReply::Price(3), &mut cx).unwrap();
    assert_eq!((quotes.state(), quotes.prices), (QuotesState::Compared, [3, 7]));
}

#[test]
fn leaving_cancels_the_calls_of_the_states_left_and_no_others() {
    let mut cx = Context::new();
    let mut quotes = Quotes::new(&mut cx);
    let [first, _] = drained(&mut cx);
    quotes.handle_event(QuotesEvent::Again, &mut cx).unwrap();
    let [second, cancelled] = drained(&mut cx);
    assert_eq!(cancelled, [first[0]]);

    quotes.handle_event(QuotesEvent::Drop, &mut cx).unwrap();
    assert_eq!(drained(&mut cx), [vec![], vec![first[1], second[0]]]);
}

#[test]
fn a_coordinator_counts_a_machine_in_each_of_its_leaves() {
    let mut agent = Coordinator::<Quotes>::new("buyer");
    agent.handle_event(QuotesEvent::Ask);
    let counts = |agent: &Coordinator<Quotes>| names(agent.counts().map(|it| it.state));
    assert_eq!(counts(&agent), "n-waiting s-waiting");
    agent.handle_event(QuotesEvent::Drop);
    assert_eq!(counts(&agent), "");
}
