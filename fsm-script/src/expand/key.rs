//! Where a script's `Key:` is, in its machines and in input.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::number;
use super::protocol::machine_type;
use super::types::Types;
use crate::model::{Machine, field_ident};

/// The methods of `Coordinated` that ask each script with a key.
pub(super) fn methods(types: &Types<'_>) -> Option<TokenStream> {
    let scripts = types.protocol.machines.iter().enumerate();
    let (indices, keyed): (Vec<_>, Vec<_>) = scripts
        .filter(|(_, machine)| machine.key_field().is_some())
        .map(|(index, machine)| (number(index), machine_type(types, machine)))
        .map(|(index, ty)| (index, quote!(<#ty as fsm_rt::Keyed<_>>)))
        .unzip();
    if keyed.is_empty() {
        return None;
    }
    Some(quote! {
        #[inline]
        fn hash_key(&self, hasher: &mut impl ::core::hash::Hasher) -> bool {
            #(#keyed::hash_key_of(self, hasher))||*
        }
        #[inline]
        fn hash_key_in(
            script: usize,
            input: &fsm_rt::InputOf<Self>,
            hasher: &mut impl ::core::hash::Hasher,
        ) -> bool {
            #(script == #indices && #keyed::hash_key_in(input, hasher))||*
        }
        #[inline]
        fn has_key_in(&self, input: &fsm_rt::InputOf<Self>) -> bool {
            #(#keyed::agree(self, input) == fsm_rt::Some(true))||*
        }
        #[inline]
        fn has_other_key_in(&self, input: &fsm_rt::InputOf<Self>) -> bool {
            #(#keyed::agree(self, input) == fsm_rt::Some(false))||*
        }
        #[inline]
        fn has_key_of(&self, other: &Self) -> bool {
            #(#keyed::share_key(self, other))||*
        }
    })
}

pub(super) fn keyed(types: &Types<'_>, index: usize, machine: &Machine<'_>) -> Option<TokenStream> {
    let (source, protocol, key) = (types.source, &types.this, machine.key_field()?);
    let (index, ty, field) =
        (number(index), source.stream(key.ty), field_ident(source, &key.name, true));
    let unwrap = (!types.protocol.lone).then(|| {
        let (protocol, variant) = (&protocol.ident, &machine.name);
        let has_others = types.protocol.machines.len() > 1;
        let otherwise = has_others.then(|| quote!(else { return fsm_rt::None }));
        quote!(let #protocol::#variant(machine) = machine #otherwise;)
    });
    let arms = types.protocol.items.iter().filter_map(|(_, item)| {
        // With the span of the item's field, where a key of another type is then an error.
        let field = field_ident(source, &item.field(&key.name.text)?.name, true);
        let pattern = types.input_pattern(item, None, Some(quote!({ #field: field, .. })));
        Some(quote_spanned! {field.span()=>
            #pattern => key.named(fsm_rt::KeyType::of(field).value(field)),
        })
    });
    Some(machine_type(types, machine).implement_hidden(
        &quote!(fsm_rt::Keyed<#ty> for),
        &quote! {
            const SCRIPT_INDEX: usize = #index;
            #[inline]
            fn hash(key: &#ty, hasher: &mut impl ::core::hash::Hasher) {
                <#ty as ::core::hash::Hash>::hash(key, hasher);
            }
            #[inline]
            fn equal(key: &#ty, other: &#ty) -> bool { fsm_rt::equal::<#ty>(key, other) }
            #[inline]
            fn key_of(machine: &#protocol) -> fsm_rt::Option<&#ty> {
                #unwrap
                fsm_rt::Keyed::key(machine)
            }
            #[inline]
            fn key(&self) -> fsm_rt::Option<&#ty> {
                let key = &self.#field;
                fsm_rt::KeyType::of(key).value(key).map(|_| key)
            }
            #[inline]
            fn key_in(input: &fsm_rt::InputOf<#protocol>) -> fsm_rt::Option<impl fsm_rt::Names<#ty>> {
                let key = fsm_rt::KeyType::<#ty>::THIS;
                match input { #(#arms)* _ => key.named(fsm_rt::None) }
            }
        },
    ))
}

/// The method of `Definition` that lends the key to an observer.
pub(super) fn shown(types: &Types<'_>, machine: &Machine<'_>) -> Option<TokenStream> {
    let field = field_ident(types.source, &machine.key_field()?.name, true);
    Some(quote! {
        #[inline]
        fn shown_key(&self) -> fsm_rt::Option<fsm_rt::Key<'_>> {
            let key = fsm_rt::KeyType::of(&self.#field).value(&self.#field)?;
            use fsm_rt::ShowKey as _;
            (&&&fsm_rt::Shows(key)).show_key()
        }
    })
}
