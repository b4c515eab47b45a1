//! One step of one agent, on the coordinator's own routing.

use std::mem;

use fsm_engine::{Answer, Input, InputOf, MachineId};

use super::agents::Agents;
use super::calls::Calls;
use super::harvest::Harvest;
use super::judge;
use super::witness::Witness;
use crate::Report;
use crate::coordinator::Router;
use crate::explore::counterexample::{Effect, Problem};
use crate::explore::explorable::Explorable;
use crate::explore::search::{Id, Move, Reaction};
use crate::explore::state::family::{self, Seating};
use crate::explore::state::{Berth, Berths, Job, Local, Progress, Stimulus};

impl<P: Explorable> Agents<'_, P> {
    /// Runs a step, and adds to `effects` what it does.
    pub(super) fn run(
        &mut self,
        before: Id,
        action: &Move,
        mut effects: Option<&mut Vec<Effect>>,
    ) -> Reaction {
        let (&Move { agent, spare, .. }, Self { scenario, known, tally }) = (action, self);
        let name = known.agents.name(agent);
        let stimulus = known.stimulus(action.stimulus).clone();
        let consumes =
            matches!(stimulus, Stimulus::Start | Stimulus::Input(_) | Stimulus::Answer(..));
        let Local { shared, now, published, berths, calls } = known.local(agent, before).clone();
        let mut berths = Berths { agent, berths, spare, started_machine: false };
        let mut calls = Calls::identify(calls, &berths);
        tally.last.clear();
        let witness = Witness { tally, saw_deferral: false, effects: effects.as_deref_mut() };
        let mut router = Router::new(name, shared, witness);
        router.resume(now, published);
        let seatings = berths.seatings();
        let first_tag = if P::HAS_CHILDREN { berths.free_tags() } else { 0 };
        router.deal_tags_from(first_tag);

        let (mut finding, mut ran) = (None, None);
        match stimulus {
            Stimulus::Start => {
                for (_, build) in scenario.standing.iter().filter(|(to, _)| *to == agent) {
                    let error = router.start(&mut berths, build).err();
                    finding = finding.or(error.map(|error| judge::start_error(name, error)));
                    router.route_published(&mut berths);
                }
            }
            Stimulus::Input(input) => _ = router.handle(&mut berths, None, input),
            Stimulus::Offer(input) => {
                if router.handle(&mut berths, None, input.clone()).is_none() {
                    withdraw(&mut router, &input);
                }
            }
            Stimulus::Answer(id, event) => {
                _ = router.handle(&mut berths, Some(id), Input::Event(event))
            }
            Stimulus::Poll(id) => pulse(&mut router, &mut berths, id),
            Stimulus::Timer(id, expiry) => {
                router.set_now(berths.expire(id, expiry, now));
                pulse(&mut router, &mut berths, id);
            }
            Stimulus::Echo => router.route_published(&mut berths),
            Stimulus::Progress(step) => match *step {
                (Job::Call(open), Progress::Answered(reply)) => {
                    if let Some((machine, id)) = calls.end(&open) {
                        router.handle(&mut berths, Some(machine), Answer::new(id, reply).into());
                    }
                }
                (job, Progress::Ran(kept, due)) => ran = Some((job, kept, due)),
                (_, Progress::Failed(fault)) => finding = Some(fault),
                (Job::Item(..), Progress::Answered(_)) => {}
            },
            Stimulus::Request(..) | Stimulus::Job(_) => {}
        }

        let reports = mem::take(router.reports_mut());
        let (cx, witness, published) = router.into_parts();
        let now = cx.now();
        if P::HAS_CHILDREN && cx.next_tag() != first_tag {
            berths.take_tags(first_tag);
        }
        for (index, berth) in berths.berths.iter_mut().enumerate() {
            let Berth::Live { machine, timers, .. } = berth else { continue };
            if let Some(Some(before)) = seatings.get(index) {
                timers.reseat(before, &Seating::of(machine));
            }
            timers.update(machine, now);
            if witness.saw_deferral {
                family::each(machine, |member, _, _| {
                    let script = member.table().name;
                    member.deferring_rules(&cx, &mut |name| witness.tally.note(script, name));
                });
            }
        }

        let posts = Vec::new();
        let mut harvest =
            Harvest { scenario, known, berths, calls, posts, finding, has_output: false, effects };
        harvest.gather(reports);
        if let Some((job, kept, due)) = ran {
            harvest.host_ran(job, &kept, due);
        }
        let Harvest { berths, calls, posts, finding, has_output, .. } = harvest;
        let calls = calls.without_ids(&berths);
        let Berths { berths, started_machine, .. } = berths;
        let after = Local { shared: cx.shared, now, published: published.into(), berths, calls };
        let local = known.number_local(agent, after);
        let inert = local == before && !has_output && finding.is_none();
        Reaction { local, posts, inert, consumes, starts_machine: started_machine, finding }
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
