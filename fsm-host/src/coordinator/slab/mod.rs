//! The machines of a coordinator: a generational slab, with indexes by key, script and deadline.

#[cfg(feature = "serde")]
mod persist;
mod prefetch;
mod timers;

use fsm_engine::__private::Leaves;
use fsm_engine::{Coordinated, InputOf, KeyOf, Machine, MachineId};

#[cfg(feature = "serde")]
pub(super) use self::persist::Misfit;
#[cfg(feature = "serde")]
pub(crate) use self::persist::SlotState;
pub(super) use self::prefetch::GROUP;
use super::interests::listens_without_key;
use super::key_table::Tag;
use super::keys::Keys;
use super::slot_set::SlotSet;
use super::wheel::{Bucket, Wheel};
use super::{Among, Population};

/// The limit on live machines, unless the host sets another.
pub(super) const DEFAULT_LIMIT: usize = 1 << 24;

/// The bits of [`Slot::flags`].
const STANDING: u8 = 1;
const POLLS: u8 = 2;
const HAS_DEADLINE: u8 = 4;
const CHANGED: u8 = 8;
/// An earlier life has used the slot, perhaps for longer than what was saved of it shows.
const INHERITED: u8 = 16;
/// The slot's machine is in a store and cannot be read, so no other may have the slot.
const HELD: u8 = 32;

/// A life's first generation is below this, which leaves most of them for the slot's later use.
const FIRST_GENERATIONS: u64 = 1 << 30;
/// A life skips fewer generations than this when it first reuses an inherited slot.
const LONGEST_SKIP: u64 = 1 << 22;

/// Eight bytes more than the machine.
struct Slot<P> {
    machine: Option<P>,
    /// That of the machine that is here, or else of the next. At `u32::MAX` the slot is worn out.
    generation: u32,
    /// Where the wheel's one valid entry for this slot is. It passes on to the next machine.
    filed: Bucket,
    flags: u8,
}

impl<P> Slot<P> {
    const UNUSED: Self = Self { machine: None, generation: 0, filed: Bucket::NEVER, flags: 0 };
}

/// The live machines of one script.
struct OfScript {
    /// Only for a script that listens for some input without its key, since nothing else walks it.
    all: Option<SlotSet>,
    standing: SlotSet,
    by_state: Vec<usize>,
}

pub(super) struct Slab<P> {
    slots: Vec<Slot<P>>,
    /// After a restore, this may list slots that are in use.
    vacant: Vec<u32>,
    len: usize,
    pub limit: usize,
    /// Chooses generations, so that the ids of other lives name no machine of this one.
    pub life: u64,
    scripts: Vec<OfScript>,
    keys: Keys,
    polling: SlotSet,
    wheel: Wheel,
    /// How many machines have a deadline.
    with_deadline: usize,
    /// The slots whose machines ran, began or ended, if anyone wants to know.
    changed: Option<Vec<u32>>,
}

/// What the indexes know a machine by.
pub(super) struct Mark<L> {
    leaves: L,
    key: Option<u64>,
}

/// An id is a generation above a slot, which counts from one so that no id is zero.
#[inline(always)]
fn id_of(slot: u32, generation: u32) -> MachineId {
    let number = u64::from(generation) << 32 | (u64::from(slot) + 1);
    MachineId::new(number).expect("a slot is below u32::MAX")
}

/// The slot of an id. Each holds one machine at a time.
#[inline(always)]
pub(crate) fn slot_of(id: MachineId) -> u32 {
    (id.get() as u32).wrapping_sub(1)
}

#[inline(always)]
fn generation_of(id: MachineId) -> u32 {
    (id.get() >> 32) as u32
}

/// Nothing, for an id whose machine has ended.
#[cold]
fn stale<T>() -> Option<T> {
    None
}

impl<P: Coordinated> Slab<P> {
    pub(super) fn new() -> Self {
        let of_script = |(index, script): (usize, &&fsm_engine::Script)| OfScript {
            all: listens_without_key::<P>(index).then(SlotSet::default),
            standing: SlotSet::default(),
            by_state: vec![0; script.states.len()],
        };
        Self {
            slots: Vec::new(),
            vacant: Vec::new(),
            len: 0,
            limit: DEFAULT_LIMIT,
            life: 0,
            scripts: P::SCRIPTS.iter().enumerate().map(of_script).collect(),
            keys: Keys::default(),
            polling: SlotSet::default(),
            wheel: Wheel::default(),
            with_deadline: 0,
            changed: None,
        }
    }

