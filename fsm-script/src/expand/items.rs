//! The enums of events, messages, outputs, calls and replies.

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::code_span;
use super::types::{PLAIN_TRAITS, Type, Types, fallback_debug};
use super::{Parts, number};
use crate::model::Item;
use crate::source::Place;
use crate::syntax::tree::ItemKind;

pub(super) fn expand(types: &Types<'_>) -> Parts {
    let kinds = [ItemKind::Event, ItemKind::Message, ItemKind::Output].into_iter();
    let kinds = kinds.chain(types.reply.as_ref().map(|_| ItemKind::Call));
    let replies = types.reply.iter().map(|ty| reply_enum(types, ty));
    kinds.map(|kind| item_enum(types, kind)).chain(replies).collect()
}

fn item_enum(types: &Types<'_>, kind: ItemKind) -> Parts {
    let (protocol, ty, visibility) = (types.protocol, types.enum_of(kind), &types.visibility);
    let items = || protocol.items.of_kind(kind).map(|(_, item)| item);
    if items().next().is_none() && kind != ItemKind::Event && !derives_more(types) {
        let docs = format!(" [`{}`] has no {}s.", protocol.name, kind.noun());
        let runtime = types.runtime;
        let declarations = quote! {
            #[doc = #docs]
            #visibility type #ty = #runtime::__private::Undeclared;
        };
        return Parts { declarations, ..Parts::default() };
    }
    let is_plain = items().all(|item| item.fields.is_empty());
    let shown = || items().map(|it| types.shown_variant(&it.variant, it.fields)).collect();
    let (derives, debug) = types.keep_secrets(ty, &protocol.derives, shown);
    let derive = match kind {
        _ if is_plain => types.derive(PLAIN_TRAITS, &derives),
        // `service.rs` writes that out.
        ItemKind::Call => {
            let is_derived = |path: &Place| types.source.word(path.end - 1) != "Clone";
            types.derive(&[], &Vec::from_iter(derives.into_iter().filter(is_derived)))
        }
        _ => types.derive(&[], &derives),
    };
    let mut parts = Enum {
        ty,
        kind,
        summary: format!(" The {}s of [`{}`].", kind.noun(), protocol.name),
        noun: kind.noun(),
        derive,
        has_debug: is_plain || types.derives(&protocol.derives, "Debug"),
        fields: &|item| types.variant_fields(ty, item.fields),
    }
    .expand(types);
    parts.implementations.extend(into_input(types, kind).into_iter().chain(debug));
    parts.implementations.extend((is_plain && kind == ItemKind::Event).then(|| from_name(types)));
    parts
}

/// It is no `FromStr`, which is the user's to implement.
fn from_name(types: &Types<'_>) -> TokenStream {
    let events = types.protocol.items.of_kind(ItemKind::Event).map(|(_, item)| &item.variant);
    let visibility = &types.visibility;
    types.enum_of(ItemKind::Event).implement(
        &quote!(),
        &quote! {
            /// The event that has this name in the script.
            #[inline]
            #visibility fn from_name(name: &str) -> ::core::option::Option<Self> {
                let all: &[Self] = &[#(Self::#events),*];
                all.iter().copied().find(|event| event.name() == name)
            }
        },
    )
}

fn reply_enum(types: &Types<'_>, ty: &Type) -> Parts {
    let protocol = types.protocol;
    let calls = protocol.items.of_kind(ItemKind::Call);
    let shown = || calls.map(|(_, call)| types.shown_answer(call)).collect();
    let (derives, debug) = types.keep_secrets(ty, &protocol.derives, shown);
    let (derive, allow) = (types.derive(&[], &derives), types.allow_private_replies());
    let mut parts = Enum {
        ty,
        kind: ItemKind::Call,
        summary: format!(" What the calls of [`{}`] return.", protocol.name),
        noun: "answer to",
        derive: Some(quote!(#derive #allow)),
        has_debug: types.derives(&protocol.derives, "Debug"),
        fields: &|call| {
            let ty = types.owned(call.reply);
            Some(quote!((#ty)))
        },
    }
    .expand(types);
    parts.implementations.extend(debug);
    parts
}

/// An enum with a variant for each item of one kind.
struct Enum<'a> {
    ty: &'a Type,
    kind: ItemKind,
    summary: String,
    /// What a variant's documentation calls it.
    noun: &'a str,
    derive: Option<TokenStream>,
    has_debug: bool,
    fields: &'a dyn Fn(&Item<'_>) -> Option<TokenStream>,
}

impl Enum<'_> {
    fn expand(self, types: &Types<'_>) -> Parts {
        let Self { ty, kind, summary: docs, noun, derive, has_debug, fields } = self;
        let (items, visibility) =
            (Vec::from_iter(types.protocol.items.of_kind(kind)), &types.visibility);
        let serde = types.common_serde();
        let derive_serde = types.derive_serde(serde);
        let (variants, patterns): (Vec<_>, Vec<_>) = (items.iter())
            .map(|(_, item)| {
                let fallback = || format!("The {noun} {}.", code_span(&item.name.text));
                let (docs, variant, fields) =
                    (types.documented(item.attributes, fallback), &item.variant, fields(item));
                let rename = types.rename(serde, &item.name.text, item.attributes);
                let rest = fields.as_ref().map(|_| quote!({ .. }));
                (quote!(#docs #rename #variant #fields), quote!(Self::#variant #rest))
            })
            .unzip();
        let (ident, generics, bounds) = (&ty.ident, &ty.generics, &ty.generics.where_clause);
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
        let debug = (!has_debug).then(|| fallback_debug(ty, &quote!(f.pad(self.name()))));
        let implementations = quote!(#name #item #debug);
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
}

/// Whether the enums need a trait that the runtime's `Undeclared` lacks.
fn derives_more(types: &Types<'_>) -> bool {
    let mut names = types.protocol.derives.iter().map(|path| types.source.word(path.end - 1));
    types.common_serde().is_wanted() || names.any(|name| !PLAIN_TRAITS.contains(&name))
}

/// Lets `initiate` and coordinators take a bare event or message.
fn into_input(types: &Types<'_>, kind: ItemKind) -> Option<TokenStream> {
    let ty = types.enum_of(kind);
    let replies: Vec<_> = types.reply.iter().map(|_| quote!(FsmReply)).collect();
    let (input, value) = match kind {
        ItemKind::Event => {
            (quote!(fsm_rt::Input<#ty, FsmOther #(, #replies)*>), quote!(Self::Event(item)))
        }
        ItemKind::Message if types.has_messages => (
            quote!(fsm_rt::Input<FsmOther, fsm_rt::Envelope<#ty> #(, #replies)*>),
            quote!(Self::Message(fsm_rt::From::from(item))),
        ),
        _ => return None,
    };
    let mut generics = ty.generics.clone();
    generics.params.push(syn::parse_quote!(FsmOther));
    for reply in &replies {
        generics.params.push(syn::parse_quote!(#reply: fsm_rt::Reply));
    }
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
