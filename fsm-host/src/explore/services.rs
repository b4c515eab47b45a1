//! The host's side, as the test describes it: what may come of a call or an emitted item.

use std::fmt::Debug;
use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fsm_engine::Item;

use super::counterexample::Problem;
use super::explorable::Explorable;
use super::search::Finding;
use super::state::{Due, Job, Kept, OpenCall, Progress, Stage};
use crate::coordinator::panic_message;

/// Gives each way in which a job may end: what the host keeps afterwards, and the answer.
type Service<Given, Answer> = Box<dyn Fn(&Kept, &Given) -> Vec<(Kept, Answer)>>;
/// Gives each answer to a job that changes nothing.
type Answers<Given, Answer> = Box<dyn Fn(&Given) -> Vec<Answer>>;

pub(super) struct Services<P: Explorable> {
    /// What the host keeps at first.
    pub kept: Kept,
    pub call_answers: Vec<Answers<P::Call, P::Reply>>,
    pub call_services: Vec<Service<P::Call, P::Reply>>,
    pub item_answers: Vec<Answers<P::Output, P::Event>>,
    pub item_services: Vec<Service<P::Output, Option<P::Event>>>,
    /// How many equal calls of one agent may have their effects after they were cancelled.
    pub late_calls: usize,
}

/// Turns a function of one of the values in `first` into a function of them all.
#[track_caller]
pub(super) fn service<S: Debug + Eq + Hash + 'static, Given, Answer>(
    first: &Kept,
    outcomes: impl Fn(&S, &Given) -> Vec<(S, Answer)> + 'static,
) -> Service<Given, Answer> {
    // A type that is not kept is reported now, on the line of the test that names it.
    first.get::<S>();
    Box::new(move |kept, given| {
        let outcomes = outcomes(kept.get(), given).into_iter();
        outcomes.map(|(after, answer)| (kept.with(after), answer)).collect()
    })
}

impl<P: Explorable> Services<P> {
    pub fn new() -> Self {
        Self {
            kept: Kept::default(),
            call_answers: Vec::new(),
            call_services: Vec::new(),
            item_answers: Vec::new(),
            item_services: Vec::new(),
            late_calls: 2,
        }
    }

    /// If not, nobody can tell when a call runs, or whether a cancelled one did.
    pub fn calls_have_effects(&self) -> bool {
        !self.call_services.is_empty()
    }

    pub fn events_for(&self, item: &P::Output) -> impl Iterator<Item = P::Event> {
        self.item_answers.iter().flat_map(move |answers| answers(item))
    }

    /// Each way in which `job` may go on while the host keeps `kept`.
    pub fn progress(&self, job: &Job<P>, kept: &Kept) -> Vec<Progress<P>> {
        let ways =
            catch_unwind(AssertUnwindSafe(|| self.ways(job, kept))).unwrap_or_else(|panic| {
                let explanation = format!("the test's service panicked: {}", panic_message(panic));
                Err(Finding { problem: Problem::Panicked, explanation })
            });
        ways.unwrap_or_else(|finding| vec![Progress::Failed(finding)])
    }

    fn ways(&self, job: &Job<P>, kept: &Kept) -> Result<Vec<Progress<P>>, Finding> {
        Ok(match job {
            Job::Call(OpenCall { stage: Stage::Ran(_, reply), .. }) => {
                vec![Progress::Answered(reply.clone())]
            }
            Job::Call(OpenCall { stage: Stage::Made(_), call }) => {
                let progress = |(after, reply)| match self.calls_have_effects() {
                    true => Progress::Ran(after, Due::Reply(reply)),
                    false => Progress::Answered(reply),
                };
                self.run_call(call, kept)?.into_iter().map(progress).collect()
            }
            Job::Call(OpenCall { stage: Stage::Cancelled, call }) => {
                // To run without an effect is the same as never to run.
                let effects = self.run_call(call, kept)?.into_iter().filter(|it| it.0 != *kept);
                effects.map(|(after, _)| Progress::Ran(after, Due::Nothing)).collect()
            }
            Job::Item(_, item) => {
                let plain = self.events_for(item).map(|event| (kept.clone(), Some(event)));
                let served = self.item_services.iter().flat_map(|service| service(kept, item));
                let mut ends: Vec<_> = plain.chain(served).collect();
                if ends.is_empty() {
                    ends.push((kept.clone(), None));
                }
                let due = |event: Option<_>| event.map_or(Due::Nothing, Due::Event);
                ends.into_iter().map(|(after, event)| Progress::Ran(after, due(event))).collect()
            }
        })
    }

    fn run_call(&self, call: &P::Call, kept: &Kept) -> Result<Vec<(Kept, P::Reply)>, Finding> {
        let plain = self.call_answers.iter().flat_map(|answers| answers(call));
        let served = self.call_services.iter().flat_map(|service| service(kept, call));
        let ends = plain.map(|reply| (kept.clone(), reply)).chain(served);
        let ends: Vec<_> = ends.filter(|(_, reply)| reply.kind() == call.kind()).collect();
        if ends.is_empty() {
            let hint = "give its replies with `answer_calls` or `serve_calls`";
            let explanation = format!("the test has no reply to {call:?}; {hint}");
            return Err(Finding { problem: Problem::NoReply, explanation });
        }
        Ok(ends)
    }
}
