//! What routing asks of the place where an agent's machines are kept.

use fsm_engine::{InputOf, MachineId, Protocol};

/// Which machines of a script to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Among {
    All,
    /// Those that the host started.
    Standing,
}

/// An agent's live machines. It stores and finds them, and decides nothing.
pub(crate) trait Population<P: Protocol> {
    /// What [`open`](Self::open) remembers of a machine, to see what a step has changed.
    type Mark;

    /// How many machines there are, where that bounds what they may publish.
    fn len(&self) -> usize {
        0
    }

    /// An id for a machine about to be built, unless the limit is reached. Either
    /// [`insert`](Self::insert) succeeds with it, or [`release`](Self::release) follows.
    fn reserve(&mut self) -> Option<MachineId>;

    /// Gives up a reserved id.
    fn release(&mut self, id: MachineId);

    /// Stores a machine under a reserved id, unless another has its key.
    fn insert(&mut self, id: MachineId, machine: P, standing: bool) -> Result<(), P>;

    /// Lends a machine for a step, after which comes [`close`](Self::close) or
    /// [`remove`](Self::remove).
    fn open(&mut self, id: MachineId) -> Option<(&mut P, Self::Mark)>;

    /// Ends a step; but removes and returns the machine if it has taken another's key.
    fn close(&mut self, id: MachineId, mark: Self::Mark) -> Option<P>;

    /// Ends a step by taking the machine out.
    fn remove(&mut self, id: MachineId, mark: Self::Mark) -> Option<P>;

    /// The machine that holds a live child with this id.
    fn holder(&self, child: MachineId) -> Option<MachineId>;

    /// The machine of `script` whose key `input` carries.
    fn find(&self, script: usize, input: &InputOf<P>) -> Option<MachineId>;

    /// The next machine of `script`, in a fixed order. `after` may have been removed.
    fn next_of(&self, script: usize, among: Among, after: Option<MachineId>) -> Option<MachineId>;

    /// Whether [`close`](Self::close) would remove the machine.
    fn has_taken_a_live_key(&self, id: MachineId, mark: &Self::Mark) -> bool;

    // Only a population whose steps can be undone needs the rest.

    /// Whether the host started this machine.
    fn is_standing(&self, _: MachineId) -> bool {
        false
    }

    /// A machine, to look at.
    fn peek(&self, _: MachineId) -> Option<&P> {
        None
    }

    /// Gives a machine no more pulses, until a step ends again.
    fn rest(&mut self, _: MachineId) {}
}
