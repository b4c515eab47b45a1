//! Which calls may be running in each state, found by following the rules from the start.
//!
//! Conditions are not read, so every count is an upper bound. With regions, each leaf is followed on
//! its own, with the calls of the states around it.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Action, Branch, Entering, ItemId, Items, Machine, Moment, Precedence, StateId, Target, Trigger,
};
use crate::source::{Place, Source};
use crate::syntax::tree::{HistoryKind, TimerKind};

/// Stands for any number.
const MANY: usize = usize::MAX;
/// A count that has risen this often is taken to rise for ever.
const MOST_RISES: usize = 16;

/// What is known of a machine's calls.
#[derive(Default)]
pub(crate) struct Calls {
    /// For each leaf that waits for input, the calls whose answers may come in it.
    pub running: BTreeMap<StateId, BTreeSet<ItemId>>,
    /// Each state that may own a call, with that call.
    pub owned: BTreeSet<(StateId, ItemId)>,
    /// For the position of each branch that can fire, the most calls that it cancels.
    pub cancelled: BTreeMap<usize, usize>,
    /// The calls that may run where no rule would take their answers.
    pub stranded: Vec<Stranded>,
    /// The most that can run at once; `None` if the rules set no bound.
    pub most: Option<usize>,
    /// In that case, a `Call` of which there can be any number.
    pub endless: Option<Place>,
}

pub(crate) struct Stranded {
    pub call: ItemId,
    pub leaf: StateId,
    /// Its `Call`.
    pub made: Place,
    /// The target that leads it there, if that takes it over or is final.
    pub handed: Option<Place>,
    /// Whether the machine may finish there.
    pub ends: bool,
}

/// The calls of one declaration that one state owns.
#[derive(Clone, Copy)]
struct Tally {
    count: usize,
    rises: usize,
    made: Place,
    handed: Option<Place>,
}

type Tallies = BTreeMap<(StateId, ItemId), Tally>;

struct Walk<'a> {
    machine: &'a Machine<'a>,
    items: &'a Items<'a>,
    precedence: Precedence<'a>,
    /// The actions that run once for each entry of a state.
    on_entry: BTreeMap<StateId, Vec<&'a Branch<'a>>>,
    /// The `During` hooks that make calls.
    during: Vec<&'a Branch<'a>>,
    reached: BTreeMap<StateId, Tallies>,
    changed: BTreeSet<StateId>,
    /// For each slot, the most calls that the states there own at once.
    most: Vec<usize>,
    found: Calls,
}

impl Calls {
    pub fn is_owner(&self, state: StateId) -> bool {
        self.owned.range((state, 0)..(state + 1, 0)).next().is_some()
    }

    pub(super) fn follow(source: &Source, items: &Items<'_>, machine: &Machine<'_>) -> Self {
        let found = Self { most: Some(0), ..Self::default() };
        let Some(start) = machine.start.filter(|_| machine.makes_calls()) else { return found };
        let mut on_entry: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for branch in machine.hooks.iter().chain(&machine.branches).filter(|it| runs_once(it)) {
            branch.source.inspect(|&state| on_entry.entry(state).or_default().push(branch));
        }
        let is_during = |hook: &&Branch<'_>| matches!(hook.trigger, Trigger::Hook(Moment::During));
        let during = machine.hooks.iter().filter(is_during).filter(|it| it.rule.calls()).collect();
        let (precedence, (reached, changed)) =
            (Precedence::new(source, machine), Default::default());
        let most = vec![0; machine.states.slots];
        let mut walk =
            Walk { machine, items, precedence, on_entry, during, reached, changed, most, found };
        for actions in machine.initiators.iter().map(|it| &it.actions[..]).chain([&[][..]]) {
            let mut tallies = Tallies::new();
            make(&mut tallies, start.state, actions);
            let tips = Entering::first_time(&machine.states.entering(start, None));
            for leaf in tips.into_iter().filter(|&it| machine.states.is_leaf(it)) {
                walk.enter(leaf, 0, tallies.clone(), None);
            }
        }
        while !walk.changed.is_empty() {
            while let Some(leaf) = walk.changed.pop_first() {
                walk.leave(leaf);
            }
            // What one region hands over depends on what the others have by now.
            let mut known = Vec::from_iter(walk.reached.keys().copied());
            known.retain(|_| machine.states.has_regions());
            known.into_iter().for_each(|leaf| walk.leave(leaf));
        }
        walk.strand_at_completion();
        let total = walk.most.into_iter().fold(0, usize::saturating_add);
        Self { most: Some(total).filter(|_| walk.found.endless.is_none()), ..walk.found }
    }
}

