//! Durations, and which clock each timer gets.

use std::collections::HashSet;
use std::time::Duration;

use super::{Binding, Branch, Machine, StateId, States, Trigger};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Kind, Place, Source};
use crate::syntax::tree::TimerKind;

const UNITS: &[(&str, u128)] = &[
    ("ns", 1),
    ("us", 1_000),
    ("µs", 1_000),
    ("μs", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("m", 60_000_000_000),
    ("min", 60_000_000_000),
    ("h", 3_600_000_000_000),
    ("d", 86_400_000_000_000),
];

pub(crate) struct Timer<'a> {
    /// `None` for a teleport's.
    pub state: Option<StateId>,
    /// `None` if it only qualifies another trigger.
    pub branch: Option<usize>,
    pub kind: TimerKind,
    pub argument: Place,
    pub delay: Delay,
    /// The position of its clock. States that are never active together share positions.
    pub slot: usize,
    /// If a `Resume` may need the time that it had left, where that is kept.
    pub paused: Option<usize>,
    /// The names that the argument has for the state's data.
    pub data: Vec<Binding<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delay {
    Fixed(Duration),
    Computed,
}

impl Timer<'_> {
    /// Whether its clock runs on from leaf to leaf. A teleport's other clocks restart in each.
    pub fn outlasts_leaves(&self) -> bool {
        self.state.is_none() && self.kind == TimerKind::Every
    }

    /// How many clocks it needs.
    pub fn width(&self) -> usize {
        if self.kind == TimerKind::At { 2 } else { 1 }
    }
}

/// The value of `place`, if it is a literal such as `1.5s`.
pub(crate) fn duration(source: &Source, place: Place) -> Option<Duration> {
    let text = source.word(place.start).replace('_', "");
    let (number, unit) =
        text.split_at(text.find(char::is_alphabetic).filter(|_| place.indices().len() == 1)?);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let scale = UNITS.iter().find(|(name, _)| *name == unit)?.1;
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let nanos =
        digits.checked_mul(scale)? / 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    nanos.try_into().ok().map(Duration::from_nanos)
}

/// Reports an argument that can be no time.
pub(super) fn check(
    source: &Source,
    kind: TimerKind,
    argument: Place,
    diagnostics: &mut Diagnostics,
) {
    let is_literal = source[argument.start].kind == Kind::Literal
        && (argument.indices().len() == 1 || source[argument.start + 1].kind == Kind::Ident);
    let error = |message: &str| Diagnostic::error(argument, message);
    diagnostics.push(match (kind, duration(source, argument)) {
        (TimerKind::At, _) if is_literal => {
            error("`At` takes an `Option<Time>`").help("for a duration, use `Timeout`")
        }
        (TimerKind::At, _) if source.first_use(&[argument], "cx").is_some() => {
            error("`At` cannot use `cx`, as `next_deadline` reads it too")
                .help("keep the time in a variable")
        }
        (TimerKind::Every, Some(Duration::ZERO)) => error("`Every` needs a period above zero"),
        (_, None) if is_literal => {
            let is_bare = source.excerpt(argument, 40).parse::<f64>().is_ok();
            let fault =
                if is_bare { "needs a unit" } else { "is not a duration of up to 584 years" };
            error(&format!("this {fault}"))
                .help("write a number and `ns`, `us`, `ms`, `s`, `min`, `h` or `d`, as in `1.5s`")
        }
        _ => return,
    });
}

/// The timers of these branches and hooks, by state, with their clocks.
pub(super) fn lay_out<'a>(
    source: &Source,
    machine: &Machine<'_>,
    branches: &[Branch<'a>],
    hooks: &[Branch<'a>],
) -> Vec<Timer<'a>> {
    let mut timers = Vec::new();
    let mut qualifiers = HashSet::new();
    for (index, branch) in branches.iter().chain(hooks).enumerate() {
        let mut add = |branch_index, kind, argument| {
            let delay = duration(source, argument).map_or(Delay::Computed, Delay::Fixed);
            let data = branch.rule.data.clone();
            timers.push(Timer {
                state: branch.source,
                branch: branch_index,
                kind,
                argument,
                delay,
                slot: 0,
                paused: None,
                data,
            });
        };
        if let Trigger::Timer(kind, argument) = branch.trigger {
            add(Some(index), kind, argument);
        }
        let Some(guard) = &branch.guard else { continue };
        for argument in guard.timeouts() {
            if qualifiers.insert((branch.source, argument)) {
                add(None, TimerKind::Timeout, argument);
            }
        }
    }

    timers.sort_by_key(|timer| timer.state);
    give_clocks(&machine.states, &mut timers);
    let resumed: Vec<_> = machine.histories.iter().filter(|it| it.is_resumed).collect();
    let is_resumed = |state| resumed.iter().any(|it| machine.states.contains(it.parent, state));
    let paused =
        timers.iter_mut().filter(|it| it.kind != TimerKind::At && it.state.is_some_and(is_resumed));
    paused.enumerate().for_each(|(position, timer)| timer.paused = Some(position));
    timers
}

/// A state's clocks follow those of the teleports, of its ancestors, and of the regions before it.
fn give_clocks(states: &States<'_>, timers: &mut [Timer<'_>]) {
    if timers.is_empty() {
        return;
    }
    let (mut own, mut teleports) = (vec![0; states.len()], 0);
    for timer in &mut *timers {
        let count = timer.state.map_or(&mut teleports, |state| &mut own[state]);
        timer.slot = *count;
        *count += timer.width();
    }
    let mut needed = own.clone();
    for id in (0..states.len()).rev() {
        let inner = states.children(Some(id)).map(|child| needed[child]);
        needed[id] += if states[id].is_parallel { inner.sum() } else { inner.max().unwrap_or(0) };
    }
    let mut first = vec![teleports; states.len()];
    for id in 0..states.len() {
        let mut next = first[id] + own[id];
        for child in states.children(Some(id)) {
            first[child] = next;
            next += if states[id].is_parallel { needed[child] } else { 0 };
        }
    }
    timers.iter_mut().for_each(|timer| timer.slot += timer.state.map_or(0, |state| first[state]));
}
