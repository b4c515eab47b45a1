//! The queues of requests, and when each is next swept.

use std::collections::{BTreeSet, VecDeque};
use std::mem;

use fsm_engine::Time;

use crate::actions::{Decoded, Signature};
use crate::limits::DEFAULT_QUEUE_CAPACITY;
use crate::requests::{Rejection, Request};
use crate::wildcards::{Args, Wildcards, substitute_args};

pub(crate) struct Queued {
    pub request: Request,
    pub deadline: Time,
    /// What the host said when it was last asked.
    pub serviceable: bool,
    /// Its arguments with the transition's, kept until either could have changed.
    pub decoded: Option<Decoded>,
}

#[derive(Default)]
pub(crate) struct Queue {
    pub entries: VecDeque<Box<Queued>>,
    /// Whether new requests are refused.
    pub closed: bool,
    /// Nothing in it expires before this.
    next_sweep: Option<Time>,
}

pub(crate) struct Queues {
    /// One for each transition.
    pub each: Vec<Queue>,
    pub capacity: usize,
    /// The queues that have a time for their next sweep, so that no others are looked at.
    sweeps: BTreeSet<(Time, usize)>,
    /// Nothing expires, and nothing is to be told, before this.
    pub next_sweep: Option<Time>,
    /// Requests that the listener has yet to hear were discarded.
    pub discarded: Vec<Request>,
}

impl Default for Queues {
    fn default() -> Self {
        Self {
            each: Vec::new(),
            capacity: DEFAULT_QUEUE_CAPACITY,
            sweeps: BTreeSet::new(),
            next_sweep: None,
            discarded: Vec::new(),
        }
    }
}

impl Queues {
    /// The requests on a transition. A ghost transition has none.
    #[inline]
    pub fn on(&self, transition: usize) -> &VecDeque<Box<Queued>> {
        const NONE: &VecDeque<Box<Queued>> = &VecDeque::new();
        self.each.get(transition).map_or(NONE, |queue| &queue.entries)
    }

    pub fn forget_arguments(&mut self) {
        for &(_, transition) in &self.sweeps {
            self.each[transition].entries.iter_mut().for_each(|entry| entry.decoded = None);
        }
    }

    pub fn discard_all(&mut self) {
        let entries = self.each.iter_mut().flat_map(|queue| queue.entries.drain(..));
        self.discarded.extend(entries.map(|entry| entry.request));
        for (_, transition) in mem::take(&mut self.sweeps) {
            self.each[transition].next_sweep = None;
        }
        self.next_sweep = Some(Time::ZERO);
    }

    /// Has the queue of `transition` swept no later than `deadline`.
    pub fn sweep_by(&mut self, transition: usize, deadline: Time) {
        let planned = &mut self.each[transition].next_sweep;
        if planned.is_some_and(|planned| planned <= deadline) {
            return;
        }
        if let Some(later) = planned.replace(deadline) {
            self.sweeps.remove(&(later, transition));
        }
        self.sweeps.insert((deadline, transition));
        self.next_sweep = Some(self.next_sweep.map_or(deadline, |next| next.min(deadline)));
    }

    /// The transitions whose queues are to be swept now, in order.
    pub fn take_due(&mut self, now: Time) -> Vec<usize> {
        let mut due = Vec::new();
        while let Some(&(_, transition)) = self.sweeps.first().filter(|(time, _)| *time <= now) {
            self.sweeps.pop_first();
            self.each[transition].next_sweep = None;
            due.push(transition);
        }
        self.next_sweep = self.sweeps.first().map(|&(time, _)| time);
        due.sort_unstable();
        due
    }
}

/// The arguments of a call: the transition's, then the request's.
pub(crate) fn decode(
    signature: &Signature,
    own: &Args,
    request: &Request,
    wildcards: &Wildcards,
) -> Result<Decoded, Rejection> {
    let mut args = substitute_args(&request.args, wildcards);
    args.extend(own.clone());
    let decoded = signature.decode(&request.action, &args);
    decoded.map_err(|mut misfits| Rejection::Argument(misfits.swap_remove(0).1))
}
