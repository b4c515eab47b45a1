//! The coordinator, the simulator and the tokio driver.

mod accounting;
#[path = "../fakes/bank.rs"]
mod bank;
mod calls;
mod driver;
mod handlers;
mod keys;
mod lifecycle;
mod polling;
mod routing;
mod runaway;
mod simulator;
mod timers;

use fsm_runtime::{Coordinated, Coordinator, DeadReason, Item, Observer, Report};

/// The names of the dead letters among the reports, with their reasons.
fn dead_letters<P: Coordinated>(
    coordinator: &mut Coordinator<P, impl Observer>,
) -> Vec<(&'static str, DeadReason)> {
    let dead = |report: Report<P>| match report {
        Report::DeadLetter { item, reason, .. } => Some((item.name(), reason)),
        _ => None,
    };
    coordinator.drain().filter_map(dead).collect()
}
