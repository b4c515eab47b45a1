//! Random protocols of three flat scripts, each of which spawns the next.

use std::fmt::{self, Display, Formatter};

use fastrand::Rng;

pub const LEVELS: usize = 3;
/// The states from this one on are final. The root has none of those.
pub const FINAL: usize = 3;
/// The event that names a machine of the middle script.
pub const KEYED: usize = 2;
pub const BROADCAST: usize = 3;

pub struct Family {
    /// The rules of each script, in the order in which they are tried.
    pub rules: [Vec<Rule>; LEVELS],
    /// Whether the middle script has a key.
    pub is_keyed: bool,
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub source: usize,
    pub trigger: Trigger,
    pub urgent: bool,
    /// Whether it has a condition, which holds half of the time.
    pub is_guarded: bool,
    pub effect: Option<Effect>,
    pub target: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    Event(usize),
    Answer,
    /// In milliseconds.
    Timeout(u64),
    /// In this state, or in any.
    Finished(Option<usize>),
    Done,
    Entry,
    Exit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Raise(usize),
    Call,
    Spawn,
    /// Up to three, or none.
    SpawnSome,
}

impl Family {
    pub fn random(seed: u64) -> Self {
        let (rng, is_keyed) = (&mut Rng::with_seed(seed), seed.is_multiple_of(2));
        let rules = std::array::from_fn(|level| {
            let each = (0..FINAL).flat_map(|state| rules_of(rng, level, state, is_keyed));
            let mut rules: Vec<_> = each.collect();
            rules.sort_by_key(|rule| !rule.urgent);
            rules
        });
        Self { rules, is_keyed }
    }
}

fn rules_of(rng: &mut Rng, level: usize, source: usize, is_keyed: bool) -> Vec<Rule> {
    let has_children = level + 1 < LEVELS;
    let mut work = vec![Effect::Call];
    work.extend(has_children.then_some([Effect::Spawn, Effect::SpawnSome]).into_iter().flatten());
    let plain = |trigger, effect| Rule {
        source,
        trigger,
        urgent: false,
        is_guarded: false,
        effect,
        target: None,
    };
    // An event without the key reaches no keyed machine.
    let heard = if is_keyed && level > 0 { KEYED } else { 0 }..=BROADCAST;
    let mut triggers: Vec<_> = (0..3).map(|_| Trigger::Event(rng.usize(heard.clone()))).collect();
    triggers.extend([Trigger::Answer, Trigger::Timeout(rng.u64(1..8) * 5), Trigger::Done]);
    triggers.extend(has_children.then(|| Trigger::Finished(Some(FINAL + rng.usize(..2)))));

    let first = if has_children { Effect::SpawnSome } else { Effect::Call };
    let on_entry = if source == 0 { first } else { work[rng.usize(..work.len())] };
    let mut rules = vec![plain(Trigger::Entry, Some(on_entry)), plain(Trigger::Exit, None)];
    for trigger in triggers {
        let is_done = trigger == Trigger::Done;
        let target = rng.usize(..if level == 0 { FINAL } else { FINAL + 2 });
        let target = Some(target).filter(|_| is_done || rng.usize(..4) <= level);
        let effect = match rng.u32(..4) {
            0 => Some(Effect::Raise(rng.usize(..=BROADCAST))),
            1 if target.is_none_or(|it| it < FINAL) => rng.choice(&work).copied(),
            _ => None,
        };
        let may_wait = !is_done && !matches!(trigger, Trigger::Timeout(_));
        let is_guarded = may_wait && (matches!(effect, Some(Effect::Raise(_))) || rng.bool());
        let urgent = matches!(trigger, Trigger::Event(_)) && rng.u32(..5) == 0;
        if !is_done || target != Some(source) {
            rules.push(Rule { source, trigger, urgent, is_guarded, effect, target });
        }
    }
    rules.push(plain(Trigger::Answer, None));
    rules.extend(has_children.then(|| plain(Trigger::Finished(None), None)));
    rules
}

impl Display for Family {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Protocol: Family\nDerive: Serialize, Deserialize")?;
        writeln!(f, "Allow: unreachable_state, shadowed_rule, dead_end, unused_input")?;
        writeln!(f, "Allow: cannot_finish, never_called, no_progress")?;
        writeln!(f, "Events: event:K0(id: u32) event:K1(id: u32) event:K2(id: u32, name: u32)")?;
        writeln!(f, "    event:K3(id: u32)[broadcast] call:Ask(id: u32) -> u32")?;
        for (level, rules) in self.rules.iter().enumerate() {
            writeln!(f, "Script: Level{level}\nDerive: Serialize, Deserialize\nStartState: s0")?;
            match level {
                0 => writeln!(f, "States: <s0 s1 s2>")?,
                _ => writeln!(f, "States: <s0 s1 s2 s3 s4>\nFinalStates: <s3 s4>")?,
            }
            if level == 1 && self.is_keyed {
                writeln!(f, "Key: name")?;
            }
            writeln!(f, "Parameters: name: u32\nVariables: count: u32\nRules:")?;
            for (number, rule) in rules.iter().enumerate() {
                write_rule(level, number, rule, f)?;
            }
        }
        Ok(())
    }
}

fn write_rule(level: usize, number: usize, rule: &Rule, f: &mut Formatter<'_>) -> fmt::Result {
    let (child, fresh) = (format!("Level{}", level + 1), "fresh(self.name, self.count, 0)");
    let (trigger, id) = match rule.trigger {
        Trigger::Event(kind) => (format!("EventReceived(K{kind}(id, ..))"), "id"),
        Trigger::Answer => ("Answered(Ask(id))".to_owned(), "id"),
        Trigger::Timeout(delay) => (format!("Timeout({delay}ms)"), "0"),
        Trigger::Finished(Some(end)) => (format!("Finished({child}::s{end})"), "0"),
        Trigger::Finished(None) => (format!("Finished({child}(child))"), "child.name"),
        Trigger::Done => ("Done".to_owned(), "0"),
        Trigger::Entry => ("Entry".to_owned(), "0"),
        Trigger::Exit => ("Exit".to_owned(), "0"),
    };
    write!(f, "    {}s{} | {trigger}", if rule.urgent { "[urgent] " } else { "" }, rule.source)?;
    if rule.is_guarded {
        write!(f, " AND {{ holds(self.name, self.count, {number}) }}")?;
    }
    write!(f, " -> {{ act(self.name, &mut self.count, {number}, {id}) }}")?;
    match rule.effect {
        Some(Effect::Raise(KEYED)) => write!(f, ", Raise(K{KEYED}({fresh}, self.name))")?,
        Some(Effect::Raise(kind)) => write!(f, ", Raise(K{kind}({fresh}))")?,
        Some(Effect::Call) => write!(f, ", Call(Ask({fresh}))")?,
        Some(Effect::Spawn) => write!(f, ", Spawn({child}({fresh}))")?,
        Some(Effect::SpawnSome) => {
            write!(f, ", Spawn({child}(name) for name in some_names(self.name, self.count))")?;
        }
        None => {}
    }
    rule.target.iter().try_for_each(|target| write!(f, " | s{target}"))?;
    writeln!(f, ";")
}
