//! What a rule asks of one input: which item, with which values, under which names.

use super::ItemId;
use super::items::{Items, wrong_count};
use super::names::check_fields;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::Place;
use crate::syntax::tree::{Field, Input, ItemKind, Name};
use crate::syntax::{Pattern, Patterns, Shape};

#[derive(Clone)]
pub(crate) struct InputUse<'a> {
    /// A call's kind stands for its answer.
    pub kind: ItemKind,
    /// `None` for `_`.
    pub item: Option<ItemId>,
    pub look: bool,
    /// Its name and its patterns.
    pub written: Place,
    /// Every name that it binds, inside `patterns` too.
    pub bindings: Vec<Binding<'a>>,
    /// The names that an earlier input of its join binds, to values that must be equal.
    pub repeats: Vec<Binding<'a>>,
    /// The fields that have more than a name or `_`.
    pub patterns: Vec<(&'a Name, &'a Pattern)>,
}

/// A name that a rule gives to a field, or to a part of one.
#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    /// For an answer, the name of the call.
    pub field: &'a Name,
    pub name: &'a Name,
    pub mutable: bool,
}

impl<'a> InputUse<'a> {
    pub(super) fn new(kind: ItemKind, item: Option<ItemId>, written: Place) -> Self {
        let (bindings, repeats, patterns) = Default::default();
        Self { kind, item, look: false, written, bindings, repeats, patterns }
    }

    pub(super) fn resolve(
        input: &'a Input,
        items: &Items<'a>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let Input { kind, look, name, patterns } = input;
        let end = patterns.as_ref().map_or(name.place.end, |it| it.place.end);
        let mut this = Self { look: *look, ..Self::new(*kind, None, Place { end, ..name.place }) };
        if name.text == "_" && !name.quoted {
            let error = match patterns {
                Some(patterns) => Diagnostic::error(patterns.place, "`_` has no fields to match"),
                None if items.of_kind(*kind).next().is_some() => return Some(this),
                None => Diagnostic::error(name.place, format!("no {} is declared", kind.noun())),
            };
            diagnostics.push(error);
            return None;
        }
        let id = items.resolve(*kind, name, diagnostics)?;
        this.item = Some(id);
        let (item, Some(patterns)) = (&items[id], patterns) else { return Some(this) };
        let (fields, paired) = match (kind, patterns.by_name) {
            (ItemKind::Call, _) => (&[][..], of_answer(item.name, patterns)),
            (_, true) => (&[][..], by_name(name, item.fields, patterns, diagnostics)),
            (_, false) => (item.fields, by_position(name, item.fields, &patterns.fields)),
        };
        for (field, pattern) in paired.map_err(|error| diagnostics.push(error)).ok()? {
            this.add(field, pattern, fields, diagnostics);
        }
        check_fields(this.bindings.iter().map(|binding| binding.name), diagnostics);
        Some(this)
    }

    /// `neighbours` are the fields whose names would mislead in this position.
    fn add(
        &mut self,
        field: &'a Name,
        pattern: &'a Pattern,
        neighbours: &[Field],
        diagnostics: &mut Diagnostics,
    ) {
        let own_name = pattern.lone_path.as_ref().filter(|it| it.text == field.text);
        if let Some(name) = own_name.filter(|_| !neighbours.is_empty()) {
            return self.bindings.push(Binding { field, name, mutable: false });
        }
        let first = self.bindings.len();
        for binder in &pattern.binders {
            let binding = Binding { field, name: &binder.name, mutable: binder.mutable };
            check_binding(binding, pattern.as_name().map_or(&[], |_| neighbours), diagnostics);
            // Each side of a `|` binds the same names.
            if self.bindings[first..].iter().all(|it| it.name.text != binder.name.text) {
                self.bindings.push(binding);
            }
        }
        if pattern.place.is_empty() {
            diagnostics.error(Place::token(pattern.place.start), "expected a pattern before this");
        } else if pattern.as_name().is_none()
            && (pattern.shape != Shape::Whole || !pattern.binders.is_empty())
        {
            self.patterns.push((field, pattern));
        }
    }

    /// Whether it may take or look at `item`.
    pub fn accepts(&self, item: ItemId, items: &Items<'_>) -> bool {
        self.item.map_or(items[item].kind == self.kind, |it| it == item)
    }

    /// The items that it accepts.
    pub fn accepted(&self, items: &Items<'_>) -> Vec<ItemId> {
        self.item.map_or_else(|| items.of_kind(self.kind).map(|it| it.0).collect(), |it| vec![it])
    }

    /// Whether its patterns surely match whatever the item holds.
    pub fn is_total(&self) -> bool {
        self.patterns.iter().all(|(_, pattern)| pattern.shape.is_total())
    }

    /// Whether its patterns surely match whatever those of `other`, for the same item, do.
    pub fn covers(&self, other: &Self) -> bool {
        self.patterns.iter().all(|(field, pattern)| {
            let other = other.patterns.iter().find(|(other, _)| other.text == field.text);
            pattern.shape.covers(other.map_or(&Shape::Whole, |(_, other)| &other.shape))
        })
    }
}

