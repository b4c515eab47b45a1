//! Headers, states, variables and declarations.

use super::tree::{
    Capacity, Declaration, Field, Header, ItemKind, Name, Scope, Setting, State, Variable,
};
use super::{Pair, Parser, Rule, Section};
use crate::diagnostic::Diagnostic;
use crate::source::Place;

impl Parser<'_> {
    /// Refuses `cfg`, which would leave out a declaration but not the code generated for it.
    pub(super) fn attributes(&mut self, pair: &Pair<'_>) -> Place {
        let (source, place) = (self.source, self.place(pair));
        let is_cfg = |&open: &usize| source.word(open) == "[" && source.word(open + 1) == "cfg";
        let Some(open) = source.outermost(place).find(is_cfg) else {
            self.attributes.push(place);
            return place;
        };
        let error = Diagnostic::error(Place::token(open + 1), "`cfg` cannot remove this");
        self.diagnostics.push(error.help(
            "it works on a function and on the whole macro call; a condition can use `cfg!`",
        ));
        Place { end: place.start, ..place }
    }

    pub(super) fn derives(&mut self, pair: Pair<'_>) -> Vec<Place> {
        let mut derives = Vec::new();
        for derive in pair.into_inner().filter(|it| it.as_rule() == Rule::derive) {
            let place = self.place(&derive);
            if self.source.word(place.end - 1) == "Default" {
                let error = Diagnostic::error(place, "`Default` cannot be derived");
                self.diagnostics.push(error.help("a machine needs a context to start: use `new`"));
            } else {
                derives.push(place);
            }
        }
        derives
    }

    pub(super) fn header(&mut self, pair: Pair<'_>, attributes: Place) -> Option<Header> {
        let mut parts = pair.into_inner();
        let name = self.name(&parts.next()?);
        let mut header =
            Header { attributes, name, generics: Place::default(), where_clause: Place::default() };
        for part in parts {
            match part.as_rule() {
                Rule::generics => header.generics = self.place(&part),
                Rule::where_clause => header.where_clause = self.place(&part),
                _ => {}
            }
        }
        Some(header)
    }

    /// The states directly inside `pair`.
    pub(super) fn states(&mut self, pair: Pair<'_>) -> Vec<State> {
        let states = pair.into_inner().filter(|it| it.as_rule() == Rule::state);
        states.filter_map(|state| self.state(state)).collect()
    }

    fn state(&mut self, pair: Pair<'_>) -> Option<State> {
        let (mut attributes, mut name) = (Place::default(), None);
        let (mut fields, mut options, mut children) = (Vec::new(), Vec::new(), Vec::new());
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::attributes => attributes = self.attributes(&part),
                Rule::name => name = Some(self.name(&part)),
                Rule::fields => fields = self.fields(part),
                Rule::options => options = self.options(part),
                Rule::state => children.extend(self.state(part)),
                _ => {}
            }
        }
        Some(State { attributes, name: name?, fields, options, children })
    }

    pub(super) fn options(&mut self, pair: Pair<'_>) -> Vec<Setting> {
        let options = pair.into_inner().filter(|it| it.as_rule() == Rule::option);
        let settings = options.filter_map(|option| {
            let mut parts = option.into_inner().filter(|it| it.as_rule() != Rule::equals);
            let mut setting =
                Setting { name: self.name(&parts.next()?), value: None, destination: None };
            match parts.next() {
                Some(value) if value.as_rule() == Rule::destination => {
                    setting.destination = self.destination(value);
                }
                value => setting.value = value.map(|it| self.name(&it)),
            }
            Some(setting)
        });
        settings.collect()
    }

    pub(super) fn capacity(&mut self, pair: Pair<'_>) -> Capacity {
        let mut capacity = Capacity { queue: None, options: Vec::new() };
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::number => capacity.queue = Some(self.name(&part)),
                Rule::options => capacity.options = self.options(part),
                _ => {}
            }
        }
        capacity
    }

    pub(super) fn fields(&mut self, pair: Pair<'_>) -> Vec<Field> {
        let fields = pair.into_inner().filter(|it| it.as_rule() == Rule::field);
        fields.filter_map(|field| Some(self.field(field)?.0)).collect()
    }

    /// A field or a variable, with its initial value.
    fn field(&mut self, pair: Pair<'_>) -> Option<(Field, Option<Place>)> {
        let (mut attributes, mut name, mut mutable) = (Place::default(), None::<Name>, false);
        let (mut ty, mut value) = (None, None);
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::attributes => attributes = self.attributes(&part),
                Rule::ident | Rule::rest => name = Some(self.name(&part)),
                Rule::mutable => mutable = true,
                Rule::rust_type => ty = Some(self.place(&part)),
                Rule::value => value = Some(self.place(&part)),
                _ => {}
            }
        }
        Some((Field { attributes, name: name?, mutable, ty }, value))
    }

    pub(super) fn removals(&mut self, pair: Pair<'_>, scope: &mut Scope) {
        for removal in pair.into_inner().filter(|it| it.as_rule() == Rule::removal) {
            let is_shared = removal.clone().into_inner().any(|it| it.as_rule() == Rule::of_shared);
            let list = if is_shared { &mut scope.removed_shared } else { &mut scope.removed };
            list.extend(self.field(removal).map(|(field, _)| field));
        }
    }

    pub(super) fn variable(&mut self, pair: Pair<'_>) -> Option<Variable> {
        let (Field { attributes, name, ty, .. }, value) = self.field(pair)?;
        // `FinalState: done` reads as a variable, but is surely a mistyped heading.
        if name.text.starts_with(char::is_uppercase)
            && let closest @ Some(_) = Section::closest(&name.text, self.diagnostics)
        {
            self.damaged = true;
            self.diagnostics.push(Section::unknown(&name.text, name.place, closest));
            return None;
        }
        let ty = ty?;
        // So does `event:Go(n: u8)`, though no type has such fields.
        let word = |offset| self.source.word(ty.start + offset);
        let has_fields = word(0) != "fn" && word(1) == "(" && word(3) == ":" && word(4) != ":";
        if has_fields && ["event", "msg", "out", "call"].contains(&name.text.as_str()) {
            if !std::mem::replace(&mut self.damaged, true) {
                let error = Diagnostic::error(name.place, "this declaration is among variables");
                self.diagnostics.push(error.help("write `Events:` before it"));
            }
            return None;
        }
        Some(Variable { attributes, name, ty, value })
    }

    pub(super) fn call_declaration(&mut self, pair: Pair<'_>) -> Option<Declaration<Place>> {
        let declaration = self.declaration(pair, |parser, reply| Some(parser.place(&reply)))?;
        Some(Declaration { kind: ItemKind::Call, ..declaration })
    }

    pub(super) fn declaration<T>(
        &mut self,
        pair: Pair<'_>,
        read_handler: fn(&mut Self, Pair<'_>) -> Option<T>,
    ) -> Option<Declaration<T>> {
        let (mut attributes, mut kind) = (Place::default(), ItemKind::Event);
        let (mut name, mut fields, mut options, mut handler) = (None, None, Vec::new(), None);
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::attributes => attributes = self.attributes(&part),
                Rule::item_kind if part.as_str().starts_with("msg") => kind = ItemKind::Message,
                Rule::item_kind if part.as_str().starts_with("out") => kind = ItemKind::Output,
                Rule::name => name = Some(self.name(&part)),
                Rule::fields => fields = Some(self.fields(part)),
                Rule::options => options.extend(self.options(part)),
                Rule::condition | Rule::actions | Rule::rust_type => {
                    handler = read_handler(self, part)
                }
                _ => {}
            }
        }
        Some(Declaration { attributes, kind, name: name?, fields, options, handler })
    }
}
