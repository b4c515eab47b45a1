//! What the runtime is told about parked input, so that it offers that again only when it must.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::machine::MachineExpander;
use super::{note, number};
use crate::model::{Kinds, SHARED_BIT, StateId};

impl MachineExpander<'_> {
    /// An expression for one of the masks of `state`, unless that is empty in every state.
    pub(super) fn parked_kinds(&self, mask: fn(&Kinds) -> u64) -> Option<TokenStream> {
        let slots = 0..self.machine.states.slots;
        let masks: Vec<_> = slots.filter_map(|slot| self.parked_in_slot(slot, mask)).collect();
        (!masks.is_empty()).then(|| quote!(#(#masks)|*))
    }

    fn parked_in_slot(&self, slot: usize, mask: fn(&Kinds) -> u64) -> Option<TokenStream> {
        let kinds =
            self.machine.parking.kinds.iter().filter(|it| self.slot_of(Some(*it.0)) == slot);
        let mut leaves_by_mask: BTreeMap<u64, Vec<StateId>> = BTreeMap::new();
        for (&leaf, kinds) in kinds.filter(|it| mask(it.1) != 0) {
            leaves_by_mask.entry(mask(kinds)).or_default().push(leaf);
        }
        leaves_by_mask.first_key_value()?;
        let otherwise = self.wildcard(leaves_by_mask.values().map(Vec::len).sum(), &quote!(0));
        let arms = leaves_by_mask.into_iter().map(|(mask, leaves)| {
            let items = self.types.protocol.items.iter().take(SHARED_BIT + 1);
            let parked = items.filter(|(kind, _)| mask >> kind & 1 == 1).map(|(kind, item)| {
                (number(kind), if kind == SHARED_BIT { "others" } else { &*item.name.text })
            });
            let (kinds, names): (Vec<_>, Vec<_>) = parked.unzip();
            let (names, leaves) = (note(&names.join(", ")), self.any_of(leaves.into_iter()));
            quote!(#names #leaves => #(1 << #kinds)|*,)
        });
        let tip = self.tip(&quote!(state), slot);
        Some(quote!(match #tip { #(#arms)* #otherwise }))
    }

    pub(super) fn releasing(&self) -> Option<TokenStream> {
        let releasing = &self.machine.parking.releasing;
        let branches = releasing.iter().map(|&index| self.branch(index));
        (!releasing.is_empty()).then(|| {
            quote! {
                #[inline]
                fn may_release(branch: usize) -> bool {
                    ::core::matches!(branch, #(#branches)|*)
                }
            }
        })
    }
}
