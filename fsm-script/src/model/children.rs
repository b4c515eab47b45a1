//! Which scripts spawn which, and the checks that need both a parent and its child.

use std::collections::{BTreeMap, BTreeSet};

use super::items::wrong_count;
use super::{Action, Branch, ItemId, Items, Machine, Moment, StateId, Trigger};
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
        check_site(parent, &machines[script], &site, diagnostics);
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
        Brood { script, owners: sites.iter().map(|site| site.owner).collect(), most }
    });
    broods.collect()
}

fn check_site(
    parent: &Machine<'_>,
    child: &Machine<'_>,
    site: &Site<'_>,
    diagnostics: &mut Diagnostics,
) {
    let (name, given) = (&site.spawn.child.name, site.spawn.child.arguments.len());
    if given != child.parameters.len() {
        let names: Vec<_> = child.parameters.iter().map(|it| &*it.name.text).collect();
        let message = format!("`{}` takes {} parameter(s), not {given}", name.text, names.len());
        diagnostics.push(Diagnostic::error(name.place, message).help(format!(
            "`{}({})`",
            name.text,
            names.join(", ")
        )));
    }
    if !parent.capacity.has_queue() && child.capacity.has_queue() {
        let message = format!(
            "`{}` has a queue, and under `Capacity: 0` its parent cannot take what that leaves",
            name.text
        );
        diagnostics.error(name.place, message);
    }
    let (states, ends) = (&parent.states, child.ends());
    let is_in_line = |source: Option<StateId>| {
        source.is_none_or(|it| states.contains(it, site.owner) || states.contains(site.owner, it))
    };
    let rules =
        parent.branches.iter().filter(|it| is_in_line(it.source)).filter_map(Branch::finished);
    let rules: Vec<_> = rules.filter(|it| it.script.text == name.text).collect();
    let is_named = |&&end: &&StateId| {
        let holds = |name: &Name| {
            child.states.get(&name.text).is_none_or(|it| child.states.contains(it, end))
        };
        rules.iter().any(|rule| rule.state.as_ref().is_none_or(holds))
    };
    if let Some(&end) =
        ends.iter().find(|it| !is_named(it)).filter(|_| ends.len() > 1 && parent.broken.is_empty())
    {
        let [script, end, owner] =
            [name, child.states[end].name, states[site.owner].name].map(|it| &it.text);
        let error = Diagnostic::error(
            site.place,
            format!("no rule takes a `{script}` that finishes in `{end}`"),
        );
        diagnostics.push(error.help(format!(
            "add a rule such as `{owner} | Finished({script}::{end}) -> noFunction`"
        )));
    }
}

fn check_finished(child: &Machine<'_>, finished: &Finished, diagnostics: &mut Diagnostics) {
    let names = finished.names.as_deref();
    let Some(name) = &finished.state else {
        if let Some([_, extra, ..]) = names {
            diagnostics.error(extra.name.place, "one name stands for the whole machine here");
        }
        return;
    };
    let Some(state) = child.states.resolve(name, diagnostics) else { return };
    let fields = child.states[state].fields;
    if !child.ends().into_iter().any(|end| child.states.contains(state, end)) {
        diagnostics.error(
            name.place,
            format!("`{}` does not finish in `{}`", child.written.text, name.text),
        );
    } else if let Some(names) = names.filter(|it| it.len() != fields.len()) {
        diagnostics.push(wrong_count(name, fields, names.len()));
    }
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
    let (mut heard, mut calls, mut levels) = (BTreeSet::new(), Some(0), 0);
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
        heard.extend(interests.filter(|(_, it)| it.listens).map(|(item, _)| item));
        let each = machines[child].all_calls();
        let all =
            if each == Some(0) { each } else { each.zip(most).map(|(each, most)| each * most) };
        (calls, levels) = (calls.zip(all).map(|(sum, more)| sum + more), levels.max(below + 1));
        machines[child].kin.is_child = true;
    }
    let kin = &mut machines[script].kin;
    (kin.heard, kin.calls, kin.levels) = (heard, calls, Some(levels));
}