type Paired<'a> = Result<Vec<(&'a Name, &'a Pattern)>, Diagnostic>;

fn is_rest(pattern: &Pattern) -> bool {
    pattern.shape == Shape::Rest && pattern.binders.is_empty() && pattern.field.is_none()
}

fn of_answer<'a>(call: &'a Name, patterns: &'a Patterns) -> Paired<'a> {
    match &patterns.fields[..] {
        [only] if is_rest(only) => Ok(Vec::new()),
        [only] if !patterns.by_name => Ok(vec![(call, only)]),
        _ => {
            Err(Diagnostic::error(patterns.place, "an answer is one value, and takes one pattern")
                .help(format!("write, for example, `{}(Ok(value))`", call.text)))
        }
    }
}

fn by_position<'a>(owner: &Name, fields: &'a [Field], written: &'a [Pattern]) -> Paired<'a> {
    let rest = written.iter().position(is_rest);
    let (before, after) =
        rest.map_or((written, &[][..]), |it| (&written[..it], &written[it + 1..]));
    if let Some(second) = after.iter().find(|it| is_rest(it)) {
        return Err(Diagnostic::error(second.place, "`..` can stand only once"));
    }
    check_count(owner, fields, before.len() + after.len(), rest.is_some())?;
    let names = || fields.iter().map(|field| &field.name);
    Ok(names().zip(before).chain(names().skip(fields.len() - after.len()).zip(after)).collect())
}

fn by_name<'a>(
    owner: &Name,
    fields: &'a [Field],
    patterns: &'a Patterns,
    diagnostics: &Diagnostics,
) -> Paired<'a> {
    let names = || fields.iter().map(|field| &field.name);
    let mut paired: Vec<(&Name, _)> = Vec::new();
    for pattern in patterns.fields.iter().filter(|it| !is_rest(it)) {
        let Some(Name { text, place, .. }) = &pattern.field else {
            let place = Place::token(pattern.place.start);
            return Err(Diagnostic::error(place, "expected `field`, `field: pattern` or `..`"));
        };
        let Some(field) = names().find(|name| name.text == *text) else {
            let error =
                Diagnostic::error(*place, format!("`{}` has no field `{text}`", owner.text));
            return Err(error.suggest(diagnostics.closest(text, names().map(|it| &*it.text))));
        };
        if paired.iter().any(|(earlier, _)| earlier.text == *text) {
            return Err(Diagnostic::error(*place, format!("`{text}` is given twice")));
        }
        paired.push((field, pattern));
    }
    check_count(owner, fields, paired.len(), patterns.fields.iter().any(is_rest))?;
    Ok(paired)
}

fn check_count(
    owner: &Name,
    fields: &[Field],
    given: usize,
    has_rest: bool,
) -> Result<(), Diagnostic> {
    if given > fields.len() {
        Err(wrong_count(owner, fields, given))
    } else if given < fields.len() && !has_rest {
        Err(wrong_count(owner, fields, given).help("`_` skips a field, and `..` the rest"))
    } else {
        Ok(())
    }
}

fn check_binding(binding: Binding<'_>, neighbours: &[Field], diagnostics: &mut Diagnostics) {
    let (Name { text, place, .. }, field) = (binding.name, &binding.field.text);
    if text == "cx" {
        diagnostics.error(*place, "`cx` is the context; give this field another name here");
    } else if text != field && neighbours.iter().any(|other| other.name.text == *text) {
        let message = format!("this position holds the field `{field}`, not `{text}`");
        diagnostics.push(Diagnostic::error(*place, message).help("names bind by position"));
    }
}

/// Pairs plain names with the fields of `owner`, where there are no patterns: for a state's data,
/// a filter or an initiator.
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
    if let Err(error) = check_count(owner, fields, names.len(), has_rest) {
        diagnostics.push(error);
        return Vec::new();
    }
    let mut bindings = Vec::new();
    for (written, field) in names.iter().zip(fields).filter(|(it, _)| it.name.text != "_") {
        let (Name { text, place, .. }, field) = (&written.name, &field.name);
        // Rust would compare with these, so binding them would let everything through unnoticed.
        let is_value = matches!(text.as_str(), "true" | "false")
            || (text.starts_with(char::is_uppercase) && *text != field.text);
        if is_value {
            let field = &field.text;
            let message = format!("this names fields, and cannot compare one with `{text}`");
            let help =
                format!("write `{field}`, and test it with `{{ matches!(*{field}, {text}) }}`");
            diagnostics.push(Diagnostic::error(*place, message).help(help));
            continue;
        }
        let binding = Binding { field, name: &written.name, mutable: written.mutable };
        check_binding(binding, fields, diagnostics);
        bindings.push(binding);
    }
    check_fields(bindings.iter().map(|binding| binding.name), diagnostics);
    bindings
}
