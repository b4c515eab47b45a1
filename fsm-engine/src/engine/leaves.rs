//! A machine's active leaves, apart from the machine.

use core::fmt;
use core::hash::Hash;

use super::{Active, State};
use crate::Machine;

/// The iterator that `states` returns: the active leaves, in the order written. `S` is the script's
/// enum of states.
#[derive(Clone)]
pub struct States<S: State> {
    active: S::Active,
    slot: usize,
}

impl<S: State> States<S> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn of(active: S::Active) -> Self {
        Self { active, slot: 0 }
    }
}

impl<S: State> Iterator for States<S> {
    type Item = S;

    #[inline]
    fn next(&mut self) -> Option<S> {
        let slot = (self.slot..S::Active::SLOTS).find(|&slot| self.active.is_leaf(slot))?;
        self.slot = slot + 1;
        Some(self.active.slots()[slot])
    }
}

impl<S: State + fmt::Debug> fmt::Debug for States<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// The positions of a machine's active leaves, for a host to keep while the machine changes.
pub trait Leaves: Copy + Eq + Hash + Send + Sync + Unpin + 'static {
    /// Those of `machine`.
    fn of(machine: &impl Machine<Leaves = Self>) -> Self;

    /// In order.
    fn positions(self) -> impl Iterator<Item = usize>;
}

/// No script has this many states.
const NONE: u16 = u16::MAX;

impl<const N: usize> Leaves for [u16; N] {
    #[inline(always)]
    fn of(machine: &impl Machine<Leaves = Self>) -> Self {
        let (mut leaves, mut count) = ([NONE; N], 0);
        machine.visit_states(|leaf| {
            leaves[count] = leaf as u16;
            count += 1;
        });
        leaves
    }

    #[inline(always)]
    fn positions(self) -> impl Iterator<Item = usize> {
        self.into_iter().take_while(|&leaf| N == 1 || leaf != NONE).map(usize::from)
    }
}
