//! The Rust inside a script, for a tool that can parse it.
//!
//! The compiler itself leaves that to rustc, since a full parser would slow every user's build.

use crate::Compilation;
use crate::diagnostic::{Diagnostic, MAX_SHOWN};
use crate::source::Place;
use crate::syntax::tree::{
    Action, ActionKind, Code, Condition, ConditionKind, Field, Payload, Scope, Verb,
};

/// What a piece of Rust in a script has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fragment {
    /// An item of an `impl` block.
    ImplItem,
    /// An expression, which may be a block.
    Expression,
    /// The arguments of a call, with their parentheses.
    Arguments,
    /// A type.
    Type,
    /// The pattern for a field of an input.
    Pattern,
}

/// A mistake in a piece of Rust.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FragmentError {
    /// The byte of the piece at which it is.
    pub offset: usize,
    /// What is wrong.
    pub message: String,
}

impl Compilation {
    /// Hands each piece of Rust to `parse`, and adds its complaints to the errors.
    ///
    /// A piece is left out if it has an error already.
    pub fn check_rust(&mut self, parse: impl Fn(Fragment, &str) -> Result<(), FragmentError>) {
        let errors = self.diagnostics.iter().filter(|it| it.lint.is_none());
        let errors: Vec<usize> = errors.map(|it| it.place.start).collect();
        let mut found = Fragments::default();
        for scope in self.units.iter().flat_map(|unit| unit.scopes()) {
            found.scope(scope, &errors);
        }
        let complaints = found.0.into_iter().filter_map(|(fragment, place)| {
            if has_error(place, &errors) || self.source.word(place.start) == ";" {
                return None;
            }
            let (file, bytes) = self.source.in_file(place)?;
            let error = parse(fragment, &file.text[bytes.clone()]).err()?;
            let is_reached = |&index: &usize| {
                let token = self.source.in_file(Place::token(index));
                token.is_some_and(|(_, token)| token.end > bytes.start + error.offset)
            };
            let index = place.indices().find(is_reached).unwrap_or(place.end - 1);
            Some(Diagnostic::error(Place::token(index), error.message))
        });
        self.diagnostics.extend(complaints.take(MAX_SHOWN));
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.place.start);
    }
}

fn has_error(place: Place, errors: &[usize]) -> bool {
    errors.iter().any(|start| place.indices().contains(start))
}

#[derive(Default)]
struct Fragments(Vec<(Fragment, Place)>);

impl Fragments {
    fn add(&mut self, fragment: Fragment, places: impl IntoIterator<Item = Place>) {
        self.0.extend(places.into_iter().map(|place| (fragment, place)));
    }

    fn scope(&mut self, scope: &Scope, errors: &[usize]) {
        // What follows an item in Java, or a mistyped heading, is the same mistake again.
        let functions = scope.functions.iter().take_while(|&&place| !has_error(place, errors));
        self.add(Fragment::ImplItem, functions.copied());
        self.add(Fragment::Type, scope.shared_type.into_iter().chain(scope.error_type));
        for variable in scope.variables.iter().chain(&scope.parameters).chain(&scope.shared) {
            self.add(Fragment::Type, [variable.ty]);
            self.add(Fragment::Expression, variable.value);
        }
        let mut states: Vec<_> = scope.states.iter().collect();
        while let Some(state) = states.pop() {
            self.fields(&state.fields);
            states.extend(&state.children);
        }
        for declaration in &scope.declarations {
            self.fields(declaration.fields.as_deref().unwrap_or_default());
            declaration.handler.iter().for_each(|filter| self.condition(filter));
        }
        for call in &scope.calls {
            self.fields(call.fields.as_deref().unwrap_or_default());
            self.add(Fragment::Type, call.handler);
        }
        for initiator in &scope.initiators {
            self.fields(initiator.fields.as_deref().unwrap_or_default());
            initiator.handler.iter().flatten().for_each(|action| self.action(action));
        }
        for rule in &scope.rules {
            self.condition(&rule.condition);
            rule.actions.iter().for_each(|action| self.action(action));
        }
        let targets = scope.rules.iter().flat_map(|rule| &rule.target).chain(&scope.start);
        let goals = targets.flat_map(|target| &target.goals).filter(|goal| goal.history.is_none());
        self.add(Fragment::Expression, goals.flat_map(|goal| &goal.arguments).copied());
    }

    fn fields(&mut self, fields: &[Field]) {
        self.add(Fragment::Type, fields.iter().filter_map(|field| field.ty));
    }

    fn condition(&mut self, condition: &Condition) {
        match &condition.kind {
            ConditionKind::Any(all) | ConditionKind::All(all) => {
                all.iter().for_each(|it| self.condition(it))
            }
            ConditionKind::Not(inner) => self.condition(inner),
            ConditionKind::Input(input) => {
                let patterns = input.patterns.iter().flat_map(|it| &it.fields);
                // A name may be a keyword here.
                let patterns = patterns.filter(|it| it.as_name().is_none() && !it.place.is_empty());
                self.add(Fragment::Pattern, patterns.map(|it| it.place));
            }
            ConditionKind::Done(_) | ConditionKind::Finished(_) => {}
            ConditionKind::Timer(_, argument) => self.add(Fragment::Expression, [*argument]),
            ConditionKind::Code(code) => self.code(code),
        }
    }

    fn action(&mut self, action: &Action) {
        match &action.kind {
            ActionKind::Code(code) => self.code(code),
            ActionKind::Output(verb, payload) => {
                if let Verb::Send(receiver) = verb {
                    self.add(Fragment::Expression, [*receiver]);
                }
                self.payload(payload);
            }
            ActionKind::Call(payload) => self.payload(payload),
            ActionKind::Spawn(spawn) => {
                self.add(Fragment::Pattern, spawn.each.map(|[item, _]| item));
                self.add(Fragment::Expression, spawn.rust());
            }
        }
    }

    fn payload(&mut self, payload: &Payload) {
        match payload {
            Payload::Named(item) => self.add(Fragment::Expression, item.arguments.clone()),
            Payload::Block(block) => self.add(Fragment::Expression, [*block]),
        }
    }

    fn code(&mut self, code: &Code) {
        match code {
            Code::Block(block) => self.add(Fragment::Expression, [*block]),
            Code::Call { arguments, .. } => self.add(Fragment::Arguments, *arguments),
        }
    }
}
