//! The user's agents, behind the numbers by which the search knows them.

mod agents;
mod judge;
mod react;
mod tell;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub(super) use self::agents::Agents;
use super::counterexample::Step;
use super::explorable::Explorable;
use super::report::Rule;
use super::search::{Finding, Id, Interner, Manner, Move, Outlook, Position, Reaction, System};
use super::state::{Berth, Stimulus, machine_id};
use super::world::World;

impl<P: Explorable> System for Agents<'_, P> {
    fn react(&mut self, local: Id, action: &Move) -> Reaction {
        self.run(local, action, None)
    }

    fn outlook(&mut self, agent: Id, local: Id) -> Option<Outlook> {
        let local = self.known.local(agent, local);
        let (mut polls, mut timers, mut vacant) = (Vec::new(), Vec::new(), 0);
        if !local.published.is_empty() {
            polls.push(Stimulus::Echo);
        }
        for (index, berth) in local.berths.iter().enumerate() {
            let id = machine_id(agent, index);
            match berth {
                Berth::Live { machine, timers: running, .. } => {
                    polls.extend(machine.polls().then_some(Stimulus::Poll(id)));
                    timers.extend(running.next().map(|expiry| Stimulus::Timer(id, expiry)));
                }
                Berth::Vacant if index < 64 => vacant |= 1 << index,
                _ => {}
            }
        }
        let [polls, timers] =
            [polls, timers].map(|all| all.into_iter().map(|it| self.known.number(it)).collect());
        let outlook = Outlook { polls, timers, vacant };
        (outlook != Outlook::default()).then_some(outlook)
    }

    fn answers(&self, request: Id) -> &[Id] {
        match self.known.stimulus(request) {
            Stimulus::Request(_, answers) => answers,
            _ => &[],
        }
    }

    fn mentioned(&self, action: &Move, position: Position<'_>) -> u64 {
        self.known.mentioned(action, position)
    }

    fn broken_invariant(&self, position: Position<'_>) -> Option<Finding> {
        judge::invariants(self.scenario, &World { known: &self.known, position })
    }

    fn bad_end(&self, position: Position<'_>) -> Option<Finding> {
        judge::end(self.scenario, &World { known: &self.known, position })
    }

    fn name(&self, agent: Id) -> String {
        self.known.agents.name(agent).to_string()
    }

    fn label(&self, local: Id, action: &Move) -> String {
        tell::label(&self.known, local, action)
    }

    fn fingerprint(&self, stimulus: Id) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.known.stimulus(stimulus))
    }

    fn narrate(&mut self, local: Id, action: &Move, label: String) -> Step {
        let mut effects = Vec::new();
        if !matches!(action.manner, Manner::Lost(_)) {
            self.run(local, action, Some(&mut effects));
        }
        let (agent, cause) =
            (self.known.agents.name(action.agent), tell::cause(&self.known, action));
        Step { label, agent, cause, effects }
    }

    fn describe(&self, position: Position<'_>) -> Vec<String> {
        tell::standing(&World { known: &self.known, position })
    }

    fn unfired_rules(&self) -> Vec<Rule> {
        let rules = P::SCRIPTS.iter().zip(&self.unfired).flat_map(|(script, unfired)| {
            let names = script.rules.iter().filter(|&name| unfired.contains(name));
            names.map(|name| Rule { script: script.name, name })
        });
        rules.collect::<Interner<_>>().into_iter().collect()
    }

    fn bytes(&self) -> usize {
        self.known.bytes()
    }
}
