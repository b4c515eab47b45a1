//! stateforward-sml, given each event by its type, or as a value of its enum.

use std::cell::Cell;

use bench_harness::Bench;
use sml::sml;

use crate::{Event, Hashes, note};

pub struct Go;
pub struct Halt;
pub struct Open;
pub struct Close;
pub struct Tick;
/// It is never sent, but a table with regions does not compile without a way to `X`.
pub struct End;

sml! {
    Tram {
        *Stopped + event<Go> = Moving,
         Stopped + event<End> = X,
         Stopped + on_entry<_> / enter_stopped,
         Stopped + on_exit<_> / exit_stopped,
         Moving + event<Halt> = Stopped,
         Moving + event<Tick> / tick,
         Moving + on_entry<_> / enter_moving,
         Moving + on_exit<_> / exit_moving,
        *Shut + event<Open> = Opened,
         Shut + on_entry<_> / enter_shut,
         Shut + on_exit<_> / exit_shut,
         Opened + event<Close> = Shut,
         Opened + event<Tick> = Shut,
         Opened + on_entry<_> / enter_opened,
         Opened + on_exit<_> / exit_opened,
        *Off + event<Tick> = Dim,
         Off + on_entry<_> / enter_off,
         Off + on_exit<_> / exit_off,
         Dim + event<Tick> = Bright,
         Dim + event<Halt> = Off,
         Dim + on_entry<_> / enter_dim,
         Dim + on_exit<_> / exit_dim,
         Bright + event<Tick> = Off,
         Bright + event<Halt> = Off,
         Bright + on_entry<_> / enter_bright,
         Bright + on_exit<_> / exit_bright,
    }
}

thread_local!(static CHECKSUM: Cell<u64> = const { Cell::new(0) });

/// A machine does not show its context. Owning it, and not borrowing it, saves the machine a load.
struct Context(Hashes);

impl Drop for Context {
    fn drop(&mut self) {
        CHECKSUM.set(self.0.checksum());
    }
}

macro_rules! hooks {
    ($($name:ident $region:ident $value:literal,)*) => {$(
        #[inline]
        fn $name(&mut self) -> Result<(), ()> {
            note(&mut self.0.$region, $value);
            Ok(())
        }
    )*};
}

impl TramStateMachineContext for Context {
    hooks! {
        enter_stopped drive 0, exit_stopped drive 100,
        enter_moving drive 1, exit_moving drive 101,
        enter_shut door 2, exit_shut door 102,
        enter_opened door 3, exit_opened door 103,
        enter_off lamp 4, exit_off lamp 104,
        enter_dim lamp 5, exit_dim lamp 105,
        enter_bright lamp 6, exit_bright lamp 106,
    }

    #[inline]
    fn tick(&mut self, _: &Tick) -> Result<(), ()> {
        note(&mut self.0.drive, 999);
        Ok(())
    }
}

type Machine = TramStateMachine<Context>;

fn new() -> Machine {
    let mut machine = Machine::new(Context(Hashes::default()));
    machine.initialize().expect("a start");
    machine
}

#[inline(always)]
fn by_type(machine: &mut Machine, event: Event) {
    match event {
        Event::Go => _ = machine.process_event(Go),
        Event::Halt => _ = machine.process_event(Halt),
        Event::Open => _ = machine.process_event(Open),
        Event::Close => _ = machine.process_event(Close),
        Event::Tick => _ = machine.process_event(Tick),
    }
}

#[inline(always)]
fn by_enum(machine: &mut Machine, event: Event) {
    _ = machine.process_event(match event {
        Event::Go => TramEvents::Go(Go),
        Event::Halt => TramEvents::Halt(Halt),
        Event::Open => TramEvents::Open(Open),
        Event::Close => TramEvents::Close(Close),
        Event::Tick => TramEvents::Tick(Tick),
    });
}

pub fn run(bench: &mut Bench, events: &[Event]) {
    let (bytes, events) = (size_of::<Machine>(), || events.iter().copied());
    let checksum = |machine: Machine| {
        drop(machine);
        CHECKSUM.get()
    };
    bench.case_by_value(("stateforward-sml, by type", bytes), events(), new, by_type, checksum);
    bench.case_by_value(("stateforward-sml, by enum", bytes), events(), new, by_enum, checksum);
}
