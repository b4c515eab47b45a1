//! The states that a machine entered before its last move, and is still in.
//!
//! They follow its record, each as a MessagePack pair of the state's name and its time.

use super::catalog::ScriptInfo;
use super::packed;
use crate::coordinator::{Since, Stay};

pub(super) fn write(stays: &[Stay], states: &[&str], to: &mut Vec<u8>) {
    for &(state, since) in stays {
        rmp_serde::encode::write(to, &(states[state], since.0)).expect("a vector takes any write");
    }
}

/// All that follows the record in the bytes of a slot.
pub(super) fn saved(slot: &[u8]) -> &[u8] {
    packed::values(slot).next().map_or(&[], |record| &slot[record.len()..])
}

/// Those in the bytes of a slot, as far as `script` still has their states.
pub(super) fn read(slot: &[u8], script: &ScriptInfo) -> Vec<Stay> {
    if script.parents.iter().all(Option::is_none) {
        return Vec::new();
    }
    let stay = |pair| {
        let (state, since): (&str, u64) = rmp_serde::from_slice(pair).ok()?;
        Some((script.position(state)?, Since(since)))
    };
    packed::values(saved(slot)).filter_map(stay).collect()
}
