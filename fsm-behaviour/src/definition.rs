//! A behaviour as data: what a file holds.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::error::{Diagnostic, ErrorKind, Report, hint};
use crate::limits::{MAX_NAME_BYTES, MAX_STATES, MAX_TRANSITIONS, MAX_TRANSITIONS_PER_STATE};
use crate::origin::{Location, Origin};
use crate::parts::{ALL, Invocation, MessageOptions, State, TIMES, Transition};
use crate::seconds::{Seconds, number};
use crate::wildcards::agree;

/// Names that the format keeps for itself, beside those of the times.
pub(crate) const RESERVED: [&str; 2] = ["interaction", "action_kwargs"];

/// The states and transitions of a behaviour, with no actions behind their names.
///
/// It is enough for checking, drawing and converting a file.
/// [`Behaviour::from_definition`](crate::Behaviour::from_definition) makes it run.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub(crate) states: IndexMap<String, State>,
    pub(crate) transitions: Vec<Transition>,
    /// For each state, its transitions in candidate order.
    pub(crate) exits: Vec<Vec<Exit>>,
    pub(crate) initial: usize,
    /// The current and previous states, which a legacy file restores.
    pub(crate) position: Option<(usize, Option<usize>)>,
    pub(crate) role: Option<String>,
    pub(crate) welcome: Option<String>,
    pub(crate) options: MessageOptions,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) actions_created: usize,
    /// For a name that has clashed, a number up to which `name.1`, `name.2`, ... are all taken.
    pub(crate) suffixes_taken: HashMap<String, usize>,
}

/// A way out of a state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exit {
    pub transition: usize,
    pub to: usize,
}

impl Definition {
    /// What was suspicious in the file, such as a misspelt key.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The names of the states, in order of creation.
    pub fn states(&self) -> impl ExactSizeIterator<Item = &str> {
        self.states.keys().map(String::as_str)
    }

    /// Where the state is declared, or else first named.
    pub fn state_location(&self, name: &str) -> Option<Location> {
        self.states.get(name)?.origin.location()
    }

    /// The state in which the machine starts, unless it has none.
    pub fn initial_state(&self) -> Option<&str> {
        self.states.get_index(self.initial).map(|(name, _)| name.as_str())
    }

    /// The agent's role.
    pub fn role(&self) -> Option<&str> {
        self.role.as_deref()
    }

    pub(crate) fn name(&self, state: usize) -> &str {
        &self.states[state].name
    }

    pub(crate) fn find(&self, name: &str, origin: &Origin) -> Result<usize, Diagnostic> {
        self.states.get_index_of(name).ok_or_else(|| {
            let message = format!("there is no state `{name}`{}", hint(name, self.states()));
            Diagnostic::new(ErrorKind::State, message, origin)
        })
    }

    /// Checks that these states exist or can be created.
    fn check_room(&self, names: &[&str], origin: &Origin) -> Result<(), Diagnostic> {
        let mut count = self.states.len();
        for name in names.iter().filter(|&&name| !self.states.contains_key(name)) {
            if *name == ALL || names_file(name) {
                let meaning = if *name == ALL { "every state" } else { "a file to include" };
                let message = format!("a state cannot be called `{name}`, which means {meaning}");
                return Err(Diagnostic::new(ErrorKind::State, message, origin));
            }
            at_most(MAX_NAME_BYTES, "bytes in the name of a state", name.len(), origin)?;
            count += 1;
        }
        at_most(MAX_STATES, "states", count, origin)
    }

    /// The state called `name`, which is created if need be.
    pub(crate) fn mention(&mut self, name: &str, origin: &Origin) -> Result<usize, Diagnostic> {
        if let Some(index) = self.states.get_index_of(name) {
            return Ok(index);
        }
        self.check_room(&[name], origin)?;
        self.states.insert(name.into(), State { origin: origin.clone(), ..State::new(name) });
        self.exits.push(vec![]);
        Ok(self.exits.len() - 1)
    }

    fn number(&mut self, invocation: &mut Invocation) {
        invocation.id = self.actions_created;
        self.actions_created += 1;
    }

