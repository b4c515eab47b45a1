//! What a coordinator needs: which input each script has a use for, and copies of it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::docs::code_span;
use super::protocol::machine_type;
use super::types::Types;
use super::{key, number};
use crate::model::{Interest, Item, field_ident};
use crate::syntax::tree::ItemKind;

pub(super) fn expand(types: &Types<'_>) -> TokenStream {
    let protocol = types.protocol;
    let scripts = || protocol.machines.iter().enumerate();
    let interests: Vec<_> =
        protocol.machines.iter().map(|it| it.interests(types.source, &protocol.items)).collect();
    let tables = interests.iter().map(|interests| table(interests));
    let names: Vec<_> = protocol.items.iter().map(|(_, it)| code_span(&it.name.text)).collect();
    let legend = format!(" What each script makes of these, in turn: {}.", names.join(", "));

    let variants = || protocol.machines.iter().map(|machine| &machine.name);
    let take_waiting = quote!(fsm_rt::take_waiting::<_, fsm_rt::InputOf<Self>, _>);
    let (script_index, take_waiting) = if protocol.lone {
        (None, quote!(#take_waiting(self)))
    } else {
        let (indices, all, again) = (scripts().map(|it| number(it.0)), variants(), variants());
        let script_index = quote! {
            #[inline]
            fn script_index(&self) -> usize {
                match self { #(Self::#all(_) => #indices,)* }
            }
        };
        (Some(script_index), quote!(match self { #(Self::#again(it) => #take_waiting(it),)* }))
    };

    let (copy_event, copy_message) = (copy_event(types), copy_message(types, &interests));
    let (initiate, key_methods) = (initiate(types), key::methods(types));
    let coordinated = types.this.implement(
        &quote!(fsm_rt::Coordinated for),
        &quote! {
            #[doc = #legend]
            const INTERESTS: &'static [&'static [u8]] = &[#(#tables),*];
            #script_index
            #initiate
            #[inline]
            fn copy_event(event: &Self::Event) -> fsm_rt::Option<Self::Event> { #copy_event }
            #copy_message
            #[inline]
            fn take_waiting(&mut self) -> fsm_rt::Option<fsm_rt::InputOf<Self>> { #take_waiting }
            #key_methods
        },
    );
    let keyed = scripts().filter_map(|(index, machine)| key::keyed(types, index, machine));
    quote!(#coordinated #(#keyed)*)
}

/// A slice with the flags of each item of the protocol.
fn table(interests: &[Interest]) -> TokenStream {
    let flags = interests.iter().map(|it| {
        let all = [
            (it.listens, "LISTENS"),
            (it.starts, "STARTS"),
            (it.keyed, "KEYED"),
            (it.needs_key, "NEEDS_KEY"),
            (it.is_broadcast, "BROADCAST"),
            (it.computes_key, "COMPUTES_KEY"),
        ];
        let set: Vec<_> =
            all.iter().filter(|it| it.0).map(|it| format_ident!("{}", it.1)).collect();
        if set.is_empty() { quote!(fsm_rt::IGNORES) } else { quote!(#(fsm_rt::#set)|*) }
    });
    quote!(&[#(#flags),*])
}

fn initiate(types: &Types<'_>) -> Option<TokenStream> {
    let scripts = types.protocol.machines.iter().enumerate();
    let arms: Vec<_> = scripts
        .filter(|(_, machine)| !machine.initiators.is_empty())
        .map(|(index, machine)| {
            let (index, ty, name) = (number(index), machine_type(types, machine), &machine.name);
            let wrap = (!types.protocol.lone).then(|| quote!(.map(Self::#name)));
            quote!(#index => <#ty>::initiate(trigger, cx) #wrap,)
        })
        .collect();
    (!arms.is_empty()).then(|| {
        quote! {
            #[inline]
            fn initiate_script(
                script: usize,
                trigger: fsm_rt::InputOf<Self>,
                cx: &mut fsm_rt::Context<Self>,
            ) -> fsm_rt::Result<Self, fsm_rt::ErrorOf<Self>> {
                match script {
                    #(#arms)*
                    _ => fsm_rt::Err(fsm_rt::unhandled(trigger)),
                }
            }
        }
    })
}

fn copy_event(types: &Types<'_>) -> TokenStream {
    let events = || types.protocol.items.of_kind(ItemKind::Event).map(|(_, item)| item);
    if events().all(|event| event.fields.is_empty()) {
        return quote!(fsm_rt::copy_plain(event));
    }
    let arms = events().map(|event| copy_arm(types, event));
    quote! {
        use fsm_rt::Unique as _;
        let copy = match event { #(#arms)* };
        fsm_rt::Some(copy)
    }
}

fn copy_message(types: &Types<'_>, interests: &[Vec<Interest>]) -> Option<TokenStream> {
    let messages = || types.protocol.items.of_kind(ItemKind::Message);
    let copied = messages()
        .filter(|(id, item)| item.is_broadcast || interests.iter().any(|it| it[*id].computes_key));
    let arms: Vec<_> = copied.map(|(_, message)| copy_arm(types, message)).collect();
    let others = (arms.len() < messages().count()).then(|| quote!(_ => return fsm_rt::None,));
    (!arms.is_empty()).then(|| {
        quote! {
            #[inline]
            fn copy_message(message: &Self::Message) -> fsm_rt::Option<Self::Message> {
                use fsm_rt::Unique as _;
                let copy = match message { #(#arms)* #others };
                fsm_rt::Some(copy)
            }
        }
    })
}

/// Field by field, so that a copy needs no `Derive: Clone`.
fn copy_arm(types: &Types<'_>, item: &Item<'_>) -> TokenStream {
    let (ty, variant) = (&types.enum_of(item.kind).ident, &item.variant);
    let names = item.fields.iter().map(|it| field_ident(types.source, &it.name, true));
    let (names, locals): (Vec<_>, Vec<_>) =
        names.zip(0_usize..).map(|(name, n)| (name, format_ident!("field_{n}"))).unzip();
    if names.is_empty() {
        return quote!(#ty::#variant => #ty::#variant,);
    }
    quote! {
        #ty::#variant { #(#names: #locals),* } => {
            #ty::#variant { #(#names: fsm_rt::Payload(#locals).copy()?),* }
        }
    }
}
