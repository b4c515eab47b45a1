//! Behaviour files: reading both formats, following includes, and writing.

mod current;
mod json;
mod legacy;
mod load;
mod teleports;
mod write;

pub(super) use json::Place;
pub(super) use load::Loader;

/// The keys of [`MessageOptions`](super::MessageOptions), in the order of its fields.
const OPTIONS: [&str; 3] = [
    "highlight_blocking_states_in_messages",
    "show_action_ticks_after_messages",
    "show_action_request_after_messages",
];
