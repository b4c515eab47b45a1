//! Rules that never get their turn, because another always goes first.

use std::collections::HashMap;

use super::View;
use crate::diagnostic::{Diagnostic, Lint};
use crate::model::{Branch, Delay, Guard, ItemId, StateId, Trigger};
use crate::syntax::tree::{Code, TimerKind};

/// What a branch competes for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Contest {
    Input(ItemId),
    Onward,
    Looping,
}

/// The first branch for each source, contest and spelling of a guard.
type Firsts = HashMap<(Option<StateId>, Contest, Option<String>), usize>;

pub(super) fn check(view: &View<'_>) -> Vec<Diagnostic> {
    let machine = view.machine;
    let mut firsts = Firsts::new();
    for (index, branch) in machine.branches.iter().enumerate() {
        // A look lets the item go on to other rules.
        let contests = contests(branch)
            .into_iter()
            .filter(|_| branch.inputs().iter().all(|input| !input.look));
        for contest in contests {
            firsts.entry((branch.source, contest, spelling(view, branch))).or_insert(index);
        }
    }
    let soonest = soonest_timeouts(view);

    let mut warnings = Vec::new();
    for (index, branch) in machine.branches.iter().enumerate() {
        let guard = spelling(view, branch);
        let leaves =
            machine.states.leaves(branch.source).filter(|&leaf| machine.applies(branch, leaf));
        let mut winners = leaves.map(|leaf| winner(view, &firsts, (index, &guard), leaf));
        let first = winners.next().flatten().filter(|_| winners.all(|winner| winner.is_some()));
        let Some(winner) = first.or_else(|| soonest.get(&index).copied()) else { continue };
        // A join that lacks its other inputs leaves the turn to later joins.
        let both_join = branch.is_join() && machine.branches[winner].is_join();
        let (rule, winner) = (&branch.rule, &machine.branches[winner].rule);
        // An heir overrides a rule on purpose.
        if winner.generation < rule.generation {
            continue;
        }
        let text =
            |rule: &crate::model::Rule<'_>| view.source.excerpt(rule.syntax.place, usize::MAX);
        let within = match branch.source {
            Some(source) if rule.syntax.sources.len() > 1 => {
                format!(" in `{}`", machine.states[source].name.text)
            }
            _ => String::new(),
        };
        let (message, label) = if text(rule) == text(winner) && !std::rc::Rc::ptr_eq(rule, winner) {
            ("this rule is a duplicate".to_owned(), "it repeats this one")
        } else if both_join || std::rc::Rc::ptr_eq(rule, winner) {
            continue;
        } else {
            let trigger = match branch.inputs() {
                [input] => format!(" for `{}`", view.items[input.item].name.text),
                _ => String::new(),
            };
            (format!("this rule can never fire{trigger}{within}"), "this one always goes first")
        };
        warnings.push(
            Diagnostic::warning(Lint::SHADOWED_RULE, rule.syntax.place, message)
                .note(winner.syntax.place, label),
        );
    }
    warnings
}

fn contests(branch: &Branch<'_>) -> Vec<Contest> {
    match &branch.trigger {
        Trigger::Inputs(inputs) => inputs.iter().map(|input| Contest::Input(input.item)).collect(),
        Trigger::Nothing if branch.is_looping() => vec![Contest::Looping],
        Trigger::Nothing => vec![Contest::Onward],
        Trigger::Timer(..) | Trigger::Hook(_) => Vec::new(),
    }
}

/// The text of a branch's guard, with the names that it binds. A join parks its inputs whatever
/// its guard says.
fn spelling(view: &View<'_>, branch: &Branch<'_>) -> Option<String> {
    let guard = branch.guard.as_ref().filter(|_| !branch.is_join())?;
    let bindings =
        branch.inputs().iter().flat_map(|input| &input.bindings).chain(&branch.rule.data);
    let mut text: String =
        bindings.map(|it| format!("{}={} ", it.field.text, it.name.text)).collect();
    guard.visit(&mut |guard| {
        let excerpt = |place| view.source.excerpt(place, usize::MAX);
        text += &match guard {
            Guard::Any(all) => format!("any{} ", all.len()),
            Guard::All(all) => format!("all{} ", all.len()),
            Guard::Not(_) => "not ".to_owned(),
            Guard::Code(Code::Call { name, arguments }) => {
                format!("{}{} ", name.text, excerpt(arguments.unwrap_or_default()))
            }
            Guard::Code(Code::Block(place)) | Guard::Elapsed(place) => {
                format!("{} ", excerpt(*place))
            }
            Guard::Addressed | Guard::True => "true ".to_owned(),
        };
    });
    Some(text)
}

/// A branch that goes before the one at `index` whenever that is enabled in `leaf`.
fn winner(
    view: &View<'_>,
    firsts: &Firsts,
    (index, guard): (usize, &Option<String>),
    leaf: StateId,
) -> Option<usize> {
    let (machine, branch) = (view.machine, &view.machine.branches[index]);
    let first = |contest: Contest, guard: &Option<String>| {
        let sources = machine.states.path(leaf).map(Some).chain([None]);
        let found =
            sources.filter_map(|source| firsts.get(&(source, contest, guard.clone())).copied());
        found.filter(|&other| machine.applies(&machine.branches[other], leaf)).min()
    };
    let earlier = |contest| {
        let before = |guard| first(contest, guard).filter(|&it| it < index);
        before(&None).or_else(|| guard.as_ref().and_then(|_| before(guard)))
    };
    // A join can still fire while one of its inputs gets as far as it.
    let rivals: Option<Vec<usize>> = contests(branch).into_iter().map(earlier).collect();
    let waits = !branch.inputs().is_empty() && !view.may_be_raised(branch) || branch.is_looping();
    let leaves_at_once =
        || first(Contest::Onward, &None).filter(|_| waits && !machine.states[leaf].blocking);
    rivals.and_then(|rivals| rivals.first().copied()).or_else(leaves_at_once)
}

/// For each `Timeout` that is too late, the one of its state that has left the state by then.
fn soonest_timeouts(view: &View<'_>) -> HashMap<usize, usize> {
    let machine = view.machine;
    let mut late = HashMap::new();
    for timers in machine.timers.chunk_by(|first, second| first.state == second.state) {
        let Some(state) = timers[0].state else { continue };
        let fixed = || {
            timers.iter().filter_map(|timer| match (timer.kind, timer.delay) {
                (TimerKind::Timeout, Delay::Fixed(delay)) => Some((delay, timer.branch?)),
                _ => None,
            })
        };
        let leaves = |&(_, index): &(_, usize)| {
            let Branch { rule, guard, .. } = &machine.branches[index];
            guard.is_none()
                && rule.attempts.is_empty()
                && rule.target.is_some_and(|it| machine.route(Some(state), it).always_leaves(state))
        };
        if let Some(soonest) = fixed().filter(leaves).min() {
            late.extend(
                fixed().filter(|&timeout| timeout > soonest).map(|(_, index)| (index, soonest.1)),
            );
        }
    }
    late
}
