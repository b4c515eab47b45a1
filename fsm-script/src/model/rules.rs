//! From a written rule to its branches.

use std::rc::Rc;

use fsm_chart::route::Route;

use super::branches::{IMPLICIT, names_bound_by};
use super::condition::Splitter;
use super::inputs::bind;
use super::items::wrong_count;
use super::{Action, Branch, ItemId, Payload, Rule, StateId};
use crate::diagnostic::Diagnostic;
use crate::source::{Place, Source};
use crate::syntax::tree::{self, ActionKind, Code, ItemKind, Verb};

const BUILT_IN: &[&str] = &["noFunction", "Defer", "Send", "Reply", "Emit", "Raise", "Publish"];
/// Each with whether it takes a value.
const OPTIONS: &[(&str, bool)] =
    &[("urgent", false), ("eager", false), ("name", true), ("reenter", false)];

pub(super) struct Resolver<'a, 'b> {
    pub source: &'b Source,
    pub splitter: Splitter<'a, 'b>,
    pub has_queue: bool,
    pub has_error_type: bool,
    pub has_state_data: bool,
}

impl<'a> Resolver<'a, '_> {
    pub fn push(&mut self, error: Diagnostic) {
        self.splitter.diagnostics.push(error);
    }

    /// The branches of a rule, or `None` if it has an error.
    pub fn rule(
        &mut self,
        syntax: &'a tree::Rule,
        generation: usize,
    ) -> Option<(Rc<Rule<'a>>, Vec<Branch<'a>>)> {
        let errors = self.splitter.diagnostics.errors;
        let mut rule = Rule {
            syntax,
            name: None,
            urgent: false,
            eager: false,
            reenters: false,
            generation,
            attempts: Vec::new(),
            actions: Vec::new(),
            defers: false,
            target: syntax
                .target
                .as_ref()
                .and_then(|it| self.splitter.states.target(it, self.splitter.diagnostics)),
            data: Vec::new(),
        };
        self.rule_options(&mut rule);
        let sources = self.sources(syntax);
        if let [Some(state)] = sources[..] {
            let fields = self.splitter.states[state].fields;
            rule.data =
                bind(&syntax.sources[0], fields, syntax.data.as_deref(), self.splitter.diagnostics);
        }
        if sources.is_empty() && syntax.sources[0].text == "else" {
            // What follows is meant for a target, and would be a second error as a condition.
            return None;
        }
        self.check_data(&rule, &sources);
        self.rule_actions(&mut rule);
        let ways = self.splitter.split(&syntax.condition)?;
        if self.splitter.diagnostics.errors > errors {
            return None;
        }

        let rule = Rc::new(rule);
        let bound: Vec<&str> =
            ways.iter().flat_map(|(trigger, _)| names_bound_by(trigger)).collect();
        let bound: std::collections::BTreeSet<&str> = bound.into_iter().chain(IMPLICIT).collect();
        let mut branches = Vec::new();
        for &source in &sources {
            let comes_back = rule.target.is_none_or(|target| {
                source.is_some_and(|source| {
                    self.splitter.states.leads_back(source, target, rule.reenters)
                })
            });
            for (trigger, guard) in &ways {
                let branch = Branch {
                    rule: rule.clone(),
                    source,
                    trigger: trigger.clone(),
                    guard: guard.clone(),
                    comes_back,
                };
                self.check_branch(&branch);
                self.check_calls(&branch);
                self.check_names(&branch, &bound);
                branches.push(branch);
            }
        }
        (self.splitter.diagnostics.errors == errors).then_some((rule, branches))
    }

    fn rule_options(&mut self, rule: &mut Rule<'a>) {
        let syntax = rule.syntax;
        for option in &syntax.options {
            if !option.check("rule", OPTIONS, self.splitter.diagnostics) {
                continue;
            }
            match option.name.text.as_str() {
                "urgent" => rule.urgent = true,
                "eager" => rule.eager = true,
                "name" => rule.name = option.value.as_ref(),
                _ if syntax.target.is_some() && !syntax.sources.is_empty() => rule.reenters = true,
                _ => {
                    let message = "`reenter` needs a state to leave, and a target";
                    self.push(Diagnostic::error(option.name.place, message));
                }
            }
        }
    }

    fn check_data(&mut self, rule: &Rule<'a>, sources: &[Option<StateId>]) {
        let states = self.splitter.states;
        let Some(target) = rule.target.filter(|_| self.has_state_data) else { return };
        let mut domains = sources.iter().map(|&source| {
            source.and(Route::to_all(states, source, &target.extremes, rule.reenters).domain())
        });
        if let Some(error) = domains.find_map(|domain| states.check_data(target, domain)) {
            self.push(error);
        }
    }

    fn sources(&mut self, syntax: &tree::Rule) -> Vec<Option<StateId>> {
        let states = self.splitter.states;
        let resolved = syntax
            .sources
            .iter()
            .filter_map(|name| Some((states.resolve(name, self.splitter.diagnostics)?, name)));
        let mut resolved: Vec<_> = resolved.collect();
        resolved.sort_by_key(|(state, _)| *state);
        for pair in resolved.windows(2).filter(|pair| states.contains(pair[0].0, pair[1].0)) {
            let message =
                format!("`{}` is covered already by `{}`", pair[1].1.text, pair[0].1.text);
            self.push(Diagnostic::error(pair[1].1.place, message));
        }
        if syntax.sources.is_empty() {
            vec![None]
        } else {
            resolved.into_iter().map(|(state, _)| Some(state)).collect()
        }
    }

    fn rule_actions(&mut self, rule: &mut Rule<'a>) {
        let syntax = rule.syntax;
        for action in &syntax.actions {
            let error = |message: &str| Diagnostic::error(action.place, message);
            match &action.kind {
                ActionKind::Code(Code::Call { name, arguments: None }) if name.text == "Defer" => {
                    rule.defers = true;
                    if syntax.actions.len() > 1 || syntax.target.is_some() || action.fallible {
                        self.push(error(
                            "`Defer` stands alone, with no other action and no target",
                        ));
                    }
                    self.need_queue("`Defer`", action.place);
                }
                ActionKind::Code(Code::Call { name, arguments: None })
                    if name.text != "noFunction" =>
                {
                    if self.splitter.reject_near_miss(name, BUILT_IN).is_some() {
                        let error = error(&format!("`{}` is not an action", name.text));
                        self.push(match self.splitter.states.get(&name.text) {
                            Some(_) if !(self.splitter.has_function)(&name.text) => {
                                error.help(format!("a target follows a `|`: `| {}`", name.text))
                            }
                            _ => error.suggest(Some(&format!("{}()", name.text))),
                        });
                    }
                }
                ActionKind::Code(code) if action.fallible => {
                    if !rule.actions.is_empty() {
                        self.push(
                            error("actions with `?` come before the others")
                                .help("they run first, so that a failure changes nothing"),
                        );
                    } else if !self.has_error_type {
                        self.push(
                            error("an action with `?` needs an error type")
                                .help("name one under `Error:`"),
                        );
                    }
                    rule.attempts.push(code);
                }
                _ => rule.actions.extend(self.action(action)),
            }
        }
    }

    /// An action that cannot fail; `None` for `noFunction`, and after an error.
    pub fn action(&mut self, action: &'a tree::Action) -> Option<Action<'a>> {
        if action.fallible {
            self.push(Diagnostic::error(action.place, "this action cannot have a `?`"));
        }
        let (verb, payload) = match &action.kind {
            ActionKind::Code(Code::Call { name, .. }) if name.text == "noFunction" => return None,
            ActionKind::Code(code) => {
                if let Code::Call { name, .. } = code {
                    self.splitter.reject_near_miss(name, BUILT_IN)?;
                }
                return Some(Action::Code(code));
            }
            ActionKind::Call(tree::Payload::Named(call)) => {
                let (arguments, place) = (&call.arguments, action.place);
                return Some(Action::Call {
                    call: self.item(ItemKind::Call, call)?,
                    arguments,
                    place,
                });
            }
            ActionKind::Call(tree::Payload::Block(block)) => {
                let error = Diagnostic::error(*block, "`Call` takes the name of a call");
                self.push(error.help("the checks must know which answer is due: `Call(Name(..))`"));
                return None;
            }
            ActionKind::Spawn(spawn) => return Some(Action::Spawn(spawn, action.place)),
            ActionKind::Output(verb, payload) => (*verb, payload),
        };
        if verb == Verb::Raise {
            self.need_queue("`Raise`", action.place);
        }
        let payload = match payload {
            tree::Payload::Block(block) => Payload::Block(*block),
            tree::Payload::Named(item) => {
                Payload::Item(self.item(verb.kind(), item)?, &item.arguments)
            }
        };
        Some(Action::Output(verb, payload))
    }

    /// The item that an action makes, if it gives each field a value.
    fn item(&mut self, kind: ItemKind, written: &tree::Target) -> Option<ItemId> {
        let item = self.splitter.items.resolve(kind, &written.name, self.splitter.diagnostics)?;
        let fields = self.splitter.items[item].fields;
        if fields.len() != written.arguments.len() {
            self.push(wrong_count(&written.name, fields, written.arguments.len()));
            return None;
        }
        Some(item)
    }

    pub fn need_queue(&mut self, what: &str, place: Place) {
        if !self.has_queue {
            self.push(Diagnostic::error(
                place,
                format!("{what} needs a queue, and `Capacity: 0` has none"),
            ));
        }
    }
}
