//! A script as a statechart, with its states and its branches in the same order.

use fsm_chart::{History, Statechart, Timer, Transition};

use crate::Compilation;
use crate::diagnostic::Diagnostics;
use crate::model::{
    self, Branch, Guard, InputUse, Item, ItemId, Items, Machine, Moment, Precedence, StateId,
    Target, Trigger,
};
use crate::source::{Place, Source};
use crate::syntax::tree::{Code, HistoryKind, ItemKind, TimerKind};

/// About as long as a piece of Rust may be in a label.
const LONGEST_TEXT: usize = 40;

/// A script that can run, as a chart to analyse or to draw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScriptChart {
    /// It has the name of the script, and its states have theirs.
    pub chart: Statechart,
    /// Whether the script has a `Policy:`, which need never finish.
    pub is_policy: bool,
    /// What is known of its calls.
    pub calls: CallSummary,
    /// The scripts that it spawns.
    pub children: Vec<ChildSummary>,
}

/// A script's children of one script.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChildSummary {
    /// The name of their script.
    pub script: String,
    /// The states that may own some.
    pub owners: Vec<fsm_chart::StateId>,
    /// The most that live at once, unless nothing bounds them.
    pub most: Option<usize>,
}

/// Where a script's calls run, and how many at once.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CallSummary {
    /// The name of each call that it makes, with the leaves in which the answer may come.
    pub running: Vec<(String, Vec<fsm_chart::StateId>)>,
    /// The most that run at once, unless nothing bounds them.
    pub most: Option<usize>,
}

impl Compilation {
    /// The chart of each script that can run; none if there are errors.
    pub fn charts(&self) -> Vec<ScriptChart> {
        let protocol = model::build(&self.source, &self.units, &mut Diagnostics::default());
        let Some(protocol) = protocol.filter(|_| self.errors() == 0) else { return Vec::new() };
        let (source, items) = (&self.source, &protocol.items);
        let charts = protocol.machines.iter().filter_map(|machine| {
            let precedence = &Precedence::new(source, machine);
            let charter = Charter { source, items, machine, precedence, labels: true };
            let is_policy = !machine.policy.is_empty();
            let children = machine.kin.broods.iter().map(|brood| ChildSummary {
                script: protocol.machines[brood.script].written.text.clone(),
                owners: brood.owners.iter().copied().map(fsm_chart::StateId).collect(),
                most: brood.most,
            });
            let (calls, children) = (charter.calls(), children.collect());
            Some(ScriptChart { chart: charter.chart()?, is_policy, calls, children })
        });
        charts.collect()
    }
}

pub(crate) struct Charter<'a> {
    pub source: &'a Source,
    pub items: &'a Items<'a>,
    pub machine: &'a Machine<'a>,
    pub precedence: &'a Precedence<'a>,
    /// Whether to spell out guards, actions and hooks, which the checks do not read.
    pub labels: bool,
}

impl<'a> Charter<'a> {
    /// `None` only for a machine with errors.
    pub fn chart(&self) -> Option<Statechart> {
        let machine = self.machine;
        let mut states: Vec<_> = machine.states.iter().map(|(id, _)| self.state(id)).collect();
        states[machine.start?.state].initial = true;
        let has_final = machine.states.can_end_machine();
        for given in machine.policy {
            let state = &mut states[machine.states.get(&given.name)?];
            (state.action, state.verdict) = (given.action.clone(), given.verdict);
            // Where it is the default, it would only crowd the diagram.
            let is_default = state.is_final || (has_final && given.priority == Some(1));
            state.priority = state.priority.or(given.priority.filter(|_| !is_default));
        }
        for hook in machine.hooks.iter().filter(|_| self.labels) {
            // A hook on `*` is shown once, where the machine starts.
            let state = &mut states[hook.source.unwrap_or(machine.start?.state)];
            let note = self.hook(hook);
            // A diagram shows a policy's proposal already.
            let is_proposal = |action| note == format!("entry / Emit({action:?})");
            if !state.action.as_ref().is_some_and(is_proposal) {
                state.notes.push(note);
            }
        }
        let chart =
            Statechart::builder(&machine.written.text).starts_in(self.goals(machine.start?));
        let chart = states.into_iter().fold(chart, fsm_chart::Builder::state);
        let transitions = machine.branches.iter().map(|branch| self.transition(branch));
        transitions.fold(chart, fsm_chart::Builder::transition).build().ok()
    }

    fn calls(&self) -> CallSummary {
        let running = self.items.of_kind(ItemKind::Call).filter_map(|(id, call)| {
            let leaves = self.machine.calls.running.iter().filter(|(_, calls)| calls.contains(&id));
            let leaves: Vec<_> = leaves.map(|(&leaf, _)| fsm_chart::StateId(leaf)).collect();
            (!leaves.is_empty()).then(|| (call.name.text.clone(), leaves))
        });
        CallSummary { running: running.collect(), most: self.machine.most_calls() }
    }

