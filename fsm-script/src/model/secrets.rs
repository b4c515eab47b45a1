//! `#[secret]`. It marks a name, so a value stays hidden as it passes from an event's field to a
//! parameter and on to a call.

use std::collections::BTreeSet;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Place, Source};
use crate::syntax::tree::{Declaration, Field, Name, Scope, State};

pub(crate) const SECRET: &[&str] = &["secret"];

#[derive(Default)]
pub(crate) struct Secrets<'a> {
    fields: BTreeSet<&'a str>,
    answers: BTreeSet<&'a str>,
    /// The names under which those fields, and those calls, are or were saved.
    pub saved_fields: BTreeSet<String>,
    pub saved_answers: BTreeSet<String>,
}

/// Something with attributes.
type Marked<'a> = (&'a Name, Place);

impl<'a> Secrets<'a> {
    pub(super) fn collect(
        source: &Source,
        scopes: &[&'a Scope],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut places = Places::default();
        scopes.iter().for_each(|scope| places.add_scope(scope));
        let marks = |attributes| source.attributes_named(attributes, SECRET);
        for mark in places.others.iter().flat_map(|&it| marks(it)) {
            let error = Diagnostic::error(source.attribute_name(mark), "this cannot be secret");
            diagnostics.push(error.help("mark a field or a variable, or a call for its answer"));
        }
        let marked = |all: &[Marked<'a>]| -> BTreeSet<_> {
            let marked = all.iter().filter(|it| marks(it.1).next().is_some());
            marked.map(|it| &*it.0.text).collect()
        };
        let (fields, answers) = (marked(&places.fields), marked(&places.calls));
        for key in scopes.iter().flat_map(|it| &it.key).filter(|it| fields.contains(&*it.text)) {
            let message = format!("`{}` is secret, and so cannot be a key", key.text);
            let error = Diagnostic::error(key.place, message);
            diagnostics.push(error.help("logs and history name a machine by its key"));
        }
        let saved_fields = saved_names(source, &places.fields, &fields, diagnostics);
        let saved_answers = saved_names(source, &places.calls, &answers, diagnostics);
        Self { fields, answers, saved_fields, saved_answers }
    }

    pub fn hides(&self, field: &Name) -> bool {
        self.fields.contains(&*field.text)
    }

    pub fn hides_answer(&self, call: &Name) -> bool {
        self.answers.contains(&*call.text)
    }
}

fn saved_names(
    source: &Source,
    all: &[Marked<'_>],
    secret: &BTreeSet<&str>,
    diagnostics: &mut Diagnostics,
) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (name, attributes) in all.iter().filter(|it| secret.contains(&*it.0.text)) {
        names.insert(name.text.clone());
        let serde = source.attributes_named(*attributes, &["serde"]);
        for option in serde.flat_map(|it| source.attribute_options(it)) {
            match source.word(option.start) {
                "rename" | "alias" => {
                    names.extend(option.indices().filter_map(|it| source.string(it)))
                }
                word @ ("flatten" | "untagged") => diagnostics.error(
                    option,
                    format!(
                        "`{}` is secret, and `{word}` would save it without its name",
                        name.text
                    ),
                ),
                _ => {}
            }
        }
    }
    names
}

/// Wherever the mark may be written.
#[derive(Default)]
struct Places<'a> {
    fields: Vec<Marked<'a>>,
    calls: Vec<Marked<'a>>,
    others: Vec<Place>,
}

impl<'a> Places<'a> {
    fn add_scope(&mut self, scope: &'a Scope) {
        let variables = scope.parameters.iter().chain(&scope.variables).chain(&scope.shared);
        self.fields.extend(variables.map(|it| (&it.name, it.attributes)));
        self.add_fields(scope.removed.iter().chain(&scope.removed_shared));
        self.others.extend(scope.header.iter().map(|it| it.attributes));
        self.add_items(&scope.declarations);
        self.add_items(&scope.initiators);
        self.calls.extend(scope.calls.iter().map(|it| (&it.name, it.attributes)));
        self.add_fields(scope.calls.iter().flat_map(|it| it.fields.iter().flatten()));
        self.add_states(&scope.states);
    }

    fn add_fields(&mut self, fields: impl Iterator<Item = &'a Field>) {
        self.fields.extend(fields.map(|it| (&it.name, it.attributes)));
    }

    fn add_items<T>(&mut self, items: &'a [Declaration<T>]) {
        self.others.extend(items.iter().map(|it| it.attributes));
        self.add_fields(items.iter().flat_map(|it| it.fields.iter().flatten()));
    }

    fn add_states(&mut self, states: &'a [State]) {
        for state in states {
            self.others.push(state.attributes);
            self.add_fields(state.fields.iter());
            self.add_states(&state.children);
        }
    }
}
