//! Reading past the saved values of the variables under `Removed:`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::serde::Serde;
use super::snapshot::{bounded, bounds_text};
use super::types::{Type, Types};
use crate::model::field_ident;
use crate::syntax::tree::Field;

impl Types<'_> {
    /// Fields for a struct that derives `Deserialize`, which take those values and keep nothing.
    pub fn removed_fields(&self, removed: &[&Field]) -> TokenStream {
        let fields = removed.iter().enumerate().map(|(index, field)| {
            let (name, options) =
                (format_ident!("_removed_{index}"), self.variable_options(field.attributes));
            let rename = self.rename(LOADS, &field.name.text, field.attributes);
            let ty = field.ty.map(|ty| self.source.stream(ty)).into_iter();
            quote!(#[serde(default)] #rename #options #name: fsm_rt::snapshot::Removed #(<#ty>)*,)
        });
        fields.collect()
    }

    /// `Deserialize` for the struct of shared variables, if some are removed and so a derive on it
    /// will not do.
    pub fn load_shared(&self, ty: &Type) -> Option<TokenStream> {
        let (protocol, serde) = (self.protocol, self.serde_crate());
        if protocol.removed_shared.is_empty() || !self.common_serde().loads {
            return None;
        }
        let names: Vec<_> =
            protocol.shared.iter().map(|it| field_ident(self.source, &it.name, true)).collect();
        let fields = protocol.shared.iter().zip(&names).map(|(variable, name)| {
            let options = self.variable_options(variable.attributes);
            let ty = self.source.stream(variable.ty);
            quote!(#options #name: #ty,)
        });
        let removed = self.removed_fields(&protocol.removed_shared);
        let unused = (0..protocol.removed_shared.len()).map(|it| format_ident!("_removed_{it}"));
        let mirror = Type {
            ident: format_ident!("FsmShared"),
            generics: ty.generics.clone(),
            borrows: false,
        };
        let shared = &ty.ident;
        let default = mirror.implement(
            &quote!(fsm_rt::Default for),
            &quote! {
                fn default() -> Self {
                    let #shared { #(#names),* } = <#ty as fsm_rt::Default>::default();
                    Self { #(#names,)* #(#unused: fsm_rt::Default::default(),)* }
                }
            },
        );
        let (derive, bound) =
            (self.derive_serde(LOADS), bounds_text(ty, &format!("{serde}::de::DeserializeOwned")));
        let mut generics = bounded(ty, &quote!(#serde::de::DeserializeOwned)).generics;
        generics.params.insert(0, syn::parse_quote!('fsm));
        let (parameters, _, bounds) = generics.split_for_impl();
        let (own, own_bounds) = (&ty.generics, &ty.generics.where_clause);
        Some(quote! {
            #derive
            #[serde(default, bound = #bound)]
            struct FsmShared #own #own_bounds { #(#fields)* #removed }
            #default
            impl #parameters #serde::Deserialize<'fsm> for #ty #bounds {
                fn deserialize<FsmFrom: #serde::Deserializer<'fsm>>(
                    from: FsmFrom,
                ) -> fsm_rt::Result<Self, FsmFrom::Error> {
                    <#mirror as #serde::Deserialize>::deserialize(from)
                        .map(|FsmShared { #(#names,)* .. }| Self { #(#names),* })
                }
            }
        })
    }
}

const LOADS: Serde = Serde { saves: false, loads: true };
