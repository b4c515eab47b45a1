//! The enums of events, messages and outputs.

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::code_span;
use super::types::{PLAIN_TRAITS, Types, fallback_debug};
use super::{Parts, number};
use crate::syntax::tree::ItemKind;

pub(super) fn expand(types: &Types<'_>) -> Parts {
    [ItemKind::Event, ItemKind::Message, ItemKind::Output]
        .into_iter()
        .map(|kind| item_enum(types, kind))
        .collect()
}

fn item_enum(types: &Types<'_>, kind: ItemKind) -> Parts {
    let (protocol, ty, visibility) = (types.protocol, types.enum_of(kind), &types.visibility);
    let items: Vec<_> = protocol.items.of_kind(kind).collect();
    if items.is_empty() && kind != ItemKind::Event && !derives_more(types) {
        let docs = format!(" [`{}`] has no {}s.", protocol.name, kind.noun());
        let runtime = types.runtime;
        let declarations = quote! {
            #[doc = #docs]
            #visibility type #ty = #runtime::__private::Undeclared;
        };
        return Parts { declarations, ..Parts::default() };
    }
    let is_plain = items.iter().all(|(_, item)| item.fields.is_empty());
    let derive = types.derive(if is_plain { PLAIN_TRAITS } else { &[] }, &protocol.derives);
    let serde = types.common_serde();
    let derive_serde = types.derive_serde(serde);
    let variants = items.iter().map(|(_, item)| {
        let docs = types.documented(item.attributes, || {
            format!("The {} {}.", kind.noun(), code_span(&item.name.text))
        });
        let (variant, fields) = (&item.variant, types.variant_fields(ty, item.fields));
        let rename = types.rename(serde, &item.name.text, item.attributes);
        quote!(#docs #rename #variant #fields)
    });
    let docs = format!(" The {}s of [`{}`].", kind.noun(), protocol.name);
    let (ident, generics, bounds) = (&ty.ident, &ty.generics, &ty.generics.where_clause);

    let patterns: Vec<_> = items
        .iter()
        .map(|(_, item)| {
            let (variant, rest) =
                (&item.variant, (!item.fields.is_empty()).then(|| quote!({ .. })));
            quote!(Self::#variant #rest)
        })
        .collect();
    let names = items.iter().map(|(_, item)| &item.name.text);
    let kinds = items.iter().map(|(id, _)| number(*id));
    let name = ty.implement(
        &quote!(),
        &quote! {
            /// Its name, as the script writes it.
            #[inline]
            #visibility const fn name(&self) -> &'static str {
                match *self { #(#patterns => #names,)* }
            }
        },
    );
    let item = ty.implement(
        &quote!(fsm_rt::Item for),
        &quote! {
            #[inline]
            fn name(&self) -> &'static str {
                Self::name(self)
            }

            #[inline]
            fn kind(&self) -> usize {
                match *self { #(#patterns => #kinds,)* }
            }
        },
    );
    let has_debug = is_plain || types.derives(&protocol.derives, "Debug");
    let debug = (!has_debug).then(|| fallback_debug(ty, &quote!(f.pad(self.name()))));
    let into_input = into_input(types, kind);
    let implementations = quote!(#name #item #debug #into_input);
    let declarations = quote! {
        #[doc = #docs]
        #derive
        #derive_serde
        #visibility enum #ident #generics #bounds {
            #(#variants,)*
        }
    };
    Parts { declarations, implementations }
}

/// Whether the enums need a trait that the runtime's `Undeclared` lacks.
fn derives_more(types: &Types<'_>) -> bool {
    let mut names = types.protocol.derives.iter().map(|path| types.source.word(path.end - 1));
    types.common_serde().is_wanted() || names.any(|name| !PLAIN_TRAITS.contains(&name))
}

/// Lets `initiate` and coordinators take a bare event or message.
fn into_input(types: &Types<'_>, kind: ItemKind) -> Option<TokenStream> {
    let ty = types.enum_of(kind);
    let (input, value) = match kind {
        ItemKind::Event => (quote!(fsm_rt::Input<#ty, FsmOther>), quote!(Self::Event(item))),
        ItemKind::Message if types.has_messages => (
            quote!(fsm_rt::Input<FsmOther, fsm_rt::Envelope<#ty>>),
            quote!(Self::Message(fsm_rt::From::from(item))),
        ),
        _ => return None,
    };
    let mut generics = ty.generics.clone();
    generics.params.push(syn::parse_quote!(FsmOther));
    let (parameters, _, bounds) = generics.split_for_impl();
    Some(quote! {
        impl #parameters fsm_rt::From<#ty> for #input #bounds {
            #[inline]
            fn from(item: #ty) -> Self {
                #value
            }
        }
    })
}
