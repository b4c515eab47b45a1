//! The moves from a state, and where each leads.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::channel::{Channel, Channels, Source};
use super::memory::{Effect, Memory};
use super::numbers::Id;
use super::packing::{Field, Packer};
use super::sleep::{Sleep, Sleeping};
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
    cast: &'a Cast,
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
            packer: Packer::new(agents + 3 + cast.optional.len()),
            sleep: Sleep::new(agents),
            moves: None,
            faults: Vec::new(),
            cast,
            spent: Spent { losses: agents, duplicates: agents + 1, reorderings: agents + 2 },
            offered: agents + 3,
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

    /// Loads `state` and adds every move from it but the deliveries that are `asleep`. Tells
    /// whether a run may stop here: nothing is left but what the environment need not do.
    pub fn expand(&mut self, state: &[u64], asleep: Sleeping) -> bool {
        self.packer.load(state);
        self.sleep.load(asleep);
        (self.can_move, self.jammed) = (asleep != 0, None);
        for first in (0..self.channels.len()).step_by(64) {
            let mut awake = self.channels.busy(first, self.packer.values());
            awake &= if first == 0 { !asleep } else { !0 };
            while awake != 0 {
                self.deliveries(first + awake.trailing_zeros() as usize);
                awake &= awake - 1;
            }
        }
        self.unprompted(|outlook| &outlook.polls);
        if !(self.setting.slow_timers && self.can_move) {
            self.unprompted(|outlook| &outlook.timers);
        }
        let (stops, jammed) = (!self.can_move, self.jammed);
        self.optional_events();
        if self.setting.losses | self.setting.duplicates | self.setting.reorderings != 0 {
            (0..self.channels.len()).for_each(|channel| self.mishaps(channel));
        }
        self.jammed = jammed;
        stops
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
    fn spend(&mut self, field: Field) {
        self.packer.set(field, self.value(field) + 1);
    }

    #[inline]
    fn deliveries(&mut self, channel: usize) {
        let Channel { source, receiver, field, .. } = self.channels[channel];
        let contents = self.value(field);
        if source == Source::Answers {
            self.answers(channel, contents);
        } else {
            let front = self.channels[channel].front(contents);
            self.packer.set(field, front.rest);
            self.attempt(plain(receiver, front.first));
        }
        self.sleep.settle(channel, receiver);
    }

    fn answers(&mut self, channel: usize, contents: Id) {
        let Channel { receiver, field, .. } = self.channels[channel];
        for position in 0..self.channels[channel].front(contents).len {
            let (earlier, rest) =
                self.channels[channel].items(self.packer.values()).split_at(position as usize);
            let request = rest[0];
            if earlier.last() == Some(&request) {
                continue;
            }
            let rest = self.channels[channel].without(contents, position);
            for index in 0..self.system.answers(request).len() {
                self.packer.set(field, rest);
                self.attempt(plain(receiver, self.system.answers(request)[index]));
            }
        }
    }

    /// The moves in which the network misbehaves.
    fn mishaps(&mut self, channel: usize) {
        let Channel { source, receiver: agent, field, .. } = self.channels[channel];
        let contents = self.value(field);
        if contents == 0 || !matches!(source, Source::Agent(_)) {
            return;
        }
        let may_overtake = self.value(self.spent.reorderings) < self.setting.reorderings;
        let reach = if may_overtake { self.channels[channel].front(contents).len } else { 1 };
        for position in 0..reach {
            let stimulus = self.channels[channel].items(self.packer.values())[position as usize];
            let rest = self.channels[channel].without(contents, position);
            let action = |manner| Move { agent, stimulus, manner, spare: 0 };
            if position > 0 {
                self.spend(self.spent.reorderings);
                self.packer.set(field, rest);
                self.attempt(action(Manner::Overtaking(position)));
            }
            if self.value(self.spent.duplicates) < self.setting.duplicates {
                if position > 0 {
                    self.spend(self.spent.reorderings);
                }
                self.spend(self.spent.duplicates);
                self.attempt(action(Manner::Repeated(position)));
            }
            if self.value(self.spent.losses) < self.setting.losses {
                self.spend(self.spent.losses);
                self.packer.set(field, rest);
                self.commit(action(Manner::Lost(position)));
            }
        }
    }

    /// The moves for the stimuli that `choose` picks from each agent's outlook.
    #[inline]
    fn unprompted(&mut self, choose: impl Fn(&Outlook) -> &[Id]) {
        for agent in 0..self.cast.agents as Id {
            let mut index = 0;
            while let Some(&stimulus) = self.outlook(agent).and_then(|it| choose(it).get(index)) {
                self.attempt_unless_inert(plain(agent, stimulus));
                index += 1;
            }
        }
    }

    fn optional_events(&mut self) {
        for (field, &(agent, stimulus, most)) in (self.offered..).zip(&self.cast.optional) {
            match most {
                Some(most) if self.value(field) >= most => continue,
                Some(_) => self.spend(field),
                None => {}
            }
            self.attempt_unless_inert(plain(agent, stimulus));
        }
    }

    #[inline]
    fn outlook(&self, agent: Id) -> Option<&Outlook> {
        self.memory.outlook(agent, self.value(agent as Field))
    }

    fn attempt_unless_inert(&mut self, action: Move) {
        if self.effect(&action).inert {
            self.packer.undo();
        } else {
            self.attempt(action);
        }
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
