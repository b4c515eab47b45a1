//! What the scripts of a protocol share: its `Protocol` impl, its context, its shared variables
//! and, for several scripts, the enum of their machines.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::code::initial_value;
use super::types::{Type, Types, angled, fallback_debug};
use super::{Parts, bound, number};
use crate::diagnostic::Diagnostic;
use crate::model::{Machine, field_ident};
use crate::syntax::tree::ItemKind;

pub(super) fn expand(types: &Types<'_>) -> Parts {
    let (this, runtime, visibility) = (&types.this, types.runtime, &types.visibility);
    let alias = types.context_alias();
    let mut parameters = types.lifetimes(false);
    parameters.extend(this.generics.params.iter().map(|parameter| match parameter {
        syn::GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        other => super::types::argument(other),
    }));
    let (parameters, arguments) = (angled(&parameters), types.context_arguments());
    let docs = format!(" The time, the shared variables and the outbox for [`{}`].", this.ident);
    let shared = types.shared_struct.as_ref().map(|ty| shared_struct(types, ty));
    let machines = (!types.protocol.lone).then(|| machine_enum(types));
    let declarations = quote! {
        #[doc = #docs]
        #visibility type #alias #parameters = #runtime::Context<#arguments>;
    };
    let own = Parts { declarations, implementations: implementation(types) };
    [shared, machines, Some(own)].into_iter().flatten().collect()
}

