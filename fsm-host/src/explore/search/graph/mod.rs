//! The moves from a state, and where each leads.

mod moves;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::channel::{Channel, Channels, Source};
use super::memory::{Effect, Memory};
use super::numbers::Id;
use super::packing::{Field, Packer};
use super::sleep::Sleep;
use super::terms::{Cast, Finding, Manner, Move, Outlook, Position, Setting, System};
use crate::explore::counterexample::Problem;

/// The fields that count how much of each budget is spent.
struct Spent {
    losses: Field,
    duplicates: Field,
    reorderings: Field,
}

pub(super) struct Graph<'a> {
    pub system: &'a mut dyn System,
    pub setting: &'a Setting,
    pub packer: Packer,
    pub sleep: Sleep,
    pub memory: Memory,
    /// The moves that lead to the packer's successors, if `Some`.
    pub moves: Option<Vec<Move>>,
    /// The moves that go wrong, and have no successor.
    pub faults: Vec<(Move, Finding)>,
    /// How many of the successors so far end with the last state's deliveries, pulses and answers.
    pub arrivals: usize,
    cast: &'a Cast,
    /// The field for the state that the host keeps.
    kept: Field,
    spent: Spent,
    /// The first of the fields that count the optional events.
    offered: Field,
    channels: Channels,
    /// Whether a move from the loaded state has been found.
    can_move: bool,
    /// A channel that is too full for a move from the loaded state.
    jammed: Option<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(system: &'a mut dyn System, setting: &'a Setting, cast: &'a Cast) -> Self {
        let agents = cast.agents;
        Self {
            system,
            setting,
            packer: Packer::new(agents + 4 + cast.optional.len()),
            sleep: Sleep::new(agents),
            moves: None,
            faults: Vec::new(),
            arrivals: 0,
            cast,
            kept: agents,
            spent: Spent { losses: agents + 1, duplicates: agents + 2, reorderings: agents + 3 },
            offered: agents + 4,
            channels: Channels::default(),
            memory: Memory::new(agents),
            can_move: false,
            jammed: None,
        }
    }

    /// The moves that start the agents.
    pub fn openings(&self) -> impl Iterator<Item = Move> + use<> {
        let Cast { agents, start, .. } = *self.cast;
        (0..agents as Id).map(move |agent| plain(agent, start))
    }

    /// Starts every agent, and gives the first state.
    pub fn open(&mut self) -> Result<Vec<u64>, (Move, Finding)> {
        self.packer.load(&[]);
        let mut given = IndexMap::<Id, Vec<Id>, DefaultHashBuilder>::default();
        self.cast.given.iter().for_each(|&(to, item)| given.entry(to).or_default().push(item));
        for (agent, items) in given {
            let channel = self.channels.find(Source::Given, agent, &mut self.packer);
            let channel = &mut self.channels[channel];
            self.packer.set(channel.field, channel.fill(items));
        }
        for opening in self.openings() {
            let effect = self.effect(&opening);
            let overflowing = self.apply(&opening, effect);
            if let Some(finding) = self.finding(effect, overflowing) {
                return Err((opening, finding));
            }
        }
        self.clear();
        self.packer.commit();
        Ok(self.packer.successors().to_vec())
    }

    /// Forgets the moves and successors found so far.
    pub fn clear(&mut self) {
        self.packer.clear_successors();
        self.sleep.successors.clear();
        self.faults.clear();
        self.moves.iter_mut().for_each(Vec::clear);
    }

    pub fn position(&self) -> Position<'_> {
        Position { values: self.packer.values(), channels: &self.channels }
    }

    /// What is wrong with the state that was last expanded.
    pub fn judge(&self, stops: bool) -> Option<Finding> {
        self.system.broken_invariant(self.position()).or_else(|| match self.jammed {
            _ if !stops => None,
            Some(channel) => Some(Finding {
                problem: Problem::FullQueue,
                explanation: format!("nothing can move, and {} is full", self.title(channel)),
            }),
            None => self.system.bad_end(self.position()),
        })
    }

    pub fn bytes(&self) -> usize {
        let channels: usize = self.channels.iter().map(Channel::bytes).sum();
        self.system.bytes() + self.packer.bytes() + self.memory.bytes() + channels
    }

    #[inline]
    fn value(&self, field: Field) -> Id {
        self.packer.values()[field]
    }

    #[inline]
    fn outlook(&self, agent: Id) -> Option<&Outlook> {
        self.memory.outlook(agent, self.value(agent as Field))
    }

    /// Completes a move whose stimulus the packer has taken from its channel.
    #[inline]
    fn attempt(&mut self, mut action: Move) {
        let mut effect = self.effect(&action);
        if effect.starts_machine
            && let Some(&Outlook { vacant: vacant @ 1.., .. }) = self.outlook(action.agent)
        {
            action.spare = vacant & !self.system.mentioned(&action, self.position());
            effect = self.effect(&action);
            self.sleep.disturb();
        }
        match self.apply(&action, effect) {
            None if effect.finding.is_none() => self.commit(action),
            overflowing => self.reject(action, effect, overflowing),
        }
    }

    /// Changes the packer's state, and gives a channel that this overfills.
    #[inline(always)]
    fn apply(&mut self, action: &Move, effect: Effect) -> Option<usize> {
        self.packer.set(action.agent as Field, effect.local);
        for post in effect.posts() {
            let (channel, item) = self.memory.post(post);
            let target = &self.channels[channel];
            if target.front(self.value(target.field)).len >= self.setting.capacity {
                return Some(channel);
            }
            self.post(channel, item);
        }
        None
    }

    #[inline(always)]
    fn post(&mut self, channel: usize, item: Id) {
        let field = self.channels[channel].field;
        let longer = self.channels[channel].with(self.packer.values()[field], item);
        self.packer.set(field, longer);
    }

    #[inline(always)]
    fn commit(&mut self, action: Move) {
        self.packer.commit();
        self.sleep.follow(action.agent);
        self.can_move = true;
        if let Some(moves) = &mut self.moves {
            moves.push(action);
        }
    }

    fn reject(&mut self, action: Move, effect: Effect, overflowing: Option<usize>) {
        self.packer.undo();
        self.sleep.disturb();
        if self.setting.backpressure && overflowing.is_some() {
            self.jammed = self.jammed.or(overflowing);
        } else if let Some(finding) = self.finding(effect, overflowing) {
            self.can_move = true;
            self.faults.push((action, finding));
        }
    }

    #[inline(always)]
    fn effect(&mut self, action: &Move) -> Effect {
        let local = self.value(action.agent as Field);
        self.memory.recall(local, action).unwrap_or_else(|| {
            let Self { memory, system, channels, packer, .. } = self;
            let channel = |source, receiver| channels.find(source, receiver, packer);
            memory.learn(*system, local, action, channel)
        })
    }

    fn finding(&self, effect: Effect, overflowing: Option<usize>) -> Option<Finding> {
        let overflow = || overflowing.map(|channel| self.overflow(channel));
        self.memory.finding(effect).cloned().or_else(overflow)
    }

    fn overflow(&self, channel: usize) -> Finding {
        let explanation = format!(
            "{} would hold more than {} items; raise `capacity`, or let senders wait with \
             `backpressure`",
            self.title(channel),
            self.setting.capacity
        );
        Finding { problem: Problem::FullQueue, explanation }
    }

    fn title(&self, channel: usize) -> String {
        let Channel { source, receiver, .. } = self.channels[channel];
        let receiver = self.system.name(receiver);
        match source {
            Source::Agent(sender) => {
                format!("the channel from {} to {receiver}", self.system.name(sender))
            }
            Source::Given | Source::Answers => format!("the list of answers due to {receiver}"),
        }
    }
}

#[inline]
fn plain(agent: Id, stimulus: Id) -> Move {
    Move { agent, stimulus, manner: Manner::Plain, spare: 0 }
}
