//! From tokens to a syntax tree, with every syntax error.

mod errors;
#[cfg(not(fsm_derive_parser))]
#[rustfmt::skip]
#[allow(bindings_with_variant_name, dead_code)]
mod generated;
#[cfg(fsm_derive_parser)]
#[allow(bindings_with_variant_name, dead_code)]
mod generated {
    #[derive(pest_derive::Parser)]
    #[grammar = "syntax/script.pest"]
    pub struct Grammar;
}
mod hints;
mod items;
mod pattern;
mod rules;
mod section;
mod shape;
mod text;
pub(crate) mod tree;

use std::cell::OnceCell;
use std::collections::HashSet;

use pest::Parser as _;

use self::generated::{Grammar, Rule};
pub(crate) use self::hints::INSTEAD_OF_ELSE;
pub(crate) use self::pattern::{Binder, Form, Pattern, Patterns};
pub(crate) use self::section::Section;
pub(crate) use self::shape::Shape;
use self::text::Text;
use self::tree::{Heading, Name, Scope};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Place, Source, composed};

type Pair<'i> = pest::iterators::Pair<'i, Rule>;

/// One file or macro call.
#[derive(Debug, Default)]
pub(crate) struct Unit {
    /// What comes before the first `Script:`, with the `Protocol:` header if there is one.
    pub preamble: Scope,
    pub scripts: Vec<Scope>,
    /// Each run of attributes outside its Rust, whatever it stands before.
    pub attributes: Vec<Place>,
    /// Something other than a rule did not parse, so names may be missing.
    pub damaged: bool,
}

impl Unit {
    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        std::iter::once(&self.preamble).chain(&self.scripts)
    }

    fn current(&mut self) -> &mut Scope {
        self.scripts.last_mut().unwrap_or(&mut self.preamble)
    }
}

/// Parses the tokens of `place`. In a `root` unit without `Protocol:`, `Script:` need not be first.
pub(crate) fn parse(
    source: &Source,
    place: Place,
    root: bool,
    diagnostics: &mut Diagnostics,
) -> Unit {
    let damaged = Unit { damaged: true, ..Unit::default() };
    let text = match Text::new(source, place) {
        Ok(text) => text,
        Err(error) => {
            diagnostics.push(error);
            return damaged;
        }
    };
    let Ok(pairs) = Grammar::parse(Rule::source, &text.text) else {
        diagnostics.error(Place::token(place.start), "this script cannot be parsed");
        return damaged;
    };
    let (text, end, functions) = (&text, place.end, OnceCell::new());
    let attributes = text.unattached.clone();
    let mut parser =
        Parser { source, text, end, functions, attributes, diagnostics, damaged: false };
    let mut unit = Unit::default();
    for pair in pairs {
        match pair.as_rule() {
            Rule::section => parser.section(pair, root, &mut unit),
            Rule::stray => parser.explain(&pair, Rule::section),
            _ => {}
        }
    }
    unit.damaged = parser.damaged;
    unit.attributes = parser.attributes;
    unit
}

struct Parser<'a> {
    source: &'a Source,
    text: &'a Text,
    end: usize,
    /// The name of every `fn` read so far.
    functions: OnceCell<HashSet<&'a str>>,
    attributes: Vec<Place>,
    diagnostics: &'a mut Diagnostics,
    damaged: bool,
}

