//! The language, compiled for real and run.

mod calls;
mod capacity;
mod deferral;
mod guards;
mod joins;
mod names;
mod observers;
mod order;
mod owed;
mod patterns;
mod protocols;
mod regions;
mod released;
mod rust;
mod secrets;
mod stepping;
mod timers;
mod types;

use fsm_runtime::{Context, Item, Output, Protocol, Reason};

/// Drains `cx`, and gives the name of each item that came back, with the reason.
fn returned<P: Protocol, S>(cx: &mut Context<P, S>) -> Vec<(&'static str, Reason)> {
    let returned = cx.drain().filter_map(|output| match output {
        Output::Returned { item, reason } => Some((item.name(), reason)),
        _ => None,
    });
    returned.collect()
}
