//! The tick. It is written once, as async code that waits only for async actions.

use core::pin::pin;
use core::task::{Context, Poll, Waker};
use std::format;
use std::vec::Vec;

use super::actions::{Call, NOP, Reply};
use super::definition::Exit;
use super::error::{Diagnostic, Error, ErrorKind};
use super::file::Place;
use super::machine::{Behaviour, Graph};
use super::messages::{Notice, Speaker};
use super::parts::{DELAY, Transition};
use super::policy::{Choice, Selection, Slot};
use super::requests::decode;
use super::resolve::Resolver;
use super::run::{Run, Serving, Status};
use super::wildcards::substitute_text;
use crate::Time;
use crate::observe::Happening;

/// Runs a phase that cannot wait, since no action is async.
#[inline]
fn at_once<T>(
    has_async_action: bool,
    phase: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    if !has_async_action
        && let Poll::Ready(result) = pin!(phase).poll(&mut Context::from_waker(Waker::noop()))
    {
        return result;
    }
    let message = "some actions are async: use `act_async`, and the other methods that end so";
    Err(Error::new(ErrorKind::Action, message))
}

impl<H> Behaviour<H> {
    /// One tick: the state phase and the transition phase, again while they lead to non-blocking
    /// states, and then the expiry of requests.
    ///
    /// Says whether [`state`](Self::state) was ever other than at the start, so entering or
    /// leaving limbo counts. It is an error to reach a state with an unresolved wildcard, or to
    /// pass the [step limit](Self::set_step_limit).
    pub fn act(&mut self, host: &mut H, now: Time) -> Result<bool, Error> {
        at_once(self.has_async_action, self.act_async(host, now))
    }

    /// Only the state phase: starts the state's clock, shows its message and calls its action.
    pub fn act_states(&mut self, host: &mut H, now: Time) -> Result<(), Error> {
        at_once(self.has_async_action, self.act_states_async(host, now))
    }

    /// Only the transition phase: tries candidates until one does not fail. With `only_requested`
    /// it takes only those that have a request, as it does anyway while the state is waiting.
    pub fn act_transitions(
        &mut self,
        host: &mut H,
        now: Time,
        only_requested: bool,
    ) -> Result<Status, Error> {
        at_once(self.has_async_action, self.act_transitions_async(host, now, only_requested))
    }

    /// Abandons any run, and does a transition phase whose one candidate is a `nop` to `to`.
    pub fn act_ghost_transition(
        &mut self,
        host: &mut H,
        now: Time,
        to: &str,
    ) -> Result<Status, Error> {
        at_once(self.has_async_action, self.act_ghost_transition_async(host, now, to))
    }

    /// [`act`](Self::act), awaiting async actions.
    ///
    /// If the future is dropped during a transition's action, the machine is left in limbo and
    /// the next tick calls the action again.
    pub async fn act_async(&mut self, host: &mut H, now: Time) -> Result<bool, Error> {
        let start = self.state_index();
        let (mut changed, mut steps, mut trail) = (false, 0, Vec::new());
        let result = loop {
            self.greet(host);
            if let Err(error) = self.act_states_async(host, now).await {
                break Err(error);
            }
            let status = self.act_transitions_async(host, now, false).await;
            changed |= self.state_index() != start;
            match status {
                Ok(Status::Done) if !self.graph.nodes[self.position.state].blocking => steps += 1,
                _ => break status.map(|_| changed),
            }
            if steps > self.step_limit {
                trail.push(self.position.state);
                if trail.len() > self.graph.nodes.len() {
                    break Err(self.cycle(&trail));
                }
            }
        };
        self.expire_requests(host, now);
        result
    }

