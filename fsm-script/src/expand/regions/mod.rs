//! What differs in a script with regions: its machines hold a tip in each of several slots.
//!
//! The code that chooses rules and runs hooks is the same as without regions, once for each slot.

mod fire;
mod flatten;
mod sharing;

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::machine::MachineExpander;
use super::matching::match_number;
use super::number;
use crate::model::{Branch, StateId};

impl<'a> MachineExpander<'a> {
    pub(super) fn has_regions(&self) -> bool {
        self.machine.states.has_regions()
    }

    /// The slot in which the rules of `source` are chosen. Teleports have the first.
    pub(super) fn slot_of(&self, source: Option<StateId>) -> usize {
        source.map_or(0, |state| self.machine.states[state].slot)
    }

    /// The type of `fsm_state`. `rt` is the path of the runtime's private module.
    pub(super) fn active_type(&self, rt: &TokenStream) -> TokenStream {
        let (state, slots) = (&self.state_type, number(self.machine.states.slots));
        if self.has_regions() { quote!(#rt::Regions<#state, #slots>) } else { quote!(#state) }
    }

    /// All active states, in code that has a tip as `state`.
    pub(super) fn active(&self) -> TokenStream {
        let this = &self.receiver;
        if self.has_regions() { quote!(#this.fsm_state) } else { quote!(state) }
    }

    /// The tip in `slot`, of these `active` states.
    pub(super) fn tip(&self, active: &TokenStream, slot: usize) -> TokenStream {
        let slot = number(slot);
        if self.has_regions() { quote!(#active[#slot]) } else { active.clone() }
    }

    /// The parameter of a function that is about one tip, `state`.
    pub(super) fn tip_parameter(&self) -> TokenStream {
        let state = &self.state_type;
        match self.has_regions() {
            true => quote!((slot, state): (usize, #state)),
            false => quote!(state: #state),
        }
    }

    /// In such a function, the statements for the slot of its tip.
    pub(super) fn in_own_slot(&self, write: impl Fn(usize) -> TokenStream) -> TokenStream {
        if !self.has_regions() {
            return write(0);
        }
        let bodies = (0..self.machine.states.slots).map(|slot| (number(slot), write(slot)));
        let (slots, bodies): (Vec<_>, Vec<_>) = bodies.filter(|it| !it.1.is_empty()).unzip();
        if slots.is_empty() {
            quote!()
        } else {
            quote!(match slot { #(#slots => { #bodies })* _ => {} })
        }
    }

    /// The statements for every slot in turn, each with its tip as `state`.
    pub(super) fn in_each_slot(&self, write: impl Fn(usize) -> TokenStream) -> TokenStream {
        let this = &self.receiver;
        let each = (0..self.machine.states.slots).filter_map(|slot| {
            let (tip, body) = (self.tip(&quote!(#this.fsm_state), slot), write(slot));
            (!body.is_empty() || !self.has_regions()).then(|| quote!(let state = #tip; #body))
        });
        each.collect()
    }

    /// The test that one of these `tips` is among the `active` states, unless there are none.
    pub(super) fn is_any_of(
        &self,
        active: &TokenStream,
        tips: impl Iterator<Item = StateId>,
    ) -> Option<TokenStream> {
        let mut by_slot: BTreeMap<_, Vec<_>> = BTreeMap::new();
        tips.for_each(|tip| by_slot.entry(self.slot_of(Some(tip))).or_default().push(tip));
        by_slot.first_key_value()?;
        let tests = by_slot.into_iter().map(|(slot, tips)| {
            let (tip, tips) = (self.tip(active, slot), self.any_of(tips.into_iter()));
            quote!(::core::matches!(#tip, #tips))
        });
        Some(quote!(#(#tests)||*))
    }

    /// The table of `State` that places each state.
    pub(super) fn nodes(&self) -> Option<TokenStream> {
        let nodes = self.machine.states.iter().map(|(_, state)| {
            let [slot, width, end] = [state.slot, state.width, state.end].map(number);
            quote!(fsm_rt::Node { slot: #slot, width: #width, end: #end })
        });
        self.has_regions().then(|| quote!(const NODES: &'static [fsm_rt::Node] = &[#(#nodes),*];))
    }

    /// For an internal rule with input and with sources in several regions, what tells it from other
    /// rules. One with a target conflicts with itself anyway.
    fn twin(&self, branch: &Branch<'_>) -> Option<usize> {
        let (rule, states) = (&branch.rule, &self.machine.states);
        let source =
            branch.source.filter(|_| rule.target.is_none() && !branch.inputs().is_empty())?;
        let mut sources = rule.syntax.sources.iter().filter_map(|name| states.get(&name.text));
        sources.any(|other| states.are_concurrent(source, other)).then_some(rule.syntax.place.start)
    }

    /// Whether two rules that are picked for one item can leave the same state, or be the same.
    pub(super) fn has_conflicts(&self) -> bool {
        let (machine, states) = (self.machine, &self.machine.states);
        let is_wide = |it: Option<StateId>| it.is_none_or(|state| states[state].width > 1);
        let mut domains = machine.branches.iter().filter_map(|it| Some((it, it.rule.target?)));
        self.has_regions()
            && (machine.branches.iter().any(|it| self.twin(it).is_some())
                || domains.any(|(branch, target)| {
                    let domain = machine.route(branch, target).domain();
                    is_wide(branch.source) || self.slot_of(domain) != self.slot_of(branch.source)
                }))
    }

    /// A `match` on `branch`, with an arm for each to which `write` gives a value of type `ty`.
    pub(super) fn match_branch(
        &self,
        (otherwise, ty): (TokenStream, TokenStream),
        write: impl Fn(&'a Branch<'a>) -> Option<TokenStream>,
    ) -> Option<TokenStream> {
        let branches = self.machine.branches.iter().enumerate();
        let values = branches.filter_map(|(index, branch)| Some((index, write(branch)?)));
        let values: Vec<_> =
            values.map(|(index, value)| (index, value.to_string(), value)).collect();
        let arms = values.chunk_by(|first, second| first.1 == second.1).map(|run| {
            let patterns = run.iter().map(|(index, ..)| self.branch(*index));
            let (first, _, value) = &run[0];
            (*first, quote!(#(#patterns)|* => #value,))
        });
        let arms: Vec<_> = arms.collect();
        (!arms.is_empty()).then(|| match_number(&quote!(branch), &arms, &otherwise, &ty))
    }

    /// The items of `Definition` by which the runtime makes one step of several rules.
    pub(super) fn step_facts(&self) -> Option<TokenStream> {
        let state = &self.state_type;
        let option = |ty: TokenStream| (quote!(fsm_rt::None), quote!(fsm_rt::Option<#ty>));
        self.has_regions().then_some(())?;
        let source = self.match_branch(option(quote!(usize)), |branch| {
            let source = self.state(branch.source?);
            Some(quote!(fsm_rt::Some(#source as usize)))
        });
        let domain = self.match_branch(option(quote!(fsm_rt::Domain)), |branch| {
            let domain = self.by_domain(branch, branch.rule.target?, |it| self.domain(it));
            Some(quote!(fsm_rt::Some(#domain)))
        });
        let heir = self.match_branch(option(quote!(#state)), |branch| {
            let heir = self.state(
                branch.rule.target.filter(|_| self.makes_calls || self.has_children())?.state,
            );
            Some(quote!(fsm_rt::Some(#heir)))
        });
        let twin = self.match_branch(option(quote!(usize)), |branch| {
            self.twin(branch).map(number).map(|rule| quote!(fsm_rt::Some(#rule)))
        });
        let [source, domain, heir, twin] = [source, domain, heir, twin].map(Option::into_iter);
        let (inline, active) = (self.inline(), self.active_type(&quote!(fsm_rt)));
        Some(quote! {
            #(fn source(branch: usize) -> fsm_rt::Option<usize> { #source })*
            #(
                #inline
                fn domain(branch: usize, state: #active) -> fsm_rt::Option<fsm_rt::Domain> { #domain }
            )*
            #(fn twin(branch: usize) -> fsm_rt::Option<usize> { #twin })*
            #(fn heir(branch: usize) -> fsm_rt::Option<#state> { #heir })*
        })
    }

    fn domain(&self, domain: Option<StateId>) -> TokenStream {
        let states = &self.machine.states;
        let (slots, kept) = domain.map(|it| &states[it]).map_or((0..states.slots, 0), |it| {
            (it.slot + usize::from(it.is_parallel)..it.slot + it.width, it.depth + 1)
        });
        let (inside, slots, kept) = (range(states.inside(domain)), range(slots), number(kept));
        quote!(fsm_rt::Domain { states: #inside, slots: #slots, kept_levels: #kept })
    }
}

pub(super) fn range(range: std::ops::Range<usize>) -> TokenStream {
    let [start, end] = [range.start, range.end].map(number);
    quote!(#start..#end)
}
