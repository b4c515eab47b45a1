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

    /// The hash of the machine's key, if its script has one.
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
