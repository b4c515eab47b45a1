//! What a rule may do with calls: each needs one live owner, and its answer cannot wait.

use std::collections::HashSet;

use super::rules::Resolver;
use super::{Action, Branch, Guard, InputUse, Machine, Moment, StateId, Target, Trigger};
use crate::diagnostic::Diagnostic;
use crate::source::Place;
use crate::syntax::tree::ItemKind;

impl<'a> Branch<'a> {
    /// Its input, if that is an answer.
    pub fn answer(&self) -> Option<&InputUse<'a>> {
        self.inputs().iter().find(|input| input.kind == ItemKind::Call)
    }

    /// The state to which the calls that it makes belong.
    pub fn owner(&self) -> Option<StateId> {
        self.rule.target.map(|target| target.state).or(self.source)
    }

    /// The state that each `Done` in its guard asks about, and where that stands.
    pub fn dones(&self) -> Vec<(StateId, Place)> {
        let mut found = Vec::new();
        self.guard.iter().for_each(|guard| {
            guard.visit(&mut |guard| {
                if let Guard::Done(state, place) = guard {
                    found.extend(state.or(self.source).map(|state| (state, *place)));
                }
            })
        });
        found
    }

    /// The states that must be `Done` for it to fire.
    pub fn awaited(&self) -> Vec<StateId> {
        let conjuncts = self.guard.iter().flat_map(Guard::conjuncts);
        let states = conjuncts.filter_map(|guard| match guard {
            Guard::Done(state, _) => state.or(self.source),
            _ => None,
        });
        states.collect()
    }

    /// Whether it needs no input, but cannot fire until an answer has come.
    pub fn waits_for_done(&self) -> bool {
        matches!(self.trigger, Trigger::Nothing) && !self.awaited().is_empty()
    }

    /// Whether the `Done`s that it names stop holding when it fires. Else it would fire for ever.
    pub fn uses_up_done(&self) -> bool {
        matches!(self.trigger, Trigger::Nothing) && self.rule.target.is_none()
    }

    /// Whether it takes an answer or a child, stays, and starts nothing, and so can fire only so often.
    pub fn only_collects(&self) -> bool {
        let collects = self.answer().is_some() || matches!(self.trigger, Trigger::Finished(_));
        let starts = |it: &Action<'_>| matches!(it, Action::Call { .. } | Action::Spawn(..));
        collects && self.rule.target.is_none() && !self.rule.actions.iter().any(starts)
    }
}

impl Machine<'_> {
    /// The leaves that a call made on entry alone leads out of, and that always show a trace of it:
    /// the call itself, or how it ended.
    pub fn leaves_that_need_a_call(&self) -> impl Iterator<Item = StateId> {
        let is_sure = |hook: &&Branch<'_>| {
            matches!(hook.trigger, Trigger::Hook(Moment::Entry))
                && hook.guard.is_none()
                && hook.rule.calls()
        };
        let mut callers: HashSet<_> =
            self.hooks.iter().filter(is_sure).filter_map(|it| it.source).collect();
        for (state, _) in
            self.branches.iter().filter(|it| it.uses_up_done()).flat_map(Branch::dones)
        {
            callers.remove(&state);
        }
        let needs_call = |branch: &Branch<'_>| {
            branch.answer().is_some()
                || !branch.awaited().is_empty()
                || (branch.rule.target.is_none() && !branch.rule.calls())
        };
        self.calls.running.keys().copied().filter(move |&leaf| {
            !self.states.has_regions()
                && self.states.path(leaf).any(|state| callers.contains(&state))
                && self.branches_in(leaf).all(|(_, branch)| needs_call(branch))
        })
    }
}

impl<'a> Resolver<'a, '_> {
    pub fn check_calls(&mut self, branch: &Branch<'a>) {
        let (rule, states) = (&branch.rule, self.splitter.states);
        let is_final = |state: StateId| states[state].is_final;
        let orphaned = match (&branch.trigger, branch.owner()) {
            _ if rule.target.is_some_and(Target::is_fork) => Some("there are several targets"),
            _ if rule.target.is_some_and(|it| is_final(it.leaf) && states[it.state].width == 1) => {
                Some("the target is final")
            }
            (Trigger::Hook(Moment::Exit), _) => Some("its state is being left"),
            (_, None) => Some("`*` is no one state"),
            (_, Some(owner)) => is_final(owner).then_some("its state is final"),
        };
        orphaned.inspect(|why| self.refuse_calls(&rule.actions, why));

        if let Some(answer) = branch.answer().filter(|_| rule.defers || branch.is_join()) {
            let error = Diagnostic::error(answer.written, "an answer cannot be deferred or joined");
            self.push(error.help("keep it in a variable; `Done` holds once all have come"));
        }
        self.check_dones(branch);
    }

    /// For the actions of an initiator, whose calls belong to the start state.
    pub fn check_initial_calls(&mut self, actions: &[Action<'_>], start: Option<Target<'_>>) {
        let states = self.splitter.states;
        if start.is_some_and(Target::is_fork) {
            self.refuse_calls(actions, "there are several start states");
        } else if start.is_some_and(|it| states[it.leaf].is_final && states[it.state].width == 1) {
            self.refuse_calls(actions, "the start state is final");
        }
    }

    fn refuse_calls(&mut self, actions: &[Action<'_>], why: &str) {
        let owned = actions.iter().filter_map(|action| match *action {
            Action::Call { place, .. } => Some(("call", place)),
            Action::Spawn(_, place) => Some(("child", place)),
            _ => None,
        });
        for (what, place) in owned {
            let error = Diagnostic::error(place, format!("no state would own this {what}: {why}"));
            self.push(
                error.help("work that outlives a state is an `out:` item, and starts with `Emit`"),
            );
        }
    }

    fn check_dones(&mut self, branch: &Branch<'a>) {
        let (states, mut errors) = (self.splitter.states, Vec::new());
        branch.guard.iter().for_each(|guard| {
            guard.visit(&mut |guard| {
                let Guard::Done(state, place) = guard else { return };
                let message = match (branch.source, *state) {
                    (None, _) => "`Done` asks about a state, and `*` is no one state".to_owned(),
                    (Some(source), Some(state)) if !states.contains(state, source) => {
                        let [source, state] = [source, state].map(|it| &states[it].name.text);
                        format!("`{state}` does not enclose `{source}`")
                    }
                    _ => return,
                };
                errors.push(Diagnostic::error(*place, message));
            })
        });
        errors.into_iter().for_each(|error| self.push(error));
    }
}
