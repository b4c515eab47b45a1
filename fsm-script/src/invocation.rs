//! The three forms of a macro call: a script, the path of one, or what build.rs wrote.

use std::path::PathBuf;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use crate::compile::Compilation;
use crate::disk::{self, canonical};
use crate::load::Loader;
use crate::source::{Source, respan};

/// Expands a call of `fsm_script!`, whose first token names the runtime crate.
#[doc(hidden)]
pub fn expand_macro(input: TokenStream) -> TokenStream {
    let mut trees = input.into_iter();
    let runtime = trees.next().into_iter().collect();
    let trees: Vec<TokenTree> = trees.collect();
    let anchor = trees.first().map_or_else(Span::call_site, TokenTree::span);
    let mut loader = Loader::new(Source::new(anchor));
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).unwrap_or_default();

    let is_from_build =
        matches!(trees.first(), Some(TokenTree::Punct(mark)) if mark.as_char() == '@');
    let path = || syn::parse2::<syn::LitStr>(trees[..1].iter().cloned().collect()).ok();
    if is_from_build {
        read_checked(&mut loader, &trees);
    } else if let Some(path) = (trees.len() == 1).then(path).flatten() {
        match disk::read(&package.join(path.value())) {
            Ok(file) => loader.add_file(file),
            Err(error) => {
                let message = error.to_string();
                return quote_spanned!(anchor=> ::core::compile_error! { #message });
            }
        }
    } else {
        let tokens = loader.source.read_tokens(trees.into_iter().collect());
        loader.add(tokens);
        loader.add_includes(&package);
    }

    // Without this, an edit to a file would rebuild nothing.
    let paths: Vec<_> = loader
        .source
        .files
        .iter()
        .map(|file| canonical(&file.path).to_string_lossy().into_owned())
        .collect();
    for file in &mut loader.source.files {
        file.path = file.path.strip_prefix(&package).unwrap_or(&file.path).to_owned();
    }
    let Compilation { source, diagnostics, code, .. } = Compilation::finish(loader, Some(&runtime));
    let diagnostics = diagnostics.iter().map(|it| it.to_tokens(&source));
    quote! {
        #(#diagnostics)*
        #(const _: &[u8] = ::core::include_bytes!(#paths);)*
        #code
    }
}

/// Reads `@ { root } @ { included } ...`. Each included file has come through a `macro_rules!` of
/// its own, whose hygiene would hide `self` and `cx` from it.
fn read_checked(loader: &mut Loader, trees: &[TokenTree]) {
    let groups = trees
        .iter()
        .filter_map(|tree| if let TokenTree::Group(group) = tree { Some(group) } else { None });
    let anchor = loader.source.anchor;
    loader.is_checked = true;
    for (index, group) in groups.enumerate() {
        let stream = if index == 0 {
            group.stream()
        } else {
            respan(group.stream(), &|span| span.resolved_at(anchor))
        };
        let tokens = loader.source.read_tokens(stream);
        loader.add(tokens);
    }
}
