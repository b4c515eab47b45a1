//! The enum of states, and the enum of their data.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::code_span;
use super::layout::fnv;
use super::machine::MachineExpander;
use super::types::{PLAIN_TRAITS, Type, fallback_debug};
use crate::source::Place;

impl MachineExpander<'_> {
    pub(super) fn state_types(&self) -> TokenStream {
        let (types, states) = (self.types, &self.machine.states);
        let (ty, visibility) = (&self.state_type, &types.visibility);
        let of_policy: HashSet<_> = self.machine.policy.iter().map(|it| &it.name).collect();
        let digest = fnv(self.machine.policy_steps);
        let variants = states.iter().map(|(_, state)| {
            let docs = types.documented(state.attributes, || {
                format!("The state {}.", code_span(&state.name.text))
            });
            let variant = &state.variant;
            let name = &state.name.text;
            // A policy's states are only numbered, so a saved one must not pass for another's.
            let rename = if of_policy.contains(name) {
                let saved = format!("{name}-of-policy-{digest:08x}");
                self.serde().attribute(&quote!(rename = #saved, alias = #name))
            } else {
                types.rename(self.serde(), name, state.attributes)
            };
            quote!(#docs #rename #variant)
        });
        let docs = format!(" The states of [`{0}`](struct@{0}).", self.machine.name);
        let (derive, data) = (types.derive(PLAIN_TRAITS, &[]), self.data_enum());
        let derive_serde = types.derive_serde(self.serde());
        quote! {
            #[doc = #docs]
            #derive
            #derive_serde
            #visibility enum #ty {
                #(#variants,)*
            }
            #data
        }
    }

    fn data_enum(&self) -> Option<TokenStream> {
        let (types, ty) = (self.types, self.data_type.as_ref()?);
        let variants = self.machine.states.iter().filter_map(|(_, state)| {
            let (variant, fields) = (&state.variant, types.variant_fields(ty, state.fields)?);
            let docs = format!(" The data of {}.", code_span(&state.name.text));
            let rename = types.rename(self.serde(), &state.name.text, state.attributes);
            let aliases = types.serde_attributes(state.attributes);
            Some(quote!(#[doc = #docs] #rename #aliases #variant #fields))
        });
        let docs = format!(" What the states of [`{0}`](struct@{0}) hold.", self.machine.name);
        let (derive, visibility) = (types.derive(&[], &self.data_derives(ty).0), &types.visibility);
        let (ident, generics, bounds) = (&ty.ident, &ty.generics, &ty.generics.where_clause);
        let derive_serde = types.derive_serde(self.serde());
        Some(quote! {
            #[doc = #docs]
            #derive
            #derive_serde
            #visibility enum #ident #generics #bounds {
                #(#variants,)*
            }
        })
    }

    fn data_derives(&self, ty: &Type) -> (Vec<Place>, Option<TokenStream>) {
        let holders = self.machine.states.iter().filter(|(_, it)| !it.fields.is_empty());
        let shown = holders.map(|(_, it)| self.types.shown_variant(&it.variant, it.fields));
        self.types.keep_secrets(ty, &self.machine.derives, || shown.collect())
    }

    fn data_debug(&self) -> Option<TokenStream> {
        let ty = self.data_type.as_ref()?;
        let holders = self.machine.states.iter().filter(|(_, it)| !it.fields.is_empty());
        let arms = holders.map(|(_, state)| {
            let (variant, name) = (&state.variant, &state.name.text);
            quote!(Self::#variant { .. } => #name)
        });
        (!self.types.derives(&self.machine.derives, "Debug"))
            .then(|| fallback_debug(ty, &quote!(f.pad(match self { #(#arms,)* }))))
            .or_else(|| self.data_derives(ty).1)
    }

    pub(super) fn state_impls(&self) -> TokenStream {
        let (ty, states, visibility) =
            (&self.state_type, &self.machine.states, &self.types.visibility);
        let all = states.iter().map(|(_, state)| &state.variant);
        let parents = states.iter().filter(|&(id, _)| !states.is_leaf(id)).map(|(_, state)| {
            let (variant, last) = (&state.variant, &states[state.end - 1].variant);
            quote!(Self::#variant => fsm_rt::is_among(self, Self::#variant, Self::#last))
        });
        let is_in = if self.is_nested {
            quote!(match other { #(#parents,)* _ => self == other })
        } else {
            quote!(self == other)
        };
        let (data_debug, nodes) = (self.data_debug(), self.nodes());
        let active = self.active_type(&quote!(fsm_rt));
        let (script, index) = (
            &self.machine.written.text,
            if states.len() == 0 { quote!(match self {}) } else { quote!(self as usize) },
        );
        quote! {
            impl #ty {
                /// Every state, each parent before its children.
                #visibility const ALL: &'static [Self] = &[#(Self::#all),*];

                /// Its name, as the script writes it.
                #visibility fn name(self) -> &'static str {
                    FSM_SCRIPT.states[#index]
                }

                /// Whether this state is `other`, or is nested in it.
                #[inline]
                #visibility fn is_in(self, other: Self) -> bool {
                    #is_in
                }
            }

            #[doc(hidden)]
            impl fsm_rt::State for #ty {
                type Active = #active;
                const ALL: &'static [Self] = Self::ALL;
                #nodes

                #[inline]
                fn index(self) -> usize {
                    #index
                }
            }

            impl ::core::fmt::Display for #ty {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.pad(self.name())
                }
            }

            fsm_rt::format_for_defmt!(#ty);

            impl ::core::str::FromStr for #ty {
                type Err = fsm_rt::UnknownState;

                fn from_str(name: &str) -> fsm_rt::Result<Self, fsm_rt::UnknownState> {
                    fsm_rt::parse_state(#script, FSM_SCRIPT.states, name)
                }
            }

            #data_debug
        }
    }
}
