//! A script in the script language.

use std::fmt::{self, Display, Formatter};

use super::{
    CALLS, Effect, FILTERED, Guard, Kind, MESSAGE, MOST_CALLS, OUTBOX, PARKED, Pattern, QUEUE,
    Rule, Script, StateId, Storage, Target, Trigger,
};

const FRESH: &str = "self.world.fresh_id()";

impl Display for Script {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Script: Random")?;
        writeln!(f, "Allow: unreachable_state, shadowed_rule, dead_end, unused_input")?;
        writeln!(f, "Allow: cannot_finish, never_called")?;
        if self.rules.iter().any(|rule| rule.fallible) {
            writeln!(f, "Error: Unlucky")?;
        }
        let bounds = format!("outbox = {OUTBOX}, calls = {MOST_CALLS}");
        match self.storage {
            Storage::Growing => {}
            Storage::Bounded => writeln!(f, "Capacity: {QUEUE} [parked = {PARKED}, {bounds}]")?,
            Storage::NoQueue => writeln!(f, "Capacity: 0 [{bounds}]")?,
            Storage::Nothing => writeln!(f, "Capacity: 0")?,
        }
        writeln!(f, "States: {}\nStartState: s{}", self.state_list(None), self.start)?;
        if let Some(state) = self.states.iter().position(|it| it.is_final) {
            writeln!(f, "FinalStates: <s{state}>")?;
        }
        writeln!(f, "Variables:\n    world: World\n    alarm: Option<Time>\nEvents:")?;
        for kind in 0..=MESSAGE {
            let prefix = if kind == MESSAGE { "msg" } else { "event" };
            let is_filtered = self.has_filter && kind == FILTERED;
            let filter = if is_filtered { " -> { !id.is_multiple_of(3) }" } else { "" };
            writeln!(f, "    {prefix}:K{kind}(id: u32, tag: u32){filter}")?;
        }
        for kind in CALLS.filter(|_| self.has_calls) {
            let options = if self.settles(kind) { "[settle]" } else { "" };
            writeln!(f, "    call:K{kind}(id: u32){options} -> Result<u32, u32>")?;
        }
        writeln!(f, "Rules:")?;
        self.rules
            .iter()
            .enumerate()
            .try_for_each(|(number, rule)| self.write_rule(number, rule, f))
    }
}

impl Script {
    fn state_list(&self, parent: Option<StateId>) -> String {
        let states = self.children(parent).map(|state| {
            let options = if self.states[state].blocking { "[blocking]" } else { "" };
            let children = (!self.is_leaf(state)).then(|| self.state_list(Some(state)));
            format!("s{state}{options}{}", children.unwrap_or_default())
        });
        format!("<{}>", join(states, " "))
    }

