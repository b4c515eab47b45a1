//! A run that goes wrong, as text and as a diagram.

use std::{error, fmt};

use fsm_engine::Agent;

use crate::SequenceDiagram;

/// The kinds of thing that go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Problem {
    /// Nothing can move, and a machine has not finished.
    Deadlock,
    /// A live machine did not take its input.
    HandedBack,
    /// Input had no machine to go to, or was still waiting when its machine or the run ended.
    Orphaned,
    /// A channel, or a machine's queue, outbox or list of calls, had no room.
    FullQueue,
    /// A `?` action returned an error.
    ActionFailed,
    /// A condition, action or hook panicked, or one of the test's services did.
    Panicked,
    /// Rules kept firing in one pulse, past the step limit.
    Spin,
    /// Two live machines would have one key.
    KeyInUse,
    /// A condition from [`always`](super::Explorer::always) is false.
    BrokenInvariant,
    /// A condition from [`at_end`](super::Explorer::at_end) is false.
    BadEnd,
    /// The run can go on forever, though it [must terminate](super::Explorer::must_terminate).
    Endless,
    /// A machine made a call to which the test [gives](super::Explorer::answer_calls) no reply.
    NoReply,
}

/// A shortest run that shows a [`Problem`].
///
/// `Display` gives its steps, its diagram, and the call that replays it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    pub(super) problem: Problem,
    pub(super) explanation: String,
    /// The start of each agent, which leaves no choice.
    pub(super) opening: Vec<Step>,
    pub(super) steps: Vec<Step>,
    pub(super) cycle: usize,
    /// Where everything stands after the last step, unless that step failed.
    pub(super) standing: Vec<String>,
}

/// One agent's whole reaction to one thing, or the host's running of one call or emitted item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub(super) label: String,
    pub(super) agent: Agent,
    pub(super) cause: Cause,
    pub(super) effects: Vec<Effect>,
}

/// What sets a step off, as a diagram shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Arrival { from: Agent, item: String },
    Loss { from: Agent, item: String },
    Note(String),
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Fired {
        rule: String,
        change: String,
        moved: bool,
    },
    /// An item for the host.
    Output(String),
    Call(String),
    Cancel(String),
    Remark(String),
}

/// A step given to [`Explorer::replay`](super::Explorer::replay) that cannot happen at its turn.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImpossibleStep {
    /// Its number, counted from one.
    pub number: usize,
    /// Its label.
    pub label: String,
    /// The labels of the steps that could happen instead.
    pub possible: Vec<String>,
}

impl Counterexample {
    /// The kind of thing that goes wrong.
    pub fn problem(&self) -> Problem {
        self.problem
    }

    /// What goes wrong, in one sentence.
    pub fn explanation(&self) -> &str {
        &self.explanation
    }

    /// The steps after every agent has started. [`replay`](super::Explorer::replay) takes them.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// For [`Problem::Endless`], the last steps, which can repeat. Otherwise there are none.
    pub fn cycle(&self) -> &[Step] {
        &self.steps[self.steps.len() - self.cycle..]
    }

    /// The run as a Mermaid sequence diagram, with each message drawn when it arrives.
    pub fn diagram(&self) -> SequenceDiagram {
        let mut diagram = SequenceDiagram::new();
        self.opening.iter().for_each(|step| diagram.participant(step.agent));
        self.opening.iter().for_each(|step| step.draw(&mut diagram));
        for (index, step) in self.steps.iter().enumerate() {
            if index + self.cycle == self.steps.len() {
                diagram.note(step.agent, "the cycle begins");
            }
            step.draw(&mut diagram);
        }
        if let Some(last) = self.steps.last().or(self.opening.last()) {
            diagram.note(last.agent, self.problem);
        }
        diagram
    }
}

impl Step {
    /// What happens, such as `bob receives Accept from manager`.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The agent to which it happens, or [`Agent::HOST`].
    pub fn agent(&self) -> Agent {
        self.agent
    }

    /// The rules that fire, each by its `[name = ...]` or else its text.
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Fired { rule, .. } => Some(rule.as_str()),
            _ => None,
        })
    }

    fn draw(&self, diagram: &mut SequenceDiagram) {
        match &self.cause {
            Cause::Arrival { from, item } => diagram.message(from, self.agent, item),
            Cause::Loss { from, item } => diagram.lost(from, self.agent, item),
            Cause::Note(text) => diagram.note(self.agent, text),
            Cause::Nothing => {}
        }
        for effect in &self.effects {
            match effect {
                Effect::Fired { change, moved: true, .. } => diagram.note(self.agent, change),
                Effect::Output(item) | Effect::Call(item) => {
                    diagram.message(self.agent, Agent::HOST, item)
                }
                Effect::Cancel(call) => {
                    diagram.lost(self.agent, Agent::HOST, format_args!("cancel {call}"))
                }
                _ => {}
            }
        }
    }

    pub(super) fn write(&self, f: &mut fmt::Formatter<'_>, number: &str) -> fmt::Result {
        writeln!(f, "{number:>4} {}", self.label)?;
        self.effects.iter().try_for_each(|effect| match effect {
            Effect::Fired { rule, change, .. } => writeln!(f, "       {change}, by `{rule}`"),
            Effect::Output(item) => writeln!(f, "       gives the host {item}"),
            Effect::Call(call) => writeln!(f, "       calls {call}"),
            Effect::Cancel(call) => writeln!(f, "       cancels {call}"),
            Effect::Remark(text) => writeln!(f, "       {text}"),
        })
    }
}

impl AsRef<str> for Step {
    fn as_ref(&self) -> &str {
        &self.label
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}\n", self.problem, self.explanation)?;
        let mut eventful = self.opening.iter().filter(|step| !step.effects.is_empty());
        eventful.try_for_each(|step| step.write(f, ""))?;
        (1..)
            .zip(&self.steps)
            .try_for_each(|(number, step)| step.write(f, &format!("{number}.")))?;
        if !self.standing.is_empty() {
            writeln!(f, "\nThen:")?;
            self.standing.iter().try_for_each(|line| writeln!(f, "     {line}"))?;
        }
        write!(f, "\n```mermaid\n{}```", self.diagram())?;
        if self.steps.is_empty() {
            return Ok(());
        }
        writeln!(f, "\n")?;
        write_replay(f, &self.steps)
    }
}

pub(super) fn write_replay(f: &mut fmt::Formatter<'_>, steps: &[Step]) -> fmt::Result {
    writeln!(f, "To replay it:\n\n.replay(&[")?;
    steps.iter().try_for_each(|step| writeln!(f, "    {:?},", step.label))?;
    write!(f, "])")
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Deadlock => "deadlock",
            Self::HandedBack => "handed back",
            Self::Orphaned => "orphaned",
            Self::FullQueue => "full queue",
            Self::ActionFailed => "failed action",
            Self::Panicked => "panic",
            Self::Spin => "spin",
            Self::KeyInUse => "key in use",
            Self::BrokenInvariant => "broken invariant",
            Self::BadEnd => "bad end",
            Self::Endless => "endless run",
            Self::NoReply => "no reply",
        })
    }
}

impl fmt::Display for ImpossibleStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { number, label, possible } = self;
        write!(f, "step {number}, {label:?}, cannot happen; the possible steps are {possible:?}")
    }
}

impl error::Error for ImpossibleStep {}
