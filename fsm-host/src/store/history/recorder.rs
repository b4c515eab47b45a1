//! Making an entry of a step.

use fsm_engine::__private::snapshot::by_name::Extensible;
use fsm_engine::__private::snapshot::save_envelope;
use fsm_engine::observe::Happening;
use fsm_engine::{CallId, Envelope, Protocol};
use rmp::encode::write_str;
use rmpv::Value;
use serde::Serialize;

use super::{Act, Entry};
use crate::Report;
use crate::coordinator::{Stepped, Turn};
use crate::snapshot::Persistent;
use crate::store::catalog::{Catalog, Saved};
use crate::store::saver::save;
use crate::store::survey::record_of;
use crate::store::{Timestamp, packed};

/// Of an item or a machine that is larger than this, long texts and lists are left out.
const MOST_BYTES: usize = 16 << 10;
/// What counts as long there: the bytes of a text, or the members of a list or a map.
const LONG: usize = 256;

/// What a step has put out, as [`Item`](super::Item) reads it.
#[derive(Serialize)]
#[serde(rename_all = "snake_case", bound = "P: Persistent")]
enum Output<'a, P: Protocol> {
    Event(Extensible<&'a P::Event>),
    Message(Envelope<Extensible<&'a P::Message>>),
    Emit(Extensible<&'a P::Output>),
    Call { id: CallId, is_repeat: bool, call: Extensible<&'a P::Call> },
}

impl<'a, P: Protocol> Output<'a, P> {
    fn of(report: &'a Report<P>) -> Option<Self> {
        Some(match report {
            Report::Send(envelope) => Self::Message(save_envelope(envelope)),
            Report::Emit { item, .. } => Self::Emit(Extensible(item)),
            Report::Call { info, call, .. } => {
                Self::Call { id: info.id, is_repeat: info.is_repeat, call: Extensible(call) }
            }
            _ => return None,
        })
    }
}

/// Adds the act that a happening is, if it is one.
pub(in crate::store) fn write_happening(happening: Happening<'_>, to: &mut Vec<u8>) {
    let act = match happening {
        Happening::Fired { rule, from, to, .. } => Act::Fired { rule, from, to },
        Happening::Failed { rule, .. } => Act::Failed { rule },
        Happening::Deferred { input, .. } => Act::Deferred { input },
        Happening::Returned { input, reason, .. } => {
            Act::Returned { input, reason: reason.explanation() }
        }
        Happening::Cancelled { call, .. } => Act::CallCancelled { call },
        // The step's input and output tell these in full.
        _ => return,
    };
    write_act(&act, to);
}

fn write_act(act: &Act<&str>, to: &mut Vec<u8>) {
    rmp_serde::encode::write(to, act).expect("a vector takes any write");
}

pub(in crate::store) struct Recorder {
    catalog: Catalog,
    /// Room for the parts of an entry.
    buffers: [Vec<u8>; 7],
}

impl Recorder {
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, buffers: Default::default() }
    }

    /// Adds the entry of a step, unless nothing came of it. Its commit gives it its time.
    pub fn write<P: Persistent>(&mut self, step: Stepped<'_, P>, to: &mut Vec<u8>) {
        self.buffers.iter_mut().for_each(Vec::clear);
        let (catalog, [states, input, acts, outputs, remains, record, scratch]) =
            (&self.catalog, &mut self.buffers);

        let published = step.published.map(|event| Output::<P>::Event(Extensible(event)));
        for output in step.reports.filter_map(Output::of).chain(published) {
            // A call that its own step has cancelled is in no record, so it may be unsavable.
            if save(&output, scratch).is_ok() {
                keep(catalog, scratch, outputs);
            }
        }
        let has_finished = step.machine.is_some_and(P::final_state) && step.turn == Turn::Ran;
        match step.turn {
            Turn::Ran => acts.extend_from_slice(step.acts),
            Turn::Started => write_act(&Act::Started, acts),
            Turn::Suspended(cause) => {
                write_act(&Act::Suspended { cause: &cause.to_string() }, acts)
            }
            Turn::Kept => write_act(&Act::Kept, acts),
            Turn::Resumed => write_act(&Act::Resumed, acts),
            Turn::Cancelled => write_act(&Act::Cancelled, acts),
        }
        if has_finished {
            write_act(&Act::Finished, acts);
        }
        if acts.is_empty() && outputs.is_empty() && step.input.is_empty() {
            return;
        }
        if let Some(item) = packed::find(step.input, &["dead_letter", "item"]) {
            keep(catalog, item, input);
        }

        let script = step.machine.map(P::script_index).or(step.stand_in.map(|it| it.0));
        let script = script.map(|index| &catalog.scripts[index]);
        let mut key = step.stand_in.and_then(|it| it.1);
        if let Some((machine, script)) = step.machine.zip(script) {
            machine.visit_states(|leaf| {
                write_str(states, &script.states[leaf]).expect("a vector takes any write");
            });
            let saved = step.record.map_or_else(|| record_of(step.id, machine, record), Saved::new);
            key = saved.and_then(|saved| saved.key(script));
            if let Some(saved) = saved.filter(|_| has_finished || step.turn == Turn::Cancelled) {
                keep(catalog, saved.whole, remains);
            }
        }

        let entry = Entry {
            time: Timestamp::from_unix_millis(0),
            machine: step.id,
            script: script.map_or(&[], |it| it.name.as_bytes()),
            key: key.unwrap_or_default(),
            states,
            input_id: step.input_id,
            input,
            acts,
            outputs,
            remains,
        };
        entry.write(to);
    }
}

/// Adds what history may keep of a saved value.
fn keep(catalog: &Catalog, value: &[u8], to: &mut Vec<u8>) {
    if catalog.secrets.is_empty() && value.len() <= MOST_BYTES {
        return to.extend_from_slice(value);
    }
    let Some(mut record) = catalog.show(value) else { return };
    if value.len() > MOST_BYTES {
        abridge(&mut record.0);
    }
    to.extend(record.to_bytes().unwrap_or_default());
}

fn abridge(value: &mut Value) {
    let (count, unit) = match value {
        Value::String(text) => (text.as_bytes().len(), "bytes"),
        Value::Binary(bytes) => (bytes.len(), "bytes"),
        Value::Array(items) => (items.len(), "items"),
        Value::Map(entries) => (entries.len(), "items"),
        _ => return,
    };
    match value {
        _ if count > LONG => *value = format!("<{count} {unit}>").into(),
        Value::Array(items) => items.iter_mut().for_each(abridge),
        Value::Map(entries) => entries.iter_mut().for_each(|(_, value)| abridge(value)),
        _ => {}
    }
}
