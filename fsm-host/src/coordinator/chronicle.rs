//! What a store keeps of steps beside their result: their history, and when each machine last moved.

use std::collections::vec_deque;

use fsm_engine::observe::Happening;
use fsm_engine::{Coordinated, Machine, MachineId, Observer, Protocol};

use super::population::Population;
use super::report::{Abort, Report};
use super::slab::slot_of;
use super::step::Router;
use super::undo::{Before, Undo};

/// How much of an input's id is kept.
const MOST_ID_BYTES: usize = 256;

/// Adds a happening to the acts of a step, in the store's format.
pub(crate) type WriteHappening = fn(Happening<'_>, &mut Vec<u8>);

/// What the engine has shown of the step under way.
#[derive(Default)]
pub(super) struct Trail {
    pub has_fired: bool,
    /// The machine's leaves before the step.
    leaves: Vec<usize>,
    acts: Vec<u8>,
    /// Nothing, if history is off.
    write: Option<WriteHappening>,
}

impl Trail {
    pub fn new(write: Option<WriteHappening>) -> Self {
        Self { write, ..Self::default() }
    }

    // Cold, so that steps without a store pay only for the test that leads here.
    #[cold]
    #[inline(never)]
    pub fn see(&mut self, happening: Happening<'_>) {
        self.has_fired |= matches!(happening, Happening::Fired { .. });
        self.write.inspect(|write| write(happening, &mut self.acts));
    }

    pub fn begin(&mut self, machine: &impl Machine) {
        self.has_fired = false;
        self.acts.clear();
        self.leaves.clear();
        machine.visit_states(|leaf| self.leaves.push(leaf));
    }

    fn has_moved(&self, machine: &impl Machine) -> bool {
        let (mut before, mut differs) = (self.leaves.iter(), false);
        machine.visit_states(|leaf| differs |= before.next() != Some(&leaf));
        differs || before.next().is_some()
    }
}

/// When a machine entered its states, in milliseconds since 1970.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Since(pub u64);

impl Since {
    pub const UNKNOWN: Self = Self(u64::MAX);
    /// It has done so since the last commit, and the next gives it its time.
    pub const UNCOMMITTED: Self = Self(u64::MAX - 1);
}

/// An active state that was entered before its machine last moved, and when that was.
pub(crate) type Stay = (usize, Since);

#[derive(Default)]
pub(crate) struct Chronicle {
    /// The steps since the last commit, in the store's format.
    pub entries: Vec<u8>,
    /// The id of the input that is being routed, if it has one.
    pub input_id: Vec<u8>,
    /// For each slot, that of its machine.
    since: Vec<Since>,
    /// Likewise, as far as the last slot that has had any. A flat script has none.
    stays: Vec<Box<[Stay]>>,
    /// For each script, the parent of each state.
    trees: &'static [&'static [Option<usize>]],
}

impl Chronicle {
    pub fn new(trees: &'static [&'static [Option<usize>]]) -> Self {
        Self { trees, ..Self::default() }
    }

    #[inline]
    pub fn stays(&self, id: MachineId) -> &[Stay] {
        self.stays.get(slot_of(id) as usize).map_or(&[], |stays| stays)
    }

    #[inline]
    pub fn set_stays(&mut self, id: MachineId, stays: Vec<Stay>) {
        let slot = slot_of(id) as usize;
        if slot >= self.stays.len() {
            if stays.is_empty() {
                return;
            }
            self.stays.resize_with(slot + 1, Box::default);
        }
        self.stays[slot] = stays.into();
    }

    /// When a machine entered one of its active states.
    pub fn entered(&self, id: MachineId, state: usize) -> Since {
        self.stays(id).iter().find(|it| it.0 == state).map_or(self.since(id), |it| it.1)
    }

    /// Notes that a machine has moved on from the leaves `before`.
    fn note_move<P: Coordinated>(&mut self, id: MachineId, machine: &P, before: &[usize]) {
        let parents = self.trees[machine.script_index()];
        let path = |leaf: usize| std::iter::successors(Some(leaf), |&state| parents[state]);
        let was_active = |state| before.iter().any(|&leaf| path(leaf).any(|it| it == state));
        let mut stays = Vec::new();
        machine.visit_states(|leaf| {
            for state in path(leaf).filter(|&state| was_active(state)) {
                let stay = (state, self.entered(id, state));
                // What was entered since the last commit gets the same time as this move.
                if stay.1 != Since::UNCOMMITTED && !stays.contains(&stay) {
                    stays.push(stay);
                }
            }
        });
        self.set_stays(id, stays);
        self.set_since(id, Since::UNCOMMITTED);
    }

    #[inline]
    pub fn since(&self, id: MachineId) -> Since {
        self.since.get(slot_of(id) as usize).copied().unwrap_or(Since::UNKNOWN)
    }

    #[inline]
    pub fn set_since(&mut self, id: MachineId, since: Since) {
        let slot = slot_of(id) as usize;
        if slot >= self.since.len() {
            self.since.resize(slot + 1, Since::UNKNOWN);
        }
        self.since[slot] = since;
    }
}

