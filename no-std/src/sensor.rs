//! The example `sensor`: a `Runner` with a call and embassy's clock, logged with defmt.

#[path = "../../examples/sensor/firmware.rs"]
pub mod firmware;

use embedded_hal_async::i2c::{ErrorKind, ErrorType, I2c, Operation};
use fsm_runtime::{Output, fsm_script};

fsm_script!("../examples/sensor/sensor.script");

/// A transfer on the board's bus.
pub type Transfer = fn(u8, &mut [Operation<'_>]) -> Result<(), ErrorKind>;

struct Bus(Transfer);

impl ErrorType for Bus {
    type Error = ErrorKind;
}

impl I2c for Bus {
    async fn transaction(&mut self, to: u8, steps: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
        embassy_futures::yield_now().await;
        (self.0)(to, steps)
    }
}

/// Watches the sensor. It is neither generic nor async, so that all of it is compiled.
pub fn run(transfer: Transfer, requests: &firmware::Requests) {
    embassy_futures::block_on(firmware::watch(
        Bus(transfer),
        requests,
        |state, output| match output {
            Output::Emit(SensorOutput::Temperature { tenths }) => {
                defmt::println!("{}: {}", state, tenths)
            }
            Output::Returned { reason, .. } => defmt::println!("{}: {}", state, reason),
            Output::Failed(error) => defmt::println!("{}: {}", state, error),
            _ => defmt::println!("{}: no reading", state),
        },
    ));
}
