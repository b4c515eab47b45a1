//! Which states a target makes active: fixed ones, those of a history, and timers that resume.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::machine::MachineExpander;
use super::number;
use super::regions::range;
use super::types::angled;
use crate::model::{Branch, Entering, History, StateId, Target};
use crate::syntax::tree::HistoryKind;

impl<'a> MachineExpander<'a> {
    /// What `write` gives for the domain that `branch` has in the active states `state`.
    pub(super) fn by_domain(
        &self,
        branch: &Branch<'a>,
        target: Target<'a>,
        write: impl Fn(Option<StateId>) -> TokenStream,
    ) -> TokenStream {
        let domains = self.machine.domains(branch, target);
        let mut cases: Vec<_> = domains.into_iter().rev().map(|it| (it, write(it))).collect();
        // From the outside in, so that the test for a state also serves for those inside it.
        cases.dedup_by_key(|(_, code)| code.to_string());
        let mut cases = cases.into_iter();
        let (_, outermost) = cases.next().unwrap_or_default();
        let inner = cases.rev().filter_map(|(domain, code)| {
            let domain = self.state(domain?);
            Some(quote!(if state.is_in(#domain) { #code } else))
        });
        let inner: TokenStream = inner.collect();
        if inner.is_empty() { outermost } else { quote!(#inner { #outermost }) }
    }

    /// The value of `fsm_state` in a new machine.
    pub(super) fn start_states(&self) -> TokenStream {
        let states = &self.machine.states;
        if states.len() == 0 {
            return quote!(fsm_rt::mismatch());
        }
        let mut slots = vec![0; states.slots];
        let plan = self.machine.start.map(|start| states.entering(start, None)).unwrap_or_default();
        Entering::first_time(&plan).into_iter().for_each(|tip| slots[states[tip].slot] = tip);
        let slots = slots.into_iter().map(|tip| self.state(tip));
        if self.has_regions() { quote!(fsm_rt::Regions([#(#slots),*])) } else { slots.collect() }
    }

    /// The statements that put in `next` what `branch` enters.
    pub(super) fn fill_slots(
        &self,
        branch: &Branch<'a>,
        target: Target<'a>,
        next: &TokenStream,
    ) -> TokenStream {
        let states = &self.machine.states;
        if !self.has_regions() && !target.history {
            let leaf = self.state(target.leaf);
            let leaf = if self.is_large { quote!(fsm_rt::target::<Self>(branch)) } else { leaf };
            return quote!(#next = #leaf;);
        }
        self.by_domain(branch, target, |domain| self.follow(&states.entering(target, domain), next))
    }

    fn follow(&self, plan: &[Entering], next: &TokenStream) -> TokenStream {
        let (this, states) = (&self.receiver, &self.machine.states);
        let statements = plan.iter().map(|entering| match entering {
            Entering::Tip(tip) => {
                let (slot, tip) = (self.tip(next, states[*tip].slot), self.state(*tip));
                quote!(#slot = #tip;)
            }
            Entering::Recall { parent, kind, otherwise } => {
                let Some(history) = self.history_of(*parent) else {
                    return self.follow(otherwise, next);
                };
                let recall = if *kind == HistoryKind::Shallow {
                    let method = format_ident!("fsm_shallow_history_{parent}");
                    quote!(#next = #this.#method(#next);)
                } else if self.has_regions() {
                    let (slots, saved) = self.slots_and_copy(history);
                    quote!(#next.0[#slots].copy_from_slice(&#this.fsm_history[#saved]);)
                } else {
                    let saved = number(history.offset);
                    quote!(#next = #this.fsm_history[#saved];)
                };
                if history.is_preset {
                    return recall;
                }
                let probe = number(history.offset + usize::from(states[*parent].is_parallel));
                let otherwise = self.follow(otherwise, next);
                quote!(if fsm_rt::is_set(#this.fsm_history[#probe]) { #recall } else { #otherwise })
            }
        });
        statements.collect()
    }

    fn history_of(&self, parent: StateId) -> Option<&'a History> {
        let histories = &self.machine.histories;
        histories.get(histories.binary_search_by_key(&parent, |it| it.parent).ok()?)
    }

    fn slots_and_copy(&self, history: &History) -> (TokenStream, TokenStream) {
        let parent = &self.machine.states[history.parent];
        let from = |first: usize| range(first..first + parent.width);
        (from(parent.slot), from(history.offset))
    }

    /// The statement by which leaving `parent` sets its history, if it has one.
    pub(super) fn record_history(&self, parent: StateId) -> Option<TokenStream> {
        let (this, history) = (&self.receiver, self.history_of(parent)?);
        let ((slots, saved), first) = (self.slots_and_copy(history), number(history.offset));
        Some(match self.has_regions() {
            true => quote!(#this.fsm_history[#saved].copy_from_slice(&#this.fsm_state.0[#slots]);),
            false => quote!(#this.fsm_history[#first] = state;),
        })
    }

    /// The field of histories, as `own_fields` lists it. One that is unset holds the first state.
    pub(super) fn history_field(&self) -> Option<[TokenStream; 3]> {
        let (states, ty) = (&self.machine.states, &self.state_type);
        let slots = self.machine.histories.iter().flat_map(|history| {
            let first = if history.is_preset { states.initial_leaf(history.parent) } else { 0 };
            std::iter::repeat_n(self.state(first), states[history.parent].width)
        });
        let slots: Vec<_> = slots.collect();
        let count = number(slots.len());
        (!slots.is_empty())
            .then(|| [quote!(fsm_history), quote!([#ty; #count]), quote!([#(#slots),*])])
    }

    /// For each shallow history, a method that enters the child which was last active.
    pub(super) fn shallow_histories(&self) -> TokenStream {
        let (this, states) = (&self.receiver, &self.machine.states);
        let (active, next) = (self.active_type(&quote!(fsm_rt)), quote!(next));
        let methods = self.machine.histories.iter().filter(|it| it.is_shallow).map(|history| {
            let (parent, saved) = (history.parent, number(history.offset));
            let enter = |child| self.follow(&states.by_default(child), &next);
            let children = states.children(Some(parent));
            let body = if states[parent].is_parallel {
                let (own, regions) =
                    (self.follow(&[Entering::Tip(parent)], &next), children.map(enter));
                quote!(#own #(#regions)*)
            } else {
                let arms =
                    children.filter_map(|it| Some((it, self.any_of(states.tips(it))?, enter(it))));
                let arms = self.match_state(&arms.collect::<Vec<_>>(), None);
                quote!(let state = #this.fsm_history[#saved]; #arms)
            };
            let name = format_ident!("fsm_shallow_history_{parent}");
            quote!(#[inline] fn #name(&#this, mut next: #active) -> #active { #body next })
        });
        methods.collect()
    }

    /// The statements that give the timers of each `Resume` in `target` the time that they had left.
    pub(super) fn resume_timers(&self, target: Target<'a>) -> Option<TokenStream> {
        self.machine.timers.iter().find_map(|timer| timer.paused)?;
        let goals = self.machine.states.goals(target).into_iter();
        let statements = goals.filter(|it| it.history == Some(HistoryKind::Resume)).map(|goal| {
            let (this, parent, cx) = (&self.receiver, self.state(goal.state), self.cx());
            quote!(#this.fsm_resume(#parent, #cx);)
        });
        Some(statements.collect()).filter(|it: &TokenStream| !it.is_empty())
    }

    pub(super) fn resume_method(&self) -> Option<TokenStream> {
        let statements = self.machine.timers.iter().filter_map(|timer| {
            let (state, [slot, paused]) =
                (self.state(timer.state?), [timer.slot, timer.paused?].map(number));
            Some(quote! {
                if #state.is_in(parent) && self.fsm_state.is_in(#state) {
                    self.fsm_clocks[#slot].resume(self.fsm_paused[#paused], cx.now());
                }
            })
        });
        let (body, state): (TokenStream, _) = (statements.collect(), &self.state_type);
        let (context, lifetimes) = (self.types.context(), angled(&self.types.lifetimes(false)));
        (!body.is_empty()).then(
            || quote!(fn fsm_resume #lifetimes(&mut self, parent: #state, cx: &#context) { #body }),
        )
    }
}
