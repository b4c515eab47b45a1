//! The ways to drive a machine agree with one another.

use fsm_runtime::Reason;

use crate::run::for_each_run;
use crate::script::{QUEUE, Script, Storage, Trigger};
use crate::world::{Call, Failure, Outcome, States, Step, cancelled_in_order, sorted};

/// What some calls did together, without regard to which of them reported what.
#[derive(Debug, PartialEq)]
struct Summary {
    actions: Vec<Step>,
    outputs: Vec<Step>,
    failures: Vec<Failure>,
    active: States,
    next_timer: Option<u64>,
}

fn summary(outcomes: impl IntoIterator<Item = Outcome>) -> Summary {
    let (mut actions, mut failures, mut last) = (Vec::new(), Vec::new(), Default::default());
    let mut outputs = Vec::new();
    for outcome in outcomes {
        for step in outcome.steps {
            match step {
                Step::Returned { id, reason } => failures.push(Failure::Returned { id, reason }),
                // Repeats come at the end of whichever call is first.
                Step::Called { is_repeat: true, .. } => {}
                _ if step.is_output() => outputs.push(step),
                _ => actions.push(step),
            }
        }
        failures.extend(outcome.error.into_iter().chain(outcome.other_errors));
        last = (outcome.active, outcome.next_timer);
    }
    let (active, next_timer) = last;
    Summary {
        actions,
        outputs: cancelled_in_order(outputs),
        failures: sorted(failures),
        active,
        next_timer,
    }
}

fn has_during(script: &Script) -> bool {
    script.rules.iter().any(|rule| rule.triggers == [Trigger::During])
}

fn has_blocking(script: &Script) -> bool {
    script.states.iter().any(|state| state.blocking)
}

#[test]
fn handling_an_item_is_delivering_it_and_pulsing() {
    for_each_run(|run| {
        if !run.script.storage.has_queue() || run.script.fetched.is_some() {
            return Ok(0);
        }
        let (mut handling, mut delivering, mut compared) = ((run.start)(), (run.start)(), 0);
        for (index, &call) in run.calls.iter().enumerate() {
            let expected = match call {
                Call::Handle(item) => {
                    summary([Call::Deliver(item), Call::Pulse].map(&mut delivering))
                }
                _ => summary([delivering(call)]),
            };
            run.compare(index, &summary([handling(call)]), &expected)?;
            compared += expected.actions.len();
        }
        Ok(compared)
    });
}

/// Whether the end of a pulse means anything to the script. A rule without input that loops waits
/// for the whole batch, and a timer or rule without input whose `?` action failed is tried again
/// in each pulse.
fn notices_pulses(script: &Script) -> bool {
    let mut idle = script.rules.iter().filter(|rule| rule.triggers == [Trigger::Nothing]);
    has_during(script)
        || has_blocking(script)
        || script.rules.iter().any(|rule| rule.fallible && !rule.sees_its_item())
        || idle.any(|rule| script.ever_loops(rule))
}

/// A filter sees an item on delivery, so in a batch it also sees those that come after the end.
fn filtered_as_finished(mut summary: Summary) -> Summary {
    for failure in &mut summary.failures {
        if let Failure::Returned { reason: reason @ Reason::Filtered, .. } = failure {
            *reason = Reason::Finished;
        }
    }
    summary
}

