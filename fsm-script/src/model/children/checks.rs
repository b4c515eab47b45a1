//! The errors about children that need both a parent and its child.

use std::collections::BTreeSet;

use super::{Brood, Site};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::model::items::wrong_count;
use crate::model::{Action, Branch, Items, Machine, StateId};
use crate::source::{Place, Source};
use crate::syntax::tree::{Finished, ItemKind, Name};

pub(super) fn check_site(
    parent: &Machine<'_>,
    child: &Machine<'_>,
    (site, owners): (&Site<'_>, &BTreeSet<StateId>),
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
    let is_in_line = |source| parent.owners_for(source, owners).contains(&site.owner);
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

pub(super) fn check_finished(
    child: &Machine<'_>,
    finished: &Finished,
    diagnostics: &mut Diagnostics,
) {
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

/// Reports Rust that names a child which has finished, and cannot have it.
pub(super) fn check_uses(
    source: &Source,
    parent: &Machine<'_>,
    broods: &[Brood],
    diagnostics: &mut Diagnostics,
) {
    let used = |finished: &Finished, rust: &[Place]| {
        finished
            .names
            .iter()
            .flatten()
            .find_map(|it| source.first_use(rust, &it.name.text))
            .map(Place::token)
    };
    let (states, mut takers) = (&parent.states, Vec::<(&Finished, Option<StateId>)>::new());
    for (branch, finished) in parent.branches.iter().filter_map(|it| Some((it, it.finished()?))) {
        if let Some(place) = used(finished, &branch.rule.attempt_rust()) {
            let error = Diagnostic::error(
                place,
                "an action with `?` cannot use the child that has finished",
            );
            return diagnostics.push(
                error.help("keep what you need in a variable, and try it in a rule that follows"),
            );
        }
        let Some(place) = used(finished, &branch.rule.action_rust()) else { continue };
        let is_in_line = |source: Option<StateId>, owner| {
            source.is_none_or(|it| states.contains(it, owner) || states.contains(owner, it))
        };
        let shares = |&(other, source): &(&Finished, Option<StateId>)| {
            let owners = broods.iter().flat_map(|brood| &brood.owners);
            let [slot, other_slot] =
                [branch.source, source].map(|it| it.map_or(0, |it| states[it].slot));
            other.script.text == finished.script.text
                && slot != other_slot
                && other
                    .state
                    .as_ref()
                    .zip(finished.state.as_ref())
                    .is_none_or(|(a, b)| a.text == b.text)
                && source.zip(branch.source).is_none_or(|(a, b)| states.can_coincide(a, b))
                && owners.copied().any(|it| is_in_line(source, it) && is_in_line(branch.source, it))
        };
        if takers.iter().any(shares) {
            return diagnostics
                .error(place, "the actions of only one region can own a child that has finished");
        }
        takers.push((finished, branch.source));
    }
}

/// Reports input that a child and another region both want. The child would take it from that.
pub(super) fn check_regions(
    source: &Source,
    items: &Items<'_>,
    machines: &[Machine<'_>],
    parent: &Machine<'_>,
    diagnostics: &mut Diagnostics,
) {
    let states = &parent.states;
    let sites = if states.has_regions() { parent.sites() } else { Vec::new() };
    let heard = sites.iter().filter_map(|site| {
        let child = machines.iter().find(|it| it.written.text == site.spawn.child.name.text)?;
        Some((site, child.interests(source, items)))
    });
    let heard: Vec<_> = heard.collect();
    for (site, interests) in &heard {
        let is_beside = |state| states.are_concurrent(state, site.owner);
        let branches =
            parent.branches.iter().filter(|it| it.source.is_some_and(is_beside) && !it.rule.urgent);
        let by_rules = branches.flat_map(Branch::inputs).filter_map(|input| input.item);
        // A key, an address or a broadcast tells children apart.
        let by_children =
            heard.iter().filter(|(other, _)| is_beside(other.owner)).flat_map(|(_, others)| {
                let is_open = |&item: &usize| {
                    let [own, other] = [interests[item], others[item]];
                    items[item].kind == ItemKind::Event
                        && other.listens
                        && !own.is_broadcast
                        && !own.keyed
                };
                (0..others.len()).filter(is_open)
            });
        if let Some(item) = by_rules.chain(by_children).find(|&item| interests[item].listens) {
            let message = format!(
                "this child would take `{}` away from another region",
                items[item].name.text
            );
            let help = "give each its own input, or let one of them take it and raise an event for the other";
            return diagnostics.push(Diagnostic::error(site.place, message).help(help));
        }
    }
}

impl Machine<'_> {
    /// Reports a rule that would end children of `script` while they may be making a call that must
    /// settle. Conditions are not read.
    pub(super) fn check_settling(&self, script: usize, name: &Name, diagnostics: &mut Diagnostics) {
        let (states, sites) = (&self.states, self.sites());
        let Some(brood) = self.kin.broods.iter().find(|brood| brood.script == script) else {
            return;
        };
        for site in sites.iter().filter(|site| site.spawn.child.name.text == name.text) {
            let is_last = |it: &Finished| it.script.text == name.text && brood.most == Some(1);
            let waits = |it: &Branch<'_>| {
                (it.awaited().contains(&site.owner) && !states.finishes_by_states(site.owner))
                    || it.finished().is_some_and(is_last)
            };
            // With regions, any of them may be the one that has waited.
            let waiting = self.branches.iter().filter(|it| waits(it) && it.rule.target.is_some());
            let is_waited_beside = |leaf| {
                waiting
                    .clone()
                    .any(|it| it.source.is_some_and(|source| states.are_concurrent(source, leaf)))
            };
            let (mut open, mut seen) = (self.leaves_after(site), BTreeSet::new());
            while let Some(leaf) = open.pop() {
                if !states.contains(site.owner, leaf)
                    || is_waited_beside(leaf)
                    || !seen.insert(leaf)
                {
                    continue;
                }
                for (_, branch) in self.branches_in(leaf).filter(|(_, it)| !waits(it)) {
                    let Some(target) = branch.rule.target else { continue };
                    let domain = self.route(branch, target).domain();
                    if states.inside(domain).contains(&site.owner)
                        || states[target.leaf].ends_machine
                    {
                        let owner = &states[site.owner].name.text;
                        let message = format!(
                            "this may end a `{}` while a call of it must still settle",
                            name.text
                        );
                        let error = Diagnostic::error(target.syntax.place, message)
                            .note(site.place, "it is spawned here");
                        return diagnostics.push(error.help(format!(
                            "raise a `[broadcast]` event that tells it to stop, and wait inside `{owner}` for `Done({owner})`"
                        )));
                    }
                    open.extend(states.may_enter(target, domain));
                }
            }
        }
    }

    /// The leaves in which the machine may be just after a `Spawn`.
    fn leaves_after(&self, site: &Site<'_>) -> Vec<StateId> {
        let states = &self.states;
        let has_it = |branch: &Branch<'_>| {
            branch
                .rule
                .actions
                .iter()
                .any(|it| matches!(it, Action::Spawn(_, place) if *place == site.place))
        };
        let is_hook = self.hooks.iter().any(has_it) || !self.branches.iter().any(has_it);
        let mut leaves =
            self.start.filter(|_| is_hook).map(|it| states.may_enter(it, None)).unwrap_or_default();
        for branch in &self.branches {
            let Some(target) = branch.rule.target else {
                leaves.extend(states.leaves(branch.source).filter(|_| has_it(branch)));
                continue;
            };
            let domain = self.domains(branch, target).pop().flatten();
            if has_it(branch) || (is_hook && states.inside(domain).contains(&site.owner)) {
                leaves.extend(states.may_enter(target, domain));
            }
        }
        leaves
    }
}
