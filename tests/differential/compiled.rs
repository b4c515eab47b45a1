//! The random scripts, compiled for real, each behind the same interface.

use std::cell::RefCell;
use std::fmt::Debug;

use fsm_runtime::observe::{Happening, Observation};
use fsm_runtime::{CallId, CallInfo, Cause, Error, Machine, Time};

use crate::world::{Call, Failure, Item, Outcome, Step, note, sorted, take_steps};

/// A machine with its context.
pub type Subject = Box<dyn FnMut(Call) -> Outcome>;
/// Makes a subject. The machine starts in its first call, whose outcome has what `new` did.
pub type Start = fn() -> Subject;

thread_local! {
    /// The errors that have come through the context in the call under way.
    static OTHER_ERRORS: RefCell<Vec<Failure>> = const { RefCell::new(Vec::new()) };
}

/// The number in the name of a rule or a state.
fn number(name: &str) -> usize {
    name[1..].parse().unwrap()
}

fn failure<I, F: Debug>(error: Error<I, F>, id: fn(I) -> u32) -> Failure {
    match (error.cause, error.item.map(id)) {
        (Cause::Returned(reason), Some(id)) => Failure::Returned { id, reason },
        (Cause::Action { rule, .. }, id) => Failure::Action { rule: number(rule), id },
        (Cause::NoRoom, None) => Failure::NoRoom,
        (cause, _) => panic!("{cause:?}"),
    }
}

fn note_call(CallInfo { id, is_repeat, .. }: CallInfo, item: Item) {
    note(Step::Called { number: id.number, item, is_repeat });
}

fn note_cancel(CallId { number, .. }: CallId) {
    note(Step::Cancelled { number });
}

fn observe(observation: Observation<'_>) {
    if let Happening::Fired { rule, from, to, .. } = observation.what {
        note(Step::Fired { rule: number(rule), from: number(from), to: to.map(number) });
    }
}

/// Ends a call with what the trait `Machine` shows.
fn outcome(machine: &impl Machine) -> Outcome {
    let (next_timer, next_deadline) = (machine.next_timer(), machine.next_deadline());
    let is_due_at_once = next_deadline == Some(Time::ZERO);
    assert!(is_due_at_once || next_deadline == next_timer);
    let mut outcome = Outcome {
        steps: take_steps(),
        other_errors: sorted(OTHER_ERRORS.take()),
        state: machine.state_index(),
        is_finished: machine.final_state(),
        next_timer: next_timer.map(Time::as_millis),
        is_due_at_once: Some(is_due_at_once),
        ..Outcome::default()
    };
    machine.calls(|id, _| outcome.running.push(id.number));
    machine.visit_states(|leaf| outcome.leaves.push(leaf));
    outcome
}

/// The first block for `true`, and else the second, or a panic.
macro_rules! when {
    (true $then:block $(else $otherwise:block)?) => {
        $then
    };
    (false $then:block else $otherwise:block) => {
        $otherwise
    };
    (false $then:block) => {
        unreachable!("this script cannot do that")
    };
}

