//! Finding the other items of a join.

use super::items::Held;
use super::step::Pick;
use super::{Branch, Reference};
use crate::script::Guard;
use crate::world::{Item, joint, matched, tag};

impl<'a> Reference<'a> {
    /// The join of `item` with the oldest partners for which the guard holds.
    pub(super) fn complete(
        &self,
        branch: Branch<'a>,
        item: Item,
        older: &[Held],
    ) -> Option<Pick<'a>> {
        let items: Vec<_> = older.iter().map(|held| held.item).chain([item]).collect();
        let kinds = &branch.rule.joined;
        let has_enough = |kind| {
            items.iter().filter(|it| it.kind == kind).count()
                >= kinds.iter().filter(|&&it| it == kind).count()
        };
        kinds.iter().copied().all(has_enough).then(|| self.extend(branch, &items, &[]))?
    }

    /// Tries each set that begins with the items at the positions in `set`, and holds the last item.
    /// Inputs of one kind get their items in the order of arrival.
    fn extend(&self, branch: Branch<'a>, items: &[Item], set: &[usize]) -> Option<Pick<'a>> {
        let (Branch { number, rule, .. }, newest) = (branch, items.len() - 1);
        let id = |part: usize| set.get(part).map(|&position| items[position].id);
        let tags: Vec<_> = rule.equal_tags.iter().filter_map(|&part| id(part).map(tag)).collect();
        let fits = |guard: &Guard| match *guard {
            Guard::Matched(one, two) => {
                id(one).zip(id(two)).is_none_or(|it| matched(number, it.0, it.1))
            }
            _ => true,
        };
        if tags.iter().any(|&tag| tag != tags[0]) || !rule.guards.iter().all(fits) {
            return None;
        }
        let Some((&kind, later)) = rule.joined[set.len()..].split_first() else {
            let id = joint((0..set.len()).filter_map(id));
            let partners = set.iter().copied().filter(|&position| position != newest).collect();
            return self.holds(branch, id).then_some(Pick { branch, id, partners });
        };
        let twin = set.iter().rfind(|&&position| items[position].kind == kind);
        let is_for_newest = kind == items[newest].kind && !later.contains(&kind);
        (twin.map_or(0, |position| position + 1)..items.len())
            .filter(|&position| {
                items[position].kind == kind && is_for_newest == (position == newest)
            })
            .find_map(|position| self.extend(branch, items, &[set, &[position]].concat()))
    }
}
