//! The `impl`s through which the runtime's pulse sees a script.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::machine::MachineExpander;
use super::{bound, number, option_of};
use crate::model::{Branch, Delay, Moment, StateId, Target, Timer, Trigger};
use crate::syntax::tree::TimerKind;

/// Each leaf costs the optimiser a copy of the dispatch.
const MOST_FLATTENED: usize = 16;

impl MachineExpander<'_> {
    pub(super) fn script_table(&self) -> TokenStream {
        let (machine, name) = (self.machine, &self.machine.written.text);
        let states = machine.states.iter().map(|(_, state)| &state.name.text);
        let key = option_of(machine.key_field().map(|it| &it.name.text));
        let saved_key =
            machine.key_field().map(|it| self.source.saved_name(it.attributes, &it.name.text));
        let saved_key = option_of(saved_key);
        let runs = machine.branches.chunk_by(|first, second| Rc::ptr_eq(&first.rule, &second.rule));
        let rules = runs.flat_map(|run| {
            std::iter::repeat_n(Literal::string(&self.label(&run[0].rule)), run.len())
        });
        let targets = machine.branches.iter().map(|branch| {
            match branch.rule.target.map(Target::surely_entered) {
                target if self.is_large => {
                    number(target.unwrap_or(machine.states.len())).into_token_stream()
                }
                Some(target) => {
                    let target = self.state(target);
                    quote!(#target as u32)
                }
                None => quote!(fsm_rt::NO_TARGET),
            }
        });
        quote! {
            static FSM_SCRIPT: fsm_rt::Script = fsm_rt::Script {
                name: #name,
                key: #key,
                saved_key: #saved_key,
                states: &[#(#states),*],
                rules: &[#(#rules),*],
                targets: &[#(#targets),*],
            };
        }
    }

    pub(super) fn definition(&self) -> TokenStream {
        let (machine, protocol, state) = (self.machine, &self.types.this, &self.state_type);
        let (queue, parked, steps) = (
            bound(machine.capacity.queue),
            number(machine.capacity.parked),
            number(machine.capacity.steps),
        );
        let uses = self.uses();
        let (flattened, steps_of_regions) =
            (self.in_leaf().or_else(|| self.narrowed()), self.step_facts());
        let active = self.active_type(&quote!(fsm_rt));
        let urgent = number(machine.branches.iter().filter(|it| it.rule.urgent).count());
        let urgent = (self.has_regions() || self.has_children())
            .then(|| quote!(const URGENT: usize = #urgent;));

        let reply_to = self.has_reply_to.then(|| {
            quote! {
                #[inline]
                fn reply_to_mut(&mut self) -> fsm_rt::Option<&mut fsm_rt::Address> {
                    fsm_rt::Some(&mut self.reply_to)
                }
            }
        });
        let untried = self.may_leave_rules_untried().then(|| {
            quote! {
                #[inline]
                fn untried(&self) -> fsm_rt::Untried {
                    self.fsm_untried
                }
                #[inline]
                fn untried_mut(&mut self) -> fsm_rt::Option<&mut fsm_rt::Untried> {
                    fsm_rt::Some(&mut self.fsm_untried)
                }
            }
        });
        let [children, _] = self.child_access();
        let optional = [
            self.facts(),
            self.joins(),
            self.releasing(),
            self.timers(),
            self.paused_positions(),
            self.call_access(),
            self.holds_done(),
            children,
            self.awaits_ended(),
            super::key::shown(self.types, machine),
            untried,
            reply_to,
        ];
        self.this.implement_hidden(
            &quote!(fsm_rt::Definition for),
            &quote! {
                type Protocol = #protocol;
                type State = #state;
                const SCRIPT: &'static fsm_rt::Script = &FSM_SCRIPT;
                const USES: fsm_rt::Uses = #uses;
                const LIMITS: fsm_rt::Limits =
                    fsm_rt::Limits { queue: #queue, parked: #parked, steps: #steps };
                #flattened
                #urgent
                #steps_of_regions
                #[inline]
                fn state(&self) -> #active {
                    self.fsm_state
                }
                #(#optional)*
            },
        )
    }

    /// Whether a call can end before rules that need no input have had their try. A blocking state
    /// may leave a timer so, whose condition was false.
    pub(super) fn may_leave_rules_untried(&self) -> bool {
        let machine = self.machine;
        let is_polled = |it: &Branch<'_>| {
            matches!(it.trigger, Trigger::Nothing | Trigger::Hook(Moment::During))
        };
        machine.branches.iter().chain(&machine.hooks).any(is_polled)
            || (self.clocks > 0 && machine.states.iter().any(|(_, state)| state.blocking))
    }

    fn in_leaf(&self) -> Option<TokenStream> {
        let (states, state) = (&self.machine.states, &self.state_type);
        if !self.is_nested
            || self.is_large
            || self.has_regions()
            || states.leaves(None).count() > MOST_FLATTENED
        {
            return None;
        }
        // No parent is ever the current state, but naming each spares the jump its range check.
        let arms = states.leaves(None).map(|leaf| {
            let entering = states
                .path(leaf)
                .take_while(|&outer| states.leaves(Some(outer)).next() == Some(leaf));
            let (pattern, leaf) = (self.any_of(entering), self.state(leaf));
            quote!(#pattern => then(#leaf),)
        });
        Some(quote! {
            const IS_FLATTENED: bool = !::core::cfg!(debug_assertions);
            #[inline(always)]
            fn in_leaf<FsmResult>(
                state: #state,
                then: impl ::core::ops::FnOnce(#state) -> FsmResult,
            ) -> FsmResult {
                match state { #(#arms)* }
            }
        })
    }

    fn uses(&self) -> TokenStream {
        let machine = self.machine;
        let is_instant = |timer: &Timer<'_>| {
            matches!(timer.delay, Delay::Computed | Delay::Fixed(Duration::ZERO))
                || timer.paused.is_some()
        };
        let features = [
            ("context", self.machine.hands_over_context),
            ("output", machine.puts_out()),
            ("raise", machine.raises()),
            ("parking", machine.parks()),
            ("reconsiders", machine.parking.kinds.values().any(|kinds| kinds.reconsidered != 0)),
            ("releasing_hooks", machine.parking.has_releasing_hook),
            (
                "looks",
                machine.branches.iter().flat_map(|branch| branch.inputs()).any(|input| input.look),
            ),
            ("filters", !machine.filters.is_empty()),
            ("timers", !machine.timers.is_empty()),
            ("instant_timers", machine.timers.iter().any(is_instant)),
            ("restored_timers", self.restored_timers().next().is_some()),
            ("eager", machine.rules.iter().any(|rule| rule.eager)),
            ("conflicts", self.has_conflicts()),
            ("children", self.has_children()),
            ("addresses", machine.kin.is_child && machine.shows_address()),
        ];
        let used = features.iter().filter(|it| it.1).map(|(name, _)| format_ident!("{name}"));
        match used.collect::<Vec<_>>() {
            used if used.is_empty() => quote!(fsm_rt::Uses::NOTHING),
            used if used.len() == features.len() => quote!(fsm_rt::Uses { #(#used: true),* }),
            used => quote!(fsm_rt::Uses { #(#used: true,)* ..fsm_rt::Uses::NOTHING }),
        }
    }

    /// The method `facts`, unless every state is plain.
    fn facts(&self) -> Option<TokenStream> {
        let (machine, states) = (self.machine, &self.machine.states);
        let (active, ty) = (quote!(state), self.active_type(&quote!(fsm_rt)));
        // An answer brings `Done` about, so nobody need poll for it.
        let is_idle =
            |it: &Branch<'_>| matches!(it.trigger, Trigger::Nothing) && !it.waits_for_done();
        let idle = machine.branches.iter().filter(|branch| is_idle(branch));
        let polling: HashSet<_> =
            idle.map(|branch| branch.source).chain(self.busy_states(Moment::During)).collect();
        let has_during: HashSet<_> = self.busy_states(Moment::During).into_iter().collect();
        let around = |leaf: StateId, sources: &HashSet<_>| {
            states.path(leaf).map(Some).chain([None]).any(|it| sources.contains(&it))
        };
        let polls = |leaf: StateId| {
            around(leaf, &polling)
                && (around(leaf, &has_during)
                    || machine.branches_in(leaf).any(|(_, it)| is_idle(it)))
        };
        let alarmed: HashSet<_> = machine
            .timers
            .iter()
            .filter(|it| it.kind == TimerKind::At)
            .map(|it| it.state)
            .collect();
        let is_final = self.has_finished(&active, None);
        let holds_in = |holds: &dyn Fn(StateId) -> bool| {
            let unfinished = states.leaves(None).filter(|&it| !states[it].ends_machine);
            let test = self.is_any_of(&active, unfinished.filter(|&it| holds(it)))?;
            let unless = is_final.iter().filter(|_| self.has_regions());
            Some(unless.fold(test, |test, is_final| quote!((#test) && !(#is_final))))
        };
        let always = self.parked_kinds(|kinds| kinds.always);
        let always = match (always, self.parked_kinds(|kinds| kinds.wanted)) {
            (Some(always), Some(wanted)) => Some(quote!((#always) & !(#wanted))),
            (always, _) => always,
        };
        let facts = [
            ("is_final", is_final.clone()),
            ("is_blocking", holds_in(&|leaf| states[leaf].blocking)),
            ("polls", holds_in(&polls)),
            ("has_alarm", holds_in(&|leaf| around(leaf, &alarmed))),
            ("always_defers", always),
            ("reconsiders", self.parked_kinds(|kinds| kinds.reconsidered)),
            ("parks_alike", self.parked_kinds(|kinds| kinds.alike)),
        ];
        let fields: Vec<_> = facts
            .iter()
            .filter_map(|(name, value)| {
                let (name, value) = (format_ident!("{name}"), value.as_ref()?);
                Some(quote!(#name: #value,))
            })
            .collect();
        let rest = (fields.len() < facts.len()).then(|| quote!(..fsm_rt::Facts::PLAIN));
        // Only inlining drops the fields that a caller does not read, and only when optimising.
        (!fields.is_empty()).then(|| {
            quote! {
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn facts(state: #ty) -> fsm_rt::Facts {
                    fsm_rt::Facts { #(#fields)* #rest }
                }
            }
        })
    }

    pub(super) fn rules(&self) -> TokenStream {
        let (types, this) = (self.types, &self.this);
        let mut generics = this.generics.clone();
        types
            .lifetimes(true)
            .into_iter()
            .for_each(|lifetime| generics.params.insert(0, syn::parse_quote!(#lifetime)));
        let (parameters, _, bounds) = generics.split_for_impl();
        // Spelled out, since coherence does not look through `InputOf`.
        let (input, shared, queue) = (
            types.input_in(&quote!(fsm_rt)),
            types.shared(&quote!('shared)),
            self.queue_type(&quote!(fsm_rt), &types.input()),
        );
        let [_, children] = self.child_access();
        let methods = [
            children,
            self.as_child().and_then(|it| it.0),
            self.filters(),
            Some(self.select()),
            self.select_idle(),
            self.timer_guards(),
            self.join_tests(),
            Some(self.fire()),
            self.during(),
            self.periods(),
            self.late_starts(),
        ];
        quote! {
            #[doc(hidden)]
            impl #parameters fsm_rt::Rules<#input, #shared> for #this #bounds {
                type Queue = #queue;
                #(#methods)*
                #[inline]
                fn queue(&self) -> &Self::Queue {
                    &self.fsm_queue
                }
                #[inline]
                fn queue_mut(&mut self) -> &mut Self::Queue {
                    &mut self.fsm_queue
                }
            }
        }
    }
}
