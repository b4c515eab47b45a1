//! `Policy:`, written out as the states and rules that it stands for.
//!
//! So every later stage sees an ordinary script, whose tokens point into the policy's string.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use fsm_chart::policy::{self, Policy, PolicyError, PolicyErrorKind};
use fsm_chart::{Statechart, TransitionId};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Place, Source};
use crate::syntax::tree::{ItemKind, Name, Scope};
use crate::syntax::{self, Unit};

/// Each is a rule for rustc to compile.
const MAX_TRANSITIONS: usize = 50_000;

/// The inputs that a protocol declares, in order.
type Declared = Vec<(ItemKind, String)>;

pub(crate) fn lower(source: &mut Source, units: &mut [Unit], diagnostics: &mut Diagnostics) {
    if units.iter().flat_map(|unit| &unit.scripts).all(|script| script.policy.is_none()) {
        return;
    }
    let scopes = || units.iter().flat_map(Unit::scopes);
    let events = scopes().flat_map(|it| &it.declarations).map(|it| (it.kind, &it.name));
    let initiators = scopes().flat_map(|it| &it.initiators).map(|it| (it.kind, &it.name));
    let inputs = |(kind, name): (ItemKind, &Name)| {
        (kind != ItemKind::Output).then(|| (kind, name.text.clone()))
    };
    let mut declared: Declared = events.filter_map(inputs).collect();
    // With part of the script unread, a declaration may be missing.
    let must_declare = !declared.is_empty() && units.iter().all(|unit| !unit.damaged);
    declared.extend(initiators.filter_map(inputs));

    for unit in units {
        for script in &mut unit.scripts {
            let Some(written) = script.policy.clone() else { continue };
            let errors = diagnostics.errors;
            let mut lowering = Lowering { source, written: &written, diagnostics };
            lowering.lower(script, &declared, must_declare);
            unit.damaged |= diagnostics.errors > errors;
        }
    }
}

struct Lowering<'a> {
    source: &'a mut Source,
    written: &'a Name,
    diagnostics: &'a mut Diagnostics,
}

