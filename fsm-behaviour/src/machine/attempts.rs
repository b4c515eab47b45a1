//! The transition phase: listing the candidates, and trying them until one does not fail.

use fsm_engine::Time;
use fsm_engine::observe::Happening;

use super::Behaviour;
use super::selection::Selection;
use crate::actions::{Call, Reply};
use crate::error::Error;
use crate::graph::Graph;
use crate::messages::{Notice, Speaker};
use crate::parts::DELAY;
use crate::policy::{Choice, Slot};
use crate::queues::decode;
use crate::run::{Run, Serving, Status};

impl<H> Behaviour<H> {
    /// Asks the host which requests of a transition it can serve, and counts them.
    #[inline]
    fn count_requests(&mut self, host: &H, transition: usize) -> usize {
        let Some(queue) = self.graph.queues.each.get_mut(transition) else { return 0 };
        let Some(test) = &self.serviceable else { return queue.entries.len() };
        queue.entries.iter_mut().for_each(|entry| entry.serviceable = test(host, &entry.request));
        queue.entries.iter().filter(|entry| entry.serviceable).count()
    }

    /// Lists the candidates of the current state.
    #[inline]
    pub(super) fn gather(
        &mut self,
        host: &H,
        now: Time,
        only_requested: bool,
    ) -> Result<(), Error> {
        let (state, since) = (self.position.state, self.position.since.unwrap_or(now));
        self.position.candidates.clear();
        for index in 0..self.graph.definition.exits[state].len() {
            let exit = self.graph.definition.exits[state][index];
            let edge = &self.graph.edges[exit.transition];
            if let Some(pending) = &edge.pending {
                return Err(pending.clone().into());
            }
            if edge.times[DELAY].is_some_and(|delay| now - since <= delay) {
                continue;
            }
            let unrequested = edge.ready && !only_requested;
            let requests = self.count_requests(host, exit.transition);
            if unrequested || requests > 0 {
                self.position.candidates.push(Slot { exit, requests, attempts: 0 });
            }
        }
        Ok(())
    }

    pub(super) async fn try_candidates(
        &mut self,
        host: &mut H,
        now: Time,
    ) -> Result<Status, Error> {
        self.position.changed = false;
        loop {
            let mut vetoed = false;
            if self.position.run.is_none() {
                let Some(selection) = self.select(host)? else { return Ok(Status::Failed) };
                let Selection { choice, vetoed: veto } = selection;
                self.start(choice, now);
                vetoed = veto;
            }
            let status = match if vetoed { Err(Status::Failed) } else { self.attempt(host, now) } {
                Ok(Reply::Now(succeeded)) => Ok(succeeded),
                Ok(Reply::Later(future)) => Ok(future.await),
                Err(status) => Err(status),
            };
            match self.conclude(host, now, status) {
                Status::Failed => {}
                status => return Ok(status),
            }
        }
    }

    /// Enters limbo.
    #[inline]
    fn start(&mut self, Choice { candidate, request }: Choice, now: Time) {
        let exit = self.position.candidates[candidate].exit;
        let edge = &self.graph.edges[exit.transition];
        let served = request.and_then(|nth| {
            let entries = self.graph.queues.on(exit.transition).iter().enumerate();
            entries.filter(|(_, entry)| entry.serviceable).nth(nth)
        });
        let (serving, steps) = match served {
            Some((index, entry)) => (Serving::Queued(index), entry.request.steps.unwrap_or(1)),
            None => (Serving::Nobody, edge.steps),
        };
        self.position.run = Some(Run::new(candidate, exit, edge, serving, steps, now));
    }

