//! What is wrong with a protocol whose names all resolve.

mod attributes;
mod calls;
mod key;
mod misspelt;
mod progress;
mod reach;
mod room;
mod shadow;
mod spin;
mod unreceived;
mod unused;

use std::collections::HashSet;

use crate::diagnostic::{Diagnostic, Diagnostics, Lint};
use crate::model::{Items, Machine, Precedence, Protocol, StateId};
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
        Self {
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

    /// Whether no rule can lead out of `leaf`, or go on firing in it.
    fn is_dead_end(&self, leaf: StateId) -> bool {
        self.machine.branches_in(leaf).all(|(_, it)| it.rule.defers || it.only_collects())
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
