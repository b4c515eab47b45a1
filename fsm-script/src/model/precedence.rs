//! Which rule always goes before which.

use std::collections::{HashMap, HashSet};

use super::{Action, Branch, Delay, Guard, InputUse, ItemId, Machine, Payload, StateId, Trigger};
use crate::source::Source;
use crate::syntax::tree::{Code, ItemKind, TimerKind, Verb};

/// How many earlier patterns each is compared with, so that a long table takes linear time.
const MOST_COMPARED: usize = 256;

/// What a branch competes for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Contest {
    /// One item, or any of the kind.
    Input(ItemKind, Option<ItemId>),
    Eager,
    Onward,
    Looping,
}

/// The branches of one source, contest and spelling of a guard.
#[derive(Default)]
struct Rivals<'a> {
    /// The first that wins whatever the item holds.
    total: Option<usize>,
    /// Those before it.
    partial: Vec<(usize, &'a InputUse<'a>)>,
}

pub(crate) struct Precedence<'a> {
    machine: &'a Machine<'a>,
    /// The spelling of each branch's guard.
    guards: Vec<Option<String>>,
    rivals: HashMap<(Option<StateId>, Contest, Option<String>), Rivals<'a>>,
    /// For each `Timeout` that is too late, the one of its state that has left the state by then.
    late: HashMap<usize, usize>,
    /// The events that the machine may raise; `None` for any.
    raised: Option<HashSet<ItemId>>,
}

impl<'a> Precedence<'a> {
    pub fn new(source: &Source, machine: &'a Machine<'a>) -> Self {
        let guards: Vec<_> = machine.branches.iter().map(|it| spelling(source, it)).collect();
        let mut all: HashMap<_, Rivals<'a>> = HashMap::new();
        for (index, branch) in machine.branches.iter().enumerate() {
            // A look lets the item go on to other rules.
            if branch.inputs().iter().any(|input| input.look) {
                continue;
            }
            for (contest, input) in contests(branch) {
                let rivals =
                    all.entry((branch.source, contest, guards[index].clone())).or_default();
                match input.filter(|input| !input.is_total()) {
                    _ if rivals.total.is_some() => {}
                    Some(input) => rivals.partial.push((index, input)),
                    None => rivals.total = Some(index),
                }
            }
        }
        Self { machine, guards, rivals: all, late: late_timeouts(machine), raised: raised(machine) }
    }

    /// A branch that goes before the one at `index` whenever that is enabled in `leaf`.
    pub fn winner(&self, index: usize, leaf: StateId) -> Option<usize> {
        let (branch, guard) = (&self.machine.branches[index], &self.guards[index]);
        let earlier = |(contest, input): (Contest, Option<&InputUse<'_>>)| {
            let wider = input.map(|input| Contest::Input(input.kind, None));
            let before = |guard| {
                let firsts = [Some(contest), wider].map(|it| self.first(leaf, it?, guard, input));
                firsts.into_iter().flatten().min().filter(|&it| it < index)
            };
            before(&None).or_else(|| guard.as_ref().and_then(|_| before(guard)))
        };
        // A join can still fire while one of its inputs gets as far as it.
        let rivals: Option<Vec<usize>> = contests(branch).into_iter().map(earlier).collect();
        let waits =
            !branch.inputs().is_empty() && !self.may_be_raised(branch) || branch.is_looping();
        (rivals.and_then(|rivals| rivals.first().copied()))
            .or_else(|| self.way_through(leaf).filter(|_| waits))
            .or_else(|| self.late.get(&index).copied())
    }

    /// The branch by which the machine leaves `leaf` before it takes any input from outside.
    pub fn way_through(&self, leaf: StateId) -> Option<usize> {
        let machine = self.machine;
        let first = |contest| self.first(leaf, contest, &None, None);
        let eager = first(Contest::Eager).filter(|&it| !machine.branches[it].comes_back);
        let onward = first(Contest::Onward).filter(|_| !machine.states[leaf].blocking);
        eager.or(onward).filter(|&it| machine.branches[it].rule.attempts.is_empty())
    }

    /// Whether a raised event, which goes before all else, can trigger `branch`.
    pub fn may_be_raised(&self, branch: &Branch<'_>) -> bool {
        branch.inputs().iter().any(|input| match (&self.raised, input.item) {
            _ if input.kind != ItemKind::Event => false,
            (None, _) => true,
            (Some(raised), Some(item)) => raised.contains(&item),
            (Some(raised), None) => !raised.is_empty(),
        })
    }

