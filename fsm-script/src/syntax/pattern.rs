//! Rust patterns, read just far enough to know what they bind and what they surely match.
//!
//! Whether one is well formed, and fits its type, is left to rustc.

use super::shape::Shape;
use super::tree::Name;
use crate::source::{Kind, Place, Source};

/// What follows the name of an input: `(a, 27)` or `{ code, .. }`.
#[derive(Debug)]
pub(crate) struct Patterns {
    /// With the brackets.
    pub place: Place,
    pub by_name: bool,
    pub fields: Vec<Pattern>,
}

/// The pattern for one field, or `..`.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub place: Place,
    /// The field, if it is given by name.
    pub field: Option<Name>,
    pub shape: Shape,
    pub binders: Vec<Binder>,
    /// The lone capitalised names, which Rust would bind if they were misspelt.
    pub paths: Vec<usize>,
    /// That name, if it is the whole pattern.
    pub lone_path: Option<Name>,
    /// Each `&` and `&mut`.
    pub references: Vec<Place>,
}

/// A name that a pattern binds.
#[derive(Debug)]
pub(crate) struct Binder {
    pub name: Name,
    /// With any `ref`, `mut` and `@`.
    pub place: Place,
    pub mutable: bool,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Alone,
    /// `name @ pattern`.
    Before,
    /// It names a struct's field as well.
    Shorthand,
}

impl Patterns {
    pub(super) fn read(source: &Source, place: Place) -> Self {
        let by_name = source.word(place.start) == "{";
        let fields = list(source, place).into_iter().map(|mut place| {
            let mut field = None;
            if by_name {
                (field, place) = named_part(source, place);
            } else if let Some(colon) = colon_in(source, place) {
                // A name may repeat its field's type.
                place.end = colon;
            }
            Pattern::read(source, place, field)
        });
        Self { place, by_name, fields: fields.collect() }
    }
}

impl Pattern {
    fn read(source: &Source, place: Place, field: Option<Name>) -> Self {
        let (binders, paths, lone_path, references) = Default::default();
        let is_shorthand = field.as_ref().is_some_and(|it| it.place.end == place.end);
        let mut this =
            Self { place, field, shape: Shape::Whole, binders, paths, lone_path, references };
        if is_shorthand {
            this.bind(source, place, Form::Alone);
        } else {
            this.shape = this.alternatives(source, place);
        }
        if this.paths.first().is_some_and(|&path| Place::token(path) == place) {
            this.lone_path = Some(name_at(source, place.start));
        }
        this
    }

    /// The name, if that is all there is to it.
    pub fn as_name(&self) -> Option<&Binder> {
        let is_plain = |it: &Binder| it.place.indices().len() == 1 + usize::from(it.mutable);
        self.binders.first().filter(|it| it.place == self.place && is_plain(it))
    }

    fn alternatives(&mut self, source: &Source, place: Place) -> Shape {
        let parts = split(source, place, "|").into_iter().filter(|it| !it.is_empty());
        let mut shapes: Vec<_> = parts.map(|part| self.alternative(source, part)).collect();
        if shapes.len() == 1 { shapes.swap_remove(0) } else { Shape::Either(shapes) }
    }

    fn alternative(&mut self, source: &Source, mut place: Place) -> Shape {
        while !place.is_empty() {
            let start = place.start;
            let is_modifier = |&index: &usize| matches!(source.word(index), "ref" | "mut");
            let name = place.indices().find(|it| !is_modifier(it)).unwrap_or(place.end - 1);
            if source.word(start) == "&" {
                place.start = (start + 1..=start + 2)
                    .find(|&it| it >= place.end || source.word(it) != "mut")
                    .unwrap_or(start + 1);
                self.references.push(Place { start, end: place.start });
            } else if name + 1 < place.end && source.word(name + 1) == "@" {
                place.start = name + 2;
                self.bind(source, Place { start, end: place.start }, Form::Before);
            } else if name + 1 == place.end && (name > start || is_binding(source, name)) {
                self.bind(source, place, Form::Alone);
                return Shape::Whole;
            } else {
                break;
            }
        }
        match source.outermost(place).last() {
            Some(open) if source.after(open) > open + 1 && source.word(open - 1) != "!" => {
                self.group(source, Place { end: open, ..place }, Place { start: open, ..place })
            }
            _ => {
                let is_path = |index| source.word(index).starts_with(char::is_uppercase);
                let is_lone_path = place.indices().len() == 1 && is_path(place.start);
                self.paths.extend(is_lone_path.then_some(place.start));
                Shape::of_value(&place.indices().map(|it| source.word(it)).collect::<String>())
            }
        }
    }

