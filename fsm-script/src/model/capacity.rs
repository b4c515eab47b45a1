//! The bounds under `Capacity:`.

use std::ops::RangeInclusive;

use crate::diagnostic::Diagnostics;
use crate::syntax::tree::{self, Name};

const DEFAULT_PARKED: usize = 4096;
const DEFAULT_STEPS: usize = 100_000;
const SMALLEST_DEFAULT_OUTBOX: usize = 8;
const MOST: u32 = 1_000_000_000;
/// A machine holds room for its calls and children inline.
const MOST_CALLS: u32 = 1024;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    /// `None` grows as needed.
    pub queue: Option<usize>,
    pub outbox: Option<usize>,
    is_outbox_given: bool,
    pub parked: usize,
    pub steps: usize,
    /// `None` leaves it to the rules.
    pub calls: Option<usize>,
    /// Of each script. Likewise.
    pub children: Option<usize>,
}

impl Capacity {
    pub(super) fn new(written: Option<&tree::Capacity>, diagnostics: &mut Diagnostics) -> Self {
        let queue = written.and_then(|it| number(it.queue.as_ref()?, 0..=MOST, diagnostics));
        let mut capacity = Self {
            queue,
            outbox: queue.map(|queue| queue.max(SMALLEST_DEFAULT_OUTBOX)),
            is_outbox_given: false,
            parked: queue.unwrap_or(DEFAULT_PARKED),
            steps: DEFAULT_STEPS,
            calls: None,
            children: None,
        };
        for option in written.iter().flat_map(|it| &it.options) {
            let is_known = option.check(
                "capacity",
                &[
                    ("outbox", true),
                    ("parked", true),
                    ("steps", true),
                    ("calls", true),
                    ("children", true),
                ],
                diagnostics,
            );
            let most =
                if matches!(&*option.name.text, "calls" | "children") { MOST_CALLS } else { MOST };
            let value = option
                .value
                .as_ref()
                .filter(|_| is_known)
                .and_then(|it| number(it, 1..=most, diagnostics));
            match (option.name.text.as_str(), value) {
                ("outbox", Some(_)) => (capacity.outbox, capacity.is_outbox_given) = (value, true),
                ("calls", Some(_)) => capacity.calls = value,
                ("children", Some(_)) => capacity.children = value,
                ("parked", Some(parked)) => capacity.parked = parked,
                (_, Some(steps)) => capacity.steps = steps,
                (_, None) => {}
            }
        }
        capacity
    }

    /// Lets the default outbox hold a step that cancels `most` calls and makes as many. Where
    /// another region may finish the machine in that step, those are cancelled too.
    pub(super) fn make_room_for_calls(&mut self, most: usize, regions_finish: bool) {
        if !self.is_outbox_given {
            self.outbox =
                self.outbox.map(|outbox| outbox.max(most * if regions_finish { 3 } else { 2 }));
        }
    }

    /// Lets the default outbox also hold what children put out as they end and start.
    pub(super) fn make_room_for_children(&mut self, outputs: Option<usize>) {
        if !self.is_outbox_given {
            self.outbox = self.outbox.map(|own| own + outputs.unwrap_or(0));
        }
    }

    pub fn has_queue(&self) -> bool {
        self.queue != Some(0)
    }
}

fn number(
    written: &Name,
    range: RangeInclusive<u32>,
    diagnostics: &mut Diagnostics,
) -> Option<usize> {
    let number = written.text.replace('_', "").parse::<u32>().ok().filter(|it| range.contains(it));
    if number.is_none() {
        let (least, most) = range.into_inner();
        diagnostics.error(written.place, format!("expected a whole number from {least} to {most}"));
    }
    number.map(|number| number as usize)
}