#[test]
fn a_batch_is_its_items_one_by_one() {
    for_each_run(|run| {
        let Script { storage, fetched, .. } = run.script;
        if !storage.has_queue() || fetched.is_some() || run.is_stepped || notices_pulses(run.script)
        {
            return Ok(0);
        }
        let (mut batching, mut single) = ((run.start)(), (run.start)());
        let (mut batch, mut compared) = (Vec::new(), 0);
        for (index, &call) in run.calls.iter().enumerate() {
            let is_too_long = batch.len() == QUEUE && run.script.storage == Storage::Bounded;
            let (together, apart) = match call {
                Call::Deliver(_) | Call::Handle(_) if is_too_long => break,
                Call::Deliver(item) => {
                    batch.push(item);
                    continue;
                }
                Call::Advance(_) | Call::Forget | Call::Restore => (vec![call], vec![call]),
                _ => {
                    let delivered = batch.iter().map(|&item| Call::Deliver(item));
                    let together = delivered.chain([call]).collect();
                    (together, batch.drain(..).map(Call::Handle).chain([call]).collect())
                }
            };
            let actual = filtered_as_finished(summary(together.into_iter().map(&mut batching)));
            let expected = filtered_as_finished(summary(apart.into_iter().map(&mut single)));
            run.compare(index, &actual, &expected)?;
            compared += expected.actions.len();
        }
        Ok(compared)
    });
}

/// Only a pulse runs `During` hooks, hands back what no rule takes, parks an item for a join or
/// parks it again, notes that a due timer fires nothing, and goes on past a failure.
/// So the two agree up to the first of these.
#[test]
fn firing_the_first_enabled_transition_again_and_again_is_a_pulse() {
    for_each_run(|run| {
        // With regions, the host cannot tell whether a step entered the blocking state that it is in.
        let hides_the_end = run.script.has_regions() && has_blocking(run.script);
        if !run.script.storage.has_queue() || has_during(run.script) || hides_the_end {
            return Ok(0);
        }
        let mut compared = 0;
        for index in (0..run.calls.len()).filter(|&index| run.calls[index] == Call::Pulse) {
            let [mut pulsing, mut stepping] = [(run.start)(), (run.start)()];
            run.calls[..index].iter().for_each(|&call| _ = (pulsing(call), stepping(call)));
            let mut expected = summary([pulsing(Call::Pulse)]);

            let mut outcomes = Vec::new();
            // Once it has parted from the pulse, stepping may go round for ever.
            while outcomes.len() < 200 {
                let outcome = stepping(Call::FireFirst);
                let moved = outcome.steps.iter().any(|step| {
                    matches!(step, Step::Action { rule, .. } if !run.script.rules[*rule].is_internal())
                });
                let is_blocked = moved && run.script.states[outcome.state].blocking;
                let is_over = is_blocked || outcome.listed.is_empty();
                outcomes.push(outcome);
                if is_over {
                    break;
                }
            }
            let mut actual = summary(outcomes);
            if let Some(agreed) = run.first_passed_over[index] {
                actual.actions.truncate(agreed);
                expected.actions.truncate(agreed);
                run.compare(index, &actual.actions, &expected.actions)?;
            } else {
                run.compare(index, &actual, &expected)?;
            }
            compared += expected.actions.len();
        }
        Ok(compared)
    });
}

/// A step that does not fit the outbox is not begun, so it can be taken whole after a drain.
#[test]
fn a_pulse_that_runs_out_of_room_goes_on_in_the_next() {
    for_each_run(|run| {
        if !run.script.is_cramped() || notices_pulses(run.script) {
            return Ok(0);
        }
        let (mut roomy, mut cramped, mut compared) = ((run.start)(), (run.start)(), 0);
        for (index, &call) in run.calls.iter().enumerate() {
            let delivery = match call {
                Call::Handle(item) => Some(Call::Deliver(item)),
                Call::Pulse => None,
                _ => {
                    _ = (roomy(call), cramped(call));
                    continue;
                }
            };
            let calls = |pulse| delivery.into_iter().chain([pulse]);
            let expected = summary(calls(Call::Pulse).map(&mut roomy));
            let mut actual =
                calls(Call::PulseWithRoom(index % 4)).map(&mut cramped).collect::<Vec<_>>();
            actual.push(cramped(Call::Pulse));
            let mut actual = summary(actual);
            let failures = actual.failures.len();
            actual.failures.retain(|&failure| failure != Failure::NoRoom);
            compared += failures - actual.failures.len();
            run.compare(index, &actual, &expected)?;
        }
        Ok(compared)
    });
}
