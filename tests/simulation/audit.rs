//! The rules that hold at every moment, whatever fails.
//!
//! The audit shares no logic with the hosts. It knows what clients asked, which steps ran, and what
//! came out.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use fsm_runtime::store::{Handled, OutputId};
use fsm_runtime::{Agent, CallId, CallInfo, MachineId};

use crate::book::Book;
use crate::facts::{Cause, Deed, Fact, Moment, Request, Serial, Step, Token, Wish};

/// The rule that was broken, and how.
pub type Verdict<T = ()> = Result<T, String>;

macro_rules! require {
    ($holds:expr, $($breach:tt)*) => {
        match $holds {
            true => {}
            false => return Err(format!($($breach)*)),
        }
    };
}
pub(crate) use require;

pub struct Witnessed {
    pub step: Step,
    pub moment: Moment,
    /// The [`Book::lead`] of its store.
    pub lead: Duration,
}

/// What holds across all stores, backups and lives.
#[derive(Default)]
pub struct Audit {
    pub requests: Vec<Request>,
    pub steps: BTreeMap<Serial, Witnessed>,
    outputs: BTreeMap<OutputId, Fact>,
    jobs: BTreeMap<Serial, OutputId>,
    /// The first step of each.
    machines: BTreeMap<(Agent, MachineId), Serial>,
    calls: BTreeMap<CallId, Serial>,
    callers: BTreeMap<Serial, CallId>,
}

/// Notes what a name stands for, which must be what it stood for before.
fn bind<N: Ord + Copy + Debug, T: PartialEq + Clone + Debug>(
    names: &mut BTreeMap<N, T>,
    name: N,
    thing: T,
) -> Verdict {
    let known = names.entry(name).or_insert_with(|| thing.clone());
    require!(*known == thing, "no id means two things: {name:?} is {known:?} and {thing:?}");
    Ok(())
}

impl Audit {
    pub fn witnessed(&self, serial: Serial) -> Verdict<&Witnessed> {
        self.steps.get(&serial).ok_or_else(|| "a machine ran what no machine sent".into())
    }

    pub fn smudges(&self, step: &Step) -> bool {
        matches!(step.cause, Cause::Request(token) if self.requests[token].wish == Wish::Smudge)
    }

    /// A store has released `fact`, perhaps not for the first time.
    pub fn released(&mut self, book: &mut Book, id: OutputId, fact: Fact) -> Verdict {
        bind(&mut self.outputs, id, fact.clone())?;
        if let Fact::Job(job) = fact {
            require!(book.steps.contains_key(&job), "job {job} came before its step's commit");
            return bind(&mut self.jobs, job, id);
        } else if !book.released.insert(id) {
            return Ok(());
        }
        match fact {
            Fact::Step(machine, serial) => self.committed(book, machine, serial),
            Fact::Finished(machine, last) => {
                let known = book.live.remove(&machine);
                require!(known == Some(last), "{machine} ended at step {last}, not at {known:?}");
                Ok(())
            }
            Fact::Refused(machine, cause) => self.refused(book, machine, cause),
            Fact::Unhandled(machine) => {
                let is_given_up = book.given_up.contains(&machine);
                require!(is_given_up, "committed output is delivered: {machine} lost a job");
                Ok(())
            }
            Fact::Job(_) | Fact::Notice(_) => Ok(()),
            Fact::Unexpected(text) => Err(format!("no machine is lost, but: {text}")),
        }
    }

    fn committed(&mut self, book: &mut Book, machine: MachineId, serial: Serial) -> Verdict {
        let Witnessed { step, moment, .. } = *self.witnessed(serial)?;
        require!(!step.is_doomed, "step {serial} met a bug, and was not undone");
        self.check_succession(book, machine, serial, &step)?;
        self.check_time(book, serial)?;
        self.check_address(book, machine, &step)?;
        let first = if step.before.first == 0 { serial } else { step.before.first };
        bind(&mut self.machines, (book.agent, machine), first)?;
        book.steps.insert(serial, machine);
        book.live.insert(machine, serial);
        book.clock_read = moment;
        conclude(book, step.cause, Some(serial))
    }

    /// A step starts from just what the released steps left, in its machine and in the shared
    /// variables. So none of those was lost, and none came out twice or too soon.
    fn check_succession(&self, book: &Book, id: MachineId, serial: Serial, step: &Step) -> Verdict {
        let found = (step.before.last, self.last_kept(book, step.follows));
        let released = (book.live.get(&id).copied().unwrap_or(0), book.last_step());
        require!(
            found == released,
            "what is released is committed, whole: step {serial} follows {found:?}, not {released:?}"
        );
        if step.before.first == 0 && step.order.is_some() {
            let mut live = book.live.iter().filter(|(id, _)| book.holds(**id));
            let twin = live.find(|(_, last)| self.steps[last].step.order == step.order);
            require!(twin.is_none(), "a key names one machine: {id} has that of {twin:?}");
        }
        Ok(())
    }

    /// The latest step up to this one that was not undone. Shared variables never are.
    fn last_kept(&self, book: &Book, mut serial: Serial) -> Serial {
        // A timer that fires in the same pulse as a bug is undone with it.
        let mut same_pulse = 0;
        while let Some(Witnessed { step, .. }) = self.steps.get(&serial)
            && !book.steps.contains_key(&serial)
            && (step.is_doomed || self.smudges(step) || serial == same_pulse)
        {
            (serial, same_pulse) = (step.follows, step.before.last);
        }
        serial
    }

