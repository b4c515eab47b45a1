//! What all processes agree on: the stream, each agent's subject, and who works for a split agent.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};

use fsm_engine::{Agent, Coordinated, Envelope, Input, Mail};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_stable_hash::StableSipHasher128;

use super::error::Error;

const MOST_WORKERS: usize = 1024;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// A name as one token of a subject, in which no wildcard, dot or space is left.
pub(super) fn escaped(name: &str) -> String {
    // Server 2.9 garbles its deliveries for a stream or consumer whose name has a `%`.
    utf8_percent_encode(name, ESCAPED).to_string().replace('%', "~")
}

/// A set of agents that can reach each other. Every process describes it alike.
#[derive(Clone, Debug)]
pub struct Network {
    pub(super) name: String,
    pub(super) splits: BTreeMap<Agent, Vec<Agent>>,
    pub(super) replicas: usize,
    pub(super) afresh: BTreeSet<Agent>,
}

impl Network {
    /// The network called `name`. Networks on one server do not see each other.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), splits: BTreeMap::new(), replicas: 1, afresh: BTreeSet::new() }
    }

    /// Shares the work of `agent` among agents called `agent/0`, `agent/1` and so on.
    ///
    /// A message for `agent` goes to the worker that its `Key:` field picks or, if it has none,
    /// that its sender picks. Replies go straight back to the worker.
    ///
    /// # Errors
    ///
    /// If there are not between 1 and 1,024 workers, or their names are too long.
    pub fn split(mut self, agent: impl Into<Agent>, workers: usize) -> Result<Self, Error> {
        let agent = agent.into();
        let refusal = |why: &dyn std::fmt::Display| {
            Error::Invalid(format!("`{agent}` cannot be split over {workers} workers: {why}"))
        };
        if !(1..=MOST_WORKERS).contains(&workers) {
            return Err(refusal(&format_args!("there are between 1 and {MOST_WORKERS}")));
        }
        let names = (0..workers).map(|index| format!("{agent}/{index}").parse());
        let names = names.collect::<Result<_, _>>().map_err(|error| refusal(&error))?;
        self.splits.insert(agent, names);
        Ok(self)
    }

    /// Has a cluster keep this many copies of waiting messages, if this process is the first to
    /// join. The default is 1.
    #[must_use]
    pub fn with_replicas(self, replicas: usize) -> Self {
        Self { replicas, ..self }
    }

    /// Lets `agent` join although it last ran on another store, as after the loss of its disk.
    /// The machines of that store are given up. Only the process that runs `agent` need say this,
    /// and only once.
    #[must_use]
    pub fn start_afresh(mut self, agent: impl Into<Agent>) -> Self {
        self.afresh.insert(agent.into());
        self
    }

    /// The worker of `agent` that gets the messages with this key, which must have the type of the
    /// `Key:` field. An agent that is not split is its own worker.
    pub fn worker_for(&self, agent: impl Into<Agent>, key: &(impl Hash + ?Sized)) -> Agent {
        self.pick(agent.into(), |hasher| key.hash(hasher))
    }

    /// The subject on which `agent` gets its messages.
    pub fn subject(&self, agent: impl Into<Agent>) -> String {
        format!("fsm.{}.{}", escaped(&self.name), escaped(agent.into().as_str()))
    }

    /// The name of the JetStream stream in which messages wait.
    pub fn stream_name(&self) -> String {
        format!("fsm-{}", escaped(&self.name))
    }

    /// The standard hashers differ between processors and releases, as workers' choices must not.
    fn pick(&self, agent: Agent, feed: impl FnOnce(&mut StableSipHasher128)) -> Agent {
        let Some(workers) = self.splits.get(&agent) else { return agent };
        let mut hasher = StableSipHasher128::new();
        feed(&mut hasher);
        workers[(Hasher::finish(&hasher) % workers.len() as u64) as usize]
    }

    /// Puts a worker in the place of a receiver that is split, if one worker is all that it is for.
    pub(super) fn address<P: Coordinated>(
        &self,
        envelope: Envelope<P::Message>,
    ) -> Envelope<P::Message> {
        let Envelope { from, to, .. } = envelope;
        if to.machine.is_some() || !self.is_split(to.agent) {
            return envelope;
        }
        let input = Input::Message(Mail::seal(envelope));
        let mut is_for_all = false;
        let worker = self.pick(to.agent, |hasher| {
            if !(0..P::SCRIPTS.len()).any(|script| P::hash_key_in(script, &input, hasher)) {
                is_for_all = P::interest(0, fsm_engine::Item::kind(&input)).is_broadcast;
                (from.agent.as_str(), from.machine.map_or(0, |id| id.get())).hash(hasher);
            }
        });
        let Input::Message(mail) = input else { unreachable!("it was made a message above") };
        Envelope { from, to: if is_for_all { to } else { worker.into() }, body: mail.open().body }
    }

    pub(super) fn is_split(&self, agent: Agent) -> bool {
        self.splits.contains_key(&agent)
    }

    /// Refuses an agent that no message would reach.
    pub(super) fn check_member(&self, agent: Agent) -> Result<(), Error> {
        let whole = agent.as_str().rsplit_once('/').and_then(|(whole, _)| whole.parse().ok());
        let why = match self.splits.get(&whole.unwrap_or(agent)) {
            _ if self.name.is_empty() => "a network needs a name".into(),
            _ if agent == Agent::HOST => "an agent needs a name to join a network".into(),
            Some(workers) if !workers.contains(&agent) => {
                let (first, last) = (workers[0], workers[workers.len() - 1]);
                format!("`{agent}` is not one of the workers `{first}` to `{last}`")
            }
            _ => return Ok(()),
        };
        Err(Error::Invalid(why))
    }
}
