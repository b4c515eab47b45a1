//! Writing the current format.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::current::{OPTIONS, WAITING};
use super::teleports::Layout;
use crate::definition::Definition;
use crate::error::{Error, ErrorKind};
use crate::parts::{ALL, DELAY, Ready, State, TIMES, Transition, unescape};

impl Definition {
    /// The machine in the current format, with includes written out and placeholders kept.
    pub fn to_json(&self) -> String {
        let on: Vec<Value> = self.transitions.iter().map(trigger).collect();
        let layout = Layout::new(self, |a, b| on[a] == on[b]);
        let list = |indices: &[usize], inline: bool| -> Value {
            let entry = |&index: &usize| {
                let mut entry = json!({ "on": on[index], "goto": self.transitions[index].to });
                if inline && self.transitions[index].teleport {
                    entry["teleport"] = true.into();
                }
                entry
            };
            indices.iter().map(entry).collect()
        };

        let (mut states, mut transitions, mut teleports) = (Map::new(), Map::new(), Map::new());
        if !layout.global.is_empty() {
            teleports.insert(ALL.into(), list(&layout.global, false));
        }
        for (index, (name, state)) in self.states.iter().enumerate() {
            states.insert(name.clone(), settings(state));
            if !self.exits[index].is_empty() {
                transitions.insert(name.clone(), list(&layout.inline[index], true));
            }
            if !layout.apart[index].is_empty() {
                teleports.insert(name.clone(), list(&layout.apart[index], false));
            }
        }
        let machine = json!({
            "role": self.role,
            "initial_state": self.initial_state(),
            "msg": self.welcome.as_deref().map(escape),
            "options": {
                OPTIONS[0]: self.options.blocking_marks,
                OPTIONS[1]: self.options.action_ticks,
                OPTIONS[2]: self.options.request_info,
            },
        });
        let file = Value::from_iter([
            ("machine", machine),
            ("states", states.into()),
            ("transitions", transitions.into()),
            ("teleports", teleports.into()),
        ]);
        format!("{file:#}\n")
    }

    /// Writes [`to_json`](Self::to_json) to a file. A reader sees the old file or the new, whole.
    ///
    /// A machine that is past the [`limits`](crate::limits) of loading is refused.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, text) = (path.as_ref(), self.to_json());
        Self::from_json(&text)?;
        replace(path, &text).map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot write {}: {error}", path.display()))
        })
    }
}

fn settings(state: &State) -> Value {
    let inner = state.inner.as_ref();
    let mut settings = json!({
        "action": inner.map(|inner| &inner.action),
        "action_kwargs": inner.map(|inner| inner.args.clone()).unwrap_or_default(),
        "msg": state.message.as_deref().map(escape),
        "blocking": state.is_blocking(),
        WAITING: state.waiting.clone().unwrap_or_default().to_json(),
    });
    if let Some(message) = inner.and_then(|inner| inner.message.as_deref()) {
        settings["action_msg"] = escape(message).into();
    }
    settings
}

fn trigger(transition: &Transition) -> Value {
    let mut on = json!({
        "action": transition.on.action,
        "action_kwargs": transition.on.args,
        "msg": transition.on.message.as_deref().map(escape),
    });
    if transition.timed_by_args {
        on["action_kwargs"][TIMES[DELAY]] = transition.times[DELAY].to_json();
    }
    // Without the actions, only leaving the key out says that readiness depends on them.
    if transition.ready != Ready::UnlessActionNeedsRequest {
        on["ready"] = (transition.ready == Ready::Yes).into();
    }
    on["high_priority"] = transition.high_priority.into();
    for (name, time) in TIMES.into_iter().zip(&transition.times) {
        on[name] = time.to_json();
    }
    on
}

/// Writes what is not ASCII as decimal entities, in such a way that reading gives `message` back.
fn escape(message: &str) -> String {
    let looks_escaped = unescape(message) != message;
    let mut escaped = String::new();
    for c in message.chars() {
        // HTML reads the entities 128 to 159 as other characters.
        if c > '\u{9f}' || c == '&' && looks_escaped {
            escaped += &format!("&#{};", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    // A link stays a link, and a file keeps its permissions.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(metadata) = fs::metadata(&path) {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
