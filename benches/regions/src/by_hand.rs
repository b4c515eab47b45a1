//! An enum for each region, and a `match` that asks first for the event or for the state.

use bench_harness::Bench;

use crate::{Event, Hashes, note};

#[derive(Clone, Copy)]
enum Drive {
    Stopped,
    Moving,
}

#[derive(Clone, Copy)]
enum Door {
    Shut,
    Open,
}

#[derive(Clone, Copy)]
enum Lamp {
    Off,
    Dim,
    Bright,
}

struct ByHand {
    drive: Drive,
    door: Door,
    lamp: Lamp,
    hashes: Hashes,
}

/// Leaves the leaf `$from` of a region, and enters `$to`.
macro_rules! go {
    ($machine:ident.$region:ident, $from:literal => $to:literal $target:path) => {{
        note(&mut $machine.hashes.$region, 100 + $from);
        $machine.$region = $target;
        note(&mut $machine.hashes.$region, $to);
    }};
}

impl ByHand {
    fn new() -> Self {
        let hashes = Hashes { drive: 0, door: 2, lamp: 4 };
        Self { drive: Drive::Stopped, door: Door::Shut, lamp: Lamp::Off, hashes }
    }

    #[inline(always)]
    fn event_first(&mut self, event: Event) {
        match event {
            Event::Go => {
                if let Drive::Stopped = self.drive {
                    go!(self.drive, 0 => 1 Drive::Moving);
                }
            }
            Event::Halt => {
                if let Drive::Moving = self.drive {
                    go!(self.drive, 1 => 0 Drive::Stopped);
                }
                match self.lamp {
                    Lamp::Off => {}
                    Lamp::Dim => go!(self.lamp, 5 => 4 Lamp::Off),
                    Lamp::Bright => go!(self.lamp, 6 => 4 Lamp::Off),
                }
            }
            Event::Open => {
                if let Door::Shut = self.door {
                    go!(self.door, 2 => 3 Door::Open);
                }
            }
            Event::Close => {
                if let Door::Open = self.door {
                    go!(self.door, 3 => 2 Door::Shut);
                }
            }
            Event::Tick => {
                if let Drive::Moving = self.drive {
                    note(&mut self.hashes.drive, 999);
                }
                if let Door::Open = self.door {
                    go!(self.door, 3 => 2 Door::Shut);
                }
                match self.lamp {
                    Lamp::Off => go!(self.lamp, 4 => 5 Lamp::Dim),
                    Lamp::Dim => go!(self.lamp, 5 => 6 Lamp::Bright),
                    Lamp::Bright => go!(self.lamp, 6 => 4 Lamp::Off),
                }
            }
        }
    }

    #[inline(always)]
    fn state_first(&mut self, event: Event) {
        match (self.drive, event) {
            (Drive::Stopped, Event::Go) => go!(self.drive, 0 => 1 Drive::Moving),
            (Drive::Moving, Event::Halt) => go!(self.drive, 1 => 0 Drive::Stopped),
            (Drive::Moving, Event::Tick) => note(&mut self.hashes.drive, 999),
            _ => {}
        }
        match (self.door, event) {
            (Door::Shut, Event::Open) => go!(self.door, 2 => 3 Door::Open),
            (Door::Open, Event::Close | Event::Tick) => go!(self.door, 3 => 2 Door::Shut),
            _ => {}
        }
        match (self.lamp, event) {
            (Lamp::Off, Event::Tick) => go!(self.lamp, 4 => 5 Lamp::Dim),
            (Lamp::Dim, Event::Tick) => go!(self.lamp, 5 => 6 Lamp::Bright),
            (Lamp::Dim, Event::Halt) => go!(self.lamp, 5 => 4 Lamp::Off),
            (Lamp::Bright, Event::Tick | Event::Halt) => go!(self.lamp, 6 => 4 Lamp::Off),
            _ => {}
        }
    }
}

pub fn run(bench: &mut Bench, events: &[Event]) {
    let (bytes, events) = (size_of::<ByHand>(), || events.iter().copied());
    let checksum = |machine: &ByHand| machine.hashes.checksum();
    bench.case(
        ("by hand, event first", bytes),
        events(),
        ByHand::new,
        ByHand::event_first,
        checksum,
    );
    bench.case(
        ("by hand, state first", bytes),
        events(),
        ByHand::new,
        ByHand::state_first,
        checksum,
    );
}
