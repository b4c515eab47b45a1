//! Steering a machine from outside its ticks.

use serde_json::Value;

use super::Behaviour;
use crate::error::{Diagnostic, Error, ErrorKind, hint};
use crate::origin::Origin;
use crate::parts::{Invocation, Ready, Transition};
use crate::resolve::Resolver;
use crate::wildcards::{ROLE, Wildcards};

impl<H> Behaviour<H> {
    /// Whether ticks do anything. Requests are queued, and expire, either way.
    pub fn enable(&mut self, enabled: bool) {
        self.enabled = enabled;
    }

    /// Sets how many transitions one tick may make, beyond one for each state, before it is
    /// taken to be in a cycle of non-blocking states.
    pub fn set_step_limit(&mut self, limit: usize) {
        self.step_limit = limit;
    }

    /// Goes to the initial state, abandons any run, and discards every request.
    /// Wildcards, ready flags and the [last completed action](Self::last_completed_action) stay.
    pub fn reset(&mut self) {
        self.position.jump(self.graph.definition.initial, None);
        self.graph.queues.discard_all();
    }

    /// Jumps to a state and abandons any run. The run's request stays queued.
    pub fn set_state(&mut self, name: &str) -> Result<(), Error> {
        let state = self.graph.definition.find(name, &Origin::NOWHERE)?;
        self.position.jump(state, Some(self.position.state));
        Ok(())
    }

    /// Chooses the state that [`reset`](Self::reset) goes to, and that a saved file starts in.
    pub fn set_initial_state(&mut self, name: &str) -> Result<(), Error> {
        self.graph.definition.initial = self.graph.definition.find(name, &Origin::NOWHERE)?;
        Ok(())
    }

    /// Sets whether the transitions of `state` on `action` may fire unrequested.
    ///
    /// Made ready in this way, they also refuse new requests, until they are held again.
    pub fn set_ready(&mut self, state: &str, action: &str, ready: bool) -> Result<(), Error> {
        let definition = &self.graph.definition;
        let exits = definition.exits[definition.find(state, &Origin::NOWHERE)?].iter();
        let mut chosen: Vec<usize> = exits.map(|exit| exit.transition).collect();
        chosen.retain(|&index| definition.transitions[index].on.action == action);
        if chosen.is_empty() {
            let message = format!("`{state}` has no transition on `{action}`");
            return Err(Error::new(ErrorKind::Transition, message));
        }
        // With no request to supply them, a transition needs all its arguments.
        let mut resolver = Resolver::lenient(&self.actions, &self.applied);
        for &index in &chosen {
            resolver.edge(&definition.transitions[index].clone().ready(ready));
        }
        resolver.report.finish()?;
        chosen.into_iter().for_each(|index| self.mark(index, ready));
        Ok(())
    }

    /// Makes every transition whose action's name starts with `prefix` wait for a request.
    pub fn hold_actions_starting_with(&mut self, prefix: &str) {
        self.hold(|on| on.action.starts_with(prefix));
    }

    /// Makes every transition that has the argument `name` wait for a request.
    pub fn hold_actions_with_argument(&mut self, name: &str) {
        self.hold(|on| on.args.contains_key(name));
    }

    fn hold(&mut self, chosen: impl Fn(&Invocation) -> bool) {
        for index in 0..self.graph.definition.transitions.len() {
            if chosen(&self.graph.definition.transitions[index].on) {
                self.mark(index, false);
            }
        }
    }

    fn mark(&mut self, index: usize, ready: bool) {
        let transition: &mut Transition = &mut self.graph.definition.transitions[index];
        transition.ready = Ready::from(ready);
        self.graph.edges[index].ready = ready;
        self.graph.queues.each[index].closed = ready;
    }

    /// The wildcards, whether or not they have been applied.
    pub fn wildcards(&self) -> &Wildcards {
        &self.wildcards
    }

    /// Replaces all the wildcards, including the four that a machine starts with.
    pub fn set_wildcards(&mut self, wildcards: Wildcards) {
        self.wildcards = wildcards;
        self.graph.queues.forget_arguments();
    }

    /// Adds a wildcard, or changes its value. Only the arguments of requests see the change before
    /// [`apply_wildcards`](Self::apply_wildcards).
    pub fn set_wildcard(&mut self, placeholder: impl Into<String>, value: impl Into<Value>) {
        self.wildcards.insert(placeholder.into(), value.into());
        self.graph.queues.forget_arguments();
    }

    /// Changes the value of a wildcard, which must exist.
    pub fn update_wildcard(
        &mut self,
        placeholder: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        if !self.wildcards.contains_key(placeholder) {
            let hint = hint(placeholder, self.wildcards.keys().map(String::as_str));
            let message = format!("there is no wildcard `{placeholder}`{hint}");
            return Err(Error::new(ErrorKind::Wildcard, message));
        }
        self.set_wildcard(placeholder, value);
        Ok(())
    }

    /// Puts the wildcards into arguments, times and messages, starting from their templates.
    ///
    /// It is an error if a time, a step count or a whole argument is left as a placeholder, or
    /// gets an unfit value. Gives a warning for each unknown placeholder inside a longer argument.
    pub fn apply_wildcards(&mut self) -> Result<Vec<Diagnostic>, Error> {
        self.rebind(&self.actions.clone(), self.wildcards.clone(), true)
    }

    /// Sets the role and `<role>`, and applies the wildcards that have values so far.
    pub fn set_role(&mut self, role: &str) -> Result<(), Error> {
        let mut wildcards = self.wildcards.clone();
        wildcards.insert(ROLE.into(), role.into());
        self.rebind(&self.actions.clone(), wildcards.clone(), false)?;
        self.wildcards = wildcards;
        self.graph.definition.role = Some(role.into());
        Ok(())
    }
}