    /// A tuple, a slice, a struct or a variant.
    fn group(&mut self, source: &Source, path: Place, group: Place) -> Shape {
        let (name, parts) = (source.excerpt(path, usize::MAX), list(source, group));
        let bracket = source.word(group.start);
        if bracket == "{" {
            let fields = parts.into_iter().filter_map(|part| {
                let (field, pattern) = named_part(source, part);
                if field.as_ref()?.place.end == pattern.end {
                    self.bind(source, pattern, Form::Shorthand);
                    return None;
                }
                Some((field?.text, self.alternatives(source, pattern)))
            });
            return Shape::Parts { name: name + "{}", parts: fields.collect() };
        }
        let mut shapes: Vec<_> = parts.iter().map(|&it| self.alternatives(source, it)).collect();
        let is_parenthesised = bracket == "(" && path.is_empty() && parts == [group.inside()];
        match shapes.pop_if(|it| is_parenthesised && *it != Shape::Rest) {
            Some(inner) => inner,
            None => Shape::by_position(name, bracket == "[", shapes),
        }
    }

    fn bind(&mut self, source: &Source, place: Place, form: Form) {
        let name = name_at(source, place.end - if form == Form::Before { 2 } else { 1 });
        let mutable = source.word(place.start) == "mut";
        if source[name.place.start].kind == Kind::Ident {
            self.binders.push(Binder { name, place, mutable, form });
        }
    }
}

fn is_binding(source: &Source, index: usize) -> bool {
    source[index].kind == Kind::Ident
        && !matches!(source.word(index), "_" | "true" | "false")
        && !source.unraw(index).starts_with(char::is_uppercase)
}

fn name_at(source: &Source, index: usize) -> Name {
    Name { text: source.unraw(index).to_owned(), place: Place::token(index), quoted: false }
}

/// The field and the pattern of `field: pattern`, or of a shorthand such as `mut field`.
fn named_part(source: &Source, place: Place) -> (Option<Name>, Place) {
    let is_name = |index: usize| source[index].kind == Kind::Ident;
    match colon_in(source, place) {
        Some(colon) => (Some(name_at(source, colon - 1)), Place { start: colon + 1, ..place }),
        None if !place.is_empty() && place.indices().all(is_name) => {
            (Some(name_at(source, place.end - 1)), place)
        }
        None => (None, place),
    }
}

/// The `:` after a first name.
fn colon_in(source: &Source, place: Place) -> Option<usize> {
    let colon = place.start + 1 + usize::from(source.word(place.start) == "mut");
    let is_path =
        source.word(colon + 1) == ":" && source[colon].kind == Kind::Punct { joint: true };
    (colon < place.end && source.word(colon) == ":" && !is_path).then_some(colon)
}

/// What stands between the commas of a group, without attributes.
fn list(source: &Source, group: Place) -> Vec<Place> {
    let mut parts = split(source, group.inside(), ",");
    parts.pop_if(|last| last.is_empty());
    for part in &mut parts {
        let is_attribute = |&index: &usize| {
            source[index].kind == Kind::Doc
                || source.word(index) == "#"
                || source.word(index - 1) == "#"
        };
        part.start = source.outermost(*part).find(|it| !is_attribute(it)).unwrap_or(part.end);
    }
    parts
}

/// The parts of `place` between each `mark` that is in no brackets, angled or other.
fn split(source: &Source, place: Place, mark: &str) -> Vec<Place> {
    let (mut parts, mut start, mut angles) = (Vec::new(), place.start, 0_usize);
    for index in source.outermost(place) {
        match source.word(index) {
            "<" => angles += 1,
            ">" if source.word(index - 1) != "-" => angles = angles.saturating_sub(1),
            word if word == mark && angles == 0 => {
                parts.push(Place { start, end: index });
                start = index + 1;
            }
            _ => {}
        }
    }
    parts.push(Place { start, ..place });
    parts
}
