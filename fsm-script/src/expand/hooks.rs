//! What entering, leaving and staying in states does: hooks, clocks and history.
//!
//! `fsm_enter` and `fsm_exit` hold each state's work once, and take the leaf and the number of
//! outer levels that stay active. With constants for those, the optimiser leaves a straight line.

use std::collections::{BTreeMap, HashMap};

use proc_macro2::TokenStream;
use quote::quote;

use super::machine::MachineExpander;
use super::matching::StateArm;
use super::number;
use super::types::angled;
use crate::model::{Branch, Moment, StateId, Target, Trigger};

/// Which states have work to do when they are entered, and when they are left.
pub(super) struct HookCalls<'a> {
    expander: &'a MachineExpander<'a>,
    /// Sorted; `None` stands for any leaf.
    entering: Vec<Option<StateId>>,
    exiting: Vec<Option<StateId>>,
}

impl<'a> HookCalls<'a> {
    pub fn new(expander: &'a MachineExpander<'a>) -> Self {
        Self {
            expander,
            entering: expander.busy_states(Moment::Entry),
            exiting: expander.busy_states(Moment::Exit),
        }
    }

    /// The statements that leave the current leaf, and those that enter the new one.
    pub fn around(&self, branch: &Branch<'_>, target: Target<'_>) -> [Option<TokenStream>; 2] {
        if self.entering.is_empty() && self.exiting.is_empty() {
            return [None, None];
        }
        let (expander, states) = (self.expander, &self.expander.machine.states);
        let route = expander.machine.route(branch, target);
        let least_kept = route.always_kept();
        let tests = route.sometimes_kept().map(|state| {
            let (kept, state) = (number(route.kept(state)), expander.state(state));
            quote!(if state.is_in(#state) { #kept } else)
        });
        let tests: Vec<_> = tests.collect();
        let least = number(least_kept);
        let levels = if tests.is_empty() { quote!(#least) } else { quote!(#(#tests)* { #least }) };

        let source_leaf =
            branch.source.filter(|&source| states.is_leaf(source) && !expander.is_large);
        let source_leaf = source_leaf.map_or_else(|| quote!(state), |leaf| expander.state(leaf));
        let this = &expander.receiver;
        let kept = quote!(kept_levels);
        let exit = self
            .has_work(&self.exiting, branch.source, least_kept)
            .then(|| expander.call_hooks(&quote!(fsm_exit), &source_leaf, &kept));
        let enter = self
            .has_work(&self.entering, Some(target.surely_entered()), least_kept)
            .then(|| expander.call_hooks(&quote!(fsm_enter), &quote!(#this.fsm_state), &kept));
        let is_needed = expander.is_nested && (exit.is_some() || enter.is_some());
        [is_needed.then(|| quote!(let #kept = #levels; #exit)).or(exit), enter]
    }

    /// Whether starting in `leaf` runs a hook or starts a clock.
    pub fn has_work_at_start(&self, leaf: StateId) -> bool {
        self.has_work(&self.entering, Some(leaf), 0)
    }

    /// Whether any of the `busy` states is inside `state`, or around it below `kept` levels.
    fn has_work(&self, busy: &[Option<StateId>], state: Option<StateId>, kept: usize) -> bool {
        let states = &self.expander.machine.states;
        let (Some(state), Some(Some(_))) = (state, busy.first()) else { return !busy.is_empty() };
        let next = busy.get(busy.partition_point(|&it| it < Some(state))).copied().flatten();
        next.is_some_and(|next| states.contains(state, next))
            || states.path(state).any(|outer| {
                states[outer].depth >= kept && busy.binary_search(&Some(outer)).is_ok()
            })
    }
}

impl<'a> MachineExpander<'a> {
    fn hooks_at(&self, moment: Moment) -> impl Iterator<Item = &'a Branch<'a>> {
        self.machine
            .hooks
            .iter()
            .filter(move |hook| matches!(hook.trigger, Trigger::Hook(it) if it == moment))
    }

    pub(super) fn busy_states(&self, moment: Moment) -> Vec<Option<StateId>> {
        let mut states: Vec<_> = self.hooks_at(moment).map(|hook| hook.source).collect();
        if moment != Moment::During {
            let timers = self.machine.timers.iter();
            let timers = timers.filter(|it| moment == Moment::Entry || !it.outlasts_leaves());
            states.extend(timers.map(|timer| timer.state));
        }
        if moment == Moment::Exit {
            states.extend(self.histories.iter().copied().map(Some));
        }
        states.sort_unstable();
        states.dedup();
        states
    }

    pub(super) fn call_hooks(
        &self,
        method: &TokenStream,
        leaf: &TokenStream,
        kept: &TokenStream,
    ) -> TokenStream {
        let (this, cx, kept) = (&self.receiver, self.cx(), self.is_nested.then(|| quote!(#kept,)));
        quote!(#this.#method(#leaf, #kept #cx);)
    }

    /// One `match` on the leaf for each depth, outermost first, with the statements of each state.
    pub(super) fn by_depth(
        &self,
        states: impl Iterator<Item = StateId>,
        with_finals: bool,
        write: impl Fn(StateId) -> TokenStream,
    ) -> Vec<(usize, TokenStream)> {
        let mut levels: BTreeMap<usize, Vec<StateArm>> = BTreeMap::new();
        let all = &self.machine.states;
        for state in states {
            let Some(leaves) = self
                .any_of(all.leaves(Some(state)).filter(|&leaf| with_finals || !all[leaf].is_final))
            else {
                continue;
            };
            levels.entry(all[state].depth).or_default().push((state, leaves, write(state)));
        }
        levels.into_iter().map(|(depth, arms)| (depth, self.match_state(&arms, None))).collect()
    }

    /// The work of all states at one moment, in the order in which it runs.
    fn work(&self, moment: Moment) -> Option<TokenStream> {
        let mut hooks: HashMap<Option<StateId>, Vec<&Branch<'_>>> = HashMap::new();
        self.hooks_at(moment).for_each(|hook| hooks.entry(hook.source).or_default().push(hook));
        let write = |state: Option<StateId>| {
            let hooks = hooks.get(&state).into_iter().flatten().map(|hook| self.hook(hook));
            let clocks = self.timers_of(state).iter().filter_map(|timer| match moment {
                _ if timer.outlasts_leaves() => None,
                Moment::Entry => self.start_clock(timer),
                Moment::Exit => Some(self.stop_clocks(timer)),
                Moment::During => None,
            });
            let history = state
                .filter(|_| moment == Moment::Exit)
                .and_then(|it| self.histories.binary_search(&it).ok());
            let (this, history) = (&self.receiver, history.map(number).into_iter());
            quote!(#(#hooks)* #(#clocks)* #(#this.fsm_history[#history] = state;)*)
        };
        let busy = self.busy_states(moment);
        let levels =
            self.by_depth(busy.iter().copied().flatten(), moment == Moment::Entry, |state| {
                write(Some(state))
            });
        let levels = levels.into_iter().map(|(depth, body)| {
            let depth = number(depth);
            if self.is_nested && moment != Moment::During {
                quote!(if kept_levels <= #depth { #body })
            } else {
                body
            }
        });
        let any_leaf = busy.first()?.is_none().then(|| self.unless_final(write(None)));
        let beats = (moment == Moment::Entry).then(|| self.keep_beats());
        let steps = levels.chain(any_leaf).chain(beats);
        Some(if moment == Moment::Exit { steps.rev().collect() } else { steps.collect() })
    }

    fn hook(&self, hook: &Branch<'_>) -> TokenStream {
        let guard = self.guard_of(hook, None);
        let actions = self.actions_in_place(hook);
        guard.map_or_else(|| actions.clone(), |guard| quote!(if #guard { #actions }))
    }

    pub(super) fn hook_methods(&self) -> TokenStream {
        let names = [(Moment::Entry, quote!(fsm_enter)), (Moment::Exit, quote!(fsm_exit))];
        let methods = names.into_iter().filter_map(|(moment, name)| {
            let body = self.work(moment)?;
            let (this, cx, inline, state) =
                (&self.receiver, self.cx_parameter(), self.inline(), &self.state_type);
            let (lifetimes, context) = (angled(&self.types.lifetimes(false)), self.types.context());
            let kept = self.is_nested.then(|| quote!(kept_levels: usize,));
            Some(quote! {
                #inline
                fn #name #lifetimes(&mut #this, state: #state, #kept #cx: &mut #context) { #body }
            })
        });
        methods.collect()
    }

    pub(super) fn during(&self) -> Option<TokenStream> {
        let body = self.work(Moment::During)?;
        let (this, cx, context) = (&self.receiver, self.cx_parameter(), self.types.context());
        Some(quote! {
            #[inline]
            fn during(&mut #this, #cx: &mut #context) {
                let state = #this.fsm_state;
                #body
            }
        })
    }
}
