//! Running many items in order, while the machines of later ones are fetched from memory.

use fsm_engine::{Coordinated, InputOf, MachineId, Observer};

use super::Coordinator;
use super::slab::GROUP;

/// How many items of a batch are held at a time.
const STRETCH: usize = 256;

impl<P: Coordinated, O: Observer> Coordinator<P, O> {
    /// Does what [`handle`](Self::handle) would for each item in turn, but faster when the
    /// machines do not fit in the processor's cache.
    pub fn handle_batch<I: Into<InputOf<P>>>(
        &mut self,
        items: impl IntoIterator<Item = (Option<MachineId>, I)>,
    ) {
        let mut items = items.into_iter().map(|(to, input)| (to, input.into()));
        let mut batch = std::mem::take(&mut self.batch);
        let mut may_have_more = true;
        while may_have_more {
            batch.extend(items.by_ref().take(STRETCH));
            may_have_more = batch.len() == STRETCH;
            // While one group runs, the next group's machines and the keys after those arrive.
            let mut ahead = self.machines.prefetch_group(&batch);
            self.machines.prefetch_keyed(&ahead);
            ahead = self.machines.prefetch_group(batch.get(GROUP..).unwrap_or_default());
            let mut rest = batch.drain(..);
            while rest.len() > 0 {
                self.machines.prefetch_keyed(&ahead);
                let later = rest.as_slice().get(2 * GROUP..).unwrap_or_default();
                ahead = self.machines.prefetch_group(later);
                for (to, input) in rest.by_ref().take(GROUP) {
                    self.router.handle(&mut self.machines, to, input);
                }
            }
        }
        self.batch = batch;
    }
}
