//! How the explorer looks inside a machine of any script. Generated code implements these traits
//! for the enum of a `Protocol:`.

use crate::engine::{
    Active, Children, Choice, Claim, Clock, Definition, Lane, Offer, QueueSlot, Rules, Running,
    State, Step, Timer, choose,
};
use crate::{Context, InputOf, Protocol, Script};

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

/// What is called with each child and its serial.
pub type VisitChild<'a, P, S> = &'a mut dyn FnMut(u32, &mut dyn Inside<P, S>);

/// What a script's struct holds beside its state and its variables.
pub trait Inside<P: Protocol, S = <P as Protocol>::Shared> {
    /// Its script.
    fn table(&self) -> &'static Script;

    /// Visits the names of the active leaves.
    fn leaf_names(&self, visit: &mut dyn FnMut(&'static str));

    /// Visits its own live children, by script and then in the order spawned.
    fn each_child(&mut self, visit: VisitChild<'_, P, S>);

    /// Visits the tags of its live children at any depth, if their addresses can be seen.
    fn child_tags(&self, visit: &mut dyn FnMut(u32));

    /// Visits the timers of the active states, and gives their clocks.
    fn timers_and_clocks(&mut self, visit: &mut dyn FnMut(Timer)) -> &mut [Clock];

    /// What tells the timer with this clock from all others, if a `Resume` may go on with it.
    fn resumable(&self, slot: usize) -> Option<usize>;

    /// Visits the rules that keep the parked items parked.
    fn deferring_rules(&self, cx: &Context<P, S>, visit: &mut dyn FnMut(&'static str));
}

impl<P: Protocol, S, M: Definition<Protocol = P> + Rules<InputOf<P>, S>> Inside<P, S> for M {
    fn table(&self) -> &'static Script {
        M::SCRIPT
    }

    fn leaf_names(&self, visit: &mut dyn FnMut(&'static str)) {
        self.state().leaves().for_each(|leaf| visit(M::SCRIPT.state(leaf.index())));
    }

    fn each_child(&mut self, visit: VisitChild<'_, P, S>) {
        if let Some(children) = self.running_mut() {
            children.inspect(visit);
        }
    }

    fn child_tags(&self, visit: &mut dyn FnMut(u32)) {
        self.children().claims(&mut |claim| {
            if let Claim::Tag(tag) = claim {
                visit(tag);
            }
        });
    }

    fn timers_and_clocks(&mut self, visit: &mut dyn FnMut(Timer)) -> &mut [Clock] {
        self.timers(visit);
        self.clocks_mut()
    }

    fn resumable(&self, slot: usize) -> Option<usize> {
        self.paused_position(slot)
    }

    fn deferring_rules(&self, cx: &Context<P, S>, visit: &mut dyn FnMut(&'static str)) {
        for entry in self.queue().get().into_iter().flat_map(|queue| queue.entries(Lane::Parked)) {
            if let Choice::Defer(step) = choose(self, Offer::new(&entry.item), cx) {
                visit(M::SCRIPT.rule(step.first()));
            }
        }
    }
}
