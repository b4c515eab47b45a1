//! Choosing a rule. Each guard stands once, under the state for which it is written.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use super::machine::MachineExpander;
use super::matching::match_number;
use crate::model::{Branch, Guard, InputUse, ItemId, StateId, Trigger};
use crate::syntax::tree::ItemKind;

type Numbered<'a> = (usize, &'a Branch<'a>);

impl<'a> MachineExpander<'a> {
    /// One `match` on the tip for each urgency and depth, and last the teleports: the order of
    /// the branches. `write` gives the statements for the branches of one source, which return
    /// anything but `nothing`.
    fn in_order(
        &self,
        branches: &[Numbered<'a>],
        nothing: &TokenStream,
        write: impl Fn(&[Numbered<'a>]) -> TokenStream,
    ) -> TokenStream {
        self.in_own_slot(|slot| {
            let own = branches.iter().filter(|(_, branch)| self.slot_of(branch.source) == slot);
            self.by_level(&own.copied().collect::<Vec<_>>(), nothing, &write)
        })
    }

    fn by_level(
        &self,
        branches: &[Numbered<'a>],
        nothing: &TokenStream,
        write: impl Fn(&[Numbered<'a>]) -> TokenStream,
    ) -> TokenStream {
        let level = |(_, branch): &Numbered<'_>| {
            (branch.rule.urgent, branch.source.map(|it| self.machine.states[it].depth))
        };
        let levels =
            branches.chunk_by(|first, second| level(first) == level(second)).map(|branches| {
                let mut by_source: BTreeMap<Option<StateId>, Vec<Numbered<'a>>> = BTreeMap::new();
                branches
                    .iter()
                    .for_each(|&branch| by_source.entry(branch.1.source).or_default().push(branch));
                if let Some(teleports) = by_source.get(&None) {
                    return self.unless_final(write(teleports));
                }
                let arms = by_source.iter().filter_map(|(&source, branches)| {
                    Some((source?, self.any_of(self.unfinished_tips(source?))?, write(branches)))
                });
                self.match_state(&arms.collect::<Vec<_>>(), Some(nothing))
            });
        levels.collect()
    }

    /// `body`, unless the machine has finished.
    pub(super) fn unless_final(&self, body: TokenStream) -> TokenStream {
        match self.is_unfinished() {
            Some(test) if !body.is_empty() => quote!(if #test { #body }),
            _ => body,
        }
    }

    /// The test that the machine has not finished, unless it cannot.
    pub(super) fn is_unfinished(&self) -> Option<TokenStream> {
        let (active, can_finish) = (self.active(), self.machine.states.can_end_machine());
        can_finish.then(|| quote!(!<Self as fsm_rt::Definition>::facts(#active).is_final))
    }

    /// The test that the machine is outside the target of a teleport.
    pub(super) fn outside_target(&self, branch: &Branch<'a>) -> Option<TokenStream> {
        let target = branch.rule.target.filter(|_| branch.source.is_none())?;
        let goals =
            self.machine.states.goals(target).into_iter().map(|goal| self.state(goal.state));
        let active = self.active();
        let test = quote!(#(#active.is_in(#goals))&&*);
        Some(if target.is_fork() { quote!(!(#test)) } else { quote!(!#test) })
    }

    /// A branch's guard, with the sender of `item` and the state's data in scope.
    pub(super) fn guard_of(
        &self,
        branch: &Branch<'_>,
        item: Option<&InputUse<'_>>,
    ) -> Option<TokenStream> {
        Some(self.scoped(branch.guard.as_ref()?, branch, item))
    }

    /// As [`guard_of`](Self::guard_of), for any part of the guard.
    pub(super) fn scoped(
        &self,
        guard: &Guard<'_>,
        branch: &Branch<'_>,
        item: Option<&InputUse<'_>>,
    ) -> TokenStream {
        let (rust, cell) = (guard.rust(), self.data_of(branch.source));
        let sender = item
            .and_then(|input| self.sender(input, &rust))
            .map(|name| quote!(let #name = fsm_rt::sender(item);));
        let data =
            self.bind_data(branch.source, &branch.rule.data, &rust, &|| quote!(&#cell), false);
        Self::after_lets(sender.into_iter().chain(data), self.guard(guard, Some(branch)))
    }

    pub(super) fn select(&self) -> TokenStream {
        let branches: Vec<_> = self
            .machine
            .branches
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.inputs().is_empty())
            .collect();
        // A listing needs to get past a branch only if another may follow it for the same input.
        let mut last = HashMap::new();
        for (index, branch) in &branches {
            last.extend(branch.inputs().iter().map(|input| ((branch.source, input.item), *index)));
        }
        let has_wildcard = last.keys().any(|(_, item)| item.is_none());
        let is_last = |index: usize, branch: &Branch<'_>, input: &InputUse<'_>| {
            let outer = branch
                .source
                .into_iter()
                .flat_map(|source| self.machine.states.path(source))
                .map(Some);
            !branch.rule.urgent
                && !has_wildcard
                && outer
                    .chain([None])
                    .all(|source| last.get(&(source, input.item)).is_none_or(|&it| it <= index))
        };
        let (unhandled, may_refuse) = (quote!(fsm_rt::Unhandled), Cell::new(false));
        let body = self.in_order(&branches, &unhandled, |branches| {
            let (mut arms, mut settled) = (TokenStream::new(), HashSet::new());
            for &(index, branch) in branches {
                let inputs = branch.inputs();
                for (part, input) in inputs.iter().enumerate().rev() {
                    if inputs[part + 1..].iter().any(|it| it.item == input.item && it.covers(input))
                    {
                        continue;
                    }
                    let is_last = is_last(index, branch, input);
                    let (arm, is_certain) = self.select_arm((index, branch), input, is_last);
                    arms.extend(arm);
                    settled.extend(is_certain.then_some((input.kind, input.item)));
                }
            }
            let refusals = self.refusals(branches, &settled);
            may_refuse.set(may_refuse.get() || !refusals.is_empty());
            quote!(match item { #arms #refusals _ => {} })
        });
        let body = match may_refuse.get() {
            true => quote!(let mut otherwise = #unhandled; #body otherwise),
            false => quote!(#body #unhandled),
        };
        let (this, cx, inline) = (&self.receiver, self.cx_parameter(), self.inline());
        let (tip, input, context) =
            (self.tip_parameter(), self.types.input(), self.types.context());
        quote! {
            #inline
            fn select(
                &#this,
                #tip,
                item: &#input,
                from: usize,
                looked: bool,
                #cx: &#context,
            ) -> fsm_rt::Choice {
                #body
            }
        }
    }

    /// The arms for input whose patterns and guards all failed, unless an arm has `settled` it.
    fn refusals(
        &self,
        branches: &[Numbered<'a>],
        settled: &HashSet<(ItemKind, Option<ItemId>)>,
    ) -> TokenStream {
        let (mut arms, mut seen) = (TokenStream::new(), settled.clone());
        for (_, branch) in branches {
            let outside = self.outside_target(branch).map(|test| quote!(if #test));
            for input in
                branch.inputs().iter().filter(|it| branch.guard.is_some() || !it.is_total())
            {
                if [input.item, None].iter().all(|&item| !seen.contains(&(input.kind, item))) {
                    let pattern = self.item_pattern(input);
                    arms.extend(quote!(#pattern #outside => otherwise = fsm_rt::Refused,));
                    seen.extend(outside.is_none().then_some((input.kind, input.item)));
                }
            }
        }
        arms
    }

    /// The arm, and whether it takes the item whatever that holds.
    fn select_arm(
        &self,
        (index, branch): Numbered<'a>,
        input: &InputUse<'_>,
        is_last: bool,
    ) -> (TokenStream, bool) {
        let (rule, is_join, index) = (&branch.rule, branch.is_join(), self.branch(index));
        let rust = branch.guard.as_ref().filter(|_| !is_join).map(Guard::rust).unwrap_or_default();
        let (pattern, binding) = self.arm_pattern(input, &rust);
        let guard = if is_join { None } else { self.guard_of(branch, Some(input)) };
        let guard = guard.map(|guard| Self::after_lets(binding, guard));
        let span = branch.guard.as_ref().map_or_else(Span::call_site, |it| self.guard_span(it));
        let tests = [
            (!is_last || guard.is_some()).then(|| quote_spanned!(span=> from <= #index)),
            input.look.then(|| quote!(!looked)),
            self.outside_target(branch),
            guard,
        ];
        let tests: Vec<_> = tests.into_iter().flatten().collect();
        let condition = (!tests.is_empty()).then(|| quote_spanned!(span=> if #(#tests)&&*));
        let choice = match (is_join, rule.defers, input.look) {
            (true, ..) => quote!(Join),
            (_, true, _) => quote!(Defer),
            (.., false) => quote!(Take),
            _ if rule.attempts.is_empty()
                && self.test_call_room(branch).is_none()
                && !self.needs_item(input, &rule.action_rust()) =>
            {
                quote!(Glance)
            }
            _ => quote!(Look),
        };
        let quotation = self.quotation(rule);
        let arm = quote!(#quotation #pattern #condition => return fsm_rt::#choice(#index),);
        (arm, condition.is_none() && input.is_total())
    }

    pub(super) fn select_idle(&self) -> Option<TokenStream> {
        let branches = self.machine.branches.iter().enumerate();
        let branches: Vec<_> = branches
            .filter(|(_, branch)| matches!(branch.trigger, Trigger::Nothing | Trigger::Finished(_)))
            .collect();
        if branches.is_empty() {
            return None;
        }
        let body = self.in_order(&branches, &quote!(fsm_rt::None), |branches| {
            let attempts = branches.iter().map(|&(index, branch)| {
                let wanted = match branch.is_looping() {
                    _ if branch.finished().is_some() => quote!(rules.finished),
                    _ if branch.rule.eager => quote!(rules.eager),
                    true => quote!(rules.looping),
                    false => quote!(rules.onward),
                };
                let index = self.branch(index);
                let guard = match branch.finished() {
                    Some(finished) => self.finished_test(branch, finished),
                    None => self.guard_of(branch, None),
                };
                let tests = self.outside_target(branch).into_iter().chain(guard);
                quote!(if #wanted && from <= #index #(&& #tests)* { return fsm_rt::Some(#index); })
            });
            attempts.collect()
        });
        let (this, cx, context) = (&self.receiver, self.cx_parameter(), self.types.context());
        let tip = self.tip_parameter();
        Some(quote! {
            #[inline]
            fn select_idle(
                &#this,
                #tip,
                rules: fsm_rt::Idle,
                from: usize,
                #cx: &#context,
            ) -> fsm_rt::Option<usize> {
                #body
                fsm_rt::None
            }
        })
    }

    pub(super) fn timer_guards(&self) -> Option<TokenStream> {
        let branches = self.machine.branches.iter().enumerate();
        let timers = branches.filter(|(_, branch)| matches!(branch.trigger, Trigger::Timer(..)));
        let arms = timers.filter_map(|(index, branch)| {
            let (pattern, guard) = (self.branch(index), self.guard_of(branch, None)?);
            let quotation = self.quotation(&branch.rule);
            Some((index, quote!(#quotation #pattern => #guard,)))
        });
        let arms: Vec<_> = arms.collect();
        let body = match_number(&quote!(branch), &arms, &quote!(true), &quote!(bool));
        let (this, cx, context) = (&self.receiver, self.cx_parameter(), self.types.context());
        (!arms.is_empty()).then(|| {
            quote! {
                #[inline]
                fn guard(&#this, branch: usize, #cx: &#context) -> bool {
                    #body
                }
            }
        })
    }
}
