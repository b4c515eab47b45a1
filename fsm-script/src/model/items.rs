//! The events, messages, outputs and calls of a protocol.

use std::collections::HashMap;

use proc_macro2::Ident;

use super::names::{Variants, check_fields, method_ident};
use super::options::{RustNames, check_item_options};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Place, Source};
use crate::syntax::tree::{
    Action, ActionKind, Condition, ConditionKind, Declaration, Field, ItemKind, Name, Payload,
    Scope, Verb,
};

pub(crate) type ItemId = usize;

pub(crate) struct Item<'a> {
    pub kind: ItemKind,
    pub name: &'a Name,
    pub variant: Ident,
    pub attributes: Place,
    /// Each has a type.
    pub fields: &'a [Field],
    /// The type of a call's answer, unless that is `()`.
    pub reply: Option<Place>,
    /// Whether it is a call that leaving a state hands over, and does not cancel.
    pub settles: bool,
    /// Whether it goes to all machines of a script whose key it does not carry.
    pub is_broadcast: bool,
    /// Whether only a quoted name in a rule declares it.
    pub is_implied: bool,
}

#[derive(Default)]
pub(crate) struct Items<'a> {
    list: Vec<Item<'a>>,
    by_name: HashMap<(ItemKind, &'a str), ItemId>,
    variants: [Variants<'a>; 4],
    rust_names: RustNames<'a>,
}

impl ItemKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::Message => "message",
            Self::Output => "output",
            Self::Call => "call",
        }
    }

    /// Whether it is an event or a message.
    pub fn is_input(self) -> bool {
        matches!(self, Self::Event | Self::Message)
    }

    /// What a rule's Rust calls a whole input of this kind.
    pub fn current(self) -> Option<&'static str> {
        match self {
            Self::Event => Some("currentevent"),
            Self::Message => Some("currentmsg"),
            Self::Output | Self::Call => None,
        }
    }

    pub fn prefix(self) -> &'static str {
        match self {
            Self::Event => "event:",
            Self::Message => "msg:",
            Self::Output => "out:",
            Self::Call => "call:",
        }
    }
}

impl Verb {
    pub fn kind(self) -> ItemKind {
        match self {
            Self::Send(_) | Self::Reply => ItemKind::Message,
            Self::Emit => ItemKind::Output,
            Self::Raise | Self::Publish => ItemKind::Event,
        }
    }
}

impl<'a> std::ops::Index<ItemId> for Items<'a> {
    type Output = Item<'a>;

    fn index(&self, id: ItemId) -> &Item<'a> {
        &self.list[id]
    }
}

