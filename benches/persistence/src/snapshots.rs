//! A coordinator's snapshot, beside serde's derive on a hand-written map of the same conversations.

use std::collections::HashMap;

use bench_support::cpu_time;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{checksum, number, sales};

#[derive(Serialize, Deserialize)]
enum State {
    Requested,
    Proposed,
}

#[derive(Serialize, Deserialize)]
struct Plain {
    state: State,
    item: u32,
    price: u32,
    deadline: u64,
}

pub fn run(count: usize) {
    let ours = sales(count);
    let expected = checksum(&ours);
    time("coordinator", &ours, |copy| assert_eq!(checksum(copy), expected));
    drop(ours);

    let plain = |index| {
        let (item, deadline) = (index as u32 % 1000, 3_600_000_000_000);
        (number(index), Plain { state: State::Requested, item, price: 0, deadline })
    };
    let map: HashMap<_, _> = (0..count).map(plain).collect();
    time("hand-written map", &map, |copy| {
        let each = copy.iter().map(|(number, it)| number ^ u64::from(it.item + it.price));
        assert_eq!(each.fold(0, u64::wrapping_add), expected);
    });
}

fn time<T: Serialize + DeserializeOwned>(name: &str, value: &T, check: impl Fn(&T)) {
    let round_trip = |format, save: fn(&T) -> Vec<u8>, restore: fn(&[u8]) -> T| {
        let (bytes, saving) = cpu_time(|| save(value));
        let (copy, restoring) = cpu_time(|| restore(&bytes));
        check(&copy);
        let size = bytes.len() as f64 / 1e6;
        println!("{name}, {format}: save {saving:.2?}, restore {restoring:.2?}, {size:.0} MB");
    };
    round_trip(
        "postcard",
        |it| postcard::to_allocvec(it).unwrap(),
        |it| postcard::from_bytes(it).unwrap(),
    );
    round_trip(
        "JSON",
        |it| serde_json::to_vec(it).unwrap(),
        |it| serde_json::from_slice(it).unwrap(),
    );
}
