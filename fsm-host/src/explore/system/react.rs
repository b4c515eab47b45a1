//! One step of one agent, on the coordinator's own routing.

use fsm_engine::observe::{Happening, Observation};
use fsm_engine::{Address, Agent, Envelope, Input, InputOf, MachineId, Mail, Observer, Script};
use hashbrown::HashSet;

use super::agents::Agents;
use super::{judge, tell};
use crate::coordinator::Router;
use crate::explore::counterexample::{Effect, Problem};
use crate::explore::explorable::Explorable;
use crate::explore::search::{Finding, Id, Move, Reaction, Source};
use crate::explore::state::{Berth, Berths, Local, Stimulus};
use crate::{DeadReason, Report, StartError};

/// Strikes off the rules that fire, and tells of them if that is wanted.
struct Witness<'a> {
    scripts: &'static [&'static Script],
    unfired: &'a mut [HashSet<&'static str>],
    saw_deferral: bool,
    effects: Option<&'a mut Vec<Effect>>,
}

impl Observer for Witness<'_> {
    fn observe(&mut self, Observation { script, what, .. }: Observation<'_>) {
        match what {
            Happening::Fired { rule, from, to, .. } => {
                if let Some(index) = self.scripts.iter().position(|known| known.name == script) {
                    self.unfired[index].remove(rule);
                }
                note(&mut self.effects, || {
                    let change = match to {
                        Some(to) => format!("{script} goes from {from} to {to}"),
                        None => format!("{script} stays in {from}"),
                    };
                    Effect::Fired { rule: rule.to_string(), change, moved: to.is_some() }
                });
            }
            Happening::Deferred { input } => {
                self.saw_deferral = true;
                note(&mut self.effects, || Effect::Remark(format!("{script} parks {input}")));
            }
            _ => {}
        }
    }
}

fn note(effects: &mut Option<&mut Vec<Effect>>, effect: impl FnOnce() -> Effect) {
    if let Some(effects) = effects {
        effects.push(effect());
    }
}

/// What has come out of a step so far.
struct Harvest<'a> {
    agent: Id,
    posts: Vec<(Source, Id, Id)>,
    finding: Option<Finding>,
    has_output: bool,
    effects: Option<&'a mut Vec<Effect>>,
}

impl Harvest<'_> {
    fn fail(&mut self, finding: Finding) {
        self.finding.get_or_insert(finding);
    }
}

