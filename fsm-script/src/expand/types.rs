//! The names of a protocol's generated types, with their generics.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::serde::is_serde;
use crate::model::{Item, Protocol, SECRET, field_ident};
use crate::source::{Kind, Place, Source};
use crate::syntax::tree::{Field, ItemKind};

/// A generated struct or enum.
pub(super) struct Type {
    pub ident: Ident,
    /// With `'input` first, if it borrows for one call.
    pub generics: syn::Generics,
    pub borrows: bool,
}

impl Type {
    /// The type, borrowing for `lifetime` if it borrows.
    pub fn with(&self, lifetime: &TokenStream) -> TokenStream {
        let ident = &self.ident;
        let own = self.generics.params.iter().skip(usize::from(self.borrows)).map(argument);
        let arguments: Vec<_> =
            self.borrows.then(|| lifetime.clone()).into_iter().chain(own).collect();
        if arguments.is_empty() { quote!(#ident) } else { quote!(#ident<#(#arguments),*>) }
    }

    /// An `impl` block, of a trait if `of` is one followed by `for`.
    pub fn implement(&self, of: &TokenStream, items: &TokenStream) -> TokenStream {
        let (parameters, _, bounds) = self.generics.split_for_impl();
        quote!(impl #parameters #of #self #bounds { #items })
    }

    /// As `implement`, for a trait that only the runtime uses, and so rustdoc should not show.
    pub fn implement_hidden(&self, of: &TokenStream, items: &TokenStream) -> TokenStream {
        let block = self.implement(of, items);
        quote!(#[doc(hidden)] #block)
    }
}

impl ToTokens for Type {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.with(&quote!('input)));
    }
}

pub(super) fn argument(parameter: &syn::GenericParam) -> TokenStream {
    match parameter {
        syn::GenericParam::Lifetime(parameter) => parameter.lifetime.to_token_stream(),
        syn::GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
        syn::GenericParam::Const(parameter) => parameter.ident.to_token_stream(),
    }
}

pub(super) struct Types<'a> {
    pub source: &'a Source,
    pub protocol: &'a Protocol<'a>,
    /// The path of the runtime crate.
    pub runtime: &'a TokenStream,
    pub visibility: TokenStream,
    /// What implements `Protocol`.
    pub this: Type,
    /// By `ItemKind`.
    enums: [Type; 4],
    /// The enum of what calls return, if there are any.
    pub reply: Option<Type>,
    /// The struct of shared variables, if they are listed.
    pub shared_struct: Option<Type>,
    pub has_messages: bool,
}

impl<'a> Types<'a> {
    pub fn new(source: &'a Source, protocol: &'a Protocol<'a>, runtime: &'a TokenStream) -> Self {
        let derived = |suffix: &str, types: Vec<Place>, may_borrow: bool| {
            let mut generics = protocol.generics.named_in(source, types.iter().copied());
            let borrows =
                may_borrow && types.iter().any(|&ty| !source.elided_lifetimes(ty).is_empty());
            if borrows {
                generics.params.insert(0, syn::parse_quote!('input));
            }
            Type { ident: format_ident!("{}{suffix}", protocol.name), generics, borrows }
        };
        let enum_of = |kind, suffix| {
            let fields = protocol.items.of_kind(kind).flat_map(|(_, item)| item.fields);
            let may_borrow = protocol.may_borrow(kind);
            derived(suffix, fields.filter_map(|field| field.ty).collect(), may_borrow)
        };
        let shared_types = protocol.shared.iter().map(|variable| variable.ty).collect();
        // Rust lets no public `impl` of a trait name a private type, and we cannot see whether the
        // user's types are private.
        let names_own_type = protocol.shared_type.is_some() || protocol.error_type.is_some();
        let default_visibility = if names_own_type { quote!() } else { quote!(pub) };
        let written_visibility = protocol.visibility.map(|place| source.generated(place));
        Self {
            source,
            protocol,
            runtime,
            visibility: written_visibility.unwrap_or(default_visibility),
            this: Type {
                ident: protocol.name.clone(),
                generics: protocol.generics.all.clone(),
                borrows: false,
            },
            enums: [
                enum_of(ItemKind::Event, "Event"),
                enum_of(ItemKind::Message, "Message"),
                enum_of(ItemKind::Output, "Output"),
                enum_of(ItemKind::Call, "Call"),
            ],
            reply: protocol.items.has_calls().then(|| {
                derived(
                    "Reply",
                    protocol.items.iter().filter_map(|(_, it)| it.reply).collect(),
                    false,
                )
            }),
            shared_struct: (protocol.shared.len() + protocol.removed_shared.len() > 0)
                .then(|| derived("Shared", shared_types, false)),
            has_messages: protocol.items.of_kind(ItemKind::Message).next().is_some(),
        }
    }

    pub fn enum_of(&self, kind: ItemKind) -> &Type {
        &self.enums[kind as usize]
    }

    /// Whether payloads borrow for one call, under the lifetime `'input`.
    pub fn input_borrows(&self) -> bool {
        self.enums[..2].iter().any(|it| it.borrows)
    }

    /// Whether the user's type of shared variables borrows, under the lifetime `'shared`.
    pub fn shared_borrows(&self) -> bool {
        self.protocol.shared_type.is_some_and(|ty| !self.source.elided_lifetimes(ty).is_empty())
    }

    /// `rt` is the path of the runtime, or of its private module.
    pub fn mail(&self, rt: &TokenStream, lifetime: &TokenStream) -> TokenStream {
        let message = self.enum_of(ItemKind::Message).with(lifetime);
        if self.has_messages {
            quote!(#rt::Envelope<#message>)
        } else {
            quote!(#rt::NoMail<#message>)
        }
    }

    pub fn input_in(&self, rt: &TokenStream) -> TokenStream {
        let (event, mail) = (self.enum_of(ItemKind::Event), self.mail(rt, &quote!('input)));
        let reply = self.reply.iter();
        quote!(#rt::Input<#event, #mail #(, #reply)*>)
    }

    pub fn input(&self) -> TokenStream {
        let this = &self.this;
        if self.input_borrows() {
            self.input_in(&quote!(fsm_rt))
        } else {
            quote!(fsm_rt::InputOf<#this>)
        }
    }

    /// A pattern for an `Input` that holds `item`, with these `fields`, and binds it as `whole`.
    pub fn input_pattern(
        &self,
        item: &Item<'_>,
        whole: Option<Ident>,
        fields: Option<TokenStream>,
    ) -> TokenStream {
        let reply = self.reply.as_ref().filter(|_| item.kind == ItemKind::Call);
        let (ty, variant) = (&reply.unwrap_or(self.enum_of(item.kind)).ident, &item.variant);
        let whole = whole.iter();
        self.input_holding(item.kind, &quote!(#(#whole @)* #ty::#variant #fields))
    }

    /// A pattern for an `Input` of this kind, around one for its `body`.
    pub fn input_holding(&self, kind: ItemKind, body: &TokenStream) -> TokenStream {
        match kind {
            ItemKind::Event => quote!(fsm_rt::Event(#body)),
            ItemKind::Call => quote!(fsm_rt::Input::Answer(fsm_rt::Answer { reply: #body, .. })),
            _ => quote!(fsm_rt::Message(fsm_rt::Envelope { body: #body, .. })),
        }
    }

    /// A user who has not asked for `pub` may have private types of answers. rustc reports those
    /// in an `impl Future` whatever its span, so here nothing but an `allow` will do.
    pub fn allow_private_replies(&self) -> Option<TokenStream> {
        (self.protocol.visibility.is_none() && !self.visibility.is_empty())
            .then(|| quote!(#[allow(private_bounds, private_interfaces)]))
    }

    /// The type of a call's argument or answer. One that borrows has its error already.
    pub fn owned(&self, ty: Option<Place>) -> TokenStream {
        ty.map_or_else(|| quote!(()), |ty| self.name_lifetimes(ty, &quote!('static)))
    }

    pub fn action_error(&self) -> TokenStream {
        self.protocol
            .error_type
            .map_or_else(|| quote!(fsm_rt::Infallible), |ty| self.source.stream(ty))
    }

    /// The error of a call that takes an item.
    pub fn error(&self) -> TokenStream {
        let (this, input, error) = (&self.this, self.input(), self.action_error());
        if self.input_borrows() {
            quote!(fsm_rt::Error<#input, #error>)
        } else {
            quote!(fsm_rt::ErrorOf<#this>)
        }
    }

    pub fn shared(&self, lifetime: &TokenStream) -> TokenStream {
        match (self.protocol.shared_type, &self.shared_struct) {
            (Some(ty), _) => self.name_lifetimes(ty, lifetime),
            (None, Some(listed)) => listed.to_token_stream(),
            (None, None) => quote!(()),
        }
    }

    /// The arguments of `Context` and of `Host`.
    pub fn context_arguments(&self) -> TokenStream {
        let (this, shared) = (&self.this, self.shared(&quote!('shared)));
        if self.shared_borrows() { quote!(#this, #shared) } else { quote!(#this) }
    }

    pub fn context_alias(&self) -> Ident {
        format_ident!("{}Context", self.this.ident)
    }

    pub fn context(&self) -> TokenStream {
        if self.this.generics.params.is_empty() && !self.shared_borrows() {
            return self.context_alias().into_token_stream();
        }
        let arguments = self.context_arguments();
        quote!(fsm_rt::Context<#arguments>)
    }

    /// The lifetime parameters of a method that takes a context, and perhaps an item.
    pub fn lifetimes(&self, takes_input: bool) -> Vec<TokenStream> {
        let input = (takes_input && self.input_borrows()).then(|| quote!('input));
        input.into_iter().chain(self.shared_borrows().then(|| quote!('shared))).collect()
    }

    /// `ty`, with `lifetime` wherever it leaves one out.
    pub fn name_lifetimes(&self, ty: Place, lifetime: &TokenStream) -> TokenStream {
        self.source.stream_replacing(ty, &self.source.elided_lifetimes(ty), &|index| match self
            .source
            .word(index)
        {
            "&" => (quote!(&#lifetime), 1),
            _ => (lifetime.clone(), 2),
        })
    }

    /// The user's attributes, after `fallback` if they hold no doc comment.
    pub fn documented(&self, attributes: Place, fallback: impl FnOnce() -> String) -> TokenStream {
        let (docs, attributes) =
            (self.fallback(attributes, fallback), self.attributes_but(attributes, SECRET));
        quote!(#docs #attributes)
    }

    /// As `documented`, for a machine or its field, whose serde attributes go elsewhere.
    pub fn documented_apart(
        &self,
        attributes: Place,
        fallback: impl FnOnce() -> String,
    ) -> TokenStream {
        if !self.common_serde().is_wanted() {
            return self.documented(attributes, fallback);
        }
        let (docs, attributes) = (
            self.fallback(attributes, fallback),
            self.attributes_but(attributes, &["secret", "serde"]),
        );
        quote!(#docs #attributes)
    }

    fn attributes_but(&self, attributes: Place, names: &[&str]) -> TokenStream {
        let source = self.source;
        let unwanted: Vec<_> = source.attributes_named(attributes, names).collect();
        let wanted = source.each_attribute(attributes).filter(|it| !unwanted.contains(it));
        wanted.map(|place| source.stream(place)).collect()
    }

    fn fallback(&self, attributes: Place, fallback: impl FnOnce() -> String) -> TokenStream {
        let source = self.source;
        let has_docs = attributes
            .indices()
            .any(|index| source[index].kind == Kind::Doc || source.word(index) == "doc");
        let fallback = (!has_docs).then(|| format!(" {}", fallback())).into_iter();
        quote!(#(#[doc = #fallback])*)
    }

    /// The braces of a variant of `owner`, if it has fields.
    pub fn variant_fields(&self, owner: &Type, fields: &[Field]) -> Option<TokenStream> {
        // A payload that may not borrow has its error already, and this avoids more.
        let lifetime = if owner.borrows { quote!('input) } else { quote!('static) };
        let declared = fields.iter().map(|field| {
            let docs =
                self.documented(field.attributes, || format!("The field `{}`.", field.name.text));
            let name = field_ident(self.source, &field.name, true);
            let ty = self.name_lifetimes(field.ty.unwrap_or_default(), &lifetime);
            quote!(#docs #name: #ty)
        });
        (!fields.is_empty()).then(|| quote!({ #(#declared,)* }))
    }

    /// A `derive` of the standard traits `always`, and of the user's `written` ones.
    pub fn derive(&self, always: &[&str], written: &[Place]) -> Option<TokenStream> {
        let mut seen: Vec<&str> = always.to_vec();
        let mut paths: Vec<_> =
            always.iter().map(|name| format_ident!("{name}").into_token_stream()).collect();
        for &path in written {
            let name = self.source.word(path.end - 1);
            if !seen.contains(&name) && !is_serde(self.source, path) {
                seen.push(name);
                paths.push(self.source.stream(path));
            }
        }
        (!paths.is_empty()).then(|| quote!(#[derive(#(#paths),*)]))
    }

    pub fn derives(&self, written: &[Place], name: &str) -> bool {
        written.iter().any(|path| self.source.word(path.end - 1) == name)
    }

    /// The levels of lints that the protocol sets, and then a `script`, for the Rust in it.
    pub fn lint_levels(&self, script: Place) -> TokenStream {
        let protocol = (!self.protocol.lone).then_some(self.protocol.attributes);
        let runs = protocol.into_iter().chain([script]);
        let levels = runs.flat_map(|run| self.source.attributes_named(run, LINT_LEVELS));
        levels.map(|attribute| self.source.stream(attribute)).collect()
    }

    /// A block of `impl`s in which `fsm_rt` names the runtime.
    pub fn scope(&self, items: &TokenStream) -> TokenStream {
        let runtime = self.runtime;
        quote! {
            const _: () = {
                use #runtime::__private as fsm_rt;
                #items
            };
        }
    }
}

const LINT_LEVELS: &[&str] = &["allow", "warn", "deny", "forbid"];

/// What an enum without fields always derives.
pub(super) const PLAIN_TRAITS: &[&str] = &["Clone", "Copy", "Debug", "PartialEq", "Eq", "Hash"];

/// An `impl Debug` for a type whose fields may have none.
pub(super) fn fallback_debug(ty: &Type, body: &TokenStream) -> TokenStream {
    let method = quote! {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            #body
        }
    };
    ty.implement(&quote!(::core::fmt::Debug for), &method)
}

/// `<...>`, or nothing for no parameters.
pub(super) fn angled(parameters: &[TokenStream]) -> Option<TokenStream> {
    (!parameters.is_empty()).then(|| quote!(<#(#parameters),*>))
}
