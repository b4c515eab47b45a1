//! What sets a step off.

use fsm_engine::{InputOf, MachineId, Protocol};

use super::timers::Expiry;
use crate::explore::search::Id;

/// Something to which an agent reacts, or that waits in a channel.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Stimulus<E, I> {
    Start,
    Input(I),
    /// Input that comes only if it is taken.
    Offer(I),
    /// An emitted item, as the `Answer`s that it may get.
    Request(MachineId, Vec<Id>),
    Answer(MachineId, E),
    Poll(MachineId),
    Timer(MachineId, Expiry),
    /// A turn for published events that an earlier step had no time for.
    Echo,
}

pub(in crate::explore) type StimulusOf<P> = Stimulus<<P as Protocol>::Event, InputOf<P>>;
