//! What a protocol with calls gets besides their enums: the traits that a service implements, and
//! the bridges by which a host that knows no script reaches them.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::docs::code_span;
use super::types::{Type, Types};
use super::{Parts, number};
use crate::model::{Item, field_ident, method_ident};
use crate::syntax::tree::ItemKind;

pub(super) fn expand(types: &Types<'_>) -> Parts {
    let Some(reply) = &types.reply else { return Parts::default() };
    let (name, protocol) = (&types.protocol.name, types.protocol);
    let calls: Vec<_> = protocol.items.of_kind(ItemKind::Call).map(|(_, call)| call).collect();
    let named = calls.iter().flat_map(|it| it.fields.iter().filter_map(|it| it.ty).chain(it.reply));
    let generics = protocol.generics.named_in(types.source, named);
    let [sending, local] = [format_ident!("{name}Calls"), format_ident!("Local{name}Calls")]
        .map(|ident| Type { ident, generics: generics.clone(), borrows: false });
    let service = Service { types, calls, reply };

    let docs = format!(" Serves the calls of [`{name}`]. Implement each method as an `async fn`.");
    let local_docs =
        format!(" As [`{}`], for a service and futures that need not be `Send`.", sending.ident);
    let declarations = [
        service.declaration(&sending, &docs, true),
        service.declaration(&local, &local_docs, false),
    ];
    let implementations = [
        service.enum_impls(),
        service.blanket(&sending, &local),
        service.bridge(&sending, true),
        service.bridge(&local, false),
    ];
    Parts {
        declarations: declarations.into_iter().collect(),
        implementations: implementations.into_iter().collect(),
    }
}

