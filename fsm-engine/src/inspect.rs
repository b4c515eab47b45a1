//! How the explorer looks inside a machine of any script. Generated code implements these traits
//! for the enum of a `Protocol:`.

use crate::engine::{
    Choice, Clock, Definition, Lane, Offer, QueueSlot, Rules, Step, Timer, choose,
};
use crate::{Context, InputOf, Protocol};

/// The struct of one of the scripts of protocol `P`, or `P` itself, which stands for them all.
pub trait Member<P> {
    /// `machine`, if it is of this script.
    fn of(machine: &P) -> Option<&Self>;
}

impl<P> Member<P> for P {
    #[inline]
    fn of(machine: &P) -> Option<&P> {
        Some(machine)
    }
}

/// A machine of any of a protocol's scripts.
pub trait Inspected: Protocol {
    /// Its script's struct.
    fn inside(&mut self) -> &mut dyn Inside<Self>;
}

impl<M: Protocol + Inside<M>> Inspected for M {
    #[inline]
    fn inside(&mut self) -> &mut dyn Inside<Self> {
        self
    }
}

/// What a script's struct holds beside its state and its variables.
pub trait Inside<P: Protocol> {
    /// Visits the timers of the active states, and gives their clocks.
    fn timers_and_clocks(&mut self, visit: &mut dyn FnMut(Timer)) -> &mut [Clock];

    /// What tells the timer with this clock from all others, if a `Resume` may go on with it.
    fn resumable(&self, slot: usize) -> Option<usize>;

    /// Visits the rules that keep the parked items parked.
    fn deferring_rules(&self, cx: &Context<P>, visit: &mut dyn FnMut(&'static str));
}

impl<P: Protocol, M: Definition<Protocol = P> + Rules<InputOf<P>, P::Shared>> Inside<P> for M {
    fn timers_and_clocks(&mut self, visit: &mut dyn FnMut(Timer)) -> &mut [Clock] {
        self.timers(visit);
        self.clocks_mut()
    }

    fn resumable(&self, slot: usize) -> Option<usize> {
        self.paused_position(slot)
    }

    fn deferring_rules(&self, cx: &Context<P>, visit: &mut dyn FnMut(&'static str)) {
        for entry in self.queue().get().into_iter().flat_map(|queue| queue.entries(Lane::Parked)) {
            if let Choice::Defer(step) = choose(self, Offer::new(&entry.item), cx) {
                visit(M::SCRIPT.rule(step.first()));
            }
        }
    }
}
