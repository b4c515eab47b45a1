//! A sensor on embassy whose async read times out: `cargo run --example sensor`.
//!
//! The executor runs on the host here, with a simulated bus and simulated time. The crate in no-std/
//! builds the same script and `firmware.rs` for a Cortex-M0.

mod firmware;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use embassy_executor::Executor;
use embassy_time::{Duration, MockDriver};
use embedded_hal_async::i2c::{ErrorKind, ErrorType, I2c, Operation};
use fsm_runtime::Output;

use self::firmware::{Requests, watch};

fsm_runtime::include_script!("sensor");

/// What the simulated thermometer does when it is read.
#[derive(Clone, Copy)]
enum Reaction {
    Gives(i16),
    Fails,
    Hangs,
}

/// A bus that reacts as it is told, and then hangs for good.
struct Bus(std::vec::IntoIter<Reaction>);

impl ErrorType for Bus {
    type Error = ErrorKind;
}

impl I2c for Bus {
    async fn transaction(&mut self, _: u8, steps: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
        match (self.0.next(), steps) {
            (Some(Reaction::Gives(tenths)), [.., Operation::Read(bytes)]) => {
                bytes.copy_from_slice(&tenths.to_be_bytes());
                Ok(())
            }
            (Some(Reaction::Hangs) | None, _) => std::future::pending().await,
            _ => Err(ErrorKind::Bus),
        }
    }
}

#[derive(Default)]
struct Log {
    lines: RefCell<Vec<String>>,
    is_complete: Cell<bool>,
}

#[embassy_executor::task]
async fn sensor_task(bus: Bus, log: Rc<Log>) {
    watch(bus, &Requests::new(), |state, output| {
        log.lines.borrow_mut().push(match output {
            Output::Emit(report) => format!("{report:?}, now {state}"),
            other => format!("unexpected: {other:?}"),
        });
    })
    .await;
    log.is_complete.set(true);
}

#[embassy_executor::task]
async fn pass_time() {
    loop {
        MockDriver::get().advance(Duration::from_millis(1));
        embassy_futures::yield_now().await;
    }
}

/// What the sensor reports of a thermometer that hangs once, fails once, and in the end dies.
fn simulate() -> Vec<String> {
    use Reaction::{Fails, Gives, Hangs};
    let bus = Bus(vec![Gives(215), Hangs, Gives(217), Fails].into_iter());
    let log = Rc::new(Log::default());
    Box::leak(Box::new(Executor::new())).run_until(
        |spawner| {
            spawner.spawn(sensor_task(bus, log.clone()).expect("its one instance"));
            spawner.spawn(pass_time().expect("its one instance"));
        },
        || log.is_complete.get(),
    );
    log.lines.take()
}

fn main() {
    println!("{}", simulate().join("\n"));
}

/// The second reading needs the bus, which only dropping the hung read sets free.
#[test]
fn a_hung_read_is_dropped_and_three_misses_in_a_row_end_the_watch() {
    let expected = [
        "Temperature { tenths: 215 }, now resting",
        "TimedOut, now resting",
        "Temperature { tenths: 217 }, now resting",
        "BusError, now resting",
        "TimedOut, now resting",
        "TimedOut, now broken",
    ];
    assert_eq!(simulate(), expected);
}