impl Parser<'_> {
    fn place(&self, pair: &Pair<'_>) -> Place {
        let span = pair.as_span();
        let start = self.text.token_at(span.start());
        Place { start, end: self.text.end_at(self.source, span.end()).max(start) }
    }

    fn name(&mut self, pair: &Pair<'_>) -> Name {
        let place = self.place(pair);
        if pair.as_str() != "\" " {
            let mut text = String::new();
            for index in place.indices() {
                text += self.source.unraw(index);
            }
            return Name { text, place, quoted: false };
        }
        let text = self.source.string(place.start).unwrap_or_else(|| {
            self.diagnostics.error(place, "expected a plain string");
            String::new()
        });
        Name { text: composed(&text), place, quoted: true }
    }

    fn section(&mut self, pair: Pair<'_>, root: bool, unit: &mut Unit) {
        let start = self.place(&pair).start;
        let mut parts = pair.into_inner().peekable();
        let attributes = parts.next_if(|part| part.as_rule() == Rule::attributes);
        let place = Place::token(attributes.as_ref().map_or(start, |it| self.place(it).end));
        let attributes = attributes.map_or(Place { start, end: start }, |it| self.attributes(&it));
        let Some(section) = Section::named(self.source.word(place.start)) else { return };

        let joins_preamble = root && unit.scripts.is_empty() && unit.preamble.header.is_none();
        match section {
            Section::Script if joins_preamble => {
                unit.scripts.push(std::mem::take(&mut unit.preamble))
            }
            Section::Script => unit.scripts.push(Scope::default()),
            Section::Protocol if !unit.scripts.is_empty() || unit.preamble.header.is_some() => {
                self.damaged = true;
                return self
                    .diagnostics
                    .error(place, "`Protocol:` stands once, before every `Script:`");
            }
            _ => {}
        }
        let scope = unit.current();
        self.check_heading(scope, section, place);
        for part in parts {
            self.section_part(part, section, attributes, scope);
        }
        scope.headings.push(Heading { section, place });
    }

    fn check_heading(&mut self, scope: &Scope, section: Section, place: Place) {
        if let Some(functions) =
            scope.headings.last().filter(|last| last.section == Section::Functions)
        {
            let error = Diagnostic::error(place, format!("`{section}` cannot follow `Functions:`"));
            self.diagnostics
                .push(error.note(functions.place, "this must be the last section of its script"));
        } else if section.is_single()
            && let Some(first) = scope.headings.iter().find(|earlier| earlier.section == section)
        {
            let error = Diagnostic::error(place, format!("`{section}` is given twice"));
            self.diagnostics.push(error.note(first.place, "first here"));
        }
    }

    fn section_part(
        &mut self,
        part: Pair<'_>,
        section: Section,
        attributes: Place,
        scope: &mut Scope,
    ) {
        let first_inside =
            |parser: &Self| part.clone().into_inner().next().map(|it| parser.place(&it));
        match part.as_rule() {
            Rule::rule => scope.rules.extend(self.rule(part)),
            Rule::header => scope.header = self.header(part, attributes),
            Rule::states => scope.states.extend(self.states(part)),
            Rule::start_state => {
                scope.start = part.into_inner().next().and_then(|it| self.destination(it))
            }
            Rule::names => self.names(part, section, scope),
            Rule::variable => match section {
                Section::Variables => scope.variables.extend(self.variable(part)),
                Section::Parameters => scope.parameters.extend(self.variable(part)),
                _ => scope.shared.extend(self.variable(part)),
            },
            Rule::declaration => scope.declarations.extend(self.declaration(part, Self::condition)),
            Rule::call_declaration => scope.calls.extend(self.call_declaration(part)),
            Rule::initiator => scope.initiators.extend(self.declaration(part, Self::actions)),
            Rule::function => scope.functions.push(self.place(&part)),
            Rule::derives => scope.derives.extend(self.derives(part)),
            Rule::removals => self.removals(part, scope),
            Rule::shared_type => scope.shared_type = first_inside(self),
            Rule::visibility => scope.visibility = first_inside(self),
            Rule::error_type => scope.error_type = first_inside(self),
            Rule::capacity => scope.capacity = Some(self.capacity(part)),
            _ => self.junk(&part, section, scope),
        }
    }

    fn names(&mut self, pair: Pair<'_>, section: Section, scope: &mut Scope) {
        let names = pair.into_inner().filter(|it| it.as_rule() == Rule::name);
        let mut names: Vec<Name> = names.map(|it| self.name(&it)).collect();
        match section {
            Section::FinalStates => scope.finals.append(&mut names),
            Section::InheritsFrom => scope.parents.append(&mut names),
            Section::Include => scope.includes.append(&mut names),
            Section::Allow => scope.allowed.append(&mut names),
            _ => {
                if let Some(second) = names.get(1) {
                    self.diagnostics
                        .error(second.place, format!("`{section}` takes only one value"));
                }
                let field =
                    if section == Section::Key { &mut scope.key } else { &mut scope.policy };
                *field = names.into_iter().next();
            }
        }
    }
}