    /// Adds or updates a state. An error changes nothing.
    pub(crate) fn add_state(&mut self, mut state: State) -> Result<usize, Diagnostic> {
        let index = self.mention(&state.name, &state.origin)?;
        if let Some(inner) = &mut state.inner {
            self.number(inner);
        }
        let known = &mut self.states[index];
        known.inner = state.inner.or(known.inner.take());
        known.blocking = state.blocking.or(known.blocking);
        known.waiting = state.waiting.or(known.waiting.take());
        known.message = state.message.or(known.message.take());
        Ok(index)
    }

    /// Adds a transition between two plain states. An error changes nothing.
    pub(crate) fn add_transition(&mut self, mut new: Transition) -> Result<(), Diagnostic> {
        self.check_room(&[&new.from, &new.to], &new.origin)?;
        at_most(MAX_TRANSITIONS, "transitions", self.transitions.len() + 1, &new.origin)?;
        let from = self.states.get_index_of(&new.from);
        let exits = from.map_or(&[][..], |from| &self.exits[from]);
        at_most(
            MAX_TRANSITIONS_PER_STATE,
            "transitions from a state",
            exits.len() + 1,
            &new.origin,
        )?;
        let to = self.states.get_index_of(&new.to);
        let repeats = exits.iter().filter(|exit| Some(exit.to) == to).any(|exit| {
            let known = &self.transitions[exit.transition].on;
            known.action == new.on.action && agree(&known.args, &new.on.args)
        });
        if repeats && !new.timed_by_args {
            let Transition { from, to, on, .. } = &new;
            let message = format!(
                "`{from}` already goes to `{to}` on `{}`, and no argument tells the two apart",
                on.action
            );
            return Err(Diagnostic::new(ErrorKind::Transition, message, &on.origin));
        }
        // Saving leaves a time among the arguments only where the file would not load without.
        new.timed_by_args = repeats;

        let (from, to) =
            (self.mention(&new.from, &new.origin)?, self.mention(&new.to, &new.origin)?);
        let exits = &mut self.exits[from];
        let at = exits.iter().rposition(|exit| exit.to == to).map_or(exits.len(), |last| last + 1);
        exits.insert(at, Exit { transition: self.transitions.len(), to });
        self.number(&mut new.on);
        self.transitions.push(new);
        Ok(())
    }
}

impl Invocation {
    /// Takes the times out of the arguments, and refuses reserved names.
    pub(crate) fn take_times(&mut self, report: &mut Report) -> [Option<Seconds>; 3] {
        for name in RESERVED.into_iter().filter(|&name| self.args.contains_key(name)) {
            let message = format!("`{name}` is reserved, and cannot be an argument");
            report.error(Diagnostic::new(
                ErrorKind::Argument,
                message,
                &self.args_origin.key(name),
            ));
        }
        TIMES.map(|name| {
            let value = self.args.shift_remove(name)?;
            report_time(&value, &self.args_origin.key(name), report)
        })
    }
}

impl Transition {
    /// Lets the times among the arguments replace the transition's own.
    pub(crate) fn take_times(&mut self, report: &mut Report) {
        for (own, given) in self.times.iter_mut().zip(self.on.take_times(report)) {
            if let Some(given) = given {
                *own = given;
                self.timed_by_args = true;
            }
        }
    }
}

/// A time that was given as an argument, where the format reads a negative number as off.
pub(crate) fn report_time(
    value: &serde_json::Value,
    origin: &Origin,
    report: &mut Report,
) -> Option<Seconds> {
    if number(value).is_some_and(|seconds| seconds < 0.0) {
        let message = format!("a time of {value} among the arguments is read as 0, which is off");
        report.warn(Diagnostic::new(ErrorKind::Time, message, origin));
        return Some(Seconds::default());
    }
    report.check(Seconds::from_json(value, origin))
}

pub(crate) fn names_file(destination: &str) -> bool {
    destination.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("json"))
}

pub(crate) fn at_most(
    limit: usize,
    what: &str,
    count: usize,
    origin: &Origin,
) -> Result<(), Diagnostic> {
    if count <= limit {
        return Ok(());
    }
    Err(Diagnostic::new(ErrorKind::Limit, format!("there can be at most {limit} {what}"), origin))
}
