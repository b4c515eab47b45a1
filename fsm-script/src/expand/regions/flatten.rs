//! Copies of the dispatch, in each of which the optimiser knows the item and the tips that have a
//! say in it, and so chooses the whole step when compiling.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use quote::quote;

use crate::expand::machine::MachineExpander;
use crate::expand::number;
use crate::model::{ItemId, StateId};

/// This bounds the code, whatever the product of the regions.
const MOST_COPIES: usize = 96;
/// The optimiser would jump through a table for more cases than this, which costs more than
/// comparisons do when the next item is hard to guess.
const MOST_COMPARED: usize = 3;

/// The tip in each slot, where a copy knows it.
type Known = [Option<StateId>];
/// Code, and how many copies it holds.
type Copies = (TokenStream, usize);

struct Narrower<'a> {
    expander: &'a MachineExpander<'a>,
    /// All that each slot can hold while it is in use.
    tips: Vec<Vec<StateId>>,
    /// For each item that has rules, their sources.
    sources: BTreeMap<ItemId, Vec<Option<StateId>>>,
}

impl MachineExpander<'_> {
    /// The items of `Definition` that make the copies.
    pub(in crate::expand) fn narrowed(&self) -> Option<TokenStream> {
        let states = &self.machine.states;
        (self.has_regions() && !self.is_large).then_some(())?;
        let (mut tips, mut sources) =
            (vec![Vec::new(); states.slots], BTreeMap::<_, Vec<_>>::new());
        for (id, state) in states.iter().filter(|&(id, _)| states.is_tip(id)) {
            tips[state.slot].push(id);
        }
        for branch in self.machine.branches.iter().filter(|it| it.answer().is_none()) {
            for item in
                branch.inputs().iter().flat_map(|it| it.accepted(&self.types.protocol.items))
            {
                sources.entry(item).or_default().push(branch.source);
            }
        }
        sources.first_key_value()?;
        let narrower = Narrower { expander: self, tips, sources };
        let body = narrower.states_first().unwrap_or_else(|| narrower.item_first());
        let active = self.active_type(&quote!(fsm_rt));
        Some(quote! {
            const IS_FLATTENED: bool = !::core::cfg!(debug_assertions);
            #[inline(always)]
            fn narrowed<FsmResult>(
                &mut self,
                kind: usize,
                then: impl ::core::ops::FnOnce(&mut Self, #active, fsm_rt::Option<usize>) -> FsmResult,
            ) -> FsmResult {
                #body
            }
        })
    }
}

