//! What happened in a simulation, as text and as a diagram.

use std::fmt::{self, Debug, Display};

use fsm_engine::observe::{Happening, Observation};
use fsm_engine::{Agent, Input, Item, MachineId, Mail, Observer, Reply, Time};

use crate::{DeadReason, SequenceDiagram};

/// All that has happened in a simulation. `Display` writes one line for each record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub(super) agents: Vec<Agent>,
    pub(super) records: Vec<Record>,
}

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// When. For a message, that is when it arrived or was lost.
    pub time: Time,
    /// Where; for a message, its receiver.
    pub agent: Agent,
    /// What.
    pub what: What,
    /// The item with its fields, the rule, the state or the error.
    pub text: String,
}

/// The kinds of [`Record`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum What {
    /// A message arrived.
    Message {
        /// Its sender.
        from: Agent,
    },
    /// The link lost a message.
    Lost {
        /// Its sender.
        from: Agent,
    },
    /// An event or an answer came from the host.
    Event,
    /// A timer or a polled condition fired a rule.
    Woke,
    /// A machine emitted an item.
    Emitted,
    /// A machine made a call.
    Called,
    /// A machine cancelled a call.
    Cancelled,
    /// A machine reached a final state.
    Finished,
    /// Nobody took an event or message.
    DeadLetter(DeadReason),
    /// A rule failed, or a machine was aborted.
    Failed,
}

impl Trace {
    /// The records, oldest first.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The run as a Mermaid sequence diagram, with a column for each agent.
    pub fn diagram(&self) -> SequenceDiagram {
        let mut diagram = SequenceDiagram::new();
        self.agents.iter().for_each(|agent| diagram.participant(agent));
        for record in &self.records {
            match record.what {
                What::Message { from } => diagram.message(from, record.agent, &record.text),
                What::Lost { from } => diagram.lost(from, record.agent, &record.text),
                What::Woke => diagram.note(record.agent, format!("{}: {record}", record.time)),
                _ => diagram.note(record.agent, record),
            }
        }
        diagram
    }
}

/// What happened, without the time and the agents.
impl Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = &self.text;
        match self.what {
            What::Message { .. } | What::Woke => f.write_str(text),
            What::Lost { .. } => write!(f, "{text} is lost"),
            What::Event => write!(f, "gets {text}"),
            What::Emitted => write!(f, "emits {text}"),
            What::Called => write!(f, "calls {text}"),
            What::Cancelled => write!(f, "cancels {text}"),
            What::Finished => write!(f, "finishes: {text}"),
            What::DeadLetter(reason) => write!(f, "dead letter {text}: {reason}"),
            What::Failed => write!(f, "fails: {text}"),
        }
    }
}

impl Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = |record: &Record| match record.what {
            What::Message { from } | What::Lost { from } => format!("{from} -> {}", record.agent),
            _ => record.agent.to_string(),
        };
        let width = self.records.iter().map(|it| who(it).chars().count()).max().unwrap_or(0);
        self.records.iter().try_for_each(|record| {
            let seconds = record.time.since_origin().as_secs_f64();
            writeln!(f, "{seconds:8.3}s  {:width$}  {record}", who(record))
        })
    }
}

/// An item's name as the script writes it, with the fields that `Derive: Debug` shows.
pub(super) fn label(item: &(impl Item + Debug)) -> String {
    named(item.name(), item)
}

/// The [`label`] of an event or message.
pub(super) fn input_label(
    input: &Input<impl Item + Debug, impl Mail<Body: Debug>, impl Reply + Debug>,
) -> String {
    named(input.name(), input.content())
}

fn named(name: &str, item: &dyn Debug) -> String {
    let debug = format!("{item:?}");
    let fields = debug.find([' ', '(']).filter(|_| debug != name).map_or("", |at| &debug[at..]);
    format!("{name}{fields}")
}

/// The observer of a simulator's agents. It notes the rule with which each machine wakes.
#[derive(Debug, Default)]
pub struct Witness {
    pub(super) is_in_round: bool,
    pub(super) woken: Vec<(Option<MachineId>, String)>,
}

impl Observer for Witness {
    fn observe(&mut self, observation: Observation<'_>) {
        if let Happening::Fired { rule, input: None, .. } = observation.what
            && self.is_in_round
            && self.woken.last().is_none_or(|(machine, _)| *machine != observation.machine)
        {
            self.woken.push((observation.machine, rule.to_string()));
        }
    }
}
