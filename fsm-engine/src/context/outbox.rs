//! Putting items out, within the bounds of `Capacity:`.

use super::Context;
use crate::engine::Storage;
use crate::{Address, Envelope, Mail, Output, OutputOf, Protocol};

/// The room that the running rule and its hooks still need for what they are written to put out.
/// A function that fills the rest must not take it.
#[derive(Clone, Copy, Default)]
pub(super) struct Promised {
    outputs: u32,
    raised: u32,
}

/// An item that does not fit a bounded outbox is lost, and the call fails with
/// [`Cause::Overflow`](crate::Cause::Overflow). The methods named `try_` give it back instead.
impl<P: Protocol, S> Context<P, S> {
    /// Sends a message, as `Send` does.
    #[inline]
    pub fn send(&mut self, to: impl Into<Address>, message: P::Message) {
        self.put(Output::Send(Mail::seal(Envelope::new(self.address(), to, message))));
    }

    /// Answers the sender of the last message that the machine took or looked at, as `Reply` does.
    #[inline]
    pub fn reply(&mut self, message: P::Message) {
        self.send(self.reply_to, message);
    }

    /// Hands an item to the host, as `Emit` does.
    #[inline]
    pub fn emit(&mut self, output: P::Output) {
        self.put(Output::Emit(output));
    }

    /// Hands an event to the agent's machines, as `Publish` does.
    #[inline]
    pub fn publish(&mut self, event: P::Event) {
        self.put(Output::Publish(event));
    }

    /// Gives the running machine an event, ahead of all from outside, as `Raise` does.
    #[inline]
    pub fn raise(&mut self, event: P::Event) {
        if P::RAISED_BOUND != usize::MAX {
            self.promised.raised = self.promised.raised.saturating_sub(1);
        }
        if self.raised.push_within(P::RAISED_BOUND, event).is_err() {
            self.overflow += 1;
        }
    }

    /// As [`send`](Self::send).
    ///
    /// # Errors
    ///
    /// The message, if there is no [`room`](Self::room) for it.
    #[inline]
    pub fn try_send(
        &mut self,
        to: impl Into<Address>,
        message: P::Message,
    ) -> Result<(), P::Message> {
        self.within(self.room(), message, |cx, message| cx.send(to, message))
    }

    /// As [`reply`](Self::reply).
    ///
    /// # Errors
    ///
    /// The message, if there is no [`room`](Self::room) for it.
    #[inline]
    pub fn try_reply(&mut self, message: P::Message) -> Result<(), P::Message> {
        self.within(self.room(), message, Self::reply)
    }

    /// As [`emit`](Self::emit).
    ///
    /// # Errors
    ///
    /// The item, if there is no [`room`](Self::room) for it.
    #[inline]
    pub fn try_emit(&mut self, output: P::Output) -> Result<(), P::Output> {
        self.within(self.room(), output, Self::emit)
    }

    /// As [`publish`](Self::publish).
    ///
    /// # Errors
    ///
    /// The event, if there is no [`room`](Self::room) for it.
    #[inline]
    pub fn try_publish(&mut self, event: P::Event) -> Result<(), P::Event> {
        self.within(self.room(), event, Self::publish)
    }

    /// As [`raise`](Self::raise).
    ///
    /// # Errors
    ///
    /// The event, if as many are raised as `Capacity:` allows.
    #[inline]
    pub fn try_raise(&mut self, event: P::Event) -> Result<(), P::Event> {
        let room = left(P::RAISED_BOUND, self.raised.len() + self.promised.raised as usize);
        self.within(room, event, Self::raise)
    }

    /// How many more items the outbox can hold. In an action, that leaves out what the rest of the
    /// rule is written to put out.
    #[inline]
    pub fn room(&self) -> usize {
        left(P::OUTBOX_BOUND, self.outbox.len() + self.promised.outputs as usize)
    }

    /// As `room`, with what is promised.
    #[inline]
    pub(crate) fn free_room(&self) -> usize {
        left(P::OUTBOX_BOUND, self.outbox.len())
    }

    /// Sets room aside for the rule that is about to fire, and tells whether there is enough.
    #[inline]
    pub(crate) fn promise(&mut self, outputs: usize, raised: usize) -> bool {
        // The compiler holds both below a bound, and bounds below `u32::MAX`.
        self.promised = Promised { outputs: outputs as u32, raised: raised as u32 };
        self.free_room() >= outputs && left(P::RAISED_BOUND, self.raised.len()) >= raised
    }

    #[inline(always)]
    pub(crate) fn end_promise(&mut self) {
        self.promised = Promised::default();
    }

    /// Puts out an item for which nothing is promised, if there is `room`.
    #[inline]
    fn within<T>(&mut self, room: usize, item: T, put: impl FnOnce(&mut Self, T)) -> Result<(), T> {
        if room == 0 {
            return Err(item);
        }
        let promised = self.promised;
        put(self, item);
        self.promised = promised;
        Ok(())
    }

    /// Takes the oldest item out of the outbox.
    #[inline]
    pub fn next_output(&mut self) -> Option<OutputOf<P>> {
        self.outbox.remove(0)
    }

    /// Takes the items out of the outbox, oldest first. Those that the caller does not reach stay.
    #[inline]
    pub fn drain(&mut self) -> impl Iterator<Item = OutputOf<P>> + '_ {
        core::iter::from_fn(|| self.next_output())
    }

    #[inline]
    pub(crate) fn put(&mut self, output: OutputOf<P>) {
        if P::OUTBOX_BOUND != usize::MAX {
            self.promised.outputs = self.promised.outputs.saturating_sub(1);
        }
        if self.outbox.push_within(P::OUTBOX_BOUND, output).is_err() {
            self.overflow += 1;
        }
    }
}

#[inline(always)]
fn left(bound: usize, used: usize) -> usize {
    if bound == usize::MAX { bound } else { bound.saturating_sub(used) }
}
