//! A protocol's generic parameters, of which each generated type takes those that it names.

use std::collections::HashSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{GenericParam, WherePredicate};

use crate::diagnostic::Diagnostics;
use crate::source::{Place, Source};
use crate::syntax::tree::Header;

/// syn recurses on `& & & ...`, so bounds cannot be of any length.
const MAX_TOKENS: usize = 400;

#[derive(Default)]
pub(crate) struct Generics {
    pub all: syn::Generics,
}

impl Generics {
    pub(super) fn new(source: &Source, header: &Header, diagnostics: &mut Diagnostics) -> Self {
        let mut all: syn::Generics =
            parse(source, header.generics, diagnostics).unwrap_or_default();
        all.where_clause = parse(source, header.where_clause, diagnostics);
        Self { all }
    }

    /// The parameters that `types` name, with the bounds that name no others.
    pub fn named_in(&self, source: &Source, types: impl Iterator<Item = Place>) -> syn::Generics {
        if self.all.params.is_empty() {
            return syn::Generics::default();
        }
        let words: HashSet<String> =
            types.flat_map(Place::indices).map(|index| spelling(source, index)).collect();
        let (kept, dropped): (Vec<_>, Vec<_>) =
            self.all.params.iter().cloned().partition(|it| words.contains(&name_of(it)));
        let dropped: HashSet<String> = dropped.iter().map(name_of).collect();
        let stands = |node: &dyn ToTokens| !names_any(node.to_token_stream(), &dropped);

        let mut generics =
            syn::Generics { params: kept.into_iter().collect(), ..syn::Generics::default() };
        for parameter in &mut generics.params {
            match parameter {
                GenericParam::Type(parameter) => retain(&mut parameter.bounds, |it| stands(it)),
                GenericParam::Lifetime(parameter) => retain(&mut parameter.bounds, |it| stands(it)),
                GenericParam::Const(_) => {}
            }
        }
        for mut predicate in self.all.where_clause.iter().flat_map(|it| &it.predicates).cloned() {
            if let WherePredicate::Type(predicate) = &mut predicate {
                retain(&mut predicate.bounds, |it| stands(it));
            }
            if stands(&predicate) {
                generics.make_where_clause().predicates.push(predicate);
            }
        }
        generics
    }
}

fn parse<T: syn::parse::Parse>(
    source: &Source,
    place: Place,
    diagnostics: &mut Diagnostics,
) -> Option<T> {
    if place.is_empty() {
        return None;
    }
    if place.indices().len() > MAX_TOKENS {
        diagnostics.error(
            Place::token(place.start),
            format!("generics may be at most {MAX_TOKENS} tokens long"),
        );
        return None;
    }
    let parsed = syn::parse2(source.stream(place));
    parsed
        .inspect_err(|error| {
            diagnostics.error(place, format!("these generics do not parse: {error}"))
        })
        .ok()
}

fn retain<T, P: Default>(list: &mut Punctuated<T, P>, keep: impl Fn(&T) -> bool) {
    *list = std::mem::take(list).into_iter().filter(keep).collect();
}

/// The token at `index`, with the `'` of a lifetime.
fn spelling(source: &Source, index: usize) -> String {
    let tick = if source.word(index.wrapping_sub(1)) == "'" { "'" } else { "" };
    format!("{tick}{}", source.word(index))
}

fn name_of(parameter: &GenericParam) -> String {
    match parameter {
        GenericParam::Lifetime(parameter) => parameter.lifetime.to_string(),
        GenericParam::Type(parameter) => parameter.ident.to_string(),
        GenericParam::Const(parameter) => parameter.ident.to_string(),
    }
}

fn names_any(tokens: TokenStream, names: &HashSet<String>) -> bool {
    let mut tick = "";
    tokens.into_iter().any(|tree| {
        let prefix = std::mem::take(&mut tick);
        match tree {
            TokenTree::Group(group) => return names_any(group.stream(), names),
            TokenTree::Ident(ident) => return names.contains(&format!("{prefix}{ident}")),
            TokenTree::Punct(punct) if punct.as_char() == '\'' => tick = "'",
            _ => {}
        }
        false
    })
}
