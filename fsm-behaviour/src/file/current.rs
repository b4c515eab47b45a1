//! Reading the current format, which has a `machine` key.

use std::collections::HashSet;

use serde_json::Value;

use super::json::{Json, Object};
use super::load::Loader;
use crate::definition::Definition;
use crate::error::{Diagnostic, ErrorKind, Report, nearest};
use crate::parts::{ALL, Invocation, MessageOptions, Ready, State, TIMES, Transition, unescape};
use crate::seconds::Seconds;

/// The keys of [`MessageOptions`], in the order of its fields.
pub(super) const OPTIONS: [&str; 3] = [
    "highlight_blocking_states_in_messages",
    "show_action_ticks_after_messages",
    "show_action_request_after_messages",
];
pub(super) const WAITING: &str = "time_to_wait_before_acting";
const OLD_WAITING: &str = "time_to_wait_for_interactions";
const OLD_DELAY: &str = "time_to_wait_before_running";

const STATE_KEYS: [&str; 7] =
    ["action", "action_kwargs", "action_msg", "msg", "blocking", WAITING, OLD_WAITING];
const ON_KEYS: [&str; 9] = [
    "action",
    "action_kwargs",
    "msg",
    "ready",
    "high_priority",
    TIMES[0],
    TIMES[1],
    TIMES[2],
    OLD_DELAY,
];
/// Those of [`ON_KEYS`] that mean nothing in a state.
const TRANSITION_KEYS: [&str; 5] = [TIMES[0], TIMES[1], TIMES[2], "ready", "high_priority"];
/// Names from the builders, and from elsewhere in the format, that do nothing as keys.
const MISTAKEN: [(&str, &str); 11] = [
    ("args", "action_kwargs"),
    ("kwargs", "action_kwargs"),
    ("num_steps", "action_kwargs.num_steps"),
    ("message", "msg"),
    ("welcome_msg", "msg"),
    ("waiting_time", WAITING),
    ("total_time", "max_duration"),
    ("time", "max_duration"),
    ("timeout", "retry_timeout"),
    ("priority", "high_priority"),
    ("to", "goto"),
];

impl Loader {
    pub(super) fn current(&mut self, top: &Object<'_>) -> Result<Definition, Diagnostic> {
        top.check_keys(&["machine", "states", "transitions", "teleports"], &[], &mut self.report);
        let machine = top.require("machine")?.object()?;
        machine.check_keys(
            &["role", "initial_state", "msg", "options"],
            &MISTAKEN,
            &mut self.report,
        );
        let initial = machine.require("initial_state")?;
        machine.require("role")?;
        let options = machine.require("options")?.object()?;
        options.check_keys(&OPTIONS, &[], &mut self.report);

        let mut definition = Definition {
            role: machine.string("role")?,
            welcome: message(machine.get("msg"))?,
            options: message_options(&options, &mut self.report)?,
            ..Definition::default()
        };
        for (name, (key, json)) in top.require("states")?.object()?.members {
            definition.mention(&name, &key.origin())?;
            let result = self.state(name, json).and_then(|state| definition.add_state(state));
            self.tolerate(result.map(drop))?;
        }
        let declared = definition.states.len();
        for (from, (_, list)) in top.require("transitions")?.object()?.members {
            self.transitions(&mut definition, &from, list, false)?;
        }
        if let Some(teleports) = top.get("teleports") {
            let mut sources = teleports.object()?.members;
            sources.sort_by_cached_key(|from, _| from != ALL);
            for (from, (_, list)) in sources {
                self.transitions(&mut definition, &from, list, true)?;
            }
        }
        definition.initial = named_state(&definition, initial.present())?.unwrap_or(0);
        self.check_spelling(&definition, declared);
        Ok(definition)
    }

    /// Naming a state creates it, so a slip makes a new one, which nothing enters or nothing
    /// leaves. The first `declared` states are those under `states`.
    fn check_spelling(&mut self, definition: &Definition, declared: usize) {
        const MOST_SUSPECTS: usize = 100;
        let exits = &definition.exits;
        let entered: HashSet<_> = exits.iter().flatten().map(|exit| exit.to).collect();
        let is_left = |state: usize| {
            exits[state].iter().any(|exit| !definition.transitions[exit.transition].teleport)
        };
        let suspects = (declared..exits.len()).filter(|it| !entered.contains(it) || !is_left(*it));
        for state in suspects.take(MOST_SUSPECTS).map(|state| &definition.states[state]) {
            let (name, known) = (&state.name, definition.states().take(declared));
            // `step1` and `step2` are alike on purpose.
            let is_numbering = |it: char| it.is_ascii_digit() || it == '.';
            let stem = name.trim_end_matches(is_numbering);
            let others = known.filter(|other| other.trim_end_matches(is_numbering) != stem);
            if let Some(near) = nearest(name, others) {
                let message = format!("`{name}` is not under `states`; did you mean `{near}`?");
                self.report.warn(Diagnostic::new(ErrorKind::Misspelling, message, &state.origin));
            }
        }
    }

    /// Warns of the first of `keys` in `object`, since they have their effect `elsewhere`.
    fn misplaced(&mut self, object: &Object<'_>, keys: &[&str], elsewhere: &str) {
        if let Some((name, (key, _))) = object.members.iter().find(|(it, _)| keys.contains(&&***it))
        {
            let message = format!("the key `{name}` is ignored here; it belongs {elsewhere}");
            self.report.warn(Diagnostic::new(ErrorKind::Misspelling, message, &key.origin()));
        }
    }