    #[inline]
    pub(super) fn get(&self, id: MachineId) -> Option<&P> {
        let slot = self.slots.get(slot_of(id) as usize)?;
        slot.machine.as_ref().filter(|_| slot.generation == generation_of(id))
    }

    /// Each live machine, with its id.
    pub(super) fn iter(&self) -> impl Iterator<Item = (MachineId, &P)> {
        let slots = self.slots.iter().zip(0..);
        slots.filter_map(|(slot, index)| {
            Some((id_of(index, slot.generation), slot.machine.as_ref()?))
        })
    }

    /// How many machines of `script` are in each of its states.
    pub(super) fn by_state(&self, script: usize) -> &[usize] {
        &self.scripts[script].by_state
    }

    pub(super) fn find_key<S: Machine<Protocol = P>, K: KeyOf<S>>(
        &self,
        key: &K,
    ) -> Option<MachineId> {
        let hash = self.keys.hasher.of_key(K::SCRIPT_INDEX, key);
        self.find_where(hash, |machine| key.is_key_of(machine))
    }

    #[inline(always)]
    fn find_where(&self, hash: u64, is_it: impl Fn(&P) -> bool) -> Option<MachineId> {
        let holds = |slot: u32| self.slots[slot as usize].machine.as_ref().is_some_and(&is_it);
        self.keys.slots.find(Tag::of(hash), holds).map(|slot| self.id_at(slot))
    }

    #[inline(always)]
    fn id_at(&self, slot: u32) -> MachineId {
        id_of(slot, self.slots[slot as usize].generation)
    }

    /// Enters the key of `machine`, which belongs in `slot`, unless another machine has it.
    #[inline]
    fn claim_key(keys: &mut Keys, slots: &[Slot<P>], slot: u32, machine: &P) -> bool {
        let Some(tag) = keys.hasher.of_machine(machine).map(Tag::of) else { return true };
        let held = |slot: u32| slots[slot as usize].machine.as_ref();
        let clashes = |other| held(other).is_some_and(|other| other.has_key_of(machine));
        let is_free = keys.slots.find(tag, clashes).is_none();
        if is_free {
            keys.slots.insert(tag, slot);
        }
        is_free
    }

    /// Follows a machine that has changed its own key, and tells whether the new one was free.
    #[cold]
    fn rekey(&mut self, index: u32, old: Option<u64>) -> bool {
        if let Some(old) = old {
            self.keys.slots.remove(Tag::of(old), index);
        }
        let machine = self.slots[index as usize].machine.as_ref();
        machine.is_some_and(|machine| Self::claim_key(&mut self.keys, &self.slots, index, machine))
    }

    #[inline(always)]
    fn note_change(&mut self, index: u32) {
        if let Some(changed) = &mut self.changed {
            let flags = &mut self.slots[index as usize].flags;
            if *flags & CHANGED == 0 {
                *flags |= CHANGED;
                changed.push(index);
            }
        }
    }

    /// Readies a slot without a machine for the next.
    #[inline]
    fn vacate(&mut self, index: u32) {
        let slot = &mut self.slots[index as usize];
        slot.generation += 1;
        if slot.generation != u32::MAX {
            self.vacant.push(index);
        }
        self.note_change(index);
    }
}

impl<P: Coordinated> Population<P> for Slab<P> {
    type Mark = Mark<P::Leaves>;

    #[inline]
    fn len(&self) -> usize {
        self.len
    }

    fn is_standing(&self, id: MachineId) -> bool {
        self.slots.get(slot_of(id) as usize).is_some_and(|slot| slot.flags & STANDING != 0)
    }

    fn peek(&self, id: MachineId) -> Option<&P> {
        self.get(id)
    }

    fn rest(&mut self, id: MachineId) {
        if self.get(id).is_some() {
            self.schedule(slot_of(id), false, None);
        }
    }

    fn has_taken_a_live_key(&self, id: MachineId, mark: &Self::Mark) -> bool {
        let Some(machine) = self.get(id) else { return false };
        let new_key = self.keys.hasher.of_machine(machine).filter(|&key| Some(key) != mark.key);
        let is_other = |other: &P| !std::ptr::eq(other, machine) && other.has_key_of(machine);
        new_key.is_some_and(|key| self.find_where(key, is_other).is_some())
    }

