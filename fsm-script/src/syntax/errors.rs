//! Saying what is wrong with text that did not parse.

use pest::Parser as _;
use pest::error::{ErrorVariant, InputLocation};

use super::hints::{describe, hint};
use super::tree::{Header, Name, Scope, State};
use super::{Grammar, Pair, Parser, Rule, Section};
use crate::diagnostic::Diagnostic;
use crate::source::{Kind, Place};

/// Each costs a pass over the rest of the text, and nobody reads more.
const MAX_EXPLAINED: usize = 100;

impl Parser<'_> {
    /// Reports junk in a section, and keeps what the user's own code is likely to name.
    pub(super) fn junk(&mut self, junk: &Pair<'_>, section: Section, scope: &mut Scope) {
        let expected = match section {
            Section::Rules => Rule::rule,
            Section::Script | Section::Protocol => Rule::header,
            Section::States => Rule::states,
            Section::StartState => Rule::start_state,
            Section::Variables | Section::Parameters | Section::SharedVariables => Rule::variable,
            Section::Events if junk.as_str().trim_start_matches("# ").starts_with("call :") => {
                Rule::call_declaration
            }
            Section::Events => Rule::declaration,
            Section::InitiateBy => Rule::initiator,
            Section::Removed => Rule::removals,
            Section::Derive => Rule::derives,
            Section::Visibility => Rule::visibility,
            Section::Error => Rule::error_type,
            Section::Capacity => Rule::capacity,
            _ => Rule::names,
        };
        self.explain(junk, expected);

        let (source, place) = (self.source, self.place(junk));
        let idents = source.outermost(place).take_while(|&index| source.word(index + 1) != ":");
        let mut names = idents.filter(|&index| source[index].kind == Kind::Ident).map(|index| {
            Name { text: source.word(index).to_owned(), place: Place::token(index), quoted: false }
        });
        let nothing = Place::default();
        match expected {
            Rule::rule => scope.bad_rules.push(place),
            Rule::header => {
                scope.header = names.next().map(|name| Header {
                    attributes: nothing,
                    name,
                    generics: nothing,
                    where_clause: nothing,
                });
            }
            Rule::states => scope.states.extend(names.map(|name| State {
                attributes: nothing,
                name,
                fields: Vec::new(),
                options: Vec::new(),
                children: Vec::new(),
            })),
            _ => {}
        }
    }

    /// Parses `junk` as what was `expected`, to learn where it goes wrong.
    pub(super) fn explain(&mut self, junk: &Pair<'_>, expected: Rule) {
        self.damaged |= expected != Rule::rule;
        if self.diagnostics.errors >= MAX_EXPLAINED {
            return;
        }
        let (start, place) = (junk.as_span().start(), self.place(junk));
        let (mut offset, mut wanted) = self.failure(expected, start);
        let goes_on = self.text.text[offset..].starts_with(['.', '|', ';']);
        if !goes_on && wanted.iter().filter_map(|&part| describe(part)).eq(describe(Rule::rule_end))
        {
            // This rule is whole, so the fault is in the next.
            (offset, wanted) = self.failure(expected, offset);
        }
        let at = self.text.token_at(offset).min(place.end);
        let error = self
            .mistyped_heading(place, at)
            .unwrap_or_else(|| self.unexpected(place, at, &wanted, expected));
        self.diagnostics.push(error);
    }

    /// How far the text from `start` on is what was `expected`, and what could have come next.
    fn failure(&self, expected: Rule, start: usize) -> (usize, Vec<Rule>) {
        let error = Grammar::parse(expected, &self.text.text[start..]).err();
        match error.map(|error| (error.location, error.variant)) {
            Some((InputLocation::Pos(at), ErrorVariant::ParsingError { positives, .. })) => {
                (start + at, positives)
            }
            _ => (start, Vec::new()),
        }
    }

    /// The error for a `Word:` at or just before `at` that is nearly the heading of a section.
    fn mistyped_heading(&mut self, junk: Place, at: usize) -> Option<Diagnostic> {
        let source = self.source;
        let is_heading = |index: usize| {
            source[index].kind == Kind::Ident
                && source.word(index + 1) == ":"
                && source.word(index + 2) != ":"
        };
        // A mistyped heading and the word after it may have passed for a variable.
        let last = (at + 1).min(self.end);
        let mut candidates =
            (junk.start.min(at.saturating_sub(1))..last).filter(|&index| is_heading(index));
        let (index, section) = candidates.find_map(|index| {
            let word = source.word(index);
            let is_known = Section::named(word).is_some() || word == "event";
            let is_suspect = word.starts_with(char::is_uppercase) || index + 3 >= at;
            let closest = Section::closest(word, self.diagnostics);
            closest.filter(|_| is_suspect && !is_known).map(|section| (index, section))
        })?;
        self.damaged = true;
        Some(Section::unknown(source.word(index), Place::token(index), Some(section)))
    }

    fn unexpected(&self, junk: Place, at: usize, wanted: &[Rule], parsed_as: Rule) -> Diagnostic {
        let mut wanted: Vec<&str> = wanted.iter().filter_map(|&part| describe(part)).collect();
        let mut seen = std::collections::HashSet::new();
        wanted.retain(|description| seen.insert(*description));
        let wanted = match wanted.split_last() {
            Some((last, [])) => (*last).to_owned(),
            Some((last, others)) => format!("{} or {last}", others.join(", ")),
            None => describe(parsed_as).unwrap_or("something else").to_owned(),
        };
        let error = if at >= junk.end
            && (at >= self.end || Section::named(self.source.word(at)).is_some())
        {
            let is_joint = at >= 2 && self.source[at - 2].kind == (Kind::Punct { joint: true });
            let last =
                Place { start: at.saturating_sub(1 + usize::from(is_joint)), end: at.max(1) };
            Diagnostic::error(last, format!("expected {wanted} after this"))
        } else {
            let length = if self.source[at].kind == (Kind::Punct { joint: true }) { 2 } else { 1 };
            let place = Place { start: at, end: (at + length).min(self.end) };
            Diagnostic::error(
                place,
                format!("expected {wanted}, found `{}`", self.source.excerpt(place, 40)),
            )
        };
        // An `else` passes for the source of a next rule, so the fault shows after it.
        let suspect = at - usize::from(at > 0 && self.source.word(at - 1) == "else");
        let hint = || hint(parsed_as, self.source.word(suspect), self.source.word(suspect + 1));
        match self.spelled_out(junk, at).or_else(|| hint().map(str::to_owned)) {
            Some(hint) => error.help(hint),
            None => error,
        }
    }

    /// Advice for an operator at `at` between the names in one input: `EventReceived(Go | Stop)`.
    fn spelled_out(&self, junk: Place, at: usize) -> Option<String> {
        let source = self.source;
        let operator = match source.word(at) {
            "|" | "," | "OR" | "or" => "OR",
            "&" | "AND" | "and" => "AND",
            _ => return None,
        };
        let open = (junk.start + 1..at).rev().find(|&index| source.after(index) > at)?;
        let (verb, close) = (source.word(open - 1), source.after(open) - 1);
        let is_operator = |&index: &usize| source.word(index) == source.word(at);
        let second = (at..close).find(|index| !is_operator(index))?;
        let end = source.outermost(Place { start: second, end: close }).find(is_operator);
        let [first, second] = [(open + 1, at), (second, end.unwrap_or(close))]
            .map(|(start, end)| source.excerpt(Place { start, end }, 40));
        ["EventReceived", "MessageReceived", "Event", "Message", "Answered"].contains(&verb).then(
            || {
                format!(
                    "`{verb}` takes one name: write `{verb}({first}) {operator} {verb}({second})`"
                )
            },
        )
    }
}
