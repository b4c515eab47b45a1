//! What lets the explorer look inside the enum of a protocol's machines.

use proc_macro2::TokenStream;
use quote::quote;

use super::protocol::machine_type;
use super::types::Types;

/// A lone script needs nothing: the runtime covers it.
pub(super) fn expand(types: &Types<'_>) -> Option<TokenStream> {
    let (protocol, this) = (types.protocol, &types.this);
    if protocol.lone {
        return None;
    }
    let variants = protocol.machines.iter().map(|machine| &machine.name);
    let inspected = this.implement_hidden(
        &quote!(fsm_rt::Inspected for),
        &quote! {
            #[inline]
            fn inside(&mut self) -> &mut dyn fsm_rt::Inside<Self> {
                match self { #(Self::#variants(machine) => machine,)* }
            }
        },
    );
    let others = (protocol.machines.len() > 1).then(|| quote!(_ => fsm_rt::None,));
    let members = protocol.machines.iter().map(|machine| {
        let (name, variant) = (&this.ident, &machine.name);
        machine_type(types, machine).implement(
            &quote!(fsm_rt::Member<#this> for),
            &quote! {
                #[inline]
                fn of(machine: &#this) -> fsm_rt::Option<&Self> {
                    match machine {
                        #name::#variant(machine) => fsm_rt::Some(machine),
                        #others
                    }
                }
            },
        )
    });
    Some(quote!(#inspected #(#members)*))
}