    fn check_time(&self, book: &Book, serial: Serial) -> Verdict {
        let now = self.witnessed(serial)?;
        if let Cause::Timeout(wait) = now.step.cause {
            let entry = self.witnessed(now.step.before.entry)?;
            let passed = (now.moment.instant - entry.moment.instant) + (now.lead - entry.lead);
            require!(passed >= wait, "no timer fires early: step {serial} waited {passed:?}");
        }
        if let Some(last) = self.steps.get(&book.last_step()) {
            let passed = (now.moment.instant - last.moment.instant)
                .saturating_sub(now.moment.set_back - last.moment.set_back);
            require!(
                now.step.time >= last.step.time + passed,
                "time goes on while a store is closed: {passed:?} are missing before step {serial}"
            );
        }
        Ok(())
    }

    fn check_address(&self, book: &Book, machine: MachineId, step: &Step) -> Verdict {
        let is_right = match step.cause {
            Cause::Request(token) => {
                let Request { order, to, .. } = self.requests[token];
                step.order == Some(order) && to.is_none_or(|to| to == machine)
            }
            Cause::Question(sent) => self.witnessed(sent)?.step.deed == Deed::Ask(book.agent),
            Cause::Answer(sent) => {
                self.witnessed(self.question(sent)?)?.step.before.first == step.before.first
            }
            Cause::Printed(job) => book.steps.get(&job) == Some(&machine),
            Cause::Charged(asked) => asked == step.before.entry,
            Cause::Timeout(_) => true,
        };
        require!(is_right, "input reaches the right machine: {machine} took {:?}", step.cause);
        Ok(())
    }

    /// The step that asked what this one answers.
    fn question(&self, answer: Serial) -> Verdict<Serial> {
        match self.witnessed(self.witnessed(answer)?.step.before.first)?.step.cause {
            Cause::Question(asked) => Ok(asked),
            _ => Err(format!("step {answer} sent no answer")),
        }
    }

    /// Input is refused only if that is asked for, or the machine that it is for is gone.
    fn refused(&self, book: &mut Book, by: Option<MachineId>, cause: Cause) -> Verdict {
        let is_gone = |asked| book.steps.get(&asked).is_none_or(|&id| !book.holds(id));
        let is_right = match cause {
            Cause::Request(token) => {
                let Request { order, to, wish, .. } = self.requests[token];
                let is_meant = |(&id, last): (&MachineId, &Serial)| {
                    book.holds(id)
                        && to.is_none_or(|to| to == id)
                        && self.steps[last].step.order == Some(order)
                };
                matches!(wish, Wish::Open | Wish::Fail | Wish::Unsavable)
                    || !book.live.iter().any(is_meant)
            }
            Cause::Answer(sent) => is_gone(self.witnessed(self.question(sent)?)?.step.before.first),
            Cause::Printed(job) => is_gone(job),
            // A call may be made twice, and only one answer counts.
            Cause::Charged(_) => return Ok(()),
            Cause::Question(_) | Cause::Timeout(_) => false,
        };
        let is_given_up = by.is_some_and(|id| book.given_up.contains(&id));
        require!(is_right || is_given_up, "input reaches its machine: {cause:?} was refused");
        conclude(book, cause, None)
    }

    /// A client has its answer, which comes after the output of the same commit.
    pub fn answered(&self, book: &mut Book, token: Token, answer: Handled) -> Verdict {
        let outcome = book.outcomes.get(&Cause::Request(token));
        let taker = outcome.map(|step| step.map(|step| book.steps[&step]));
        let is_true = match answer {
            Handled::Taken(id) => taker == Some(Some(id)),
            Handled::Repeat => matches!(taker, Some(Some(_))),
            // The report of such input is not saved.
            Handled::DeadLetter if self.requests[token].wish == Wish::Unsavable => {
                taker.flatten().is_none()
            }
            Handled::DeadLetter | Handled::Failed => taker == Some(None),
            _ => answer == Handled::Suspended,
        };
        require!(
            is_true,
            "an answer tells what is committed: {answer:?} to request {token}, with {taker:?}"
        );
        let again = if let Handled::Taken(_) = answer { Handled::Repeat } else { answer };
        bind(&mut book.answers, token, again)
    }

    pub fn called(&mut self, book: &Book, call: CallInfo, asked: Serial) -> Verdict {
        let (id, caller) = (call.id, book.steps.get(&asked).copied());
        require!(caller.is_some() && caller == call.machine, "call {id} came before its commit");
        require!(
            call.is_repeat || !self.calls.contains_key(&id),
            "call {id} hides that it is a repeat"
        );
        bind(&mut self.calls, id, asked)?;
        bind(&mut self.callers, asked, id)
    }
}

fn conclude(book: &mut Book, cause: Cause, step: Option<Serial>) -> Verdict {
    let is_first =
        matches!(cause, Cause::Timeout(_)) || book.outcomes.insert(cause, step).is_none();
    require!(is_first, "input takes effect once: {cause:?} came twice");
    Ok(())
}