    #[inline]
    fn reserve(&mut self) -> Option<MachineId> {
        if self.len >= self.limit {
            return None;
        }
        while let Some(index) = self.vacant.pop() {
            let slot = &mut self.slots[index as usize];
            if slot.machine.is_some() || slot.flags & HELD != 0 {
                continue;
            }
            if slot.flags & INHERITED != 0 {
                slot.flags &= !INHERITED;
                slot.generation = slot.generation.saturating_add((self.life % LONGEST_SKIP) as u32);
            }
            if slot.generation != u32::MAX {
                return Some(id_of(index, slot.generation));
            }
        }
        let index = u32::try_from(self.slots.len()).ok().filter(|&index| index != u32::MAX)?;
        let generation = (self.life % FIRST_GENERATIONS) as u32;
        self.slots.push(Slot { generation, ..Slot::UNUSED });
        Some(id_of(index, generation))
    }

    fn holder(&self, child: MachineId) -> Option<MachineId> {
        let slot = self.slots.get(slot_of(child) as usize)?;
        let id = id_of(slot_of(child), slot.generation);
        slot.machine.as_ref()?.has_child(child.tag_in(Some(id))?).then_some(id)
    }

    fn release(&mut self, id: MachineId) {
        self.vacate(slot_of(id));
    }

    #[inline]
    fn insert(&mut self, id: MachineId, machine: P, standing: bool) -> Result<(), P> {
        let index = slot_of(id);
        if !Self::claim_key(&mut self.keys, &self.slots, index, &machine) {
            return Err(machine);
        }
        let of_script = &mut self.scripts[machine.script_index()];
        machine.visit_states(|leaf| of_script.by_state[leaf] += 1);
        if let Some(all) = &mut of_script.all {
            all.insert(index);
        }
        let slot = &mut self.slots[index as usize];
        if standing {
            of_script.standing.insert(index);
            slot.flags |= STANDING;
        }
        slot.machine = Some(machine);
        self.len += 1;
        Ok(())
    }

    #[inline(always)]
    fn open(&mut self, id: MachineId) -> Option<(&mut P, Self::Mark)> {
        let slot = self.slots.get_mut(slot_of(id) as usize)?;
        // With `filter`, the machine's address would be selected by data that is still on its way
        // from memory, and the processor could not run ahead to the next input.
        if slot.generation != generation_of(id) {
            return stale();
        }
        let machine = slot.machine.as_mut()?;
        let mark = Mark { leaves: Leaves::of(machine), key: self.keys.hasher.of_machine(machine) };
        Some((machine, mark))
    }

    #[inline(always)]
    fn close(&mut self, id: MachineId, mark: Self::Mark) -> Option<P> {
        let index = slot_of(id);
        let machine = self.slots[index as usize].machine.as_ref()?;
        let (script, leaves) = (machine.script_index(), P::Leaves::of(machine));
        let (polls, deadline) = (machine.polls(), machine.next_timer());
        if self.keys.hasher.of_machine(machine) != mark.key && !self.rekey(index, mark.key) {
            return self.remove(id, mark);
        }
        let by_state = &mut self.scripts[script].by_state;
        mark.leaves.positions().for_each(|leaf| by_state[leaf] -= 1);
        leaves.positions().for_each(|leaf| by_state[leaf] += 1);
        self.schedule(index, polls, deadline);
        self.note_change(index);
        None
    }

    #[inline(always)]
    fn remove(&mut self, id: MachineId, mark: Self::Mark) -> Option<P> {
        let index = slot_of(id);
        let slot = &mut self.slots[index as usize];
        let machine = slot.machine.take()?;
        let of_script = &mut self.scripts[machine.script_index()];
        mark.leaves.positions().for_each(|leaf| of_script.by_state[leaf] -= 1);
        if let Some(all) = &mut of_script.all {
            all.remove(index);
        }
        if slot.flags & STANDING != 0 {
            of_script.standing.remove(index);
            slot.flags &= !STANDING;
        }
        if let Some(hash) = mark.key {
            self.keys.slots.remove(Tag::of(hash), index);
        }
        self.len -= 1;
        self.schedule(index, false, None);
        self.vacate(index);
        Some(machine)
    }

    #[inline(always)]
    fn find(&self, script: usize, input: &InputOf<P>) -> Option<MachineId> {
        let hash = self.keys.hasher.of_input::<P>(script, input);
        self.find_where(hash, |it| it.script_index() == script && it.has_key_in(input))
    }

    #[inline]
    fn next_of(&self, script: usize, among: Among, after: Option<MachineId>) -> Option<MachineId> {
        let of_script = &self.scripts[script];
        let set = if among == Among::All { of_script.all.as_ref()? } else { &of_script.standing };
        set.first_from(after.map_or(0, |id| slot_of(id) + 1)).map(|slot| self.id_at(slot))
    }
}
