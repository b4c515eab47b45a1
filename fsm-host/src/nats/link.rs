//! What an agent's round and its tasks share: the server, and how far the agent's name is its own.

use std::future::poll_fn;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, SystemTime};

use fsm_engine::Agent;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::error::Error;
use super::transport::Transport;

/// For this long after the server was asked, its word holds that no other process has the name.
pub(super) const LEASE: Duration = Duration::from_secs(3);
/// The pause before another attempt at something that the server failed to do.
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub(super) struct Link {
    pub agent: Agent,
    pub transport: Box<dyn Transport>,
    /// For the failures that are tried again.
    pub troubles: mpsc::Sender<Error>,
    tenure: Mutex<Tenure>,
}

#[derive(Default)]
struct Tenure {
    renewed: Option<Moment>,
    cut_off: Option<Moment>,
    end: Option<Error>,
    waiting: Vec<Waker>,
}

/// What an agent may do.
pub(super) enum Standing {
    /// Everything, since no other process can have its name before then.
    Held { until: Instant },
    /// The server is away. The agent's timers and its host's input run, but no parcel does.
    CutOff,
    /// Nothing, until it knows whether it was replaced while its process stood still.
    Unknown,
    /// Nothing, ever again.
    Ended(Error),
}

/// A moment by both clocks, since a stall or a suspension may show on only one.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub instant: Instant,
    system: SystemTime,
}

impl Moment {
    /// Whether less than a lease has passed.
    pub fn is_recent(self, now: Self) -> bool {
        let by_the_system = now.system.duration_since(self.system).unwrap_or_default();
        (now.instant - self.instant).max(by_the_system) < LEASE
    }
}

impl Link {
    pub fn new(agent: Agent, transport: Box<dyn Transport>, troubles: mpsc::Sender<Error>) -> Self {
        Self { agent, transport, troubles, tenure: Mutex::default() }
    }

    pub fn now(&self) -> Moment {
        Moment { instant: Instant::now(), system: self.transport.system_time() }
    }

    /// Tells the host of a failure, unless it has yet to hear of many.
    pub fn report(&self, trouble: Error) {
        self.troubles.try_send(trouble).ok();
    }

    /// Notes that the name was still the agent's at some time after `asked`.
    pub fn renew(&self, asked: Moment) {
        self.change(|tenure| (tenure.renewed, tenure.cut_off) = (Some(asked), None));
    }

    /// Notes that the server has not answered a process that was running all the while.
    pub fn cut_off(&self, now: Moment) {
        self.change(|tenure| tenure.cut_off = Some(now));
    }

    pub fn end(&self, why: Error) {
        self.change(|tenure| tenure.end = Some(why));
    }

    pub fn standing(&self) -> Standing {
        self.tenure().standing(self.now())
    }

    /// Also wakes the task when that may have changed, other than by the passing of time.
    pub fn watch(&self, cx: &Context<'_>) -> Standing {
        let mut tenure = self.tenure();
        if !tenure.waiting.iter().any(|waker| waker.will_wake(cx.waker())) {
            tenure.waiting.push(cx.waker().clone());
        }
        tenure.standing(self.now())
    }

    pub fn poll_held(&self, cx: &Context<'_>) -> Poll<()> {
        let is_held = |standing| matches!(standing, Standing::Held { .. });
        // A task that can go on need not be woken.
        if is_held(self.standing()) || is_held(self.watch(cx)) {
            return Poll::Ready(());
        }
        Poll::Pending
    }

    pub async fn held(&self) {
        poll_fn(|cx| self.poll_held(cx)).await;
    }

    fn change(&self, edit: impl FnOnce(&mut Tenure)) {
        let mut tenure = self.tenure();
        edit(&mut tenure);
        let waiting = std::mem::take(&mut tenure.waiting);
        drop(tenure);
        waiting.into_iter().for_each(Waker::wake);
    }

    fn tenure(&self) -> MutexGuard<'_, Tenure> {
        self.tenure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tenure {
    fn standing(&self, now: Moment) -> Standing {
        match (&self.end, self.renewed, self.cut_off) {
            (Some(end), ..) => Standing::Ended(end.again()),
            (_, Some(at), _) if at.is_recent(now) => Standing::Held { until: at.instant + LEASE },
            (.., Some(at)) if at.is_recent(now) => Standing::CutOff,
            _ => Standing::Unknown,
        }
    }
}
