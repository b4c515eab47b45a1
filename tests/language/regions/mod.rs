//! Parallel regions, completion, and the targets that came with them.

mod completion;
mod order;
mod owning;
mod queues;
mod steps;
mod targets;

/// What a script's hooks and actions have written, since the last time that it was asked.
fn told(log: &mut Vec<&'static str>) -> String {
    std::mem::take(log).join(" ")
}

fn names<S: ToString>(states: impl Iterator<Item = S>) -> String {
    states.map(|state| state.to_string()).collect::<Vec<_>>().join(" ")
}
