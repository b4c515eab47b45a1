//! The random scripts, compiled for real, each behind the same interface.

use std::fmt::Debug;

use fsm_runtime::{CallId, CallInfo, Cause, Error, InputOf, Output, OutputOf, Protocol};

use crate::world::{Call, Failure, Item, Outcome, Step};

/// A running machine with its context.
pub type Subject = Box<dyn FnMut(Call) -> Outcome>;
/// Starts a machine. What `new` did is part of the outcome of the first call.
pub type Start = fn() -> Subject;

fn failure<I, F: Debug>(error: Error<I, F>, id: fn(I) -> u32) -> Failure {
    match (error.cause, error.item.map(id)) {
        (Cause::Returned(reason), Some(id)) => Failure::Returned { id, reason },
        (Cause::Action { rule, .. }, id) => {
            Failure::Action { rule: rule[1..].parse().unwrap(), id }
        }
        (cause, _) => panic!("{cause:?}"),
    }
}

fn record<P: Protocol<Error: Debug>>(
    output: OutputOf<P>,
    id: fn(InputOf<P>) -> u32,
    asked: fn(P::Call) -> Item,
    outcome: &mut Outcome,
) {
    match output {
        Output::Returned { item, reason } => {
            outcome.steps.push(Step::Returned { id: id(item), reason });
        }
        Output::Failed(error) => outcome.other_errors.push(failure(error, id)),
        Output::Call { info, call } => {
            let CallInfo { id, is_repeat, .. } = info.into();
            outcome.steps.push(Step::Called { number: id.number, item: asked(call), is_repeat });
        }
        Output::Cancel(id) => {
            let CallId { number, .. } = id.into();
            outcome.steps.push(Step::Cancelled { number });
        }
        _ => panic!("the scripts put out nothing else"),
    }
}

/// The functions that name a script's calls and replies.
macro_rules! call_functions {
    (calls) => {
        fn asked(call: RandomCall) -> Item {
            match call {
                RandomCall::K5 { id } => Item { kind: 5, id },
                RandomCall::K6 { id } => Item { kind: 6, id },
                RandomCall::K7 { id } => Item { kind: 7, id },
            }
        }

        fn reply(Item { kind, id }: Item) -> RandomReply {
            let value = if tag(id) == 0 { Err(id) } else { Ok(id) };
            [RandomReply::K5, RandomReply::K6, RandomReply::K7][kind - 5](value)
        }

        fn reply_id(reply: RandomReply) -> u32 {
            let (RandomReply::K5(value) | RandomReply::K6(value) | RandomReply::K7(value)) = reply;
            value.unwrap_or_else(|id| id)
        }
    };
    (no_calls) => {
        fn asked(call: fsm_runtime::NoCall) -> Item {
            match call {}
        }

        fn reply_id(reply: fsm_runtime::NoCall) -> u32 {
            match reply {}
        }
    };
}

macro_rules! answer {
    (calls $machine:ident $cx:ident $number:ident $item:ident) => {{
        let id = fsm_runtime::CallId { origin: 0, number: $number };
        $machine.handle_answer(id, reply($item), &mut $cx)
    }};
    (no_calls $machine:ident $cx:ident $number:ident $item:ident) => {
        panic!("{:?} answers call {} of a script without calls", $item, $number)
    };
}

macro_rules! call_on_queue {
    (queue $machine:ident $cx:ident $call:ident) => {
        match $call {
            Call::Deliver(item) => {
                let undelivered = match input(item) {
                    Input::Event(event) => $machine.deliver_events([event], &mut $cx).count(),
                    Input::Message(mail) => $machine.deliver_messages([mail], &mut $cx).count(),
                    other => panic!("{other:?} is not delivered"),
                };
                assert_eq!(undelivered, 0, "the outbox has room for what comes back");
                Ok(())
            }
            _ => match { $machine.enabled_transitions(&$cx).next() } {
                Some(first) => $machine.fire_transition(first, &mut $cx),
                None => {
                    $machine.world.outcome.nothing_enabled = true;
                    Ok(())
                }
            },
        }
    };
    (no_queue $machine:ident $cx:ident $call:ident) => {
        panic!("{:?} needs a queue", $call)
    };
}

macro_rules! subject {
    ($module:ident $queue:ident $calls:ident { $($script:tt)* }) => {
        mod $module {
            use std::time::Duration;

            use fsm_runtime::{Input, InputOf, Machine, Time};

            use super::{Subject, failure, record};
            use crate::world::*;

            fsm_runtime::fsm_script! { Visibility: pub(self) $($script)* }

            call_functions!($calls);

            impl Random {
                /// Logs what has come out so far.
                fn flush(&mut self, cx: &mut RandomContext) {
                    let outcome = &mut self.world.outcome;
                    cx.drain().for_each(|output| record::<Self>(output, id, asked, outcome));
                }
            }

            fn input(Item { kind, id }: Item) -> InputOf<Random> {
                let tag = tag(id);
                match kind {
                    0 => Input::Event(RandomEvent::K0 { id, tag }),
                    1 => Input::Event(RandomEvent::K1 { id, tag }),
                    2 => Input::Event(RandomEvent::K2 { id, tag }),
                    3 => Input::Event(RandomEvent::K3 { id, tag }),
                    _ => Input::Message(RandomMessage::K4 { id, tag }.into()),
                }
            }

            fn id(input: InputOf<Random>) -> u32 {
                use RandomEvent::{K0, K1, K2, K3};
                match input {
                    Input::Event(K0 { id, .. } | K1 { id, .. }) => id,
                    Input::Event(K2 { id, .. } | K3 { id, .. }) => id,
                    Input::Message(mail) => match mail.body {
                        RandomMessage::K4 { id, .. } => id,
                    },
                    Input::Answer(answer) => reply_id(answer.reply),
                    other => panic!("{other:?} has no id"),
                }
            }

            pub fn start() -> Subject {
                let mut cx = RandomContext::new();
                cx.set_call_origin(0);
                let mut machine = Random::new(&mut cx);
                Box::new(move |call| {
                    let result = match call {
                        Call::Handle(item) => match input(item) {
                            Input::Event(event) => machine.handle_event(event, &mut cx),
                            Input::Message(mail) => machine.handle_message(mail, &mut cx),
                            other => panic!("{other:?} is not handled"),
                        },
                        Call::Answer(number, item) => answer!($calls machine cx number item),
                        Call::Forget => {
                            machine.repeat_calls();
                            Ok(())
                        }
                        Call::Pulse => machine.pulse(&mut cx),
                        Call::Advance(millis) => {
                            cx.advance(Duration::from_millis(millis));
                            Ok(())
                        }
                        Call::Deliver(_) | Call::FireFirst => call_on_queue!($queue machine cx call),
                    };
                    machine.flush(&mut cx);
                    let mut outcome = std::mem::take(&mut machine.world.outcome);
                    Machine::calls(&machine, |id, _| outcome.running.push(id.number));
                    let (next_timer, next_deadline) = (machine.next_timer(), machine.next_deadline());
                    let is_due_at_once = next_deadline == Some(Time::ZERO);
                    assert!(is_due_at_once || next_deadline == next_timer);
                    Outcome {
                        error: result.err().map(|error| failure(error, id)),
                        state: machine.state_index(),
                        next_timer: next_timer.map(Time::as_millis),
                        is_due_at_once: Some(is_due_at_once),
                        other_errors: sorted(outcome.other_errors),
                        ..outcome
                    }
                })
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/random_scripts.rs"));
