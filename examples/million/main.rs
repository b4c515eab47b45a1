//! A million conversations in one coordinator, each with a deadline and found by its key.
//!
//! `cargo run --release --example million`, or with a number for another size.

use std::time::{Duration, Instant};

use fsm_runtime::{Coordinator, Report};

fsm_runtime::include_script!("sale");

/// How the sales ended.
#[derive(Debug, Default, PartialEq)]
struct Totals {
    events: u64,
    sold: u64,
    lapsed: u64,
    takings: u64,
}

#[derive(Debug)]
struct Shop {
    sales: Coordinator<Sale>,
    totals: Totals,
}

impl Shop {
    fn new() -> Self {
        Self { sales: Coordinator::new("shop"), totals: Totals::default() }
    }

    /// Gives the coordinator one event for each number, in batches.
    fn feed(&mut self, numbers: &[u64], event: impl Fn(u64) -> SaleEvent) {
        for batch in numbers.chunks(1024) {
            self.sales.handle_batch(batch.iter().map(|&number| (None, event(number))));
            self.read_reports();
        }
        self.totals.events += numbers.len() as u64;
    }

    fn open(&mut self, numbers: &[u64]) {
        self.feed(numbers, |number| SaleEvent::Request { number, quantity: 2 });
    }

    /// Every sale gets a price. Nine buyers in ten then accept, and the tenth is never heard from.
    fn negotiate(&mut self, numbers: &mut [u64]) {
        fastrand::shuffle(numbers);
        self.feed(numbers, |number| SaleEvent::Propose { number, price: 25 });
        let buyers = &numbers[numbers.len() / 10..];
        self.feed(buyers, |number| SaleEvent::Accept { number });
        self.feed(buyers, |number| SaleEvent::Done { number });
        self.sales.advance(Duration::from_secs(3600));
        self.read_reports();
    }

    fn read_reports(&mut self) {
        for report in self.sales.drain() {
            match report {
                Report::Finished { machine: sale, .. } if sale.state() == SaleState::Sold => {
                    self.totals.sold += 1;
                    self.totals.takings += u64::from(sale.quantity * sale.price);
                }
                Report::Finished { .. } => self.totals.lapsed += 1,
                other => eprintln!("{other}"),
            }
        }
    }
}

fn resident_bytes() -> Option<usize> {
    memory_stats::memory_stats().map(|stats| stats.physical_mem)
}

fn main() -> Result<(), std::num::ParseIntError> {
    let count: u64 = std::env::args().nth(1).map_or(Ok(1_000_000), |count| count.parse())?;
    let mut numbers: Vec<u64> = (0..count.max(1)).collect();
    let mut shop = Shop::new();

    let (start, before) = (Instant::now(), resident_bytes());
    shop.open(&numbers);
    println!("{} conversations are live", shop.sales.len());
    if let Some((before, after)) = before.zip(resident_bytes()) {
        println!("{} bytes each", after.saturating_sub(before) / shop.sales.len());
    }

    shop.negotiate(&mut numbers);
    let Totals { events, sold, lapsed, takings } = shop.totals;
    println!("{sold} sold for {takings} in all, and {lapsed} lapsed after an hour");
    println!("{:.1} million events a second", events as f64 / start.elapsed().as_secs_f64() / 1e6);
    if cfg!(debug_assertions) {
        println!("(this is a debug build; add --release for the real rate)");
    }
    Ok(())
}

#[test]
fn every_sale_ends_sold_or_lapsed() {
    let (mut shop, mut numbers) = (Shop::new(), Vec::from_iter(0..5000));
    shop.open(&numbers);
    assert_eq!(shop.sales.len(), 5000);
    shop.negotiate(&mut numbers);
    assert_eq!(shop.totals, Totals { events: 19_000, sold: 4500, lapsed: 500, takings: 225_000 });
    assert!(shop.sales.is_empty());
}