impl<'a> Items<'a> {
    pub(super) fn collect(
        source: &Source,
        scopes: &[&'a Scope],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let rust_names = check_item_options(scopes, diagnostics);
        let mut items = Self { rust_names, ..Self::default() };
        for declaration in scopes.iter().flat_map(|scope| &scope.declarations) {
            check_typed(declaration, diagnostics);
            items.declare(source, declaration, diagnostics);
        }
        for initiator in scopes.iter().flat_map(|scope| &scope.initiators) {
            items.declare(source, initiator, diagnostics);
        }
        // A quoted name declares itself.
        let mut quoted = Vec::new();
        for scope in scopes {
            scope.rules.iter().for_each(|rule| inputs_of(&rule.condition, &mut quoted));
            let initial = scope.initiators.iter().flat_map(|it| it.handler.iter().flatten());
            quoted.extend(
                scope
                    .rules
                    .iter()
                    .flat_map(|rule| &rule.actions)
                    .chain(initial)
                    .filter_map(output_of),
            );
        }
        for (kind, name) in quoted.into_iter().filter(|it| it.1.quoted && it.0 != ItemKind::Call) {
            items.add(source, kind, name, diagnostics);
        }
        for call in scopes.iter().flat_map(|scope| &scope.calls) {
            items.declare_call(source, call, diagnostics);
        }
        let mut methods = HashMap::new();
        for (_, call) in items.of_kind(ItemKind::Call) {
            let method = method_ident(call);
            if let Some(first) = methods.insert(method.to_string(), call.name) {
                let message = format!("two calls would both be the method `{method}`");
                let error = Diagnostic::error(call.name.place, message);
                diagnostics.push(error.note(first.place, "the other is here"));
            }
        }
        items
    }

    fn declare_call(
        &mut self,
        source: &Source,
        declaration: &'a Declaration<Place>,
        diagnostics: &mut Diagnostics,
    ) {
        check_typed(declaration, diagnostics);
        let (reply, name) = (declaration.handler, &declaration.name);
        let settles = declaration.has_option("settle");
        let Some(first) = self.get(ItemKind::Call, &name.text).map(|id| &self.list[id]) else {
            self.declare(source, declaration, diagnostics);
            let last = self.list.len() - 1;
            (self.list[last].reply, self.list[last].settles) = (reply, settles);
            return;
        };
        let spelling = |ty: Option<Place>| ty.map(|ty| source.excerpt(ty, usize::MAX));
        if (spelling(first.reply), first.settles) != (spelling(reply), settles)
            || !same_fields(source, first.fields, declaration.fields.as_deref().unwrap_or_default())
        {
            let message = format!("`{}` is declared twice, in different ways", name.text);
            let error = Diagnostic::error(name.place, message);
            diagnostics.push(error.note(first.name.place, "first here"));
        }
    }

    pub fn has_calls(&self) -> bool {
        // They are declared last.
        self.list.last().is_some_and(|item| item.kind == ItemKind::Call)
    }

    fn add(
        &mut self,
        source: &Source,
        kind: ItemKind,
        name: &'a Name,
        diagnostics: &mut Diagnostics,
    ) -> ItemId {
        *self.by_name.entry((kind, &name.text)).or_insert_with(|| {
            let given = self.rust_names.get(&(kind, &*name.text)).copied();
            self.list.push(Item {
                kind,
                name,
                variant: self.variants[kind as usize].add(source, name, given, diagnostics),
                attributes: Place::default(),
                fields: &[],
                reply: None,
                settles: false,
                is_broadcast: false,
                is_implied: true,
            });
            self.list.len() - 1
        })
    }

    /// A declaration without typed fields also refers to one with them, before or after it.
    fn declare<T>(
        &mut self,
        source: &Source,
        declaration: &'a Declaration<T>,
        diagnostics: &mut Diagnostics,
    ) {
        let id = self.add(source, declaration.kind, &declaration.name, diagnostics);
        let item = &mut self.list[id];
        item.is_implied = false;
        item.is_broadcast |= declaration.has_option("broadcast");
        item.attributes = source.weightier(item.attributes, declaration.attributes);
        let typed =
            declaration.fields.as_deref().filter(|fields| fields.iter().all(|it| it.ty.is_some()));
        let Some(fields) = typed.filter(|fields| !fields.is_empty()) else { return };
        if item.fields.is_empty() {
            check_fields(fields.iter().map(|field| &field.name), diagnostics);
            (item.name, item.fields) = (&declaration.name, fields);
        } else if !same_fields(source, item.fields, fields) {
            let message = format!("`{}` is declared twice, with different fields", item.name.text);
            diagnostics.push(
                Diagnostic::error(declaration.name.place, message)
                    .note(item.name.place, "first here"),
            );
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (ItemId, &Item<'a>)> {
        self.list.iter().enumerate()
    }

    pub fn of_kind(&self, kind: ItemKind) -> impl Iterator<Item = (ItemId, &Item<'a>)> {
        self.iter().filter(move |(_, item)| item.kind == kind)
    }

    pub fn get(&self, kind: ItemKind, name: &str) -> Option<ItemId> {
        self.by_name.get(&(kind, name)).copied()
    }

    pub(super) fn resolve(
        &self,
        kind: ItemKind,
        name: &Name,
        diagnostics: &mut Diagnostics,
    ) -> Option<ItemId> {
        let found = self.get(kind, &name.text);
        if found.is_none() {
            let error = Diagnostic::error(
                name.place,
                format!("there is no {} `{}`", kind.noun(), name.text),
            );
            let other_kind = self.list.iter().find(|item| item.name.text == name.text);
            let near = diagnostics
                .closest(&name.text, self.of_kind(kind).map(|(_, item)| &*item.name.text));
            let written = |kind: ItemKind| format!("`{}{}`", kind.prefix(), name.text);
            diagnostics.push(match other_kind {
                Some(item) => error.help(format!("it is declared as {}", written(item.kind))),
                None => error
                    .suggest_or(near, format!("declare it under `Events:` as {}", written(kind))),
            });
        }
        found
    }
}

fn check_typed<T>(declaration: &Declaration<T>, diagnostics: &mut Diagnostics) {
    if let Some(untyped) = declaration.fields.iter().flatten().find(|field| field.ty.is_none()) {
        diagnostics.push(needs_type(&untyped.name));
    }
}

pub(super) fn needs_type(name: &Name) -> Diagnostic {
    Diagnostic::error(name.place, "a field needs a name and a type").help("write `name: Type`")
}

pub(super) fn same_fields(source: &Source, first: &[Field], second: &[Field]) -> bool {
    let spelling = |field: &Field| {
        (field.name.text.clone(), field.ty.map(|ty| source.excerpt(ty, usize::MAX)))
    };
    first.iter().map(spelling).eq(second.iter().map(spelling))
}

pub(super) fn wrong_count(owner: &Name, fields: &[Field], given: usize) -> Diagnostic {
    let names: Vec<_> = fields.iter().map(|field| format!("`{}`", field.name.text)).collect();
    let has = match names.len() {
        0 => "no fields".to_owned(),
        1 => format!("one field, {}", names[0]),
        count => format!("{count} fields, {}", names.join(", ")),
    };
    let verb = if given == 1 { "is" } else { "are" };
    Diagnostic::error(owner.place, format!("`{}` has {has}, but {given} {verb} given", owner.text))
}

fn inputs_of<'a>(condition: &'a Condition, found: &mut Vec<(ItemKind, &'a Name)>) {
    match &condition.kind {
        ConditionKind::Any(all) | ConditionKind::All(all) => {
            all.iter().for_each(|it| inputs_of(it, found))
        }
        ConditionKind::Not(inner) => inputs_of(inner, found),
        ConditionKind::Input(input) => found.push((input.kind, &input.name)),
        ConditionKind::Timer(..)
        | ConditionKind::Done(_)
        | ConditionKind::Finished(_)
        | ConditionKind::Code(_) => {}
    }
}

fn output_of(action: &Action) -> Option<(ItemKind, &Name)> {
    match &action.kind {
        ActionKind::Output(verb, Payload::Named(item)) => Some((verb.kind(), &item.name)),
        _ => None,
    }
}
