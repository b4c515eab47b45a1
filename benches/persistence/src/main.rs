//! Snapshots and the store, for many conversations that each have a key and a deadline.
//!
//! `bench-persistence [snapshots|store] [conversations]`. Files go in the current directory.

mod snapshots;
mod store;

use fsm_runtime::{Coordinator, fsm_script};

fsm_script! {
    Script: Sale
    Derive: Serialize, Deserialize
    States: <requested proposed>
    StartState: requested
    Key: number
    Parameters:
        number: u64
        item: u32
    Variables:
        price: u32
    InitiateBy:
        event:Request(number: u64, item: u32)
    Events:
        event:Propose(number: u64, price: u32)
        event:Quote(number: u64)
        out:Price(price: u32)
    Rules:
        <requested proposed> | EventReceived(Propose(_, price))
            -> { self.price += price } | proposed
        <requested proposed> | EventReceived(Quote) -> Emit(Price(self.price)) | proposed
        <requested proposed> | Timeout(1h) | requested
}

fn number(index: usize) -> u64 {
    bench_support::SplitMix64(index as u64).draw()
}

fn sales(count: usize) -> Coordinator<Sale> {
    let mut sales = Coordinator::new("market");
    for index in 0..count {
        sales.handle_event(SaleEvent::Request { number: number(index), item: index as u32 % 1000 });
    }
    sales
}

fn checksum(sales: &Coordinator<Sale>) -> u64 {
    let each = sales.machines().map(|(_, it)| it.number ^ u64::from(it.item + it.price));
    each.fold(0, u64::wrapping_add)
}

fn main() {
    let part = std::env::args().nth(1);
    let count = std::env::args().nth(2).map_or(1_000_000, |it| it.parse().expect("a count"));
    if part.as_deref() != Some("store") {
        snapshots::run(count);
    }
    if part.as_deref() != Some("snapshots") {
        store::run(count);
    }
}
