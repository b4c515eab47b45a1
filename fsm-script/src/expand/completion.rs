//! `Done`: whether a state's final states, regions or calls have all ended.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use quote::quote;

use super::machine::MachineExpander;
use super::number;
use crate::model::{Branch, Machine, StateId, Target};

/// The states that an internal rule waits to see finish, each of which has a mark once that has fired.
pub(super) fn marked_states(machine: &Machine<'_>) -> Vec<StateId> {
    let asked = machine.branches.iter().filter(|it| it.uses_up_done()).flat_map(Branch::dones);
    let states = asked.map(|it| it.0).filter(|&it| machine.states.finishes_by_states(it));
    states.collect::<BTreeSet<_>>().into_iter().collect()
}

impl<'a> MachineExpander<'a> {
    /// The test that a state, or the machine, has finished in these `active` states; `None` if it
    /// cannot.
    pub(super) fn has_finished(
        &self,
        active: &TokenStream,
        state: Option<StateId>,
    ) -> Option<TokenStream> {
        let states = &self.machine.states;
        let mut open: Vec<_> = match state {
            Some(tip) if states.is_tip(tip) => {
                states[tip].can_finish.then_some(tip).into_iter().collect()
            }
            _ => states.children(state).filter(|&it| states.finishes_parent(it)).collect(),
        };
        let (mut leaves, mut parallels) = (Vec::new(), Vec::new());
        while let Some(inner) = open.pop() {
            match inner {
                _ if states.is_leaf(inner) => leaves.push(inner),
                _ if states[inner].is_parallel => parallels.push(inner),
                _ => open
                    .extend(states.children(Some(inner)).filter(|&it| states.finishes_parent(it))),
            }
        }
        let parallels = parallels.into_iter().rev().map(|parallel| {
            let regions =
                states.children(Some(parallel)).map(|it| self.has_finished(active, Some(it)));
            quote!(#((#regions))&&*)
        });
        let tests: Vec<_> =
            self.is_any_of(active, leaves.into_iter().rev()).into_iter().chain(parallels).collect();
        (!tests.is_empty()).then(|| quote!(#(#tests)||*))
    }

    /// Whether `branch` can finish the machine.
    pub(super) fn may_finish(&self, branch: &Branch<'a>, target: Target<'a>) -> bool {
        let (states, domain) = (&self.machine.states, self.machine.route(branch, target).domain());
        states.can_end_machine()
            && states.may_enter(target, domain).iter().any(|&it| states[it].is_final)
    }

    /// `Done` about `state`, in a condition of `branch`.
    pub(super) fn is_done(&self, state: StateId, branch: &Branch<'_>) -> TokenStream {
        let this = &self.receiver;
        if !self.machine.states.finishes_by_states(state) {
            let state = self.state(state);
            return quote!(fsm_rt::is_done::<Self>(&#this, #state));
        }
        let finished =
            self.has_finished(&quote!(#this.fsm_state), Some(state)).unwrap_or(quote!(false));
        let mark = self.done_mark(state).filter(|_| branch.uses_up_done()).into_iter();
        quote!(((#finished) #(&& !#mark)*))
    }

    fn done_mark(&self, state: StateId) -> Option<TokenStream> {
        let (this, position) = (&self.receiver, number(self.marked.binary_search(&state).ok()?));
        Some(quote!(#this.fsm_done[#position]))
    }

    /// A rule that stays, and needs nothing but `Done`, fires once each time that comes to hold.
    pub(super) fn use_up_done(&self, branch: &Branch<'_>) -> TokenStream {
        let (this, asked) =
            (&self.receiver, branch.dones().into_iter().filter(|_| branch.uses_up_done()));
        let statements = asked.filter_map(|(id, _)| {
            let state = self.state(id);
            let Some(mark) = self.done_mark(id) else {
                return Some(quote!(fsm_rt::use_up_done(#this, #state);));
            };
            let finished = self.has_finished(&quote!(#this.fsm_state), Some(id))?;
            Some(quote!(#mark = #finished;))
        });
        statements.collect()
    }

    /// The final leaves whose entry lets an internal rule for `Done` fire again.
    pub(super) fn renewing_leaves(&self) -> impl Iterator<Item = StateId> {
        let states = &self.machine.states;
        let leaves = self.marked.iter().flat_map(|&state| states.leaves(Some(state)));
        leaves.filter(|&leaf| states[leaf].is_final)
    }

    /// What entering `state` does for that.
    pub(super) fn renew_done(&self, state: StateId) -> TokenStream {
        let states = &self.machine.states;
        let around = states.path(state).filter(|_| states[state].is_final);
        let marks = around.filter_map(|outer| self.done_mark(outer));
        quote!(#(#marks = false;)*)
    }

    /// The method of `Definition` that tells whether a rule which waits for `Done` may be enabled.
    pub(super) fn holds_done(&self) -> Option<TokenStream> {
        let mut tests: BTreeMap<StateId, BTreeMap<String, TokenStream>> = BTreeMap::new();
        for branch in self.machine.branches.iter().filter(|it| it.waits_for_done()) {
            let states = branch.awaited().into_iter().map(|state| self.is_done(state, branch));
            let test = quote!(holds |= #(#states)&&*;);
            tests.entry(branch.source?).or_default().insert(test.to_string(), test);
        }
        let (this, sources) = (&self.receiver, tests.keys().copied().collect::<Vec<_>>());
        sources.first()?;
        let body = self.in_each_slot(|slot| {
            let write = |source| tests[&source].values().cloned().collect();
            self.by_depth(slot, &sources, false, write).into_iter().map(|it| it.1).collect()
        });
        let unless_finished = self.unless_finished_in_regions(quote!(false));
        Some(quote! {
            #[inline]
            fn holds_done(&#this) -> bool {
                #unless_finished
                let mut holds = false;
                #body
                holds
            }
        })
    }

    /// A statement that returns `value` if the machine has finished in a way that no one tip shows.
    pub(super) fn unless_finished_in_regions(&self, value: TokenStream) -> Option<TokenStream> {
        let this = &self.receiver;
        (self.has_regions() && self.machine.states.can_end_machine())
            .then(|| quote!(if #this.final_state() { return #value; }))
    }
}
