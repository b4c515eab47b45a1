//! What the explorer needs of children: a way in, and addresses that it can use again.

use super::brood::{Brood, Member};
use super::{Child, Roomy};
use crate::engine::{Bound, Rules, State, Storage, next_timer};
use crate::inspect::VisitChild;
use crate::{Context, InputOf, Protocol};

impl<P: Protocol, C: Child<Protocol = P>, O: State, B: Roomy, L: Bound> Brood<C, O, B, L> {
    /// Lets `visit` at each live child. It may change clocks.
    pub(super) fn open_each<S>(&mut self, visit: VisitChild<'_, P, S>)
    where
        C: Rules<InputOf<P>, S>,
    {
        for position in 0..self.members.len() {
            let live = self.members.get(position).filter(|it| !it.has_ended());
            let Some(serial) = live.map(|it| it.serial) else { continue };
            self.change(serial, |Member { machine, needs, .. }| {
                visit(serial, machine);
                needs.timer = next_timer(machine);
            });
        }
    }
}

impl<P: Protocol, S> Context<P, S> {
    /// Has the children whose addresses can be seen get tags that count up from `first`. Those
    /// would otherwise depend on how many children came before.
    #[doc(hidden)]
    pub fn deal_tags_from(&mut self, first: u32) {
        self.next_tag = first;
    }

    /// The next of those tags, or 0.
    #[doc(hidden)]
    pub fn next_tag(&self) -> u32 {
        self.next_tag
    }

    pub(super) fn deal_tag(&mut self) -> Option<u32> {
        let tag = Some(self.next_tag).filter(|&tag| tag != 0)?;
        self.next_tag = tag.wrapping_add(1);
        Some(tag)
    }
}
