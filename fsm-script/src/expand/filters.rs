//! The filters under `Events:`, which judge input for a live machine and for a new one.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use super::machine::MachineExpander;
use super::types::angled;
use crate::model::{Filter, Guard, Initiator};
use crate::syntax::tree::Code;

impl MachineExpander<'_> {
    /// The method `admits`.
    pub(super) fn filters(&self) -> Option<TokenStream> {
        let (early, others): (Vec<_>, Vec<_>) =
            self.machine.filters.iter().partition(|filter| self.is_early(filter));
        let arms: TokenStream = others.into_iter().map(|it| self.filter_arm(it)).collect();
        let otherwise = if early.is_empty() {
            quote!(true)
        } else {
            let cx = self.cx();
            quote!(Self::fsm_admits(item, delivery, #cx))
        };
        let (this, cx, input, context) =
            (&self.receiver, self.cx_parameter(), self.types.input(), self.types.context());
        (!self.machine.filters.is_empty()).then(|| quote! {
            #[inline]
            fn admits(&#this, item: &#input, delivery: fsm_rt::Delivery, #cx: &#context) -> bool {
                match item { #arms _ => #otherwise }
            }
        })
    }

    /// The function `fsm_admits`, with the filters that can run before there is a machine.
    pub(super) fn early_filters(&self) -> Option<TokenStream> {
        let early = self.machine.filters.iter().filter(|filter| self.is_early(filter));
        let arms: TokenStream = early.map(|filter| self.filter_arm(filter)).collect();
        let (cx, input, context) = (self.cx_parameter(), self.types.input(), self.types.context());
        let lifetimes = angled(&self.types.lifetimes(true));
        (!arms.is_empty()).then(|| quote! {
            #[inline]
            fn fsm_admits #lifetimes(item: &#input, delivery: fsm_rt::Delivery, #cx: &#context) -> bool {
                match item { #arms _ => true }
            }
        })
    }

    /// Whether the input of `initiator` has a filter that must be shown the new machine.
    pub(super) fn has_late_filter(&self, initiator: &Initiator<'_>) -> bool {
        self.machine.filters.iter().any(|it| it.item == initiator.item && self.reads_machine(it))
    }

    /// Whether it judges input that may start a machine, and needs no machine for that.
    fn is_early(&self, filter: &Filter<'_>) -> bool {
        self.machine.initiators.iter().any(|initiator| initiator.item == filter.item)
            && !self.reads_machine(filter)
    }

    fn reads_machine(&self, filter: &Filter<'_>) -> bool {
        let mut reads = filter.guard.rust().iter().any(|&it| self.source.contains(it, "self"));
        filter.guard.visit(&mut |guard| {
            if let Guard::Code(Code::Call { name, .. }) = guard {
                reads |= self.machine.function(&name.text).is_none_or(|it| !it.is_associated);
            }
        });
        reads
    }

    fn filter_arm(&self, filter: &Filter<'_>) -> TokenStream {
        let (rust, mut passes_item) = (filter.guard.rust(), false);
        filter.guard.visit(&mut |guard| {
            passes_item |= matches!(guard, Guard::Code(Code::Call { arguments: None, .. }))
        });
        let trigger = Ident::new("trigger", Span::call_site());
        let whole = self.whole(&filter.input, &rust).map(|name| quote!(let #name = #trigger;));
        let trigger = (passes_item || whole.is_some()).then_some(trigger);
        let pattern = self.test_pattern(&filter.input, &rust, trigger);
        let sender =
            self.sender(&filter.input, &rust).map(|name| quote!(let #name = fsm_rt::sender(item);));
        let guard =
            Self::after_lets(whole.into_iter().chain(sender), self.guard(&filter.guard, None));
        quote!(#pattern => #guard,)
    }
}
