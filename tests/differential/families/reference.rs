//! A plain interpreter of machines that have children.

use std::collections::VecDeque;

use crate::script::{BROADCAST, Effect, FINAL, Family, KEYED, Rule, Trigger};
use crate::world::{ACTIONS, Call, Item, Outcome, act, fresh, holds, some_names};

/// Random rules can go round for ever. A call with more actions than this ends the run.
const MOST_ACTIONS: usize = 200;

pub struct Reference<'a> {
    host: Host<'a>,
    root: Machine,
}

struct Host<'a> {
    family: &'a Family,
    now: u64,
    outcome: Outcome,
}

#[derive(Default)]
struct Machine {
    level: usize,
    name: u32,
    count: u32,
    state: usize,
    deadline: Option<u64>,
    calls: Vec<u32>,
    /// Oldest first. One that has finished stays until its parent's rule has fired.
    children: Vec<Machine>,
    /// Whether a call or a child has ended in this visit, or a `for` was empty.
    has_news: bool,
    /// Whether it has not had a pulse yet.
    is_new: bool,
    /// Each with whether it rose from a child.
    raised: VecDeque<(Item, bool)>,
    /// The raised events that it did not take.
    left_over: Vec<Item>,
}

impl<'a> Reference<'a> {
    /// What starting does is part of the outcome of the first call.
    pub fn new(family: &'a Family, name: u32) -> Self {
        let mut host = Host { family, now: 0, outcome: Outcome::default() };
        Self { root: Machine::start(0, name, &mut host), host }
    }

    /// `None` if the machines spin.
    pub fn call(&mut self, call: Call) -> Option<Outcome> {
        let Self { host, root } = self;
        match call {
            Call::Handle(item) => host.outcome.is_refused = !root.pulse(Some(item), host),
            Call::Pulse => _ = root.pulse(None, host),
            Call::Advance(millis) => host.now += millis,
            Call::Restore => {}
        }
        let mut outcome = std::mem::take(&mut host.outcome);
        outcome.actions = ACTIONS.take();
        outcome.returned = root.left_over.drain(..).map(id_of).collect();
        outcome.next_timer = root.next_timer();
        root.describe(&mut outcome);
        outcome.cancelled.sort_unstable();
        outcome.running.sort_unstable();
        (outcome.actions.len() < MOST_ACTIONS).then_some(outcome)
    }
}

fn id_of(item: Item) -> u32 {
    let (Item::Event { id, .. } | Item::Answer(id)) = item;
    id
}

impl Machine {
    fn start(level: usize, name: u32, host: &mut Host<'_>) -> Self {
        let mut machine = Self { level, name, is_new: true, ..Self::default() };
        machine.enter(0, host);
        machine
    }

    fn describe(&self, outcome: &mut Outcome) {
        outcome.machines.push((self.level, self.name, self.state));
        outcome.running.extend(&self.calls);
        self.children.iter().for_each(|child| child.describe(outcome));
    }

    fn next_timer(&self) -> Option<u64> {
        self.children.iter().filter_map(Self::next_timer).chain(self.deadline).min()
    }

    fn awaits(&self, call: u32) -> bool {
        self.calls.contains(&call) || self.children.iter().any(|child| child.awaits(call))
    }

    /// The first enabled rule of its state, with its number.
    fn rule(&self, host: &Host<'_>, is_wanted: impl Fn(Trigger) -> bool) -> Option<(usize, Rule)> {
        host.family.rules[self.level].iter().copied().enumerate().find(|&(number, rule)| {
            rule.source == self.state
                && is_wanted(rule.trigger)
                && (!rule.is_guarded || holds(self.name, self.count, number))
        })
    }

    /// Tells whether `item` was taken.
    fn pulse(&mut self, mut item: Option<Item>, host: &mut Host<'_>) -> bool {
        let mut is_taken = false;
        self.is_new = false;
        while self.state < FINAL && ACTIONS.with_borrow(Vec::len) < MOST_ACTIONS {
            let is_done = self.has_news && self.calls.is_empty() && self.children.is_empty();
            if let Some((raised, has_risen)) = self.raised.pop_front() {
                if !self.offer(raised, has_risen, host) {
                    self.left_over.push(raised);
                }
            } else if let Some(ended) = self.children.iter().position(|it| it.state >= FINAL) {
                self.claim(ended, host);
            } else if let Some(child) = self.child_to_pulse(host.now) {
                self.pulse_child(child, None, host);
            } else if self.deadline.take_if(|deadline| *deadline <= host.now).is_some() {
                self.fire(self.rule(host, |it| matches!(it, Trigger::Timeout(_))), 0, host);
            } else if let Some(rule) = self.rule(host, |it| is_done && it == Trigger::Done) {
                self.fire(Some(rule), 0, host);
            } else if let Some(item) = item.take() {
                is_taken = self.offer(item, false, host);
            } else {
                break;
            }
        }
        self.left_over.extend(self.raised.drain(..).map(|(item, _)| item));
        is_taken
    }

