//! One agent's state, small enough to copy, compare and hash.

use std::mem;

use fsm_engine::{InputOf, MachineId, Time};

use super::family::Seating;
use super::job::OpenCall;
use super::timers::{Expiry, Timers};
use crate::coordinator::{Among, Population};
use crate::explore::explorable::Explorable;
use crate::explore::search::Id;

/// The ids of one agent's machines. They are far from the numbers that programs usually hold, so
/// that [`Survey`](super::survey::Survey) mistakes few of those for ids.
const IDS_PER_AGENT: u64 = 1_000_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) struct Local<P: Explorable> {
    pub shared: P::Shared,
    /// Only an `At` moves it, because its time is in the user's variables.
    pub now: Time,
    pub published: Vec<P::Event>,
    pub berths: Vec<Berth<P>>,
    /// Its open calls, in the order of their fingerprints, so that their history does not count.
    pub calls: Box<[OpenCall<P>]>,
}

/// The room for the machine with one id, and what has become of that machine.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Berth<P> {
    Live { machine: P, standing: bool, timers: Timers },
    Finished(P),
    Vacant,
}

impl<P: Explorable> Local<P> {
    pub fn new(shared: P::Shared) -> Self {
        Self {
            shared,
            now: Time::ZERO,
            published: Vec::new(),
            berths: Vec::new(),
            calls: Box::default(),
        }
    }

    /// The machines, live and finished.
    #[inline]
    pub fn machines(&self) -> impl Iterator<Item = &P> {
        self.berths.iter().filter_map(Berth::machine)
    }
}

impl<P> Berth<P> {
    #[inline]
    pub fn machine(&self) -> Option<&P> {
        match self {
            Self::Live { machine, .. } | Self::Finished(machine) => Some(machine),
            Self::Vacant => None,
        }
    }

    pub fn live(&self) -> Option<&P> {
        self.machine().filter(|_| matches!(self, Self::Live { .. }))
    }
}

pub(in crate::explore) fn machine_id(agent: Id, berth: usize) -> MachineId {
    MachineId::new((u64::from(agent) + 1) * IDS_PER_AGENT + berth as u64).expect("it is above zero")
}

/// The agent and the berth that a number would stand for as a machine id.
#[inline]
pub(in crate::explore) fn locate(number: u64) -> Option<(Id, usize)> {
    let agent = (number / IDS_PER_AGENT).checked_sub(1)?.try_into().ok()?;
    Some((agent, (number % IDS_PER_AGENT) as usize))
}

/// An agent's berths during a step.
pub(in crate::explore) struct Berths<P> {
    pub agent: Id,
    pub berths: Vec<Berth<P>>,
    /// One bit for each vacant berth that may be used again.
    pub spare: u64,
    pub started_machine: bool,
}

impl<P: Explorable> Berths<P> {
    pub fn berth(&mut self, id: MachineId) -> Option<&mut Berth<P>> {
        self.index(id).and_then(|index| self.berths.get_mut(index))
    }

    /// The machine with this id, live or finished.
    pub fn machine(&self, id: MachineId) -> Option<&P> {
        self.berths.get(self.index(id)?)?.machine()
    }

    fn index(&self, id: MachineId) -> Option<usize> {
        locate(id.get()).filter(|&(agent, _)| agent == self.agent).map(|(_, berth)| berth)
    }

    /// Whose the clocks in each berth are, if machines have children.
    pub fn seatings(&mut self) -> Vec<Option<Seating>> {
        let of = |berth: &mut Berth<P>| match berth {
            Berth::Live { machine, .. } => Some(Seating::of(machine)),
            _ => None,
        };
        if P::HAS_CHILDREN { self.berths.iter_mut().map(of).collect() } else { Vec::new() }
    }

    /// Makes a timer due, and gives the time at which to pulse.
    pub fn expire(&mut self, id: MachineId, expiry: Expiry, now: Time) -> Time {
        match self.berth(id) {
            Some(Berth::Live { machine, timers, .. }) => timers.expire(expiry, machine, now),
            _ => now,
        }
    }

    fn live(&self) -> impl Iterator<Item = (MachineId, &P, bool)> {
        self.berths.iter().enumerate().filter_map(|(index, berth)| match berth {
            Berth::Live { machine, standing, .. } => {
                Some((machine_id(self.agent, index), machine, *standing))
            }
            _ => None,
        })
    }

    fn has_key_elsewhere(&self, id: MachineId, machine: &P) -> bool {
        self.live().any(|(other_id, other, _)| other_id != id && other.has_key_of(machine))
    }
}

impl<P: Explorable> Population<P> for Berths<P> {
    type Mark = ();

    fn holder(&self, child: MachineId) -> Option<MachineId> {
        let holds =
            |id, machine: &P| child.tag_in(Some(id)).is_some_and(|tag| machine.has_child(tag));
        self.live().find(|&(id, machine, _)| holds(id, machine)).map(|(id, ..)| id)
    }

    fn reserve(&mut self) -> Option<MachineId> {
        self.started_machine = true;
        let berth = match self.spare {
            0 if self.berths.len() as u64 == IDS_PER_AGENT => return None,
            0 => {
                self.berths.push(Berth::Vacant);
                self.berths.len() - 1
            }
            spare => {
                self.spare &= spare - 1;
                spare.trailing_zeros() as usize
            }
        };
        Some(machine_id(self.agent, berth))
    }

    /// The berth stays vacant, which is all that a finished machine leaves too.
    fn release(&mut self, _: MachineId) {}

    fn insert(&mut self, id: MachineId, machine: P, standing: bool) -> Result<(), P> {
        if self.has_key_elsewhere(id, &machine) {
            return Err(machine);
        }
        let Some(berth) = self.berth(id) else { return Err(machine) };
        *berth = Berth::Live { machine, standing, timers: Timers::default() };
        Ok(())
    }

    fn open(&mut self, id: MachineId) -> Option<(&mut P, ())> {
        match self.berth(id)? {
            Berth::Live { machine, .. } => Some((machine, ())),
            _ => None,
        }
    }

    fn close(&mut self, id: MachineId, (): ()) -> Option<P> {
        self.has_taken_a_live_key(id, &()).then(|| self.remove(id, ()))?
    }

    fn has_taken_a_live_key(&self, id: MachineId, (): &()) -> bool {
        let machine = self.live().find(|&(live, ..)| live == id);
        machine.is_some_and(|(_, machine, _)| self.has_key_elsewhere(id, machine))
    }

    fn remove(&mut self, id: MachineId, (): ()) -> Option<P> {
        match mem::replace(self.berth(id)?, Berth::Vacant) {
            Berth::Live { machine, .. } | Berth::Finished(machine) => Some(machine),
            Berth::Vacant => None,
        }
    }

    fn find(&self, script: usize, input: &InputOf<P>) -> Option<MachineId> {
        let mut live = self.live();
        live.find(|(_, it, _)| it.script_index() == script && it.has_key_in(input)).map(|it| it.0)
    }

    fn next_of(&self, script: usize, among: Among, after: Option<MachineId>) -> Option<MachineId> {
        self.live().find_map(|(id, machine, standing)| {
            let is_listed = machine.script_index() == script && (standing || among == Among::All);
            (is_listed && Some(id) > after).then_some(id)
        })
    }
}
