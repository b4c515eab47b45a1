//! Merging one machine into another.

use super::Behaviour;
use crate::definition::Definition;
use crate::error::Error;
use crate::resolve::Resolver;
use crate::wildcards::Wildcards;

/// Whose value counts for a wildcard that both machines have.
#[derive(Clone, Copy, PartialEq)]
enum Precedence {
    Own,
    Included,
}

impl<H> Behaviour<H> {
    /// Copies in the states and transitions of `other`, and those of its wildcards that this
    /// machine has no value for. States of the same name are one state, in which what `other` sets
    /// is changed, as by [`add_state`](Self::add_state).
    ///
    /// Gives the initial state of `other`, to lead a transition to.
    pub fn include<G>(&mut self, other: &Behaviour<G>) -> Result<Option<String>, Error> {
        self.merge(other, Precedence::Own)?;
        Ok(other.initial_state().map(String::from))
    }

    /// [Includes](Self::include) `other` and goes on from where it is. This machine takes on its
    /// current, previous and initial states, and its role, wildcards, welcome and message options.
    ///
    /// Requests are not copied, nor is a run: if `other` is in limbo, this is at the run's source.
    pub fn include_as_copy<G>(&mut self, other: &Behaviour<G>) -> Result<(), Error> {
        self.merge(other, Precedence::Included)?;
        let (own, theirs) = (&mut self.graph.definition, other.definition());
        own.role = theirs.role.clone().or(own.role.take());
        own.welcome.clone_from(&theirs.welcome);
        own.options = theirs.options;
        self.welcome.clone_from(&other.welcome);

        let here = |state| own.states.get_index_of(theirs.states.get_index(state)?.0);
        if let (Some(initial), Some(state)) = (here(theirs.initial), here(other.position.state)) {
            let previous = other.position.previous.and_then(here);
            own.initial = initial;
            self.position.jump(state, previous);
        }
        Ok(())
    }

    fn merge<G>(&mut self, other: &Behaviour<G>, precedence: Precedence) -> Result<(), Error> {
        let part = other.definition();
        let applied = merged(&self.applied, &other.applied, precedence);
        // A shared state is changed last, since that cannot be taken back.
        let mut resolver = Resolver::lenient(&self.actions, &applied);
        let shared = part.states.values().filter(|it| self.find_state(&it.name).is_some());
        let shared: Vec<_> = shared.map(|state| (state.clone(), resolver.node(state))).collect();
        resolver.report.finish()?;
        self.grow(&applied, |own: &mut Definition| Ok(own.include_by_name(part)?))?;
        shared.into_iter().try_for_each(|(state, node)| self.declare(state, node))?;

        self.applied = applied;
        self.set_wildcards(merged(&self.wildcards, &other.wildcards, precedence));
        Ok(())
    }
}

/// A placeholder that stands for itself has no value.
fn merged(own: &Wildcards, included: &Wildcards, precedence: Precedence) -> Wildcards {
    let mut all = own.clone();
    for (placeholder, value) in included {
        let overrides = precedence == Precedence::Included && value != placeholder;
        if overrides || own.get(placeholder).is_none_or(|own| own == placeholder) {
            all.insert(placeholder.clone(), value.clone());
        }
    }
    all
}
