//! Names and quotations, which tell a reader of the generated code what rule an arm belongs to.
//!
//! A large script goes without both: they would add to every rebuild.

use std::collections::{HashMap, HashSet};

use heck::ToShoutySnakeCase;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::machine::MachineExpander;
use super::{note, number};
use crate::model::{Branch, Items, Machine, Rule, Trigger};
use crate::source::Place;
use crate::syntax::tree::TimerKind;

const LONGEST_QUOTATION: usize = 160;

/// A different name for each branch, such as `LOCKED_ON_COIN`.
pub(super) fn names(machine: &Machine<'_>, items: &Items<'_>) -> Vec<Ident> {
    let mut counts = HashMap::new();
    for branch in &machine.branches {
        *counts.entry(describe(machine, items, branch)).or_insert(0) += 1;
    }
    let mut taken = HashSet::new();
    let names = machine.branches.iter().map(|branch| {
        let mut words = describe(machine, items, branch);
        if let Some(target) = branch.rule.target
            && counts[&words] > 1
            && !matches!(branch.trigger, Trigger::Nothing)
        {
            words = format!("{words} to {}", machine.states[target.state].name.text);
        }
        let stem = match words.to_shouty_snake_case() {
            // Capitals in other alphabets need not make an identifier.
            name if name.is_empty() || !name.is_ascii() => "RULE".to_owned(),
            name if name.starts_with(|first: char| first.is_ascii_digit()) => format!("_{name}"),
            name => name,
        };
        let (mut name, mut count) = (stem.clone(), 1);
        while !taken.insert(name.clone()) {
            count += 1;
            name = format!("{stem}_{count}");
        }
        format_ident!("{name}")
    });
    names.collect()
}

fn describe(machine: &Machine<'_>, items: &Items<'_>, branch: &Branch<'_>) -> String {
    if let Some(name) = branch.rule.name {
        return name.text.clone();
    }
    let state = |id: usize| machine.states[id].name.text.as_str();
    let trigger = match (&branch.trigger, branch.rule.target) {
        (Trigger::Inputs(inputs), _) => {
            let name = |item: Option<_>| item.map_or("any", |item| &*items[item].name.text);
            let names: Vec<_> = inputs.iter().map(|input| name(input.item)).collect();
            format!("on {}", names.join(" and "))
        }
        (Trigger::Timer(TimerKind::Timeout, _), _) => "on timeout".to_owned(),
        (Trigger::Timer(TimerKind::Every, _), _) => "on beat".to_owned(),
        (Trigger::Timer(TimerKind::At, _), _) => "on alarm".to_owned(),
        (_, Some(target)) => format!("to {}", state(target.state)),
        (_, None) => "when idle".to_owned(),
    };
    format!("{} {trigger}", branch.source.map_or("anywhere", state))
}

impl MachineExpander<'_> {
    /// The number of a branch, as an expression or a pattern.
    pub(super) fn branch(&self, index: usize) -> TokenStream {
        let Some(name) = self.branch_names.get(index) else {
            let index = number(index);
            return quote!(#index);
        };
        quote!(fsm_rule::#name)
    }

    /// The constants stand in a module, where they can hide none of the user's.
    pub(super) fn branch_constants(&self) -> Option<TokenStream> {
        let (names, numbers) = (&self.branch_names, (0..).map(number));
        (!names.is_empty()).then(|| {
            quote! {
                /// Each rule, for each of its sources and triggers, in the order tried.
                mod fsm_rule { #(pub(super) const #names: usize = #numbers;)* }
            }
        })
    }

    /// The text of `rule`, to go before an arm.
    pub(super) fn quotation(&self, rule: &Rule<'_>) -> Option<TokenStream> {
        (!self.is_large).then(|| {
            let rest = Place { start: rule.syntax.condition.place.start, ..rule.syntax.place };
            let rest = self.source.excerpt(rest, LONGEST_QUOTATION);
            note(&format!("{} | {rest}", self.sources(rule)))
        })
    }
}
