//! Agents on a network. Most tests run on fakes. Those of what JetStream itself does start a
//! `nats-server`, and are left to `.ci/network`.

#[path = "../fakes/bank.rs"]
mod bank;
mod calls;
mod claims;
mod delivery;
#[path = "../fakes/disk.rs"]
mod disk;
mod driven;
mod faults;
mod jetstream;
mod joining;
mod market;
mod names;
#[path = "../fakes/post.rs"]
mod post;
mod processes;
mod released;
mod server;
mod signals;
mod stores;
mod tape;
