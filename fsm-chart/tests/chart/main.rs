//! The crate through its public interface.

mod building;
mod diagrams;
mod mean_payoff;
mod parity;
mod policies;
mod progress;
mod random_regions;
mod regions;
