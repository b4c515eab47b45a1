//! The `tracing` spans of async work, so that what a service logs names the machine that it is for.

use fsm_engine::{Coordinated, MachineId, Observer};

use crate::Coordinator;

/// Nothing, without the feature.
#[derive(Default)]
pub(super) struct Span(#[cfg(feature = "tracing")] Option<tracing::Span>);

#[cfg(feature = "tracing")]
impl Span {
    /// That of the work on a call or an emitted item of this name.
    #[inline]
    pub fn of<P: Coordinated>(
        agent: &Coordinator<P, impl Observer>,
        id: MachineId,
        item: &str,
    ) -> Self {
        Self(Some(tracing::info_span!(
            target: "fsm",
            "work",
            script = agent.get(id).map(|it| it.script().name),
            machine = id.get(),
            key = agent.get(id).and_then(P::shown_key).map(tracing::field::display),
            item
        )))
    }

    #[inline]
    pub fn around<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        tracing::Instrument::instrument(work, self.0.unwrap_or_else(tracing::Span::none))
    }
}

#[cfg(not(feature = "tracing"))]
impl Span {
    #[inline]
    pub fn of<P: Coordinated>(_: &Coordinator<P, impl Observer>, _: MachineId, _: &str) -> Self {
        Self()
    }

    #[inline]
    pub fn around<F: Future>(self, work: F) -> F {
        work
    }
}
