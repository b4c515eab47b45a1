//! One run of a transition: its steps and its timeouts.

use std::time::Duration;

use fsm_engine::Time;

use crate::definition::Exit;
use crate::parts::{MAX_DURATION, RETRY_TIMEOUT};
use crate::queues::{Queued, Queues};
use crate::resolve::Edge;

/// The retry timeout of a multi-step run whose transition has none.
const MULTI_STEP_RETRY_TIMEOUT: Duration = Duration::from_secs(10);

/// How an attempt at a transition, or a whole transition phase, ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    /// The transition is complete.
    Done,
    /// It goes on in the next tick, and the machine is in limbo until then.
    Running,
    /// The attempt failed; of a phase, that no transition was made.
    Failed,
}

/// The request that a run is for.
pub(crate) enum Serving {
    Nobody,
    /// Its index in the transition's queue.
    Queued(usize),
    /// It left the queue while the run was in flight.
    Expired(Box<Queued>),
}

impl Serving {
    #[inline]
    pub fn entry<'a>(&'a self, queues: &'a Queues, transition: usize) -> Option<&'a Queued> {
        match self {
            Self::Nobody => None,
            Self::Queued(index) => Some(&queues.on(transition)[*index]),
            Self::Expired(entry) => Some(entry),
        }
    }
}

pub(crate) struct Run {
    /// Its index among the candidates.
    pub candidate: usize,
    pub exit: Exit,
    pub serving: Serving,
    pub successes: u64,
    pub retry_timeout: Option<Duration>,
    /// Whether it began in an earlier phase.
    pub resumed: bool,
    steps: u64,
    max_duration: Option<Duration>,
    started: Time,
    /// The last success, or else the start.
    progressed: Time,
}

impl Run {
    #[inline]
    pub fn new(
        candidate: usize,
        exit: Exit,
        edge: &Edge,
        serving: Serving,
        steps: u64,
        now: Time,
    ) -> Self {
        let default = (steps > 1).then_some(MULTI_STEP_RETRY_TIMEOUT);
        Self {
            candidate,
            exit,
            serving,
            successes: 0,
            retry_timeout: edge.times[RETRY_TIMEOUT].or(default),
            resumed: false,
            steps,
            max_duration: edge.times[MAX_DURATION],
            started: now,
            progressed: now,
        }
    }

    /// The index of the request that it serves, if that is queued on `transition`.
    pub fn queued_on(&self, transition: usize) -> Option<usize> {
        match self.serving {
            Serving::Queued(index) if self.exit.transition == transition => Some(index),
            _ => None,
        }
    }

    /// How the run ends, if its time is up.
    #[inline]
    pub fn timed_out(&self, now: Time) -> Option<Status> {
        let over = |limit: Option<Duration>, since| limit.is_some_and(|limit| now - since >= limit);
        let late =
            over(self.max_duration, self.started) || over(self.retry_timeout, self.progressed);
        late.then_some(if self.successes > 0 { Status::Done } else { Status::Failed })
    }

    /// Takes the result of a call.
    #[inline]
    pub fn record(&mut self, succeeded: bool, now: Time) -> Status {
        if succeeded {
            self.successes += 1;
            self.progressed = now;
            return if self.successes >= self.steps { Status::Done } else { Status::Running };
        }
        match (self.successes, self.retry_timeout) {
            (0, Some(_)) if self.steps <= 1 => Status::Running,
            (0, _) => Status::Failed,
            (_, Some(_)) => Status::Running,
            (_, None) => Status::Done,
        }
    }
}
