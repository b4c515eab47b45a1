//! The examples live beside this folder: run one with `cargo run --example NAME`.

pub mod crash;
