//! The audit of a store's history against its book.

use std::collections::BTreeMap;

use fsm_runtime::MachineId;
use fsm_runtime::store::{Archive, History, Lookup};

use crate::audit::{Audit, Verdict, require};
use crate::book::Book;
use crate::facts::Serial;

impl Audit {
    /// History has just the steps that were released, in their order, by id and by key. Every machine
    /// must have ended.
    pub fn check_history(&self, book: &Book, archive: &Archive) -> Verdict {
        let mut by_machine = BTreeMap::<MachineId, Vec<_>>::new();
        let mut by_order = BTreeMap::<u32, Vec<_>>::new();
        for (&serial, &machine) in &book.steps {
            by_machine.entry(machine).or_default().push(serial);
            let order = self.steps[&serial].step.order;
            order.into_iter().for_each(|order| by_order.entry(order).or_default().push(serial));
        }
        let find = |lookup: Lookup| archive.history(lookup).map_err(|error| error.to_string());
        for (machine, steps) in by_machine {
            let history = find(machine.into())?;
            let told = serials(&history);
            require!(
                told == steps,
                "history is committed with each step: {machine} has {told:?}, not {steps:?}"
            );
            require!(history.ending().is_some(), "history tells how {machine} ended");
            check_ids(&history)?;
        }
        for (order, steps) in by_order {
            let told = serials(&find(Lookup::key_text(order.to_string()))?);
            require!(
                told == steps,
                "history is found by key: order {order} has {told:?}, not {steps:?}"
            );
        }
        Ok(())
    }
}

/// A request shows under its id, also after it has waited for a suspended machine.
fn check_ids(history: &History) -> Verdict {
    for input in history.steps.iter().filter_map(|step| step.input.as_ref()) {
        let token = input.fields.as_ref().and_then(|it| it.get::<usize>("token").ok());
        let is_named = token.is_none_or(|token| input.id == Some(token.to_string()));
        require!(is_named, "history has the id of each input: {input}");
    }
    Ok(())
}

/// Each step of the workload sends its serial to the host.
fn serials(history: &History) -> Vec<Serial> {
    let outputs = history.steps.iter().flat_map(|step| &step.outputs);
    outputs.filter_map(|item| item.fields.as_ref()?.get("serial").ok()).collect()
}
