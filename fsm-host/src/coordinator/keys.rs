//! Hashing keys, to find their slots. The keys themselves stay in the machines.

use std::hash::{BuildHasher, Hash, Hasher};

use fsm_engine::{Coordinated, InputOf};
use hashbrown::DefaultHashBuilder;

use super::key_table::KeyTable;

#[derive(Default)]
pub(super) struct Keys {
    pub slots: KeyTable,
    pub hasher: KeyHasher,
}

/// Seeded at random, since keys come from outside. Each script has keys of its own.
#[derive(Default)]
pub(super) struct KeyHasher(DefaultHashBuilder);

impl KeyHasher {
    #[inline]
    fn for_script(&self, script: usize) -> impl Hasher {
        let mut hasher = self.0.build_hasher();
        hasher.write_u32(script as u32);
        hasher
    }

    /// The hash of the machine's key, if it has one.
    #[inline]
    pub fn of_machine<P: Coordinated>(&self, machine: &P) -> Option<u64> {
        let mut hasher = self.for_script(machine.script_index());
        machine.hash_key(&mut hasher).then(|| hasher.finish())
    }

    #[inline]
    pub fn of_input<P: Coordinated>(&self, script: usize, input: &InputOf<P>) -> u64 {
        let mut hasher = self.for_script(script);
        P::hash_key_in(script, input, &mut hasher);
        hasher.finish()
    }

    #[inline]
    pub fn of_key(&self, script: usize, key: &impl Hash) -> u64 {
        let mut hasher = self.for_script(script);
        key.hash(&mut hasher);
        hasher.finish()
    }
}

/// Whether `input` has the field that is the key of `script`, and that is not `None`.
#[inline(always)]
pub(super) fn carries_key<P: Coordinated>(script: usize, input: &InputOf<P>) -> bool {
    P::hash_key_in(script, input, &mut Discard)
}

/// A hasher that the optimiser removes.
struct Discard;

impl Hasher for Discard {
    #[inline(always)]
    fn write(&mut self, _: &[u8]) {}

    fn finish(&self) -> u64 {
        0
    }
}
