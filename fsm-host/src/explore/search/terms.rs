//! The terms in which the search and the agents talk to each other.

use super::channel::{Channel, Source};
use super::numbers::Id;
use crate::explore::counterexample::{Problem, Step};
use crate::explore::report::Rule;

/// The agents, whose states are numbered from zero, each apart from the others'. Zero is the
/// state before the start.
pub(in crate::explore) trait System {
    /// Runs the user's code.
    fn react(&mut self, local: Id, action: &Move) -> Reaction;
    /// `None` if it would be empty.
    fn outlook(&mut self, agent: Id, local: Id) -> Option<Outlook>;
    /// The stimuli that may answer an item from a channel of [`Source::Answers`]. If there are
    /// none, the item is a job.
    fn answers(&self, request: Id) -> &[Id];
    /// The ways in which a job may go on while the host keeps the state with this number.
    fn outcomes(&mut self, job: Id, kept: Id) -> Vec<Outcome>;
    /// One bit for each berth of the moving agent whose id occurs in the stimulus or the position.
    fn mentioned(&self, action: &Move, position: Position<'_>) -> u64;
    fn broken_invariant(&self, position: Position<'_>) -> Option<Finding>;
    /// What is wrong with a run that stops here.
    fn bad_end(&self, position: Position<'_>) -> Option<Finding>;

    fn name(&self, agent: Id) -> String;
    fn label(&self, local: Id, action: &Move) -> String;
    /// A hash of a stimulus that is the same in every search, unlike its number.
    fn fingerprint(&self, stimulus: Id) -> u64;
    /// Runs the user's code again, to tell what it does.
    fn narrate(&mut self, local: Id, action: &Move, label: String) -> Step;
    /// A line for each machine and each message on its way.
    fn describe(&self, position: Position<'_>) -> Vec<String>;
    fn unfired_rules(&self) -> Vec<Rule>;
    /// Runs the user's code again, to tell which rules it fires.
    fn rules(&mut self, local: Id, action: &Move) -> &[Rule];
    fn bytes(&self) -> usize;
}

/// What the network and the environment may do.
#[derive(Clone)]
pub(in crate::explore) struct Setting {
    pub capacity: u32,
    pub backpressure: bool,
    pub slow_timers: bool,
    pub losses: u32,
    pub duplicates: u32,
    pub reorderings: u32,
    pub must_terminate: bool,
    pub fair_retries: bool,
}

/// Who takes part, and the input from outside.
pub(in crate::explore) struct Cast {
    pub agents: usize,
    /// The stimulus that starts an agent's standing machines.
    pub start: Id,
    /// Agents and stimuli, in order.
    pub given: Vec<(Id, Id)>,
    /// Agents and stimuli, with how often each may come.
    pub optional: Vec<(Id, Id, Option<u32>)>,
}

/// A state of the whole system.
#[derive(Clone, Copy)]
pub(in crate::explore) struct Position<'a> {
    /// Each agent's state, the host's, and then fields that only the search can read.
    pub values: &'a [Id],
    pub channels: &'a [Channel],
}

impl<'a> Position<'a> {
    /// Every item in a channel.
    pub fn in_flight(self) -> impl Iterator<Item = (Source, Id)> + 'a {
        self.channels.iter().flat_map(move |channel| {
            channel.items(self.values).iter().map(|&item| (channel.source, item))
        })
    }
}

/// One thing that can happen next.
#[derive(Clone, Copy)]
pub(in crate::explore) struct Move {
    pub agent: Id,
    pub stimulus: Id,
    pub manner: Manner,
    /// One bit for each berth that a new machine may have, because nothing mentions its last id.
    pub spare: u64,
}

/// How a stimulus comes. A number tells how many earlier messages this one overtakes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::explore) enum Manner {
    Plain,
    Overtaking(u32),
    Repeated(u32),
    Lost(u32),
}

/// What an agent in one state does with one stimulus.
pub(in crate::explore) struct Reaction {
    pub local: Id,
    /// What it puts in channels: their sources and receivers, and the items.
    pub posts: Vec<(Source, Id, Id)>,
    /// It changes nothing and nothing comes out.
    pub inert: bool,
    /// Its stimulus comes out of a channel, and so only as often as it is put in.
    pub consumes: bool,
    pub starts_machine: bool,
    pub finding: Option<Finding>,
}

/// What an agent in one state may do without input.
#[derive(Default, PartialEq)]
pub(in crate::explore) struct Outlook {
    pub polls: Vec<Id>,
    pub timers: Vec<Id>,
    pub jobs: Option<Box<Jobs>>,
    /// One bit for each berth whose machine has been forgotten.
    pub vacant: u64,
}

/// An agent's open calls.
#[derive(Default, PartialEq)]
pub(in crate::explore) struct Jobs {
    /// Those that the host has yet to run or to answer.
    pub sure: Vec<Id>,
    /// The cancelled ones, which the host may still run, or not.
    pub late: Vec<Id>,
}

/// One way in which a job goes on.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::explore) struct Outcome {
    /// What the host keeps afterwards.
    pub kept: Id,
    /// What this is to the job's agent.
    pub stimulus: Id,
}

/// A problem, before the way to it is known.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::explore) struct Finding {
    pub problem: Problem,
    pub explanation: String,
}
