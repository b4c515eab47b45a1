//! The tick. It is written once, as async code that waits only for async actions.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use fsm_engine::Time;

use super::Behaviour;
use crate::actions::{Call, NOP, Reply};
use crate::definition::Exit;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::messages::{Notice, Speaker};
use crate::origin::Origin;
use crate::parts::Transition;
use crate::policy::Slot;
use crate::resolve::Resolver;
use crate::run::Status;
use crate::wildcards::substitute_text;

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
    /// it takes only those that have a request. The state's waiting time counts only through that:
    /// [`act`](Self::act) passes [`must_wait`](Self::must_wait).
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
            let status = self.act_transitions_async(host, now, self.must_wait(now)).await;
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
        if !std::mem::replace(&mut self.position.announced, true) && self.output.has_listener() {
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
        let to = self.graph.definition.find(to, &Origin::NOWHERE)?;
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
        let mut seen = vec![None; self.graph.nodes.len()];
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
        Diagnostic::new(ErrorKind::Cycle, message, &definition.states[cycle[0]].origin).into()
    }
}
