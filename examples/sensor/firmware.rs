//! The part that runs on a microcontroller, with neither `std` nor an allocator.

use core::pin::pin;

use embassy_sync::blocking_mutex::raw::NoopRawMutex;
use embassy_sync::channel::Channel;
use embassy_sync::mutex::Mutex;
use embedded_hal_async::i2c::{Error as _, ErrorKind, I2c};
use fsm_runtime::runner::{EmbassyClock, Runner};
use fsm_runtime::{CallInfo, Context, OutputOf};

use super::{LocalSensorCalls, Sensor, SensorEvent, SensorState};

/// What other tasks ask of the sensor.
pub type Requests = Channel<NoopRawMutex, SensorEvent, 2>;

const ADDRESS: u8 = 0x48;
const TEMPERATURE_REGISTER: u8 = 0;

/// Calls may run side by side, so they share the bus through a mutex.
struct Thermometer<B>(Mutex<NoopRawMutex, B>);

impl<B: I2c> LocalSensorCalls for Thermometer<B> {
    async fn read(&self, _: CallInfo) -> Result<i16, ErrorKind> {
        let mut tenths = [0; 2];
        let mut bus = self.0.lock().await;
        let read = bus.write_read(ADDRESS, &[TEMPERATURE_REGISTER], &mut tenths).await;
        read.map(|()| i16::from_be_bytes(tenths)).map_err(|error| error.kind())
    }
}

/// Reports all that the sensor puts out, with its state, until it has broken.
pub async fn watch(
    bus: impl I2c,
    requests: &Requests,
    mut report: impl FnMut(SensorState, OutputOf<Sensor>),
) {
    let (thermometer, clock) = (Thermometer(Mutex::new(bus)), EmbassyClock::new());
    let mut cx = Context::new();
    let mut sensor = Sensor::new(&mut cx);
    let input = requests.receiver();
    let mut runner = pin!(Runner::with_input(&mut sensor, &mut cx, clock, &thermometer, input));
    while let Some(output) = runner.next().await {
        report(runner.machine().state(), output);
    }
}
