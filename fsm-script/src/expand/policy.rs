//! The methods of a script with a `Policy:`.

use fsm_chart::Verdict;
use proc_macro2::TokenStream;
use quote::quote;

use super::machine::MachineExpander;
use crate::syntax::tree::ItemKind;

impl MachineExpander<'_> {
    pub(super) fn policy_methods(&self) -> TokenStream {
        let (policy, states) = (self.machine.policy, &self.machine.states);
        if policy.is_empty() {
            return TokenStream::new();
        }
        let (items, output) = (&self.types.protocol.items, self.types.enum_of(ItemKind::Output));
        let mut actions = std::collections::BTreeMap::<_, Vec<_>>::new();
        for state in policy {
            let item = state.action.as_ref().and_then(|name| items.get(ItemKind::Output, name));
            // An action with fields has been reported.
            if let Some(item) = item.filter(|&item| items[item].fields.is_empty()) {
                actions.entry(item).or_default().extend(states.get(&state.name));
            }
        }
        let proposals = actions.into_iter().map(|(item, states)| {
            let (ident, variant) = (&output.ident, &items[item].variant);
            (self.any_of(states.into_iter()), quote!(#ident::#variant))
        });
        let verdicts = [(Verdict::Act, quote!(Act)), (Verdict::Abstain, quote!(Abstain))];
        let verdicts = verdicts.into_iter().map(|(verdict, variant)| {
            let with_it = policy.iter().filter(|state| state.verdict == Some(verdict));
            let pattern = self.any_of(with_it.filter_map(|state| states.get(&state.name)));
            (pattern, quote!(fsm_rt::Verdict::#variant))
        });
        let (proposals, verdicts) = (by_state(proposals), by_state(verdicts));
        let (visibility, output) = (&self.types.visibility, output.with(&quote!('static)));
        quote! {
            /// The action that the last step of the policy proposes. It was emitted as well.
            #visibility fn proposed_action(&self) -> fsm_rt::Option<#output> {
                #proposals
            }

            /// What the policy makes of the events so far; `None` while it waits for more.
            #visibility fn verdict(&self) -> fsm_rt::Option<fsm_rt::Verdict> {
                #verdicts
            }
        }
    }
}

/// An `Option` of the value whose pattern the state matches.
fn by_state(values: impl Iterator<Item = (Option<TokenStream>, TokenStream)>) -> TokenStream {
    let arms = values.filter_map(|(pattern, value)| {
        pattern.map(|pattern| quote!(#pattern => fsm_rt::Some(#value),))
    });
    quote!(match self.state() { #(#arms)* _ => fsm_rt::None })
}
