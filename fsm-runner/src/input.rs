//! A runner's stream of input.

use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{self, Poll};

use futures_core::Stream;

/// The input of a runner from [`Runner::new`](crate::Runner::new): nothing, and no end.
pub struct NoInput<T>(PhantomData<fn() -> T>);

impl<T> Stream for NoInput<T> {
    type Item = T;

    fn poll_next(self: Pin<&mut Self>, _: &mut task::Context<'_>) -> Poll<Option<T>> {
        Poll::Pending
    }
}

impl<T> NoInput<T> {
    pub(crate) const fn new() -> Self {
        Self(PhantomData)
    }
}

/// The next item of a stream, which is dropped when it ends.
pub(crate) fn poll_input<I: Stream>(
    mut input: Pin<&mut Option<I>>,
    task: &mut task::Context<'_>,
) -> Poll<I::Item> {
    let Some(stream) = input.as_mut().as_pin_mut() else { return Poll::Pending };
    let Some(item) = task::ready!(stream.poll_next(task)) else {
        input.set(None);
        return Poll::Pending;
    };
    Poll::Ready(item)
}
