//! An observer that reports to `tracing`.

use tracing::{debug, field, trace, warn};

use super::{Happening, Observation, Observer};
use crate::MachineId;

/// Makes a `tracing` event with the target `fsm` of each observation.
///
/// Deliveries are at `TRACE`, transitions and deferrals at `DEBUG`, and input that is handed back
/// and failures at `WARN`. The fields are `script`, `machine`, `key`, `time` and, if a rule fired,
/// `rule`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tracer;

impl Observer for Tracer {
    fn observe(&mut self, Observation { script, machine, key, time, what }: Observation<'_>) {
        let (machine, key) = (machine.map(MachineId::get), key.map(field::display));
        match what {
            Happening::Delivered { .. } => {
                trace!(target: "fsm", script, machine, key, %time, "{what}")
            }
            Happening::Fired { rule, .. } => {
                debug!(target: "fsm", script, machine, key, %time, rule, "{what}");
            }
            Happening::Returned { .. } | Happening::Failed { .. } => {
                warn!(target: "fsm", script, machine, key, %time, "{what}");
            }
            _ => debug!(target: "fsm", script, machine, key, %time, "{what}"),
        }
    }
}
