//! What sets a step off.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use fsm_engine::{InputOf, MachineId};

use super::job::Job;
use super::kept::Kept;
use super::timers::Expiry;
use crate::explore::explorable::Explorable;
use crate::explore::search::{Finding, Id};

/// Something to which an agent reacts, or that waits in a channel.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Stimulus<P: Explorable> {
    Start,
    Input(InputOf<P>),
    /// Input that comes only if it is taken.
    Offer(InputOf<P>),
    /// An emitted item that has been handled, as the `Answer`s that it may get.
    Request(MachineId, Vec<Id>),
    Answer(MachineId, P::Event),
    Poll(MachineId),
    Timer(MachineId, Expiry),
    /// A turn for published events that an earlier step had no time for.
    Echo,
    /// A job that waits, as `Progress` is one that goes on.
    Job(Box<Job<P>>),
    Progress(Box<(Job<P>, Progress<P>)>),
}

/// What becomes of a job in one step.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Progress<P: Explorable> {
    /// The machine that called gets this reply.
    Answered(P::Reply),
    /// The host runs the job, after which it keeps this state.
    Ran(Kept, Due<P>),
    /// The test's own code for the job is at fault.
    Failed(Finding),
}

/// What a machine is to get for a job that has run.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Due<P: Explorable> {
    Reply(P::Reply),
    Event(P::Event),
    Nothing,
}

/// A hash that is the same in every search, unlike a value's number.
pub(in crate::explore) fn fingerprint(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
