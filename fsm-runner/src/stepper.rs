//! A machine and its context, and when it next needs a pulse. Nothing here waits.

use core::time::Duration;

use fsm_engine::__private::{Leaves, hosting};
use fsm_engine::{CallId, Cause, Delivery, Error, ErrorOf, Host, Input, InputOf, Machine, Time};

/// How often a machine that polls is pulsed, as under the driver.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub(crate) struct Stepper<'a, M: Machine, H> {
    pub machine: &'a mut M,
    pub host: &'a mut H,
    pub poll_interval: Duration,
    /// Whether the last step may have left work that needs no waiting for.
    is_eager: bool,
    /// The least pause between polls, which doubles while they fail in one state.
    backoff: Duration,
    /// An answer that found the outbox full. Its call is still outstanding, so it may be dropped.
    held_answer: Option<InputOf<M::Protocol>>,
}

impl<'a, M: Machine, H: Host<M::Protocol>> Stepper<'a, M, H> {
    pub fn new(machine: &'a mut M, host: &'a mut H) -> Self {
        machine.repeat_calls();
        Self {
            machine,
            host,
            poll_interval: POLL_INTERVAL,
            is_eager: true,
            backoff: Duration::ZERO,
            held_answer: None,
        }
    }

    /// When to pulse, if nothing else happens first.
    pub fn next_pulse(&mut self) -> Option<Time> {
        let pause =
            if self.is_eager { Duration::ZERO } else { self.poll_interval.max(self.backoff) };
        let poll = self.machine.polls().then(|| self.host.context().now() + pause);
        poll.into_iter().chain(self.machine.next_timer()).min()
    }

    pub fn take_held_answer(&mut self) -> Option<InputOf<M::Protocol>> {
        self.held_answer.take()
    }

    /// Hands the machine `input` at the time `now`, or only pulses it.
    pub fn step(
        &mut self,
        now: Time,
        input: Option<InputOf<M::Protocol>>,
    ) -> Result<(), ErrorOf<M::Protocol>> {
        self.host.context().set_now(now);
        let (state, had_input) = (M::Leaves::of(self.machine), input.is_some());
        let outcome = match input {
            Some(input) => self.machine.handle(input, Delivery::Addressed, self.host),
            None => self.machine.pulse(self.host),
        };
        let cx = self.host.context();
        let lacked_room =
            cx.room() == 0 || matches!(outcome, Err(Error { cause: Cause::NoRoom, .. }));
        let draining_helps = lacked_room && hosting::has_output(cx);
        let has_moved = state != M::Leaves::of(self.machine);
        self.is_eager = had_input || draining_helps || has_moved;
        if has_moved || (outcome.is_ok() && !had_input) {
            self.backoff = Duration::ZERO;
        } else if !self.is_eager {
            self.backoff = hosting::longer_pause(self.backoff);
        }
        match outcome {
            Err(Error { cause: Cause::NoRoom, item: None }) if draining_helps => Ok(()),
            Err(Error { cause: Cause::NoRoom, item: answer @ Some(Input::Answer(_)) })
                if draining_helps && self.held_answer.is_none() =>
            {
                self.held_answer = answer;
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Whether the machine still wants an answer to the call `id`.
    pub fn awaits(&self, id: CallId) -> bool {
        self.count_calls(|outstanding| outstanding == id) > 0
    }

    pub fn count_calls(&self, counts: impl Fn(CallId) -> bool) -> usize {
        let mut count = 0;
        self.machine.calls(|id, _| count += usize::from(counts(id)));
        count
    }
}