    fn name(&self, state: StateId) -> String {
        self.machine.states[state].name.text.clone()
    }

    fn state(&self, id: StateId) -> fsm_chart::State {
        let (state, mut charted) = (&self.machine.states[id], fsm_chart::State::new(self.name(id)));
        charted.parent = state.parent.map(|parent| self.name(parent));
        charted.is_final = state.is_final;
        charted.parallel = state.is_parallel;
        charted.awaited = state.waits;
        charted.starts_in = state.initial.map(|target| self.goals(target)).unwrap_or_default();
        charted.blocking = state.blocking;
        // Which answer comes, and how a child finishes, is not the machine's choice.
        charted.environment = state.is_environment()
            || self.machine.calls.running.contains_key(&id)
            || self.has_children_in(id);
        charted.priority = state.priority();
        charted.payoff = state.payoff().unwrap_or_default();
        charted
    }

    fn has_children_in(&self, leaf: StateId) -> bool {
        let states = &self.machine.states;
        let mut owners = self.machine.kin.broods.iter().flat_map(|brood| &brood.owners);
        states.is_leaf(leaf) && owners.any(|&owner| states.contains(owner, leaf))
    }

    fn goals(&self, target: Target<'a>) -> Vec<fsm_chart::Goal> {
        self.machine.states.goals(target).into_iter().map(|goal| self.goal(goal)).collect()
    }

    fn goal(&self, goal: model::Goal<'a>) -> fsm_chart::Goal {
        let kind = match goal.history {
            None => return self.name(goal.state).into(),
            Some(HistoryKind::Deep) => History::Deep,
            Some(HistoryKind::Shallow) => History::Shallow,
            Some(HistoryKind::Resume) => History::Resume,
        };
        let defaults = self.machine.states.defaults(goal).into_iter().map(|it| self.goal(it));
        fsm_chart::Goal::history(self.name(goal.state), kind).or(defaults)
    }

    fn transition(&self, branch: &Branch<'a>) -> Transition {
        let rule = &branch.rule;
        let source = branch.source.map(|source| fsm_chart::Source::State(self.name(source)));
        let (source, event) = (source.unwrap_or(fsm_chart::Source::Anywhere), self.trigger(branch));
        let mut transition = match rule.target {
            Some(it) if it.history || it.is_fork() => {
                Transition::to_all(source, event, self.goals(it))
            }
            Some(it) => {
                Transition::between(source, event, fsm_chart::Target::State(self.name(it.state)))
            }
            None => Transition::between(source, event, fsm_chart::Target::Internal),
        };
        transition.eager = rule.eager;
        transition.raised = self.precedence.may_be_raised(branch);
        transition.urgent = rule.urgent;
        transition.reenters = rule.reenters;
        transition.defers = rule.defers;
        transition.runs_out = branch.only_collects();
        if let [input] = branch.inputs() {
            let whole = input.item.filter(|_| !input.is_total()).map(|it| self.item(it));
            let any = input.item.map(|_| any_of(input.kind));
            transition.part_of = whole.into_iter().chain(any).collect();
        }
        if let Some(guard) = &branch.guard {
            self.add_guard(&mut transition, branch, guard);
        }
        transition.action = self.actions(branch);
        if let Trigger::Timer(kind, _) = branch.trigger {
            transition.timer = Some(match kind {
                TimerKind::Timeout => Timer::Timeout,
                TimerKind::Every => Timer::Every,
                TimerKind::At => Timer::At,
            });
            // A timer whose `?` action fails does not leave its state.
            if !rule.attempts.is_empty() {
                transition.guard.get_or_insert_with(|| "no error".to_owned());
            }
        }
        transition
    }

    /// The chart itself can tell when a `Done` about regions or final states holds.
    fn add_guard(&self, transition: &mut Transition, branch: &Branch<'_>, guard: &Guard<'_>) {
        let mut rest = guard.conjuncts();
        rest.retain(|it| {
            let awaited = self.awaited(branch, it);
            transition.awaits.extend(awaited.map(|state| self.name(state)));
            awaited.is_none()
        });
        let texts = rest.iter().map(|it| self.guard(it, true));
        transition.guard = match transition.awaits.is_empty() {
            true => Some(self.guard(guard, false)),
            false => texts.reduce(|first, next| format!("{first} AND {next}")),
        };
        // A rule that uses up its `Done` fires once, and so is no loop.
        if !transition.awaits.is_empty() && branch.uses_up_done() {
            transition.event.clear();
        }
    }

