//! One agent's open calls during a step, which is the only time at which they have ids.

use fsm_engine::{CallId, MachineId};

use crate::explore::explorable::Explorable;
use crate::explore::services::Services;
use crate::explore::state::{Berths, Caller, OpenCall, Stage, fingerprint};

/// Each call, with its id unless it was cancelled in an earlier step.
pub(super) struct Calls<P: Explorable>(Vec<(OpenCall<P>, Option<CallId>)>);

impl<P: Explorable> Calls<P> {
    /// Finds the ids that the calls have in this copy of the machines.
    pub fn identify(calls: Box<[OpenCall<P>]>, berths: &Berths<P>) -> Self {
        if calls.is_empty() {
            return Self(Vec::new());
        }
        let id = |Caller { machine, nth }| outstanding(berths, machine).get(nth).copied();
        let identified = calls.into_iter().map(|open| {
            let id = open.caller().and_then(id);
            (open, id)
        });
        Self(identified.collect())
    }

    pub fn make(&mut self, machine: MachineId, id: CallId, call: P::Call) {
        // Its turn is known only at the end of the step.
        self.0.push((OpenCall { call, stage: Stage::Made(Caller { machine, nth: 0 }) }, Some(id)));
    }

    /// Notes that a call has had its effect, and that `reply` is on its way.
    pub fn ran(&mut self, open: &OpenCall<P>, reply: P::Reply) {
        if let Some(caller) = open.caller()
            && let Some((known, _)) = self.0.iter_mut().find(|(known, _)| known == open)
        {
            known.stage = Stage::Ran(caller, reply);
        }
    }

    /// Removes a call, and tells where its answer would go.
    pub fn end(&mut self, open: &OpenCall<P>) -> Option<(MachineId, CallId)> {
        let (_, id) = self.0.swap_remove(self.0.iter().position(|(known, _)| known == open)?);
        Some((open.caller()?.machine, id?))
    }

    /// Gives the call that is cancelled. Its effect may still come, but its answer cannot.
    pub fn cancel(
        &mut self,
        machine: MachineId,
        id: CallId,
        services: &Services<P>,
    ) -> Option<P::Call> {
        let index = self.0.iter().position(|(open, known)| {
            *known == Some(id) && open.caller().is_some_and(|caller| caller.machine == machine)
        })?;
        let (OpenCall { call, stage }, _) = self.0.swap_remove(index);
        let late = OpenCall { call: call.clone(), stage: Stage::Cancelled };
        let has_room =
            self.0.iter().filter(|(open, _)| *open == late).count() < services.late_calls;
        if matches!(stage, Stage::Made(_)) && services.calls_have_effects() && has_room {
            self.0.push((late, None));
        }
        Some(call)
    }

    /// Ends the step: each call is known by its turn again.
    pub fn without_ids(self, berths: &Berths<P>) -> Box<[OpenCall<P>]> {
        if self.0.is_empty() {
            return Box::default();
        }
        let renumbered = self.0.into_iter().filter_map(|(mut open, id)| {
            if let Stage::Made(caller) | Stage::Ran(caller, _) = &mut open.stage {
                let ids = outstanding(berths, caller.machine);
                caller.nth = ids.iter().position(|&known| Some(known) == id)?;
            }
            Some(open)
        });
        let mut calls: Box<[_]> = renumbered.collect();
        calls.sort_by_cached_key(fingerprint);
        calls
    }
}

/// The ids of a machine's outstanding calls, in the order made.
fn outstanding<P: Explorable>(berths: &Berths<P>, machine: MachineId) -> Vec<CallId> {
    let mut ids = Vec::new();
    if let Some(machine) = berths.machine(machine) {
        machine.calls(|id, _| ids.push(id));
    }
    ids
}
