//! From the model to Rust.
//!
//! Types stand where the macro was called. Everything else stands in `const _` blocks, where
//! `fsm_rt` names the runtime. Nothing carries an `allow`: names get spans from the macro, which
//! lints leave alone, and the user's own Rust keeps its spans, and its lints.

mod api;
mod code;
mod definition;
mod docs;
mod fire;
mod hooks;
mod inspect;
mod items;
mod machine;
mod matching;
mod policy;
mod protocol;
mod routing;
mod rust;
mod select;
mod serde;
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
    let machines =
        protocol.machines.iter().map(|machine| MachineExpander::new(&types, machine).expand());
    let (items, common) = (items::expand(&types), protocol::expand(&types));
    let routing = routing::expand(&types);
    let inspection = inspect::expand(&types);
    let serde = types.import_serde();
    quote!(#serde #(#machines)* #items #common #routing #inspection)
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
