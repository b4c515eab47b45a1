//! From the model to an outline.

use super::{Action, Goal, Guard, History, Outline, Rule, State, Trigger};
use crate::Compilation;
use crate::diagnostic::Diagnostics;
use crate::model::{self, Branch, InputUse, ItemId, Items, Machine, Moment};
use crate::source::{Place, Source};
use crate::syntax::tree::{
    self, ActionKind, Code, HistoryKind, ItemKind, Payload, TimerKind, Verb,
};

const LONGEST_EXCERPT: usize = 60;

impl Compilation {
    /// The outline of each script that can run; none if there are errors.
    pub fn outlines(&self) -> Vec<Outline> {
        let protocol = model::build(&self.source, &self.units, &mut Diagnostics::default());
        let Some(protocol) = protocol.filter(|_| self.errors() == 0) else { return Vec::new() };
        let (source, items) = (&self.source, &protocol.items);
        let machines = protocol.machines.iter();
        let outlines = machines.filter_map(|machine| {
            let broods = machine.kin.broods.iter();
            let children = broods.map(|it| protocol.machines[it.script].written.text.clone());
            Describer { source, items, machine }.outline(children.collect())
        });
        outlines.collect()
    }
}

struct Describer<'a> {
    source: &'a Source,
    items: &'a Items<'a>,
    machine: &'a Machine<'a>,
}

impl<'a> Describer<'a> {
    fn outline(&self, children: Vec<String>) -> Option<Outline> {
        let machine = self.machine;
        let states = machine.states.iter().map(|(_, state)| State {
            name: state.name.text.clone(),
            parent: state.parent,
            is_parallel: state.is_parallel,
            is_final: state.is_final,
            passes_on: state.can_finish && !state.is_final && !state.waits,
            is_blocking: state.blocking,
            initial: self.target(state.initial),
        });
        let variables = machine.parameters.iter().chain(&machine.variables);
        let variables =
            variables.map(|it| (it.name.text.clone(), it.value.map(|it| self.rust(it))));
        Some(Outline {
            name: machine.written.text.clone(),
            states: states.collect(),
            start: self.target(Some(machine.start?)),
            variables: variables.collect(),
            rules: machine.branches.iter().chain(&machine.hooks).map(|it| self.rule(it)).collect(),
            children,
        })
    }

    fn target(&self, target: Option<model::Target<'a>>) -> Vec<Goal> {
        self.goals(target.map(|it| self.machine.states.goals(it)).unwrap_or_default())
    }

    fn goals(&self, goals: Vec<model::Goal<'a>>) -> Vec<Goal> {
        let described = goals.into_iter().map(|goal| {
            let kind = goal.history.map(|kind| match kind {
                HistoryKind::Deep => History::Deep,
                HistoryKind::Shallow => History::Shallow,
                HistoryKind::Resume => History::Resume,
            });
            let history = kind.map(|kind| (kind, self.goals(self.machine.states.defaults(goal))));
            Goal { state: goal.state, history }
        });
        described.collect()
    }

    fn rule(&self, branch: &Branch<'a>) -> Rule {
        let rule = &branch.rule;
        let patterns = branch.inputs().iter().filter(|input| !input.is_total());
        let guards = branch.guard.iter().flat_map(model::Guard::conjuncts);
        let guards = guards.filter(|guard| !matches!(guard, model::Guard::True));
        Rule {
            excerpt: self.source.excerpt(rule.syntax.place, LONGEST_EXCERPT),
            source: branch.source,
            trigger: self.trigger(&branch.trigger),
            guards: (patterns.map(|input| Guard::Text(self.text(input.written))))
                .chain(guards.map(|guard| self.guard(guard, branch)))
                .collect(),
            actions: rule.syntax.actions.iter().filter_map(|it| self.action(it)).collect(),
            target: self.target(rule.target),
            is_urgent: rule.urgent,
            is_eager: rule.eager,
            reenters: rule.reenters,
        }
    }

