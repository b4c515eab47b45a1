//! What a rule's target names, and the checks that those states go together.

use super::items::wrong_count;
use super::{Entering, StateId, States};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::Place;
use crate::syntax::tree::{self, Destination, HistoryKind, Name};

#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    /// Its first goal, as written.
    pub state: StateId,
    /// The first leaf that entering that leads to, history aside.
    pub leaf: StateId,
    /// Whether a history decides which leaf it is.
    pub history: bool,
    /// Its first and its last goal in the order of the states. What holds these holds all.
    pub extremes: [StateId; 2],
    pub syntax: &'a Destination,
    /// A bit for each goal that is a history.
    histories: u64,
}

/// One state that a target names.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    pub state: StateId,
    /// Where its name stands.
    pub place: Place,
    pub history: Option<HistoryKind>,
    pub(super) default: Option<&'a Destination>,
    pub arguments: &'a [Place],
}

impl Target<'_> {
    /// The innermost state that its first goal enters, whatever a history holds.
    pub fn surely_entered(self) -> StateId {
        if self.history { self.state } else { self.leaf }
    }

    /// The values for the data of its states.
    pub fn arguments(self) -> impl Iterator<Item = Place> {
        let goals = self.syntax.goals.iter().enumerate();
        let plain = goals.filter(move |(position, _)| self.histories >> position & 1 == 0);
        plain.flat_map(|(_, goal)| goal.arguments.iter().copied())
    }

    pub fn is_fork(self) -> bool {
        self.syntax.goals.len() > 1
    }
}

impl<'a> States<'a> {
    /// The state that a goal names, and how, if it means a history.
    fn read(&self, goal: &'a tree::Target) -> (&'a Name, Option<&'a tree::History>) {
        // `Resume(position)` may well be a state with data.
        let is_state = self.get(&goal.name.text).is_some_and(|it| !self[it].fields.is_empty());
        let history =
            goal.history.as_deref().filter(|it| it.kind == HistoryKind::Deep || !is_state);
        (history.map_or(&goal.name, |it| &it.parent), history)
    }

