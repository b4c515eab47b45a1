//! What counts as wrong.

use std::fmt::Debug;
use std::iter;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fsm_engine::{Agent, Cause, Reason};

use super::tell;
use crate::coordinator::panic_message;
use crate::explore::counterexample::Problem;
use crate::explore::explorable::Explorable;
use crate::explore::scenario::{Condition, Scenario};
use crate::explore::search::Finding;
use crate::explore::world::World;
use crate::{Abort, DeadReason, StartError};

pub(super) fn dead_letter(reason: DeadReason) -> Problem {
    match reason {
        DeadReason::Returned(Reason::Full) | DeadReason::AtLimit => Problem::FullQueue,
        DeadReason::KeyInUse => Problem::KeyInUse,
        DeadReason::Returned(Reason::Unhandled | Reason::Refused | Reason::Filtered) => {
            Problem::HandedBack
        }
        _ => Problem::Orphaned,
    }
}

pub(super) fn error(agent: Agent, cause: Cause<impl Debug>) -> Finding {
    let problem = match cause {
        Cause::Returned(why) => dead_letter(DeadReason::Returned(why)),
        Cause::NoRoom | Cause::Overflow(_) | Cause::TooManyCalls | Cause::TooManyChildren(_) => {
            Problem::FullQueue
        }
        Cause::ChildKeyInUse(_) => Problem::KeyInUse,
        Cause::Spin(_) => Problem::Spin,
        _ => Problem::ActionFailed,
    };
    let cause = cause.map_error(|error| format!("{error:?}"));
    Finding { problem, explanation: format!("at {agent}, {cause}") }
}

pub(super) fn abort(agent: Agent, cause: Abort) -> Finding {
    let problem = if cause == Abort::KeyInUse { Problem::KeyInUse } else { Problem::Panicked };
    Finding { problem, explanation: format!("a machine at {agent} was stopped, as {cause}") }
}

pub(super) fn start_error(agent: Agent, error: StartError) -> Finding {
    let problem = match error {
        StartError::AtLimit => Problem::FullQueue,
        StartError::KeyInUse => Problem::KeyInUse,
        StartError::Panicked(_) | StartError::Unsavable(_) => Problem::Panicked,
    };
    Finding { problem, explanation: format!("at {agent}, {error}") }
}

#[inline]
pub(super) fn invariants<P: Explorable>(
    scenario: &Scenario<P>,
    world: &World<'_, P>,
) -> Option<Finding> {
    let explanation = first_false(&scenario.invariants, world)?;
    Some(Finding { problem: Problem::BrokenInvariant, explanation })
}

pub(super) fn end<P: Explorable>(scenario: &Scenario<P>, world: &World<'_, P>) -> Option<Finding> {
    let mut stuck = Vec::new();
    let mut parked = None;
    for (agent, local) in world.agents() {
        for (index, berth) in local.berths.iter().enumerate() {
            let Some(machine) = berth.live() else { continue };
            let who = || tell::machine(agent, local, index);
            if !scenario.waiters.iter().any(|may_wait| may_wait(machine)) {
                stuck.push(format!("{} is in {}", who(), tell::states(machine)));
                stuck.extend(tell::children(&who(), machine));
            } else if parked.is_none() {
                let mut waiting = tell::waiting(machine);
                let item = waiting.find(|item| {
                    !scenario.tolerates(iter::once(machine), item, DeadReason::NoTaker)
                });
                parked = item.map(|item| (tell::input::<P>(&item), who()));
            }
        }
    }
    let (problem, explanation) = if !stuck.is_empty() {
        let hint = "if that is meant, say so with `may_wait`";
        (Problem::Deadlock, format!("nothing more need happen, but {} ({hint})", stuck.join(", ")))
    } else if let Some((item, who)) = parked {
        (Problem::Orphaned, format!("the run can end with {item} still parked in {who}"))
    } else {
        (Problem::BadEnd, first_false(&scenario.end_conditions, world)?)
    };
    Some(Finding { problem, explanation })
}

/// A condition that panics, as by `assert!`, is false.
#[inline]
fn first_false<P: Explorable>(conditions: &[Condition<P>], world: &World<'_, P>) -> Option<String> {
    conditions.iter().find_map(|(name, holds)| {
        match catch_unwind(AssertUnwindSafe(|| holds(world))) {
            Ok(true) => None,
            Ok(false) => Some(format!("\"{name}\" does not hold")),
            Err(panic) => Some(format!("\"{name}\" panicked: {}", panic_message(panic))),
        }
    })
}