    /// The first branch in `leaf` with this guard that takes all that `input` does.
    fn first(
        &self,
        leaf: StateId,
        contest: Contest,
        guard: &Option<String>,
        input: Option<&InputUse<'_>>,
    ) -> Option<usize> {
        let machine = self.machine;
        let sources = machine.states.path(leaf).map(Some).chain([None]);
        let found = sources.filter_map(|source| {
            let rivals = self.rivals.get(&(source, contest, guard.clone()))?;
            let mut partial = rivals.partial.iter().take(MOST_COMPARED);
            let covering = partial.find(|(_, rival)| input.is_some_and(|it| rival.covers(it)));
            covering.map(|(index, _)| *index).or(rivals.total)
        });
        found.filter(|&other| machine.applies(&machine.branches[other], leaf)).min()
    }
}

fn contests<'a>(branch: &'a Branch<'a>) -> Vec<(Contest, Option<&'a InputUse<'a>>)> {
    match &branch.trigger {
        Trigger::Inputs(inputs) => {
            inputs.iter().map(|it| (Contest::Input(it.kind, it.item), Some(it))).collect()
        }
        Trigger::Nothing if branch.rule.eager => vec![(Contest::Eager, None)],
        Trigger::Nothing if branch.is_looping() || branch.uses_up_done() => {
            vec![(Contest::Looping, None)]
        }
        Trigger::Nothing => vec![(Contest::Onward, None)],
        Trigger::Timer(..) | Trigger::Hook(_) | Trigger::Finished(_) => Vec::new(),
    }
}

/// The text of a branch's guard, with the names that it binds. A join parks its inputs whatever
/// its guard says.
fn spelling(source: &Source, branch: &Branch<'_>) -> Option<String> {
    let guard = branch.guard.as_ref().filter(|_| !branch.is_join())?;
    let excerpt = |place| source.excerpt(place, usize::MAX);
    let inputs = || branch.inputs().iter();
    let bindings = inputs().flat_map(|input| &input.bindings).chain(&branch.rule.data);
    let binding_patterns =
        inputs().flat_map(|it| &it.patterns).filter(|it| !it.1.binders.is_empty());
    let mut text: String = bindings
        .map(|it| format!("{}={} ", it.field.text, it.name.text))
        .chain(binding_patterns.map(|(_, pattern)| excerpt(pattern.place) + " "))
        .collect();
    guard.visit(&mut |guard| {
        text += &match guard {
            Guard::Any(all) => format!("any{} ", all.len()),
            Guard::All(all) => format!("all{} ", all.len()),
            Guard::Not(_) => "not ".to_owned(),
            Guard::Code(Code::Call { name, arguments }) => {
                format!("{}{} ", name.text, excerpt(arguments.unwrap_or_default()))
            }
            Guard::Code(Code::Block(place)) | Guard::Elapsed(place) => {
                format!("{} ", excerpt(*place))
            }
            Guard::Done(state, _) => format!("done{:?} ", state.or(branch.source)),
            Guard::Addressed | Guard::True => "true ".to_owned(),
        };
    });
    Some(text)
}

fn late_timeouts(machine: &Machine<'_>) -> HashMap<usize, usize> {
    let mut late = HashMap::new();
    for timers in machine.timers.chunk_by(|first, second| first.state == second.state) {
        let Some(state) = timers[0].state else { continue };
        let fixed = || {
            timers.iter().filter_map(|timer| match (timer.kind, timer.delay) {
                (TimerKind::Timeout, Delay::Fixed(delay)) => Some((delay, timer.branch?)),
                _ => None,
            })
        };
        let leaves = |&(_, index): &(_, usize)| {
            let branch @ Branch { rule, guard, .. } = &machine.branches[index];
            guard.is_none()
                && rule.attempts.is_empty()
                && rule.target.is_some_and(|it| machine.route(branch, it).always_leaves(state))
        };
        if let Some(soonest) = fixed().filter(leaves).min() {
            late.extend(
                fixed().filter(|&timeout| timeout > soonest).map(|(_, index)| (index, soonest.1)),
            );
        }
    }
    late
}

fn raised(machine: &Machine<'_>) -> Option<HashSet<ItemId>> {
    let raised = machine.actions().filter_map(|action| match action {
        Action::Output(Verb::Raise, Payload::Item(item, _)) => Some(Some(*item)),
        Action::Output(Verb::Raise, _) => Some(None),
        _ => None,
    });
    raised.collect::<Option<_>>().filter(|_| !machine.hands_over_context && !machine.spawns())
}
