//! Splitting a condition into its triggers, each with what else must hold.

use std::collections::HashMap;

use super::{Guard, InputUse, Items, Moment, States, Trigger, join, slips};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::Place;
use crate::syntax::tree::{Code, Condition, ConditionKind, Finished, Name, TimerKind};

/// `AND` multiplies the triggers of its operands.
const MAX_COMBINATIONS: usize = 1024;
/// The runtime has room for this many.
const MAX_JOINED: usize = 8;

const BUILT_IN: &[&str] = &[
    "noCondition",
    "Entry",
    "Exit",
    "During",
    "EventReceived",
    "MessageReceived",
    "Event",
    "Message",
    "Timeout",
    "Every",
    "At",
];

/// Only a protocol with calls gives these names a meaning.
const FOR_CALLS: &[&str] = &["Call", "Answered", "Done"];

/// A trigger, with what else must hold.
type Split<'a> = (Trigger<'a>, Option<Guard<'a>>);

/// One way for a condition to hold.
#[derive(Clone, Default)]
struct Way<'a> {
    inputs: Vec<InputUse<'a>>,
    timers: Vec<(TimerKind, Place)>,
    hooks: Vec<Moment>,
    ends: Vec<&'a Finished>,
    /// All of these.
    guards: Vec<Guard<'a>>,
}

pub(super) struct Splitter<'a, 'b> {
    pub items: &'b Items<'a>,
    pub states: &'b States<'a>,
    /// Whether the script has a function of this name.
    pub has_function: &'b dyn Fn(&str) -> bool,
    /// Likewise for a variable or a parameter.
    pub has_field: &'b dyn Fn(&str) -> bool,
    pub diagnostics: &'b mut Diagnostics,
}