impl Narrower<'_> {
    /// Asks for every tip, if there is room for that. The processor then sees each change of state,
    /// and so guesses those branches right.
    fn states_first(&self) -> Option<TokenStream> {
        let states = &self.expander.machine.states;
        let by_item = |known: &Known| {
            let is_active =
                |source| known.iter().flatten().any(|&tip| states.contains(source, tip));
            let items = self
                .sources
                .iter()
                .filter(|(_, all)| all.iter().any(|it| it.is_none_or(is_active)));
            let arms = Vec::from_iter(items.map(|(&item, _)| (item, self.copy(known, some(item)))));
            (match_kind(&arms, &self.copy(known, quote!(fsm_rt::None))), arms.len() + 1)
        };
        Some(
            self.narrow(
                &Vec::from_iter(0..self.tips.len()),
                &self.unknown(),
                MOST_COPIES,
                &by_item,
            )?
            .0,
        )
    }

    /// Asks, for each item, for the tips that have rules for it, and for those around them. The
    /// items for which there is no room share a copy that knows nothing.
    fn item_first(&self) -> TokenStream {
        let states = &self.expander.machine.states;
        let plans = self.sources.iter().take(MOST_COPIES).filter_map(|(&item, sources)| {
            let around = sources.iter().flatten().flat_map(|&source| states.path(source));
            let slots = BTreeSet::from_iter(around.map(|it| states[it].slot).chain([0]));
            let copy = |known: &Known| (self.copy(known, some(item)), 1);
            Some((item, self.narrow(&Vec::from_iter(slots), &self.unknown(), MOST_COPIES, &copy)?))
        });
        let (mut plans, mut room) = (Vec::from_iter(plans), MOST_COPIES);
        plans.sort_by_key(|(_, (_, count))| *count);
        plans.retain(|(_, (_, count))| room.checked_sub(*count).map(|rest| room = rest).is_some());
        plans.sort_by_key(|(item, _)| *item);
        let arms = Vec::from_iter(plans.into_iter().map(|(item, (code, _))| (item, code)));
        match_kind(&arms, &self.copy(&self.unknown(), quote!(fsm_rt::Some(kind))))
    }

    fn unknown(&self) -> Vec<Option<StateId>> {
        vec![None; self.tips.len()]
    }

    fn copy(&self, known: &Known, kind: TokenStream) -> TokenStream {
        let tips = known.iter().enumerate().map(|(slot, tip)| match tip {
            Some(tip) => self.expander.state(*tip),
            None => self.tip_in(slot),
        });
        quote!(then(self, fsm_rt::Regions([#(#tips),*]), #kind))
    }

    fn tip_in(&self, slot: usize) -> TokenStream {
        self.expander.tip(&quote!(self.fsm_state), slot)
    }

    /// Asks for the tip in each of the `slots` in turn and goes on as `finish` says, unless that
    /// takes more copies than there is `room` for.
    fn narrow(
        &self,
        slots: &[usize],
        known: &Known,
        room: usize,
        finish: &dyn Fn(&Known) -> Copies,
    ) -> Option<Copies> {
        let Some((&slot, later)) = slots.split_first() else {
            return Some(finish(known)).filter(|(_, count)| *count <= room);
        };
        let (tips, mut known) = (self.possible(slot, known), known.to_vec());
        let (mut arms, mut count) = (Vec::new(), 0);
        for &tip in &tips {
            known[slot] = Some(tip);
            let (arm, copies) = self.narrow(later, &known, room - count, finish)?;
            arms.push(arm);
            count += copies;
        }
        let (last, asked) = (arms.pop()?, self.tip_in(slot));
        if arms.is_empty() {
            return Some((last, count));
        }
        let patterns = tips.iter().map(|&tip| self.expander.state(tip));
        Some((quote!(match #asked { #(#patterns => #arms,)* _ => #last, }), count))
    }

    /// What `slot` can hold beside the `known` tips.
    fn possible(&self, slot: usize, known: &Known) -> Vec<StateId> {
        let states = &self.expander.machine.states;
        // For each parallel state around a tip, whether it is active, if that is known.
        let around = |tip| {
            let parallel = states.path(tip).skip(1).filter(|&it| states[it].is_parallel);
            parallel.map(|it| known[states[it].slot].map(|tip| tip == it))
        };
        let mut tips = self.tips[slot].clone();
        tips.retain(|&tip| around(tip).all(|it| it != Some(false)));
        let is_used = tips.iter().any(|&tip| around(tip).all(|it| it == Some(true)));
        // A slot that is not in use holds the first state.
        tips.extend((!is_used).then_some(0));
        tips
    }
}

fn some(item: ItemId) -> TokenStream {
    let kind = number(item);
    quote!(fsm_rt::Some(#kind))
}

fn match_kind(arms: &[(ItemId, TokenStream)], otherwise: &TokenStream) -> TokenStream {
    let of = |arms: &[(ItemId, TokenStream)]| {
        let (items, arms) = (arms.iter().map(|it| number(it.0)), arms.iter().map(|it| &it.1));
        quote!(match kind { #(#items => #arms,)* _ => #otherwise, })
    };
    if arms.len() <= MOST_COMPARED || arms.len() > 2 * MOST_COMPARED {
        return of(arms);
    }
    let (lower, upper) = arms.split_at(arms.len().div_ceil(2));
    let (bound, lower, upper) = (number(upper[0].0), of(lower), of(upper));
    quote!(if kind < #bound { #lower } else { #upper })
}
