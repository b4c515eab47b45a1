//! The loop itself.

use core::future::poll_fn;
use core::pin::Pin;
use core::task::{self, Poll};
use core::time::Duration;

use fsm_engine::{
    Cause, Context, Error, ErrorOf, Host, Input, InputOf, LocallyServedBy, Machine, Output,
    OutputOf, Protocol,
};
use futures_core::Stream;
use pin_project_lite::pin_project;

use crate::alarm::Alarm;
use crate::input::poll_input;
use crate::running::running_calls;
use crate::stepper::Stepper;
use crate::turns::{Source, Turns};
use crate::{Clock, FewCalls, NoInput, RunningCalls};

type NoInputOf<M> = NoInput<InputOf<<M as Machine>::Protocol>>;

pin_project! {
    /// Runs one machine: gives it input, fires its timers, runs its calls side by side, and yields
    /// its output.
    ///
    /// Pin it, and await [`next`](Self::next) in a loop; it is a [`Stream`] too. The machine and
    /// its calls make progress only during that wait.
    ///
    /// It borrows the machine and the context, which keep all that matters. Dropping it drops the
    /// futures of the running calls, and the next runner makes those calls again, with
    /// [`is_repeat`](fsm_engine::CallInfo::is_repeat) set.
    #[must_use = "a runner does nothing until `next` is awaited"]
    pub struct Runner<'a, M: Machine, H: Host<M::Protocol>, K: Clock, R, I> {
        stepper: Stepper<'a, M, H>,
        turns: Turns,
        #[pin]
        alarm: Alarm<K>,
        #[pin]
        running: R,
        // `None` once it has ended.
        #[pin]
        input: Option<I>,
    }

    impl<M: Machine, H: Host<M::Protocol>, K: Clock, R, I> PinnedDrop for Runner<'_, M, H, K, R, I> {
        // So that the time spent waiting counts, even if the next runner has a new clock.
        fn drop(this: Pin<&mut Self>) {
            let this = this.project();
            this.stepper.host.context().set_now(this.alarm.now());
        }
    }
}

impl<'a, M: Machine, H: Host<M::Protocol>, K: Clock> Runner<'a, M, H, K, (), ()> {
    /// A runner for `machine`, which must be the only one in `cx`.
    ///
    /// `service` runs its calls: it implements the generated trait, such as `LocalOrderCalls`, or
    /// is `&()` if there are none. Input comes through [`handle`](Self::handle).
    ///
    /// The context takes the time of `clock`, or goes on from its own if that is later.
    pub fn new<S>(
        machine: &'a mut M,
        cx: &'a mut H,
        clock: K,
        service: &'a S,
    ) -> Runner<'a, M, H, K, impl RunningCalls<M::Protocol>, NoInputOf<M>>
    where
        M::Protocol: LocallyServedBy<S, Call: FewCalls>,
    {
        Self::with_input(machine, cx, clock, service, NoInput::new())
    }

    /// As [`new`](Self::new), with a stream of events or other input. An item is taken only when
    /// the machine is about to handle it.
    pub fn with_input<S, I>(
        machine: &'a mut M,
        cx: &'a mut H,
        clock: K,
        service: &'a S,
        input: I,
    ) -> Runner<'a, M, H, K, impl RunningCalls<M::Protocol>, I>
    where
        M::Protocol: LocallyServedBy<S, Call: FewCalls>,
        I: Stream<Item: Into<InputOf<M::Protocol>>>,
    {
        Runner {
            alarm: Alarm::new(clock, cx.context().now()),
            stepper: Stepper::new(machine, cx),
            turns: Turns::new(),
            running: running_calls(move |info, call| M::Protocol::serve(service, info, call)),
            input: Some(input),
        }
    }
}

