//! Small services that generated code calls.

pub use super::Choice::*;
use super::busy::has_just_raised;
pub use super::firing::lend_reply_to;
use super::pulse::in_full;
use super::{Definition, Lane, QueueSlot, Rules, State};
pub use crate::Input::{Event, Message};
use crate::{Address, Context, Error, Input, InputOf, Item, Mail, Protocol, Reason, UnknownState};

/// The entry in [`Script::targets`](crate::Script::targets) of an internal rule.
pub const NO_TARGET: u32 = u32::MAX;

/// The messages, or the outputs, of a protocol that declares none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Undeclared {}

impl Undeclared {
    /// As on the enums that it stands for.
    #[inline]
    pub const fn name(&self) -> &'static str {
        match *self {}
    }
}

impl Item for Undeclared {
    #[inline]
    fn name(&self) -> &'static str {
        match *self {}
    }

    #[inline]
    fn kind(&self) -> usize {
        match *self {}
    }
}

/// Ends `new` and `initiate`: events that entry hooks raised wait for the first pulse.
#[inline]
pub fn started<M: Rules<I, S>, I: Item, S>(machine: &mut M, cx: &mut Context<M::Protocol, S>) {
    if has_just_raised::<M, S>(cx) {
        in_full(machine, cx, |pulse| pulse.keep_raised());
    }
}

/// The whole of `initiate`, for a script without `InitiateBy:`.
#[inline]
pub fn starts_nothing<M, I, E>(input: impl Into<I>) -> Result<M, Error<I, E>> {
    Err(unhandled(input.into()))
}

/// Delivers an event or a message, and pulses. It is converted here because, in a script that has
/// no inputs, doing so would draw the lint `unreachable_code` from older compilers.
#[inline(always)]
pub fn handle_as<M: Rules<I, S>, I: Item, S, T>(
    machine: &mut M,
    item: T,
    to_input: impl FnOnce(T) -> I,
    host: &mut impl crate::Host<M::Protocol, S>,
) -> super::Outcome<M, I> {
    super::handle(machine, to_input(item), crate::Delivery::Addressed, host)
}

/// A message, with or without its envelope, as input.
#[inline(always)]
pub fn message_input<E, M: Mail, R: crate::Reply>(
    message: impl Into<crate::Envelope<M::Body>>,
) -> Input<E, M, R> {
    Input::Message(M::seal(message.into()))
}

/// Runs a block of the user's as a function of its own, which `return` and `?` can leave.
#[inline(always)]
pub fn apart<T>(block: impl FnOnce() -> T) -> T {
    block()
}

/// Gives the result of such a block its type of error.
#[inline(always)]
pub fn fallible<T, E>(result: Result<T, E>) -> Result<T, E> {
    result
}

/// The receiver of `Send`, converted apart so that a wrong type is reported at it.
#[inline(always)]
pub fn address(to: impl Into<Address>) -> Address {
    to.into()
}

/// The error of `initiate` for input that starts nothing.
#[inline]
pub fn unhandled<I, E>(item: I) -> Error<I, E> {
    Error::returned(item, Reason::Unhandled)
}

/// The error of `initiate` for input that its filter turns away.
#[inline]
pub fn filtered<I, E>(item: I) -> Error<I, E> {
    Error::returned(item, Reason::Filtered)
}

/// Whether a rule's `outputs` and `raised` events will fit. Their room is kept until it has fired.
#[inline]
pub fn has_room<P: Protocol, S>(cx: &mut Context<P, S>, outputs: usize, raised: usize) -> bool {
    cx.promise(outputs, raised)
}

/// The leaf that `branch` enters, for scripts so large that branches share their code.
#[inline]
pub fn target<M: Definition>(branch: usize) -> M::State {
    M::State::ALL[M::SCRIPT.targets[branch] as usize]
}

/// Whether `state` is `first`, `last` or one between them.
#[inline(always)]
pub fn is_among<S: State>(state: S, first: S, last: S) -> bool {
    first.index() <= state.index() && state.index() <= last.index()
}

