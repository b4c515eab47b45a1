//! `fsmc store check`: what opening a store with a script would do.
//!
//! The engine's own rules judge states, timers, queues and calls. `values` stands in for the
//! `Deserialize` that rustc would derive.

mod children;
mod constants;
mod program;
mod shape;
mod values;
mod verdict;

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;

use fsm_engine::__private::snapshot::Forecast;
use fsm_engine::snapshot::Error;
use fsm_host::store::{Archive, RecordKind, ScriptInfo};
use rmpv::ValueRef;
use serde::de::Error as _;

pub use self::program::Program;
use self::program::Script;
use self::shape::Shape;
use self::values::{Values, bytes_of, field, text, variant};
use self::verdict::{Change, Machine, Refusal, Timer, Verdict};
use crate::output::Failure;

pub fn run(archive: &Archive, program: &Program) -> Result<Verdict, Failure> {
    let info = archive.info()?;
    let mut judge = Judge {
        program,
        saved_scripts: &info.scripts,
        values: Values::default(),
        keys: HashSet::new(),
        timers: BTreeMap::new(),
    };
    let mut refused = Vec::new();
    archive.each_record(|kind, bytes| {
        refused.extend(judge.record(kind, bytes));
        ControlFlow::Continue(())
    })?;
    let timers = judge.timers.into_iter();
    Ok(Verdict {
        would_open: refused.is_empty(),
        machines: info.machines,
        refused,
        timers: timers
            .map(|((change, script, timer), machines)| Timer { change, script, timer, machines })
            .collect(),
        unchecked_types: judge.values.unchecked,
    })
}

struct Judge<'a> {
    program: &'a Program,
    saved_scripts: &'a [ScriptInfo],
    values: Values,
    /// Each script's keys so far; empty for the initial value.
    keys: HashSet<(&'static str, Vec<u8>)>,
    timers: BTreeMap<(Change, &'static str, String), Vec<Machine>>,
}

impl<'a> Judge<'a> {
    fn record(&mut self, kind: RecordKind, mut bytes: &[u8]) -> Option<Refusal> {
        let record = rmpv::decode::read_value_ref(&mut bytes).map_err(Error::new);
        let mut machine = None;
        let checked = record.and_then(|record| match kind {
            RecordKind::Machine => self.live_machine(&record, machine.insert(self.name(&record))),
            RecordKind::Shared => self.check_all(
                &record,
                &[(&["shared"], &self.program.shared), (&["published", "*"], &self.program.event)],
            ),
            RecordKind::Report(_) | RecordKind::WaitingInput(_) => self.report(&record),
        });
        let cause = checked.err()?.to_string();
        let record = match kind {
            RecordKind::Machine => machine.as_ref().map_or("a machine".into(), Machine::to_string),
            RecordKind::Shared => "the shared variables".into(),
            RecordKind::Report(number) => format!("the unconfirmed report {number}"),
            RecordKind::WaitingInput(id) => {
                format!("input for the suspended machine with the id {id}")
            }
        };
        Some(Refusal { record, machine, cause })
    }

    fn script(&self, name: &str) -> Option<&'a Script> {
        self.program.scripts.iter().find(|it| it.names.contains(&name))
    }

    fn name(&self, record: &ValueRef<'_>) -> Machine {
        let (script, body) = field(record, "machine").and_then(variant).unwrap_or(("", record));
        // A file of format 1 does not say which variable is the key, but the script does.
        let key = match self.saved_scripts.iter().find(|it| it.name == script) {
            Some(saved) => saved.key.as_deref(),
            None => self.script(script).and_then(|it| it.key),
        };
        let key = key.and_then(|key| field(field(body, "variables")?, key));
        Machine {
            id: field(record, "id").and_then(ValueRef::as_u64),
            script: script.into(),
            key: key.map(|key| text(key).map_or_else(|| key.to_string(), Into::into)),
        }
    }

    fn live_machine(&mut self, record: &ValueRef<'_>, name: &Machine) -> Result<(), Error> {
        let (script, body, Forecast { started, vanished, .. }) = self.machine(record, false)?;
        if let Some(key) = key_of(script, body)
            && !self.keys.insert((script.names[0], key))
        {
            return Err(Error::new("it has the same `Key:` as another"));
        }
        for (change, timers) in [(Change::Starts, started), (Change::Vanishes, vanished)] {
            for timer in timers {
                self.timers.entry((change, script.names[0], timer)).or_default().push(name.clone());
            }
        }
        Ok(())
    }

    /// Checks the field `machine` of `holder`.
    fn machine<'v>(
        &mut self,
        holder: &'v ValueRef<'v>,
        has_ended: bool,
    ) -> Result<(&'a Script, &'v ValueRef<'v>, Forecast), Error> {
        let (name, body) = field(holder, "machine").and_then(variant).unwrap_or(("", holder));
        let script =
            self.script(name).ok_or_else(|| Error::unknown_variant(name, &[]).within("machine"))?;
        let forecast = self.body(script, body, has_ended);
        Ok((script, body, forecast.map_err(|it| it.within(name).within("machine"))?))
    }

    /// Checks a machine of `script`, with its children.
    fn body(
        &mut self,
        script: &Script,
        body: &ValueRef<'_>,
        has_ended: bool,
    ) -> Result<Forecast, Error> {
        let Program { event, message, call, .. } = self.program;
        let parts: [(&[_], _); 6] = [
            (&["data"], &script.data),
            (&["more_data", "*"], &script.data),
            (&["variables"], &script.variables),
            (&["queue", "*", "item", "event"], event),
            (&["queue", "*", "item", "message", "body"], message),
            (&["calls", "outstanding", "*", "call"], call),
        ];
        self.check_all(body, &parts)?;
        let mut forecast = self.program.foresee(script, &bytes_of(body), has_ended)?;
        self.children(script, body, &mut forecast).map_err(|it| it.within("children"))?;
        Ok(forecast)
    }

    fn report(&mut self, report: &ValueRef<'_>) -> Result<(), Error> {
        if let Some(finished) = field(report, "finished") {
            return self.machine(finished, true).map(drop).map_err(|it| it.within("finished"));
        }
        let Program { event, message, output, reply, .. } = self.program;
        let parts: [(&[_], _); 6] = [
            (&["send", "body"], message),
            (&["emit", "item"], output),
            (&["unhandled", "item"], output),
            (&["dead_letter", "item", "event"], event),
            (&["dead_letter", "item", "message", "body"], message),
            (&["dead_letter", "item", "answer", "reply"], reply),
        ];
        self.check_all(report, &parts)
    }

    fn check_all(
        &mut self,
        value: &ValueRef<'_>,
        parts: &[(&[&str], &Shape)],
    ) -> Result<(), Error> {
        parts.iter().try_for_each(|(path, shape)| self.values.check_at(value, path, shape))
    }
}

/// The saved key of a machine under this script, which is empty if all machines would get the same
/// initial value.
fn key_of(script: &Script, body: &ValueRef<'_>) -> Option<Vec<u8>> {
    let Shape::Struct(parts) = &script.variables else { return None };
    let part = &parts[script.variables.variant(script.key?)?];
    let variables = field(body, "variables")?;
    match part.names.iter().find_map(|name| field(variables, name)) {
        Some(key) => Some(bytes_of(key)),
        None => matches!(part.shape, Shape::Leaf { .. }).then(Vec::new),
    }
}
