//! The events, messages and outputs of a protocol.

use std::collections::HashMap;

use proc_macro2::Ident;

use super::Binding;
use super::names::{Variants, check_fields};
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
}

#[derive(Default)]
pub(crate) struct Items<'a> {
    list: Vec<Item<'a>>,
    by_name: HashMap<(ItemKind, &'a str), ItemId>,
    variants: [Variants<'a>; 3],
}

impl ItemKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::Message => "message",
            Self::Output => "output",
        }
    }

    /// What a rule's Rust calls a whole input of this kind.
    pub fn current(self) -> &'static str {
        if self == Self::Event { "currentevent" } else { "currentmsg" }
    }

    pub fn prefix(self) -> &'static str {
        match self {
            Self::Event => "event:",
            Self::Message => "msg:",
            Self::Output => "out:",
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
        let mut items = Self::default();
        for declaration in scopes.iter().flat_map(|scope| &scope.declarations) {
            let untyped = declaration.fields.iter().flatten().find(|field| field.ty.is_none());
            if let Some(Field { name, .. }) = untyped {
                diagnostics.push(needs_type(name));
            }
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
        for (kind, name) in quoted.into_iter().filter(|(_, name)| name.quoted) {
            items.add(source, kind, name, diagnostics);
        }
        items
    }

    fn add(
        &mut self,
        source: &Source,
        kind: ItemKind,
        name: &'a Name,
        diagnostics: &mut Diagnostics,
    ) -> ItemId {
        *self.by_name.entry((kind, &name.text)).or_insert_with(|| {
            let variant = self.variants[kind as usize].add(source, name, diagnostics);
            self.list.push(Item { kind, name, variant, attributes: Place::default(), fields: &[] });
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
        if item.attributes.is_empty() {
            item.attributes = declaration.attributes;
        }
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

pub(super) fn needs_type(name: &Name) -> Diagnostic {
    Diagnostic::error(name.place, "a field needs a name and a type").help("write `name: Type`")
}

pub(super) fn same_fields(source: &Source, first: &[Field], second: &[Field]) -> bool {
    let spelling = |field: &Field| {
        (field.name.text.clone(), field.ty.map(|ty| source.excerpt(ty, usize::MAX)))
    };
    first.iter().map(spelling).eq(second.iter().map(spelling))
}

/// Pairs the names that a rule writes with the fields of `owner`, by position.
pub(super) fn bind<'a>(
    owner: &Name,
    fields: &'a [Field],
    written: Option<&'a [Field]>,
    diagnostics: &mut Diagnostics,
) -> Vec<Binding<'a>> {
    let Some(written) = written else { return Vec::new() };
    let (names, has_rest) = match written.split_last() {
        Some((last, others)) if last.name.text == ".." => (others, true),
        _ => (written, false),
    };
    if names.len() > fields.len() || (names.len() < fields.len() && !has_rest) {
        let error = wrong_count(owner, fields, names.len());
        let is_short = names.len() < fields.len();
        diagnostics.push(if is_short {
            error.help("`_` skips a field, and `..` the rest")
        } else {
            error
        });
        return Vec::new();
    }
    let mut bindings = Vec::new();
    for (binding, field) in names.iter().zip(fields).filter(|(binding, _)| binding.name.text != "_")
    {
        let Name { text, place, .. } = &binding.name;
        // Rust would compare with these, so binding them would let everything through unnoticed.
        let is_value = matches!(text.as_str(), "true" | "false")
            || (text.starts_with(char::is_uppercase) && *text != field.name.text);
        if is_value {
            let field = &field.name.text;
            let message = format!("a rule names fields, and cannot compare one with `{text}` here");
            let help = format!("write `{field}`, and add `AND {{ matches!(*{field}, {text}) }}`");
            diagnostics.push(Diagnostic::error(*place, message).help(help));
            continue;
        } else if text == "cx" {
            diagnostics.error(*place, "`cx` is the context; give this field another name here");
        } else if *text != field.name.text && fields.iter().any(|other| other.name.text == *text) {
            let message =
                format!("this position holds the field `{}`, not `{text}`", field.name.text);
            diagnostics.push(Diagnostic::error(*place, message).help("names bind by position"));
        }
        bindings.push(Binding {
            field: &field.name,
            name: &binding.name,
            mutable: binding.mutable,
        });
    }
    check_fields(bindings.iter().map(|binding| binding.name), diagnostics);
    bindings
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
        ConditionKind::Input { kind, name, .. } => found.push((*kind, name)),
        ConditionKind::Timer(..) | ConditionKind::Code(_) => {}
    }
}

fn output_of(action: &Action) -> Option<(ItemKind, &Name)> {
    match &action.kind {
        ActionKind::Output(verb, Payload::Named(item)) => Some((verb.kind(), &item.name)),
        _ => None,
    }
}