/// Whether a history, which is a copy of slots, has been set. `probe` is a slot that is used then.
#[inline(always)]
pub fn is_set<S: State>(probe: S) -> bool {
    probe.index() != 0
}

/// What a rule binds of an item for which another region has a rule too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` must be `Clone`, since the rules of several regions use this input",
    label = "this region gets a clone",
    note = "derive `Clone`, share the value in an `Arc`, or use it in one region only"
)]
pub trait Shared {
    /// A clone.
    fn for_one_region(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Shared for T {
    #[inline(always)]
    fn for_one_region(&self) -> Self {
        self.clone()
    }
}

/// Ends the children of the states at the positions `left`.
#[inline]
pub fn leave_children<M: Rules<InputOf<P>, S, Protocol = P>, P: Protocol, S>(
    machine: &mut M,
    left: core::ops::Range<usize>,
    cx: &mut Context<P, S>,
) {
    if let Some(children) = machine.running_mut() {
        super::Running::leave(children, left, cx);
    }
}

/// The state with this name.
pub fn parse_state<S: State>(
    script: &'static str,
    names: &[&str],
    name: &str,
) -> Result<S, UnknownState> {
    let index = names.iter().position(|&known| known == name);
    index.map(|index| S::ALL[index]).ok_or(UnknownState { script })
}

/// The sender of a message that a rule has matched.
#[inline]
pub fn sender(item: &impl Item) -> Address {
    item.sender().unwrap_or_default()
}

/// For the `else` of a pattern that the choice of the branch has matched already, which only a
/// panic can undo.
#[cold]
#[track_caller]
pub fn mismatch() -> ! {
    panic!("this machine has lost its state's data, in an action that panicked earlier")
}

/// Takes the oldest parked or delivered item that `wanted` accepts.
fn take_queued<P: Protocol, M: Rules<InputOf<P>, S, Protocol = P>, S>(
    machine: &mut M,
    mut wanted: impl FnMut(&InputOf<P>) -> bool,
) -> Option<InputOf<P>> {
    let queue = machine.queue_mut().get_mut()?;
    [Lane::Parked, Lane::Delivered].into_iter().find_map(|lane| {
        let index = queue.entries(lane).position(|entry| wanted(&entry.item))?;
        queue.remove(lane, index).map(|entry| entry.item)
    })
}

/// Takes out an item that no rule has handled, from a machine that will not run again.
#[inline]
pub fn take_waiting<M: Rules<I, S>, I, S>(machine: &mut M) -> Option<InputOf<M::Protocol>> {
    if let Some(item) = machine.running_mut().and_then(super::Running::take_waiting) {
        return Some(item);
    }
    let queue = machine.queue_mut().get_mut()?;
    [Lane::Raised, Lane::Parked, Lane::Delivered].into_iter().find_map(|lane| {
        let entry = core::iter::from_fn(|| queue.remove(lane, 0)).find(|entry| !entry.looked)?;
        M::Queue::to_owned(entry.item)
    })
}

/// Takes the oldest queued event that `wanted` accepts.
pub fn event_received<P: Protocol, M: Rules<InputOf<P>, S, Protocol = P>, S>(
    machine: &mut M,
    mut wanted: impl FnMut(&P::Event) -> bool,
    _cx: &mut Context<P, S>,
) -> Option<P::Event> {
    match take_queued(machine, |item| matches!(item, Input::Event(event) if wanted(event)))? {
        Input::Event(event) => Some(event),
        _ => None,
    }
}

/// Takes the oldest queued message that `wanted` accepts, and makes its sender `reply_to`.
pub fn message_received<P: Protocol, M: Rules<InputOf<P>, S, Protocol = P>, S>(
    machine: &mut M,
    mut wanted: impl FnMut(&P::Message) -> bool,
    cx: &mut Context<P, S>,
) -> Option<P::Message> {
    let item = take_queued(machine, |item| matches!(item, Input::Message(it) if wanted(it.body())));
    let Input::Message(mail) = item? else { return None };
    let envelope = mail.open();
    cx.reply_to = envelope.from;
    if let Some(reply_to) = machine.reply_to_mut() {
        *reply_to = envelope.from;
    }
    Some(envelope.body)
}
