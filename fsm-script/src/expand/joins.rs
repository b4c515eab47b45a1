//! Rules that wait for several inputs. Their conditions become separate tests, each of which the
//! runtime runs as soon as it has the items that the test reads.

use std::cell::Cell;

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use super::machine::MachineExpander;
use super::matching::match_number;
use super::number;
use crate::model::{Branch, Guard};
use crate::syntax::tree::Name;

struct Test {
    /// A bit for each part of the join whose item it reads.
    reads: usize,
    code: TokenStream,
}

impl<'a> MachineExpander<'a> {
    fn join_branches(&self) -> impl Iterator<Item = (usize, &'a Branch<'a>)> {
        self.machine.branches.iter().enumerate().filter(|(_, branch)| branch.is_join())
    }

    /// The method of `Definition` that describes each join.
    pub(super) fn joins(&self) -> Option<TokenStream> {
        let arms = self.join_branches().map(|(index, branch)| {
            let parts = branch.inputs().iter().filter_map(|input| {
                let (kind, look) = (number(input.item?), input.look);
                let memo = self.machine.parking.memos.get(&(index, input.item?));
                let memo = number(memo.map_or(0, |bit| 1 << bit));
                Some(quote!(fsm_rt::JoinPart { kind: #kind, look: #look, memo: #memo }))
            });
            let tests = self.tests(branch).into_iter().map(|test| number(test.reads));
            let (quotation, index) = (self.quotation(&branch.rule), self.branch(index));
            quote!(#quotation #index => fsm_rt::JoinRule { parts: &[#(#parts),*], tests: &[#(#tests),*] },)
        });
        let arms: TokenStream = arms.collect();
        // The tests were written only to see what they read.
        self.cx_parameter();
        (!arms.is_empty()).then(|| {
            quote! {
                fn join(branch: usize) -> fsm_rt::JoinRule {
                    match branch { #arms _ => fsm_rt::JoinRule { parts: &[], tests: &[] } }
                }
            }
        })
    }

    /// The method of `Rules` that holds their tests.
    pub(super) fn join_tests(&self) -> Option<TokenStream> {
        let arms = self.join_branches().filter_map(|(index, branch)| {
            let tests: Vec<_> = self.tests(branch).into_iter().map(|test| test.code).collect();
            let (numbers, pattern) = ((0..tests.len()).map(number), self.branch(index));
            let quotation = self.quotation(&branch.rule);
            let arm =
                quote!(#quotation #pattern => match test { #(#numbers => #tests,)* _ => true },);
            (!tests.is_empty()).then_some((index, arm))
        });
        let arms: Vec<_> = arms.collect();
        let body = match_number(&quote!(branch), &arms, &quote!(true), &quote!(bool));
        let (this, cx, input, context) =
            (&self.receiver, self.cx_parameter(), self.types.input(), self.types.context());
        (!arms.is_empty()).then(|| {
            quote! {
                #[inline]
                fn join_test(
                    &#this,
                    branch: usize,
                    test: usize,
                    items: &[&#input],
                    #cx: &#context,
                ) -> bool {
                    #body
                }
            }
        })
    }

    /// Patterns come first, since the other tests take them for granted.
    fn tests(&self, branch: &Branch<'_>) -> Vec<Test> {
        let partial = branch.inputs().iter().enumerate().filter(|(_, input)| !input.is_total());
        let patterns = partial.map(|(part, input)| {
            let (position, pattern) = (number(part), self.test_pattern(input, &[], None));
            Test { reads: 1 << part, code: quote!(::core::matches!(items[#position], #pattern)) }
        });
        let mut tests: Vec<_> = patterns.collect();
        for (later, input) in branch.inputs().iter().enumerate() {
            for repeat in &input.repeats {
                tests.extend(
                    (0..later).filter_map(|it| self.equality(branch, [it, later], repeat.name)),
                );
            }
        }
        let conjuncts = branch.guard.iter().flat_map(Guard::conjuncts);
        tests.extend(conjuncts.map(|guard| self.conjunct(branch, guard)));
        tests
    }

    /// The test that two parts agree on `name`, if both bind it.
    fn equality(&self, branch: &Branch<'_>, parts: [usize; 2], name: &Name) -> Option<Test> {
        let [earlier, later] = parts.map(|part| &branch.inputs()[part]);
        earlier.bindings.iter().chain(&earlier.repeats).find(|it| it.name.text == name.text)?;
        let span = self.source.generated_span(name.place.start);
        let [first, again] = ["first", "again"].map(|local| Ident::new(local, span));
        let binds_first = self.binding_one(earlier, name, &first);
        let binds_again = self.binding_one(later, name, &again);
        let (equal, positions) = (quote_spanned!(span=> #first == #again), parts.map(number));
        let code = quote!(match (#(items[#positions]),*) {
            (#binds_first, #binds_again) => #equal,
            _ => false,
        });
        Some(Test { reads: 1 << parts[0] | 1 << parts[1], code })
    }

    fn conjunct(&self, branch: &Branch<'_>, guard: &Guard<'_>) -> Test {
        let reads = Cell::new(0);
        let lets = self.bind_items(branch, &guard.rust(), |part, _| {
            reads.set(reads.get() | 1 << part);
            let part = number(part);
            (quote!(fsm_rt::Some(items[#part])), false)
        });
        Test { reads: reads.get(), code: Self::after_lets(lets, self.scoped(guard, branch, None)) }
    }
}