    /// Calls the action of the run, or says how the attempt ends without a call.
    #[inline]
    fn attempt<'a>(&'a mut self, host: &'a mut H, now: Time) -> Result<Reply<'a>, Status> {
        let run = self.position.run.as_mut().ok_or(Status::Failed)?;
        let Graph { definition, edges, queues, .. } = &mut self.graph;
        let transition = run.exit.transition;
        let on = &edges[transition].on;
        let (name, action) = self.actions.0.get_index(on.action).ok_or(Status::Failed)?;
        if run.successes == 0 && self.output.has_listener() {
            let request = run.serving.entry(queues, transition).map(|entry| &entry.request);
            let speaker = Speaker::Transition { request, queued: queues.on(transition).len() };
            self.output.say(host, definition.options, speaker, name, on.message.as_deref());
        }
        if let Some(status) = run.timed_out(now) {
            return Err(status);
        }

        let entry = match &mut run.serving {
            Serving::Nobody => None,
            Serving::Queued(index) => Some(&mut queues.each[transition].entries[*index]),
            Serving::Expired(entry) => {
                // It is in no queue, so it was not told if wildcards or actions changed.
                entry.decoded = None;
                Some(entry)
            }
        };
        let (request, args) = match entry {
            None => (None, &on.decoded),
            Some(entry) if entry.request.args.is_empty() && on.decoded.is_some() => {
                (Some(&entry.request), &on.decoded)
            }
            Some(entry) => {
                let request = &entry.request;
                if entry.decoded.is_none() {
                    let decoded = decode(&action.signature, &on.args, request, &self.wildcards);
                    let unfit = |reason| {
                        self.output.notify(host, Notice::Unfit { request, reason: &reason })
                    };
                    entry.decoded = decoded.map_err(unfit).ok();
                }
                (Some(request), &entry.decoded)
            }
        };
        let call =
            Call { request, step: run.successes, now, retry_timeout: &mut run.retry_timeout };
        Ok((action.function)(host, args.as_ref().ok_or(Status::Failed)?, call))
    }

    /// Acts on what the action returned, or on the status of an attempt without a call.
    #[inline]
    fn conclude(&mut self, host: &mut H, now: Time, outcome: Result<bool, Status>) -> Status {
        let Some(run) = &mut self.position.run else { return Status::Failed };
        let status = outcome.map_or_else(|status| status, |succeeded| run.record(succeeded, now));
        let (graph, exit, from) = (&self.graph, run.exit, self.position.state);
        let (definition, rule) = (&graph.definition, || graph.action_name(exit.transition));
        if self.output.has_listener() {
            let has_message = graph.edges[exit.transition].on.message.is_some();
            self.output.attempted(host, definition.options, rule(), has_message, status);
        }
        match status {
            Status::Done => {
                self.output.observe(definition, now, || Happening::Fired {
                    rule: rule(),
                    from: definition.name(from),
                    to: Some(definition.name(exit.to)),
                    input: (!matches!(run.serving, Serving::Nobody)).then(rule),
                });
                self.complete(host);
            }
            Status::Running => {}
            Status::Failed => {
                self.output.observe(definition, now, || Happening::Failed { rule: rule() });
                self.fail(host);
            }
        }
        status
    }

    #[inline]
    fn complete(&mut self, host: &mut H) {
        let position = &mut self.position;
        let Some(Run { exit, serving, .. }) = position.run.take() else { return };
        position.changed = exit.to != position.state;
        position.announced &= !position.changed;
        position.previous = Some(position.state);
        position.state = exit.to;
        position.since = None;
        position.last_completed = Some(self.graph.edges[exit.transition].on.action);

        let served = match serving {
            Serving::Nobody => None,
            Serving::Queued(index) => self.graph.queues.each[exit.transition].entries.remove(index),
            Serving::Expired(entry) => Some(entry),
        };
        if let Some(entry) = served {
            let state = self.graph.definition.name(exit.to);
            self.output.notify(host, Notice::Completed { request: &entry.request, state });
        }
        if self.position.changed && !self.graph.queues.on(exit.transition).is_empty() {
            self.propagate(exit.transition);
        }
    }

    /// Leaves limbo, sends the request to the back, and drops the candidates that are used up.
    fn fail(&mut self, host: &H) {
        let Some(run) = self.position.run.take() else { return };
        if let Serving::Queued(index) = run.serving {
            let entries = &mut self.graph.queues.each[run.exit.transition].entries;
            let failed = entries.remove(index);
            entries.extend(failed);
        }
        // While the run was in flight, requests may have come and gone, and flags changed.
        if run.resumed {
            for index in 0..self.position.candidates.len() {
                let transition = self.position.candidates[index].exit.transition;
                self.position.candidates[index].requests = self.count_requests(host, transition);
            }
        }
        let candidates = &mut self.position.candidates;
        let slot = &mut candidates[run.candidate];
        slot.attempts += 1;
        if slot.attempts >= slot.requests {
            candidates.remove(run.candidate);
        }
        if run.resumed {
            candidates
                .retain(|slot| slot.requests > 0 || self.graph.edges[slot.exit.transition].ready);
        }
    }
}
