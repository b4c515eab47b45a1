//! The futures of a machine's outstanding calls.

use core::pin::Pin;
use core::task::{self, Poll};

use fsm_engine::{Answer, Call, CallId, CallInfo, Protocol};
use pin_project_lite::pin_project;

use crate::FewCalls;
use crate::slots::{Count, Slot, Slots};

/// The futures of the calls of `P` that a [`Runner`](crate::Runner) holds, whose type has no name.
pub trait RunningCalls<P: Protocol> {
    /// Starts a call, unless it is running already.
    #[doc(hidden)]
    fn start(self: Pin<&mut Self>, info: CallInfo, call: P::Call);

    /// Drops the futures that are not `wanted`.
    #[doc(hidden)]
    fn retain(self: Pin<&mut Self>, wanted: impl Fn(CallId) -> bool);

    /// Polls each future, until one is ready.
    #[doc(hidden)]
    fn poll_answer(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Answer<P::Reply>>;
}

pin_project! {
    struct Futures<Serve, S> {
        serve: Serve,
        #[pin]
        slots: S,
        // The slot after the last that answered, so that a quick call starves no other.
        first_polled: usize,
    }
}

/// Room for as many futures of `serve` as a machine can have calls.
pub(crate) fn running_calls<P: Protocol<Call: FewCalls>, F: Future<Output = P::Reply>>(
    serve: impl Fn(CallInfo, P::Call) -> F,
) -> impl RunningCalls<P> {
    Futures {
        serve,
        slots: <<<P::Call as Call>::Most as Count>::Slots<F>>::VACANT,
        first_polled: 0,
    }
}

impl<P, F, Serve, S> RunningCalls<P> for Futures<Serve, S>
where
    P: Protocol,
    F: Future<Output = P::Reply>,
    Serve: Fn(CallInfo, P::Call) -> F,
    S: Slots<F>,
{
    fn start(self: Pin<&mut Self>, info: CallInfo, call: P::Call) {
        let mut this = self.project();
        let mut position = |id: Option<CallId>| {
            (0..S::LEN).find(|&index| {
                let slot = this.slots.as_mut().get(index);
                slot.is_some_and(|slot| Option::as_ref(&slot).map(|it| it.id) == id)
            })
        };
        if position(Some(info.id)).is_some() {
            return;
        }
        match position(None).and_then(|index| this.slots.get(index)) {
            Some(mut slot) => {
                slot.set(Some(Slot { id: info.id, future: (this.serve)(info, call) }))
            }
            None => unreachable!("there is a slot for each call that can be outstanding"),
        }
    }

    fn retain(self: Pin<&mut Self>, wanted: impl Fn(CallId) -> bool) {
        let mut slots = self.project().slots;
        for index in 0..S::LEN {
            if let Some(mut slot) = slots.as_mut().get(index)
                && Option::as_ref(&slot).is_some_and(|it| !wanted(it.id))
            {
                slot.set(None);
            }
        }
    }

    fn poll_answer(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Answer<P::Reply>> {
        let mut this = self.project();
        for index in (*this.first_polled..S::LEN).chain(0..*this.first_polled) {
            let Some(mut slot) = this.slots.as_mut().get(index) else { continue };
            let Some(running) = slot.as_mut().as_pin_mut() else { continue };
            let id = running.id;
            if let Poll::Ready(reply) = running.future().poll(task) {
                slot.set(None);
                *this.first_polled = index + 1;
                return Poll::Ready(Answer::new(id, reply));
            }
        }
        Poll::Pending
    }
}