macro_rules! subject {
    (
        $module:ident queue: $queue:tt outbox: $outbox:tt calls: $calls:tt
        observed: $observed:tt saved: $saved:tt { $($script:tt)* }
    ) => {
        mod $module {
            use std::time::Duration;

            use fsm_runtime::{Input, InputOf, Output};

            use super::*;
            use crate::world::*;

            fsm_runtime::fsm_script! { Visibility: pub(self) $($script)* }

            impl Random {
                fn active(&self) -> States {
                    (0..RandomState::ALL.len()).filter(|&it| self.is_in(RandomState::ALL[it])).collect()
                }
            }

            /// Notes what has come out so far.
            fn flush(cx: &mut RandomContext) {
                while let Some(output) = cx.next_output() {
                    match output {
                        Output::Returned { item, reason } => note(Step::Returned { id: id(item), reason }),
                        Output::Failed(error) => {
                            OTHER_ERRORS.with_borrow_mut(|errors| errors.push(failure(error, id)));
                        }
                        Output::Emit(_item) => when!($outbox {
                            let RandomOutput::Note { id } = _item;
                            (id > 0).then(|| note(Step::Emitted { id }));
                        }),
                        Output::Call { info: _info, call: _call } => when!($calls {
                            note_call(_info, match _call {
                                RandomCall::K5 { id } => Item { kind: 5, id },
                                RandomCall::K6 { id } => Item { kind: 6, id },
                                RandomCall::K7 { id } => Item { kind: 7, id },
                            })
                        }),
                        Output::Cancel(_id) => when!($calls { note_cancel(_id) }),
                        _ => panic!("the scripts put out nothing else"),
                    }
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
                    Input::Answer(_answer) => when!($calls {
                        use RandomReply::{K5, K6, K7};
                        let (K5(value) | K6(value) | K7(value)) = _answer.reply;
                        value.unwrap_or_else(|id| id)
                    }),
                    other => panic!("{other:?} has no id"),
                }
            }

            pub fn start() -> Subject {
                let mut cx = RandomContext::new();
                cx.set_call_origin(0);
                let mut cx = when!($observed { cx.observed_by(observe) } else { cx });
                let mut machine = None;
                Box::new(move |call| {
                    let cx = &mut cx;
                    let machine = machine.get_or_insert_with(|| Random::new(cx));
                    let mut _listed = Vec::new();
                    let result = match call {
                        Call::Handle(item) => match input(item) {
                            Input::Event(event) => machine.handle_event(event, cx),
                            Input::Message(mail) => machine.handle_message(mail, cx),
                            other => panic!("{other:?} is not handled"),
                        },
                        Call::Deliver(_item) => when!($queue {
                            let undelivered = match input(_item) {
                                Input::Event(event) => machine.deliver_events([event], cx).count(),
                                Input::Message(mail) => machine.deliver_messages([mail], cx).count(),
                                other => panic!("{other:?} is not delivered"),
                            };
                            assert_eq!(undelivered, 0, "the outbox has room for what comes back");
                            Ok(())
                        }),
                        Call::Answer(_number, _item) => when!($calls {
                            let Item { kind, id } = _item;
                            let value = if tag(id) == 0 { Err(id) } else { Ok(id) };
                            let reply = [RandomReply::K5, RandomReply::K6, RandomReply::K7][kind - 5];
                            machine.handle_answer(CallId { origin: 0, number: _number }, reply(value), cx)
                        }),
                        Call::Forget => {
                            machine.repeat_calls();
                            Ok(())
                        }
                        Call::Pulse => machine.pulse(cx),
                        Call::PulseWithRoom(_room) => when!($queue {
                            (_room..cx.room()).for_each(|_| cx.emit(RandomOutput::Note { id: 0 }));
                            machine.pulse(cx)
                        }),
                        Call::Advance(millis) => {
                            cx.advance(Duration::from_millis(millis));
                            Ok(())
                        }
                        Call::FireFirst | Call::FireListed(_) => when!($queue {
                            let (most, position) = match call {
                                Call::FireListed(position) => (usize::MAX, position),
                                _ => (1, 0),
                            };
                            let mut all = Vec::new();
                            for transition in machine.enabled_transitions(cx).take(most) {
                                _listed.push(transition.rules().map(number).collect());
                                all.push(transition);
                            }
                            match all.get(position % all.len().max(1)) {
                                Some(&transition) => machine.fire_transition(transition, cx),
                                None => Ok(()),
                            }
                        }),
                        Call::Restore => when!($saved {
                            let text = serde_json::to_string(machine).unwrap();
                            *machine = serde_json::from_str(&text).expect(&text);
                            Ok(())
                        }),
                    };
                    flush(cx);
                    let outcome = outcome(machine);
                    let leaves = machine.states().map(|leaf| number(leaf.name()));
                    assert!(leaves.eq(outcome.leaves.iter().copied()));
                    assert_eq!(number(machine.state().name()), outcome.state);
                    Outcome {
                        error: result.err().map(|error| failure(error, id)),
                        active: machine.active(),
                        data: machine.data(),
                        listed: _listed,
                        ..outcome
                    }
                })
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/random_scripts.rs"));
