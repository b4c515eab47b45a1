//! Loading a machine, and adding to it.

use std::mem;
use std::path::Path;

use super::{Behaviour, Position};
use crate::actions::Actions;
use crate::definition::{Definition, names_file};
use crate::error::{Diagnostic, Error};
use crate::file::Loader;
use crate::graph::Graph;
use crate::parts::{ALL, State, Transition};
use crate::resolve::{Edge, Node, Resolver};
use crate::wildcards::{self, ROLE, Wildcards};

impl<H> Behaviour<H> {
    /// Loads a file. See [`Definition::load`], and look at the [`warnings`](Self::warnings).
    pub fn load(path: impl AsRef<Path>, actions: &Actions<H>) -> Result<Self, Error> {
        Self::from_definition(Definition::load(path)?, actions)
    }

    /// Loads JSON text.
    pub fn from_json(text: &str, actions: &Actions<H>) -> Result<Self, Error> {
        Self::from_definition(Definition::from_json(text)?, actions)
    }

    /// Checks every action and argument that `definition` names, and makes it run.
    pub fn from_definition(definition: Definition, actions: &Actions<H>) -> Result<Self, Error> {
        let mut behaviour = Self::new(actions);
        behaviour.replace(definition)?;
        Ok(behaviour)
    }

    /// Starts afresh with another definition, whose wildcards are not yet applied.
    ///
    /// Actions, wildcards, policies and listeners stay. Queued requests are discarded.
    pub fn replace(&mut self, definition: Definition) -> Result<(), Error> {
        let unapplied = wildcards::defaults();
        let mut resolver = Resolver::lenient(&self.actions, &unapplied);
        let (nodes, edges) = resolver.rest(&definition, 0, 0);
        definition.warnings.iter().for_each(|warning| resolver.report.warn(warning.clone()));
        resolver.report.finish()?;

        let (state, previous) = definition.position.unwrap_or((definition.initial, None));
        self.position = Position { state, previous, ..Position::default() };
        self.graph.queues.discard_all();
        if let Some(role) = &definition.role {
            self.wildcards.insert(ROLE.into(), role.as_str().into());
        }
        self.applied = unapplied;
        self.welcome.clone_from(&definition.welcome);
        let mut queues = mem::take(&mut self.graph.queues);
        queues.each.clear();
        self.graph = Graph { definition, queues, ..Graph::default() };
        self.append(nodes, edges);
        Ok(())
    }

    /// What was suspicious in the files that were loaded, such as a misspelt key.
    pub fn warnings(&self) -> &[Diagnostic] {
        self.graph.definition.warnings()
    }

    /// The states and transitions as they would be saved.
    pub fn definition(&self) -> &Definition {
        &self.graph.definition
    }

    /// Adds a state, or changes in an existing one what `state` sets.
    pub fn add_state(&mut self, mut state: State) -> Result<(), Error> {
        let unapplied = wildcards::defaults();
        let mut resolver = Resolver::lenient(&self.actions, &unapplied);
        if let Some(inner) = &mut state.inner {
            inner.take_times(&mut resolver.report);
        }
        let new = resolver.node(&state);
        resolver.report.finish()?;
        self.declare(state, new)
    }

    /// Adds or changes a state, of which `new` is what it sets, resolved.
    pub(super) fn declare(&mut self, state: State, new: Node) -> Result<(), Error> {
        let sets_waiting = state.waiting.is_some();
        let index = self.graph.definition.add_state(state)?;

        self.graph.nodes.resize_with(self.graph.definition.states.len(), Node::default);
        let node = &mut self.graph.nodes[index];
        node.blocking = self.graph.definition.states[index].is_blocking();
        node.message = new.message.or(node.message.take());
        if sets_waiting {
            node.waiting = new.waiting;
        }
        if new.inner.is_some() {
            (node.inner, node.pending) = (new.inner, new.pending);
        }
        Ok(())
    }

    /// Adds a transition, a teleport, or a teleport from every state.
    pub fn add_transition(&mut self, mut transition: Transition) -> Result<(), Error> {
        if transition.from == ALL || names_file(&transition.to) {
            let add = |definition: &mut Definition| Loader::add_one(definition, transition);
            return self.grow(&wildcards::defaults(), add);
        }
        let unapplied = wildcards::defaults();
        let mut resolver = Resolver::lenient(&self.actions, &unapplied);
        transition.take_times(&mut resolver.report);
        let edge = resolver.edge(&transition);
        let warnings = mem::take(&mut resolver.report).finish()?;
        let Graph { definition, nodes, .. } = &mut self.graph;
        definition.add_transition(transition)?;
        definition.warnings.extend(warnings);
        let (nodes, _) = resolver.rest(definition, nodes.len(), definition.transitions.len());
        self.append(nodes, edge);
        Ok(())
    }

    /// Has `add` add to the definition, and makes the new parts run with these wildcards. After an
    /// error they are taken out again.
    pub(super) fn grow(
        &mut self,
        wildcards: &Wildcards,
        add: impl FnOnce(&mut Definition) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let definition = &mut self.graph.definition;
        let before = definition.extent();
        let resolved = add(definition).and_then(|()| {
            let mut resolver = Resolver::lenient(&self.actions, wildcards);
            let parts = resolver.rest(definition, before.states, before.transitions);
            resolver.report.finish().map(|_| parts)
        });
        let (nodes, edges) = resolved.inspect_err(|_| definition.shrink_to(before))?;
        self.append(nodes, edges);
        Ok(())
    }

    fn append(&mut self, nodes: Vec<Node>, new: impl IntoIterator<Item = Edge>) {
        self.forget_ghost();
        let Graph { definition, edges, queues, .. } = &mut self.graph;
        for (edge, transition) in new.into_iter().zip(&mut definition.transitions[edges.len()..]) {
            // What depended on the actions is settled now, and is saved that way.
            transition.ready = edge.ready.into();
            let signature = &self.actions.0[edge.on.action].signature;
            let old_args = mem::take(&mut transition.on.old_args).into_iter();
            transition.on.args.extend(old_args.filter(|(name, _)| signature.declares(name)));
            edges.push(edge);
        }
        queues.each.resize_with(edges.len(), Default::default);
        self.graph.nodes.extend(nodes);
    }

    /// Resolves the whole machine again.
    pub(super) fn rebind(
        &mut self,
        actions: &Actions<H>,
        wildcards: Wildcards,
        strict: bool,
    ) -> Result<Vec<Diagnostic>, Error> {
        let mut resolver =
            if strict { Resolver::strict } else { Resolver::lenient }(actions, &wildcards);
        let (nodes, edges) = resolver.rest(&self.graph.definition, 0, 0);
        let warnings = resolver.report.finish()?;
        // A run in flight must still have its arguments on the next tick.
        let in_flight = self.position.run.as_ref().and_then(|run| edges.get(run.exit.transition));
        if let Some(pending) = in_flight.and_then(|edge| edge.pending.clone()) {
            return Err(pending.into());
        }
        self.forget_ghost();
        (self.graph.nodes, self.graph.edges, self.applied) = (nodes, edges, wildcards);
        self.graph.queues.forget_arguments();
        Ok(warnings)
    }

    /// Has every state and transition call these actions from now on.
    pub fn set_actions(&mut self, actions: &Actions<H>) -> Result<(), Error> {
        self.rebind(actions, self.applied.clone(), false)?;
        self.position.last_completed =
            self.last_completed_action().and_then(|name| actions.0.get_index_of(name));
        self.has_async_action = actions.0.values().any(|action| action.is_async);
        self.actions = actions.clone();
        Ok(())
    }
}
