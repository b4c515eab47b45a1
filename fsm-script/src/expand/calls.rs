//! What one script does with calls: making, handing over and cancelling them, and `Done`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::machine::MachineExpander;
use super::number;
use super::service::bound_type;
use super::types::angled;
use crate::model::{Branch, InputUse, ItemId, StateId, Target};
use crate::source::{Place, respan};
use crate::syntax::tree::ItemKind;

impl MachineExpander<'_> {
    /// The field of outstanding calls, as `own_fields` lists it.
    pub(super) fn calls_field(&self, rt: &TokenStream) -> Option<[TokenStream; 3]> {
        self.makes_calls.then(|| {
            let (call, state) = (self.types.enum_of(ItemKind::Call), &self.state_type);
            let levels = self.machine.states.iter().map(|(_, state)| state.depth + 1).max();
            let [most, owners] = [self.machine.most_calls(), levels].map(|it| bound_type(rt, it));
            let ty = quote!(#rt::Calls<#call, #state, #most, #owners>);
            [quote!(fsm_calls), ty, quote!(fsm_rt::Default::default())]
        })
    }

    pub(super) fn make_call(
        &self,
        owner: Option<StateId>,
        call: ItemId,
        arguments: &[Place],
    ) -> Option<TokenStream> {
        let (this, cx, owner) = (&self.receiver, self.cx(), self.state(owner?));
        let call = self.item_value(call, arguments);
        // The arguments may borrow `self` and `cx`, so they come first.
        Some(quote!({ let call = #call; #this.fsm_calls.make(#owner, call, #cx) }))
    }

    pub(super) fn is_done(&self, state: Option<StateId>) -> TokenStream {
        let (this, state) = (&self.receiver, state.filter(|_| self.makes_calls));
        state
            .map(|it| self.state(it))
            .map_or(quote!(false), |it| quote!(#this.fsm_calls.is_done(#it)))
    }

    /// A rule that stays, and needs nothing but `Done`, fires once each time that comes to hold.
    pub(super) fn use_up_done(&self, branch: &Branch<'_>) -> Option<TokenStream> {
        let (this, states) =
            (&self.receiver, branch.dones().into_iter().map(|it| self.state(it.0)));
        (self.makes_calls && branch.uses_up_done())
            .then(|| quote!(#(#this.fsm_calls.use_up_done(#states);)*))
    }

    /// A slice of the states that keep their calls when `branch` goes to `target`.
    fn kept(&self, branch: &Branch<'_>, target: Target<'_>) -> TokenStream {
        let (states, route) = (&self.machine.states, self.machine.route(branch, target));
        let around = branch.source.into_iter().flat_map(|source| states.path(source));
        let kept = around.filter(|&it| !route.always_leaves(it)).chain(route.sometimes_kept());
        let kept = kept.map(|state| self.state(state));
        quote!(&[#(#kept),*])
    }

    /// What becomes of the calls of the states that a transition leaves.
    pub(super) fn leave_calls(
        &self,
        branch: &Branch<'_>,
        target: Target<'_>,
    ) -> Option<TokenStream> {
        self.makes_calls.then(|| {
            let (this, cx, kept) = (&self.receiver, self.cx(), self.kept(branch, target));
            let heir = self.settles.then(|| self.state(target.state)).into_iter();
            quote! {
                #this.fsm_calls.leave(#kept, #cx);
                #(#this.fsm_calls.hand_over(#kept, #heir);)*
            }
        })
    }

    /// How many calls `branch` would cancel now, if it can cancel any.
    pub(super) fn cancellations(&self, branch: &Branch<'_>) -> Option<TokenStream> {
        let (this, target) = (&self.receiver, branch.rule.target.filter(|_| self.makes_calls)?);
        if self.machine.states[target.leaf].is_final {
            return Some(quote!(#this.fsm_calls.len()));
        }
        let kept = self.kept(branch, target);
        Some(quote!(#this.fsm_calls.cancelled_by_leaving(#kept)))
    }

    /// The test that the calls of `branch` will fit, where only `Capacity:` bounds them.
    pub(super) fn test_call_room(&self, branch: &Branch<'_>) -> Option<TokenStream> {
        let machine = self.machine;
        let most = machine.most_calls().filter(|&most| Some(most) != machine.calls.most)?;
        let made = Some(machine.room_needed(branch).calls).filter(|&made| made > 0)?;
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
            let holds_done = self.holds_done();
            quote! {
                #[inline]
                fn outstanding(&self) -> fsm_rt::Option<&#calls> {
                    fsm_rt::Some(&self.fsm_calls)
                }
                #[inline]
                fn outstanding_mut(&mut self) -> fsm_rt::Option<&mut #calls> {
                    fsm_rt::Some(&mut self.fsm_calls)
                }
                #holds_done
            }
        })
    }

    fn holds_done(&self) -> Option<TokenStream> {
        let mut awaited: BTreeMap<StateId, BTreeSet<Vec<StateId>>> = BTreeMap::new();
        for branch in self.machine.branches.iter().filter(|it| it.waits_for_done()) {
            awaited.entry(branch.source?).or_default().insert(branch.awaited());
        }
        let tests = self.by_depth(awaited.keys().copied(), false, |source| {
            let each = awaited[&source].iter().map(|states| {
                let states = states.iter().map(|&state| self.is_done(Some(state)));
                quote!(holds |= #(#states)&&*;)
            });
            each.collect()
        });
        let (this, tests) = (&self.receiver, tests.into_iter().map(|(_, test)| test));
        (!awaited.is_empty()).then(|| {
            quote! {
                #[inline]
                fn holds_done(&#this) -> bool {
                    let (state, mut holds) = (#this.fsm_state, false);
                    #(#tests)*
                    holds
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

            /// The calls that have been neither answered nor cancelled, in the order made.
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
