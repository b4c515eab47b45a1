//! What hosts take from the operating system: chance, and its two clocks.
//!
//! The project's fault simulation replaces them on its thread, so that a run can be replayed.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

/// A stand-in for the system.
pub trait Simulated {
    /// A random number.
    fn draw(&self) -> u64;
    /// The time since some moment, on a clock that is never set.
    fn steady_time(&self) -> std::time::Duration;
    /// The time since the Unix epoch, as far as the system knows.
    fn unix_time(&self) -> std::time::Duration;
}

thread_local! {
    static SIMULATED: RefCell<Option<Rc<dyn Simulated>>> = const { RefCell::new(None) };
}

/// Puts `system` in the place of the real one on this thread, where commits are then written too.
pub fn simulate(system: Option<Rc<dyn Simulated>>) {
    SIMULATED.set(system);
}

fn simulated() -> Option<Rc<dyn Simulated>> {
    SIMULATED.with_borrow(Clone::clone)
}

#[cfg(all(feature = "store", feature = "tokio"))]
pub(crate) fn is_simulated() -> bool {
    simulated().is_some()
}

pub(crate) fn draw() -> u64 {
    simulated().map_or_else(|| RandomState::new().hash_one(()), |it| it.draw())
}

/// The steady time and the Unix time.
#[cfg(feature = "store")]
pub(crate) fn clocks() -> (fsm_engine::Time, fsm_engine::Time) {
    use std::time::{Instant, UNIX_EPOCH};

    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    let (steady, unix) = match simulated() {
        Some(system) => (system.steady_time(), system.unix_time()),
        None => (START.elapsed(), UNIX_EPOCH.elapsed().unwrap_or_default()),
    };
    (steady.into(), unix.into())
}
