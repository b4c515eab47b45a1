//! What the checks and the code generator ask about a machine.

use fsm_chart::route::{Hierarchy, Route};

use super::{
    Action, Branch, Entering, Function, Guard, InputUse, ItemId, Machine, Moment, Payload, Rule,
    StateId, States, Target, Trigger,
};
use crate::source::Place;
use crate::syntax::tree::{self, Code, Verb};

/// How many items of each sort a step makes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Room {
    pub outputs: usize,
    pub raised: usize,
    /// Each goes through the outbox as well.
    pub calls: usize,
}

impl Room {
    /// Counts what the actions of `rule` are written to make.
    pub fn add(&mut self, rule: &Rule<'_>) {
        for action in &rule.actions {
            match action {
                Action::Output(Verb::Raise, _) => self.raised += 1,
                Action::Output(..) => self.outputs += 1,
                Action::Call { .. } => self.calls += 1,
                Action::Code(_) | Action::Spawn(..) => {}
            }
        }
    }
}

impl<'a> Branch<'a> {
    pub fn inputs(&self) -> &[InputUse<'a>] {
        match &self.trigger {
            Trigger::Inputs(inputs) => inputs,
            _ => &[],
        }
    }

    pub fn is_join(&self) -> bool {
        self.inputs().len() > 1
    }

    /// Whether it needs no input and leads back to its own state, and so goes last.
    pub fn is_looping(&self) -> bool {
        matches!(self.trigger, Trigger::Nothing) && self.comes_back && !self.rule.eager
    }
}

impl Hierarchy for States<'_> {
    type Id = StateId;

    fn parent(&self, state: StateId) -> Option<StateId> {
        self[state].parent
    }

    fn depth(&self, state: StateId) -> usize {
        self[state].depth
    }

    fn holds(&self, outer: StateId, inner: StateId) -> bool {
        self.contains(outer, inner)
    }

    fn is_parallel(&self, state: StateId) -> bool {
        self[state].is_parallel
    }
}

impl Code {
    /// The Rust that the user wrote, apart from the name of a function.
    pub fn rust(&self) -> Option<Place> {
        match self {
            Self::Block(block) => Some(*block),
            Self::Call { arguments, .. } => *arguments,
        }
    }
}

impl Guard<'_> {
    /// Every piece of Rust in it.
    pub fn rust(&self) -> Vec<Place> {
        let mut places = Vec::new();
        self.visit(&mut |guard| {
            if let Guard::Code(code) = guard {
                places.extend(code.rust());
            }
        });
        places
    }

    /// The argument of each `Timeout` in it.
    pub fn timeouts(&self) -> Vec<Place> {
        let mut places = Vec::new();
        self.visit(&mut |guard| {
            if let Guard::Elapsed(argument) = guard {
                places.push(*argument);
            }
        });
        places
    }

    /// The conditions that must all hold for it to, in the order written.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::All(guards) => guards.iter().flat_map(Self::conjuncts).collect(),
            _ => vec![self],
        }
    }

    pub fn visit(&self, visitor: &mut dyn FnMut(&Self)) {
        visitor(self);
        match self {
            Self::Any(guards) | Self::All(guards) => guards.iter().for_each(|it| it.visit(visitor)),
            Self::Not(guard) => guard.visit(visitor),
            _ => {}
        }
    }
}

impl Action<'_> {
    /// The item that it puts out, if it names one.
    pub fn item(&self) -> Option<ItemId> {
        match self {
            Self::Output(_, Payload::Item(item, _)) | Self::Call { call: item, .. } => Some(*item),
            _ => None,
        }
    }

    /// The call that it makes, and where it stands.
    pub fn call(&self) -> Option<(ItemId, Place)> {
        if let Self::Call { call, place, .. } = *self { Some((call, place)) } else { None }
    }

    /// Every piece of Rust in it.
    pub fn rust(&self) -> Vec<Place> {
        match self {
            Self::Code(code) => code.rust().into_iter().collect(),
            Self::Call { arguments, .. } => arguments.to_vec(),
            Self::Spawn(spawn, _) => spawn.rust().collect(),
            Self::Output(verb, payload) => {
                let receiver = if let Verb::Send(to) = verb { Some(*to) } else { None };
                let values = match payload {
                    Payload::Item(_, arguments) => arguments,
                    Payload::Block(block) => std::slice::from_ref(block),
                };
                receiver.into_iter().chain(values.iter().copied()).collect()
            }
        }
    }
}

impl Rule<'_> {
    /// Whether it has a `Call`.
    pub fn calls(&self) -> bool {
        self.actions.iter().any(|action| action.call().is_some())
    }

    /// The Rust of the `?` actions.
    pub fn attempt_rust(&self) -> Vec<Place> {
        self.attempts.iter().filter_map(|code| code.rust()).collect()
    }

    /// The Rust of the other actions, and the values for the target.
    pub fn action_rust(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for action in &self.actions {
            places.append(&mut action.rust());
        }
        if let Some(target) = self.target {
            places.extend(target.arguments());
        }
        places
    }
}

