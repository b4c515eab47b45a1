//! What one script does with calls: making, handing over and cancelling them.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::machine::MachineExpander;
use super::number;
use super::regions::range;
use super::service::bound_type;
use super::types::angled;
use crate::model::{Branch, InputUse, ItemId, StateId, Target, Trigger};
use crate::source::{Place, respan};
use crate::syntax::tree::ItemKind;

/// The state to which what an action starts belongs.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub state: StateId,
    /// Whether the rule of another region may leave it in the same step.
    pub may_be_left: bool,
}

impl<'a> MachineExpander<'a> {
    pub(super) fn owner(&self, branch: &Branch<'_>) -> Option<Owner> {
        let is_internal =
            branch.rule.target.is_none() && !matches!(branch.trigger, Trigger::Hook(_));
        Some(Owner { state: branch.owner()?, may_be_left: is_internal && self.has_regions() })
    }

    /// The field of outstanding calls, as `own_fields` lists it.
    pub(super) fn calls_field(&self, rt: &TokenStream) -> Option<[TokenStream; 3]> {
        self.makes_calls.then(|| {
            let (call, state) = (self.types.enum_of(ItemKind::Call), &self.state_type);
            let levels = Some(self.machine.states.most_active(None));
            let [most, owners] = [self.machine.most_calls(), levels].map(|it| bound_type(rt, it));
            let ty = quote!(#rt::Calls<#call, #state, #most, #owners>);
            [quote!(fsm_calls), ty, quote!(fsm_rt::Default::default())]
        })
    }

    pub(super) fn make_call(
        &self,
        owner: Option<Owner>,
        call: ItemId,
        arguments: &[Place],
    ) -> Option<TokenStream> {
        let (this, cx, state) = (&self.receiver, self.cx(), self.state(owner?.state));
        let call = self.item_value(call, arguments);
        let make = match owner?.may_be_left {
            true => {
                quote!(make_unless_left((#state, change.heir::<Self>(&step, #state)), call, #cx))
            }
            false => quote!(make(#state, call, #cx)),
        };
        // The arguments may borrow `self` and `cx`, so they come first.
        Some(quote!({ let call = #call; #this.fsm_calls.#make }))
    }

    /// The range of the positions of the states that `branch` leaves if they are active.
    pub(super) fn left(&self, branch: &Branch<'a>, target: Target<'a>) -> TokenStream {
        self.by_domain(branch, target, |domain| range(self.machine.states.inside(domain)))
    }

    /// What becomes of the calls of the states that a transition leaves.
    pub(super) fn leave_calls(
        &self,
        branch: &Branch<'a>,
        target: Target<'a>,
    ) -> Option<TokenStream> {
        self.makes_calls.then(|| {
            let (this, cx, left) = (&self.receiver, self.cx(), self.left(branch, target));
            let heir = self.settles.then(|| self.state(target.state)).into_iter();
            quote! {
                #this.fsm_calls.leave(#left, #cx);
                #(#this.fsm_calls.hand_over(#left, #heir);)*
            }
        })
    }

    /// How many calls `branch` would cancel now, if it can cancel any.
    pub(super) fn cancellations(&self, branch: &Branch<'a>) -> Option<TokenStream> {
        let (this, target) = (&self.receiver, branch.rule.target.filter(|_| self.makes_calls)?);
        if self.machine.states[target.leaf].ends_machine && !self.has_regions() {
            return Some(quote!(#this.fsm_calls.len()));
        }
        let left = self.left(branch, target);
        Some(quote!(#this.fsm_calls.cancelled_by_leaving(#left)))
    }

    /// The most calls that fit, where only `Capacity:` bounds them.
    pub(super) fn checked_call_bound(&self) -> Option<usize> {
        self.machine.most_calls().filter(|&most| Some(most) != self.machine.calls.most)
    }

    /// The test that the calls of `branch` will fit.
    pub(super) fn test_call_room(&self, branch: &Branch<'a>) -> Option<TokenStream> {
        let most = self.checked_call_bound()?;
        let made = Some(self.machine.room_needed(branch).calls).filter(|&made| made > 0)?;
        let (this, cancelled) = (&self.receiver, self.cancellations(branch).into_iter());
        let (most, made) = (number(most), number(made));
        Some(quote! {
            if #this.fsm_calls.len() #(- #cancelled)* + #made > #most {
                return fsm_rt::Fired::TooManyCalls;
            }
        })
    }

    /// The methods of `Definition` through which the pulse reaches the calls.
    pub(super) fn call_access(&self) -> Option<TokenStream> {
        self.makes_calls.then(|| {
            let (call, state) = (self.types.enum_of(ItemKind::Call), &self.state_type);
            let calls =
                quote!(fsm_rt::Calls<#call, #state, impl fsm_rt::Bound, impl fsm_rt::Bound>);
            quote! {
                #[inline]
                fn outstanding(&self) -> fsm_rt::Option<&#calls> {
                    fsm_rt::Some(&self.fsm_calls)
                }
                #[inline]
                fn outstanding_mut(&mut self) -> fsm_rt::Option<&mut #calls> {
                    fsm_rt::Some(&mut self.fsm_calls)
                }
            }
        })
    }

    /// The methods that every script of a protocol with calls has.
    pub(super) fn call_methods(&self) -> Option<TokenStream> {
        let (types, reply) = (self.types, self.types.reply.as_ref()?);
        let (visibility, call, error) =
            (&types.visibility, types.enum_of(ItemKind::Call), types.error());
        let (lifetimes, host, input) = (angled(&types.lifetimes(true)), self.host(), types.input());
        let calls = if self.makes_calls {
            quote!(self.fsm_calls.iter())
        } else {
            quote!(::core::iter::empty())
        };
        let checks = self.answer_checks();
        Some(quote! {
            /// Answers the call `id` and pulses. If the call is no longer outstanding, no rule takes
            /// the answer, or a `?` fails, the error holds it.
            #[inline]
            #visibility fn handle_answer #lifetimes(
                &mut self,
                id: fsm_rt::CallId,
                reply: #reply,
                cx: #host,
            ) -> fsm_rt::Result<(), #error> {
                let answer: #input = fsm_rt::Input::Answer(fsm_rt::Answer::new(id, reply));
                fsm_rt::handle(self, answer, fsm_rt::Delivery::Addressed, cx)
            }

            /// Its own calls that have been neither answered nor cancelled, in the order made.
            #[inline]
            #visibility fn calls(&self) -> impl ::core::iter::Iterator<Item = (fsm_rt::CallId, &#call)> {
                #calls
            }

            #checks
        })
    }

    /// A `match` for each set of rules that must take all of a call's answers, for rustc to check.
    fn answer_checks(&self) -> Option<TokenStream> {
        let (machine, items) = (self.machine, &self.types.protocol.items);
        let (mut seen, mut checks) = (HashSet::new(), Vec::new());
        // A rule with an error may be the missing one.
        for (&leaf, calls) in machine.calls.running.iter().filter(|_| machine.broken.is_empty()) {
            for &call in calls {
                let inputs = machine.branches_in(leaf).flat_map(|(_, branch)| branch.inputs());
                let inputs: Vec<_> = inputs.filter(|input| input.accepts(call, items)).collect();
                let places: Vec<_> = inputs.iter().map(|input| input.written).collect();
                if !inputs.iter().any(|input| input.is_total()) && seen.insert(places) {
                    checks.extend(self.answer_check(call, &inputs));
                }
            }
        }
        let reply = self.types.reply.as_ref().filter(|_| !checks.is_empty())?;
        Some(quote! {
            /// Never called. It compiles only if the rules name every answer that can come.
            fn fsm_check_answers(any: fn() -> #reply) { #(#checks)* }
        })
    }

    fn answer_check(&self, call: ItemId, inputs: &[&InputUse<'_>]) -> Option<TokenStream> {
        let (ty, variant) =
            (&self.types.reply.as_ref()?.ident, &self.types.protocol.items[call].variant);
        let patterns = inputs.iter().map(|input| {
            // Rules with conditions may repeat a pattern, which is no cause for a lint.
            let pattern = self.reply_pattern(input);
            if self.source.contains(input.written, "$crate") {
                return pattern;
            }
            respan(pattern, &|span| Span::call_site().located_at(span))
        });
        let span = self.source.generated_span(inputs.first()?.written.start);
        let answer = Ident::new("answer", span);
        // A last arm from elsewhere keeps rustc from advising that an arm be put into the rule.
        let last = quote_spanned!(Span::mixed_site()=> _ if false => {});
        let check = quote_spanned!(span=> match #answer { #(#patterns => {})* #last });
        Some(quote!(match any() { #ty::#variant(#answer) => #check, _ => {} }))
    }
}
