//! Bounded queues and outboxes, `Capacity: 0`, and what a machine weighs.

use fsm_runtime::{Cause, Context, Input, Output, Reason, fsm_script};

use crate::returned;

fsm_script! {
    Script: Small
    Capacity: 2 [outbox = 3, parked = 1]
    States: <idle loud>
    StartState: idle
    Variables: floods: u32
    Events: event:Say event:Flood event:Wait event:Stray out:Word
    Allow: unused_input
    Rules:
        idle | EventReceived(Say) -> Emit(Word) | loud
        loud | Entry -> Emit(Word)
        loud | EventReceived(Say) | idle
        idle | EventReceived(Wait) -> Defer
        idle | EventReceived(Flood) -> { (0..5).for_each(|_| cx.emit(SmallOutput::Word)) }
}

use SmallEvent::{Flood, Say, Stray, Wait};

#[test]
fn input_past_the_bound_is_handed_back_and_parked_items_count_apart() {
    let mut cx = Context::new();
    let mut small = Small::new(&mut cx);
    small.handle_event(Wait, &mut cx).unwrap();
    assert_eq!(small.handle_event(Wait, &mut cx).unwrap_err().reason(), Some(Reason::Full));
    assert_eq!(small.deliver_events([Stray, Stray, Say], &mut cx).count(), 0);
    assert_eq!(returned(&mut cx), [("Say", Reason::Full)]);
}

#[test]
fn a_delivery_with_no_room_anywhere_gives_back_the_rest_and_is_reported() {
    let mut cx = Context::new();
    let mut small = Small::new(&mut cx);
    assert_eq!(small.deliver_events([Stray; 7], &mut cx).count(), 2);
    assert_eq!(small.pulse(&mut cx).unwrap_err().cause, Cause::NoRoom);
    assert_eq!(returned(&mut cx), [("Stray", Reason::Full); 3]);
    assert_eq!(small.pulse(&mut cx).unwrap_err().cause, Cause::Overflow(2));
    assert_eq!(returned(&mut cx), [("Stray", Reason::Unhandled); 2]);
}

#[test]
fn a_rule_whose_output_would_not_fit_does_not_fire() {
    let mut cx = Context::new();
    let mut small = Small::new(&mut cx);
    small.handle_event(Say, &mut cx).unwrap();
    small.handle_event(Say, &mut cx).unwrap();
    let error = small.handle_event(Say, &mut cx).unwrap_err();
    assert_eq!(
        (error.cause, error.item, small.state()),
        (Cause::NoRoom, Some(Input::Event(Say)), SmallState::Idle)
    );

    small.deliver_events([Say], &mut cx);
    assert_eq!(small.pulse(&mut cx).unwrap_err().cause, Cause::NoRoom);
    assert_eq!(cx.drain().count(), 2);
    small.pulse(&mut cx).unwrap();
    assert_eq!((small.state(), cx.drain().count()), (SmallState::Loud, 2));
}

#[test]
fn a_function_that_overflows_the_outbox_is_an_error() {
    let mut cx = Context::new();
    let error = Small::new(&mut cx).handle_event(Flood, &mut cx).unwrap_err();
    assert_eq!((error.cause, cx.drain().count()), (Cause::Overflow(2), 3));
}

fsm_script! {
    Script: Pourer
    Capacity: 2 [outbox = 3]
    Derive: Debug, PartialEq
    States: <full empty>
    StartState: full
    Variables: left: Vec<PourerOutput>, unraised: usize
    Events: event:Pour event:Echo out:Drop(number: u8) out:Last
    Rules:
        full  | EventReceived(Pour) -> pour(cx), Raise(Echo) | empty
        empty | Entry -> Emit(Last)
        empty | EventReceived(Echo) -> noFunction
        empty | EventReceived(Pour) | full
    Functions:
        fn pour(&mut self, cx: &mut PourerContext) {
            self.left.extend((0..4).filter_map(|number| cx.try_emit(PourerOutput::Drop { number }).err()));
            self.unraised = (0..4).filter_map(|_| cx.try_raise(PourerEvent::Echo).err()).count();
        }
}

#[test]
fn a_function_gets_back_what_does_not_fit_and_leaves_its_rule_the_room_that_that_needs() {
    let (mut cx, drop) = (Context::new(), |number| PourerOutput::Drop { number });
    let mut pourer = Pourer::new(&mut cx);
    pourer.handle_event(PourerEvent::Pour, &mut cx).unwrap();
    assert_eq!((pourer.left, pourer.unraised), (vec![drop(2), drop(3)], 3));
    assert_eq!(cx.try_publish(PourerEvent::Echo), Err(PourerEvent::Echo));
    let output: Vec<_> = cx.drain().collect();
    assert_eq!(output, [drop(0), drop(1), PourerOutput::Last].map(Output::Emit));
    assert_eq!(cx.room(), 3);
}

struct Board<'a> {
    display: &'a mut String,
}

fsm_script! {
    Script: Terminal
    Capacity: 0
    SharedVariables: Board<'_>
    States: <awake asleep>
    StartState: awake
    Events: event:Line(text: &str, flags: Option<&[u8]>) msg:wake(reason: &'_ str)
    Rules:
        awake  | Event(Line(text, ..)) AND { text.is_empty() } | asleep
        awake  | EventReceived(Line(text, flags)) AND { flags.is_none() } -> show(text, cx)
        asleep | MessageReceived(wake(reason)) -> show(reason, cx) | awake
    Functions:
        fn show(text: &str, cx: &mut TerminalContext<'_>) { cx.shared.display.push_str(text) }
}

#[test]
fn payloads_and_shared_variables_can_borrow_for_one_call() {
    let mut display = String::new();
    let mut terminal = Terminal::new(&mut Context::with_shared(Board { display: &mut display }));
    for line in ["one", "", "unheard"] {
        let line = line.to_owned();
        let mut cx = Context::with_shared(Board { display: &mut display });
        let outcome =
            terminal.handle_event(TerminalEvent::Line { text: &line, flags: None }, &mut cx);
        assert_eq!(outcome.is_ok(), line != "unheard");
    }
    let reason = String::from(", two");
    let mut cx = Context::with_shared(Board { display: &mut display });
    terminal.handle_message(TerminalMessage::Wake { reason: &reason }, &mut cx).unwrap();
    assert_eq!(display, "one, two");
}

macro_rules! switch {
    ($name:ident $($sections:tt)*) => {
        fsm_script! {
            Script: $name
            $($sections)*
            States: <off on>
            StartState: off
            Variables: count: u64
            Rules:
                off | MessageReceived("flip") | on
                on  | MessageReceived("flip") | off
        }
    };
}

switch!(Growing);
switch!(Bare Capacity: 0);

#[test]
fn a_queue_costs_one_pointer_and_no_queue_costs_nothing() {
    assert_eq!(size_of::<Bare>(), size_of::<(u64, u8)>());
    assert_eq!(size_of::<Growing>(), size_of::<(u64, u8, usize)>());
}
