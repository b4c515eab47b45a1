//! The procedural half of `fsm_runtime::fsm_script!`. Depend on `fsm-runtime`, not on this crate.

use proc_macro::TokenStream;

/// Compiles a script. The first token names the runtime crate.
#[doc(hidden)]
#[proc_macro]
pub fn compile(input: TokenStream) -> TokenStream {
    fsm_script::expand_macro(input.into()).into()
}