/// The type that says how many calls can run at once.
pub(super) fn bound_type(rt: &TokenStream, most: Option<usize>) -> TokenStream {
    most.map(number).map_or_else(|| quote!(#rt::Unbounded), |most| quote!(#rt::AtMost<#most>))
}

struct Service<'a> {
    types: &'a Types<'a>,
    calls: Vec<&'a Item<'a>>,
    reply: &'a Type,
}

impl Service<'_> {
    fn fields(&self, call: &Item<'_>) -> Vec<Ident> {
        call.fields.iter().map(|it| field_ident(self.types.source, &it.name, true)).collect()
    }

    /// Locals for a call's fields, which hide no other.
    fn locals(call: &Item<'_>) -> Vec<Ident> {
        (0..call.fields.len()).map(|index| format_ident!("field_{index}")).collect()
    }

    /// A method's signature, and the name in it of the `CallInfo`.
    fn signature(&self, call: &Item<'_>, is_send: bool) -> (TokenStream, Ident) {
        let (types, runtime) = (self.types, self.types.runtime);
        let is_taken = call.fields.iter().any(|field| field.name.text == "call");
        let info = if is_taken { format_ident!("fsm_call") } else { format_ident!("call") };
        let (method, names) = (method_ident(call), self.fields(call));
        let field_types = call.fields.iter().map(|field| types.owned(field.ty));
        let (reply, send) =
            (types.owned(call.reply), is_send.then(|| quote!(+ ::core::marker::Send)));
        let signature = quote! {
            fn #method(&self, #info: #runtime::CallInfo, #(#names: #field_types),*)
                -> impl ::core::future::Future<Output = #reply> #send
        };
        (signature, info)
    }

    fn declaration(&self, ty: &Type, docs: &str, is_send: bool) -> TokenStream {
        let methods = self.calls.iter().map(|call| {
            let fallback = || format!("Serves the call {}.", code_span(&call.name.text));
            let docs = self.types.documented_apart(call.attributes, fallback);
            let (signature, _) = self.signature(call, is_send);
            quote!(#docs #signature;)
        });
        let (ident, generics, bounds) = (&ty.ident, &ty.generics, &ty.generics.where_clause);
        let supertraits = is_send.then(|| quote!(: ::core::marker::Send + ::core::marker::Sync));
        let (visibility, allow) = (&self.types.visibility, self.types.allow_private_replies());
        quote! {
            #[doc = #docs]
            #allow
            #visibility trait #ident #generics #supertraits #bounds { #(#methods)* }
        }
    }

    /// A service for any thread is one for a single thread as well.
    fn blanket(&self, sending: &Type, local: &Type) -> TokenStream {
        let methods = self.calls.iter().map(|call| {
            let ((signature, info), names) = (self.signature(call, false), self.fields(call));
            let method = method_ident(call);
            quote!(#signature { <Self as #sending>::#method(self, #info, #(#names),*) })
        });
        let generics = with_service(&sending.generics, sending);
        let (parameters, _, bounds) = generics.split_for_impl();
        quote!(impl #parameters #local for FsmService #bounds { #(#methods)* })
    }

    fn bridge(&self, service: &Type, is_send: bool) -> TokenStream {
        let (protocol, call_type) = (&self.types.this, self.types.enum_of(ItemKind::Call));
        let arms = self.calls.iter().map(|call| {
            let (ty, reply, variant) = (&call_type.ident, &self.reply.ident, &call.variant);
            let (method, fields, locals) =
                (method_ident(call), self.fields(call), Self::locals(call));
            quote! {
                #ty::#variant { #(#fields: #locals),* } => #reply::#variant(
                    <FsmService as #service>::#method(service, info, #(#locals),*).await
                ),
            }
        });
        let mut generics = with_service(&protocol.generics, service);
        // The `for` makes this a condition on the `impl`. Without it, it would be an error to have
        // arguments that are not `Send`, which a local service can take.
        let needs_send =
            is_send.then(|| syn::parse_quote!(for<'fsm> #call_type: ::core::marker::Send));
        generics.make_where_clause().predicates.extend::<Option<syn::WherePredicate>>(needs_send);
        let (parameters, _, bounds) = generics.split_for_impl();
        let bridge = if is_send { quote!(ServedBy) } else { quote!(LocallyServedBy) };
        let (runtime, reply) = (self.types.runtime, self.reply);
        let send = is_send.then(|| quote!(+ ::core::marker::Send));
        // Like `allow_private_replies`, this is about an `impl Future`, whose lints ignore spans.
        let allow = (!is_send).then(|| quote!(#[allow(clippy::future_not_send)]));
        quote! {
            #allow
            impl #parameters #runtime::#bridge<FsmService> for #protocol #bounds {
                // That condition applies only to a block that captures the whole of `call`.
                fn serve(
                    service: &FsmService,
                    info: #runtime::CallInfo,
                    call: #call_type,
                ) -> impl ::core::future::Future<Output = #reply> #send {
                    async move { _ = &call; match call { #(#arms)* } }
                }
            }
        }
    }

    fn enum_impls(&self) -> TokenStream {
        let (types, runtime, reply) = (self.types, self.types.runtime, self.reply);
        let ty = types.enum_of(ItemKind::Call);
        let most =
            types.protocol.machines.iter().try_fold(0, |most, it| Some(it.all_calls()?.max(most)));
        let most = bound_type(&quote!(fsm_rt), most);
        let settling = self.calls.iter().map(|call| {
            let (variant, settles) = (&call.variant, call.settles);
            quote!(Self::#variant { .. } => #settles,)
        });
        let call = ty.implement(
            &quote!(#runtime::Call for),
            &quote! {
                type Info = #runtime::CallInfo;
                type Most = #most;
                #[inline]
                fn settles(&self) -> bool {
                    match self { #(#settling)* }
                }
            },
        );
        let clone = self.calls.iter().any(|it| !it.fields.is_empty()).then(|| self.clone_impl());
        let reply =
            reply.implement(&quote!(#runtime::Reply for), &quote!(type Id = #runtime::CallId;));
        quote!(#call #clone #reply)
    }

    /// Written out, so that an argument that cannot be cloned is told why it must be.
    fn clone_impl(&self) -> TokenStream {
        let arms = self.calls.iter().map(|call| {
            let (variant, fields, locals) = (&call.variant, self.fields(call), Self::locals(call));
            let clones = call.fields.iter().zip(&locals).map(|(field, local)| {
                let span = self.types.source.generated_span(field.ty.unwrap_or_default().start);
                let local = Ident::new(&local.to_string(), span);
                quote_spanned!(span=> fsm_rt::Argument::kept(#local))
            });
            quote!(Self::#variant { #(#fields: #locals),* } => Self::#variant { #(#fields: #clones),* },)
        });
        let method = quote!(fn clone(&self) -> Self { match self { #(#arms)* } });
        self.types.enum_of(ItemKind::Call).implement(&quote!(::core::clone::Clone for), &method)
    }
}

/// `generics`, and a last parameter for a type that implements `service`.
fn with_service(generics: &syn::Generics, service: &Type) -> syn::Generics {
    let mut generics = generics.clone();
    generics.params.push(syn::parse_quote!(FsmService: #service));
    generics
}
