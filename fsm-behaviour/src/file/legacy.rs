//! Reading the legacy format, in which states and transitions are lists.

use super::current::{OPTIONS, invocation, message, message_options, named_state, waiting_time};
use super::json::{Json, Object};
use super::load::Loader;
use crate::definition::{Definition, report_time};
use crate::error::Diagnostic;
use crate::parts::{MAX_DURATION, NUM_STEPS, RETRY_TIMEOUT, State, Transition};

const KEYS: [&str; 12] = [
    "initial_state",
    "state",
    "prev_state",
    "limbo_state",
    "transitions",
    "state_actions",
    "role",
    "welcome_msg",
    "cur_action",
    OPTIONS[0],
    OPTIONS[1],
    OPTIONS[2],
];

impl Loader {
    pub(super) fn legacy(&mut self, top: &Object<'_>) -> Result<Definition, Diagnostic> {
        let mistaken = [("states", "state_actions"), ("msg", "welcome_msg")];
        top.check_keys(&KEYS, &mistaken, &mut self.report);
        let mut definition = Definition::default();
        let has_role = top.members.contains_key("role");
        definition.role = if has_role { top.string("role")? } else { Some("unknown".into()) };
        definition.welcome = message(top.get("welcome_msg"))?;
        definition.options = message_options(top, &mut self.report)?;

        if let Some(states) = top.get("state_actions") {
            for (name, (key, json)) in states.object()?.members {
                definition.mention(&name, &key.origin())?;
                let state = self.legacy_state(name, json);
                self.tolerate(state.and_then(|state| definition.add_state(state)).map(drop))?;
            }
        }
        for (from, (_, destinations)) in top.require("transitions")?.object()?.members {
            for (_, (to, list)) in destinations.object()?.members {
                for json in list.list()? {
                    let result = self.legacy_transition(&from, to, json);
                    let result =
                        result.and_then(|new| self.add(&mut definition, new, json.bytes()));
                    self.tolerate(result)?;
                }
            }
        }

        let named = |key| named_state(&definition, top.require(key)?.present());
        let initial = named("initial_state")?.unwrap_or(0);
        // The file does not say how far a run had come, so a machine in limbo is at its source.
        let current = named("state")?.or(named("limbo_state")?).unwrap_or(initial);
        definition.position = Some((current, named("prev_state")?));
        definition.initial = initial;
        Ok(definition)
    }

    fn legacy_state(&mut self, name: String, json: Json<'_>) -> Result<State, Diagnostic> {
        let items = json.list()?;
        let (blocking, waiting, text) = match items[..] {
            [_, _, _] => (None, None, None),
            [_, _, _, blocking] if blocking.is_boolean() => (Some(blocking), None, None),
            [_, _, _, waiting] => (None, Some(waiting), None),
            [_, _, _, blocking, waiting] => (Some(blocking), Some(waiting), None),
            [_, _, _, blocking, waiting, text] => (Some(blocking), Some(waiting), text.present()),
            _ => {
                let shape = "[action, arguments, id], then perhaps blocking, waiting time, message";
                return Err(json.error(["a state is ", shape].concat()));
            }
        };
        check_id(items[2])?;
        Ok(State {
            inner: self.inner_action(items[0].present(), items[1].present(), None)?,
            blocking: blocking
                .and_then(Json::present)
                .map(|it| it.truth(&mut self.report))
                .transpose()?,
            waiting: waiting.map(waiting_time).transpose()?,
            message: message(text)?,
            ..State::new(name)
        })
    }

    fn legacy_transition(
        &mut self,
        from: &str,
        to: Json<'_>,
        json: Json<'_>,
    ) -> Result<Transition, Diagnostic> {
        let (action, args, ready, id, text) = match json.list()?[..] {
            [action, args, ready, id] => (action, args, ready, id, None),
            [action, args, ready, id, text] => (action, args, ready, id, text.present()),
            _ => {
                let shape =
                    "a transition is [action, arguments, ready, id], then perhaps a message";
                return Err(json.error(shape));
            }
        };
        check_id(id)?;
        let mut transition = Transition {
            from: from.into(),
            to: to.string()?,
            on: invocation(action, args.present(), text)?,
            ready: ready.truth(&mut self.report)?.into(),
            origin: to.origin(),
            ..Transition::default()
        };
        let on = &mut transition.on;
        for (old, time) in [("time", MAX_DURATION), ("timeout", RETRY_TIMEOUT)] {
            if let Some(value) = on.args.shift_remove(old) {
                let seconds = report_time(&value, &on.args_origin.key(old), &mut self.report);
                transition.times[time] = seconds.unwrap_or_default();
                transition.timed_by_args = true;
                on.old_args.insert(old.into(), value);
            }
        }
        for old in ["steps", "samples"] {
            if let Some(value) = on.args.shift_remove(old) {
                on.args.entry(NUM_STEPS).or_insert_with(|| value.clone());
                on.old_args.insert(old.into(), value);
            }
        }
        Ok(transition)
    }
}

/// Real files repeat ids, and nothing refers to them, so they are assigned afresh.
fn check_id(id: Json<'_>) -> Result<(), Diagnostic> {
    id.read::<f64>("a number, the id").map(drop)
}
