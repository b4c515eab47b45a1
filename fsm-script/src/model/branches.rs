//! What a rule's options, actions and Rust may be, given one of its triggers.

use super::rules::Resolver;
use super::{Branch, Guard, Trigger, timers};
use crate::diagnostic::Diagnostic;
use crate::source::Place;
use crate::syntax::tree::{ItemKind, TimerKind};

impl<'a> Resolver<'a, '_> {
    pub(super) fn check_branch(&mut self, branch: &Branch<'a>) {
        let (rule, syntax) = (&branch.rule, branch.rule.syntax);
        let condition = syntax.condition.place;
        let eager = syntax.options.iter().find(|option| option.name.text == "eager");
        if let Some(option) = eager.filter(|_| !matches!(branch.trigger, Trigger::Nothing)) {
            let message = "only a rule without input, timer or hook can be `eager`";
            let error = Diagnostic::error(option.name.place, message);
            self.push(error.help("`urgent` puts a rule ahead of others for the same input"));
        }
        match &branch.trigger {
            // `check_calls` has more to say.
            Trigger::Inputs(_) if branch.answer().is_some() => {}
            Trigger::Inputs(inputs) if inputs.len() > 1 => self.need_queue("a join", condition),
            Trigger::Timer(kind, argument) => {
                timers::check(self.source, *kind, *argument, self.splitter.diagnostics)
            }
            Trigger::Hook(_) if !rule.attempts.is_empty() => {
                self.push(Diagnostic::error(
                    syntax.actions[0].place,
                    "a hook cannot have actions with `?`",
                ));
            }
            Trigger::Hook(_) => syntax.target.iter().for_each(|it| {
                self.push(Diagnostic::error(it.place, "a hook cannot have a target"))
            }),
            Trigger::Nothing if branch.guard.is_none() && rule.target.is_none() && !rule.defers => {
                let error = Diagnostic::error(condition, "this rule would stay enabled forever");
                self.push(error.help(
                    "give it a target or a condition, or make it an `Entry` or `During` hook",
                ));
            }
            _ => {}
        }
        if rule.defers && branch.inputs().len() != 1 {
            self.push(Diagnostic::error(condition, "`Defer` needs one event or message to park"));
        }
        for argument in branch.guard.iter().flat_map(Guard::timeouts) {
            timers::check(self.source, TimerKind::Timeout, argument, self.splitter.diagnostics);
        }
    }

    /// Reports Rust that uses a name which the rule binds, but not for this trigger.
    pub(super) fn check_names(
        &mut self,
        branch: &Branch<'a>,
        bound_anywhere: &std::collections::BTreeSet<&str>,
    ) {
        let (source, rule, inputs) = (self.source, &branch.rule, branch.inputs());
        let bindings = || inputs.iter().flat_map(|input| &input.bindings).chain(&rule.data);
        super::names::check_fields(
            bindings().map(|binding| binding.name),
            self.splitter.diagnostics,
        );
        let has = |kind| inputs.iter().any(|input| input.kind == kind);
        let (has_event, has_message) = (has(ItemKind::Event), has(ItemKind::Message));
        let owning = rule.action_rust();
        let guard = branch.guard.iter().flat_map(Guard::rust);
        let rust: Vec<Place> =
            guard.chain(rule.attempt_rust()).chain(owning.iter().copied()).collect();

        for &name in bound_anywhere {
            let is_bound = bindings().any(|binding| binding.name.text == name)
                || (name == "currentevent" && has_event)
                || (matches!(name, "sender" | "currentmsg") && has_message);
            // The user's own local of that name is none of our business.
            let is_declared =
                |&index: &usize| matches!(source.word(index - 1), "let" | "for" | "mut" | "|");
            let Some(index) =
                source.first_use(&rust, name).filter(|index| !is_bound && !is_declared(index))
            else {
                continue;
            };
            let help = match name {
                "currentevent" => "only a rule for an event has one",
                "sender" | "currentmsg" => "only a rule for a message has one",
                _ => "bind it on every side of the `OR`, or split the rule",
            };
            let message = format!("`{name}` has no value for one of this rule's triggers");
            self.push(Diagnostic::error(Place::token(index), message).help(help));
        }
        for input in inputs.iter().filter(|input| !input.look) {
            let Some(whole) = input.kind.current() else { continue };
            let takes_field =
                input.bindings.iter().any(|it| source.first_use(&owning, &it.name.text).is_some());
            if let Some(index) = source.first_use(&owning, whole).filter(|_| takes_field) {
                self.push(Diagnostic::error(
                    Place::token(index),
                    "actions can own the whole item or its fields, not both",
                ));
            }
        }
    }
}

pub(super) const IMPLICIT: [&str; 3] = ["sender", "currentevent", "currentmsg"];

pub(super) fn names_bound_by<'a>(trigger: &Trigger<'a>) -> Vec<&'a str> {
    let Trigger::Inputs(inputs) = trigger else { return Vec::new() };
    inputs.iter().flat_map(|input| &input.bindings).map(|binding| &*binding.name.text).collect()
}
