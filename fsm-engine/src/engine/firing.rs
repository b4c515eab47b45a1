//! Firing one branch, and telling the observer: the same for every way of driving a machine.

use super::busy::is_bounded;
use super::calls::step::after_rule;
use super::{ActionError, Definition, Fired, Rules, State};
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

/// A way to reach the script's actions.
pub(super) trait Firing {
    /// Fires a branch in a state on `items`, and tells whether the machine moved. `input` names
    /// the trigger.
    fn fire<M: Rules<I, S>, I: Item, S>(
        machine: &mut M,
        host: &mut impl Host<M::Protocol, S>,
        rule: (usize, M::State),
        items: &mut [Option<I>],
        input: Option<&'static str>,
    ) -> Result<bool, Cause<ActionError<M>>>;

    /// Fires a branch that takes `item`.
    #[inline(always)]
    fn use_up<M: Rules<I, S>, I: Item, S>(
        machine: &mut M,
        host: &mut impl Host<M::Protocol, S>,
        rule: (usize, M::State),
        item: I,
    ) -> Result<bool, Error<I, ActionError<M>>> {
        let input = Some(item.name());
        let mut items = [Some(item)];
        match Self::fire(machine, host, rule, &mut items, input) {
            Ok(moved) => Ok(moved),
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
                rule: (usize, M::State),
                items: &mut [Option<I>],
                input: Option<&'static str>,
            ) -> Result<bool, Cause<ActionError<M>>> {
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
    (branch, state): (usize, M::State),
    items: &mut [Option<I>],
    input: Option<&'static str>,
) -> Result<bool, Cause<ActionError<M>>> {
    let sender = items.iter().flatten().filter_map(Item::sender).next_back();
    let replaced = machine.reply_to_mut().zip(sender).map(|(to, new)| core::mem::replace(to, new));
    lend_reply_to(machine, host.context());

    let rule = || M::SCRIPT.rule(branch);
    let fired = machine.fire(branch, state, items, host.context());
    let promises = M::USES.output || M::USES.raise || has_calls::<M::Protocol>();
    if promises && is_bounded::<M>() {
        host.context().end_promise();
    }
    let moved = match fired {
        Fired::Moved => true,
        Fired::Stayed => false,
        failure => {
            if let Some((reply_to, replaced)) = machine.reply_to_mut().zip(replaced) {
                *reply_to = replaced;
            }
            show(machine, host, || Happening::Failed { rule: rule() });
            return Err(match failure {
                Fired::Failed(error) => Cause::Action { rule: rule(), error },
                Fired::TooManyCalls if has_calls::<M::Protocol>() => Cause::TooManyCalls,
                _ => Cause::NoRoom,
            });
        }
    };
    show(machine, host, || Happening::Fired {
        rule: rule(),
        from: M::SCRIPT.state(state.index()),
        to: moved.then(|| M::SCRIPT.state(machine.state().index())),
        input,
    });
    after_rule(machine, host);
    Ok(moved)
}