    fn trigger(&self, trigger: &model::Trigger<'_>) -> Trigger {
        match trigger {
            model::Trigger::Nothing => Trigger::Nothing,
            model::Trigger::Finished(it) => Trigger::Other(format!("finished {}", it.script.text)),
            model::Trigger::Hook(Moment::Entry) => Trigger::Entry,
            model::Trigger::Hook(Moment::Exit) => Trigger::Exit,
            model::Trigger::Hook(Moment::During) => Trigger::Other("during".to_owned()),
            model::Trigger::Timer(kind, time) => {
                match (kind, model::duration(self.source, *time)) {
                    (TimerKind::Timeout, Some(delay)) => Trigger::Timeout(delay),
                    (TimerKind::Every, Some(period)) => Trigger::Every(period),
                    _ => Trigger::Other(format!("{kind:?} {}", self.rust(*time))),
                }
            }
            model::Trigger::Inputs(inputs) => match &inputs[..] {
                [InputUse { item, look: false, kind, .. }] if *kind != ItemKind::Call => {
                    item.map_or(Trigger::AnyInput, |item| Trigger::Input(self.item(item)))
                }
                _ => {
                    let name =
                        |it: &InputUse<'_>| it.item.map_or("any".to_owned(), |it| self.item(it));
                    Trigger::Other(Vec::from_iter(inputs.iter().map(name)).join(" and "))
                }
            },
        }
    }

    fn item(&self, id: ItemId) -> String {
        let model::Item { kind, name, .. } = &self.items[id];
        let has_twin =
            *kind != ItemKind::Event && self.items.get(ItemKind::Event, &name.text).is_some();
        [if has_twin { kind.prefix() } else { "" }, &name.text].concat()
    }

    fn guard(&self, guard: &model::Guard<'_>, branch: &Branch<'_>) -> Guard {
        let each = |all: &[model::Guard<'_>]| all.iter().map(|it| self.guard(it, branch)).collect();
        Guard::Text(match guard {
            model::Guard::Any(operands) => return Guard::Any(each(operands)),
            model::Guard::All(operands) => return Guard::All(each(operands)),
            model::Guard::Not(inner) => return Guard::Not(self.guard(inner, branch).into()),
            model::Guard::Done(state, place) => match state.or(branch.source) {
                Some(state) if self.machine.states[state].can_finish => return Guard::Done(state),
                _ => self.text(*place),
            },
            model::Guard::Code(code) => {
                let text = match code {
                    Code::Block(block) => self.rust(block.inside()),
                    Code::Call { name, arguments } => {
                        format!("self.{}{}", name.text, self.rust(arguments.unwrap_or_default()))
                    }
                };
                return self.tested_state(&text).map_or(Guard::Text(text), Guard::In);
            }
            model::Guard::Elapsed(time) => format!("Timeout({})", self.rust(*time)),
            model::Guard::Addressed | model::Guard::True => "true".to_owned(),
        })
    }

    /// The state of `self.is_in(NameState::Variant)`.
    fn tested_state(&self, code: &str) -> Option<usize> {
        let path = code.strip_prefix("self.is_in(")?.strip_suffix(')')?;
        let variant = path.strip_prefix(&format!("{}State::", self.machine.name))?;
        self.machine.states.iter().position(|(_, state)| state.variant == variant)
    }

    fn action(&self, action: &tree::Action) -> Option<Action> {
        let as_text = || Action::Text(self.text(action.place));
        Some(match &action.kind {
            ActionKind::Code(Code::Call { name, .. }) if name.text == "noFunction" => return None,
            ActionKind::Code(Code::Call { name, arguments: None }) if name.text == "Defer" => {
                Action::Defer
            }
            ActionKind::Code(Code::Block(block)) if !action.fallible => {
                Action::Text(self.rust(block.inside()))
            }
            ActionKind::Output(verb, Payload::Named(item)) => {
                let name = item.name.text.clone();
                match (verb, &item.arguments[..]) {
                    (Verb::Raise, []) => Action::Raise(name),
                    (Verb::Emit, []) => Action::Emit(name, None),
                    (Verb::Emit, [value]) if value.indices().len() == 1 => {
                        let text = self.source.string(value.start);
                        text.map_or_else(as_text, |text| Action::Emit(name, Some(text)))
                    }
                    _ => as_text(),
                }
            }
            _ => as_text(),
        })
    }

    fn text(&self, place: Place) -> String {
        self.source.excerpt(place, usize::MAX)
    }

    fn rust(&self, place: Place) -> String {
        self.source.excerpt_rust(place, usize::MAX)
    }
}
