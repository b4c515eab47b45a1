//! What a machine borrows while it runs: the time, shared variables and the outbox.

mod outbox;

use core::fmt;
use core::ops::{Deref, DerefMut};
use core::time::Duration;

use self::outbox::Promised;
use crate::call::{IdOf, has_calls};
use crate::engine::{Bound, Storage};
use crate::observe::Observation;
use crate::{Address, Call, CallId, IfCalls, Item, MachineId, Observer, Protocol, Time};

/// The time, the shared variables, and what comes out of the machines of protocol `P`.
///
/// One context serves any number of machines. The host moves its clock and drains it; rules and
/// functions know it as `cx`.
pub struct Context<P: Protocol, S = <P as Protocol>::Shared> {
    /// What the script declares under `SharedVariables:`.
    pub shared: S,
    pub(crate) now: Time,
    pub(crate) address: Address,
    /// The tag of the child that is running, or 0.
    pub(crate) child: u32,
    /// The tag that the explorer wants the next child to have, or 0.
    pub(crate) next_tag: u32,
    /// A copy of the running machine's `reply_to`, which functions cannot reach through `cx`.
    pub(crate) reply_to: Address,
    pub(crate) outbox: P::Outbox,
    /// Events raised in this call. They move to the machine only if they outlive it, so that
    /// raising allocates once for a context and not once for each machine.
    pub(crate) raised: P::Raised,
    /// Items for which there was no room, and which no call has reported yet.
    pub(crate) overflow: usize,
    promised: Promised,
    /// The origin of calls, and the last number used. Without calls it takes no bytes.
    last_call: Option<IdOf<P>>,
    /// The calls that the running rule has cancelled, until the observer is told.
    pub(crate) cancelled: <<P::Call as Call>::Most as Bound>::Names,
}

impl<P: Protocol, S: Default> Context<P, S> {
    /// A context at [`Time::ZERO`], with the shared variables at their initial values.
    pub fn new() -> Self {
        Self::with_shared(S::default())
    }
}

impl<P: Protocol, S: Default> Default for Context<P, S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<P: Protocol, S> Context<P, S> {
    /// A context at [`Time::ZERO`] around these shared variables.
    pub fn with_shared(shared: S) -> Self {
        Self {
            shared,
            now: Time::ZERO,
            address: Address::HOST,
            child: 0,
            next_tag: 0,
            reply_to: Address::HOST,
            outbox: Storage::new(),
            raised: Storage::new(),
            overflow: 0,
            promised: Promised::default(),
            last_call: has_calls::<P>().then(|| IfCalls::certain(CallId::before_the_first())),
            cancelled: Storage::new(),
        }
    }

    /// This context with an observer, which sees all that machines do with it.
    pub fn observed_by<O: Observer>(self, observer: O) -> Observed<Self, O> {
        Observed { context: self, observer }
    }

    /// The current time.
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// Moves the clock to `now`. It never goes back: an earlier time changes nothing.
    #[inline]
    pub fn set_now(&mut self, now: impl Into<Time>) {
        self.now = self.now.max(now.into());
    }

    /// Moves the clock forward.
    #[inline]
    pub fn advance(&mut self, by: Duration) {
        self.now += by;
    }

    /// The address of the running machine, which its messages carry as their sender.
    #[inline]
    pub fn address(&self) -> Address {
        if !P::HAS_CHILDREN {
            return self.address;
        }
        let root = self.address.machine.map_or(0, MachineId::get);
        Address { machine: MachineId::new(root ^ u64::from(self.child) << 32), ..self.address }
    }

    /// The tag of the child that a message is for, unless it is for the running machine.
    pub(crate) fn child_addressed(&self, item: &impl Item) -> Option<u32> {
        let tag = item.receiver()?.machine?.tag_in(self.address.machine)?;
        (tag != self.child && tag != 0).then_some(tag)
    }

    /// Sets the sender of the messages that follow. A coordinator does this for its machines.
    #[inline]
    pub fn set_address(&mut self, address: impl Into<Address>) {
        self.address = address.into();
    }