impl Lowering<'_> {
    fn lower(&mut self, script: &mut Scope, declared: &Declared, must_declare: bool) {
        if let Some(other) = script.headings.iter().find(|it| it.section.is_replaced_by_policy()) {
            let message = format!("a script with a `Policy:` has no `{}`", other.section);
            let error = Diagnostic::error(other.place, message)
                .note(self.written.place, "this stands in place of states and rules");
            return self.diagnostics.push(error.help("to add rules, inherit from this script"));
        }
        let compiled = self.compile();
        if let Some((policy, _)) = compiled.as_ref().filter(|_| must_declare) {
            self.check_declared(policy, declared);
        }
        // After an error the machine still gets its type and its methods.
        let states = match &compiled {
            Some((_, chart)) => chart.states().to_vec(),
            None => vec![fsm_chart::State::new("s0")],
        };
        let start = self.source.end();
        self.write_states(&states);
        if let Some((policy, chart)) = &compiled {
            self.write_rules(policy, chart, declared);
            for state in &policy.dfa().states {
                let steps = state.next.iter().map(|(event, target)| format!("{event}>{target} "));
                script.policy_steps.extend(steps.chain([";".to_owned()]));
            }
        }
        let tokens = Place { start, end: self.source.end() };
        let lowered = syntax::parse(self.source, tokens, false, self.diagnostics).preamble;
        (script.states, script.start) = (lowered.states, lowered.start);
        (script.finals, script.rules) = (lowered.finals, lowered.rules);
        script.policy_states = states;
    }

    fn compile(&mut self) -> Option<(Policy, Statechart)> {
        let place = self.written.place;
        let error = match self.written.text.parse::<Policy>() {
            _ if !self.written.quoted => Diagnostic::error(place, "a policy stands in quotes"),
            Err(error) => self.explain(&error),
            Ok(policy) => {
                let transitions: usize = policy.dfa().states.iter().map(|it| it.next.len()).sum();
                if transitions <= MAX_TRANSITIONS {
                    let chart = policy.to_statechart("");
                    return Some((policy, chart));
                }
                let message =
                    format!("the policy needs more than the limit of {MAX_TRANSITIONS} rules");
                Diagnostic::error(place, message)
            }
        };
        self.diagnostics.push(error);
        None
    }

    fn explain(&mut self, error: &PolicyError) -> Diagnostic {
        let diagnostic = self.error(error.span.clone(), error.to_string());
        match &error.kind {
            PolicyErrorKind::Conflict { first, .. } if self.shows_parts() => {
                diagnostic.note(self.write(Some(first.span.clone()), ["*"]), "the other proposal")
            }
            _ => diagnostic,
        }
    }

    /// Whether a diagnostic can underline a part of the string. In a macro, rustc cannot.
    fn shows_parts(&self) -> bool {
        let place = self.written.place;
        self.source.in_file(place).and(self.source.value_offset(place.start)).is_some()
    }

    fn error(&mut self, bytes: Range<usize>, message: String) -> Diagnostic {
        let before = self.written.text[..bytes.start].trim_end();
        let error = Diagnostic::error(self.write(Some(bytes), ["*"]), message);
        if self.shows_parts() || before.is_empty() {
            return error;
        }
        let last = before.char_indices().rev().nth(30).map_or(0, |(index, _)| index);
        error.help(format!("the place is after `{}`", before[last..].replace('\n', " ")))
    }

    fn check_declared(&mut self, policy: &Policy, declared: &Declared) {
        let names = || declared.iter().map(|(_, name)| name.as_str());
        let mut known: HashSet<&str> = names().collect();
        for policy::Name { text, span } in
            policy.events().iter().filter(|it| known.insert(&it.text))
        {
            let error = self.error(span.clone(), format!("there is no event `{text}`"));
            let help = format!("declare it under `Events:` as `event:{text}`");
            self.diagnostics.push(error.suggest_or(self.diagnostics.closest(text, names()), help));
        }
    }

    fn write<'w>(
        &mut self,
        bytes: Option<Range<usize>>,
        words: impl IntoIterator<Item = &'w str>,
    ) -> Place {
        self.source.derive(self.written.place.start, bytes, words)
    }

    fn write_states(&mut self, states: &[fsm_chart::State]) {
        self.write(None, ["StartState", ":", &states[0].name, "States", ":", "<"]);
        self.write(None, states.iter().map(|state| &*state.name));
        self.write(None, [">", "FinalStates", ":", "<"]);
        self.write(None, states.iter().filter(|it| it.is_final).map(|state| &*state.name));
        self.write(None, [">", "Rules", ":"]);
    }

    fn write_rules(&mut self, policy: &Policy, chart: &Statechart, declared: &Declared) {
        let of_kind = |wanted| declared.iter().filter(move |it| it.0 == wanted).map(|it| &it.1);
        let events: HashSet<_> = of_kind(ItemKind::Event).collect();
        let messages: HashSet<_> =
            of_kind(ItemKind::Message).filter(|name| !events.contains(name)).collect();
        for (index, transition) in chart.transitions().iter().enumerate() {
            let (fsm_chart::Source::State(from), fsm_chart::Target::State(to)) =
                (&transition.source, &transition.target)
            else {
                continue;
            };
            let policy::Name { text, span } = policy.origin(TransitionId(index));
            let verb = if messages.contains(text) { "MessageReceived" } else { "EventReceived" };
            let rule = [from, "|", verb, "(", &format!("{text:?}"), ")", "|", to];
            self.write(Some(span.clone()), rule);
        }

        let mut proposers: HashMap<&str, Vec<&str>> = HashMap::new();
        for state in chart.states() {
            if let Some(action) = &state.action {
                proposers.entry(action).or_default().push(&state.name);
            }
        }
        for policy::Name { text, span } in policy.actions() {
            let Some(states) = proposers.remove(&**text) else { continue };
            let hook = [">", "|", "Entry", "-", ">", "Emit", "(", &format!("{text:?}"), ")"];
            self.write(Some(span.clone()), ["<"].into_iter().chain(states).chain(hook));
        }
    }
}
