//! Finding each saved timer again in a script that has changed.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::by_name::Symbol;
use super::outline::Outline;
use super::timers::{SavedTimer, TimerName};

/// What a saved timer shares with one of the script's that has the same source and kind.
#[derive(Clone, Copy)]
struct Likeness {
    /// Unknown unless both rules have names.
    name: Option<bool>,
    /// Their rules' other conditions and actions.
    body: bool,
    /// Likewise, and there are some.
    actions: bool,
    argument: bool,
    target: bool,
}

impl Likeness {
    fn of(script: &Outline<'_>, old: &SavedTimer, new: &TimerName) -> Option<Self> {
        let is_state = |saved: &Option<Symbol>, state: Option<usize>| match saved {
            Some(name) => state.is_some() && script.state_named(name) == state,
            None => state.is_none(),
        };
        (is_state(&old.state, new.state) && kind(&old.timer) == kind(new.text)).then(|| Self {
            name: old.name.as_deref().zip(new.name).map(|(old, new)| old == new),
            body: old.rule.as_deref() == new.digest,
            actions: new.digest.is_some() && old.rule.as_deref() == new.digest,
            argument: *old.timer == *new.text,
            target: is_state(&old.target, new.target),
        })
    }
}

pub(super) fn kind(text: &str) -> &str {
    text.split_once('(').map_or(text, |(kind, _)| kind)
}

/// Which saved timer is which of the script's.
pub(super) struct Pairing<'a> {
    script: &'a Outline<'a>,
    pub pairs: Vec<(&'a SavedTimer, &'static TimerName)>,
    /// Those that have no partner.
    pub old: Vec<&'a SavedTimer>,
    pub new: Vec<&'static TimerName>,
}

impl<'a> Pairing<'a> {
    /// The pairs that are `alike`, where neither timer is so with a third.
    fn clear_pairs(
        &self,
        alike: fn(Likeness) -> bool,
    ) -> Vec<(&'a SavedTimer, &'static TimerName)> {
        let fits = |old: &SavedTimer, new: &TimerName| {
            Likeness::of(self.script, old, new).is_some_and(alike)
        };
        let pairs = self.new.iter().filter_map(|&new| {
            let old = only(self.old.iter().copied().filter(|old| fits(old, new)))?;
            only(self.new.iter().filter(|new| fits(old, new))).map(|_| (old, new))
        });
        pairs.collect()
    }

    fn pair(&mut self, (old, new): (&'a SavedTimer, &'static TimerName)) {
        self.pairs.push((old, new));
        self.old.retain(|other| !core::ptr::eq(*other, old));
        self.new.retain(|other| !core::ptr::eq(*other, new));
    }

    fn pair_clear(&mut self, alike: fn(Likeness) -> bool) {
        self.clear_pairs(alike).into_iter().for_each(|pair| self.pair(pair));
    }

    /// Rules that agree in everything may be paired in any order.
    fn pair_identical(&mut self) {
        let same = |it: Likeness| it.name != Some(false) && it.body && it.argument && it.target;
        for new in self.new.clone() {
            let old =
                self.old.iter().find(|old| Likeness::of(self.script, old, new).is_some_and(same));
            old.copied().into_iter().for_each(|old| self.pair((old, new)));
        }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// Follows each rule by its name, or else by what it does. A delay is what an edit most often
/// changes, so it counts only for rules that were rewritten, and only if nothing speaks against it.
#[cold]
pub(super) fn pair_up<'a>(
    script: &'a Outline<'a>,
    timers: impl Iterator<Item = &'static TimerName>,
    is_stopped: bool,
    saved: &'a [SavedTimer],
) -> Result<Pairing<'a>, String> {
    let (old, new) = (saved.iter().collect(), timers.collect());
    let mut rest = Pairing { script, pairs: Vec::new(), old, new };
    rest.pair_clear(|it| it.name == Some(true) && it.body);
    rest.pair_clear(|it| it.name == Some(true));
    rest.pair_identical();
    rest.pair_clear(|it| it.body && it.target);
    rest.pair_clear(|it| it.name != Some(false) && it.actions);

    let mut guesses = rest.clear_pairs(|it| it.name != Some(false) && it.argument && it.target);
    if guesses.len() < rest.old.len().max(rest.new.len()) {
        guesses = rest
            .clear_pairs(|it| it.name != Some(false) && (it.actions || it.argument || it.target));
        // That neither has a target is enough to raise a doubt, but not to make a pair.
        guesses.retain(|(old, new)| new.target.is_some() || *old.timer == *new.text);
    }
    guesses.iter().for_each(|&pair| rest.pair(pair));

    // What is left on one side only was removed from the script, or added to it.
    if let (Some(_), Some(new)) = (rest.old.first(), rest.new.first()) {
        let mut doubtful = rest.old.iter().copied().chain(guesses.iter().map(|pair| pair.0));
        if let Some(old) = doubtful.find(|it| it.is_running()) {
            return Err(format!(
                "the timer `{}` is running, and it is unclear whether it became `{}`; \
                 a rule that has a `[name = ...]` before and after an edit keeps its timer",
                old.describe(),
                new.describe(script),
            ));
        }
    }
    // Unlike a trigger, a test of the time cannot sit out the state: either answer may be wrong.
    match rest.new.iter().find(|new| kind(new.text) == "AND Timeout" && !is_stopped) {
        Some(new) => Err(format!(
            "`{}` is new, and the snapshot does not tell when its state was entered; \
             add it to `timers`, with a deadline or as \"overdue\"",
            new.describe(script),
        )),
        None => Ok(rest),
    }
}
