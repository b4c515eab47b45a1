//! Chance and clocks that a test controls.

#![allow(dead_code, reason = "each test program uses a part")]

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use fsm_runtime::system::{Simulated, simulate};
use tokio::time::Instant;

/// Its clocks follow tokio's, which the test pauses.
pub struct System {
    random: RefCell<fastrand::Rng>,
    start: Instant,
    /// What its clock said at `start`, in seconds.
    unix_start: Cell<u64>,
}

impl System {
    /// Takes the place of the real one on this thread.
    pub fn install(seed: u64) -> Rc<Self> {
        let random = RefCell::new(fastrand::Rng::with_seed(seed));
        let system =
            Rc::new(Self { random, start: Instant::now(), unix_start: Cell::new(1 << 31) });
        simulate(Some(system.clone()));
        system
    }

    /// Sets its clock forward or back, as an operator or a sleep does.
    pub fn step_clock(&self, seconds: i64) {
        self.unix_start.set(self.unix_start.get().saturating_add_signed(seconds));
    }
}

impl Simulated for System {
    fn draw(&self) -> u64 {
        self.random.borrow_mut().u64(..)
    }

    fn steady_time(&self) -> Duration {
        self.start.elapsed()
    }

    fn unix_time(&self) -> Duration {
        Duration::from_secs(self.unix_start.get()) + self.steady_time()
    }
}
