//! An observer that keeps a line for each step, for tests.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Happening, Observation, Observer};

/// Keeps one line for each thing that happens, deliveries aside.
///
/// The lines are what [`Happening`] displays: `locked -> unlocked on Coin`, `open stays on Tick`,
/// `Job deferred`, `Push handed back: unhandled`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recorder {
    lines: Vec<String>,
}

impl Recorder {
    /// A recorder with no lines.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the lines recorded since the last call.
    pub fn take(&mut self) -> Vec<String> {
        core::mem::take(&mut self.lines)
    }
}

impl Observer for Recorder {
    fn observe(&mut self, observation: Observation<'_>) {
        if !matches!(observation.what, Happening::Delivered { .. }) {
            self.lines.push(observation.what.to_string());
        }
    }
}