fn implementation(types: &Types<'_>) -> TokenStream {
    let (protocol, forever) = (types.protocol, quote!('static));
    let [event, message, output] = [ItemKind::Event, ItemKind::Message, ItemKind::Output]
        .map(|it| types.enum_of(it).with(&forever));
    let (mail, shared, error) =
        (types.mail(&quote!(fsm_rt), &forever), types.shared(&forever), types.action_error());

    let machines = || protocol.machines.iter();
    let outbox = outbox_bound(types);
    let raised = largest(
        machines().filter(|it| it.hands_over_context || it.raises()).map(|it| it.capacity.queue),
    );
    let (outbox_lane, raised_lane) =
        (lane(outbox, &quote!(fsm_rt::OutputOf<Self>)), lane(raised, &event));
    let (outbox_bound, raised_bound) = (bound(outbox), bound(raised));

    let [call, reply] = match &types.reply {
        Some(reply) => [types.enum_of(ItemKind::Call), reply].map(|ty| quote!(#ty)),
        None => [quote!(fsm_rt::NoCall), quote!(fsm_rt::NoCall)],
    };
    let (name, secrets) = (&protocol.written.text, types.secret_names());
    let has_children = machines().any(|it| it.kin.is_child).then(|| {
        quote!(
            const HAS_CHILDREN: bool = true;
        )
    });
    let scripts = machines().map(|machine| machine_type(types, machine));
    types.this.implement(
        &quote!(fsm_rt::Protocol for),
        &quote! {
            type Event = #event;
            type Message = #message;
            type Output = #output;
            type Mail = #mail;
            type Shared = #shared;
            type Error = #error;
            type Call = #call;
            type Reply = #reply;
            type Outbox = #outbox_lane;
            type Raised = #raised_lane;
            const NAME: &'static str = #name;
            const SCRIPTS: &'static [&'static fsm_rt::Script] =
                &[#(<#scripts as fsm_rt::Definition>::SCRIPT),*];
            const OUTBOX_BOUND: usize = #outbox_bound;
            const RAISED_BOUND: usize = #raised_bound;
            #secrets
            #has_children
        },
    )
}

fn outbox_bound(types: &Types<'_>) -> Option<usize> {
    let needs_outbox = |it: &&Machine<'_>| {
        it.capacity.has_queue()
            || it.hands_over_context
            || it.puts_out()
            || types.reply.is_some()
            || types.protocol.error_type.is_some()
    };
    largest(types.protocol.machines.iter().filter(needs_outbox).map(|it| it.capacity.outbox))
}

/// `None` is unbounded.
fn largest(mut bounds: impl Iterator<Item = Option<usize>>) -> Option<usize> {
    bounds.try_fold(0, |largest, bound| Some(bound?.max(largest)))
}

fn lane(bound: Option<usize>, item: &TokenStream) -> TokenStream {
    match bound.map(|bound| (bound, number(bound))) {
        None => quote!(fsm_rt::Growing<#item>),
        Some((0, _)) => quote!(fsm_rt::Absent),
        Some((_, bound)) => quote!(fsm_rt::Bounded<#item, #bound>),
    }
}

/// An error that the runtime lets through if its features do not provide the storage.
///
/// A default bound would do instead, until another crate turned `alloc` on and so lifted it.
pub(super) fn require_storage(types: &Types<'_>) -> Option<TokenStream> {
    let queues = types.protocol.machines.iter().map(|it| it.capacity.queue);
    let bounds = queues.chain([outbox_bound(types)]);
    let (storage, message, help) = match largest(bounds) {
        Some(0) => return None,
        Some(_) => (
            quote!(bounded),
            "this script needs somewhere to queue items",
            "turn on fsm-runtime's feature `heapless` or `alloc`",
        ),
        None => (
            quote!(growing),
            "this script's queues grow, which needs fsm-runtime's feature `alloc`",
            "without an allocator, bound them: `Capacity: 8` with the feature `heapless`, \
             or `Capacity: 0`",
        ),
    };
    let error =
        Diagnostic::error(types.protocol.written.place, message).help(help).to_tokens(types.source);
    Some(quote!(fsm_rt::require_storage! { #storage { #error } }))
}

pub(super) fn machine_type(types: &Types<'_>, machine: &Machine<'_>) -> Type {
    Type { ident: machine.name.clone(), generics: types.this.generics.clone(), borrows: false }
}

fn shared_struct(types: &Types<'_>, ty: &Type) -> Parts {
    let (protocol, source, visibility) = (types.protocol, types.source, &types.visibility);
    let names: Vec<_> =
        protocol.shared.iter().map(|it| field_ident(source, &it.name, true)).collect();
    let (mut serde, load) = (types.common_serde(), types.load_shared(ty));
    serde.loads &= load.is_none();
    let docs = protocol.shared.iter().map(|it| {
        let summary = || format!("The shared variable `{}`.", it.name.text);
        let options = serde.is_wanted().then(|| types.variable_options(it.attributes));
        let docs = types.documented_apart(it.attributes, summary);
        quote!(#docs #options)
    });
    let field_types = protocol.shared.iter().map(|it| source.stream(it.ty));
    let values = protocol.shared.iter().map(|it| initial_value(source, it));
    // `Copy` is meant for the enums, and `Default` has the script's own values.
    let derives: Vec<_> = protocol
        .derives
        .iter()
        .copied()
        .filter(|it| !matches!(source.word(it.end - 1), "Copy" | "Default"))
        .collect();
    let shown = || vec![types.shown_struct(ty, protocol.shared.iter(), std::iter::empty())];
    let (derives, debug) = types.keep_secrets(ty, &derives, shown);
    let derive = types.derive(&[], &derives);
    let (derive_serde, defaults) = (types.derive_serde(serde), serde.attribute(&quote!(default)));
    let default = ty.implement(
        &quote!(fsm_rt::Default for),
        &quote! {
            fn default() -> Self {
                Self { #(#names: #values,)* }
            }
        },
    );
    let summary = format!(" The shared variables of [`{}`]: `cx.shared`.", protocol.name);
    let (ident, generics, bounds) = (&ty.ident, &ty.generics, &ty.generics.where_clause);
    let declarations = quote! {
        #[doc = #summary]
        #derive
        #derive_serde
        #defaults
        #visibility struct #ident #generics #bounds {
            #(#docs #visibility #names: #field_types,)*
        }
    };
    Parts { declarations, implementations: quote!(#default #debug #load) }
}

fn machine_enum(types: &Types<'_>) -> Parts {
    let (protocol, this, visibility) = (types.protocol, &types.this, &types.visibility);
    let variants: Vec<_> = protocol.machines.iter().map(|machine| &machine.name).collect();
    let structs: Vec<_> =
        protocol.machines.iter().map(|machine| machine_type(types, machine)).collect();
    let variant_docs = variants.iter().map(|name| format!(" A [`{name}`](struct@{name})."));
    let docs = types.documented(protocol.attributes, || {
        format!("A machine of any script of the protocol `{}`.", this.ident)
    });

    let is_common = |path: &&crate::source::Place| {
        let name = types.source.word(path.end - 1);
        name != "Debug"
            && protocol.machines.iter().all(|machine| types.derives(&machine.derives, name))
    };
    let common: Vec<_> = protocol.machines[0].derives.iter().filter(is_common).copied().collect();
    let derive = types.derive(&[], &common);

    let each = |call: TokenStream| quote!(match self { #(Self::#variants(machine) => #call,)* });
    let forward = |name: &str, arguments: TokenStream| {
        let name = format_ident!("{name}");
        each(quote!(fsm_rt::Machine::#name(machine #arguments)))
    };
    let [script, state_index, final_state, next_deadline, next_timer, polls] =
        ["script", "state_index", "final_state", "next_deadline", "next_timer", "polls"]
            .map(|name| forward(name, quote!()));
    let key = protocol.machines.iter().any(|it| it.key_field().is_some()).then(|| {
        let key = forward("shown_key", quote!());
        quote!(#[inline] fn shown_key(&self) -> fsm_rt::Option<fsm_rt::Key<'_>> { #key })
    });
    let has_child = protocol.machines.iter().any(|it| it.kin.is_child).then(|| {
        let body = forward("has_child", quote!(, tag));
        quote!(fn has_child(&self, tag: u32) -> bool { #body })
    });
    let states = forward("visit_states", quote!(, visit));
    let slots = protocol.machines.iter().map(|machine| machine.states.slots).max().map(number);
    let (handle, pulse) =
        (forward("handle", quote!(, item, delivery, cx)), forward("pulse", quote!(, cx)));
    let calls = types.reply.as_ref().map(|_| {
        let (calls, repeat) =
            (forward("calls", quote!(, visit)), forward("repeat_calls", quote!()));
        let call = types.enum_of(ItemKind::Call);
        quote! {
            #[inline]
            fn calls(&self, visit: impl ::core::ops::FnMut(fsm_rt::CallId, &#call)) { #calls }
            #[inline]
            fn repeat_calls(&mut self) { #repeat }
        }
    });
    let machine = this.implement(
        &quote!(fsm_rt::Machine for),
        &quote! {
            type Protocol = Self;
            type Leaves = [u16; #slots];
            #[inline]
            fn visit_states(&self, visit: impl ::core::ops::FnMut(usize)) { #states }
            #[inline]
            fn script(&self) -> &'static fsm_rt::Script { #script }
            #[inline]
            fn state_index(&self) -> usize { #state_index }
            #[inline]
            fn final_state(&self) -> bool { #final_state }
            #[inline]
            fn next_deadline(&self) -> fsm_rt::Option<fsm_rt::Time> { #next_deadline }
            #[inline]
            fn next_timer(&self) -> fsm_rt::Option<fsm_rt::Time> { #next_timer }
            #[inline]
            fn polls(&self) -> bool { #polls }
            #key
            #calls
            #has_child
            #[inline]
            fn handle(
                &mut self,
                item: fsm_rt::InputOf<Self>,
                delivery: fsm_rt::Delivery,
                cx: &mut impl fsm_rt::Host<Self>,
            ) -> fsm_rt::Result<(), fsm_rt::ErrorOf<Self>> { #handle }
            #[inline]
            fn pulse(
                &mut self,
                cx: &mut impl fsm_rt::Host<Self>,
            ) -> fsm_rt::Result<(), fsm_rt::ErrorOf<Self>> { #pulse }
        },
    );
    let conversions = variants.iter().zip(&structs).map(|(variant, ty)| {
        this.implement(
            &quote!(fsm_rt::From<#ty> for),
            &quote! {
                #[inline]
                fn from(machine: #ty) -> Self {
                    Self::#variant(machine)
                }
            },
        )
    });
    let debug = fallback_debug(this, &each(quote!(::core::fmt::Debug::fmt(machine, f))));
    let has_debug = this.generics.type_params().next().is_none()
        || protocol.machines.iter().all(|it| !types.derives(&it.derives, "Debug"));
    let debug_derive = (!has_debug).then(|| quote!(#[derive(Debug)]));
    let debug = has_debug.then_some(debug);
    let snapshot = super::snapshot::of_machine_enum(types);
    let implementations = quote!(#machine #(#conversions)* #debug #snapshot);
    let (ident, generics, bounds) = (&this.ident, &this.generics, &this.generics.where_clause);
    let declarations = quote! {
        #docs
        #derive
        #debug_derive
        #visibility enum #ident #generics #bounds {
            #(#[doc = #variant_docs] #variants(#structs),)*
        }
    };
    Parts { declarations, implementations }
}
