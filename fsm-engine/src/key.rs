//! A script's `Key:`, in its machines and in input. Either may hold it in an `Option`.

use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::ops::Deref;

use crate::{InputOf, Machine};

/// A script whose `Key:` is of type `K`. It is no associated type, so that it may be private.
pub trait Keyed<K>: Machine {
    /// The script's position in the protocol.
    const SCRIPT_INDEX: usize;

    /// The key of `machine`, if that is of this script and its key is not `None`.
    fn key_of(machine: &Self::Protocol) -> Option<&K>;

    /// Its own key, unless that is `None`.
    fn key(&self) -> Option<&K>;

    /// The field of `input` that has the key's name, unless that is `None`.
    fn key_in(input: &InputOf<Self::Protocol>) -> Option<impl Names<K>>;

    /// `Hash::hash`. As a bound on `K`, a missing `Hash` would be an error at every use.
    fn hash(key: &K, hasher: &mut impl Hasher);

    /// [`equal`], for the same reason.
    fn equal(key: &K, other: &K) -> bool;

    /// As `Child::hash_key`.
    #[inline]
    fn hash_own_key(&self, hasher: &mut impl Hasher) -> bool {
        self.key().inspect(|key| Self::hash(key, hasher)).is_some()
    }

    /// As `Child::has_key_in`.
    #[inline]
    fn is_named_by(&self, input: &InputOf<Self::Protocol>) -> bool {
        Self::key_in(input).zip(self.key()).is_some_and(|(named, key)| named.names::<Self>(key))
    }

    /// As `Child::has_key_of`.
    #[inline]
    fn has_key_like(&self, other: &Self) -> bool {
        self.key().zip(other.key()).is_some_and(|(a, b)| Self::equal(a, b))
    }

    /// This script's part of `Coordinated::hash_key`.
    #[inline]
    fn hash_key_of(machine: &Self::Protocol, hasher: &mut impl Hasher) -> bool {
        Self::key_of(machine).inspect(|key| Self::hash(key, hasher)).is_some()
    }

    /// This script's part of `Coordinated::hash_key_in`.
    #[inline]
    fn hash_key_in(input: &InputOf<Self::Protocol>, hasher: &mut impl Hasher) -> bool {
        Self::key_in(input).inspect(|key| key.feed::<Self>(hasher)).is_some()
    }

    /// Whether `input` carries the key of `machine`; `None` unless both have one.
    #[inline]
    fn agree(machine: &Self::Protocol, input: &InputOf<Self::Protocol>) -> Option<bool> {
        Some(Self::key_in(input)?.names::<Self>(Self::key_of(machine)?))
    }

    /// This script's part of `Coordinated::has_key_of`.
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

/// A key that is borrowed from input, for script `S`.
pub trait Names<K> {
    /// Hashes it as the `K` that it names.
    fn feed<S: Keyed<K> + ?Sized>(&self, hasher: &mut impl Hasher);

    /// Whether it is `key`.
    fn names<S: Keyed<K> + ?Sized>(&self, key: &K) -> bool;
}

impl<K> Names<K> for &K {
    #[inline]
    fn feed<S: Keyed<K> + ?Sized>(&self, hasher: &mut impl Hasher) {
        S::hash(self, hasher);
    }

    #[inline]
    fn names<S: Keyed<K> + ?Sized>(&self, key: &K) -> bool {
        S::equal(self, key)
    }
}

impl<T: Hash + Eq> Names<Option<T>> for Option<&T> {
    #[inline]
    fn feed<S: Keyed<Option<T>> + ?Sized>(&self, hasher: &mut impl Hasher) {
        self.hash(hasher);
    }

    #[inline]
    fn names<S: Keyed<Option<T>> + ?Sized>(&self, key: &Option<T>) -> bool {
        *self == key.as_ref()
    }
}

/// The type of a field that holds a key. Its methods are those for an `Option` if `T` is one,
/// under any alias, and else those of the `PlainKey` to which it dereferences.
pub struct KeyType<T>(PlainKey<T>);

/// The methods of a [`KeyType`] that is no `Option`.
pub struct PlainKey<T>(PhantomData<T>);

impl<T> KeyType<T> {
    /// The one value.
    pub const THIS: Self = Self(PlainKey(PhantomData));

    /// That of `field`.
    #[inline]
    pub fn of(_field: &T) -> Self {
        Self::THIS
    }
}

impl<T> Deref for KeyType<T> {
    type Target = PlainKey<T>;

    #[inline]
    fn deref(&self) -> &PlainKey<T> {
        &self.0
    }
}

impl<T> KeyType<Option<T>> {
    /// What is in `field`.
    #[inline]
    pub fn value<'a>(&self, field: &'a Option<T>) -> Option<&'a T> {
        field.as_ref()
    }

    /// What [`Names`] the key of this type that has `value` in it.
    #[inline]
    pub fn named<'a>(&self, value: Option<&'a T>) -> Option<Option<&'a T>> {
        value.map(Some)
    }
}

impl<T> PlainKey<T> {
    /// `field` itself.
    #[inline]
    pub fn value<'a>(&self, field: &'a T) -> Option<&'a T> {
        Some(field)
    }

    /// `value` itself.
    #[inline]
    pub fn named<'a>(&self, value: Option<&'a T>) -> Option<&'a T> {
        value
    }
}
