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
    pub fn around(&self, branch: &Branch<'a>, target: Target<'a>) -> [Option<TokenStream>; 2] {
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
    pub(super) fn hooks_at(&self, moment: Moment) -> impl Iterator<Item = &'a Branch<'a>> {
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
            states.extend(self.machine.histories.iter().map(|it| Some(it.parent)));
        }
        if moment == Moment::Entry {
            states.extend(self.renewing_leaves().map(Some));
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

    /// One `match` on the tip in `slot` for each depth, outermost first, with the statements of
    /// those `states` that are there.
    pub(super) fn by_depth(
        &self,
        slot: usize,
        states: &[StateId],
        with_finals: bool,
        write: impl Fn(StateId) -> TokenStream,
    ) -> Vec<(usize, TokenStream)> {
        let mut levels: BTreeMap<usize, Vec<StateArm>> = BTreeMap::new();
        let all = &self.machine.states;
        for &state in states.iter().filter(|&&state| all[state].slot == slot) {
            let tips = all.tips(state).filter(|&tip| with_finals || !all[tip].ends_machine);
            let Some(tips) = self.any_of(tips) else { continue };
            levels.entry(all[state].depth).or_default().push((state, tips, write(state)));
        }
        levels.into_iter().map(|(depth, arms)| (depth, self.match_state(&arms, None))).collect()
    }

    /// Each of these `levels`, unless it is among the `kept_levels`.
    pub(super) fn below_kept(
        &self,
        levels: Vec<(usize, TokenStream)>,
    ) -> impl DoubleEndedIterator<Item = TokenStream> {
        levels.into_iter().map(|(depth, body)| {
            let depth = number(depth);
            if self.is_nested { quote!(if kept_levels <= #depth { #body }) } else { body }
        })
    }

    /// `body`, unless the tip `state` is a parallel state.
    pub(super) fn in_any_leaf(&self, body: TokenStream) -> TokenStream {
        let states = self.machine.states.iter();
        match self.any_of(states.filter(|it| it.1.is_parallel).map(|it| it.0)) {
            Some(parallel) if !body.is_empty() => {
                quote!(if !::core::matches!(state, #parallel) { #body })
            }
            _ => body,
        }
    }

    /// The work of all states at one moment, in the order in which it runs.
    fn work(&self, moment: Moment) -> Option<TokenStream> {
        let mut hooks: HashMap<Option<StateId>, Vec<&Branch<'a>>> = HashMap::new();
        self.hooks_at(moment).for_each(|hook| hooks.entry(hook.source).or_default().push(hook));
        let write = |state: Option<StateId>| {
            let hooks = hooks.get(&state).into_iter().flatten().map(|hook| self.hook(hook));
            let clocks = self.timers_of(state).iter().filter_map(|timer| match moment {
                _ if timer.outlasts_leaves() => None,
                Moment::Entry => self.start_clock(timer),
                Moment::Exit => Some(self.stop_clocks(timer)),
                Moment::During => None,
            });
            let at = |wanted| state.filter(|_| moment == wanted);
            let done = at(Moment::Entry).map(|it| self.renew_done(it));
            let history = at(Moment::Exit).and_then(|it| self.record_history(it));
            quote!(#done #(#hooks)* #(#clocks)* #history)
        };
        let busy = self.busy_states(moment);
        let states: Vec<_> = busy.iter().copied().flatten().collect();
        let levels =
            |slot| self.by_depth(slot, &states, moment == Moment::Entry, |it| write(Some(it)));
        let anywhere = busy.first()?.is_none().then(|| self.unless_final(write(None)));
        let anywhere = anywhere.unwrap_or_default();
        Some(match moment {
            Moment::Entry => {
                let own = self.in_own_slot(|slot| self.below_kept(levels(slot)).collect());
                [own, self.in_any_leaf(anywhere), self.keep_beats()].into_iter().collect()
            }
            Moment::Exit => {
                let own = self.in_own_slot(|slot| self.below_kept(levels(slot)).rev().collect());
                [self.in_any_leaf(anywhere), own].into_iter().collect()
            }
            Moment::During => {
                let own =
                    self.in_each_slot(|slot| levels(slot).into_iter().map(|it| it.1).collect());
                quote!(#own #anywhere)
            }
        })
    }

    fn hook(&self, hook: &Branch<'a>) -> TokenStream {
        let guard = self.guard_of(hook, None);
        let actions = self.actions_in_place(hook);
        guard.map_or_else(|| actions.clone(), |guard| quote!(if #guard { #actions }))
    }

    pub(super) fn hook_methods(&self) -> TokenStream {
        let names = [(Moment::Entry, quote!(fsm_enter)), (Moment::Exit, quote!(fsm_exit))];
        let methods = names.into_iter().filter_map(|(moment, name)| {
            let body = self.work(moment)?;
            let (this, cx, inline, tip) =
                (&self.receiver, self.cx_parameter(), self.inline(), self.tip_parameter());
            let (lifetimes, context) = (angled(&self.types.lifetimes(false)), self.types.context());
            let kept = self.is_nested.then(|| quote!(kept_levels: usize,));
            Some(quote! {
                #inline
                fn #name #lifetimes(&mut #this, #tip, #kept #cx: &mut #context) { #body }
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
                #body
            }
        })
    }
}