    fn goals_of(&self, written: Option<&'a Destination>) -> Vec<Goal<'a>> {
        let goals = written.into_iter().flat_map(|it| &it.goals).filter_map(|goal| {
            let (name, history) = self.read(goal);
            Some(Goal {
                state: self.get(&name.text)?,
                place: name.place,
                history: history.map(|it| it.kind),
                default: history.and_then(|it| it.default.as_ref()),
                arguments: if history.is_some() { &[] } else { &goal.arguments },
            })
        });
        goals.collect()
    }

    /// In the order written.
    pub fn goals(&self, target: Target<'a>) -> Vec<Goal<'a>> {
        self.goals_of(Some(target.syntax))
    }

    /// What a history enters while it is unset, if the goal says.
    pub fn defaults(&self, goal: Goal<'a>) -> Vec<Goal<'a>> {
        self.goals_of(goal.default)
    }

    pub(super) fn target(
        &self,
        written: &'a Destination,
        diagnostics: &mut Diagnostics,
    ) -> Option<Target<'a>> {
        let errors = diagnostics.errors;
        self.check_goals(written, diagnostics);
        for goal in written.goals.iter().filter(|goal| self.read(goal).1.is_none()) {
            let fields = self.get(&goal.name.text).map(|state| self[state].fields);
            if let Some(fields) = fields.filter(|it| it.len() != goal.arguments.len()) {
                diagnostics.push(wrong_count(&goal.name, fields, goal.arguments.len()));
            }
        }
        (diagnostics.errors == errors).then(|| self.checked_target(written)).flatten()
    }

    fn checked_target(&self, syntax: &'a Destination) -> Option<Target<'a>> {
        let (goals, mut plan) = (self.goals_of(Some(syntax)), Vec::new());
        let (state, states) = (goals.first()?.state, || goals.iter().map(|goal| goal.state));
        self.enter(state, &goals, &mut plan);
        Some(Target {
            state,
            leaf: Entering::first_time(&plan).into_iter().find(|&it| self.is_leaf(it))?,
            history: plan.iter().any(|it| it.as_tip().is_none()),
            extremes: [states().min()?, states().max()?],
            syntax,
            histories: goals
                .iter()
                .rev()
                .fold(0, |bits, it| bits << 1 | u64::from(it.history.is_some())),
        })
    }

    fn check_goals(&self, written: &'a Destination, diagnostics: &mut Diagnostics) {
        for (name, history) in written.goals.iter().map(|goal| self.read(goal)) {
            let (Some(state), Some(history)) = (self.resolve(name, diagnostics), history) else {
                continue;
            };
            if self.is_leaf(state) {
                let message = format!("`{}` has no children, so it has no history", name.text);
                diagnostics.error(name.place, message);
            } else if let Some(default) = &history.default {
                self.check_default(state, default, false, diagnostics);
            }
        }
        let mut goals = self.goals_of(Some(written));
        goals.sort_by_key(|goal| goal.state);
        for pair in goals.windows(2).filter(|it| !self.are_concurrent(it[0].state, it[1].state)) {
            let [outer, inner] = [0, 1].map(|it| &self[pair[it].state].name.text);
            let message = match self.around_both(pair[0].state, pair[1].state) {
                _ if outer == inner => format!("`{outer}` is a target twice"),
                Some(both) if both == pair[0].state => format!("`{inner}` is inside `{outer}`"),
                _ => format!("`{outer}` and `{inner}` cannot be active together"),
            };
            let error = Diagnostic::error(pair[0].place.max(pair[1].place), message);
            diagnostics
                .push(error.help("each target must be in another region of a parallel state"));
        }
    }

    /// For the default of the history of `parent`, or its `initial` target.
    fn check_default(
        &self,
        parent: StateId,
        written: &'a Destination,
        is_initial: bool,
        diagnostics: &mut Diagnostics,
    ) {
        self.check_goals(written, diagnostics);
        for goal in self.goals_of(Some(written)) {
            let [name, outer] = [goal.state, parent].map(|it| &self[it].name.text);
            let is_own_history = is_initial && goal.state == parent && goal.history.is_some();
            let message = if !self.inside(Some(parent)).contains(&goal.state) && !is_own_history {
                format!("`{name}` is not inside `{outer}`")
            } else if !goal.arguments.is_empty() {
                format!("a default cannot give `{name}` its data")
            } else if goal.history == Some(HistoryKind::Resume) {
                "`Resume` cannot be a default; `History` can".to_owned()
            } else {
                continue;
            };
            diagnostics.error(goal.place, message);
        }
    }

    /// From the inside out, since each target rests on the defaults of the states in it.
    pub(super) fn resolve_initials(&mut self, diagnostics: &mut Diagnostics) {
        for id in (0..self.len()).rev() {
            let option = self[id].option("initial");
            let Some(written) = option.and_then(|it| it.destination.as_ref()) else { continue };
            let errors = diagnostics.errors;
            self.check_default(id, written, true, diagnostics);
            if diagnostics.errors == errors {
                self.list[id].initial = self.checked_target(written);
            }
        }
    }

    /// Reports a state that gets no value for its data, if `target` is entered within `domain`.
    pub(super) fn check_data(
        &self,
        target: Target<'a>,
        domain: Option<StateId>,
    ) -> Option<Diagnostic> {
        let goals = self.goals(target);
        let is_unfilled = |&it: &StateId| {
            !self[it].fields.is_empty() && goals.iter().all(|goal| goal.state != it)
        };
        let leaf = self.may_enter(target, domain).into_iter().find(is_unfilled)?;
        let name = &self[leaf].name.text;
        let message = format!("this may enter `{name}`, with no value for its data");
        Some(Diagnostic::error(target.syntax.place, message))
    }
}
