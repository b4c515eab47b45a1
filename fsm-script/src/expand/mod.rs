//! From the model to Rust.
//!
//! Types come first, and stand where the macro was called. Everything else stands in `const _`
//! blocks, where `fsm_rt` names the runtime: one for each script, which begins with its rules, and a
//! last one for what the scripts share. Names need no `allow`: they get spans from the macro,
//! which lints leave alone, and the user's own Rust keeps its spans, and its lints.

mod api;
mod branches;
mod calls;
mod children;
mod code;
mod completion;
mod definition;
mod docs;
mod entering;
mod filters;
mod fire;
mod hooks;
mod inputs;
mod inspect;
mod items;
mod joins;
mod key;
mod layout;
mod machine;
mod matching;
mod parking;
mod policy;
mod protocol;
mod regions;
mod removed;
mod routing;
mod rust;
mod saved_children;
mod secrets;
mod select;
mod serde;
mod service;
mod snapshot;
mod start;
mod states;
mod timers;
mod types;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use self::machine::MachineExpander;
use self::types::Types;
use crate::model::Protocol;
use crate::source::Source;

/// `runtime` is the path of the crate `fsm_runtime`.
pub(crate) fn expand(
    source: &Source,
    protocol: &Protocol<'_>,
    runtime: &TokenStream,
) -> TokenStream {
    let types = Types::new(source, protocol, runtime);
    let machines: Parts = (protocol.machines.iter())
        .map(|machine| MachineExpander::new(&types, machine).expand())
        .collect();
    let shared: Parts = [items::expand(&types), service::expand(&types), protocol::expand(&types)]
        .into_iter()
        .collect();
    let (routing, inspection) = (routing::expand(&types), inspect::expand(&types));
    let (common, storage) = (shared.implementations, protocol::require_storage(&types));
    let common = types.scope(&quote!(#common #routing #inspection #storage));
    let serde = types.import_serde();
    let parts = [machines.declarations, shared.declarations, machines.implementations, common];
    quote!(#serde #(#parts)*)
}

/// Code for the two halves of the output.
#[derive(Default)]
struct Parts {
    declarations: TokenStream,
    implementations: TokenStream,
}

impl FromIterator<Self> for Parts {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.declarations.extend(part.declarations);
            all.implementations.extend(part.implementations);
        }
        all
    }
}

/// A line for a reader, before a `match` arm. Tokens hold no comments, so it is a doc attribute,
/// which its span from the macro keeps from the lint `unused_doc_comments`.
fn note(text: &str) -> TokenStream {
    let text = format!(" {}", text.replace(char::is_control, " "));
    quote!(#[doc = #text])
}

/// A number without a type suffix.
fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// A bound, where `None` is no bound.
fn bound(value: Option<usize>) -> TokenStream {
    let value = value.map(number);
    value.map_or_else(|| quote!(usize::MAX), |value| quote!(#value))
}

/// An `Option` of a number.
fn optional(value: Option<usize>) -> TokenStream {
    option_of(value.map(number))
}

fn option_of(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(fsm_rt::None), |value| quote!(fsm_rt::Some(#value)))
}
