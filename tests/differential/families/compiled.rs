//! The random families, compiled for real, each behind the same interface.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fsm_runtime::{CallId, Input, Machine, Output, Time, fsm_script};

use crate::world::*;

/// Starts a root of this name. What that does is part of the outcome of the first call.
pub type Start = fn(u32) -> Box<dyn FnMut(Call) -> Outcome>;

/// The calls that have come out.
#[derive(Default)]
struct Calls {
    ids: BTreeMap<u32, CallId>,
    /// Those that a restored root has not yet put out again.
    lost: BTreeSet<u32>,
}

impl Calls {
    fn argument(&self, id: CallId) -> u32 {
        *self.ids.iter().find(|(_, known)| **known == id).expect("it has come out").0
    }

    fn conclude(&mut self, call: Call, root: &impl Machine, outcome: &mut Outcome) {
        root.calls(|id, _| outcome.running.push(self.argument(id)));
        outcome.running.sort_unstable();
        outcome.cancelled.sort_unstable();
        (outcome.actions, outcome.next_timer) =
            (ACTIONS.take(), root.next_timer().map(Time::as_millis));
        match call {
            Call::Restore => self.lost.extend(&outcome.running),
            Call::Advance(_) => {}
            _ => assert!(!outcome.running.iter().any(|it| self.lost.contains(it)), "not repeated"),
        }
    }
}

macro_rules! family {
    ($module:ident { $($script:tt)* }) => {
        mod $module {
            use super::*;

            fsm_script! { $($script)* }

            fn machines(root: &Level0) -> Vec<(usize, u32, usize)> {
                let mut all = vec![(0, root.name, root.state_index())];
                for child in root.children::<Level1>() {
                    all.push((1, child.name, child.state_index()));
                    all.extend(child.children::<Level2>().map(|it| (2, it.name, it.state_index())));
                }
                all
            }

            fn drain(cx: &mut FamilyContext, calls: &mut Calls, outcome: &mut Outcome) {
                use FamilyEvent::{K0, K1, K2, K3};
                cx.drain().for_each(|output| match output {
                    Output::Call { info, call: FamilyCall::Ask { id } } if info.is_repeat => {
                        assert!(calls.lost.remove(&id) && calls.ids[&id] == info.id);
                    }
                    Output::Call { info, call: FamilyCall::Ask { id } } => {
                        calls.ids.insert(id, info.id);
                        outcome.called.push(id);
                    }
                    Output::Cancel(id) => outcome.cancelled.push(calls.argument(id)),
                    Output::Returned {
                        item: Input::Event(K0 { id } | K1 { id } | K2 { id, .. } | K3 { id }),
                        ..
                    } => outcome.returned.push(id),
                    other => panic!("{other:?}"),
                });
            }

            pub fn start(name: u32) -> Box<dyn FnMut(Call) -> Outcome> {
                let (mut cx, mut calls) = (FamilyContext::new(), Calls::default());
                let mut root = Level0::new(name, &mut cx);
                Box::new(move |call| {
                    let result = match call {
                        Call::Handle(Item::Event { kind, id, name }) => {
                            use FamilyEvent::{K0, K1, K2, K3};
                            let all = [K0 { id }, K1 { id }, K2 { id, name }, K3 { id }];
                            root.handle_event(all.into_iter().nth(kind).unwrap(), &mut cx)
                        }
                        Call::Handle(Item::Answer(id)) => {
                            root.handle_answer(calls.ids[&id], FamilyReply::Ask(id), &mut cx)
                        }
                        Call::Pulse => root.pulse(&mut cx),
                        Call::Advance(millis) => {
                            cx.advance(Duration::from_millis(millis));
                            Ok(())
                        }
                        Call::Restore => {
                            let text = serde_json::to_string(&root).unwrap();
                            root = serde_json::from_str(&text).expect(&text);
                            Ok(())
                        }
                    };
                    let is_refused = result.inspect_err(|it| assert!(it.reason().is_some(), "{it:?}")).is_err();
                    let mut outcome = Outcome { is_refused, machines: machines(&root), ..Outcome::default() };
                    drain(&mut cx, &mut calls, &mut outcome);
                    calls.conclude(call, &root, &mut outcome);
                    outcome
                })
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/random_families.rs"));
