//! Snapshots and the store, for many conversations that each have a key and a deadline.
//!
//! `bench-persistence [all|snapshots|store|steady] [conversations]`. Files go in the current directory.

mod snapshots;
mod steady;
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
    let parts: [(_, fn(usize)); 3] =
        [("snapshots", snapshots::run), ("store", store::run), ("steady", steady::run)];
    for (name, run) in parts {
        if part.as_deref().is_none_or(|part| part == name || part == "all") {
            run(count);
        }
    }
}
