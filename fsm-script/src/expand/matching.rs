//! `match`es with thousands of arms, in parts.
//!
//! rustc's borrow checker and LLVM take more than linear time over one function. So a long `match`
//! becomes a short one over ranges, each of which calls a closure with a share of the arms.

use proc_macro2::TokenStream;
use quote::quote;

use super::machine::MachineExpander;
use super::number;
use crate::model::StateId;

const ARMS_IN_A_PART: usize = 64;

/// An arm, with the least value of the position that it covers. Arms come in ascending order.
type Arm = (usize, TokenStream);

/// `None` if the arms fit in one `match`. `part` makes the body of a closure from its arms.
fn in_parts(
    position: &TokenStream,
    arms: &[Arm],
    part: impl Fn(TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    if arms.len() <= 2 * ARMS_IN_A_PART {
        return None;
    }
    // Each closure has a cost that grows with the whole function, so their number must lag too.
    let parts: Vec<_> = arms.chunks(ARMS_IN_A_PART.max(3 * arms.len().isqrt())).collect();
    let parts = parts.iter().enumerate().map(|(index, arms)| {
        let start = number(if index == 0 { 0 } else { arms[0].0 });
        let (end, body) = (parts.get(index + 1).map(|next| number(next[0].0)), part(joined(arms)));
        quote!(#start..#end => (|| #body)(),)
    });
    Some(quote!(match #position { #(#parts)* }))
}

fn joined(arms: &[Arm]) -> TokenStream {
    arms.iter().map(|(_, arm)| arm.clone()).collect()
}

/// An expression of type `ty` that matches on the number `position`.
pub(super) fn match_number(
    position: &TokenStream,
    arms: &[Arm],
    otherwise: &TokenStream,
    ty: &TokenStream,
) -> TokenStream {
    let whole = |arms: TokenStream| quote!(match #position { #arms _ => #otherwise, });
    let part = |arms| {
        let body = whole(arms);
        quote!(-> #ty { #body })
    };
    in_parts(position, arms, part).unwrap_or_else(|| whole(joined(arms)))
}

/// A state, a pattern for leaves in it, and the statements for those.
pub(super) type StateArm = (StateId, TokenStream, TokenStream);

impl MachineExpander<'_> {
    /// The last arm of a `match` that names this many states, unless those are all.
    pub(super) fn wildcard(&self, named: usize, value: &TokenStream) -> Option<TokenStream> {
        (named == 0 || named < self.machine.states.len()).then(|| quote!(_ => #value))
    }

    /// Statements that match on `state`. If an arm can `return`, none returns `nothing`.
    pub(super) fn match_state(
        &self,
        arms: &[StateArm],
        nothing: Option<&TokenStream>,
    ) -> TokenStream {
        // Only in a flat machine can the arms name every state, and there each names one.
        let otherwise = self.wildcard(arms.len(), &quote!({}));
        if let ([(_, leaves, body)], Some(_)) = (arms, &otherwise) {
            return quote!(if let #leaves = state { #body });
        }
        let arms: Vec<_> = arms
            .iter()
            .map(|(state, leaves, body)| (*state, quote!(#leaves => { #body })))
            .collect();
        let part = |arms| quote!({ match state { #arms _ => {} } #nothing });
        match (in_parts(&quote!(state as usize), &arms, part), nothing) {
            (None, _) => {
                let arms = joined(&arms);
                quote!(match state { #arms #otherwise })
            }
            (Some(parts), None) => parts,
            (Some(parts), Some(nothing)) => quote! {
                let found = #parts;
                if found != #nothing { return found; }
            },
        }
    }
}
