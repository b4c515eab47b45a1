//! The children in a parent's snapshot, under the names of their scripts.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::children::Nest;
use super::machine::MachineExpander;
use super::number;
use super::types::angled;

impl MachineExpander<'_> {
    /// A struct with a field for each brood, of the type that `wrap` makes of its script's.
    fn saved_children(
        &self,
        name: &TokenStream,
        derive: Option<TokenStream>,
    ) -> (TokenStream, Vec<proc_macro2::Ident>) {
        let (mut names, mut types, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        for nest in self.nests() {
            let (field, ty) = (
                format_ident!("script_{}", nest.brood.script),
                format_ident!("T{}", nest.brood.script),
            );
            let (written, aliases) =
                (&nest.child.written.text, self.types.aliases(nest.child.attributes));
            fields.push(quote! {
                #[serde(rename = #written, #(alias = #aliases,)* default = "fsm_rt::Option::default")]
                #[serde(skip_serializing_if = "fsm_rt::Option::is_none")]
                #field: fsm_rt::Option<#ty>
            });
            names.push(field);
            types.push(quote!(#ty));
        }
        let types = angled(&types);
        (
            quote!(#derive #[serde(rename = "Broods", deny_unknown_fields)] struct #name #types { #(#fields),* }),
            names,
        )
    }

    /// The struct in which they are saved, and the call that adds it to a `Saved`.
    pub(super) fn save_children(
        &self,
        derive: Option<TokenStream>,
    ) -> Option<(TokenStream, TokenStream)> {
        let ((declaration, names), fields) = (
            self.saved_children(&quote!(FsmSavedChildren), derive),
            self.nests().map(|it| it.field),
        );
        let value = quote!(FsmSavedChildren { #(#names: fsm_rt::snapshot::save_brood::<Self, _>(&self.#fields)),* });
        self.has_children().then(|| (declaration, quote!(.with_children(#value))))
    }

    /// The struct from which they are read, its type, and the statements that give `machine` its `children`.
    pub(super) fn load_children(&self, derive: Option<TokenStream>) -> Option<[TokenStream; 3]> {
        let (declaration, names) = self.saved_children(&quote!(FsmLoadedChildren), derive);
        let types = self.nests().map(
            |Nest { ty, .. }| quote!(fsm_rt::snapshot::SavedBrood<fsm_rt::snapshot::Nested<#ty>>),
        );
        let serde = self.types.serde_crate();
        let each = self.nests().zip(&names).map(|(Nest { brood, child, field, .. }, name)| {
            let owners = brood.owners.iter().copied().map(number);
            let waiting = self.machine.leaves_that_need(brood, child.written).into_iter();
            let (leaves, awaited): (Vec<_>, Vec<_>) = waiting.map(|(leaf, owner)| (number(leaf), number(owner))).unzip();
            quote! {
                let saved = children.as_mut().and_then(|children| children.#name.take());
                machine.#field = fsm_rt::snapshot::restore_brood(&machine, &[#(#owners),*], saved)
                    .and_then(|brood| fsm_rt::snapshot::check_awaited(&machine, &[#((#leaves, #awaited)),*], brood))
                    .map_err(#serde::de::Error::custom)?;
            }
        });
        let statements = quote!(let mut children = children; #(#each)*);
        self.has_children()
            .then(|| [declaration, quote!(FsmLoadedChildren<#(#types),*>), statements])
    }
}
