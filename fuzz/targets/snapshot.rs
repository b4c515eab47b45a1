//! Any bytes give an error, or a machine or coordinator that runs.

#![no_main]

#[expect(dead_code, reason = "it is the tests' module")]
#[path = "../../tests/snapshot/scripts.rs"]
mod scripts;

use std::time::Duration;

use fsm_runtime::{Context, Coordinator, Delivery, Machine, Time};
use scripts::{Player, Shop, ShopEvent, random_input};

fn restore<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    serde_json::from_slice(bytes).ok().or_else(|| postcard::from_bytes(bytes).ok())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The scripts' own counters are reset, as their overflow is not the loader's fault.
    if let Some(mut player) = restore::<Player>(bytes) {
        (player.entries, player.beats) = (0, 0);
        let (mut cx, mut random) = (Context::new(), fastrand::Rng::with_seed(bytes.len() as u64));
        for _ in 0..8 {
            _ = player.handle(random_input(&mut random, cx.now()), Delivery::Addressed, &mut cx);
            cx.advance(Duration::from_secs(4));
        }
    }
    if let Some(mut shop) = restore::<Coordinator<Shop>>(bytes) {
        shop.shared_mut().placed = 0;
        shop.handle_event(ShopEvent::Place { number: 7 });
        shop.advance_to(Time::MAX);
    }
});
