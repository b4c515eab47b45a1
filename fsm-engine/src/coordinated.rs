//! What a coordinator needs to know about a protocol. Generated code implements it.

use core::hash::Hasher;

use crate::{Context, Envelope, ErrorOf, Input, InputOf, Machine, Mail, Protocol};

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
            needs_key: flags & NEEDS_KEY != 0,
            is_broadcast: flags & BROADCAST != 0,
            computes_key: flags & COMPUTES_KEY != 0,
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

    /// Likewise, of a message that is broadcast, or from which a key is computed.
    #[doc(hidden)]
    #[inline]
    fn copy_message(_message: &Self::Message) -> Option<Self::Message> {
        None
    }

    /// One of those copies, as input.
    #[doc(hidden)]
    #[inline]
    fn copy_input(input: &InputOf<Self>) -> Option<InputOf<Self>> {
        match input {
            Input::Event(event) => Self::copy_event(event).map(Input::Event),
            Input::Message(mail) => Self::copy_message(mail.body()).map(|body| {
                Input::Message(Mail::seal(Envelope::new(mail.from(), mail.to(), body)))
            }),
            Input::Answer(_) => None,
        }
    }

    /// Takes out an item that waits in the queue and has not been handled.
    #[doc(hidden)]
    fn take_waiting(&mut self) -> Option<InputOf<Self>>;

    /// Feeds this machine's key to `hasher`, and tells whether it has one.
    #[doc(hidden)]
    #[inline]
    fn hash_key(&self, _hasher: &mut impl Hasher) -> bool {
        false
    }

    /// Feeds `hasher` the key that `input` carries for `script`, and tells whether it has one.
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

    /// Whether this machine has a key, and `input` carries another.
    #[doc(hidden)]
    #[inline]
    fn has_other_key_in(&self, _input: &InputOf<Self>) -> bool {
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
    /// Without a key or an id, it reaches none of the script's machines.
    pub needs_key: bool,
    /// It is declared `[broadcast]`.
    pub is_broadcast: bool,
    /// The key of the machine that it starts is known only once the script's code has run.
    pub computes_key: bool,
}

/// The flags of an [`Interest`] that has none.
pub const IGNORES: u8 = 0;
/// The flag for [`Interest::listens`].
pub const LISTENS: u8 = 1;
/// The flag for [`Interest::starts`].
pub const STARTS: u8 = 2;
/// The flag for [`Interest::keyed`].
pub const KEYED: u8 = 4;
/// The flag for [`Interest::needs_key`].
pub const NEEDS_KEY: u8 = 8;
/// The flag for [`Interest::is_broadcast`].
pub const BROADCAST: u8 = 16;
/// The flag for [`Interest::computes_key`].
pub const COMPUTES_KEY: u8 = 32;

/// The copy of an event from an enum without fields, which may have no variants either.
#[inline]
pub fn copy_plain<T: Copy>(event: &T) -> Option<T> {
    Some(*event)
}

/// A field of an input. `Payload(field).copy()` is its clone if its type has one, and else `None`,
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
