//! A state machine as a plain graph.
