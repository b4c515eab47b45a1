//! What keeps a `#[secret]` value out of logs and history.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::snapshot::bounded;
use super::types::{Type, Types, fallback_debug};
use crate::model::{Item, field_ident};
use crate::source::Place;
use crate::syntax::tree::{Field, Name};

/// A struct or a variant, as `Debug` shows it.
pub(super) struct Shown {
    name: String,
    /// After `Self`, or `Self::Variant`.
    path: TokenStream,
    /// Each field's name, and its type unless it is secret.
    fields: Vec<(TokenStream, Option<TokenStream>)>,
}

impl Shown {
    fn has_secret(&self) -> bool {
        self.fields.iter().any(|(_, ty)| ty.is_none())
    }

    fn arm(&self) -> TokenStream {
        let Self { name, path, fields } = self;
        let (mut patterns, mut calls) = (Vec::new(), Vec::new());
        let is_tuple = fields.first().is_some_and(|(field, _)| field.to_string() == "0");
        for (index, (field, ty)) in fields.iter().enumerate() {
            let value = quote::format_ident!("field_{index}");
            let label = (!is_tuple).then(|| field.to_string().replace("r#", "")).into_iter();
            patterns.extend(ty.as_ref().map(|_| quote!(#field: #value,)));
            let value = ty.as_ref().map_or_else(|| quote!(fsm_rt::Secret), |_| quote!(#value));
            calls.push(quote!(.field(#(#label,)* &#value)));
        }
        let start = if is_tuple { quote!(debug_tuple) } else { quote!(debug_struct) };
        quote!(#path { #(#patterns)* .. } => f.#start(#name) #(#calls)* .finish(),)
    }
}

impl Types<'_> {
    fn shown_field(&self, name: &Name, ty: Place) -> (TokenStream, Option<TokenStream>) {
        let ty = self.name_lifetimes(ty, &quote!('static));
        let is_shown = !self.protocol.secrets.hides(name);
        (field_ident(self.source, name, true).into_token_stream(), is_shown.then_some(ty))
    }

    pub fn shown_variant(&self, variant: &proc_macro2::Ident, fields: &[Field]) -> Shown {
        let fields = fields.iter().map(|it| self.shown_field(&it.name, it.ty.unwrap_or_default()));
        Shown { name: variant.to_string(), path: quote!(Self::#variant), fields: fields.collect() }
    }

    pub fn shown_answer(&self, call: &Item<'_>) -> Shown {
        let ty = (!self.protocol.secrets.hides_answer(call.name)).then(|| self.owned(call.reply));
        Shown { fields: vec![(quote!(0), ty)], ..self.shown_variant(&call.variant, &[]) }
    }

    /// A struct of these variables, and then of fields that the script does not declare.
    pub fn shown_struct<'v>(
        &self,
        ty: &Type,
        variables: impl Iterator<Item = &'v &'v crate::syntax::tree::Variable>,
        others: impl Iterator<Item = TokenStream>,
    ) -> Shown {
        let fields = variables.map(|it| self.shown_field(&it.name, it.ty));
        let fields = fields.chain(others.map(|name| (name, Some(quote!(())))));
        Shown { name: ty.ident.to_string(), path: quote!(Self), fields: fields.collect() }
    }

    /// What is left of the `written` derives, and the `Debug` that takes the place of a derived one
    /// if `ty` holds a secret.
    pub fn keep_secrets(
        &self,
        ty: &Type,
        written: &[Place],
        shown: impl FnOnce() -> Vec<Shown>,
    ) -> (Vec<Place>, Option<TokenStream>) {
        let secrets = &self.protocol.secrets;
        let has_any = secrets.saved_fields.len() + secrets.saved_answers.len() > 0;
        let shown = if has_any && self.derives(written, "Debug") { shown() } else { Vec::new() };
        if !shown.iter().any(Shown::has_secret) {
            return (written.to_vec(), None);
        }
        let debug = quote!(::core::fmt::Debug);
        let mut ty = bounded(ty, &debug);
        // As a derive does, for a field such as `T::Item`.
        let parameters: Vec<_> = ty.generics.type_params().map(|it| it.ident.to_string()).collect();
        for field in shown.iter().flat_map(|it| &it.fields).filter_map(|it| it.1.as_ref()) {
            if parameters.iter().any(|it| field.to_string().contains(&format!("{it} ::"))) {
                ty.generics.make_where_clause().predicates.push(syn::parse_quote!(#field: #debug));
            }
        }
        let arms = shown.iter().map(Shown::arm);
        let others = written.iter().filter(|it| self.source.word(it.end - 1) != "Debug");
        (others.copied().collect(), Some(fallback_debug(&ty, &quote!(match self { #(#arms)* }))))
    }

    /// The constant of `Protocol` from which a store learns what to leave out.
    pub fn secret_names(&self) -> Option<TokenStream> {
        let secrets = &self.protocol.secrets;
        let (fields, answers) = (&secrets.saved_fields, &secrets.saved_answers);
        (fields.len() + answers.len() > 0).then(|| {
            quote! {
                const SECRETS: fsm_rt::Secrets =
                    fsm_rt::Secrets { fields: &[#(#fields),*], answers: &[#(#answers),*] };
            }
        })
    }
}
