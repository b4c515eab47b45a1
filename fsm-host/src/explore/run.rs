//! A run in which nothing goes wrong.

use std::fmt;
use std::time::Duration;

use fsm_engine::{Agent, InputOf, Time};

use super::counterexample::{Step, write_replay};
use super::explorable::Explorable;
use super::report::Rule;

/// One of the [covering runs](super::Explorer::covering_runs).
///
/// `Display` gives its steps, and the call that replays it.
#[derive(Clone)]
pub struct Run<P: Explorable> {
    pub(super) steps: Vec<Step>,
    pub(super) cues: Vec<(Agent, Cue<P>)>,
    pub(super) rules: Vec<Rule>,
}

/// What sets a step off.
#[derive(Clone)]
#[non_exhaustive]
pub enum Cue<P: Explorable> {
    /// Input from outside: what the test gives, or the event that answers an emitted item.
    Input(InputOf<P>),
    /// A message from one of the agents arrives.
    Delivery(InputOf<P>),
    /// Such a message is lost.
    Loss(InputOf<P>),
    /// The host runs a call that [changes its state](super::Explorer::serve_calls).
    Serve(P::Call),
    /// The host runs an emitted item that [changes its state](super::Explorer::serve_items).
    Handle(P::Output),
    /// A call is answered.
    Answer(P::Call, P::Reply),
    /// A `Timeout` or an `Every` with this delay fires.
    Timer(Duration),
    /// An `At` for this time fires.
    Alarm(Time),
    /// The agent goes on with what needs no input.
    Pulse,
}

impl<P: Explorable> Run<P> {
    /// The steps after every agent has started. [`replay`](super::Explorer::replay) takes them.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// For each step, the agent that it concerns and what sets it off.
    pub fn cues(&self) -> &[(Agent, Cue<P>)] {
        &self.cues
    }

    /// The rules that it fires, each once, in the order in which they first do.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }
}

impl<P: Explorable> fmt::Display for Run<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (1..)
            .zip(&self.steps)
            .try_for_each(|(number, step)| step.write(f, &format!("{number}.")))?;
        writeln!(f)?;
        write_replay(f, &self.steps)
    }
}

impl<P: Explorable> fmt::Debug for Run<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.steps.iter().map(Step::label)).finish()
    }
}

impl<P: Explorable> fmt::Debug for Cue<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(input) => write!(f, "Input({:?})", input.content()),
            Self::Delivery(input) => write!(f, "Delivery({:?})", input.content()),
            Self::Loss(input) => write!(f, "Loss({:?})", input.content()),
            Self::Serve(call) => write!(f, "Serve({call:?})"),
            Self::Handle(item) => write!(f, "Handle({item:?})"),
            Self::Answer(call, reply) => write!(f, "Answer({call:?}, {reply:?})"),
            Self::Timer(delay) => write!(f, "Timer({delay:?})"),
            Self::Alarm(time) => write!(f, "Alarm({time})"),
            Self::Pulse => f.write_str("Pulse"),
        }
    }
}
