//! The bounds under `Capacity:`.

use crate::diagnostic::Diagnostics;
use crate::syntax::tree::{self, Name};

const DEFAULT_PARKED: usize = 4096;
const DEFAULT_STEPS: usize = 100_000;
const SMALLEST_DEFAULT_OUTBOX: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    /// `None` grows as needed.
    pub queue: Option<usize>,
    pub outbox: Option<usize>,
    pub parked: usize,
    pub steps: usize,
}

impl Capacity {
    pub(super) fn new(written: Option<&tree::Capacity>, diagnostics: &mut Diagnostics) -> Self {
        let queue = written.and_then(|it| number(it.queue.as_ref()?, 0, diagnostics));
        let mut capacity = Self {
            queue,
            outbox: queue.map(|queue| queue.max(SMALLEST_DEFAULT_OUTBOX)),
            parked: queue.unwrap_or(DEFAULT_PARKED),
            steps: DEFAULT_STEPS,
        };
        for option in written.iter().flat_map(|it| &it.options) {
            let is_known = option.check(
                "capacity",
                &[("outbox", true), ("parked", true), ("steps", true)],
                diagnostics,
            );
            let value = option
                .value
                .as_ref()
                .filter(|_| is_known)
                .and_then(|it| number(it, 1, diagnostics));
            match (option.name.text.as_str(), value) {
                ("outbox", Some(_)) => capacity.outbox = value,
                ("parked", Some(parked)) => capacity.parked = parked,
                (_, Some(steps)) => capacity.steps = steps,
                (_, None) => {}
            }
        }
        capacity
    }

    pub fn has_queue(&self) -> bool {
        self.queue != Some(0)
    }
}

fn number(written: &Name, least: u32, diagnostics: &mut Diagnostics) -> Option<usize> {
    const MOST: u32 = 1_000_000_000;
    let number =
        written.text.replace('_', "").parse::<u32>().ok().filter(|it| (least..=MOST).contains(it));
    if number.is_none() {
        diagnostics.error(written.place, format!("expected a whole number from {least} to {MOST}"));
    }
    number.map(|number| number as usize)
}
