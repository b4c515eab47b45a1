//! What is wrong with a protocol whose names all resolve.

mod attributes;
mod calls;
mod coupling;
mod key;
mod misspelt;
mod overruled;
mod progress;
mod reach;
mod room;
mod shadow;
mod spin;
mod unreceived;
mod unused;

use std::collections::HashSet;

use crate::diagnostic::{Diagnostic, Diagnostics, Lint};
use crate::model::{Branch, Items, Machine, Precedence, Protocol, StateId};
use crate::source::{Kind, Place, Source, composed};
use crate::syntax::Unit;

pub(crate) fn check(
    source: &Source,
    protocol: &Protocol<'_>,
    units: &[Unit],
    diagnostics: &mut Diagnostics,
) {
    let mut found = Vec::new();
    for machine in &protocol.machines {
        let view = View::new(source, &protocol.items, machine, diagnostics);
        let all = [reach::check, shadow::check, spin::check, room::check, calls::check]
            .map(|check| check(&view));
        let before = found.len();
        found.extend(all.into_iter().flatten().filter(|it| !is_allowed(it, &machine.allowed)));
        if diagnostics.errors == 0 {
            found.extend(progress::check(&view, &found[before..]));
        }
    }
    found.extend(key::check(source, protocol, diagnostics));
    found.extend(unreceived::check(source, protocol, diagnostics));
    let mut rest = unused::check(source, protocol, diagnostics);
    rest.extend(misspelt::check(protocol, diagnostics));
    // After an error, the model may lack what an attribute stands on.
    if diagnostics.errors == 0 {
        rest.extend(attributes::check(source, protocol, units));
    }
    found.extend(rest.into_iter().filter(|it| !is_allowed(it, &protocol.allowed)));
    found.into_iter().for_each(|diagnostic| diagnostics.push(diagnostic));
}

fn is_allowed(diagnostic: &Diagnostic, allowed: &[Lint]) -> bool {
    diagnostic.lint.is_some_and(|lint| allowed.contains(&lint))
}

/// A machine, with what several checks need to know about it.
struct View<'a> {
    source: &'a Source,
    items: &'a Items<'a>,
    machine: &'a Machine<'a>,
    /// The states that a rule with an error names, or nearly names. It might have led to them or
    /// away from them, so a warning about them would be a follow-on.
    excused: HashSet<StateId>,
    /// Whether a rule with an error may be a teleport.
    all_excused: bool,
    /// Whether each state can be active.
    reached: Vec<bool>,
    precedence: Precedence<'a>,
    /// The branches that leave a parallel state from inside one of its regions.
    crossings: Vec<&'a Branch<'a>>,
    /// Whether a region has a blocking state, which changes the order of a pulse in the others.
    has_blocking_region: bool,
}

impl<'a> View<'a> {
    fn new(
        source: &'a Source,
        items: &'a Items<'a>,
        machine: &'a Machine<'a>,
        diagnostics: &Diagnostics,
    ) -> Self {
        let states = &machine.states;
        let named = names_in(source, &machine.broken).into_iter();
        let excused = named.filter_map(|name| {
            states.get(&name).or_else(|| states.get(states.closest(&name, diagnostics)?))
        });
        let excused = excused.collect();
        let crosses = |branch: &&Branch<'_>| {
            let Some((source, target)) = branch.source.zip(branch.rule.target) else {
                return false;
            };
            states[source].slot > 0 && {
                let route = machine.route(branch, target);
                states
                    .path(source)
                    .skip(1)
                    .any(|it| states[it].is_parallel && route.always_leaves(it))
            }
        };
        Self {
            crossings: machine.branches.iter().filter(crosses).collect(),
            has_blocking_region: states.iter().any(|(_, it)| it.blocking && it.slot > 0),
            source,
            items,
            machine,
            reached: reach::reached(machine, &excused),
            excused,
            all_excused: machine
                .broken
                .iter()
                .any(|&rule| source.outermost(rule).any(|it| source.word(it) == "*")),
            precedence: Precedence::new(source, machine),
        }
    }

    fn is_excused(&self, state: StateId) -> bool {
        self.machine.states.path(state).any(|state| self.excused.contains(&state))
    }

    /// Whether `leaf` is not final, and no rule can lead out of it, or go on firing in it.
    fn is_dead_end(&self, leaf: StateId) -> bool {
        let states = &self.machine.states;
        // A leaf that is a whole region has nowhere to go.
        let is_region = states[leaf].parent.is_some_and(|parent| states[parent].is_parallel);
        let is_no_move =
            |it: &Branch<'_>| it.rule.defers || it.only_collects() || self.awaits_states(it);
        !states[leaf].is_final
            && !is_region
            && self.machine.branches_in(leaf).all(|(_, it)| is_no_move(it))
            && self.exits_beside(leaf).next().is_none()
    }

    /// Whether `branch` needs the final states inside some state.
    fn awaits_states(&self, branch: &Branch<'_>) -> bool {
        branch.awaited().into_iter().any(|state| self.machine.states.finishes_by_states(state))
    }

    /// The branches of other regions that leave `leaf`.
    fn exits_beside(&self, leaf: StateId) -> impl Iterator<Item = &'a Branch<'a>> {
        let (machine, states) = (self.machine, &self.machine.states);
        self.crossings.iter().copied().filter(move |branch| {
            branch.source.zip(branch.rule.target).is_some_and(|(source, target)| {
                states.are_concurrent(source, leaf)
                    && states.inside(machine.route(branch, target).domain()).contains(&leaf)
            })
        })
    }

    /// Whether it takes other regions to tell if a teleport applies.
    fn rests_on_regions(&self, branch: &Branch<'_>) -> bool {
        let states = &self.machine.states;
        branch.source.is_none() && branch.rule.target.is_some_and(|it| states[it.state].slot > 0)
    }

    /// A branch that goes before the one at `index` in `leaf`, whatever the other regions are in.
    fn winner(&self, index: usize, leaf: StateId) -> Option<usize> {
        let is_in_region = self.machine.states[leaf].slot > 0;
        self.precedence.winner(index, leaf).filter(|&winner| {
            let [winner, branch] = [winner, index].map(|it| &self.machine.branches[it]);
            let may_wait = self.has_blocking_region
                && winner.inputs().is_empty()
                && !branch.inputs().is_empty();
            // Having fired once, it leaves the `Done` of final states to a rule with a target.
            let steps_aside =
                winner.uses_up_done() && !branch.uses_up_done() && self.awaits_states(winner);
            !(steps_aside || (is_in_region && (may_wait || self.rests_on_regions(winner))))
        })
    }
}

/// Every word of these places that could be a name.
fn names_in(source: &Source, places: &[Place]) -> HashSet<String> {
    let mut names = HashSet::new();
    for place in places {
        let mut name = String::new();
        for index in place.indices() {
            match source[index].kind {
                Kind::Ident | Kind::Literal if name.ends_with('-') => {
                    name.push_str(source.word(index))
                }
                Kind::Ident => name = source.unraw(index).to_owned(),
                Kind::Literal => name = composed(&source.string(index).unwrap_or_default()),
                _ if source.word(index) == "-" => name.push('-'),
                _ => name.clear(),
            }
            if !name.is_empty()
                && !name.ends_with('-')
                && (source.word(index + 1) != "-" || source.word(index + 2) == ">")
            {
                names.insert(name.clone());
            }
        }
    }
    names
}