/// A `Timeout` that stays in its state fires once, so its calls count from the entry on.
fn runs_once(branch: &Branch<'_>) -> bool {
    match branch.trigger {
        Trigger::Hook(moment) => moment == Moment::Entry,
        Trigger::Timer(kind, _) => kind == TimerKind::Timeout && branch.rule.target.is_none(),
        _ => false,
    }
}

fn make(tallies: &mut Tallies, owner: StateId, actions: &[Action<'_>]) {
    for (call, made) in actions.iter().filter_map(Action::call) {
        add(tallies, (owner, call), Tally { count: 1, rises: 0, made, handed: None });
    }
}

fn add(tallies: &mut Tallies, key: (StateId, ItemId), more: Tally) {
    let tally = tallies.entry(key).or_insert(Tally { count: 0, ..more });
    tally.count = tally.count.saturating_add(more.count);
}

impl<'a> Walk<'a> {
    /// Enters the states down to `leaf`, but for the `kept` outermost.
    fn enter(&mut self, leaf: StateId, kept: usize, mut tallies: Tallies, target: Option<Place>) {
        let (machine, states) = (self.machine, &self.machine.states);
        tallies.retain(|&(owner, _), _| states.contains(owner, leaf));
        for state in states.path(leaf).filter(|&it| states[it].depth >= kept) {
            for branch in self.on_entry.get(&state).into_iter().flatten() {
                make(&mut tallies, state, &branch.rule.actions);
            }
        }
        self.found.owned.extend(tallies.keys());
        self.note_total(&tallies);
        let ends = states[leaf].ends_machine;
        let waits = !ends && self.precedence.way_through(leaf).is_none();
        tallies.retain(|&(owner, call), tally| {
            let is_named = machine.branches_in(leaf).any(|(_, branch)| self.names(branch, call));
            let is_for_others = !is_named && self.is_taken_beside(leaf, owner, call);
            let is_stranded =
                if ends { self.items[call].settles } else { waits && !is_named && !is_for_others };
            if is_stranded {
                let handed = target.filter(|_| ends).or(tally.handed);
                self.found.stranded.push(Stranded { call, leaf, made: tally.made, handed, ends });
            } else if waits && is_named {
                self.found.running.entry(leaf).or_default().insert(call);
            }
            // Following it further would only find more to say about one mistake.
            !is_stranded
        });
        if !ends {
            self.merge(leaf, tallies);
        }
    }

    fn names(&self, branch: &Branch<'_>, call: ItemId) -> bool {
        branch.inputs().iter().any(|input| input.accepts(call, self.items))
    }

    /// Whether another region of `owner` than that of `leaf` always has a rule for the answer.
    fn is_taken_beside(&self, leaf: StateId, owner: StateId, call: ItemId) -> bool {
        let states = &self.machine.states;
        let around = states.path(leaf).filter(|&it| states.contains(owner, it));
        let mut regions =
            around.filter(|&it| states[it].is_parallel).flat_map(|it| states.children(Some(it)));
        regions.any(|region| self.always_names(region, call))
    }

    fn always_names(&self, state: StateId, call: ItemId) -> bool {
        let (machine, states) = (self.machine, &self.machine.states);
        let mut children = states.children(Some(state));
        machine.written_for(Some(state)).iter().any(|&it| self.names(&machine.branches[it], call))
            || match states[state].is_parallel {
                true => children.any(|region| self.always_names(region, call)),
                false => !states.is_leaf(state) && children.all(|it| self.always_names(it, call)),
            }
    }

    fn merge(&mut self, leaf: StateId, tallies: Tallies) {
        let mut has_changed = !self.reached.contains_key(&leaf);
        let known = self.reached.entry(leaf).or_default();
        for (key, tally) in tallies {
            let known = known.entry(key).or_insert(Tally { count: 0, rises: 0, ..tally });
            if tally.count > known.count {
                known.rises += 1;
                known.count = if known.rises > MOST_RISES { MANY } else { tally.count };
                has_changed = true;
            }
        }
        self.changed.extend(has_changed.then_some(leaf));
    }

    fn note_total(&mut self, tallies: &Tallies) {
        let endless = tallies.values().find(|tally| tally.count == MANY);
        self.found.endless = self.found.endless.or(endless.map(|tally| tally.made));
        for (slot, most) in self.most.iter_mut().enumerate() {
            let own = tallies.iter().filter(|(key, _)| self.machine.states[key.0].slot == slot);
            *most = own.fold(0, |sum: usize, (_, it)| sum.saturating_add(it.count)).max(*most);
        }
    }

    /// Follows every rule that can fire in `leaf`.
    fn leave(&mut self, leaf: StateId) {
        let (machine, tallies) = (self.machine, self.reached[&leaf].clone());
        for branch in self.crossing(leaf) {
            self.fire(branch, leaf, tallies.clone());
        }
        for (index, branch) in machine.branches_in(leaf) {
            // The leaves of other regions may pick a rule that this one hides.
            let is_alone = branch.source.is_some_and(|it| machine.states[it].width == 1)
                || !machine.states.has_regions();
            if runs_once(branch) || (is_alone && self.precedence.winner(index, leaf).is_some()) {
                continue;
            }
            let cases = branch.answer().map_or_else(
                || vec![tallies.clone()],
                |it| {
                    it.accepted(self.items)
                        .iter()
                        .filter_map(|&it| answered(&tallies, it))
                        .collect()
                },
            );
            for mut tallies in cases {
                let awaited = branch.awaited().into_iter();
                for owner in awaited.filter(|&it| !machine.states.finishes_by_states(it)) {
                    self.end_all(&mut tallies, owner, branch);
                }
                let cancelled = self.fire(branch, leaf, tallies);
                let most = self.found.cancelled.entry(index).or_default();
                *most = cancelled.max(*most);
            }
        }
        for hook in self.during.clone().into_iter().filter(|it| machine.applies(it, leaf)) {
            self.fire(hook, leaf, tallies.clone());
        }
    }

    /// The rules of other regions that leave `leaf`.
    fn crossing(&self, leaf: StateId) -> Vec<&'a Branch<'a>> {
        let (machine, states) = (self.machine, &self.machine.states);
        let leaves_it = |branch: &&Branch<'_>| {
            branch.source.zip(branch.rule.target).is_some_and(|(source, target)| {
                states.are_concurrent(source, leaf)
                    && states.inside(machine.route(branch, target).domain()).contains(&leaf)
            })
        };
        let branches = if states.has_regions() { &machine.branches[..] } else { &[] };
        branches.iter().filter(leaves_it).collect()
    }

    /// What is left to `owner` once it is `Done`: the calls of its timeouts, if it stays.
    fn end_all(&self, tallies: &mut Tallies, owner: StateId, branch: &Branch<'_>) {
        let leaves = |target| self.machine.route(branch, target).always_leaves(owner);
        let mut to_come = Tallies::new();
        for timeout in self.on_entry.get(&owner).into_iter().flatten() {
            if matches!(timeout.trigger, Trigger::Timer(..))
                && !branch.rule.target.is_some_and(leaves)
            {
                make(&mut to_come, owner, &timeout.rule.actions);
            }
        }
        tallies.retain(|key, tally| {
            if key.0 == owner {
                tally.count = tally.count.min(to_come.get(key).map_or(0, |it| it.count));
            }
            tally.count > 0
        });
    }

    /// Follows one rule, and tells how many calls it cancels.
    fn fire(&mut self, branch: &Branch<'a>, leaf: StateId, mut tallies: Tallies) -> usize {
        let (machine, states, rule) = (self.machine, &self.machine.states, &branch.rule);
        let written = rule.syntax.target.as_ref().map(|it| it.place);
        let (mut kept, mut cancelled, mut ends) = (states[leaf].depth + 1, 0_usize, vec![leaf]);
        if let Some(target) = rule.target {
            let is_active =
                |it: &Option<StateId>| it.is_none_or(|it| states.can_coincide(it, leaf));
            let domain = machine.domains(branch, target).into_iter().find(is_active).flatten();
            // A rule that stays in another region is followed from the leaves there.
            if !states.inside(domain).contains(&leaf) {
                return 0;
            }
            (kept, ends) =
                (domain.map_or(0, |it| states[it].depth + 1), self.ends(target, domain, leaf));
            let beside = self.settling_beside(leaf, domain);
            for ((owner, call), tally) in std::mem::take(&mut tallies).into_iter().chain(beside) {
                let (stays, settles) = (states[owner].depth < kept, self.items[call].settles);
                if states[target.leaf].ends_machine || !(stays || settles) {
                    cancelled = cancelled.saturating_add(tally.count);
                }
                if stays {
                    add(&mut tallies, (owner, call), tally);
                } else if settles {
                    add(&mut tallies, (target.state, call), Tally { handed: written, ..tally });
                }
            }
        }
        branch.owner().inspect(|&owner| make(&mut tallies, owner, &rule.actions));
        for next in ends {
            self.enter(next, kept, tallies.clone(), written);
        }
        cancelled
    }

    /// The most calls that settle in each of the other regions within `domain`.
    fn settling_beside(
        &self,
        leaf: StateId,
        domain: Option<StateId>,
    ) -> Vec<((StateId, ItemId), Tally)> {
        let (states, mut most) = (&self.machine.states, BTreeMap::new());
        let others = self.reached.range(states.inside(domain)).filter(|_| states.has_regions());
        for (_, tallies) in others.filter(|(other, _)| states.are_concurrent(**other, leaf)) {
            let mut own = BTreeMap::new();
            for (&(owner, call), &tally) in tallies {
                if self.items[call].settles && states.are_concurrent(owner, leaf) {
                    let (_, sum) = own
                        .entry((states[owner].slot, call))
                        .or_insert((owner, Tally { count: 0, ..tally }));
                    sum.count = sum.count.saturating_add(tally.count);
                }
            }
            for (key, (owner, tally)) in own {
                let known = most.entry(key).or_insert((owner, tally));
                known.1.count = known.1.count.max(tally.count);
            }
        }
        most.into_iter().map(|((_, call), (owner, tally))| ((owner, call), tally)).collect()
    }

    /// Finds the calls that must settle, and may be running when regions finish the machine.
    fn strand_at_completion(&mut self) {
        let states = &self.machine.states;
        for &key @ (owner, call) in self.found.owned.iter().filter(|it| self.items[it.1].settles) {
            let passes_on = |state: StateId| {
                let is_region = states[state].parent.is_some_and(|it| states[it].is_parallel);
                if is_region { states[state].can_finish } else { states.finishes_parent(state) }
            };
            let last =
                self.finishes_while(owner, key).filter(|_| states.path(owner).all(passes_on));
            if let Some((leaf, tally)) = last {
                self.found.stranded.push(Stranded {
                    call,
                    leaf,
                    made: tally.made,
                    handed: None,
                    ends: true,
                });
            }
        }
    }

    /// A final leaf in a region by which `state` can finish while a call still runs.
    fn finishes_while(&self, state: StateId, call: (StateId, ItemId)) -> Option<(StateId, Tally)> {
        let states = &self.machine.states;
        let children = states.children(Some(state));
        if states[state].is_parallel {
            children.map(|region| self.finishes_while(region, call)).reduce(Option::and).flatten()
        } else if states[state].is_final {
            Some((state, *self.reached.get(&state)?.get(&call)?))
        } else {
            children
                .filter(|&it| states.finishes_parent(it))
                .find_map(|it| self.finishes_while(it, call))
        }
    }

    /// The leaves to which `target` may lead from `leaf`.
    fn ends(&self, target: Target<'a>, domain: Option<StateId>, leaf: StateId) -> Vec<StateId> {
        let states = &self.machine.states;
        let goal = states.goals(target)[0];
        let is_deep = goal.history.is_some_and(|kind| kind != HistoryKind::Shallow);
        if is_deep && !states.has_regions() && states.contains(goal.state, leaf) {
            return vec![leaf];
        }
        let mut ends = states.may_enter(target, domain);
        ends.retain(|&it| it == target.leaf || !states[it].ends_machine);
        ends
    }
}

/// The tallies after an answer to `call`, if one can come.
fn answered(tallies: &Tallies, call: ItemId) -> Option<Tallies> {
    let mut keys = tallies.keys().filter(|key| key.1 == call);
    let (key, mut tallies) = (keys.next()?, tallies.clone());
    // With two owners, it may be the other's answer.
    match tallies.get_mut(key).filter(|_| keys.next().is_none()) {
        Some(Tally { count: 1, .. }) => _ = tallies.remove(key),
        Some(Tally { count: MANY, .. }) | None => {}
        Some(tally) => tally.count -= 1,
    }
    Some(tallies)
}
