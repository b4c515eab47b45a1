//! Agents on NATS. Most of these tests start a `nats-server`, and are left to `.ci/network`.

mod delivery;
mod joining;
mod market;
mod names;
mod processes;
mod server;
mod stores;
mod tape;
