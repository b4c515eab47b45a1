//! The crate through its public interface.

mod building;
mod diagrams;
mod mean_payoff;
mod parity;
mod policies;
mod progress;