impl<'a> Machine<'a> {
    /// The actions of its rules and initiators.
    pub fn actions(&self) -> impl Iterator<Item = &Action<'a>> {
        let initial = self.initiators.iter().flat_map(|initiator| &initiator.actions);
        self.rules.iter().flat_map(|rule| &rule.actions).chain(initial)
    }

    /// The Rust that runs with a mutable `cx`.
    pub fn acting_rust(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for rule in &self.rules {
            places.append(&mut rule.attempt_rust());
            places.append(&mut rule.action_rust());
        }
        for action in self.initiators.iter().flat_map(|initiator| &initiator.actions) {
            places.append(&mut action.rust());
        }
        places
    }

    /// Whether a rule or an initiator has a `Raise`.
    pub fn raises(&self) -> bool {
        self.actions().any(|action| matches!(action, Action::Output(Verb::Raise, _)))
    }

    /// Whether a rule or an initiator puts something in the outbox.
    pub fn puts_out(&self) -> bool {
        self.actions().any(|it| matches!(it, Action::Output(verb, _) if *verb != Verb::Raise))
    }

    /// Whether a rule or an initiator has a `Call`.
    pub fn makes_calls(&self) -> bool {
        self.actions().any(|action| action.call().is_some())
    }

    /// The most calls that can run at once, by the rules or by `Capacity:`.
    pub fn most_calls(&self) -> Option<usize> {
        self.calls.most.into_iter().chain(self.capacity.calls).min()
    }

    /// The most that can run at once, with those of its children.
    pub fn all_calls(&self) -> Option<usize> {
        Some(self.most_calls()? + self.kin.calls?)
    }

    /// Whether an item can wait for a change of state, or for the rest of a join.
    pub fn parks(&self) -> bool {
        self.branches.iter().any(|branch| branch.rule.defers || branch.is_join())
    }

    /// Which states a branch with this target leaves and enters.
    pub fn route(&self, branch: &Branch<'_>, target: Target<'_>) -> Route<'_, States<'a>> {
        Route::to_all(&self.states, branch.source, &target.extremes, branch.rule.reenters)
    }

    /// Each domain that a branch with this target can have, innermost first. Only a teleport has
    /// several: the first of them that is active, or else the last.
    pub fn domains(&self, branch: &Branch<'_>, target: Target<'_>) -> Vec<Option<StateId>> {
        let route = self.route(branch, target);
        route.sometimes_kept().map(Some).chain([branch.source.and(route.domain())]).collect()
    }

    /// What `branch` and its hooks are written to make, if `Capacity:` bounds any of it.
    pub fn room_needed(&self, branch: &Branch<'a>) -> Room {
        let mut room = Room::default();
        if self.capacity.outbox.is_none() && self.capacity.calls.is_none() {
            return room;
        }
        let rules = self.sure_hooks(branch).into_iter().chain([branch]);
        rules.for_each(|it| room.add(&it.rule));
        room
    }

    /// The hooks that are sure to run with `branch`, lest it wait for room that it does not need.
    /// With regions, those for exits are counted when it fires.
    fn sure_hooks(&self, branch: &Branch<'a>) -> Vec<&Branch<'a>> {
        let (Some(target), states) = (branch.rule.target, &self.states) else { return Vec::new() };
        let route = self.route(branch, target);
        let plan = states.entering(target, route.domain());
        let ends = plan.iter().map(|it| match *it {
            Entering::Tip(state) | Entering::Recall { parent: state, .. } => state,
        });
        let runs = |hook: &Branch<'_>| match (&hook.trigger, hook.source) {
            (Trigger::Hook(Moment::Exit), _) if states.has_regions() => 0,
            (Trigger::Hook(Moment::Exit), Some(state)) => route.always_leaves(state).into(),
            (Trigger::Hook(Moment::Exit), None) => branch.source.is_some().into(),
            (Trigger::Hook(Moment::Entry), Some(state)) => {
                ends.clone().any(|end| route.always_enters(state, end)).into()
            }
            (Trigger::Hook(Moment::Entry), None) => {
                ends.clone().filter(|&end| !states[end].is_parallel).count()
            }
            _ => 0,
        };
        let sure = self.hooks.iter().filter(|hook| hook.guard.is_none());
        sure.flat_map(|hook| std::iter::repeat_n(hook, runs(hook))).collect()
    }

    /// The parameter or variable that `Key:` names.
    pub fn key_field(&self) -> Option<&'a tree::Variable> {
        let key = self.key?;
        self.parameters.iter().chain(&self.variables).copied().find(|it| it.name.text == key.text)
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        let index = self.functions.binary_search_by(|function| function.name().cmp(name));
        index.ok().map(|index| &self.functions[index])
    }

    /// The positions of the branches written for a state, or for `*`.
    pub fn written_for(&self, source: Option<StateId>) -> &[usize] {
        self.by_source.get(source.unwrap_or(self.states.len())).map_or(&[], Vec::as_slice)
    }

    /// The branches that apply in `leaf`, with their positions, in no particular order.
    pub fn branches_in(&self, leaf: StateId) -> impl Iterator<Item = (usize, &Branch<'a>)> {
        let sources = self.states.path(leaf).map(Some).chain([None]);
        let all = sources
            .flat_map(|source| self.written_for(source))
            .map(|&index| (index, &self.branches[index]));
        all.filter(move |(_, branch)| self.applies(branch, leaf))
    }

    /// Whether `branch` applies in `leaf`.
    pub fn applies(&self, branch: &Branch<'_>, leaf: StateId) -> bool {
        let is_target = || {
            branch
                .rule
                .target
                .is_some_and(|it| !it.is_fork() && self.states.contains(it.state, leaf))
        };
        !self.states[leaf].ends_machine
            && branch
                .source
                .map_or_else(|| !is_target(), |source| self.states.contains(source, leaf))
    }
}
