//! Looking up names, substituting wildcards and converting arguments, ahead of the ticks.

use std::time::Duration;

use serde_json::Value;

use crate::actions::{Actions, Decoded, Signature};
use crate::definition::{Definition, RESERVED};
use crate::error::{Diagnostic, ErrorKind, Report, hint};
use crate::parts::{Invocation, NUM_STEPS, Ready, State, TIMES, Transition};
use crate::seconds::{number, unresolved};
use crate::wildcards::{
    Args, Wildcards, find_in_strings, placeholders, substitute_args, substitute_text,
};

/// An action that is ready to be called.
pub(crate) struct Bound {
    /// Its index among the actions.
    pub action: usize,
    pub args: Args,
    /// Absent if a request or a wildcard has yet to supply an argument.
    pub decoded: Option<Decoded>,
    pub message: Option<String>,
}

/// A state, resolved.
#[derive(Default)]
pub(crate) struct Node {
    pub inner: Option<Bound>,
    pub blocking: bool,
    pub waiting: Option<Duration>,
    pub message: Option<String>,
    /// Why it cannot run until wildcards are applied.
    pub pending: Option<Diagnostic>,
}

/// A transition, resolved.
pub(crate) struct Edge {
    pub on: Bound,
    pub ready: bool,
    pub high_priority: bool,
    pub times: [Option<Duration>; 3],
    pub steps: u64,
    /// Why it cannot run until wildcards are applied.
    pub pending: Option<Diagnostic>,
}

pub(crate) struct Resolver<'a, H> {
    actions: &'a Actions<H>,
    wildcards: &'a Wildcards,
    /// Whether what wildcards could still put right is an error now, or only if it comes to run.
    strict: bool,
    pending: Option<Diagnostic>,
    pub report: Report,
}

impl<'a, H> Resolver<'a, H> {
    pub fn lenient(actions: &'a Actions<H>, wildcards: &'a Wildcards) -> Self {
        Self { actions, wildcards, strict: false, pending: None, report: Report::default() }
    }

    pub fn strict(actions: &'a Actions<H>, wildcards: &'a Wildcards) -> Self {
        Self { strict: true, ..Self::lenient(actions, wildcards) }
    }

    fn defer(&mut self, error: Diagnostic) {
        if self.strict {
            self.report.error(error);
        } else {
            self.pending.get_or_insert(error);
        }
    }

    /// Reports a wrong value, unless its template has a wildcard that could yet put it right.
    fn reject(&mut self, on: &Invocation, name: &str, value: &Value, message: String) {
        let origin = on.args_origin.key(name);
        let placeholder = |value| find_in_strings(value, &|text| placeholders(text).next());
        let error = Diagnostic::new(ErrorKind::Argument, message, &origin);
        match (placeholder(value), on.args.get(name).and_then(placeholder)) {
            (Some(placeholder), _) => self.defer(unresolved(placeholder, &origin)),
            (None, Some(_)) => self.defer(error),
            (None, None) => self.report.error(error),
        }
    }

    /// Resolves what `definition` has beyond its first so many states and transitions.
    pub fn rest(
        &mut self,
        definition: &Definition,
        states: usize,
        transitions: usize,
    ) -> (Vec<Node>, Vec<Edge>) {
        let nodes = definition.states[states..].values().map(|state| self.node(state)).collect();
        let new = definition.transitions[transitions..].iter();
        (nodes, new.filter_map(|transition| self.edge(transition)).collect())
    }

    pub fn node(&mut self, state: &State) -> Node {
        let waiting = state.waiting.as_ref().map(|time| time.resolve(self.wildcards));
        Node {
            inner: state.inner.as_ref().and_then(|inner| self.bind(inner, Ready::Yes)),
            blocking: state.is_blocking(),
            waiting: waiting.and_then(|time| self.report.check(time)?),
            message: state.message.as_ref().map(|text| substitute_text(text, self.wildcards)),
            pending: self.pending.take(),
        }
    }

