//! The user's agents, behind the numbers by which the search knows them.

mod agents;
mod calls;
mod cues;
mod harvest;
mod judge;
mod react;
mod tally;
mod tell;
mod witness;

pub(super) use self::agents::Agents;
use super::counterexample::Step;
use super::explorable::Explorable;
use super::report::Rule;
use super::search::{Finding, Id, Manner, Move, Outcome, Outlook, Position, Reaction, System};
use super::state::{Progress, Stimulus, fingerprint};
use super::world::World;

impl<P: Explorable> System for Agents<'_, P> {
    fn react(&mut self, local: Id, action: &Move) -> Reaction {
        self.run(local, action, None)
    }

    fn outlook(&mut self, agent: Id, local: Id) -> Option<Outlook> {
        self.known.outlook(agent, local)
    }

    fn answers(&self, request: Id) -> &[Id] {
        match self.known.stimulus(request) {
            Stimulus::Request(_, answers) => answers,
            _ => &[],
        }
    }

    fn outcomes(&mut self, job: Id, kept: Id) -> Vec<Outcome> {
        let Stimulus::Job(job) = self.known.stimulus(job).clone() else { return Vec::new() };
        let mut outcomes = Vec::new();
        for progress in self.scenario.services.progress(&job, self.known.kept(kept)) {
            let kept = match &progress {
                Progress::Ran(after, _) => self.known.number_kept(after.clone()),
                Progress::Answered(_) | Progress::Failed(_) => kept,
            };
            let stimulus =
                self.known.number(Stimulus::Progress(Box::new((*job.clone(), progress))));
            if !outcomes.contains(&Outcome { kept, stimulus }) {
                outcomes.push(Outcome { kept, stimulus });
            }
        }
        outcomes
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
        fingerprint(self.known.stimulus(stimulus))
    }

    fn narrate(&mut self, local: Id, action: &Move, label: String) -> Step {
        let mut effects = Vec::new();
        if !matches!(action.manner, Manner::Lost(_)) {
            self.run(local, action, Some(&mut effects));
        }
        let (agent, cause) = tell::cause(&self.known, action);
        Step { label, agent, cause, effects }
    }

    fn describe(&self, position: Position<'_>) -> Vec<String> {
        tell::standing(&World { known: &self.known, position })
    }

    fn unfired_rules(&self) -> Vec<Rule> {
        self.tally.unfired()
    }

    fn rules(&mut self, local: Id, action: &Move) -> &[Rule] {
        self.run(local, action, None);
        &self.tally.last
    }

    fn bytes(&self) -> usize {
        self.known.bytes()
    }
}