    fn write_rule(&self, number: usize, rule: &Rule, f: &mut Formatter<'_>) -> fmt::Result {
        // The expression for the id of the item, where the rule borrows it and where it owns it.
        let (borrowed, owned) = match rule.triggers[..] {
            [Trigger::Join(.., None)] => ("joint([*id0, *id1])", "joint([id0, id1])"),
            [Trigger::Join(..)] => ("joint([*id0, *id1, *id2])", "joint([id0, id1, id2])"),
            [Trigger::Take(_)] | [Trigger::Take(_), Trigger::Take(_)] => ("*id", "id"),
            _ if rule.sees_its_item() => ("*id", "id.to_owned()"),
            _ => ("0", "0"),
        };
        let triggers = rule.triggers.iter().map(|&it| trigger(it, number, rule));
        let done = |outer: &Option<_>| outer.map_or("Done".into(), |it| format!("Done(s{it})"));
        let guards = rule.guards.iter().map(|guard| match guard {
            Guard::Chance(odds) => {
                format!(" AND {{ self.world.holds({number}, {borrowed}, {odds}) }}")
            }
            Guard::Matched(one, two) => format!(" AND {{ matched({number}, *id{one}, *id{two}) }}"),
            Guard::Elapsed(delay) => format!(" AND Timeout({delay}ms)"),
            Guard::NotElapsed(delay) => format!(" AND NOT Timeout({delay}ms)"),
            Guard::Done(outer) => format!(" AND {}", done(outer)),
            Guard::NotDone(outer) => format!(" AND NOT {}", done(outer)),
        });
        let sources = match &rule.sources[..] {
            [] => "*".to_owned(),
            [source] => format!("s{source}"),
            sources => format!("<{}>", join(sources.iter().map(|it| format!("s{it}")), " ")),
        };
        let urgent = if rule.urgent { ", urgent" } else { "" };
        let reenter = if rule.reenters { ", reenter" } else { "" };
        let (triggers, guards) = (join(triggers, " OR "), join(guards, ""));
        write!(f, "    [name = r{number}{urgent}{reenter}] {sources} | ({triggers}){guards} -> ")?;
        if rule.defers {
            return writeln!(f, "Defer;");
        }

        let flush = if self.passes_context { "self.flush(cx); " } else { "" };
        if rule.fallible {
            write!(f, "{{ {flush}self.world.attempt({number}, {borrowed}) }}?, ")?;
        }
        write!(f, "{{ {flush}self.world.act({number}, {owned}) }}")?;
        match rule.effect {
            Some(Effect::Raise(kind)) => write!(f, ", Raise(K{kind}({FRESH}, tag({FRESH})))")?,
            Some(Effect::Alarm(Some(delay))) => {
                write!(f, ", {{ self.alarm = Some(cx.now() + Duration::from_millis({delay})) }}")?;
            }
            Some(Effect::Alarm(None)) => write!(f, ", {{ self.alarm = None }}")?,
            None => {}
        }
        rule.calls.iter().try_for_each(|kind| write!(f, ", Call(K{kind}({FRESH}))"))?;
        match rule.target {
            Some(Target { state, history: true }) => writeln!(f, " | History(s{state});"),
            Some(Target { state, history: false }) => writeln!(f, " | s{state};"),
            None => writeln!(f, ";"),
        }
    }
}

impl Rule {
    /// Whether every trigger has an item, so that guards and actions can use its id.
    pub fn sees_its_item(&self) -> bool {
        let has_item = |it| matches!(it, Trigger::Take(_) | Trigger::Look(_) | Trigger::Join(..));
        self.triggers.iter().copied().all(has_item)
    }
}

fn input(kind: Kind, verb: &str, pattern: &str) -> String {
    match kind {
        ..MESSAGE => format!("Event{verb}({pattern})"),
        MESSAGE => format!("Message{verb}({pattern})"),
        _ => format!("Answered({pattern})"),
    }
}

fn pattern(kind: Kind, pattern: Pattern, id: &str) -> String {
    match (CALLS.contains(&kind), pattern) {
        (true, Pattern::Any) => format!("K{kind}(Ok({id}) | Err({id}))"),
        (true, Pattern::Zero) => format!("K{kind}(Err({id}))"),
        (true, Pattern::NonZero) => format!("K{kind}(Ok({id}))"),
        (false, Pattern::Any) => format!("K{kind}({id}, ..)"),
        (false, Pattern::Zero) => format!("K{kind} {{ tag: 0, id: {id} }}"),
        (false, Pattern::NonZero) => format!("K{kind}({id}, 1 | 2..)"),
    }
}

fn trigger(trigger: Trigger, number: usize, rule: &Rule) -> String {
    let id = if rule.sees_its_item() { "id" } else { "_" };
    match trigger {
        Trigger::Nothing => "noCondition".to_owned(),
        Trigger::Take(kind) => input(kind, "Received", &pattern(kind, rule.pattern, id)),
        Trigger::TakeLike(kind) => input(kind, "Received", "_"),
        Trigger::Look(kind) => input(kind, "", &pattern(kind, rule.pattern, id)),
        Trigger::Join(..) => {
            let parts = trigger.joined().into_iter().enumerate().map(|(part, kind)| {
                let tag = if rule.equal_tags.contains(&part) { "same" } else { "_" };
                input(kind, "Received", &format!("K{kind}(id{part}, {tag})"))
            });
            join(parts, " AND ")
        }
        Trigger::Timeout(delay) => format!("Timeout({delay}ms)"),
        Trigger::ComputedTimeout => {
            format!("Timeout(Duration::from_millis(self.world.delay({number})))")
        }
        Trigger::Every(period) => format!("Every({period}ms)"),
        Trigger::At => "At(self.alarm)".to_owned(),
        Trigger::Entry => "Entry".to_owned(),
        Trigger::Exit => "Exit".to_owned(),
        Trigger::During => "During".to_owned(),
    }
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}
