//! Matching requests to transitions, passing them on, and expiring them.

use std::mem;

use fsm_engine::observe::Happening;
use fsm_engine::{Reason, Time};

use super::Behaviour;
use crate::actions::Decoded;
use crate::limits::REQUEST_LIFETIME;
use crate::messages::Notice;
use crate::queues::{Queued, decode};
use crate::requests::{Rejected, Rejection, Request};
use crate::run::Serving;
use crate::wildcards::agree;

/// Where a request is to go.
struct Admission {
    transition: usize,
    /// The entry with the same requester and id.
    replaces: Option<usize>,
    decoded: Option<Decoded>,
}

impl<H> Behaviour<H> {
    /// Queues `request` on the first transition that matches it, to be served by a later tick.
    pub fn request(&mut self, request: Request, now: Time) -> Result<(), Rejected> {
        let input = &*request.action;
        self.output.observe(&self.graph.definition, now, || Happening::Delivered { input });
        match self.admit(&request) {
            Ok(admission) => {
                let timeout = request.timeout.filter(|time| !time.is_zero());
                let deadline = now + timeout.unwrap_or(REQUEST_LIFETIME).min(REQUEST_LIFETIME);
                let entry = Queued { request, deadline, serviceable: true, decoded: None };
                self.enqueue(admission, Box::new(entry));
                Ok(())
            }
            Err(rejection) => {
                let reason = match rejection {
                    Rejection::UnknownState | Rejection::NoMatch => Reason::Unhandled,
                    Rejection::Refused | Rejection::Argument(_) => Reason::Refused,
                    Rejection::Full => Reason::Full,
                };
                let returned = || Happening::Returned { input, reason };
                self.output.observe(&self.graph.definition, now, returned);
                Err(Rejected { request: Box::new(request), reason: rejection })
            }
        }
    }

    /// Sets how many requests each transition may hold.
    pub fn set_queue_capacity(&mut self, capacity: usize) {
        self.graph.queues.capacity = capacity;
    }

    /// Has each transition phase ask whether a queued request can be served now, for example
    /// because its requester is connected. One that cannot stays queued.
    pub fn set_serviceable(&mut self, test: impl Fn(&H, &Request) -> bool + Send + 'static) {
        self.serviceable = Some(Box::new(test));
    }

    fn admit(&self, request: &Request) -> Result<Admission, Rejection> {
        let (graph, definition) = (&self.graph, &self.graph.definition);
        let find = |name: &Option<String>| {
            let index = |name| definition.states.get_index_of(name).ok_or(Rejection::UnknownState);
            name.as_ref().map(index).transpose()
        };
        let (from, to) = (find(&request.from)?.unwrap_or(self.position.state), find(&request.to)?);
        let (action, _, found) =
            self.actions.0.get_full(&request.action).ok_or(Rejection::NoMatch)?;
        let exit = definition.exits.get(from).into_iter().flatten().find(|exit| {
            let on = &graph.edges[exit.transition].on;
            on.action == action
                && to.is_none_or(|to| to == exit.to)
                && agree(&request.args, &on.args)
        });
        let allowed = request.args.keys().all(|name| found.signature.allows(name));
        let transition = exit.filter(|_| allowed).ok_or(Rejection::NoMatch)?.transition;

        let (edge, queue) = (&graph.edges[transition], &graph.queues.each[transition]);
        if queue.closed {
            return Err(Rejection::Refused);
        }
        let replaces = queue.entries.iter().position(|known| {
            known.request.id == request.id && known.request.requester == request.requester
        });
        if replaces.is_none() && queue.entries.len() >= graph.queues.capacity {
            return Err(Rejection::Full);
        }
        let adds_nothing = request.args.is_empty() && edge.on.decoded.is_some();
        let decoded = (!adds_nothing && edge.pending.is_none())
            .then(|| decode(&found.signature, &edge.on.args, request, &self.wildcards))
            .transpose()?;
        Ok(Admission { transition, replaces, decoded })
    }

    fn enqueue(&mut self, admission: Admission, mut entry: Box<Queued>) {
        let Admission { transition, replaces, decoded } = admission;
        let running = self.position.run.as_ref().and_then(|run| run.queued_on(transition));
        self.graph.queues.sweep_by(transition, entry.deadline);
        let entries = &mut self.graph.queues.each[transition].entries;
        entry.decoded = decoded;
        match replaces {
            Some(index) if running == Some(index) => {}
            Some(index) => entries[index] = entry,
            None => entries.push_back(entry),
        }
    }

    /// Moves what is left on a completed transition to those of the new state that match.
    pub(super) fn propagate(&mut self, transition: usize) {
        for _ in 0..self.graph.queues.on(transition).len() {
            let Some(mut entry) = self.graph.queues.each[transition].entries.pop_front() else {
                break;
            };
            (entry.request.from, entry.request.to) = (None, None);
            match self.admit(&entry.request) {
                Ok(admission) => self.enqueue(admission, entry),
                Err(_) => self.graph.queues.each[transition].entries.push_back(entry),
            }
        }
    }

    /// Removes the requests that have waited too long, and tells the listener. [`act`](Self::act)
    /// ends with this; call it when running the phases one by one.
    #[inline]
    pub fn expire_requests(&mut self, host: &mut H, now: Time) {
        if self.graph.queues.next_sweep.is_some_and(|due| due <= now) {
            self.sweep(host, now);
        }
    }

    fn sweep(&mut self, host: &mut H, now: Time) {
        let queues = &mut self.graph.queues;
        for request in mem::take(&mut queues.discarded) {
            self.output.notify(host, Notice::Discarded(&request));
        }
        for transition in queues.take_due(now) {
            let queue = &mut queues.each[transition];
            let mut run = self.position.run.as_mut();
            let running = run.as_ref().and_then(|run| run.queued_on(transition));
            let mut kept = 0;
            for index in 0..queue.entries.len() {
                let Some(entry) = queue.entries.pop_front() else { break };
                let serving = if entry.deadline > now {
                    queue.entries.push_back(entry);
                    kept += 1;
                    Serving::Queued(kept - 1)
                } else {
                    let (input, reason) = (&*entry.request.action, Reason::Unhandled);
                    let returned = || Happening::Returned { input, reason };
                    self.output.observe(&self.graph.definition, now, returned);
                    self.output.notify(host, Notice::Expired(&entry.request));
                    Serving::Expired(entry)
                };
                if let Some(run) = run.as_mut().filter(|_| running == Some(index)) {
                    run.serving = serving;
                }
            }
            if let Some(deadline) = queue.entries.iter().map(|entry| entry.deadline).min() {
                queues.sweep_by(transition, deadline);
            }
        }
    }
}