    pub fn edge(&mut self, transition: &Transition) -> Option<Edge> {
        let on = self.bind(&transition.on, transition.ready)?;
        let signature = &self.actions.0[on.action].signature;
        let times = transition.times.each_ref().map(|time| {
            time.resolve(self.wildcards).unwrap_or_else(|error| {
                let has_wildcard = time.to_json().as_str().is_some_and(|text| text.contains('<'));
                if has_wildcard {
                    self.defer(error)
                } else {
                    self.report.error(error)
                }
                None
            })
        });
        let steps = on.args.get(NUM_STEPS).filter(|_| !signature.declares(NUM_STEPS));
        let steps = steps.map_or(1, |count| self.steps(&transition.on, count));
        Some(Edge {
            on,
            ready: is_ready(transition.ready, signature),
            high_priority: transition.high_priority,
            times,
            steps,
            pending: self.pending.take(),
        })
    }

    fn steps(&mut self, on: &Invocation, count: &Value) -> u64 {
        match number(count) {
            // The cast takes a negative count to 0.
            Some(count) if count.fract() == 0.0 => return (count as u64).max(1),
            None if count.is_null() => {}
            _ => {
                self.reject(on, NUM_STEPS, count, format!("{count} is not a whole number of steps"))
            }
        }
        1
    }

    fn bind(&mut self, on: &Invocation, ready: Ready) -> Option<Bound> {
        if self.report.is_hopeless() {
            return None;
        }
        let name = &on.action;
        let Some((index, _, action)) = self.actions.0.get_full(name) else {
            let hint = hint(name, self.actions.0.keys().map(String::as_str));
            let message = format!("there is no action `{name}`{hint}");
            self.report.error(Diagnostic::new(ErrorKind::Action, message, &on.origin));
            return None;
        };
        let signature = &action.signature;
        self.check_names(on, signature);

        let mut args = substitute_args(&on.args, self.wildcards);
        let old_args = substitute_args(&on.old_args, self.wildcards);
        args.extend(old_args.into_iter().filter(|(name, _)| signature.declares(name)));
        self.check_placeholders(on, &args);
        let decoded = signature.decode(name, &args).map_err(|misfits| {
            for (param, message) in misfits {
                if let Some(value) = args.get(&param) {
                    self.reject(on, &param, value, message);
                } else if is_ready(ready, signature) {
                    self.report.error(Diagnostic::new(ErrorKind::Argument, message, &on.origin));
                }
            }
        });
        let message = on.message.as_ref().map(|text| substitute_text(text, self.wildcards));
        Some(Bound { action: index, decoded: decoded.ok(), args, message })
    }

    fn check_names(&mut self, on: &Invocation, signature: &Signature) {
        let (action, params) = (&on.action, || signature.params.iter().map(String::as_str));
        for name in params().filter(|name| TIMES.contains(name) || RESERVED.contains(name)) {
            let message = format!("`{action}` cannot have a parameter `{name}`, which is reserved");
            self.report.error(Diagnostic::new(ErrorKind::Action, message, &on.origin));
        }
        for name in on.args.keys().filter(|name| !signature.allows(name)) {
            if self.report.is_hopeless() {
                break;
            }
            let hint = hint(name, params().chain(TIMES).chain([NUM_STEPS]));
            let message = format!("`{action}` has no parameter `{name}`{hint}");
            self.report.error(Diagnostic::new(
                ErrorKind::Argument,
                message,
                &on.args_origin.key(name),
            ));
        }
    }

    /// An unknown placeholder is an error as a whole value, but inside text it may be markup.
    fn check_placeholders(&mut self, on: &Invocation, args: &Args) {
        let wildcards = self.wildcards;
        let unknown = |text| placeholders(text).find(|&name| !wildcards.contains_key(name));
        for (name, value) in args {
            if self.pending.is_some() || self.report.is_hopeless() {
                break;
            }
            if let Some(whole) =
                find_in_strings(value, &|text| unknown(text).filter(|&p| p == text))
            {
                self.defer(unresolved(whole, &on.args_origin.key(name)));
            } else if let Some(part) = find_in_strings(value, &unknown)
                .filter(|_| self.strict && self.report.takes_warnings())
            {
                let message = format!("`{part}` in the argument `{name}` is not a known wildcard");
                let origin = on.args_origin.key(name);
                self.report.warn(Diagnostic::new(ErrorKind::Wildcard, message, &origin));
            }
        }
    }
}

fn is_ready(ready: Ready, signature: &Signature) -> bool {
    match ready {
        Ready::No => false,
        Ready::UnlessActionNeedsRequest => !signature.needs_request,
        Ready::Yes => true,
    }
}
