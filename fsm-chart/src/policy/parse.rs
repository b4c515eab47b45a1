//! From a policy's text to a nondeterministic automaton (Thompson's construction).

use std::ops::Range;

use unicode_ident::is_xid_continue;

use super::{MAX_NESTING, Name, PolicyError, PolicyErrorKind};

pub(super) enum Kind {
    /// Passed without an event.
    Junction,
    /// Passed on the event that is this entry of `Nfa::events`.
    Event(usize),
    /// Passed without an event, proposing this entry of `Nfa::actions`.
    Propose(usize),
    Accept,
}

pub(super) struct Node {
    pub kind: Kind,
    pub next: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Nfa {
    pub nodes: Vec<Node>,
    pub start: usize,
    pub events: Vec<Name>,
    pub actions: Vec<Name>,
}

/// The first and last node of a part of the policy.
#[derive(Clone, Copy)]
struct Part {
    entry: usize,
    exit: usize,
}

pub(super) fn parse(text: &str) -> Result<Nfa, PolicyError> {
    let mut parser = Parser { text, at: 0, nfa: Nfa::default() };
    let whole = parser.choice(0)?;
    if parser.peek().is_some() {
        return Err(parser.expected("an event, an operator or the end of the policy"));
    }
    let accept = parser.node(Kind::Accept);
    parser.nfa.start = parser.join(whole, accept).entry;
    Ok(parser.nfa)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    nfa: Nfa,
}

impl Parser<'_> {
    fn choice(&mut self, depth: usize) -> Result<Part, PolicyError> {
        let mut branches = vec![self.sequence(depth)?];
        while self.eat("|") {
            branches.push(self.sequence(depth)?);
        }
        Ok(self.either(&branches))
    }

    fn sequence(&mut self, depth: usize) -> Result<Part, PolicyError> {
        let mut whole = self.item(depth)?;
        while self.peek().is_some_and(|c| matches!(c, '(' | '\'') || is_xid_continue(c)) {
            let next = self.item(depth)?;
            whole = self.join(whole, next);
        }
        Ok(whole)
    }

    /// An event or a group, with any repetitions and proposals after it.
    fn item(&mut self, depth: usize) -> Result<Part, PolicyError> {
        let mut part = self.atom(depth)?;
        loop {
            part = if self.eat("*") {
                let again = self.repeated(part).exit;
                Part { entry: again, exit: again }
            } else if self.eat("+") {
                self.repeated(part)
            } else if self.eat("?") {
                let nothing = self.node(Kind::Junction);
                self.either(&[part, nothing])
            } else if self.eat("->") {
                let action = self.name("an action after `->`")?;
                let proposal = self.node(Kind::Propose(self.nfa.actions.len()));
                self.nfa.actions.push(action);
                self.join(part, proposal)
            } else {
                return Ok(part);
            };
        }
    }

    fn atom(&mut self, depth: usize) -> Result<Part, PolicyError> {
        if !self.eat("(") {
            let event = self.name("an event or `(`")?;
            let step = self.node(Kind::Event(self.nfa.events.len()));
            self.nfa.events.push(event);
            return Ok(step);
        }
        let bracket = self.at - 1..self.at;
        if depth == MAX_NESTING {
            return Err(PolicyError { kind: PolicyErrorKind::TooDeep, span: bracket });
        }
        let group = self.choice(depth + 1)?;
        match self.peek() {
            None => Err(PolicyError { kind: PolicyErrorKind::Unclosed('('), span: bracket }),
            _ if self.eat(")") => Ok(group),
            _ => Err(self.expected("an event, an operator or `)`")),
        }
    }

    fn name(&mut self, expected: &'static str) -> Result<Name, PolicyError> {
        if self.eat("'") {
            return self.quoted_name();
        }
        let rest = &self.text[self.at..];
        let ends_name = |&(offset, c): &(usize, char)| match c {
            '-' => offset == 0 || !rest[offset + 1..].starts_with(is_xid_continue),
            _ => !is_xid_continue(c),
        };
        match rest.char_indices().find(ends_name).map_or(rest.len(), |(offset, _)| offset) {
            0 => Err(self.expected(expected)),
            length => Ok(self.take_name(self.at..self.at + length)),
        }
    }

    fn quoted_name(&mut self) -> Result<Name, PolicyError> {
        match self.text[self.at..].find('\'') {
            None => Err(PolicyError {
                kind: PolicyErrorKind::Unclosed('\''),
                span: self.at - 1..self.at,
            }),
            Some(0) => Err(self.expected("a name between the quotes")),
            Some(length) => {
                let name = self.take_name(self.at..self.at + length);
                self.at += 1;
                Ok(name)
            }
        }
    }

    fn take_name(&mut self, span: Range<usize>) -> Name {
        self.at = span.end;
        Name { text: self.text[span.clone()].to_owned(), span }
    }

    /// The next character after white space, which is skipped.
    fn peek(&mut self) -> Option<char> {
        let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
        let rest = self.text[self.at..].trim_start_matches(is_blank);
        self.at = self.text.len() - rest.len();
        rest.chars().next()
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let is_next = self.peek().is_some() && self.text[self.at..].starts_with(symbol);
        self.at += if is_next { symbol.len() } else { 0 };
        is_next
    }

    fn expected(&mut self, expected: &'static str) -> PolicyError {
        let found = self.peek();
        let span = self.at..self.at + found.map_or(0, char::len_utf8);
        PolicyError { kind: PolicyErrorKind::Expected { expected, found }, span }
    }

    fn node(&mut self, kind: Kind) -> Part {
        let index = self.nfa.nodes.len();
        self.nfa.nodes.push(Node { kind, next: Vec::new() });
        Part { entry: index, exit: index }
    }

    fn join(&mut self, first: Part, second: Part) -> Part {
        self.nfa.nodes[first.exit].next.push(second.entry);
        Part { entry: first.entry, exit: second.exit }
    }

    fn either(&mut self, branches: &[Part]) -> Part {
        if let [only] = *branches {
            return only;
        }
        let (fork, merge) = (self.node(Kind::Junction), self.node(Kind::Junction));
        for &branch in branches {
            self.join(fork, branch);
            self.join(branch, merge);
        }
        Part { entry: fork.entry, exit: merge.exit }
    }

    /// `part`, once or more.
    fn repeated(&mut self, part: Part) -> Part {
        let again = self.node(Kind::Junction);
        self.join(again, part);
        self.join(part, again)
    }
}
