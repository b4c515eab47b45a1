//! Async work that a state asks of its host: its id, its answer, and who serves it.

use core::fmt;
use core::hash::Hash;

use crate::engine::{AtMost, Bound};
use crate::{Item, MachineId, Protocol};

/// Names one call. No two calls of a machine, or of the machines of one context, have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CallId {
    /// Drawn at random for each context, or 0 without the feature `std`, unless it is
    /// [set](crate::Context::set_call_origin).
    pub origin: u64,
    /// Counts up from 1.
    pub number: u64,
}

impl CallId {
    /// What a new context counts on from.
    pub(crate) fn before_the_first() -> Self {
        #[cfg(feature = "std")]
        let origin = core::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
        #[cfg(not(feature = "std"))]
        let origin = 0;
        Self { origin, number: 0 }
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{}", self.origin, self.number)
    }
}

/// What a service is told about a call, beside its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CallInfo {
    /// The id with which the answer goes back. A repeat has the same.
    pub id: CallId,
    /// The machine that asks, if it has an id.
    pub machine: Option<MachineId>,
    /// Whether the call may have been made before, so that its work may be done already.
    pub is_repeat: bool,
}

impl CallInfo {
    /// For calling a service without a machine, as its tests do.
    pub const fn new(id: CallId, machine: Option<MachineId>, is_repeat: bool) -> Self {
        Self { id, machine, is_repeat }
    }
}

/// What a call gave, on its way back to the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Answer<R: Reply> {
    /// The call's [`CallId`].
    pub id: R::Id,
    /// What the service returned.
    pub reply: R,
}

impl<R: Reply> Answer<R> {
    /// The answer to the call `id`.
    #[inline]
    pub fn new(id: CallId, reply: R) -> Self {
        Self { id: IfCalls::certain(id), reply }
    }
}

/// The enum of a protocol's `call:` declarations, with their arguments.
pub trait Call: Item + Clone {
    /// [`CallInfo`]. Code that is generic over protocols gets that with `into`.
    type Info: IfCalls<CallInfo>;
    /// The most that one machine can have outstanding.
    #[doc(hidden)]
    type Most: Bound;

    /// Whether it is declared `[settle]`, so that leaving its state does not cancel it.
    fn settles(&self) -> bool;
}

/// The enum of what a protocol's calls return. Each variant has the name and kind of its call.
pub trait Reply: Item {
    /// [`CallId`]. Code that is generic over protocols gets that with `into`.
    type Id: IfCalls<CallId>;
}

/// Stands for the calls, replies and ids of a protocol that has none. It has no values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum NoCall {}

impl Item for NoCall {
    #[inline(always)]
    fn name(&self) -> &'static str {
        match *self {}
    }

    #[inline(always)]
    fn kind(&self) -> usize {
        match *self {}
    }
}

impl Call for NoCall {
    type Info = Self;
    type Most = AtMost<0>;

    fn settles(&self) -> bool {
        match *self {}
    }
}

impl Reply for NoCall {
    type Id = Self;
}

/// `T` in a protocol with calls, and [`NoCall`] in any other.
///
/// A variant that cannot exist still takes up bytes unless all its fields are empty, so those of
/// [`Input`](crate::Input) and [`Output`](crate::Output) are of such types.
pub trait IfCalls<T>:
    Into<T> + Copy + fmt::Debug + Eq + Hash + Send + Sync + Unpin + 'static
{
    /// Whether this is `T`.
    #[doc(hidden)]
    const EXISTS: bool;

    /// `value`, for a caller that holds a call or a reply, and so knows that there are calls.
    #[doc(hidden)]
    fn certain(value: T) -> Self;
}

macro_rules! if_calls {
    ($($ty:ty),*) => {$(
        impl IfCalls<$ty> for $ty {
            const EXISTS: bool = true;

            #[inline(always)]
            fn certain(value: $ty) -> Self {
                value
            }
        }

        impl IfCalls<$ty> for NoCall {
            const EXISTS: bool = false;

            fn certain(_: $ty) -> Self {
                unreachable!("the protocol has no calls")
            }
        }

        impl From<NoCall> for $ty {
            #[inline(always)]
            fn from(none: NoCall) -> Self {
                match none {}
            }
        }
    )*};
}

if_calls!(CallId, CallInfo);

/// The type of the ids of protocol `P`'s calls.
pub(crate) type IdOf<P> = <<P as Protocol>::Reply as Reply>::Id;

/// Whether protocol `P` declares any calls.
#[inline(always)]
pub(crate) const fn has_calls<P: Protocol>() -> bool {
    IdOf::<P>::EXISTS
}

/// Both bridges from a host, which knows no script, to a script's generated trait of calls.
macro_rules! served_by {
    ($(#[$doc:meta])* $name:ident $(+ $send:ident)?, $note:literal) => {
        $(#[$doc])*
        #[diagnostic::on_unimplemented(
            message = "`{S}` does not serve the calls of `{Self}`",
            note = $note
        )]
        pub trait $name<S>: Protocol {
            /// Runs the method of `service` that `call` names.
            fn serve(
                service: &S,
                info: CallInfo,
                call: Self::Call,
            ) -> impl Future<Output = Self::Reply> $(+ $send)?;
        }

        impl<P: Protocol<Call = NoCall, Reply = NoCall>> $name<()> for P {
            fn serve(_: &(), _: CallInfo, call: NoCall) -> impl Future<Output = NoCall> $(+ $send)? {
                core::future::ready(call)
            }
        }
    };
}

served_by!(
    /// A protocol whose calls `S` serves, on any thread: `S` implements its generated trait, such
    /// as `OrderCalls`. `()` serves a protocol without calls.
    ServedBy + Send,
    "implement the protocol's trait of calls, such as `OrderCalls` for `Order`"
);
served_by!(
    /// As [`ServedBy`], for futures that stay on one thread: `S` implements a trait such as
    /// `LocalOrderCalls`.
    LocallyServedBy,
    "implement the protocol's trait of calls, such as `LocalOrderCalls` for `Order`"
);
