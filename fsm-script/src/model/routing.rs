//! What each script makes of input that names no machine.

use super::{Action, Guard, Initiator, Item, Items, Machine, Moment, Trigger};
use crate::source::Source;
use crate::syntax::tree::{Code, Field};

/// The runtime's `Interest`, of one script in one item.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interest {
    /// Its live machines may take the item.
    pub listens: bool,
    pub starts: bool,
    /// The item has the field that is the script's key.
    pub keyed: bool,
    /// They listen, but only for what has their key or their id.
    pub needs_key: bool,
    pub is_broadcast: bool,
    /// The key of the machine that the item starts may be other than any that it carries.
    pub computes_key: bool,
}

impl Interest {
    /// Whether they listen for an item that can reach them only by id.
    pub fn lacks_key(self) -> bool {
        self.needs_key && !self.keyed
    }
}

impl Machine<'_> {
    /// One for each item of the protocol.
    pub fn interests(&self, source: &Source, items: &Items<'_>) -> Vec<Interest> {
        let mut interests = vec![Interest::default(); items.iter().count()];
        let inputs = self.branches.iter().flat_map(|branch| branch.inputs());
        let by_rules = inputs.flat_map(|input| input.accepted(items));
        // Input that a script only declares can be taken by nothing but these functions.
        let functions = self.functions.iter().map(|function| function.place);
        let takes_from_queue = functions.chain(self.acting_rust()).any(|place| {
            ["event_received", "message_received"].iter().any(|it| source.contains(place, it))
        });
        let declared = self.declared.iter().copied().filter(|_| takes_from_queue);
        // An answer means something only to the machine that made the call.
        let by_children = self.kin.heard.iter().copied();
        by_rules
            .chain(declared)
            .chain(by_children)
            .for_each(|it| interests[it].listens = items[it].kind.is_input());
        for initiator in &self.initiators {
            interests[initiator.item].starts = true;
            interests[initiator.item].computes_key = self.computes_key(source, initiator);
        }
        let key = self.key_field().map(|key| &key.name.text);
        for ((_, item), interest) in items.iter().zip(&mut interests) {
            interest.keyed = key.is_some_and(|key| item.field(key).is_some());
        }
        // `checkFsmID` would turn away every offer, so no machine need be visited.
        for filter in self.filters.iter().filter(|it| matches!(it.guard, Guard::Addressed)) {
            interests[filter.item].listens &= interests[filter.item].keyed;
        }
        for ((_, item), interest) in items.iter().zip(&mut interests) {
            interest.needs_key = interest.listens && key.is_some() && !item.is_broadcast;
            interest.is_broadcast = item.is_broadcast;
        }
        interests
    }

    /// Whether the key is a variable, or code that runs before the first pulse may change it.
    fn computes_key(&self, source: &Source, initiator: &Initiator<'_>) -> bool {
        let Some(key) = self.key_field().map(|key| &key.name.text) else { return false };
        let started = self.start.map(|it| self.states.may_enter(it, None)).unwrap_or_default();
        let on_entry = self.hooks.iter().filter(|hook| {
            let is_around = |state| started.iter().any(|&leaf| self.states.contains(state, leaf));
            matches!(hook.trigger, Trigger::Hook(Moment::Entry))
                && hook.source.is_none_or(is_around)
        });
        let is_other_field = |this: usize| {
            source.word(this + 1) == "."
                && source.unraw(this + 2) != key
                && !matches!(source.word(this + 3), "(" | ":")
        };
        let may_change_it = |action: &Action<'_>| match action {
            Action::Code(Code::Block(block)) => {
                block.indices().any(|it| source.word(it) == "self" && !is_other_field(it))
            }
            other => matches!(other, Action::Code(_)),
        };
        self.variables.iter().any(|variable| variable.name.text == *key)
            || on_entry.flat_map(|it| &it.rule.actions).chain(&initiator.actions).any(may_change_it)
    }
}

impl<'a> Item<'a> {
    /// A field of an event or a message.
    pub fn field(&self, name: &str) -> Option<&'a Field> {
        self.fields.iter().find(|field| field.name.text == name).filter(|_| self.kind.is_input())
    }
}
