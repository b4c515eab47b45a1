//! What the user's conditions see.

use fsm_engine::__private::Member;
use fsm_engine::{Agent, Mail};

use super::explorable::Explorable;
use super::search::{Position, Source};
use super::state::{Kept, Known, Local};

/// The whole system in one state.
///
/// Its machines include the finished ones, unless they are
/// [forgotten](super::Explorer::forget_finished). `S` is a script's struct, or the protocol's enum
/// for the machines of all scripts.
pub struct World<'a, P: Explorable> {
    pub(super) known: &'a Known<P>,
    pub(super) position: Position<'a>,
}

impl<'a, P: Explorable> World<'a, P> {
    /// The machines of a script, in every agent.
    #[inline]
    pub fn machines<S: Member<P> + 'a>(&self) -> impl Iterator<Item = &'a S> + use<'a, P, S> {
        self.known.locals(self.position).flat_map(Local::machines).filter_map(S::of)
    }

    /// How many machines pass `test`, as in `count(|it: &Bidder| it.is_in(BidderState::Working))`.
    #[inline]
    pub fn count<S: Member<P> + 'a>(&self, mut test: impl FnMut(&S) -> bool) -> usize {
        self.machines().filter(|machine| test(machine)).count()
    }

    /// The machines of a script in one agent.
    ///
    /// # Panics
    ///
    /// If there is no such agent.
    #[track_caller]
    pub fn machines_of<S: Member<P> + 'a>(
        &self,
        agent: impl Into<Agent>,
    ) -> impl Iterator<Item = &'a S> {
        self.local(agent.into()).machines().filter_map(S::of)
    }

    /// An agent's shared variables.
    ///
    /// # Panics
    ///
    /// If there is no such agent.
    #[track_caller]
    pub fn shared(&self, agent: impl Into<Agent>) -> &'a P::Shared {
        &self.local(agent.into()).shared
    }

    /// The state of this type that the host [keeps](super::Explorer::keep).
    ///
    /// # Panics
    ///
    /// If it keeps none.
    #[track_caller]
    pub fn kept<S: 'static>(&self) -> &'a S {
        self.all_kept().get()
    }

    /// The messages that agents have sent and that have not arrived.
    pub fn in_flight(&self) -> impl Iterator<Item = &'a P::Message> + use<'a, P> {
        self.mail().map(Mail::body)
    }

    pub(super) fn agents(&self) -> impl Iterator<Item = (Agent, &'a Local<P>)> + use<'a, P> {
        let known = self.known;
        (0..).zip(known.locals(self.position)).map(|(number, it)| (known.agents.name(number), it))
    }

    pub(super) fn all_kept(&self) -> &'a Kept {
        self.known.kept(self.known.kept_at(self.position))
    }

    pub(super) fn mail(&self) -> impl Iterator<Item = &'a P::Mail> + use<'a, P> {
        let known = self.known;
        let sent =
            self.position.in_flight().filter(|(source, _)| matches!(source, Source::Agent(_)));
        sent.filter_map(move |(_, item)| known.input(item)?.as_message())
    }

    #[track_caller]
    fn local(&self, agent: Agent) -> &'a Local<P> {
        let number = self.known.agents.number(agent);
        self.known.local(number, self.position.values[number as usize])
    }
}
