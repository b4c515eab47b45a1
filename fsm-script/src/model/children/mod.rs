//! Which scripts spawn which, and what each has through its children.

mod checks;

use std::collections::{BTreeMap, BTreeSet};

use self::checks::{check_finished, check_regions, check_site, check_uses};
use super::{Action, Branch, Capacity, ItemId, Items, Machine, Moment, Room, StateId, Trigger};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Place, Source};
use crate::syntax::tree::{Finished, Name, Spawn, TimerKind, Verb};

/// How deep children may nest. Each level is a few frames of the stack.
const MOST_NESTED: usize = 32;

/// What a script has to do with the others of its protocol.
#[derive(Default)]
pub(crate) struct Kin {
    /// The scripts that it spawns, in the protocol's order.
    pub broods: Vec<Brood>,
    /// Whether another spawns it.
    pub is_child: bool,
    /// The input for which its children, at any depth, have rules.
    pub heard: BTreeSet<ItemId>,
    /// The most calls that they have at once; `None` if nothing bounds that.
    pub calls: Option<usize>,
    /// The most that they put out when they all end and start again; `None` if nothing bounds that.
    pub outputs: Option<usize>,
    /// Whether any of them makes a call that must settle.
    pub settle: bool,
    /// How many levels of children it has, once that is known.
    levels: Option<usize>,
}

/// A script's children of one script.
pub(crate) struct Brood {
    /// Its position in the protocol.
    pub script: usize,
    pub owners: BTreeSet<StateId>,
    /// The most at once, by the rules or by `Capacity:`.
    pub most: Option<usize>,
}

/// A `Spawn`, with the state that owns its children.
struct Site<'a> {
    spawn: &'a Spawn,
    place: Place,
    owner: StateId,
    /// Whether it starts at most one child in each visit to that.
    is_single: bool,
}

impl Spawn {
    /// Its expressions.
    pub fn rust(&self) -> impl Iterator<Item = Place> + '_ {
        self.child.arguments.iter().copied().chain(self.each.map(|[_, all]| all))
    }
}

impl<'a> Branch<'a> {
    pub fn finished(&self) -> Option<&'a Finished> {
        if let Trigger::Finished(finished) = self.trigger { Some(finished) } else { None }
    }
}

impl<'a> Machine<'a> {
    pub fn spawns(&self) -> bool {
        self.actions().any(|action| matches!(action, Action::Spawn(..)))
    }

    /// Whether others can learn its address.
    pub fn shows_address(&self) -> bool {
        let sends = |it: &Action<'_>| matches!(it, Action::Output(Verb::Send(_) | Verb::Reply, _));
        self.hands_over_context || self.actions().any(sends)
    }

    /// The states in which it has finished: final leaves, and parallel states.
    pub fn ends(&self) -> Vec<StateId> {
        let states = &self.states;
        let passes_on = |id| states.path(id).all(|outer| states.finishes_parent(outer));
        (0..states.len())
            .filter(|&id| states[id].slot == 0 && states.is_tip(id) && passes_on(id))
            .collect()
    }

    /// The most that it puts out when it is started, and when it is ended with its owner.
    fn outputs_as_child(&self) -> Option<usize> {
        let mut room = Room::default();
        self.hooks.iter().for_each(|hook| room.add(&hook.rule));
        let Capacity { queue, parked, .. } = self.capacity;
        let waiting = queue? * usize::from(self.raises() || self.spawns())
            + if self.parks() { parked } else { 0 };
        Some(room.outputs + room.calls + self.most_calls()? + waiting + self.kin.outputs?)
    }

    /// The room in a bounded outbox that `branch` needs for the children that it may end or start.
    pub fn room_for_children(&self, branch: &Branch<'_>) -> usize {
        let spawns = branch.rule.actions.iter().any(|it| matches!(it, Action::Spawn(..)));
        let may_need = !self.kin.broods.is_empty() && (spawns || branch.rule.target.is_some());
        if may_need { self.kin.outputs.unwrap_or(u32::MAX as usize) } else { 0 }
    }

    /// Which of these `owners` the `Finished` rules of `source` are for: those inside it, and the
    /// innermost that is it or holds it.
    pub fn owners_for(&self, source: Option<StateId>, owners: &BTreeSet<StateId>) -> Vec<StateId> {
        let Some(source) = source else { return owners.iter().copied().collect() };
        let around = self.states.path(source).find(|state| owners.contains(state));
        around.into_iter().chain(owners.range(self.states.inside(Some(source))).copied()).collect()
    }