impl<M, H, K, R, I> Runner<'_, M, H, K, R, I>
where
    M: Machine,
    H: Host<M::Protocol>,
    K: Clock,
    R: RunningCalls<M::Protocol>,
    I: Stream<Item: Into<InputOf<M::Protocol>>>,
{
    /// How often to pulse while [`Machine::polls`] is true and no state changes. It is 10 ms
    /// unless this says otherwise.
    pub fn poll_interval(mut self, interval: Duration) -> Self {
        self.stepper.poll_interval = interval;
        self
    }

    /// Runs the machine until it has output, which is never a `Call` or a `Cancel`. Input that no
    /// rule took comes as [`Output::Returned`], and any other error as [`Output::Failed`].
    ///
    /// It gives `None` once the machine has finished, or when the input has ended and no timer,
    /// call or condition is left to wait for.
    ///
    /// Dropping this future, as `select!` does, loses nothing and cancels no call.
    pub async fn next(self: &mut Pin<&mut Self>) -> Option<OutputOf<M::Protocol>> {
        poll_fn(|task| self.as_mut().poll_next(task)).await
    }

    /// Gives the machine input now. Its output comes from [`next`](Self::next).
    ///
    /// # Errors
    ///
    /// As the generated `handle_event`.
    pub fn handle(
        self: &mut Pin<&mut Self>,
        input: impl Into<InputOf<M::Protocol>>,
    ) -> Result<(), ErrorOf<M::Protocol>> {
        self.as_mut().step(Some(input.into()))
    }

    /// The machine.
    pub fn machine(&self) -> &M {
        self.stepper.machine
    }

    /// The shared variables.
    pub fn shared<'s>(self: &'s mut Pin<&mut Self>) -> &'s mut <M::Protocol as Protocol>::Shared {
        let cx: &mut Context<_> = self.as_mut().project().stepper.host.context();
        &mut cx.shared
    }

    fn step(
        self: Pin<&mut Self>,
        input: Option<InputOf<M::Protocol>>,
    ) -> Result<(), ErrorOf<M::Protocol>> {
        let this = self.project();
        let outcome = this.stepper.step(this.alarm.now(), input);
        // By the machine's own list, which is right even if a `Cancel` found the outbox full.
        this.running.retain(|id| this.stepper.awaits(id));
        outcome
    }

    /// Empties the outbox as far as the next item that is for the user, and starts the calls.
    fn next_output(self: Pin<&mut Self>) -> Option<OutputOf<M::Protocol>> {
        let mut this = self.project();
        loop {
            match this.stepper.host.context().next_output()? {
                Output::Call { info, call } if this.stepper.awaits(info.into().id) => {
                    this.running.as_mut().start(info.into(), call);
                }
                Output::Call { .. } | Output::Cancel(_) => {}
                output => return Some(output),
            }
        }
    }

    /// Asks each source in turn. It is ready with input, or with `None` if a pulse is due.
    fn poll_sources(
        self: Pin<&mut Self>,
        task: &mut task::Context<'_>,
    ) -> Poll<Option<InputOf<M::Protocol>>> {
        let mut this = self.project();
        if let Some(answer) = this.stepper.take_held_answer() {
            return Poll::Ready(Some(answer));
        }
        let pulse = this.stepper.next_pulse();
        for _ in 0..Turns::ROUND {
            let found = match this.turns.next_source() {
                Source::Time if pulse.is_some_and(|due| due <= this.alarm.now()) => {
                    Poll::Ready(None)
                }
                Source::Time => Poll::Pending,
                Source::Answers => {
                    this.running.as_mut().poll_answer(task).map(|it| Some(Input::Answer(it)))
                }
                Source::Input => poll_input(this.input.as_mut(), task).map(|it| Some(it.into())),
            };
            if found.is_ready() {
                return found;
            }
        }
        this.alarm.poll_until(pulse, task).map(|()| None)
    }

    /// Whether nothing is left that could make the machine step.
    fn is_idle_for_good(self: Pin<&mut Self>) -> bool {
        let this = self.project();
        this.input.is_none()
            && this.stepper.next_pulse().is_none()
            && this.stepper.count_calls(|_| true) == 0
    }
}

impl<M, H, K, R, I> Stream for Runner<'_, M, H, K, R, I>
where
    M: Machine,
    H: Host<M::Protocol>,
    K: Clock,
    R: RunningCalls<M::Protocol>,
    I: Stream<Item: Into<InputOf<M::Protocol>>>,
{
    type Item = OutputOf<M::Protocol>;

    fn poll_next(
        mut self: Pin<&mut Self>,
        task: &mut task::Context<'_>,
    ) -> Poll<Option<Self::Item>> {
        loop {
            if let Some(output) = self.as_mut().next_output() {
                return Poll::Ready(Some(output));
            }
            // A finished machine polls while it has queued input to hand back.
            if self.machine().final_state() && !self.machine().polls() {
                return Poll::Ready(None);
            }
            if self.as_mut().project().turns.must_yield() {
                task.waker().wake_by_ref();
                return Poll::Pending;
            }
            let Poll::Ready(input) = self.as_mut().poll_sources(task) else {
                self.as_mut().project().turns.rest();
                return if self.is_idle_for_good() { Poll::Ready(None) } else { Poll::Pending };
            };
            match self.as_mut().step(input) {
                Ok(()) => {}
                Err(Error { cause: Cause::Returned(reason), item: Some(item) }) => {
                    return Poll::Ready(Some(Output::Returned { item, reason }));
                }
                Err(error) => return Poll::Ready(Some(Output::Failed(error))),
            }
        }
    }
}
