//! A fixed number of places for futures that must not move.
//!
//! Safe Rust cannot reach the elements of a pinned array, so the places are a chain of fields.

use core::pin::Pin;

use fsm_engine::__private::AtMost;
use fsm_engine::{Call, CallId};
use pin_project_lite::pin_project;

/// The enum of calls of a protocol whose machines have at most 32 outstanding, as the compiler
/// counts them or as `Capacity: [calls = n]` says. A [`Runner`](crate::Runner) needs that.
pub trait FewCalls: Call<Most: Count> {}

impl<C: Call<Most: Count>> FewCalls for C {}

pin_project! {
    /// The future of one call.
    pub struct Slot<F> {
        pub id: CallId,
        #[pin]
        pub future: F,
    }
}

impl<F> Slot<F> {
    pub(crate) fn future(self: Pin<&mut Self>) -> Pin<&mut F> {
        self.project().future
    }
}

/// Places for futures `F`.
pub trait Slots<F> {
    const LEN: usize;
    const VACANT: Self;

    /// The place at `index`, unless that is past the last.
    fn get(self: Pin<&mut Self>, index: usize) -> Option<Pin<&mut Option<Slot<F>>>>;
}

impl<F> Slots<F> for () {
    const LEN: usize = 0;
    const VACANT: Self = ();

    fn get(self: Pin<&mut Self>, _: usize) -> Option<Pin<&mut Option<Slot<F>>>> {
        None
    }
}

pin_project! {
    pub struct Chain<F, Rest> {
        #[pin]
        first: Option<Slot<F>>,
        #[pin]
        rest: Rest,
    }
}

impl<F, Rest: Slots<F>> Slots<F> for Chain<F, Rest> {
    const LEN: usize = 1 + Rest::LEN;
    const VACANT: Self = Self { first: None, rest: Rest::VACANT };

    #[inline]
    fn get(self: Pin<&mut Self>, index: usize) -> Option<Pin<&mut Option<Slot<F>>>> {
        let this = self.project();
        match index.checked_sub(1) {
            None => Some(this.first),
            Some(index) => this.rest.get(index),
        }
    }
}

/// A bound on calls for which there is a chain.
#[diagnostic::on_unimplemented(
    message = "a `Runner` has room for at most 32 calls at once, and this script may have more",
    note = "bound them in the script: `Capacity: [calls = 4]`"
)]
pub trait Count {
    type Slots<F>: Slots<F>;
}

impl Count for AtMost<0> {
    type Slots<F> = ();
}

macro_rules! counts {
    ($($count:literal)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Count for AtMost<$count> {
            type Slots<F> = Chain<F, <AtMost<{ $count - 1 }> as Count>::Slots<F>>;
        }
    )*};
}

counts!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
