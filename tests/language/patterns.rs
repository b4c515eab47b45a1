//! Rust patterns in inputs, the wildcard, and equal names in joins.

use fsm_runtime::{Context, Envelope, Reason, fsm_script};

use crate::returned;

const ESC: u8 = 27;
const DEL: u8 = 127;

/// Not `Clone`, so that a rule can only get its parts by moving them.
enum Shape {
    Dot,
    Named { name: String, sides: u8 },
    Pair(Option<u8>, Option<u8>),
}

fsm_script! {
    Script: Keys
    States: <on>
    StartState: on
    Variables: seen: String
    Events:
        event:Key(code: u8, shift: bool)  event:Draw(shape: Shape)  event:Bytes(bytes: [u8; 3])
        event:Word(word: &'static str, size: &'static u8)  event:Old(Price: u8, type: u8)
    Rules:
        on | EventReceived(Key(ESC | DEL, _)) -> saw("escape")
        on | EventReceived(Key { shift: true, code }) AND { *code > 100 } -> saw(format!("high {code}"))
        on | EventReceived(Key(digit @ b'0'..=b'9', ..)) -> saw(digit - b'0')
        on | EventReceived(Key(.., true)) OR EventReceived(Key(0, false)) -> saw("other")
        on | EventReceived(Draw(Shape::Named { mut name, sides: 3 })) -> { name.push('!') }, saw(name)
        on | EventReceived(Draw(Shape::Named { name: unused, sides })) AND { *sides > 4 } -> saw(sides)
        on | EventReceived(Draw(Shape::Pair(Some(n), _) | Shape::Pair(_, Some(n)))) AND { *n > 0 }
            -> saw(n)
        on | EventReceived(Draw(Shape::Pair(None, None))) -> saw("empty")
        on | EventReceived(Bytes([1, rest @ ..])) -> saw(format!("{rest:?}"))
        on | EventReceived(Word("go", size @ &(1..))) -> saw(size)
        on | EventReceived(Old(Price, type: u8)) -> saw(Price + r#type)
    Functions:
        fn saw(&mut self, what: impl ToString) { self.seen = what.to_string() }
}

fn seen(event: KeysEvent) -> Result<String, Option<Reason>> {
    let mut cx = Context::new();
    let mut keys = Keys::new(&mut cx);
    keys.handle_event(event, &mut cx).map_err(|error| error.reason())?;
    Ok(keys.seen)
}

#[test]
fn values_choose_the_rule_by_position_or_by_name() {
    let key = |code, shift| seen(KeysEvent::Key { code, shift });
    assert_eq!([key(27, false), key(127, true)].map(Result::unwrap), ["escape"; 2]);
    assert_eq!(key(101, true).unwrap(), "high 101");
    assert_eq!(key(b'7', true).unwrap(), "7");
    assert_eq!([key(100, true), key(0, false)].map(Result::unwrap), ["other"; 2]);
    assert_eq!(key(1, false), Err(Some(Reason::Refused)));
    assert_eq!(seen(KeysEvent::Word { word: "go", size: &2 }).unwrap(), "2");
    assert_eq!(seen(KeysEvent::Word { word: "go", size: &0 }), Err(Some(Reason::Refused)));
}

#[test]
fn conditions_borrow_nested_names_and_actions_own_them() {
    let named = |sides| seen(KeysEvent::Draw { shape: Shape::Named { name: "a".into(), sides } });
    assert_eq!((named(3).unwrap(), named(5).unwrap()), ("a!".into(), "5".into()));
    assert_eq!(named(4), Err(Some(Reason::Refused)));
    assert_eq!(seen(KeysEvent::Draw { shape: Shape::Dot }), Err(Some(Reason::Refused)));
    assert_eq!(seen(KeysEvent::Bytes { bytes: [1, 2, 3] }).unwrap(), "[2, 3]");
}

#[test]
fn a_condition_and_its_actions_see_the_same_side_of_a_bar() {
    let pair = |first, second| seen(KeysEvent::Draw { shape: Shape::Pair(first, second) });
    assert_eq!([pair(Some(4), Some(5)), pair(None, Some(4))].map(Result::unwrap), ["4"; 2]);
    assert_eq!(pair(Some(0), Some(5)), Err(Some(Reason::Refused)));
    assert_eq!(pair(None, None).unwrap(), "empty");
}

#[test]
fn a_fields_own_name_binds_it_even_with_a_capital_or_its_type() {
    assert_eq!(seen(KeysEvent::Old { Price: 3, r#type: 4 }).unwrap(), "7");
}

fsm_script! {
    Script: Desk
    States: <busy free>
    StartState: busy
    Variables: log: Vec<String>
    Events: event:Job(size: u8)  event:Wake  event:Poke  msg:hello  msg:bye
    Rules:
        busy | EventReceived(Job(0)) -> Defer
        busy | EventReceived(Job(1)) -> { self.log.push("small".into()) }
        busy | EventReceived(Poke) | busy
        busy | EventReceived(Wake) | free
        busy | EventReceived(_) -> Defer
        free | EventReceived(Job(size @ 0)) -> { self.log.push(format!("first {size}")) }
        free | EventReceived(_) -> { self.log.push(currentevent.name().into()) }
        *    | MessageReceived(_) -> { self.log.push(format!("{currentmsg:?} from {}", sender.agent)) }
}

#[test]
fn the_wildcard_takes_what_no_earlier_rule_does() {
    let mut cx = Context::new();
    let mut desk = Desk::new(&mut cx);
    let jobs = [0, 1, 2].map(|size| DeskEvent::Job { size });
    desk.deliver_events(jobs.into_iter().chain([DeskEvent::Poke, DeskEvent::Wake]), &mut cx);
    desk.pulse(&mut cx).unwrap();
    let from = fsm_runtime::Address::new("ann");
    desk.handle_message(Envelope { from, ..DeskMessage::Bye.into() }, &mut cx).unwrap();
    assert_eq!(desk.log, ["small", "first 0", "Job", "Bye from ann"]);
    assert_eq!(returned(&mut cx), []);
}

#[test]
fn a_listing_has_the_rule_for_the_value_and_then_the_wildcard() {
    let mut cx = Context::new();
    let mut desk = Desk::new(&mut cx);
    desk.handle_event(DeskEvent::Wake, &mut cx).unwrap();
    desk.deliver_events([DeskEvent::Job { size: 0 }], &mut cx);
    let rules: Vec<_> = desk.enabled_transitions(&cx).map(|it| it.name()).collect();
    assert_eq!(rules, ["free | EventReceived(Job(size @ 0))", "free | EventReceived(_)"]);
}

fsm_script! {
    Script: Sorter
    States: <holding sorting>
    StartState: holding
    Variables: taken: Vec<u8>
    Events: event:Job(size: u8)  event:Next
    Rules:
        holding | EventReceived(Job) -> Defer
        holding | EventReceived(Next) | sorting
        sorting | EventReceived(Job(0)) -> Defer
        sorting | EventReceived(Job(size)) -> { self.taken.push(size) }
}

#[test]
fn a_state_that_defers_one_value_is_offered_the_others() {
    let mut cx = Context::new();
    let mut sorter = Sorter::new(&mut cx);
    let jobs = [0, 1, 2].map(|size| SorterEvent::Job { size });
    sorter.deliver_events(jobs.into_iter().chain([SorterEvent::Next]), &mut cx);
    sorter.pulse(&mut cx).unwrap();
    assert_eq!(sorter.taken, [1, 2]);
}

fsm_script! {
    Script: Matcher
    States: <open>
    StartState: open
    Variables: log: Vec<String>
    Events:
        event:Order(id: String, size: u8)  event:Paid(receipt: Option<(String, u8)>)
        event:Key(code: u8)  msg:sign  msg:seal  event:Close
    Rules:
        open | EventReceived(Order(id, size)) AND EventReceived(Paid(Some((id, cents))))
            AND { cents >= size } -> { self.log.push(id) }
        open | EventReceived(Key(1)) AND EventReceived(Key(code @ 2..=3))
            -> { self.log.push(format!("chord {code}")) }
        open | EventReceived(Close) AND MessageReceived(_) -> { self.log.push(currentmsg.name().into()) }
}

#[test]
fn one_name_in_several_inputs_of_a_join_means_equal_values() {
    let mut cx = Context::new();
    let mut matcher = Matcher::new(&mut cx);
    let order = |id: &str| MatcherEvent::Order { id: id.into(), size: 5 };
    let paid = |id: &str, cents| MatcherEvent::Paid { receipt: Some((id.into(), cents)) };
    for event in [order("a"), order("b"), paid("c", 9), paid("a", 1), paid("b", 5), order("c")] {
        matcher.handle_event(event, &mut cx).unwrap();
    }
    assert_eq!(matcher.log, ["b", "c"]);
    let unpaid = matcher.handle_event(MatcherEvent::Paid { receipt: None }, &mut cx);
    assert_eq!(unpaid.unwrap_err().reason(), Some(Reason::Refused));
}

#[test]
fn a_join_takes_different_values_of_one_item_in_any_order() {
    let mut cx = Context::new();
    let mut matcher = Matcher::new(&mut cx);
    matcher.deliver_events([3, 2, 1, 1, 1, 9, 3].map(|code| MatcherEvent::Key { code }), &mut cx);
    matcher.pulse(&mut cx).unwrap();
    assert_eq!(matcher.log, ["chord 3", "chord 2", "chord 3"]);
    assert_eq!(returned(&mut cx), [("Key", Reason::Refused)]);
}

#[test]
fn a_join_may_wait_for_any_message() {
    let mut cx = Context::new();
    let mut matcher = Matcher::new(&mut cx);
    matcher.handle_message(MatcherMessage::Seal, &mut cx).unwrap();
    matcher.handle_event(MatcherEvent::Close, &mut cx).unwrap();
    assert_eq!(matcher.log, ["seal"]);
}