    /// The [`CallId::origin`] of the calls that machines make here.
    pub fn call_origin(&self) -> u64 {
        self.last_call().origin
    }

    /// Sets the origin of the calls that follow. Where a service remembers ids for longer than a
    /// context lives, give each context another, such as a random number.
    pub fn set_call_origin(&mut self, origin: u64) {
        self.set_last_call(CallId { origin, ..self.last_call() });
    }

    /// A new id, for a machine whose own last number is `above`.
    #[inline]
    pub(crate) fn next_call_id(&mut self, above: u64) -> CallId {
        let last = self.last_call();
        let id = CallId { number: last.number.max(above).wrapping_add(1), ..last };
        self.set_last_call(id);
        id
    }

    #[inline]
    fn last_call(&self) -> CallId {
        self.last_call.map_or(CallId { origin: 0, number: 0 }, Into::into)
    }

    #[inline]
    fn set_last_call(&mut self, id: CallId) {
        self.last_call = has_calls::<P>().then(|| IfCalls::certain(id));
    }
}

impl<P: Protocol, S> fmt::Debug for Context<P, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut context = f.debug_struct("Context");
        context.field("now", &self.now).field("outputs", &self.outbox.len()).finish_non_exhaustive()
    }
}

/// A [`Context`] with an [`Observer`]. It goes wherever a context does.
#[derive(Debug)]
pub struct Observed<C, O> {
    /// The context.
    pub context: C,
    /// The observer.
    pub observer: O,
}

impl<C, O> Deref for Observed<C, O> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.context
    }
}

impl<C, O> DerefMut for Observed<C, O> {
    fn deref_mut(&mut self) -> &mut C {
        &mut self.context
    }
}

/// What a machine runs in: a [`Context`], or an [`Observed`] one.
pub trait Host<P: Protocol, S = <P as Protocol>::Shared> {
    /// The context.
    fn context(&mut self) -> &mut Context<P, S>;

    /// Shows an observation to whoever watches. With nobody there, it is never made.
    fn show<'a>(&mut self, observation: impl FnOnce(&Context<P, S>) -> Observation<'a>);
}

impl<P: Protocol, S> Host<P, S> for Context<P, S> {
    #[inline(always)]
    fn context(&mut self) -> &mut Self {
        self
    }

    #[inline(always)]
    fn show<'a>(&mut self, _: impl FnOnce(&Self) -> Observation<'a>) {}
}

impl<P: Protocol, S, O: Observer> Host<P, S> for Observed<Context<P, S>, O> {
    #[inline(always)]
    fn context(&mut self) -> &mut Context<P, S> {
        &mut self.context
    }

    #[inline(always)]
    fn show<'a>(&mut self, observation: impl FnOnce(&Context<P, S>) -> Observation<'a>) {
        self.observer.observe(observation(&self.context));
    }
}

/// What a host needs that runs many machines on one context.
pub mod hosting {
    use super::{Context, Duration, Protocol, Storage};
    use crate::MachineId;

    /// How long a pulse that has failed again waits for its next try, if it waited `last` for this.
    pub fn longer_pause(last: Duration) -> Duration {
        (last * 2).clamp(Duration::from_millis(10), Duration::from_secs(30))
    }

    /// Makes `machine` the one that runs.
    #[inline(always)]
    pub fn run_as<P: Protocol>(cx: &mut Context<P>, machine: MachineId) {
        cx.address.machine = Some(machine);
    }

    /// Whether the outbox holds anything.
    #[inline(always)]
    pub fn has_output<P: Protocol>(cx: &Context<P>) -> bool {
        !cx.outbox.is_empty()
    }

    /// Forgets what a step that will not be finished has left, but for its output.
    pub fn abandon_step<P: Protocol>(cx: &mut Context<P>) {
        while cx.raised.remove(0).is_some() {}
        while cx.cancelled.remove(0).is_some() {}
        (cx.overflow, cx.child) = (0, 0);
        cx.end_promise();
    }
}