impl<P: Explorable> Agents<'_, P> {
    /// Runs a step, and adds to `effects` what it does.
    pub(super) fn run(
        &mut self,
        before: Id,
        action: &Move,
        mut effects: Option<&mut Vec<Effect>>,
    ) -> Reaction {
        let &Move { agent, spare, .. } = action;
        let name = self.known.agents.name(agent);
        let stimulus = self.known.stimulus(action.stimulus).clone();
        let consumes =
            matches!(stimulus, Stimulus::Start | Stimulus::Input(_) | Stimulus::Answer(..));
        let Local { shared, now, published, berths } = self.known.local(agent, before).clone();
        let mut berths = Berths { agent, berths, spare, started_machine: false };
        let witness = Witness {
            scripts: P::SCRIPTS,
            unfired: &mut self.unfired,
            saw_deferral: false,
            effects: effects.as_deref_mut(),
        };
        let mut router = Router::new(name, shared, witness);
        router.resume(now, published);

        let mut start_error = None;
        match stimulus {
            Stimulus::Start => {
                for (_, build) in self.scenario.standing.iter().filter(|(to, _)| *to == agent) {
                    start_error = start_error.or(router.start(&mut berths, build).err());
                    router.route_published(&mut berths);
                }
            }
            Stimulus::Input(input) => _ = router.handle(&mut berths, None, input),
            Stimulus::Offer(input) => {
                if router.handle(&mut berths, None, input.clone()).is_none() {
                    withdraw(&mut router, &input);
                }
            }
            Stimulus::Answer(id, event) if berths.is_live(id) => {
                router.handle(&mut berths, Some(id), Input::Event(event));
            }
            Stimulus::Poll(id) => pulse(&mut router, &mut berths, id),
            Stimulus::Timer(id, expiry) => {
                router.set_now(berths.expire(id, expiry, now));
                pulse(&mut router, &mut berths, id);
            }
            Stimulus::Echo => router.route_published(&mut berths),
            Stimulus::Answer(..) | Stimulus::Request(..) => {}
        }

        let reports = std::mem::take(router.reports_mut());
        let (cx, witness, published) = router.into_parts();
        let now = cx.now();
        for berth in &mut berths.berths {
            let Berth::Live { machine, timers, .. } = berth else { continue };
            timers.update(machine, now);
            let unfired = &mut witness.unfired[machine.script_index()];
            if witness.saw_deferral && !unfired.is_empty() {
                machine.inside().deferring_rules(&cx, &mut |rule| _ = unfired.remove(rule));
            }
        }
        let shared = cx.shared;

        let finding = start_error.map(|error: StartError| judge::start_error(name, error));
        let mut harvest = Harvest { agent, posts: Vec::new(), finding, has_output: false, effects };
        for report in reports {
            self.gather(report, &mut berths, &mut harvest);
        }
        let Berths { berths, started_machine, .. } = berths;
        let after = Local { shared, now, published: published.into(), berths };
        let local = self.known.number_local(agent, after);
        let Harvest { posts, finding, has_output, .. } = harvest;
        let inert = local == before && !has_output && finding.is_none();
        Reaction { local, posts, inert, consumes, starts_machine: started_machine, finding }
    }

    fn gather(&mut self, report: Report<P>, berths: &mut Berths<P>, harvest: &mut Harvest<'_>) {
        let name = self.known.agents.name(harvest.agent);
        match report {
            Report::Send(envelope) => self.send(envelope, harvest),
            Report::Emit { id, item } => {
                harvest.has_output = true;
                note(&mut harvest.effects, || Effect::Output(format!("{item:?}")));
                let events = self.scenario.answers.iter().flat_map(|answers| answers(&item));
                let answers: Vec<Id> =
                    events.map(|it| self.known.number(Stimulus::Answer(id, it))).collect();
                if !answers.is_empty() && berths.is_live(id) {
                    let request = self.known.number(Stimulus::Request(id, answers));
                    harvest.posts.push((Source::Answers, harvest.agent, request));
                }
            }
            Report::Finished { id, machine } => {
                if let Some(berth) = berths.berth(id).filter(|_| self.scenario.keeps_finished()) {
                    *berth = Berth::Finished(machine);
                }
            }
            Report::DeadLetter { item, reason, .. } => {
                self.dead_letter(name, &item, reason, harvest)
            }
            Report::Failed { error, .. } => match (error.reason(), &error.item) {
                (Some(why), Some(item)) => {
                    self.dead_letter(name, item, DeadReason::Returned(why), harvest)
                }
                _ => harvest.fail(judge::error(name, error.cause)),
            },
            Report::Aborted { cause, .. } => harvest.fail(judge::abort(name, cause)),
            Report::Call { .. } | Report::Cancel { .. } | Report::Network(_) => {}
        }
    }

    fn send(&mut self, envelope: Envelope<P::Message>, harvest: &mut Harvest<'_>) {
        harvest.has_output = true;
        let Envelope { to: Address { agent: to, .. }, body, .. } = &envelope;
        let to = *to;
        if to == Agent::HOST {
            return note(&mut harvest.effects, || Effect::Output(format!("{body:?}")));
        }
        note(&mut harvest.effects, || Effect::Remark(format!("sends {body:?} to {to}")));
        let input = Input::Message(Mail::seal(envelope));
        match self.known.agents.find(to) {
            Some(receiver) => {
                let message = self.known.number(Stimulus::Input(input));
                harvest.posts.push((Source::Agent(harvest.agent), receiver, message));
            }
            None => self.dead_letter(to, &input, DeadReason::NoSuchAgent, harvest),
        }
    }

    fn dead_letter(
        &self,
        at: Agent,
        item: &InputOf<P>,
        reason: DeadReason,
        harvest: &mut Harvest<'_>,
    ) {
        let explain = || format!("nobody at {at} takes {}: {reason}", tell::input::<P>(item));
        note(&mut harvest.effects, || Effect::Remark(explain()));
        if !self.scenario.tolerates(item, reason) {
            harvest.fail(Finding { problem: judge::dead_letter(reason), explanation: explain() });
        }
    }
}

fn pulse<P: Explorable>(
    router: &mut Router<P, Witness<'_>>,
    berths: &mut Berths<P>,
    id: MachineId,
) {
    router.pulse(berths, id);
    router.route_published(berths);
}

/// Removes the dead letter for input that the environment would not have given.
fn withdraw<P: Explorable>(router: &mut Router<P, Witness<'_>>, input: &InputOf<P>) {
    let is_it = |report: &Report<P>| match report {
        Report::DeadLetter { item, reason, .. } => {
            item == input && judge::dead_letter(*reason) != Problem::FullQueue
        }
        _ => false,
    };
    if let Some(index) = router.reports_mut().iter().rposition(is_it) {
        router.reports_mut().remove(index);
    }
}