impl<'a> Splitter<'a, '_> {
    pub fn split(&mut self, condition: &'a Condition) -> Option<Vec<Split<'a>>> {
        let mut all = Vec::new();
        for way in self.ways(condition)? {
            match self.finish(way, condition.place)? {
                (Trigger::Inputs(inputs), guard) if inputs.len() > 1 => {
                    let room = MAX_COMBINATIONS.saturating_sub(all.len()).max(1);
                    let joins = join::spell_out(&inputs, self.items, room);
                    let joins = joins.or_else(|| self.fail(too_many(condition.place)))?;
                    all.extend(joins.into_iter().map(|it| (Trigger::Inputs(it), guard.clone())));
                }
                split => all.push(split),
            }
        }
        Some(all)
    }

    /// The condition of a filter, where a bare name is a function that gets the item.
    pub fn filter(&mut self, condition: &'a Condition) -> Option<Guard<'a>> {
        Some(match &condition.kind {
            ConditionKind::Any(all) => {
                Guard::Any(all.iter().map(|it| self.filter(it)).collect::<Option<_>>()?)
            }
            ConditionKind::All(all) => {
                Guard::All(all.iter().map(|it| self.filter(it)).collect::<Option<_>>()?)
            }
            ConditionKind::Not(inner) => Guard::Not(self.filter(inner)?.into()),
            ConditionKind::Code(Code::Call { name, .. }) if name.text == "noCondition" => {
                Guard::True
            }
            ConditionKind::Code(Code::Call { name, .. }) if name.text == "checkFsmID" => {
                Guard::Addressed
            }
            ConditionKind::Code(code) => {
                if let Code::Call { name, arguments: None } = code {
                    self.reject_near_miss(name, &["noCondition", "checkFsmID"])?;
                }
                Guard::Code(code)
            }
            _ => {
                return self.fail(Diagnostic::error(
                    condition.place,
                    "a filter cannot wait for input or time",
                ));
            }
        })
    }

    fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.diagnostics.push(error);
        None
    }

    /// Reports a name that is no function of the script, and nearly one of the `built_in`.
    pub fn reject_near_miss(&mut self, name: &Name, built_in: &[&str]) -> Option<()> {
        if (self.has_function)(&name.text) {
            return Some(());
        }
        // Nobody names a method in capitals, so it is meant for a built-in.
        let in_condition = !built_in.contains(&"noFunction");
        if name.text.starts_with(char::is_uppercase)
            && !built_in.contains(&&*name.text)
            && let Some(advice) = slips::advice(&name.text, self.items, in_condition)
        {
            let message = format!("there is no built-in or function `{}`", name.text);
            return self.fail(Diagnostic::error(name.place, message).help(advice));
        }
        let near = self.closest_built_in(&name.text, built_in);
        // `emit(x)` may well be a function in the user's own `impl`.
        match near.filter(|near| {
            name.text.starts_with(char::is_uppercase) || near.starts_with(char::is_lowercase)
        }) {
            Some(near) if near == name.text => {
                self.fail(Diagnostic::error(name.place, format!("`{near}` cannot stand here")))
            }
            None => Some(()),
            near => self.fail(
                Diagnostic::error(name.place, format!("there is no built-in `{}`", name.text))
                    .suggest(near),
            ),
        }
    }

    fn closest_built_in<'n>(&self, name: &str, built_in: &[&'n str]) -> Option<&'n str> {
        let for_calls = FOR_CALLS.iter().filter(|_| self.items.has_calls());
        self.diagnostics.closest(name, built_in.iter().chain(for_calls).copied())
    }

    fn ways(&mut self, condition: &'a Condition) -> Option<Vec<Way<'a>>> {
        let way = match &condition.kind {
            ConditionKind::Any(operands) => return self.all_ways(operands).map(merge),
            ConditionKind::All(operands) => return self.combine(operands, condition.place),
            ConditionKind::Not(inner) => {
                Way { guards: vec![Guard::Not(self.negatable(inner)?.into())], ..Way::default() }
            }
            ConditionKind::Timer(kind, argument) => {
                Way { timers: vec![(*kind, *argument)], ..Way::default() }
            }
            ConditionKind::Input(input) => {
                let input = InputUse::resolve(input, self.items, self.diagnostics)?;
                Way { inputs: vec![input], ..Way::default() }
            }
            ConditionKind::Done(state) => {
                let state = self.states.resolve(state, self.diagnostics)?;
                Way { guards: vec![Guard::Done(Some(state), condition.place)], ..Way::default() }
            }
            ConditionKind::Finished(finished) => Way { ends: vec![finished], ..Way::default() },
            ConditionKind::Code(code) => self.code(code)?,
        };
        Some(vec![way])
    }

    /// The ways of each operand; it looks at all, so as to report every error.
    fn all_ways(&mut self, operands: &'a [Condition]) -> Option<Vec<Vec<Way<'a>>>> {
        let ways: Vec<_> = operands.iter().map(|operand| self.ways(operand)).collect();
        ways.into_iter().collect()
    }

    fn combine(&mut self, operands: &'a [Condition], place: Place) -> Option<Vec<Way<'a>>> {
        let mut combined = vec![Way::default()];
        for ways in self.all_ways(operands)? {
            if ways.len() > 1
                && combined.len() > 1
                && ways.len() * combined.len() > MAX_COMBINATIONS
            {
                return self.fail(too_many(place));
            }
            if let [only] = ways.as_slice() {
                combined.iter_mut().for_each(|way| way.extend(only));
            } else {
                let pairs = combined
                    .iter()
                    .flat_map(|first| ways.iter().map(move |second| (first.clone(), second)));
                combined = pairs
                    .map(|(mut first, second)| {
                        first.extend(second);
                        first
                    })
                    .collect();
            }
        }
        Some(combined)
    }

    fn code(&mut self, code: &'a Code) -> Option<Way<'a>> {
        let hook = |moment| Some(Way { hooks: vec![moment], ..Way::default() });
        let guard = Some(Way { guards: vec![Guard::Code(code)], ..Way::default() });
        let Code::Call { name, arguments } = code else { return guard };
        match (name.text.as_str(), arguments.map(|it| it.inside().is_empty())) {
            ("noCondition", None | Some(true)) => Some(Way::default()),
            ("Entry", None) => hook(Moment::Entry),
            ("Exit", None) => hook(Moment::Exit),
            ("During", None) => hook(Moment::During),
            ("Done", None) if !(self.has_function)("Done") => {
                Some(Way { guards: vec![Guard::Done(None, name.place)], ..Way::default() })
            }
            (_, Some(_)) => self.reject_near_miss(name, BUILT_IN).and(guard),
            (_, None) => self.fail(self.not_a_condition(name)),
        }
    }

    fn not_a_condition(&self, name: &Name) -> Diagnostic {
        let text = &name.text;
        let error = Diagnostic::error(name.place, format!("`{text}` is not a condition"));
        let near = self.closest_built_in(text, BUILT_IN);
        let is_taken = (self.has_field)(text) || (self.has_function)(text);
        let is_item = self.items.iter().any(|(_, item)| item.name.text == *text);
        let advice = slips::advice(text, self.items, true);
        if let Some(advice) =
            advice.filter(|_| is_item || !is_taken && self.states.get(text).is_none())
        {
            error.help(advice)
        } else if self.states.get(text).is_some() {
            error.help("a rule is `source | condition -> actions | target`")
        } else if (self.has_field)(text) && !(self.has_function)(text) {
            error.suggest(Some(&format!("{{ self.{text} }}")))
        } else if text == "checkFsmID" {
            error.help("it is a filter, for use under `Events:`")
        } else {
            let call = format!("{text}()");
            error.suggest(
                near.filter(|near| near != text && !(self.has_function)(text)).or(Some(&call)),
            )
        }
    }

    /// A condition under `NOT`, which cannot be a trigger.
    fn negatable(&mut self, condition: &'a Condition) -> Option<Guard<'a>> {
        let mut guards = Vec::new();
        for mut way in self.ways(condition)? {
            if way.has_trigger() {
                let what = if way.hooks.is_empty() { "an input" } else { "a hook" };
                return self.fail(Diagnostic::error(
                    condition.place,
                    format!("{what} cannot stand under `NOT`"),
                ));
            }
            self.qualify(&mut way, 0)?;
            guards.push(conjunction(way.guards).unwrap_or(Guard::True));
        }
        if guards.len() == 1 { guards.pop() } else { Some(Guard::Any(guards)) }
    }

    /// Turns the timers after the first `kept` into guards.
    fn qualify(&mut self, way: &mut Way<'a>, kept: usize) -> Option<()> {
        way.timers.sort_by_key(|(kind, _)| *kind == TimerKind::Timeout);
        for (kind, argument) in way.timers.split_off(kept.min(way.timers.len())) {
            if kind != TimerKind::Timeout {
                let error = Diagnostic::error(
                    argument,
                    format!("`{kind:?}` must be the one trigger of its rule"),
                );
                return self.fail(
                    error.help("only `Timeout` can qualify another trigger, or stand under `NOT`"),
                );
            }
            way.guards.insert(0, Guard::Elapsed(argument));
        }
        Some(())
    }

    fn finish(&mut self, mut way: Way<'a>, place: Place) -> Option<Split<'a>> {
        let has_other_trigger = way.has_trigger();
        self.qualify(&mut way, usize::from(!has_other_trigger))?;
        let trigger = match (way.hooks.as_slice(), way.inputs.len(), way.timers.first()) {
            ([], 0, _) if way.ends.len() == 1 => Trigger::Finished(way.ends[0]),
            _ if !way.ends.is_empty() => {
                let error =
                    Diagnostic::error(place, "`Finished` must be the one trigger of its rule");
                return self.fail(error.help("`Done` holds once all children have finished"));
            }
            ([], 0, None) => Trigger::Nothing,
            ([], 0, Some(&(kind, argument))) => Trigger::Timer(kind, argument),
            ([], 1..=MAX_JOINED, _) => Trigger::Inputs(way.inputs),
            ([], ..) => {
                return self.fail(Diagnostic::error(
                    place,
                    format!("a rule can join at most {MAX_JOINED} inputs"),
                ));
            }
            ([moment], 0, _) => Trigger::Hook(*moment),
            _ => {
                return self.fail(Diagnostic::error(
                    place,
                    "a hook cannot be joined with an input or another hook",
                ));
            }
        };
        Some((trigger, conjunction(way.guards)))
    }
}

impl<'a> Way<'a> {
    /// Whether it has one beside its timers.
    fn has_trigger(&self) -> bool {
        !self.inputs.is_empty() || !self.hooks.is_empty() || !self.ends.is_empty()
    }

    fn extend(&mut self, other: &Self) {
        self.ends.extend(&other.ends);
        self.inputs.extend(other.inputs.iter().cloned());
        self.timers.extend(&other.timers);
        self.hooks.extend(&other.hooks);
        self.guards.extend(other.guards.iter().cloned());
    }

    /// Equal for ways with the same trigger and the same names for its fields.
    fn signature(&self) -> impl Eq + std::hash::Hash + use<'a> {
        let names = |input: &InputUse<'a>| {
            input.bindings.iter().map(|it| (&*it.field.text, &*it.name.text)).collect::<Vec<_>>()
        };
        let inputs = self.inputs.iter().map(|input| {
            let patterns: Vec<_> = input.patterns.iter().map(|(_, it)| it.place).collect();
            (input.kind, input.item, input.look, names(input), patterns)
        });
        let inputs: Vec<_> = inputs.collect();
        let ends = self.ends.iter().map(|it| it.script.place);
        let timers: Vec<_> =
            self.timers.iter().map(|(_, argument)| *argument).chain(ends).collect();
        (inputs, timers, self.hooks.iter().map(|&moment| moment as u8).collect::<Vec<_>>())
    }
}

/// The ways of the operands of an `OR`. Those with the same trigger become one, so that each guard
/// stands once and runs once.
fn merge(operands: Vec<Vec<Way<'_>>>) -> Vec<Way<'_>> {
    let mut merged: Vec<(Way<'_>, Vec<Guard<'_>>)> = Vec::new();
    let mut positions = HashMap::new();
    for mut way in operands.into_iter().flatten() {
        let guard = conjunction(std::mem::take(&mut way.guards)).unwrap_or(Guard::True);
        let position = *positions.entry(way.signature()).or_insert(merged.len());
        match merged.get_mut(position) {
            Some((_, guards)) => guards.push(guard),
            None => merged.push((way, vec![guard])),
        }
    }
    let ways = merged.into_iter().map(|(way, mut guards)| {
        if guards.len() > 1 {
            guards = vec![Guard::Any(guards)];
        }
        guards.retain(|guard| !matches!(guard, Guard::True));
        Way { guards, ..way }
    });
    ways.collect()
}

fn too_many(place: Place) -> Diagnostic {
    let message = format!("this has more than {MAX_COMBINATIONS} combinations of triggers");
    Diagnostic::error(place, message).help("split the rule")
}

fn conjunction(mut guards: Vec<Guard<'_>>) -> Option<Guard<'_>> {
    if guards.len() > 1 { Some(Guard::All(guards)) } else { guards.pop() }
}
