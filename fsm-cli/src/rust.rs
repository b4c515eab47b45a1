//! Parsing the Rust in a script.

use fsm_script::{Fragment, FragmentError};
use proc_macro2::{Span, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;

/// syn recurses on prefix operators, closures and the like, with no limit of its own.
const MAX_RUN: usize = 5_000;
/// Enough for [`MAX_RUN`] levels in a debug build. Only the pages that are used take memory.
pub const STACK_BYTES: usize = 256 << 20;

pub fn parse(fragment: Fragment, text: &str) -> Result<(), FragmentError> {
    let parsed = text.parse().map_err(syn::Error::from).and_then(|tokens: TokenStream| {
        check_length(tokens.clone(), 0)?;
        match fragment {
            Fragment::ImplItem => syn::parse2::<syn::ImplItem>(tokens).and_then(has_body),
            Fragment::Expression => syn::parse2::<syn::Expr>(tokens).map(drop),
            Fragment::Arguments => arguments.parse2(tokens),
            Fragment::Pattern => syn::Pat::parse_multi_with_leading_vert.parse2(tokens).map(drop),
            Fragment::Type => syn::parse2::<syn::Type>(tokens).map(drop),
        }
    });
    parsed.map_err(|error| {
        // An error about the end of the text has an empty span.
        let bytes = error.span().byte_range();
        let offset = if bytes.is_empty() { text.len() } else { bytes.start };
        FragmentError { offset, message: format!("in this Rust: {error}") }
    })
}

fn arguments(input: ParseStream<'_>) -> syn::Result<()> {
    let inside;
    syn::parenthesized!(inside in input);
    Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated(&inside).map(drop)
}

/// syn passes on, unparsed, what only a macro could accept.
fn has_body(item: syn::ImplItem) -> syn::Result<()> {
    match item {
        syn::ImplItem::Verbatim(tokens) => {
            let last = tokens.into_iter().last().map_or_else(Span::call_site, |it| it.span());
            Err(syn::Error::new(last, "expected a body or a value"))
        }
        _ => Ok(()),
    }
}

/// Bounds the depth of the syntax tree by the tokens of the statements that are still open.
fn check_length(tokens: TokenStream, outer: usize) -> syn::Result<()> {
    let (mut run, mut commas_nest, mut previous) = (outer, false, ' ');
    for tree in tokens {
        run += 1;
        if run > MAX_RUN {
            let message = format!("a statement may have at most {MAX_RUN} tokens; split this one");
            return Err(syn::Error::new(tree.span(), message));
        }
        let mark = if let TokenTree::Punct(punct) = &tree { punct.as_char() } else { ' ' };
        match (tree, previous, mark) {
            (TokenTree::Group(group), ..) => check_length(group.stream(), run)?,
            (_, _, ';') | (_, '=', '>') => (run, commas_nest) = (outer, false),
            (_, _, ',') if !commas_nest => run = outer,
            (_, _, '<' | '|') => commas_nest = true,
            _ => {}
        }
        previous = mark;
    }
    Ok(())
}
