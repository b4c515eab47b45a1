//! The store's format, as a coordinator needs it to save and undo steps.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use fsm_engine::__private::snapshot::by_name::Extensible;
use fsm_engine::__private::snapshot::{ByScript, SavedInput};
use fsm_engine::__private::{Clock, TimerKind};
use fsm_engine::{InputOf, MachineId};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::catalog::Catalog;
use super::history::Recorder;
use super::records::{decode, write};
use super::shapes::Shapes;
use super::tree::Record;
use crate::coordinator::{Saver, Stepped, panic_message};
use crate::snapshot::Persistent;
use crate::snapshot::coordinator::SavedMachine;
use crate::snapshot::report::{self, SavedReport};
use crate::{DeadReason, Report};

/// A record of the table of machines.
pub(super) type SlotRecord<P> = SavedMachine<Option<ByScript<P>>>;

pub(super) struct Records {
    shapes: Shapes,
    scratch: Vec<u8>,
    recorder: Recorder,
}

/// Replaces `bytes` with `value`. A `Serialize` of the user's may panic, as on a borrowed cell.
pub(super) fn save(value: &impl Serialize, bytes: &mut Vec<u8>) -> Result<(), String> {
    bytes.clear();
    let written = catch_unwind(AssertUnwindSafe(|| write(value, bytes))).map_err(panic_message)?;
    written.map_err(|error| error.to_string())
}

/// Input is saved as its dead letter would be, so that a commit can save that too.
fn as_dead_letter<P: Persistent>(
    item: SavedInput<&P::Event, &P::Message, &P::Reply>,
) -> impl Serialize {
    SavedReport::<(), _, _, (), _>::DeadLetter { id: None, item, reason: DeadReason::NoTaker }
}

impl Records {
    pub fn new(catalog: Catalog) -> Self {
        Self { shapes: Shapes::default(), scratch: Vec::new(), recorder: Recorder::new(catalog) }
    }

    fn check<T: DeserializeOwned>(&mut self, value: &impl Serialize) -> Result<(), String> {
        save(value, &mut self.scratch)?;
        self.shapes.check::<T>(value, &self.scratch)
    }
}

impl<P: Persistent> Saver<P> for Records {
    fn save_machine(
        &mut self,
        (id, standing, machine): (MachineId, bool, &P),
        check: bool,
        to: &mut Vec<u8>,
    ) -> Result<(), String> {
        let record = SavedMachine { id, standing, machine: Some(ByScript(machine)) };
        save(&record, to)?;
        if check { self.shapes.check::<SlotRecord<P>>(&record, to) } else { Ok(()) }
    }

    fn load_machine(&self, bytes: &[u8]) -> Result<P, String> {
        let record: SavedMachine<ByScript<P>> = decode(bytes).map_err(|error| error.to_string())?;
        Ok(record.machine.0)
    }

    fn save_input(&mut self, input: &InputOf<P>, to: &mut Vec<u8>) -> Result<(), String> {
        let record = as_dead_letter::<P>(SavedInput::new(input));
        save(&record, to)?;
        self.shapes.check::<report::Owned<P>>(&record, to)
    }

    fn load_input(&self, bytes: &[u8]) -> Result<InputOf<P>, String> {
        match report::restore::<P>(decode(bytes).map_err(|error| error.to_string())?) {
            Report::DeadLetter { item, .. } => Ok(item),
            _ => Err("what waits for it is no input".into()),
        }
    }

    fn check_finished(&mut self, id: MachineId, machine: &P) -> Result<(), String> {
        let saved: report::Borrowed<'_, P> =
            SavedReport::Finished { id, machine: ByScript(machine) };
        self.check::<report::Owned<P>>(&saved)
    }

    fn check_report(&mut self, report: &Report<P>) -> Result<(), String> {
        report::save(report).map_or(Ok(()), |saved| self.check::<report::Owned<P>>(&saved))
    }

    fn check_published(&mut self, event: &P::Event) -> Result<(), String> {
        self.check::<report::Owned<P>>(&as_dead_letter::<P>(SavedInput::Event(Extensible(event))))
    }

    fn write_step(&mut self, step: Stepped<'_, P>, to: &mut Vec<u8>) {
        self.recorder.write(step, to);
    }

    fn postpone(&self, machine: &mut P, by: Duration) {
        postpone(machine.inside(), by);
    }

    fn key_in(&self, script: usize, input: &[u8]) -> Option<Vec<u8>> {
        let (key, record) = (P::SCRIPTS[script].key?, Record::from_bytes(input).ok()?);
        let items = ["dead_letter.item.event", "dead_letter.item.message.body"];
        items.iter().find_map(|item| record.bytes_at(&format!("{item}.*.{key}")))
    }
}

/// The script and the saved key in the record of a machine that cannot be read.
pub(super) fn script_and_key<P: Persistent>(machine: &[u8]) -> Option<(usize, Option<Vec<u8>>)> {
    let record = Record::from_bytes(machine).ok()?;
    let script =
        P::SCRIPTS.iter().position(|it| record.contains(&format!("machine.{}", it.name)))?;
    let (name, key) = (P::SCRIPTS[script].name, P::SCRIPTS[script].saved_key);
    Some((script, key.and_then(|key| record.bytes_at(&format!("machine.{name}.variables.{key}")))))
}

fn postpone<P: Persistent>(machine: &mut dyn fsm_engine::__private::Inside<P>, by: Duration) {
    let mut slots = BTreeSet::new();
    let clocks = machine.timers_and_clocks(&mut |timer| {
        slots.extend((!matches!(timer.kind, TimerKind::At(_))).then_some(timer.slot));
    });
    for slot in slots {
        clocks[slot] = clocks[slot].deadline().map_or(clocks[slot], |it| Clock::after(it, by));
    }
    machine.each_child(&mut |_, child| postpone(child, by));
}