/// What kind of step history is told of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Turn<'a> {
    Started,
    Ran,
    Suspended(&'a Abort),
    /// Input was left with a suspended machine.
    Kept,
    Resumed,
    Cancelled,
}

/// A step that is over.
pub(crate) struct Stepped<'a, P: Protocol> {
    pub id: MachineId,
    pub turn: Turn<'a>,
    pub machine: Option<&'a P>,
    /// The machine's checkpoint, if it has one.
    pub record: Option<&'a [u8]>,
    /// The script and the saved key of a machine for which a suspension stands in.
    pub stand_in: Option<(usize, Option<&'a [u8]>)>,
    /// As it was saved, or else empty.
    pub input: &'a [u8],
    pub input_id: &'a [u8],
    pub acts: &'a [u8],
    pub reports: vec_deque::Iter<'a, Report<P>>,
    pub published: vec_deque::Iter<'a, P::Event>,
}

impl<P: Coordinated, O: Observer> Router<P, O> {
    /// Notes a step that has stood. Its input, if it has any, is the last that `undo` admitted, and
    /// its output is all that follows `before`.
    pub(super) fn tell(
        &self,
        undo: &mut Undo<P>,
        (id, machine): (MachineId, Option<&P>),
        (turn, has_input): (Turn<'_>, bool),
        (reports, published): Before,
    ) {
        let Some(trail) = &self.stage.trail else { return };
        let Undo { checkpoints, suspensions, chronicle, input } = undo;
        if turn == Turn::Started {
            chronicle.set_stays(id, Vec::new());
            chronicle.set_since(id, Since::UNCOMMITTED);
        } else if let Some(machine) = machine.filter(|&it| turn == Turn::Ran && trail.has_moved(it))
        {
            chronicle.note_move(id, machine, &trail.leaves);
        }
        if trail.write.is_none() {
            return;
        }
        let (saver, checkpoint) = checkpoints.saver_and(id);
        let step = Stepped {
            id,
            turn,
            machine,
            record: checkpoint.map(|it| &*it.bytes),
            stand_in: suspensions.script_and_key(id),
            input: if has_input { input } else { &[] },
            input_id: if has_input { &chronicle.input_id } else { &[] },
            acts: &trail.acts,
            reports: self.reports.range(reports..),
            published: self.published.range(published..),
        };
        saver.write_step(step, &mut chronicle.entries);
    }

    /// Under a store, notes that a machine has been built and is live.
    #[inline]
    pub(super) fn tell_start(
        &mut self,
        machines: &mut impl Population<P>,
        id: MachineId,
        has_input: bool,
        before: Before,
    ) {
        if self.undo.is_some() {
            let (machine, turn) = (machines.peek(id), (Turn::Started, has_input));
            self.with_undo(|this, undo| this.tell(undo, (id, machine), turn, before));
        }
    }

    /// Under a store, notes what was done to a machine between its steps.
    pub(super) fn tell_between(&mut self, machine: (MachineId, Option<&P>), turn: Turn<'_>) {
        if self.undo.is_some() {
            self.with_undo(|this, undo| this.tell(undo, machine, (turn, false), this.so_far()));
        }
    }

    /// Under a store, gives the id of the input that is routed from now on. An empty one is none.
    #[inline]
    pub(super) fn name_input(&mut self, id: &[u8]) {
        if let Some(undo) = &mut self.undo {
            undo.chronicle.input_id.clear();
            undo.chronicle.input_id.extend_from_slice(&id[..id.len().min(MOST_ID_BYTES)]);
        }
    }

    /// What comes before the output of a step that starts now.
    #[inline]
    pub(super) fn so_far(&self) -> Before {
        (self.reports.len(), self.published.len())
    }
}
