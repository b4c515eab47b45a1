//! A pretend warehouse and bank. An order's last digit decides how they treat it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use fsm_runtime::CallInfo;
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};

use crate::ShopCalls;

/// How long each request takes.
pub const LATENCY: Duration = Duration::from_millis(20);

/// The warehouse has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OutOfStock;

/// Why an order is not known to be paid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unpaid {
    /// The bank said no.
    Declined,
    /// The bank was busy or silent at every attempt.
    NoAnswer,
}

/// What the services have done. Each entry names its order, so a repeated request changes nothing.
#[derive(Debug, Default)]
pub struct Books {
    /// Orders, each with an item.
    pub reserved: BTreeSet<(u64, u32)>,
    pub charged: BTreeMap<u64, u32>,
    pub attempts: BTreeMap<u64, u32>,
}

/// The books behind async requests. Its clones share them.
#[derive(Clone, Debug, Default)]
pub struct Services {
    books: Arc<Mutex<Books>>,
    /// Whether to print each call.
    is_loud: bool,
}

impl Services {
    pub fn loud() -> Self {
        Self { is_loud: true, ..Self::default() }
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().expect("no service panics")
    }

    fn log(&self, call: CallInfo, what: fmt::Arguments) {
        if self.is_loud {
            println!("{}: {what}", call.id);
        }
    }

    async fn ask_the_bank(&self, order: u64, cents: u32) -> Result<(), Unpaid> {
        sleep(LATENCY).await;
        let attempt = *self.books().attempts.entry(order).and_modify(|it| *it += 1).or_insert(1);
        match (order % 10, attempt) {
            (3, _) => return Err(Unpaid::Declined),
            (4, ..=2) | (5, _) => return Err(Unpaid::NoAnswer),
            _ => self.books().charged.insert(order, cents),
        };
        if (order % 10, attempt) == (6, 1) {
            // The money is taken, but the answer is lost.
            std::future::pending::<()>().await;
        }
        Ok(())
    }
}

impl ShopCalls for Services {
    async fn reserve(&self, call: CallInfo, order: u64, item: u32) -> Result<(), OutOfStock> {
        self.log(call, format_args!("reserve {order} {item}"));
        // The lines of an order are answered at different times.
        sleep(LATENCY / (1 + item % 3)).await;
        if (order % 10, item) == (2, 2) {
            return Err(OutOfStock);
        }
        self.books().reserved.insert((order, item));
        Ok(())
    }

    /// Makes up to four attempts. The bank knows the payment by its order, so it charges once.
    async fn charge(&self, call: CallInfo, order: u64, cents: u32) -> Result<(), Unpaid> {
        self.log(call, format_args!("charge {order}"));
        let attempt = || async {
            let answer = timeout(Duration::from_millis(500), self.ask_the_bank(order, cents)).await;
            answer.unwrap_or(Err(Unpaid::NoAnswer))
        };
        let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(100));
        attempt.retry(pauses).when(|unpaid| *unpaid == Unpaid::NoAnswer).await
    }

    async fn refund(&self, call: CallInfo, order: u64) {
        self.log(call, format_args!("refund {order}"));
        // Quicker than a charge, which it would overtake if the script let it.
        sleep(LATENCY / 4).await;
        self.books().charged.remove(&order);
    }

    async fn release(&self, call: CallInfo, order: u64, item: u32) {
        self.log(call, format_args!("release {order} {item}"));
        sleep(LATENCY / 4).await;
        self.books().reserved.remove(&(order, item));
    }
}
