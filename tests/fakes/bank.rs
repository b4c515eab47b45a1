//! A payment on calls, and a bank that notes what becomes of each.

#![allow(dead_code, reason = "each test program uses a part")]

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fsm_runtime::{CallInfo, fsm_script};

fsm_script! {
    Script: Payment
    Derive: Debug, Serialize, Deserialize
    Visibility: pub
    States: <charging wiring paid dropped>
    StartState: charging
    FinalStates: <paid dropped>
    Key: order
    Parameters: order: u32
    Variables: tries: u32, receipt: u32
    InitiateBy: event:Pay(order: u32)  msg:pay(order: u32)
    Events:
        event:Retry(order: u32)  event:Wire(order: u32)  event:Drop(order: u32)
        call:Charge(attempt: u32) -> u32
        call:Transfer[settle]
    Rules:
        charging | Entry -> { self.tries += 1 }, Call(Charge(self.tries))
        charging | Answered(Charge(receipt)) -> { self.receipt = receipt } | paid
        charging | Timeout(1h) OR EventReceived(Retry) | charging
        charging | EventReceived(Drop) | dropped
        charging | EventReceived(Wire) | wiring
        wiring   | Entry -> Call(Transfer)
        wiring   | Answered(Transfer) | paid
}

/// How long the bank takes for an attempt. It panics if there is no answer.
type Pace = fn(CallInfo, u32) -> Option<Duration>;

pub const FOR_EVER: Duration = Duration::from_secs(1 << 30);

/// Its clones share their notes.
#[derive(Clone)]
pub struct Bank {
    pace: Pace,
    started: Arc<Mutex<Vec<CallInfo>>>,
    /// Each running call holds a weak reference.
    running: Arc<()>,
}

impl Bank {
    pub fn new(pace: Pace) -> Self {
        Self { pace, started: Arc::default(), running: Arc::default() }
    }

    pub fn started(&self) -> Vec<CallInfo> {
        self.started.lock().unwrap().clone()
    }

    pub fn running(&self) -> usize {
        Arc::weak_count(&self.running)
    }

    pub async fn until_started(&self, count: usize) -> Vec<CallInfo> {
        for _ in 0..10_000 {
            if self.started().len() >= count {
                return self.started();
            }
            tokio::time::sleep(Duration::from_millis(3)).await;
        }
        panic!("only {} calls have started", self.started().len())
    }
}

impl PaymentCalls for Bank {
    async fn charge(&self, call: CallInfo, attempt: u32) -> u32 {
        self.started.lock().unwrap().push(call);
        let _running = Arc::downgrade(&self.running);
        let takes = (self.pace)(call, attempt).expect("the bank is on fire");
        if !takes.is_zero() {
            tokio::time::sleep(takes).await;
        }
        attempt
    }

    async fn transfer(&self, call: CallInfo) {
        PaymentCalls::charge(self, call, 0).await;
    }
}
