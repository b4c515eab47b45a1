//! Reports that the host has not had yet.

use fsm_engine::__private::snapshot::by_name::Extensible;
use fsm_engine::__private::snapshot::{ByScript, SavedInput, restore_envelope, save_envelope};
use fsm_engine::{Address, CallId, Envelope, MachineId, Protocol};
use serde::{Deserialize, Serialize};

use crate::{Abort, DeadReason, Report};

/// A report about machines `P`, with events `E`, messages `M`, outputs `O` and replies `R`.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Report", rename_all = "snake_case")]
pub(crate) enum SavedReport<P, E, M, O, R> {
    Send(Envelope<Extensible<M>>),
    Emit { id: MachineId, item: Extensible<O> },
    Finished { id: MachineId, machine: P },
    DeadLetter { id: Option<MachineId>, item: SavedInput<E, M, R>, reason: DeadReason },
    Aborted { id: MachineId, cause: Abort },
    Suspended { id: MachineId, cause: Abort },
    Unsettled { id: MachineId, call: CallId, name: String },
    Unhandled { id: MachineId, item: Extensible<O> },
    Network(String),
    Signal(Option<MachineId>, Address, String, Vec<(String, String)>),
}

pub(crate) type Borrowed<'a, P> = SavedReport<
    ByScript<&'a P>,
    &'a <P as Protocol>::Event,
    &'a <P as Protocol>::Message,
    &'a <P as Protocol>::Output,
    &'a <P as Protocol>::Reply,
>;

pub(crate) type Owned<P> = SavedReport<
    ByScript<P>,
    <P as Protocol>::Event,
    <P as Protocol>::Message,
    <P as Protocol>::Output,
    <P as Protocol>::Reply,
>;

/// What is kept of `report`. An action's error need be no serde type, so of a failure only the
/// input is; and an aborted machine may be in no state to restore.
pub(crate) fn save<P: Protocol>(report: &Report<P>) -> Option<Borrowed<'_, P>> {
    let dead_letter =
        |id, item, reason| SavedReport::DeadLetter { id, item: SavedInput::new(item), reason };
    Some(match report {
        Report::Send(envelope) => SavedReport::Send(save_envelope(envelope)),
        Report::Emit { id, item } => SavedReport::Emit { id: *id, item: Extensible(item) },
        Report::Finished { id, machine } => {
            SavedReport::Finished { id: *id, machine: ByScript(machine) }
        }
        Report::DeadLetter { id, item, reason } => dead_letter(*id, item, *reason),
        Report::Failed { id, error } => {
            dead_letter(Some(*id), error.item.as_ref()?, DeadReason::Failed)
        }
        Report::Aborted { id, cause, .. } => SavedReport::Aborted { id: *id, cause: cause.clone() },
        // A restored machine makes its calls again by itself.
        Report::Call { .. } | Report::Cancel { .. } => return None,
        Report::Suspended { id, cause } => SavedReport::Suspended { id: *id, cause: cause.clone() },
        Report::Unsettled { id, call, name } => {
            SavedReport::Unsettled { id: *id, call: *call, name: name.clone() }
        }
        Report::Unhandled { id, item } => {
            SavedReport::Unhandled { id: *id, item: Extensible(item) }
        }
        Report::Network(what) => SavedReport::Network(what.clone()),
        Report::Signal { id, from, performative, others } => {
            SavedReport::Signal(*id, *from, performative.clone(), others.clone())
        }
    })
}

pub(crate) fn restore<P: Protocol>(saved: Owned<P>) -> Report<P> {
    match saved {
        SavedReport::Send(envelope) => Report::Send(restore_envelope(envelope)),
        SavedReport::Emit { id, item } => Report::Emit { id, item: item.0 },
        SavedReport::Finished { id, machine } => Report::Finished { id, machine: machine.0 },
        SavedReport::DeadLetter { id, item, reason } => {
            Report::DeadLetter { id, item: item.restore(), reason }
        }
        SavedReport::Aborted { id, cause } => Report::Aborted { id, machine: None, cause },
        SavedReport::Suspended { id, cause } => Report::Suspended { id, cause },
        SavedReport::Unsettled { id, call, name } => Report::Unsettled { id, call, name },
        SavedReport::Unhandled { id, item } => Report::Unhandled { id, item: item.0 },
        SavedReport::Network(what) => Report::Network(what),
        SavedReport::Signal(id, from, performative, others) => {
            Report::Signal { id, from, performative, others }
        }
    }
}
