//! A script's rules as text.

use std::fmt::{self, Formatter};

use super::super::{CALLS, Effect, Guard, Kind, MESSAGE, Pattern, Rule, Script, Trigger};
use super::{FRESH, enclosed, join, option_list};

impl Script {
    pub(super) fn write_rules(&self, generation: usize, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Rules:")?;
        let mut rules = self.rules.iter().enumerate().filter(|it| it.1.generation == generation);
        rules.try_for_each(|(number, rule)| {
            let options = option_list([
                (true, &format!("name = r{number}")),
                (rule.urgent, "urgent"),
                (rule.eager, "eager"),
                (rule.reenters, "reenter"),
            ]);
            let sources = match &rule.sources[..] {
                [] => "*".to_owned(),
                [source] if rule.binds_data => format!("s{source}(value)"),
                [source] => format!("s{source}"),
                sources => format!("<{}>", join(sources.iter().map(|it| format!("s{it}")), " ")),
            };
            let triggers = join(rule.triggers.iter().map(|&it| trigger(it, number, rule)), " OR ");
            let guards = join(rule.guards.iter().map(|&it| guard(it, number, rule)), " AND ");
            let (guards, actions) = (enclosed(" AND ", &guards, ""), self.actions(number, rule));
            let target = enclosed(" | ", &self.target(&rule.target, FRESH), "");
            writeln!(f, "    {options} {sources} | ({triggers}){guards} -> {actions}{target};")
        })
    }

    fn actions(&self, number: usize, rule: &Rule) -> String {
        if rule.defers {
            return "Defer".to_owned();
        }
        let flush = if self.passes_context { "flush(cx); " } else { "" };
        let arguments = |is_owned| format!("self.count, {number}, {}", seen(rule, is_owned));
        let attempt = format!("{{ {flush}attempt({}, self.active()) }}?", arguments(false));
        let change = if rule.binds_data && rule.is_internal() { "; **value += 1" } else { "" };
        let act = format!("self.count = act({}, self.active())", arguments(true));
        let effect = rule.effect.map(|effect| match effect {
            Effect::Raise(kind) => format!("Raise(K{kind}({FRESH}, tag({FRESH})))"),
            Effect::Emit => format!("Emit(Note({FRESH}))"),
            Effect::Fetch => "fetch(cx)".to_owned(),
            Effect::Alarm(Some(delay)) => format!("{{ self.alarm = Some(cx.now() + {delay}ms) }}"),
            Effect::Alarm(None) => "{ self.alarm = None }".to_owned(),
        });
        let calls = rule.calls.iter().map(|kind| format!("Call(K{kind}({FRESH}))"));
        let actions =
            [rule.fallible.then_some(attempt), Some(format!("{{ {flush}{act}{change} }}"))];
        join(actions.into_iter().flatten().chain(effect).chain(calls), ", ")
    }
}

/// One number for the rule's items and its state's data, where it borrows them or owns them.
fn seen(rule: &Rule, is_owned: bool) -> String {
    let star = if is_owned { "" } else { "*" };
    let is_taken = |it: &Trigger| matches!(it, Trigger::Take(_));
    let id = if rule.triggers == [Trigger::Join] {
        let parts = (0..rule.joined.len()).map(|part| format!("{star}id{part}"));
        format!("joint([{}])", join(parts, ", "))
    } else if !rule.sees_its_item() {
        "0".to_owned()
    } else if is_owned && !rule.triggers.iter().all(is_taken) {
        "id.to_owned()".to_owned()
    } else {
        format!("{star}id")
    };
    let value = if is_owned && !rule.is_internal() { "*value" } else { "**value" };
    if rule.binds_data { format!("joint([{id}, {value}])") } else { id }
}

fn guard(guard: Guard, number: usize, rule: &Rule) -> String {
    let done = |outer: Option<_>| outer.map_or("Done".into(), |it| format!("Done(s{it})"));
    match guard {
        Guard::Chance(odds) => {
            format!("{{ holds(self.count, {number}, {}, {odds}) }}", seen(rule, false))
        }
        Guard::Matched(one, two) => format!("{{ matched({number}, *id{one}, *id{two}) }}"),
        Guard::In(state) => format!("{{ self.is_in(RandomState::S{state}) }}"),
        Guard::Elapsed(delay) => format!("Timeout({delay}ms)"),
        Guard::NotElapsed(delay) => format!("NOT Timeout({delay}ms)"),
        Guard::Done(outer) => done(outer),
        Guard::NotDone(outer) => format!("NOT {}", done(outer)),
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
        Trigger::Join => {
            let parts = rule.joined.iter().enumerate().map(|(part, &kind)| {
                let tag = if rule.equal_tags.contains(&part) { "same" } else { "_" };
                input(kind, "Received", &format!("K{kind}(id{part}, {tag})"))
            });
            join(parts, " AND ")
        }
        Trigger::Timeout(delay) => format!("Timeout({delay}ms)"),
        Trigger::ComputedTimeout => {
            let seen = seen(rule, false);
            format!("Timeout(Duration::from_millis(delay(self.count, {number}, {seen})))")
        }
        Trigger::Every(period) => format!("Every({period}ms)"),
        Trigger::At => "At(self.alarm)".to_owned(),
        Trigger::Entry => "Entry".to_owned(),
        Trigger::Exit => "Exit".to_owned(),
        Trigger::During => "During".to_owned(),
    }
}
