//! Which parts of a machine a condition reads, or an action may change, as far as tokens show.

use std::collections::BTreeSet;

use super::{Action, Branch, Guard, Machine};
use crate::source::{Place, Source};
use crate::syntax::tree::{Code, ItemKind};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part<'s> {
    /// Whatever there is, in the machine or outside it.
    Anything,
    Variable(&'s str),
    StateData,
    Context,
    Calls,
    Clocks,
}

/// All that some code names, itself or through the script's functions.
#[derive(Clone, Default)]
pub(super) struct Footprint<'s>(BTreeSet<Part<'s>>);

impl<'s> Footprint<'s> {
    /// What the branch's condition reads, beside its items.
    pub fn of_guard(source: &'s Source, machine: &Machine<'_>, branch: &Branch<'_>) -> Self {
        let mut scan = Scan::new(source, machine, branch);
        branch.guard.iter().for_each(|guard| {
            guard.visit(&mut |guard| match guard {
                Guard::Code(code) => {
                    let mut own = Scan::new(source, machine, branch);
                    own.code(code);
                    // A test of neither the machine nor an item must be one of something else.
                    if own.found.is_empty() && !reads_items(source, branch, code.rust().as_slice())
                    {
                        own.found.insert(Part::Anything);
                    }
                    scan.found.append(&mut own.found);
                }
                Guard::Elapsed(_) => _ = scan.found.insert(Part::Clocks),
                Guard::Done(..) => _ = scan.found.insert(Part::Calls),
                _ => {}
            });
        });
        Self(scan.found)
    }

    /// What firing an internal branch, or running a hook, may change.
    pub fn of_actions(source: &'s Source, machine: &Machine<'_>, branch: &Branch<'_>) -> Self {
        let (mut scan, rule) = (Scan::new(source, machine, branch), &branch.rule);
        rule.attempts.iter().for_each(|code| scan.code(code));
        for action in &rule.actions {
            match action {
                Action::Code(code) => scan.code(code),
                _ => {
                    scan.found.insert(Part::Context);
                    action.rust().into_iter().for_each(|place| scan.rust(place));
                }
            }
        }
        if branch.inputs().iter().any(|input| input.kind == ItemKind::Call)
            || rule.actions.iter().any(|action| action.call().is_some())
            || !branch.dones().is_empty()
        {
            scan.found.insert(Part::Calls);
        }
        Self(scan.found)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    /// Whether what a condition reads can be changed by code with the footprint `actions`.
    pub fn is_changed_by(&self, actions: &Self) -> bool {
        self.0.contains(&Part::Anything)
            || (actions.0.contains(&Part::Anything) && !self.is_empty())
            || !self.0.is_disjoint(&actions.0)
    }
}

/// Whether this Rust of the branch uses anything of its inputs.
pub(super) fn reads_items(source: &Source, branch: &Branch<'_>, rust: &[Place]) -> bool {
    branch.inputs().iter().any(|input| {
        let names = input.bindings.iter().map(|binding| binding.name.text.as_str());
        let mut names = names.chain(input.kind.current()).chain(["sender"]);
        names.any(|name| source.first_use(rust, name).is_some())
    })
}

struct Scan<'s, 'm> {
    source: &'s Source,
    machine: &'m Machine<'m>,
    branch: &'m Branch<'m>,
    found: BTreeSet<Part<'s>>,
    /// The functions that have been met, by where they start.
    met: BTreeSet<usize>,
    /// The bodies of those that have not been read.
    bodies: Vec<Place>,
}

impl<'s, 'm> Scan<'s, 'm> {
    fn new(source: &'s Source, machine: &'m Machine<'m>, branch: &'m Branch<'m>) -> Self {
        Self {
            source,
            machine,
            branch,
            found: BTreeSet::new(),
            met: BTreeSet::new(),
            bodies: Vec::new(),
        }
    }

    fn code(&mut self, code: &Code) {
        if let Code::Call { name, .. } = code
            && !self.meet(&name.text)
        {
            self.found.insert(Part::Anything);
        }
        code.rust().inspect(|&place| self.rust(place));
        self.read_bodies();
    }

    /// Reads Rust that stands in the rule.
    fn rust(&mut self, place: Place) {
        let names = |name: &str| self.source.first_use(&[place], name).is_some();
        let data = self.branch.rule.data.iter().any(|binding| names(&binding.name.text));
        self.found.extend(data.then_some(Part::StateData));
        self.found.extend(names("cx").then_some(Part::Context));
        self.bodies.push(place);
        self.read_bodies();
    }

    fn read_bodies(&mut self) {
        let source = self.source;
        while let Some(body) = self.bodies.pop() {
            for index in body.indices().filter(|&index| source.word(index + 1) == "(") {
                self.meet(source.unraw(index));
            }
            for index in source.uses(body, "self") {
                let member = (source.word(index + 1) == ".").then(|| source.unraw(index + 2));
                let is_method = matches!(source.word(index + 3), "(" | ":");
                match member {
                    Some(name) if is_method && self.meet(name) => {}
                    // Taking a message sets `reply_to`, with no action that names it.
                    Some(name) if !is_method && name != "reply_to" => {
                        self.found.insert(Part::Variable(name));
                    }
                    _ => _ = self.found.insert(Part::Anything),
                }
            }
        }
    }

    /// Has the function `name` read, and tells whether the script holds it.
    fn meet(&mut self, name: &str) -> bool {
        let function = self.machine.function(name).filter(|it| it.written.is_some());
        let Some(place) = function.map(|it| it.place) else { return false };
        if self.met.insert(place.start) {
            let start = self.source.outermost(place).last().unwrap_or(place.start);
            self.bodies.push(Place { start, ..place });
        }
        true
    }
}
