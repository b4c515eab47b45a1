//! Saying what the host does with calls and emitted items.

use std::fmt::Debug;
use std::hash::Hash;

use super::Explorer;
use crate::explore::explorable::Explorable;
use crate::explore::services::service;

/// The host's side. Where several functions give outcomes for one call or item, any may happen.
impl<P: Explorable> Explorer<P> {
    /// The events that may answer an emitted item. Unless there are none, one of them comes at some
    /// later moment. If the emitting machine has finished by then, it is a dead letter.
    pub fn answer(mut self, answers: impl Fn(&P::Output) -> Vec<P::Event> + 'static) -> Self {
        self.scenario.services.item_answers.push(Box::new(answers));
        self
    }

    /// The replies that a call may get. One of them comes at some later moment, unless the call is
    /// cancelled first.
    ///
    /// Replies to other calls are passed over, and a call that is left with none is a
    /// [problem](crate::explore::Problem::NoReply).
    pub fn answer_calls(mut self, replies: impl Fn(&P::Call) -> Vec<P::Reply> + 'static) -> Self {
        self.scenario.services.call_answers.push(Box::new(replies));
        self
    }

    /// Has the host keep a state, such as a bank's ledger, that all agents share. It starts as
    /// `first`, and conditions read it with [`World::kept`](crate::explore::World::kept). There
    /// may be one of each type.
    pub fn keep<S: Debug + Eq + Hash + 'static>(mut self, first: S) -> Self {
        let kept = &mut self.scenario.services.kept;
        *kept = kept.with(first);
        self
    }

    /// As [`answer_calls`](Self::answer_calls), for calls that read or change a state. `outcomes`
    /// gives each reply with the state after it.
    ///
    /// The effect is a step of its own, some time after the call and before its answer. A call that
    /// is cancelled before that step may still take it, at any later moment, or never.
    ///
    /// # Panics
    ///
    /// If no `S` has been given to [`keep`](Self::keep).
    #[track_caller]
    pub fn serve_calls<S: Debug + Eq + Hash + 'static>(
        mut self,
        outcomes: impl Fn(&S, &P::Call) -> Vec<(S, P::Reply)> + 'static,
    ) -> Self {
        let services = &mut self.scenario.services;
        services.call_services.push(service(&services.kept, outcomes));
        self
    }

    /// As [`answer`](Self::answer), for emitted items that read or change a state. `outcomes` gives
    /// each state that may follow, with the event that then answers, if any does.
    ///
    /// The handler is a step of its own, and is sure to run whatever becomes of the machine.
    ///
    /// # Panics
    ///
    /// If no `S` has been given to [`keep`](Self::keep).
    #[track_caller]
    pub fn serve_items<S: Debug + Eq + Hash + 'static>(
        mut self,
        outcomes: impl Fn(&S, &P::Output) -> Vec<(S, Option<P::Event>)> + 'static,
    ) -> Self {
        let services = &mut self.scenario.services;
        services.item_services.push(service(&services.kept, outcomes));
        self
    }

    /// Of one agent's cancelled calls that are equal, up to `most` at a time may still have their
    /// effect. The default is 2. Without such a bound, endless retries would have endless states.
    pub fn late_calls(mut self, most: usize) -> Self {
        self.scenario.services.late_calls = most;
        self
    }
}
