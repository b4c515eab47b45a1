//! A definition, made ready to run.

use crate::actions::NOP;
use crate::definition::Definition;
use crate::queues::Queues;
use crate::resolve::{Edge, Node};

/// The definition, and beside each of its states and transitions what running it needs.
#[derive(Default)]
pub(crate) struct Graph {
    pub definition: Definition,
    pub nodes: Vec<Node>,
    /// One more than there are transitions after a ghost transition, whose edge is the last.
    pub edges: Vec<Edge>,
    pub queues: Queues,
}

impl Graph {
    pub fn action_name(&self, transition: usize) -> &str {
        self.definition.transitions.get(transition).map_or(NOP, |known| &known.on.action)
    }
}
