//! The outcome of a search.

use std::fmt;
use std::time::Duration;

use super::counterexample::{Counterexample, Problem};

/// What [`Explorer::check`](super::Explorer::check) found. `Display` tells all of it.
#[derive(Clone, Debug)]
#[must_use = "a report may hold a counterexample; call `assert_passed`"]
#[non_exhaustive]
pub struct Report {
    /// Whether the protocol is right.
    pub verdict: Verdict,
    /// How many different states were reached.
    pub states: usize,
    /// The fewest steps in which every one of those states can be reached.
    pub depth: usize,
    /// About how much memory the search held at its end.
    pub bytes: usize,
    /// After a pass, the rules that fired in no run.
    pub unfired_rules: Vec<Rule>,
}

/// How a search ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every state was reached, and nothing is wrong in any.
    Passed,
    /// This run goes wrong.
    Failed(Counterexample),
    /// Nothing wrong was found before this limit, but there is more to explore.
    Incomplete(Limit),
}

/// A limit that was hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// There are more states than this.
    States(usize),
    /// The search needs more bytes than this.
    Memory(usize),
    /// The search takes longer than this.
    Time(Duration),
}

/// A rule of a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// The script's name.
    pub script: &'static str,
    /// The rule's `[name = ...]`, or else its text.
    pub name: &'static str,
}

impl Report {
    pub(super) fn of(verdict: Verdict) -> Self {
        Self { verdict, states: 0, depth: 0, bytes: 0, unfired_rules: Vec::new() }
    }

    /// Whether the search was complete and found nothing wrong.
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Passed
    }

    /// The run that goes wrong, if one was found.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        match &self.verdict {
            Verdict::Failed(counterexample) => Some(counterexample),
            _ => None,
        }
    }

    /// What goes wrong, if anything was found.
    pub fn problem(&self) -> Option<Problem> {
        self.counterexample().map(Counterexample::problem)
    }

    /// For the end of a test.
    ///
    /// # Panics
    ///
    /// With the whole report, unless the verdict is a pass.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { states, depth, .. } = self;
        match &self.verdict {
            Verdict::Failed(counterexample) => {
                write!(f, "failed after {states} states\n\n{counterexample}")
            }
            Verdict::Incomplete(limit) => write!(
                f,
                "incomplete: {limit} was reached after {states} states, at depth {depth}\n\
                 If the states never end, look for a variable that keeps growing, a time kept in a \
                 variable, or finished machines that pile up (see `forget_finished`)."
            ),
            Verdict::Passed => {
                write!(f, "passed: {states} states, depth {depth}")?;
                self.unfired_rules.chunk_by(|a, b| a.script == b.script).try_for_each(|rules| {
                    write!(f, "\nnever fired in {}: ", rules[0].script)?;
                    let names: Vec<_> = rules.iter().map(|rule| rule.name).collect();
                    write!(f, "`{}`", names.join("`, `"))
                })
            }
        }
    }
}

impl std::error::Error for Report {}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::States(states) => write!(f, "the limit of {states} states (`max_states`)"),
            Self::Memory(bytes) => write!(f, "the limit of {bytes} bytes (`max_memory`)"),
            Self::Time(time) => write!(f, "the limit of {time:?} (`max_time`)"),
        }
    }
}
