//! A pretend warehouse and bank. An order's last digit decides how they treat it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use crate::{OrderEvent, OrderOutput};

/// What the services have done. Each entry is by order, so a repeated request changes nothing.
#[derive(Debug, Default)]
pub struct Books {
    pub reserved: BTreeSet<u64>,
    pub charged: BTreeMap<u64, u32>,
    undone: BTreeSet<u64>,
    attempts: BTreeMap<u64, u32>,
}

impl Books {
    /// Serves a request; `None` is a call that never returns.
    pub fn serve(&mut self, request: &OrderOutput) -> Option<OrderEvent> {
        match *request {
            // A request may be overtaken by the one that undoes it.
            OrderOutput::Reserve { order } | OrderOutput::Charge { order, .. }
                if self.undone.contains(&order) =>
            {
                None
            }
            OrderOutput::Reserve { order } if order % 10 == 2 => {
                Some(OrderEvent::OutOfStock { order })
            }
            OrderOutput::Reserve { order } => {
                self.reserved.insert(order);
                Some(OrderEvent::Reserved { order })
            }
            OrderOutput::Charge { order, cents } => self.charge(order, cents),
            OrderOutput::Undo { order } => {
                self.reserved.remove(&order);
                self.charged.remove(&order);
                self.undone.insert(order);
                Some(OrderEvent::Undone { order })
            }
        }
    }

    fn charge(&mut self, order: u64, cents: u32) -> Option<OrderEvent> {
        let attempt = self.attempts.entry(order).or_default();
        *attempt += 1;
        match (order % 10, *attempt) {
            (3, _) => Some(OrderEvent::Declined { order }),
            (4, ..=2) | (5, _) => Some(OrderEvent::BankBusy { order }),
            (digit, attempt) => {
                self.charged.insert(order, cents);
                // The money is taken, but the answer is lost.
                ((digit, attempt) != (6, 1)).then_some(OrderEvent::Charged { order })
            }
        }
    }
}

/// The books behind an async call.
#[derive(Debug, Default)]
pub struct Services(Mutex<Books>);

impl Services {
    pub async fn call(&self, request: OrderOutput) -> OrderEvent {
        tokio::time::sleep(Duration::from_millis(20)).await;
        let answer = self.books().serve(&request);
        match answer {
            Some(answer) => answer,
            None => std::future::pending().await,
        }
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.0.lock().expect("no service panics")
    }
}
