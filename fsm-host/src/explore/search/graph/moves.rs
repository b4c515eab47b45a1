//! The kinds of move: deliveries, faults of the network, pulses, timers, jobs and optional input.

use super::{Graph, plain};
use crate::explore::search::channel::{Channel, Source};
use crate::explore::search::numbers::Id;
use crate::explore::search::packing::{Field, Packer};
use crate::explore::search::sleep::Sleeping;
use crate::explore::search::terms::{Jobs, Manner, Move, Outlook};

impl Graph<'_> {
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
        if self.memory.has_jobs {
            self.jobs(|jobs| &jobs.sure);
        }
        self.arrivals = self.sleep.successors.len();
        if !(self.setting.slow_timers && self.can_move) {
            self.unprompted(|outlook| &outlook.timers);
        }
        let (stops, jammed) = (!self.can_move, self.jammed);
        if self.memory.has_jobs {
            self.jobs(|jobs| &jobs.late);
        }
        self.optional_events();
        if self.setting.losses | self.setting.duplicates | self.setting.reorderings != 0 {
            (0..self.channels.len()).for_each(|channel| self.mishaps(channel));
        }
        self.jammed = jammed;
        stops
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
            let answers = self.system.answers(request).len();
            if answers == 0 {
                self.advance(receiver, request, |packer| packer.set(field, rest));
                // Jobs of different agents share the host's state, so they do not commute.
                self.sleep.disturb();
            }
            for index in 0..answers {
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

    /// The moves for the jobs that `choose` picks from each agent's outlook.
    fn jobs(&mut self, choose: fn(&Jobs) -> &[Id]) {
        for agent in 0..self.cast.agents as Id {
            let mut index = 0;
            while let Some(&job) =
                self.outlook(agent).and_then(|it| choose(it.jobs.as_ref()?).get(index))
            {
                self.advance(agent, job, |_| {});
                index += 1;
            }
        }
    }

    /// A move for each outcome of a job, which `take` takes from where it waited.
    #[inline(never)]
    fn advance(&mut self, agent: Id, job: Id, take: impl Fn(&mut Packer)) {
        let kept = self.value(self.kept);
        for outcome in &*self.memory.outcomes(self.system, job, kept) {
            take(&mut self.packer);
            self.packer.set(self.kept, outcome.kept);
            self.attempt(plain(agent, outcome.stimulus));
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

    fn attempt_unless_inert(&mut self, action: Move) {
        if self.effect(&action).inert {
            self.packer.undo();
        } else {
            self.attempt(action);
        }
    }
}
