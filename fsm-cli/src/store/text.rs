//! The answers of `fsmc store`, for a person.

use std::fmt::Display;
use std::time::Duration;

use fsm_engine::{CallId, MachineId};
use fsm_host::store::{History, Info, Record, Status, Step, Timestamp, Unconfirmed};
use serde::Deserialize;
use serde_json::Value;

use super::printer::{Answer, Lines};
use super::{Copied, Shown, Suspended, keys};
use crate::output::count;

/// In its two largest units, as in `3h 12m`.
fn span(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let parts = [
        (seconds / 86_400, 'd'),
        (seconds / 3600 % 24, 'h'),
        (seconds / 60 % 60, 'm'),
        (seconds % 60, 's'),
    ];
    let first = parts.iter().position(|part| part.0 > 0).unwrap_or(parts.len() - 1);
    let parts = parts[first..].iter().take(2).map(|(number, unit)| format!("{number}{unit}"));
    parts.collect::<Vec<_>>().join(" ")
}

/// `5m 2s ago`, or `in 27s`.
fn relative(time: Timestamp) -> String {
    let now = Timestamp::now();
    if time <= now {
        format!("{} ago", span(now.since(time)))
    } else {
        format!("in {}", span(time.since(now)))
    }
}

fn moment(time: Timestamp) -> String {
    format!("{time} ({})", relative(time))
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => count(bytes as usize, "byte"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// `Order 1007 (id 5)`.
fn title(script: &str, key: Option<&Record>, id: MachineId) -> String {
    let key = key.map(|key| format!(" {}", keys::printed(key))).unwrap_or_default();
    format!("{script}{key} (id {id})")
}

impl Lines {
    fn field(&mut self, name: &str, value: impl Display) {
        self.line(format_args!("  {name:<12}{value}"));
    }
}

impl Answer for Info {
    fn write(&self, lines: &mut Lines) {
        lines.line(format_args!("the store of the agent `{}`", self.agent));
        lines.field("format", self.format);
        lines.field("created", moment(self.created));
        lines.field("last commit", moment(self.last_commit));
        let (file, held) = (size(self.file_bytes), size(self.held_bytes));
        lines.field("size", format_args!("{file}, of which records take {held}"));
        let history = self
            .history_since
            .map(|it| format!("{} since {}", size(self.history_bytes), moment(it)));
        lines.field("history", history.as_deref().unwrap_or("none"));
        lines.field("shared", &self.shared);
        lines.field("unconfirmed", self.unconfirmed);
        lines.field("suspended", self.suspended);
        lines.field("machines", self.machines);
        for it in &self.counts {
            lines.line(format_args!("{:>12}  {} {}", it.machines, it.script, it.state));
        }
    }
}

impl Answer for Status {
    fn write(&self, lines: &mut Lines) {
        let name = self
            .key
            .as_ref()
            .map_or_else(|| format!("{} (id {})", self.variables, self.id), keys::printed);
        let age_of = |since: Option<Timestamp>| {
            since.map_or("age unknown".into(), |it| format!("for {}", span(it.elapsed())))
        };
        let stays = self.states.iter().filter_map(|leaf| Some((leaf, *self.stays.get(leaf)?)));
        let age = stays.fold(age_of(self.since), |text, (leaf, since)| {
            format!("{text}, {leaf} {}", age_of(since))
        });
        let next = match (&self.suspension, self.deadline) {
            (Some(_), _) => "suspended".into(),
            (None, Some(deadline)) => format!("due {}", relative(deadline)),
            (None, None) => "no deadline".into(),
        };
        lines.columns(&[&self.script, &name, &self.states.join(" "), &age, &next]);
    }
}

/// The lists in a saved machine that `show` prints, each with what it calls an entry.
const PARTS: [(&str, &str); 2] = [("more_data", "data"), ("queue", "queued")];

impl Answer for Shown {
    fn write(&self, lines: &mut Lines) {
        for it in &self.machines {
            lines.line(title(&it.script, it.key.as_ref(), it.id));
            lines.field("state", it.states.join(" "));
            lines.field("since", it.since.map_or("unknown".into(), moment));
            for (state, since) in &it.stays {
                let since = since.map_or("an unknown time".into(), moment);
                lines.field("", format_args!("in {state} since {since}"));
            }
            lines.field("deadline", it.deadline.map_or("none".into(), moment));
            it.suspension.iter().for_each(|cause| lines.field("suspended", cause));
            lines.field("variables", &it.variables);
            let machine = serde_json::to_value(&it.machine).unwrap_or_default();
            let entries = |list: &'_ Value| list.as_array().cloned().unwrap_or_default();
            machine.get("data").into_iter().for_each(|data| lines.field("data", data));
            for timer in entries(&machine["timers"]).iter().filter(|it| it["clock"] != "off") {
                let [state, text] = ["state", "timer"].map(|it| timer[it].as_str().unwrap_or("*"));
                lines.field("timer", format_args!("{state} | {text}"));
            }
            for call in entries(&machine["calls"]["outstanding"]) {
                let id =
                    CallId::deserialize(&call["id"]).map(|id| id.to_string()).unwrap_or_default();
                lines.field("call", format_args!("{} (id {id})", call["call"]));
            }
            for (list, name) in PARTS {
                entries(&machine[list]).iter().for_each(|entry| lines.field(name, entry));
            }
        }
        if let Some(step @ Step { script, key, machine, states, variables, .. }) = &self.ending {
            lines.line(format_args!("{} has ended", title(script, key.as_ref(), *machine)));
            lines.field("state", states.join(" "));
            lines.field("last step", step);
            variables.iter().for_each(|variables| lines.field("variables", variables));
        }
    }
}

impl Answer for History {
    fn write(&self, lines: &mut Lines) {
        for run in self.steps.chunk_by(|one, next| one.machine == next.machine) {
            let Some(Step { script, key, machine, .. }) = run.last() else { continue };
            lines.line(title(script, key.as_ref(), *machine));
            run.iter().for_each(|step| lines.line(format_args!("  {step}")));
        }
    }
}

impl Answer for Suspended {
    fn write(&self, lines: &mut Lines) {
        let Self { held, machine } = self;
        lines.line(match (machine, &held.unstarted) {
            (Some(it), _) => {
                format!("{} in {}", title(&it.script, it.key.as_ref(), it.id), it.states.join(" "))
            }
            (None, Some(script)) => {
                format!("{}, which has not started", title(script, None, held.id))
            }
            (None, None) => format!("a machine that has ended (id {})", held.id),
        });
        lines.field("since", moment(held.since));
        lines.field("cause", &held.cause);
        held.inputs.iter().for_each(|input| lines.field("waiting", input));
        held.outputs.iter().for_each(|id| lines.field("held back", id));
    }
}

impl Answer for Unconfirmed {
    fn write(&self, lines: &mut Lines) {
        lines.columns(&[&self.id, &self.report]);
    }
}

impl Answer for Copied {
    fn write(&self, lines: &mut Lines) {
        lines.line(format_args!("wrote {} to `{}`", size(self.bytes), self.file));
    }
}
