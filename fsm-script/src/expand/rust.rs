//! What is done to the user's Rust on its way into the generated code.

use std::time::Duration;

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::model::duration;
use crate::source::{Kind, Place, Source};

/// Common macros that hold no `return`, and so need no closure around them.
const HARMLESS: [&str; 11] = [
    "assert",
    "assert_eq",
    "cfg",
    "eprintln",
    "format",
    "matches",
    "panic",
    "println",
    "vec",
    "write",
    "writeln",
];

/// The user's Rust, in which `5s` is a `Duration`.
pub(super) fn value(source: &Source, place: Place) -> TokenStream {
    let duration_at = |index| duration(source, Place::token(index));
    let literals = place.indices().filter(|&index| source[index].kind == Kind::Literal);
    let marked: Vec<_> = literals.filter(|&index| duration_at(index).is_some()).collect();
    source.stream_replacing(place, &marked, &|index| {
        (constant(duration_at(index).unwrap_or_default(), source.generated_span(index)), 1)
    })
}

fn constant(duration: Duration, span: Span) -> TokenStream {
    let (constructor, count) = match duration.subsec_nanos() {
        0 => (quote!(from_secs), duration.as_secs().into()),
        nanos if nanos % 1_000_000 == 0 => (quote!(from_millis), duration.as_millis()),
        _ => (quote!(from_nanos), duration.as_nanos()),
    };
    let count = Literal::u128_unsuffixed(count);
    quote_spanned!(span=> fsm_rt::Duration::#constructor(#count))
}

/// The user's block in braces of our own, which no lint calls needless.
pub(super) fn braced(source: &Source, block: Place) -> TokenStream {
    let inside = value(source, block.inside());
    quote_spanned!(source.generated_span(block.start)=> { #inside })
}

/// `code`, which holds the user's `rust`, as a function of its own if that could return. It must
/// not leave the generated function, which has hooks to run and clocks to start.
pub(super) fn contained(source: &Source, rust: Place, code: TokenStream) -> TokenStream {
    let is_macro = |index: usize| {
        source.word(index + 1) == "!"
            && source[index].kind == Kind::Ident
            && matches!(source.word(index + 2), "(" | "[" | "{")
            && !HARMLESS.contains(&source.word(index))
    };
    if returns(source, rust) || rust.indices().any(is_macro) {
        quote_spanned!(source.generated_span(rust.start)=> fsm_rt::apart(|| #code))
    } else {
        code
    }
}

/// Whether `rust` has a `return` or a `?` in plain sight.
pub(super) fn returns(source: &Source, rust: Place) -> bool {
    rust.indices().any(|index| matches!(source.word(index), "return" | "?"))
}

/// Whether the value of a block is `Ok(..)`.
pub(super) fn ends_in_ok(source: &Source, block: Place) -> bool {
    let last = source.outermost(block.inside()).last();
    last.is_some_and(|last| source.word(last) == "(" && source.word(last - 1) == "Ok")
}

/// Whether a block plainly ends without a value: in a `;`, or in an assignment.
pub(super) fn has_no_value(source: &Source, block: Place) -> bool {
    let tokens: Vec<_> = source.outermost(block.inside()).map(|it| source.word(it)).collect();
    let last = tokens.rsplit(|&word| word == ";").next().unwrap_or_default();
    let assigns = matches!(last.first(), Some(&("self" | "cx" | "*" | "_"))) && last.contains(&"=");
    (last.is_empty() || assigns) && !returns(source, block)
}
