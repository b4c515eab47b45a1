//! What snapshots and stores read of a coordinator, and how they put it back.

use fsm_engine::snapshot::Error;
use fsm_engine::{Coordinated, MachineId, Observer, Protocol, Time};

#[cfg(feature = "store")]
use super::chronicle::{Chronicle, Since, Stay, Trail, WriteHappening};
pub(crate) use super::slab::SlotState;
use super::slab::{Misfit, Slab, slot_of};
use super::{Coordinator, Report};

/// What the machines of a saved coordinator have in common.
pub(crate) struct Common<P: Protocol> {
    pub now: Time,
    pub published: Vec<P::Event>,
    pub reports: Vec<Report<P>>,
}

impl<P: Coordinated, O: Observer> Coordinator<P, O> {
    /// The limit on live machines.
    pub(crate) fn limit(&self) -> usize {
        self.machines.limit
    }

    /// The events that were published and have yet to be routed.
    pub(crate) fn published(&self) -> impl ExactSizeIterator<Item = &P::Event> {
        self.router.published.iter()
    }

    /// The reports that wait, oldest first.
    pub(crate) fn reports(&self) -> impl ExactSizeIterator<Item = &Report<P>> {
        self.router.reports.iter()
    }

    /// Every slot that has ever had a machine.
    pub(crate) fn slots(&self) -> impl Iterator<Item = SlotState<&P>> {
        self.machines.states()
    }

    /// Puts what was saved in a coordinator that has no machines. The slots follow, of which
    /// there are at most `count`.
    pub(crate) fn refill(&mut self, common: Common<P>, count: usize) -> Refill<'_, P> {
        self.router.reports = common.reports.into();
        self.router.resume(common.now, common.published);
        // Every slot is saved, so a far larger one is damage, and must not be allocated. The
        // margin is for a migration that leaves machines out.
        Refill { slab: &mut self.machines, slots: count.saturating_mul(2).saturating_add(4096) }
    }
}

#[cfg(feature = "store")]
impl<P: Coordinated, O: Observer> Coordinator<P, O> {
    /// Starts again around `shared`, keeping only the name, the limit and the observer.
    pub(crate) fn reset(&mut self, shared: P::Shared) {
        let empty = Coordinator::with_shared(self.agent(), shared).with_limit(self.limit());
        (self.machines, self.router.stage.cx) = (empty.machines, empty.router.stage.cx);
        (self.router.undo, self.router.stage.trail) = (None, None);
        self.router.published.clear();
    }

    /// From now on, saves each step with `saver`, and undoes one that meets a bug. History is
    /// on if there is a way to `write` it.
    pub(crate) fn undo_with(
        &mut self,
        saver: Box<dyn super::Saver<P>>,
        (suspensions, chronicle): (super::Suspensions, Chronicle),
        write: Option<WriteHappening>,
    ) {
        self.router.undo = Some(Box::new(super::undo::Undo::new(saver, suspensions, chronicle)));
        self.router.stage.trail = Some(Box::new(Trail::new(write)));
    }

    pub(crate) fn chronicle_mut(&mut self) -> Option<&mut Chronicle> {
        Some(&mut self.router.undo.as_mut()?.chronicle)
    }

    /// Whether a step waits to be committed to history.
    pub(crate) fn has_new_history(&self) -> bool {
        self.router.undo.as_ref().is_some_and(|undo| !undo.chronicle.entries.is_empty())
    }

    /// When a live machine entered its states.
    #[inline]
    pub(crate) fn since(&self, id: MachineId) -> Since {
        self.router.undo.as_ref().map_or(Since::UNKNOWN, |undo| undo.chronicle.since(id))
    }

    /// The states that a live machine entered before that, and is still in.
    #[inline]
    pub(crate) fn stays(&self, id: MachineId) -> &[Stay] {
        self.router.undo.as_ref().map_or(&[], |undo| undo.chronicle.stays(id))
    }

    /// Gives its time to each move since [`mark_saved`](Self::mark_saved).
    pub(crate) fn date_moves(&mut self, now: Since) {
        let Some(undo) = &mut self.router.undo else { return };
        for id in self.machines.changes().map(|state| state.id()) {
            if undo.chronicle.since(id) == Since::UNCOMMITTED {
                undo.chronicle.set_since(id, now);
            }
        }
    }

    /// The machine in each slot, from slot `first` on.
    pub(crate) fn slots_from(&self, first: u64) -> impl Iterator<Item = Option<(MachineId, &P)>> {
        self.machines.slots_from(first)
    }

    /// The record of a machine that has had a step since [`mark_saved`](Self::mark_saved).
    pub(crate) fn checkpoint(&self, id: MachineId) -> Option<&super::checkpoints::Checkpoint> {
        self.router.undo.as_ref()?.checkpoints.get(id)
    }

    /// The slots whose machines ran, began or ended since [`mark_saved`](Self::mark_saved).
    pub(crate) fn changed_slots(&self) -> impl Iterator<Item = SlotState<&P>> {
        self.machines.changes()
    }

    /// Counts changes from now on.
    pub(crate) fn mark_saved(&mut self) {
        self.machines.mark_saved();
        self.router.undo.iter_mut().for_each(|undo| undo.checkpoints.clear());
    }
}

/// Puts saved slots back in a coordinator, in any order, and runs nothing.
pub(crate) struct Refill<'a, P> {
    slab: &'a mut Slab<P>,
    slots: usize,
}

impl<P: Coordinated> Refill<'_, P> {
    #[inline]
    pub fn put(&mut self, state: SlotState<P>) -> Result<(), Error> {
        self.fill(state.id(), |slab| slab.restore(state))
    }

    /// Keeps the slot of a machine that cannot be read.
    #[cfg(feature = "store")]
    pub fn hold(&mut self, id: MachineId) -> Result<(), Error> {
        self.fill(id, |slab| slab.hold(id))
    }

    #[inline]
    fn fill(
        &mut self,
        id: MachineId,
        fill: impl FnOnce(&mut Slab<P>) -> Result<(), Misfit>,
    ) -> Result<(), Error> {
        let is_in_range = (slot_of(id) as usize) < self.slots;
        let filled = if is_in_range { fill(self.slab) } else { Err(Misfit::IdOutOfRange) };
        filled.map_err(|misfit| explain(id, misfit))
    }
}

fn explain(id: MachineId, misfit: Misfit) -> Error {
    let why = match misfit {
        Misfit::IdOutOfRange => "has an id that a coordinator of this size cannot have issued",
        Misfit::IdInUse => "has an id that clashes with another's",
        Misfit::KeyInUse => "has the same `Key:` as another",
    };
    Error::new(format_args!("machine {id} {why}"))
}
