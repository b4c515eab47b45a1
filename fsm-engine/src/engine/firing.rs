//! Firing one branch, and telling the observer: the same for every way of driving a machine.

use super::busy::is_bounded;
use super::calls::step::after_rule;
use super::children::abandon_all;
use super::{ActionError, Active, ActiveOf, Definition, Facts, Fired, Rules, State, Step, StepOf};
use crate::call::has_calls;
use crate::observe::{Happening, Observation};
use crate::{Cause, Context, Error, Host, Item, Reason};

/// Shows the observer, if there is one, something that happened to `machine`.
#[inline(always)]
pub(super) fn show<M: Definition, S>(
    machine: &M,
    host: &mut impl Host<M::Protocol, S>,
    what: impl FnOnce() -> Happening<'static>,
) {
    host.show(|cx| Observation {
        script: M::SCRIPT.name,
        machine: cx.address.machine,
        key: machine.shown_key(),
        time: cx.now,
        what: what(),
    });
}

#[inline(always)]
pub(super) fn show_returned<M: Definition, S>(
    machine: &M,
    host: &mut impl Host<M::Protocol, S>,
    item: &impl Item,
    reason: Reason,
) {
    show(machine, host, || Happening::Returned { input: item.name(), reason });
}

/// Lets `cx.reply` answer on behalf of this machine.
#[inline(always)]
pub fn lend_reply_to<M: Definition, S>(machine: &mut M, cx: &mut Context<M::Protocol, S>) {
    if M::USES.context {
        cx.reply_to = machine.reply_to_mut().copied().unwrap_or_default();
    }
}

/// What a step has done to the active states.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Motion {
    Stayed,
    Moved,
    /// As [`Fired::MovedAside`].
    MovedAside,
}

impl Motion {
    /// Whether the pulse is over after such a step, with these facts true.
    #[inline(always)]
    pub fn ends_pulse(self, facts: Facts) -> bool {
        facts.is_final || (self == Self::Moved && facts.is_blocking)
    }
}

/// A way to reach the script's actions.
pub(super) trait Firing {
    /// Fires a step in the active states on `items`. `input` names the trigger.
    fn fire<M: Rules<I, S>, I: Item, S>(
        machine: &mut M,
        host: &mut impl Host<M::Protocol, S>,
        rule: (StepOf<M>, ActiveOf<M>),
        items: &mut [Option<I>],
        input: Option<&'static str>,
    ) -> Result<Motion, Cause<ActionError<M>>>;

    /// Fires a step that takes `item`.
    #[inline(always)]
    fn use_up<M: Rules<I, S>, I: Item, S>(
        machine: &mut M,
        host: &mut impl Host<M::Protocol, S>,
        rule: (StepOf<M>, ActiveOf<M>),
        item: I,
    ) -> Result<Motion, Error<I, ActionError<M>>> {
        let input = Some(item.name());
        let mut items = [Some(item)];
        match Self::fire(machine, host, rule, &mut items, input) {
            Ok(motion) => Ok(motion),
            Err(cause) => {
                let [item] = items;
                Err(Error { cause, item })
            }
        }
    }
}

macro_rules! firing {
    ($(#[$doc:meta])* $way:ident, $inline:ident) => {
        $(#[$doc])*
        pub(super) struct $way;

        impl Firing for $way {
            #[inline($inline)]
            fn fire<M: Rules<I, S>, I: Item, S>(
                machine: &mut M,
                host: &mut impl Host<M::Protocol, S>,
                rule: (StepOf<M>, ActiveOf<M>),
                items: &mut [Option<I>],
                input: Option<&'static str>,
            ) -> Result<Motion, Cause<ActionError<M>>> {
                fire(machine, host, rule, items, input)
            }
        }
    };
}

firing!(
    /// With a copy of the actions, which the optimiser fits to the caller.
    Inlined,
    always
);
firing!(
    /// Through the one copy that all the rare ways share.
    OutOfLine,
    never
);

#[inline(always)]
fn fire<M: Rules<I, S>, I: Item, S>(
    machine: &mut M,
    host: &mut impl Host<M::Protocol, S>,
    (step, state): (StepOf<M>, ActiveOf<M>),
    items: &mut [Option<I>],
    input: Option<&'static str>,
) -> Result<Motion, Cause<ActionError<M>>> {
    let sender = items.iter().flatten().filter_map(Item::sender).next_back();
    let replaced = machine.reply_to_mut().zip(sender).map(|(to, new)| core::mem::replace(to, new));
    lend_reply_to(machine, host.context());

    let fired = machine.fire(step, state, items, host.context());
    let promises = M::USES.output || M::USES.raise || has_calls::<M::Protocol>();
    if promises && is_bounded::<M>() {
        host.context().end_promise();
    }
    let motion = match fired {
        Fired::Moved => Motion::Moved,
        Fired::MovedAside if ActiveOf::<M>::SLOTS > 1 => Motion::MovedAside,
        Fired::Stayed => Motion::Stayed,
        failure => {
            let failed = if let Fired::Failed(branch, _) = failure { branch } else { step.first() };
            let rule = || M::SCRIPT.rule(failed);
            if let Some((reply_to, replaced)) = machine.reply_to_mut().zip(replaced) {
                *reply_to = replaced;
            }
            show(machine, host, || Happening::Failed { rule: rule() });
            return Err(match failure {
                Fired::Failed(_, error) => Cause::Action { rule: rule(), error },
                Fired::TooManyCalls if has_calls::<M::Protocol>() => Cause::TooManyCalls,
                _ => Cause::NoRoom,
            });
        }
    };
    for branch in step.branches() {
        show(machine, host, || {
            let name = |active: ActiveOf<M>, state| M::SCRIPT.state(active.leaf_in(state).index());
            let target = M::SCRIPT.target(branch);
            Happening::Fired {
                rule: M::SCRIPT.rule(branch),
                from: name(state, M::source(branch)),
                to: target.map(|_| name(machine.state(), target)),
                input,
            }
        });
    }
    if M::USES.children && M::facts(machine.state()).is_final {
        abandon_all(machine, host.context());
    }
    after_rule(machine, host);
    Ok(motion)
}