    /// Each leaf that only the children of one `brood`, spawned on entry, lead out of, with their owner.
    pub fn leaves_that_need(&self, brood: &Brood, script: &Name) -> Vec<(StateId, StateId)> {
        let spawns = |branch: &Branch<'_>| {
            let mut actions = branch.rule.actions.iter();
            actions.any(
                |it| matches!(it, Action::Spawn(spawn, _) if spawn.child.name.text == script.text),
            )
        };
        let is_sure = |hook: &&Branch<'_>| {
            matches!(hook.trigger, Trigger::Hook(Moment::Entry))
                && hook.guard.is_none()
                && spawns(hook)
        };
        let leaves_no_trace = |owner| {
            self.branches.iter().any(|it| it.uses_up_done() && it.awaited().contains(&owner))
        };
        let owners = self.hooks.iter().filter(is_sure).filter_map(|hook| hook.source);
        let owners = owners.filter(|&it| brood.owners.contains(&it) && !leaves_no_trace(it));
        let pairs =
            owners.flat_map(|owner| self.states.leaves(Some(owner)).map(move |leaf| (leaf, owner)));
        let needs_them = |branch: &Branch<'_>, owner| {
            branch.finished().is_some_and(|it| it.script.text == script.text)
                || (branch.awaited().contains(&owner) && !self.states.finishes_by_states(owner))
                || (branch.rule.target.is_none() && !spawns(branch))
        };
        let waits = |&(leaf, owner): &(StateId, StateId)| {
            let mut branches = self.branches_in(leaf).map(|(_, branch)| branch).peekable();
            !self.states.has_regions()
                && branches.peek().is_some()
                && branches.all(|it| needs_them(it, owner))
        };
        pairs.filter(waits).collect()
    }

    fn sites(&self) -> Vec<Site<'a>> {
        let of_rules = self.branches.iter().chain(&self.hooks).map(|branch| {
            let is_once = branch.rule.target.is_some()
                || matches!(
                    branch.trigger,
                    Trigger::Hook(Moment::Entry) | Trigger::Timer(TimerKind::Timeout, _)
                );
            (&branch.rule.actions, branch.owner(), is_once)
        });
        let at_start =
            self.initiators.iter().map(|it| (&it.actions, self.start.map(|it| it.state), true));
        let mut sites = BTreeMap::new();
        for (actions, owner, is_once) in of_rules.chain(at_start) {
            for action in actions {
                if let (&Action::Spawn(spawn, place), Some(owner)) = (action, owner) {
                    let is_single = is_once && spawn.each.is_none();
                    sites.insert((place, owner), Site { spawn, place, owner, is_single });
                }
            }
        }
        sites.into_values().collect()
    }
}

