//! What a coordinator needs: which input each script has a use for, and its `Key:`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::docs::code_span;
use super::number;
use super::protocol::machine_type;
use super::types::Types;
use crate::model::{Guard, Machine, field_ident};
use crate::syntax::tree::{Field, ItemKind};

pub(super) fn expand(types: &Types<'_>) -> TokenStream {
    let protocol = types.protocol;
    let scripts = || protocol.machines.iter().enumerate();
    let tables = protocol.machines.iter().map(|machine| interests(types, machine));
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

    let (initiate, copy_event, key_methods) =
        (initiate(types), copy_event(types), key_methods(types));
    let coordinated = types.this.implement(
        &quote!(fsm_rt::Coordinated for),
        &quote! {
            #[doc = #legend]
            const INTERESTS: &'static [&'static [u8]] = &[#(#tables),*];
            #script_index
            #initiate
            #[inline]
            fn copy_event(event: &Self::Event) -> fsm_rt::Option<Self::Event> { #copy_event }
            #[inline]
            fn take_waiting(&mut self) -> fsm_rt::Option<fsm_rt::InputOf<Self>> { #take_waiting }
            #key_methods
        },
    );
    let keyed = scripts().filter_map(|(index, machine)| keyed(types, index, machine));
    quote!(#coordinated #(#keyed)*)
}

/// What a script makes of one item: the runtime's `Interest`.
#[derive(Default)]
struct Interest {
    listens: bool,
    starts: bool,
    keyed: bool,
}

/// A slice with the flags of each item of the protocol.
fn interests(types: &Types<'_>, machine: &Machine<'_>) -> TokenStream {
    let mut interests: Vec<_> = (types.protocol.items.iter())
        .map(|(_, item)| item.kind != ItemKind::Call && key_among(machine, item.fields).is_some())
        .map(|keyed| Interest { keyed, ..Interest::default() })
        .collect();

    let inputs = machine.branches.iter().flat_map(|branch| branch.inputs());
    let by_rules = inputs.flat_map(|input| input.accepted(&types.protocol.items));
    // Input that a script only declares can be taken by nothing but these functions.
    let functions = machine.functions.iter().map(|function| function.place);
    let takes_from_queue = functions.chain(machine.acting_rust()).any(|place| {
        ["event_received", "message_received"].iter().any(|it| types.source.contains(place, it))
    });
    let declared = machine.declared.iter().copied().filter(|_| takes_from_queue);
    by_rules.chain(declared).for_each(|item| interests[item].listens = true);
    machine.initiators.iter().for_each(|initiator| interests[initiator.item].starts = true);
    // `checkFsmID` would turn away every offer, so no machine need be visited.
    for filter in machine.filters.iter().filter(|it| matches!(it.guard, Guard::Addressed)) {
        let interest = &mut interests[filter.item];
        interest.listens &= interest.keyed;
    }
    let flags = interests.into_iter().map(|Interest { listens, starts, keyed }| {
        let all = [(listens, "LISTENS"), (starts, "STARTS"), (keyed, "KEYED")];
        let set: Vec<_> =
            all.iter().filter(|it| it.0).map(|it| format_ident!("{}", it.1)).collect();
        if set.is_empty() { quote!(fsm_rt::IGNORES) } else { quote!(#(fsm_rt::#set)|*) }
    });
    quote!(&[#(#flags),*])
}

fn key_among<'a>(machine: &Machine<'_>, fields: &'a [Field]) -> Option<&'a Field> {
    let key = machine.key_field()?;
    fields.iter().find(|field| field.name.text == key.name.text)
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

/// Field by field, so that a broadcast needs no `Derive: Clone`.
fn copy_event(types: &Types<'_>) -> TokenStream {
    let events = || types.protocol.items.of_kind(ItemKind::Event).map(|(_, item)| item);
    if events().all(|event| event.fields.is_empty()) {
        return quote!(fsm_rt::copy_plain(event));
    }
    let ty = &types.enum_of(ItemKind::Event).ident;
    let arms = events().map(|event| {
        let variant = &event.variant;
        let names = event.fields.iter().map(|it| field_ident(types.source, &it.name, true));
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
    });
    quote! {
        use fsm_rt::Unique as _;
        let copy = match event { #(#arms)* };
        fsm_rt::Some(copy)
    }
}

fn key_methods(types: &Types<'_>) -> Option<TokenStream> {
    let scripts = types.protocol.machines.iter().enumerate();
    let (indices, keyed): (Vec<_>, Vec<_>) = scripts
        .filter(|(_, machine)| machine.key_field().is_some())
        .map(|(index, machine)| (number(index), machine_type(types, machine)))
        .unzip();
    if keyed.is_empty() {
        return None;
    }
    Some(quote! {
        #[inline]
        fn hash_key(&self, hasher: &mut impl ::core::hash::Hasher) -> bool {
            #(<#keyed as fsm_rt::Keyed<_>>::hash_key_of(self, hasher))||*
        }
        #[inline]
        fn hash_key_in(
            script: usize,
            input: &fsm_rt::InputOf<Self>,
            hasher: &mut impl ::core::hash::Hasher,
        ) -> bool {
            #(script == #indices && <#keyed as fsm_rt::Keyed<_>>::hash_key_in(input, hasher))||*
        }
        #[inline]
        fn has_key_in(&self, input: &fsm_rt::InputOf<Self>) -> bool {
            #(<#keyed as fsm_rt::Keyed<_>>::is_named_by(self, input))||*
        }
        #[inline]
        fn has_key_of(&self, other: &Self) -> bool {
            #(<#keyed as fsm_rt::Keyed<_>>::share_key(self, other))||*
        }
    })
}

fn keyed(types: &Types<'_>, index: usize, machine: &Machine<'_>) -> Option<TokenStream> {
    let (source, protocol, key) = (types.source, &types.this, machine.key_field()?);
    let (index, ty, field) =
        (number(index), source.stream(key.ty), field_ident(source, &key.name, true));
    let key_of = if types.protocol.lone {
        quote!(fsm_rt::Some(&machine.#field))
    } else {
        let (protocol, variant) = (&protocol.ident, &machine.name);
        let others = (types.protocol.machines.len() > 1).then(|| quote!(_ => fsm_rt::None));
        quote!(match machine { #protocol::#variant(it) => fsm_rt::Some(&it.#field), #others })
    };
    let inputs = types.protocol.items.iter().filter(|(_, item)| item.kind.is_input());
    let arms = inputs.filter_map(|(_, item)| {
        // With the span of the item's field, where a key of another type is then an error.
        let field = field_ident(source, &key_among(machine, item.fields)?.name, true);
        let pattern = types.input_pattern(item, None, Some(quote!({ #field, .. })));
        let key = quote_spanned!(source.generated_span(key.ty.start)=> &#ty);
        Some(quote!(#pattern => { let key: #key = #field; fsm_rt::Some(key) }))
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
            fn key_of(machine: &#protocol) -> fsm_rt::Option<&#ty> { #key_of }
            #[inline]
            fn key_in(input: &fsm_rt::InputOf<#protocol>) -> fsm_rt::Option<&#ty> {
                match input { #(#arms)* _ => fsm_rt::None }
            }
        },
    ))
}