    /// The one whose timer is first, or else one that is new, unless the machine's own is earlier.
    fn child_to_pulse(&self, now: u64) -> Option<usize> {
        let horizon = self.deadline.map_or(now, |deadline| deadline.min(now));
        let timers = self.children.iter().enumerate();
        let timers = timers.filter_map(|(index, child)| Some((child.next_timer()?, index)));
        let due = timers.min().filter(|&(deadline, _)| deadline <= horizon);
        let new = self.children.iter().position(|child| child.is_new && horizon == now);
        due.map(|(_, index)| index).or(new)
    }

    fn pulse_child(&mut self, index: usize, item: Option<Item>, host: &mut Host<'_>) -> bool {
        let is_taken = self.children[index].pulse(item, host);
        self.raised.extend(self.children[index].left_over.drain(..).map(|item| (item, true)));
        is_taken
    }

    fn claim(&mut self, index: usize, host: &mut Host<'_>) {
        let child = self.children.remove(index);
        self.has_news = true;
        let names_it = |it| [None, Some(child.state)].map(Trigger::Finished).contains(&it);
        let rule = self.rule(host, names_it);
        let binds_it = rule.is_some_and(|(_, rule)| rule.trigger == Trigger::Finished(None));
        self.fire(rule, if binds_it { child.name } else { 0 }, host);
    }

    fn offer(&mut self, item: Item, has_risen: bool, host: &mut Host<'_>) -> bool {
        let Item::Event { kind, id, name } = item else { return self.answer(id_of(item), host) };
        let own =
            |machine: &Self, host: &Host<'_>| machine.rule(host, |it| it == Trigger::Event(kind));
        let is_urgent = own(self, host).is_some_and(|(_, rule)| rule.urgent);
        let mut below = host.family.rules[self.level + 1..].iter().flatten();
        let is_heard = below.any(|rule| rule.trigger == Trigger::Event(kind));
        let mut is_taken = false;
        for index in (0..self.children.len()).filter(|_| is_heard && !has_risen && !is_urgent) {
            let child = &self.children[index];
            let is_keyed = child.level == 1 && host.family.is_keyed;
            let is_meant = !is_keyed || (kind == KEYED && name == child.name);
            if child.state < FINAL && (kind == BROADCAST || (is_meant && !is_taken)) {
                is_taken |= self.pulse_child(index, Some(item), host);
            }
        }
        is_taken || self.fire(own(self, host), id, host)
    }

    fn answer(&mut self, call: u32, host: &mut Host<'_>) -> bool {
        if let Some(index) = self.children.iter().position(|child| child.awaits(call)) {
            return self.pulse_child(index, Some(Item::Answer(call)), host);
        }
        let Some(index) = self.calls.iter().position(|&it| it == call) else { return false };
        self.calls.remove(index);
        self.has_news = true;
        self.fire(self.rule(host, |it| it == Trigger::Answer), call, host)
    }

    /// Tells whether there was a rule.
    fn fire(&mut self, rule: Option<(usize, Rule)>, id: u32, host: &mut Host<'_>) -> bool {
        let Some((number, Rule { effect, target, .. })) = rule else { return false };
        if target.is_some() {
            self.leave(host);
        }
        act(self.name, &mut self.count, number, id);
        let id = fresh(self.name, self.count, 0);
        match effect {
            Some(Effect::Raise(kind)) => {
                self.raised.push_back((Item::Event { kind, id, name: self.name }, false));
            }
            Some(Effect::Call) => {
                self.calls.push(id);
                host.outcome.called.push(id);
            }
            Some(Effect::Spawn) => self.spawn(vec![id], host),
            Some(Effect::SpawnSome) => self.spawn(some_names(self.name, self.count), host),
            None => {}
        }
        if let Some(target) = target {
            self.enter(target, host);
        }
        true
    }

    fn spawn(&mut self, names: Vec<u32>, host: &mut Host<'_>) {
        self.has_news |= names.is_empty();
        self.children.extend(names.into_iter().map(|name| Self::start(self.level + 1, name, host)));
    }

    fn enter(&mut self, state: usize, host: &mut Host<'_>) {
        self.state = state;
        self.fire(self.rule(host, |it| it == Trigger::Entry), 0, host);
        let timer = self.rule(host, |it| matches!(it, Trigger::Timeout(_)));
        if let Some((_, Rule { trigger: Trigger::Timeout(delay), .. })) = timer {
            self.deadline = Some(host.now + delay);
        }
    }

    fn leave(&mut self, host: &mut Host<'_>) {
        self.children.drain(..).rev().for_each(|mut child| child.leave(host));
        self.fire(self.rule(host, |it| it == Trigger::Exit), 0, host);
        host.outcome.cancelled.append(&mut self.calls);
        (self.deadline, self.has_news) = (None, false);
    }
}