pub(super) fn link(
    source: &Source,
    items: &Items<'_>,
    machines: &mut [Machine<'_>],
    diagnostics: &mut Diagnostics,
) {
    for parent in 0..machines.len() {
        let errors = diagnostics.errors;
        let broods = broods(machines, &machines[parent], diagnostics);
        check_uses(source, &machines[parent], &broods, diagnostics);
        if diagnostics.errors == errors {
            machines[parent].kin.broods = broods;
        } else {
            machines[parent].forget_behaviour();
        }
    }
    for script in 0..machines.len() {
        gather(source, items, machines, &mut vec![script], diagnostics);
    }
}

fn find(machines: &[Machine<'_>], name: &Name, diagnostics: &mut Diagnostics) -> Option<usize> {
    let found = machines.iter().position(|machine| machine.written.text == name.text);
    if found.is_none() {
        let error = Diagnostic::error(
            name.place,
            format!("there is no script `{}` that can run", name.text),
        );
        let near = diagnostics.closest(&name.text, machines.iter().map(|it| &*it.written.text));
        diagnostics.push(error.suggest(near));
    }
    found
}

fn broods<'a>(
    machines: &[Machine<'a>],
    parent: &Machine<'a>,
    diagnostics: &mut Diagnostics,
) -> Vec<Brood> {
    let mut by_script: BTreeMap<usize, Vec<Site<'a>>> = BTreeMap::new();
    for site in parent.sites() {
        let Some(script) = find(machines, &site.spawn.child.name, diagnostics) else { continue };
        by_script.entry(script).or_default().push(site);
    }
    let mut seen = BTreeSet::new();
    for finished in parent
        .branches
        .iter()
        .filter_map(Branch::finished)
        .filter(|it| seen.insert(it.script.place))
    {
        let Some(script) = find(machines, &finished.script, diagnostics) else { continue };
        if by_script.contains_key(&script) {
            check_finished(&machines[script], finished, diagnostics);
        } else if parent.broken.is_empty() {
            let message =
                format!("`{}` never spawns `{}`", parent.written.text, finished.script.text);
            diagnostics.error(finished.script.place, message);
        }
    }
    let broods = by_script.into_iter().map(|(script, sites)| {
        let beside = |site: &Site<'_>| {
            let mut others =
                sites.iter().filter(|it| parent.states.can_coincide(it.owner, site.owner));
            others.try_fold(0, |count, it| it.is_single.then_some(count + 1))
        };
        let counted = sites.iter().try_fold(0, |most, site| Some(beside(site)?.max(most)));
        let most = counted.into_iter().chain(parent.capacity.children).min();
        if let (None, Some(_), Some(site)) =
            (most, parent.capacity.queue, sites.iter().find(|it| !it.is_single))
        {
            let error =
                Diagnostic::error(site.place, "nothing bounds the number of these children");
            diagnostics.push(error.help("say how many there can be: `Capacity: [children = 4]`"));
        }
        let owners = sites.iter().map(|site| site.owner).collect();
        for site in &sites {
            check_site(parent, &machines[script], (site, &owners), diagnostics);
        }
        Brood { script, owners, most }
    });
    broods.collect()
}

/// Works out what the last script of `path` has through its children. The others spawn it.
fn gather(
    source: &Source,
    items: &Items<'_>,
    machines: &mut [Machine<'_>],
    path: &mut Vec<usize>,
    diagnostics: &mut Diagnostics,
) {
    let Some(&script) = path.last().filter(|&&it| machines[it].kin.levels.is_none()) else {
        return;
    };
    let mut kin = Kin { calls: Some(0), outputs: Some(0), levels: Some(0), ..Kin::default() };
    let broods: Vec<_> =
        machines[script].kin.broods.iter().map(|it| (it.script, it.most)).collect();
    for &(child, most) in &broods {
        let is_cycle = path.contains(&child);
        if !is_cycle && path.len() <= MOST_NESTED {
            path.push(child);
            gather(source, items, machines, path, diagnostics);
            path.pop();
        }
        let Some(below) = machines[child].kin.levels.filter(|&it| !is_cycle && it < MOST_NESTED)
        else {
            let (name, sites) = (&machines[child].written.text, machines[script].sites());
            let place =
                sites.iter().find(|it| it.spawn.child.name.text == *name).map(|it| it.place);
            let message = match is_cycle {
                true => format!("`{name}` would contain itself"),
                false => format!("children can nest at most {MOST_NESTED} deep"),
            };
            diagnostics.error(place.unwrap_or_default(), message);
            machines[script].forget_behaviour();
            break;
        };
        let interests = machines[child].interests(source, items).into_iter().enumerate();
        kin.heard.extend(interests.filter(|(_, it)| it.listens).map(|(item, _)| item));
        let add = |sum: Option<usize>, each: Option<usize>| match each? {
            0 => sum,
            each => sum?.checked_add(each.checked_mul(most?)?),
        };
        kin.calls = add(kin.calls, machines[child].all_calls());
        kin.outputs = add(kin.outputs, machines[child].outputs_as_child());
        kin.levels = kin.levels.max(Some(below + 1));
        let settles = |(call, _): (ItemId, _)| items[call].settles;
        if machines[child].kin.settle
            || machines[child].actions().filter_map(Action::call).any(settles)
        {
            kin.settle = true;
            machines[script].check_settling(child, machines[child].written, diagnostics);
        }
        machines[child].kin.is_child = true;
    }
    check_regions(source, items, machines, &machines[script], diagnostics);
    let machine = &mut machines[script];
    machine.capacity.make_room_for_children(kin.outputs);
    (kin.broods, kin.is_child) = (std::mem::take(&mut machine.kin.broods), machine.kin.is_child);
    machine.kin = kin;
}
