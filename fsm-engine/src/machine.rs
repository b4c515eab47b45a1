//! The traits through which code that is generic over scripts drives their machines.

use crate::engine::{self, Active, ActiveOf, Definition, Rules, Storage};
use crate::observe::Key;
use crate::secret::Secrets;
use crate::{Call, CallId, ErrorOf, Host, InputOf, Item, Mail, OutputOf, Reply, Time};

/// The types that the scripts of a protocol have in common.
///
/// A lone script's struct implements it. For several scripts under `Protocol:`, the implementor
/// is an enum of that name, with a variant for each script.
pub trait Protocol: Sized {
    /// The enum of `event:` declarations.
    type Event: Item;
    /// The enum of `msg:` declarations.
    type Message: Item;
    /// The enum of `out:` declarations.
    type Output: Item;
    /// The enum of `call:` declarations, or [`NoCall`](crate::NoCall).
    type Call: Call;
    /// The enum of what those calls return, or [`NoCall`](crate::NoCall).
    type Reply: Reply;
    /// A message on its way: an [`Envelope`](crate::Envelope), unless there are no messages.
    type Mail: Mail<Body = Self::Message>;
    /// The type of `cx.shared`.
    type Shared;
    /// The error of `?` actions.
    type Error;
    #[doc(hidden)]
    type Outbox: Storage<OutputOf<Self>>;
    #[doc(hidden)]
    type Raised: Storage<Self::Event>;

    /// The protocol's name.
    const NAME: &'static str;
    /// Its scripts that can run, in the order written.
    const SCRIPTS: &'static [&'static Script];
    #[doc(hidden)]
    const OUTBOX_BOUND: usize;
    #[doc(hidden)]
    const RAISED_BOUND: usize;
    #[doc(hidden)]
    const HAS_CHILDREN: bool = false;
    #[doc(hidden)]
    const SECRETS: Secrets = Secrets { fields: &[], answers: &[] };
}

/// The names in a compiled script, as it writes them.
#[derive(Debug)]
pub struct Script {
    /// The script's name.
    pub name: &'static str,
    /// The parameter or variable that is its `Key:`, and so the field in which input carries that.
    pub key: Option<&'static str>,
    /// The name under which that is saved.
    #[doc(hidden)]
    pub saved_key: Option<&'static str>,
    /// Its states, each parent before its children.
    pub states: &'static [&'static str],
    /// Each rule's name, or else its text. A rule with several sources or triggers recurs.
    pub rules: &'static [&'static str],
    /// For each of `rules`, the state that it enters; past the last state if it is internal.
    #[doc(hidden)]
    pub targets: &'static [u32],
}

impl Script {
    #[inline]
    pub(crate) fn rule(&self, branch: usize) -> &'static str {
        self.rules.get(branch).copied().unwrap_or_default()
    }

    /// The position of the state that a branch enters, unless it is internal.
    #[inline]
    pub(crate) fn target(&self, branch: usize) -> Option<usize> {
        self.targets.get(branch).map(|&it| it as usize).filter(|&it| it < self.states.len())
    }

    #[inline]
    pub(crate) fn state(&self, index: usize) -> &'static str {
        self.states.get(index).copied().unwrap_or_default()
    }
}

/// A running machine of any script. The generated structs have these methods without the trait.
pub trait Machine {
    /// The protocol that it speaks.
    type Protocol: Protocol;

    /// Room for the positions of its active leaves.
    #[doc(hidden)]
    type Leaves: engine::Leaves;

    /// Its script.
    fn script(&self) -> &'static Script;

    /// The position in [`Script::states`] of its current state: the innermost that is in no region.
    fn state_index(&self) -> usize;

    /// Visits the positions of its active leaves, in order. Without regions, that is `state_index`.
    fn visit_states(&self, visit: impl FnMut(usize));

