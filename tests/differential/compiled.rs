//! The random scripts, compiled for real, each behind the same interface.

use std::fmt::Debug;

use fsm_runtime::{Cause, Error, Output};

use crate::world::{Call, Failure, Outcome, Step};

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

fn record<E, M, O, F: Debug>(
    output: Output<E, M, O, F>,
    id: fn(fsm_runtime::Input<E, M>) -> u32,
    outcome: &mut Outcome,
) {
    match output {
        Output::Returned { item, reason } => {
            outcome.steps.push(Step::Returned { id: id(item), reason });
        }
        Output::Failed(error) => outcome.other_errors.push(failure(error, id)),
        _ => panic!("the scripts put out nothing"),
    }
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
    ($module:ident $queue:ident { $($script:tt)* }) => {
        mod $module {
            use std::time::Duration;

            use fsm_runtime::{Input, InputOf, Machine, Time};

            use super::{Subject, failure, record};
            use crate::world::*;

            fsm_runtime::fsm_script! { Visibility: pub(self) $($script)* }

            impl Random {
                /// Logs what has come back so far.
                fn flush(&mut self, cx: &mut RandomContext) {
                    cx.drain().for_each(|output| record(output, id, &mut self.world.outcome));
                }
            }

            fn input(Item { kind, id }: Item) -> InputOf<Random> {
                match kind {
                    0 => Input::Event(RandomEvent::K0 { id }),
                    1 => Input::Event(RandomEvent::K1 { id }),
                    2 => Input::Event(RandomEvent::K2 { id }),
                    3 => Input::Event(RandomEvent::K3 { id }),
                    _ => Input::Message(RandomMessage::K4 { id }.into()),
                }
            }

            fn id(input: InputOf<Random>) -> u32 {
                use RandomEvent::{K0, K1, K2, K3};
                match input {
                    Input::Event(K0 { id } | K1 { id } | K2 { id } | K3 { id }) => id,
                    Input::Message(fsm_runtime::Envelope { body: RandomMessage::K4 { id }, .. }) => id,
                    other => panic!("{other:?} has no id"),
                }
            }

            pub fn start() -> Subject {
                let mut cx = RandomContext::new();
                let mut machine = Random::new(&mut cx);
                Box::new(move |call| {
                    let result = match call {
                        Call::Handle(item) => match input(item) {
                            Input::Event(event) => machine.handle_event(event, &mut cx),
                            Input::Message(mail) => machine.handle_message(mail, &mut cx),
                            other => panic!("{other:?} is not handled"),
                        },
                        Call::Pulse => machine.pulse(&mut cx),
                        Call::Advance(millis) => {
                            cx.advance(Duration::from_millis(millis));
                            Ok(())
                        }
                        Call::Deliver(_) | Call::FireFirst => call_on_queue!($queue machine cx call),
                    };
                    machine.flush(&mut cx);
                    let outcome = std::mem::take(&mut machine.world.outcome);
                    Outcome {
                        error: result.err().map(|error| failure(error, id)),
                        state: machine.state_index(),
                        next_deadline: machine.next_deadline().map(|it| it.as_nanos() / 1_000_000),
                        other_errors: sorted(outcome.other_errors),
                        ..outcome
                    }
                })
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/random_scripts.rs"));