    /// [`act_states`](Self::act_states), awaiting an async action.
    pub async fn act_states_async(&mut self, host: &mut H, now: Time) -> Result<(), Error> {
        let Some(state) = self.state_index().filter(|_| self.enabled) else { return Ok(()) };
        let (node, definition) = (&self.graph.nodes[state], &self.graph.definition);
        if let Some(pending) = &node.pending {
            return Err(pending.clone().into());
        }
        self.position.since.get_or_insert(now);
        if !core::mem::replace(&mut self.position.announced, true) && self.output.has_listener() {
            let (speaker, name) =
                (Speaker::State { blocking: node.blocking }, definition.name(state));
            self.output.say(host, definition.options, speaker, name, node.message.as_deref());
        }
        if let Some(inner) = &node.inner
            && let Some(args) = &inner.decoded
            && let Some((name, action)) = self.actions.0.get_index(inner.action)
        {
            if self.output.has_listener() {
                let message = inner.message.as_deref();
                self.output.say(host, definition.options, Speaker::InnerAction, name, message);
            }
            let call = Call { request: None, step: 0, now, retry_timeout: &mut None };
            if let Reply::Later(future) = (action.function)(host, args, call) {
                future.await;
            }
        }
        Ok(())
    }

    /// [`act_transitions`](Self::act_transitions), awaiting async actions.
    pub async fn act_transitions_async(
        &mut self,
        host: &mut H,
        now: Time,
        only_requested: bool,
    ) -> Result<Status, Error> {
        if !self.enabled || self.graph.nodes.is_empty() {
            return Ok(Status::Failed);
        }
        match &mut self.position.run {
            Some(run) => run.resumed = true,
            None => self.gather(host, now, only_requested)?,
        }
        self.try_candidates(host, now).await
    }

    /// [`act_ghost_transition`](Self::act_ghost_transition), awaiting an async `nop`.
    pub async fn act_ghost_transition_async(
        &mut self,
        host: &mut H,
        now: Time,
        to: &str,
    ) -> Result<Status, Error> {
        let to = self.graph.definition.find(to, &Place::NOWHERE)?;
        let mut resolver = Resolver::lenient(&self.actions, &self.applied);
        let ghost = resolver.edge(&Transition::new("", NOP, "").ready(true));
        resolver.report.finish()?;
        if !self.enabled {
            return Ok(Status::Failed);
        }
        self.position.run = None;
        self.forget_ghost();
        let exit = Exit { transition: self.graph.edges.len(), to };
        self.graph.edges.extend(ghost);
        self.position.candidates.clear();
        self.position.candidates.push(Slot { exit, requests: 0, attempts: 0 });
        self.try_candidates(host, now).await
    }

    /// Removes the edge of the last ghost transition, and its run if that is still in flight.
    pub(super) fn forget_ghost(&mut self) {
        let real = self.graph.queues.each.len();
        self.graph.edges.truncate(real);
        self.position.run.take_if(|run| run.exit.transition >= real);
    }

    #[inline]
    fn greet(&mut self, host: &mut H) {
        if self.welcome.is_some()
            && self.state_index() == Some(self.graph.definition.initial)
            && let Some(template) = self.welcome.take()
        {
            self.output.notify(host, Notice::Message(&substitute_text(&template, &self.applied)));
        }
    }

    /// The error for a tick whose last states were `trail`, which is long enough to repeat one.
    #[cold]
    fn cycle(&self, trail: &[usize]) -> Error {
        let definition = &self.graph.definition;
        let mut seen = std::vec![None; self.graph.nodes.len()];
        let repeat = trail
            .iter()
            .enumerate()
            .find_map(|(end, &state)| Some(seen[state].replace(end)?..=end));
        let cycle = repeat.map_or(trail, |range| &trail[range]);
        let names: Vec<&str> = cycle.iter().map(|&state| definition.name(state)).collect();
        let message = format!(
            "the tick does not end: it goes round {}; make one of these states blocking",
            names.join(" -> ")
        );
        Diagnostic::new(ErrorKind::Cycle, message, &definition.states[cycle[0]].place).into()
    }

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
    fn gather(&mut self, host: &H, now: Time, only_requested: bool) -> Result<(), Error> {
        let (state, since) = (self.position.state, self.position.since.unwrap_or(now));
        let waiting = self.graph.nodes[state].waiting.is_some_and(|time| now - since < time);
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
            let unrequested = edge.ready && !waiting && !only_requested;
            let requests = self.count_requests(host, exit.transition);
            if unrequested || requests > 0 {
                self.position.candidates.push(Slot { exit, requests, attempts: 0 });
            }
        }
        Ok(())
    }

    async fn try_candidates(&mut self, host: &mut H, now: Time) -> Result<Status, Error> {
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