    /// The name of its current state.
    fn state_name(&self) -> &'static str {
        self.script().state(self.state_index())
    }

    /// Its `Key:`, to print, if it has one whose type is `Display` or `Debug`.
    fn shown_key(&self) -> Option<Key<'_>> {
        None
    }

    /// Whether it has finished.
    fn final_state(&self) -> bool;

    /// When it next needs a pulse, if no input comes first.
    ///
    /// That is [`Time::ZERO`] while one is owed: items wait in its queue, a call is still to be put
    /// out, or its rules without input have not been tried in this state. A condition that was
    /// found false makes no deadline; see [`polls`](Self::polls).
    fn next_deadline(&self) -> Option<Time>;

    /// As [`next_deadline`](Self::next_deadline), for timers alone. It is for a host that pulses at
    /// its own pace while the machine [`polls`](Self::polls).
    fn next_timer(&self) -> Option<Time>;

    /// Whether a pulse may do something with no new input and before the next timer: its state
    /// has a condition without input or a `During` hook, input is waiting in its queue, or a due
    /// timer's rule is held back by a false condition or a failed action. Or a `Done` holds, or a
    /// call is still to be put out.
    fn polls(&self) -> bool;

    /// Visits the calls that have been neither answered nor cancelled, in the order made.
    #[inline]
    fn calls(&self, _visit: impl FnMut(CallId, &<Self::Protocol as Protocol>::Call)) {}

    /// Says that the host has lost this machine's running calls. At its end, the next pulse puts
    /// out again each that is still outstanding, with the same id and with `is_repeat` set.
    #[inline]
    fn repeat_calls(&mut self) {}

    /// Whether a child at any depth has this tag in its address.
    #[doc(hidden)]
    #[inline]
    fn has_child(&self, _tag: u32) -> bool {
        false
    }

    /// Delivers `item` and pulses.
    ///
    /// # Errors
    ///
    /// As the generated `handle_event`.
    fn handle(
        &mut self,
        item: InputOf<Self::Protocol>,
        delivery: Delivery,
        cx: &mut impl Host<Self::Protocol>,
    ) -> Result<(), ErrorOf<Self::Protocol>>;

    /// Fires rules until none is enabled.
    ///
    /// # Errors
    ///
    /// As the generated `pulse`.
    fn pulse(&mut self, cx: &mut impl Host<Self::Protocol>) -> Result<(), ErrorOf<Self::Protocol>>;
}

/// How input reached a machine, which the filter `checkFsmID` asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// It was meant for this machine.
    Addressed,
    /// It was offered to whichever machines want it.
    Offered,
}

impl<P, M> Machine for M
where
    P: Protocol,
    M: Definition<Protocol = P> + Rules<InputOf<P>, P::Shared>,
{
    type Protocol = P;
    type Leaves = <ActiveOf<M> as Active>::Leaves;

    #[inline]
    fn script(&self) -> &'static Script {
        M::SCRIPT
    }

    #[inline]
    fn state_index(&self) -> usize {
        engine::State::index(self.state().slots()[0])
    }

    #[inline]
    fn visit_states(&self, visit: impl FnMut(usize)) {
        self.state().leaves().map(engine::State::index).for_each(visit);
    }

    #[inline]
    fn shown_key(&self) -> Option<Key<'_>> {
        Definition::shown_key(self)
    }

    #[inline]
    fn final_state(&self) -> bool {
        M::facts(self.state()).is_final
    }

    #[inline]
    fn next_deadline(&self) -> Option<Time> {
        engine::next_deadline(self)
    }

    #[inline]
    fn next_timer(&self) -> Option<Time> {
        engine::next_timer(self)
    }

    #[inline]
    fn polls(&self) -> bool {
        engine::needs_polling(self)
    }

    #[inline]
    fn calls(&self, visit: impl FnMut(CallId, &P::Call)) {
        engine::visit_calls(self, visit);
    }

    #[inline]
    fn repeat_calls(&mut self) {
        engine::repeat_calls(self);
    }

    #[inline]
    fn has_child(&self, tag: u32) -> bool {
        engine::Children::has_claim(self.children(), engine::Claim::Tag(tag))
    }

    #[inline(always)]
    fn handle(
        &mut self,
        item: InputOf<P>,
        delivery: Delivery,
        cx: &mut impl Host<P>,
    ) -> Result<(), ErrorOf<P>> {
        engine::handle(self, item, delivery, cx)
    }

    #[inline]
    fn pulse(&mut self, cx: &mut impl Host<P>) -> Result<(), ErrorOf<P>> {
        engine::pulse(self, cx)
    }
}
