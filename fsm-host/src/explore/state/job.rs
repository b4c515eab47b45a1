//! The work that machines have given the host.

use fsm_engine::MachineId;

use crate::explore::explorable::Explorable;

/// An outstanding call, without its id, which would make every retry a new state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::explore) struct Caller {
    pub machine: MachineId,
    /// Its turn among the machine's outstanding calls.
    pub nth: usize,
}

/// How far a call has come.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Stage<P: Explorable> {
    /// It has yet to have its effect.
    Made(Caller),
    /// It has had its effect, and this reply is on its way.
    Ran(Caller, P::Reply),
    /// It was cancelled before it had its effect, and may still have it.
    Cancelled,
}

/// A call of which something may still come.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) struct OpenCall<P: Explorable> {
    pub call: P::Call,
    pub stage: Stage<P>,
}

impl<P: Explorable> OpenCall<P> {
    /// Who waits for its answer.
    pub fn caller(&self) -> Option<Caller> {
        match self.stage {
            Stage::Made(caller) | Stage::Ran(caller, _) => Some(caller),
            Stage::Cancelled => None,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Job<P: Explorable> {
    Call(OpenCall<P>),
    /// An emitted item whose handler has yet to run.
    Item(MachineId, P::Output),
}