    fn awaited(&self, branch: &Branch<'_>, guard: &Guard<'_>) -> Option<StateId> {
        let Guard::Done(state, _) = guard else { return None };
        state.or(branch.source).filter(|&state| self.machine.states.finishes_by_states(state))
    }

    /// Equal texts hide each other, so they differ wherever one rule leaves the other its turn.
    fn trigger(&self, branch: &Branch<'_>) -> String {
        match &branch.trigger {
            Trigger::Inputs(inputs) => {
                inputs.iter().map(|input| self.input(input)).collect::<Vec<_>>().join(" & ")
            }
            Trigger::Timer(TimerKind::Timeout, time) => format!("after {}", self.text(*time)),
            Trigger::Timer(TimerKind::Every, time) => format!("every {}", self.text(*time)),
            Trigger::Timer(TimerKind::At, time) => format!("at {}", self.text(*time)),
            Trigger::Hook(Moment::Entry) => "entry".to_owned(),
            Trigger::Hook(Moment::Exit) => "exit".to_owned(),
            Trigger::Hook(Moment::During) => "during".to_owned(),
            Trigger::Finished(finished) => {
                let state = finished.state.iter().map(|state| format!("::{}", state.text));
                format!("finished {}{}", finished.script.text, state.collect::<String>())
            }
            Trigger::Nothing if branch.is_looping() => "when idle".to_owned(),
            Trigger::Nothing => String::new(),
        }
    }

    fn input(&self, input: &InputUse<'_>) -> String {
        let name = input.item.map_or_else(|| any_of(input.kind), |item| self.item(item));
        let is_group = |&index: &usize| matches!(self.source.word(index), "(" | "{");
        let open = input.written.indices().find(is_group).filter(|_| !input.is_total());
        let patterns = open.map(|start| {
            let space = if self.source.word(start) == "{" { " " } else { "" };
            space.to_owned()
                + &self.source.excerpt_rust(Place { start, ..input.written }, usize::MAX)
        });
        [if input.look { "sees " } else { "" }, &name, &patterns.unwrap_or_default()].concat()
    }

    fn item(&self, id: ItemId) -> String {
        let Item { kind, name, .. } = &self.items[id];
        let prefix = match kind {
            ItemKind::Call => "answered ",
            ItemKind::Message if self.items.get(ItemKind::Event, &name.text).is_some() => {
                kind.prefix()
            }
            _ => "",
        };
        [prefix, &name.text].concat()
    }

    fn guard(&self, guard: &Guard<'_>, is_operand: bool) -> String {
        let joined = |operands: &[Guard<'_>], operator| {
            let operands: Vec<_> = operands.iter().map(|it| self.guard(it, true)).collect();
            if is_operand {
                format!("({})", operands.join(operator))
            } else {
                operands.join(operator)
            }
        };
        match guard {
            _ if !self.labels => String::new(),
            Guard::Any(operands) => joined(operands, " OR "),
            Guard::All(operands) => joined(operands, " AND "),
            Guard::Not(inner) => format!("NOT {}", self.guard(inner, true)),
            Guard::Code(Code::Block(block)) if is_operand => self.text(*block),
            Guard::Code(Code::Block(block)) => {
                self.source.excerpt_rust(block.inside(), LONGEST_TEXT)
            }
            Guard::Code(Code::Call { name, arguments }) => {
                format!("{}{}", name.text, self.text(arguments.unwrap_or_default()))
            }
            Guard::Elapsed(time) => format!("after {}", self.text(*time)),
            Guard::Done(_, place) => self.text(*place),
            Guard::Addressed => "checkFsmID".to_owned(),
            Guard::True => "true".to_owned(),
        }
    }

    fn actions(&self, branch: &Branch<'_>) -> Option<String> {
        let written = branch.rule.syntax.actions.iter().filter(|_| self.labels);
        let texts = written.map(|action| self.text(action.place));
        let texts: Vec<_> = texts.filter(|text| !text.starts_with("noFunction")).collect();
        (!texts.is_empty()).then(|| texts.join(", "))
    }

    fn hook(&self, hook: &Branch<'_>) -> String {
        let everywhere = if hook.source.is_none() { "in any state: " } else { "" };
        let guard = hook.guard.as_ref().map(|guard| format!(" [{}]", self.guard(guard, false)));
        let actions = self.actions(hook).unwrap_or_default();
        format!("{everywhere}{}{} / {actions}", self.trigger(hook), guard.unwrap_or_default())
    }

    fn text(&self, place: Place) -> String {
        self.source.excerpt(place, LONGEST_TEXT)
    }
}

/// The label for `_`.
fn any_of(kind: ItemKind) -> String {
    format!("any {}", if kind == ItemKind::Call { "answer" } else { kind.noun() })
}
