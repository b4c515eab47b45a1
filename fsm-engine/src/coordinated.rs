//! What a coordinator needs to know about a protocol. Generated code implements it.

use core::hash::{Hash, Hasher};

use crate::{Context, ErrorOf, InputOf, Machine, Protocol};

/// A protocol whose machines a coordinator can hold: a lone script's struct, or the enum of a
/// `Protocol:`. Scripts are numbered as in [`Protocol::SCRIPTS`].
pub trait Coordinated: Protocol + Machine<Protocol = Self> {
    /// For each script, the flags of an [`Interest`] for each kind of item.
    #[doc(hidden)]
    const INTERESTS: &'static [&'static [u8]];

    #[doc(hidden)]
    #[inline]
    fn script_index(&self) -> usize {
        0
    }

    /// What a script makes of input of this [`kind`](crate::Item::kind) that names no machine.
    #[doc(hidden)]
    #[inline(always)]
    fn interest(script: usize, kind: usize) -> Interest {
        let flags = Self::INTERESTS[script][kind];
        Interest {
            listens: flags & LISTENS != 0,
            starts: flags & STARTS != 0,
            keyed: flags & KEYED != 0,
        }
    }

    #[doc(hidden)]
    fn initiate_script(
        _script: usize,
        trigger: InputOf<Self>,
        _cx: &mut Context<Self>,
    ) -> Result<Self, ErrorOf<Self>> {
        Err(crate::engine::unhandled(trigger))
    }

    /// A copy of `event`, if all its fields are `Clone`.
    #[doc(hidden)]
    fn copy_event(event: &Self::Event) -> Option<Self::Event>;

    /// Takes out an item that waits in the queue and has not been handled.
    #[doc(hidden)]
    fn take_waiting(&mut self) -> Option<InputOf<Self>>;

    /// Feeds this machine's key to `hasher`, and tells whether it has one.
    #[doc(hidden)]
    #[inline]
    fn hash_key(&self, _hasher: &mut impl Hasher) -> bool {
        false
    }

    /// Feeds `hasher` the field of `input` that is the key of `script`, if it has that field.
    #[doc(hidden)]
    #[inline]
    fn hash_key_in(_script: usize, _input: &InputOf<Self>, _hasher: &mut impl Hasher) -> bool {
        false
    }

    /// Whether `input` carries this machine's key.
    #[doc(hidden)]
    #[inline]
    fn has_key_in(&self, _input: &InputOf<Self>) -> bool {
        false
    }

    /// Whether both are of one script and have the same key.
    #[doc(hidden)]
    #[inline]
    fn has_key_of(&self, _other: &Self) -> bool {
        false
    }
}

/// What a script makes of one kind of input that names no machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interest {
    /// Its live machines may take it.
    pub listens: bool,
    /// It is under `InitiateBy:`.
    pub starts: bool,
    /// It has the field that is the script's `Key:`.
    pub keyed: bool,
}

/// The flags of an [`Interest`] that has none.
pub const IGNORES: u8 = 0;
/// The flag for [`Interest::listens`].
pub const LISTENS: u8 = 1;
/// The flag for [`Interest::starts`].
pub const STARTS: u8 = 2;
/// The flag for [`Interest::keyed`].
pub const KEYED: u8 = 4;

/// A script whose `Key:` is of type `K`. It is no associated type, so that it may be private.
pub trait Keyed<K>: Machine {
    /// The script's position in the protocol.
    const SCRIPT_INDEX: usize;

    /// The key of `machine`, if that is of this script.
    fn key_of(machine: &Self::Protocol) -> Option<&K>;

    /// The field of `input` that has the key's name.
    fn key_in(input: &InputOf<Self::Protocol>) -> Option<&K>;

    /// `Hash::hash`. As a bound on `K`, a missing `Hash` would be an error at every use.
    fn hash(key: &K, hasher: &mut impl Hasher);

    /// [`equal`], for the same reason.
    fn equal(key: &K, other: &K) -> bool;

    /// This script's part of [`Coordinated::hash_key`].
    #[inline]
    fn hash_key_of(machine: &Self::Protocol, hasher: &mut impl Hasher) -> bool {
        Self::key_of(machine).inspect(|key| Self::hash(key, hasher)).is_some()
    }

    /// This script's part of [`Coordinated::hash_key_in`].
    #[inline]
    fn hash_key_in(input: &InputOf<Self::Protocol>, hasher: &mut impl Hasher) -> bool {
        Self::key_in(input).inspect(|key| Self::hash(key, hasher)).is_some()
    }

    /// This script's part of [`Coordinated::has_key_in`].
    #[inline]
    fn is_named_by(machine: &Self::Protocol, input: &InputOf<Self::Protocol>) -> bool {
        Self::key_of(machine).zip(Self::key_in(input)).is_some_and(|(a, b)| Self::equal(a, b))
    }

    /// This script's part of [`Coordinated::has_key_of`].
    #[inline]
    fn share_key(machine: &Self::Protocol, other: &Self::Protocol) -> bool {
        Self::key_of(machine).zip(Self::key_of(other)).is_some_and(|(a, b)| Self::equal(a, b))
    }
}

/// `==`, for a type whose every value equals itself.
#[inline]
pub fn equal<K: Eq>(key: &K, other: &K) -> bool {
    key == other
}

/// The type of the field that script `S` names under `Key:`.
pub trait KeyOf<S: Machine>: Hash {
    #[doc(hidden)]
    const SCRIPT_INDEX: usize;

    #[doc(hidden)]
    fn is_key_of(&self, machine: &S::Protocol) -> bool;
}

impl<K: Hash + Eq, S: Keyed<K>> KeyOf<S> for K {
    const SCRIPT_INDEX: usize = S::SCRIPT_INDEX;

    #[inline]
    fn is_key_of(&self, machine: &S::Protocol) -> bool {
        S::key_of(machine) == Some(self)
    }
}

/// The copy of an event from an enum without fields, which may have no variants either.
#[inline]
pub fn copy_plain<T: Copy>(event: &T) -> Option<T> {
    Some(*event)
}

/// A field of an event. `Payload(field).copy()` is its clone if its type has one, and else `None`,
/// because an inherent method whose bound fails gives way to that of [`Unique`].
pub struct Payload<'a, T>(pub &'a T);

impl<T: Clone> Payload<'_, T> {
    /// The clone.
    #[inline]
    pub fn copy(self) -> Option<T> {
        Some(self.0.clone())
    }
}

/// The `copy` of a [`Payload`] that is not `Clone`.
pub trait Unique<T>: Sized {
    /// Nothing.
    #[inline]
    fn copy(self) -> Option<T> {
        None
    }
}

impl<T> Unique<T> for Payload<'_, T> {}