    fn state(&mut self, name: String, json: Json<'_>) -> Result<State, Diagnostic> {
        let state = json.object()?;
        state.check_keys(&STATE_KEYS, &MISTAKEN, &mut self.report);
        self.misplaced(&state, &TRANSITION_KEYS, "inside `on`");
        self.misplaced(&state, &["transitions", "teleports"], "at the top of the file");
        let has_members = |json: Json<'_>| json.object().is_ok_and(|it| !it.members.is_empty());
        if state.get("action").is_none() && state.get("action_kwargs").is_some_and(has_members) {
            self.misplaced(&state, &["action_kwargs"], "beside an `action`");
        }
        let (args, action_message) = (state.get("action_kwargs"), state.get("action_msg"));
        Ok(State {
            inner: self.inner_action(state.get("action"), args, action_message)?,
            blocking: state.truth("blocking", &mut self.report)?,
            waiting: either(&state, WAITING, OLD_WAITING)?.map(waiting_time).transpose()?,
            message: message(state.get("msg"))?,
            ..State::new(name)
        })
    }

    pub(super) fn inner_action(
        &mut self,
        action: Option<Json<'_>>,
        args: Option<Json<'_>>,
        text: Option<Json<'_>>,
    ) -> Result<Option<Invocation>, Diagnostic> {
        let Some(action) = action else { return Ok(None) };
        let mut inner = invocation(action, args, text)?;
        inner.take_times(&mut self.report);
        Ok(Some(inner))
    }

    fn transitions(
        &mut self,
        definition: &mut Definition,
        from: &str,
        list: Json<'_>,
        teleport: bool,
    ) -> Result<(), Diagnostic> {
        for json in list.list()? {
            let result = self.transition(from, json, teleport);
            let result =
                result.and_then(|transition| self.add(definition, transition, json.bytes()));
            self.tolerate(result)?;
        }
        Ok(())
    }

    fn transition(
        &mut self,
        from: &str,
        json: Json<'_>,
        teleport: bool,
    ) -> Result<Transition, Diagnostic> {
        let entry = json.object()?;
        entry.check_keys(&["on", "goto", "teleport"], &MISTAKEN, &mut self.report);
        self.misplaced(&entry, &ON_KEYS, "inside `on`");
        let (on, to) = (entry.require("on")?.object()?, entry.require("goto")?);
        on.check_keys(&ON_KEYS, &MISTAKEN, &mut self.report);
        let time = |json: Option<_>| json.map_or(Ok(Seconds::default()), seconds);
        Ok(Transition {
            from: from.into(),
            to: to.string()?,
            on: invocation(on.require("action")?, on.get("action_kwargs"), on.get("msg"))?,
            ready: on.truth("ready", &mut self.report)?.map(Ready::from).unwrap_or_default(),
            high_priority: on.truth("high_priority", &mut self.report)?.unwrap_or(false),
            teleport: entry.truth("teleport", &mut self.report)?.unwrap_or(teleport),
            times: [
                time(on.get(TIMES[0]))?,
                time(on.get(TIMES[1]))?,
                time(either(&on, TIMES[2], OLD_DELAY)?)?,
            ],
            timed_by_args: false,
            origin: to.origin(),
        })
    }
}

/// The time under `key` or its old name. Where both stand, one must be off or the two equal.
fn either<'a>(object: &Object<'a>, key: &str, old: &str) -> Result<Option<Json<'a>>, Diagnostic> {
    let (Some(new_json), Some(old_json)) = (object.get(key), object.get(old)) else {
        return Ok(object.get(key).or(object.get(old)));
    };
    let (new_time, old_time) = (seconds(new_json)?, seconds(old_json)?);
    if new_time.is_on() && old_time.is_on() && new_time.to_json() != old_time.to_json() {
        return Err(old_json.error(format!("`{old}` is the old name of `{key}`, and they differ")));
    }
    Ok(Some(if new_time.is_on() { new_json } else { old_json }))
}

fn seconds(json: Json<'_>) -> Result<Seconds, Diagnostic> {
    Seconds::from_json(&json.read::<Value>("a time")?, &json.origin())
}

pub(super) fn waiting_time(json: Json<'_>) -> Result<Seconds, Diagnostic> {
    let time = seconds(json)?;
    if time.to_json().is_string() {
        let message = "a waiting time cannot be a wildcard";
        return Err(Diagnostic::new(ErrorKind::Time, message, &json.origin()));
    }
    Ok(time)
}

pub(super) fn message(json: Option<Json<'_>>) -> Result<Option<String>, Diagnostic> {
    json.map(|json| Ok(unescape(&json.string()?))).transpose()
}

pub(super) fn message_options(
    object: &Object<'_>,
    report: &mut Report,
) -> Result<MessageOptions, Diagnostic> {
    let [marks, ticks, requests] =
        OPTIONS.map(|key| object.truth(key, report).map(|on| on == Some(true)));
    Ok(MessageOptions { blocking_marks: marks?, action_ticks: ticks?, request_info: requests? })
}

pub(super) fn invocation(
    action: Json<'_>,
    args: Option<Json<'_>>,
    text: Option<Json<'_>>,
) -> Result<Invocation, Diagnostic> {
    let mut invocation = Invocation {
        action: action.string()?,
        message: message(text)?,
        origin: action.origin(),
        args_origin: args.unwrap_or(action).origin(),
        ..Invocation::default()
    };
    if let Some(args) = args {
        for (name, (_, value)) in args.object()?.members {
            invocation.args.insert(name, value.read("a value")?);
        }
    }
    Ok(invocation)
}

pub(super) fn named_state(
    definition: &Definition,
    json: Option<Json<'_>>,
) -> Result<Option<usize>, Diagnostic> {
    json.map(|json| definition.find(&json.string()?, &json.origin())).transpose()
}
