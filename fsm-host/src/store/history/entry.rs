//! A step as it is kept.
//!
//! An entry is the time and the machine's id, as little-endian `u64`s, and then each other field of
//! [`Entry`] as a MessagePack run of bytes. A field that is absent is empty.

use std::hash::Hasher;

use fsm_engine::MachineId;
use rmp::encode::write_bin;
use siphasher::sip::SipHasher13;

use super::{Act, Item, Step};
use crate::store::catalog::{self, Catalog};
use crate::store::{Record, Timestamp, packed};

#[derive(Clone, Copy)]
pub(in crate::store) struct Entry<'a> {
    pub time: Timestamp,
    pub machine: MachineId,
    pub script: &'a [u8],
    pub key: &'a [u8],
    /// Texts, end to end.
    pub states: &'a [u8],
    pub input_id: &'a [u8],
    pub input: &'a [u8],
    /// [`Act`]s, end to end, with their fields by position.
    pub acts: &'a [u8],
    /// Items, end to end.
    pub outputs: &'a [u8],
    /// A machine that has ended, under the name of its script.
    pub remains: &'a [u8],
}

/// What a key is found by, given its text. It is the same in every store.
pub(in crate::store) fn key_digest(text: &str) -> u64 {
    let mut hasher = SipHasher13::new();
    hasher.write(text.as_bytes());
    hasher.finish()
}

/// Gives all of these entries their time.
pub(in crate::store) fn stamp(mut entries: &mut [u8], time: Timestamp) {
    let first_len = |entries: &[u8]| Some(Entry::all(entries).next()??.1.len());
    while let Some(len) = first_len(entries) {
        entries[..8].copy_from_slice(&time.unix_millis().to_le_bytes());
        entries = &mut entries[len..];
    }
}

impl<'a> Entry<'a> {
    pub fn write(&self, to: &mut Vec<u8>) {
        to.extend(
            [self.time.unix_millis(), self.machine.get()].map(u64::to_le_bytes).as_flattened(),
        );
        let Self { script, key, states, input_id, input, acts, outputs, remains, .. } = *self;
        for field in [script, key, states, input_id, input, acts, outputs, remains] {
            write_bin(to, field).expect("a vector takes any write");
        }
    }

    /// The entries that `bytes` holds end to end, each with its own bytes. One that cannot be read
    /// is `None`, and the last.
    pub fn all(mut bytes: &'a [u8]) -> impl Iterator<Item = Option<(Self, &'a [u8])>> {
        std::iter::from_fn(move || {
            let whole = Some(bytes).filter(|it| !it.is_empty())?;
            let entry = Self::take(&mut bytes).map(|it| (it, &whole[..whole.len() - bytes.len()]));
            if entry.is_none() {
                bytes = &[];
            }
            Some(entry)
        })
    }

    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let mut number = || bytes.split_off(..8)?.try_into().ok().map(u64::from_le_bytes);
        let (time, machine) = (Timestamp::from_unix_millis(number()?), MachineId::new(number()?)?);
        let mut field = || packed::take_bytes(bytes);
        Some(Self {
            time,
            machine,
            script: field()?,
            key: field()?,
            states: field()?,
            input_id: field()?,
            input: field()?,
            acts: field()?,
            outputs: field()?,
            remains: field()?,
        })
    }

    pub fn key_digest(&self) -> Option<u64> {
        Some(key_digest(&tree(self.key)?.text()))
    }

    /// Hides what has been marked as secret since the entry was written.
    pub fn to_step(self, catalog: &Catalog) -> Option<Step> {
        let shown = |field: &[u8]| field.first().and_then(|_| catalog.show(field));
        let input = shown(self.input).and_then(|input| Item::input(input, self.input_id));
        let acts = packed::values(self.acts).map(|act| rmp_serde::from_slice::<Act>(act).ok());
        let outputs = packed::values(self.outputs).filter_map(|it| Item::output(shown(it)?));
        let remains = shown(self.remains).and_then(|machine| machine.into_variant()?.1);
        Some(Step {
            time: self.time,
            machine: self.machine,
            script: catalog.script_name(str::from_utf8(self.script).ok()?).into(),
            key: tree(self.key),
            input,
            acts: acts.collect::<Option<_>>()?,
            outputs: outputs.collect(),
            states: packed::values(self.states).filter_map(packed::text).map(Into::into).collect(),
            variables: remains.as_ref().map(catalog::variables),
        })
    }
}

fn tree(field: &[u8]) -> Option<Record> {
    field.first().and_then(|_| Record::from_bytes(field).ok())
}
