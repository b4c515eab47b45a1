//! Cycles of rules that would keep a pulse going for ever.

use super::View;
use crate::diagnostic::Diagnostic;
use crate::model::{Action, Branch, StateId, Trigger};
use crate::syntax::tree::Verb;

pub(super) fn check(view: &View<'_>) -> Vec<Diagnostic> {
    let (machine, states) = (view.machine, &view.machine.states);
    let mut errors = Vec::new();
    // Each leaf has at most one forced step, so walking from each finds every cycle once.
    let mut walk_of = vec![None; states.len()];
    for start in states.leaves(None) {
        let mut walk: Vec<(StateId, &Branch<'_>)> = Vec::new();
        let mut leaf = start;
        while walk_of[leaf].is_none() {
            walk_of[leaf] = Some(start);
            let Some((branch, next)) = forced_step(view, leaf) else { break };
            walk.push((leaf, branch));
            leaf = next;
            if walk_of[leaf] == Some(start)
                && let Some(first) = walk.iter().position(|&(it, _)| it == leaf)
            {
                let names: Vec<_> =
                    walk[first..].iter().take(8).map(|&(it, _)| &*states[it].name.text).collect();
                let end = if walk.len() - first > names.len() { "..." } else { names[0] };
                let message =
                    format!("these rules would fire for ever: {} -> {end}", names.join(" -> "));
                let error = Diagnostic::error(walk[first].1.rule.syntax.place, message);
                errors.push(
                    error.help(
                        "add a condition or a way out, or make one of the states `[blocking]`",
                    ),
                );
            }
        }
    }
    errors.extend(machine.branches.iter().filter(|it| raises_its_own_trigger(view, it)).map(
        |branch| {
            Diagnostic::error(
                branch.rule.syntax.place,
                "this rule raises the event that it takes, and would fire for ever",
            )
        },
    ));
    errors
}

/// The rule that must fire in `leaf`, with nothing able to go before it, and where it leads.
fn forced_step<'a>(view: &View<'a>, leaf: StateId) -> Option<(&'a Branch<'a>, StateId)> {
    if view.machine.states[leaf].blocking || view.is_excused(leaf) {
        return None;
    }
    let idle = view
        .machine
        .branches_in(leaf)
        .filter(|(_, branch)| matches!(branch.trigger, Trigger::Nothing));
    let (index, branch) =
        idle.min_by_key(|(index, it)| (!it.rule.eager, it.is_looping(), *index))?;
    let next = branch.rule.target.filter(|target| !target.history).map(|target| target.leaf);
    // The rule of one region may overrule that of a state around several.
    let is_own = branch
        .source
        .map_or(!view.machine.states.has_regions(), |it| view.machine.states[it].width == 1);
    let next =
        next.filter(|_| is_own && branch.guard.is_none() && branch.rule.attempts.is_empty())?;
    let can_go_first = |other: &Branch<'_>| {
        let is_early = other.finished().is_some() || view.precedence.may_be_raised(other);
        branch.is_looping() || (!branch.rule.eager && is_early)
    };
    let has_way_out = view
        .machine
        .branches_in(leaf)
        .any(|(other, it)| other != index && it.rule.target.is_some() && can_go_first(it));
    let is_interrupted =
        may_be_interrupted(view, leaf, |it| it.inputs().is_empty() || can_go_first(it));
    (!has_way_out && !is_interrupted).then_some((branch, next))
}

/// Whether another region may end the pulse, or leave `leaf` by a rule that `gets_a_turn`.
fn may_be_interrupted(
    view: &View<'_>,
    leaf: StateId,
    gets_a_turn: impl Fn(&Branch<'_>) -> bool,
) -> bool {
    let is_in_region = view.machine.states[leaf].slot > 0;
    is_in_region && (view.has_blocking_region || view.exits_beside(leaf).any(gets_a_turn))
}

fn raises_its_own_trigger(view: &View<'_>, branch: &Branch<'_>) -> bool {
    let ([input], Some(source), None) = (branch.inputs(), branch.source, &branch.guard) else {
        return false;
    };
    // A child may take the event first.
    let is_kept = |item| !view.machine.kin.heard.contains(&item) || branch.rule.urgent;
    let raises = |action: &Action<'_>| {
        matches!(action, Action::Output(Verb::Raise, _))
            && action.item().is_some_and(|item| input.accepts(item, view.items) && is_kept(item))
    };
    let rule = &branch.rule;
    let has_rival = || {
        let mut others =
            view.machine.branches_in(source).filter(|(_, other)| !std::ptr::eq(*other, branch));
        others.any(|(_, other)| other.rule.eager || view.precedence.may_be_raised(other))
    };
    rule.actions.iter().any(raises)
        && input.is_total()
        && rule.attempts.is_empty()
        && rule
            .target
            .is_none_or(|target| target.state == source && !view.machine.states[source].blocking)
        && view.machine.states.is_leaf(source)
        && !has_rival()
        && !may_be_interrupted(view, source, |it| {
            it.rule.eager || view.precedence.may_be_raised(it)
        })
}
