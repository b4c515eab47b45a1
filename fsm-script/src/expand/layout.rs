//! The tables by which a saved machine is fitted to its script: its states, timers and calls.

use std::collections::{BTreeSet, HashMap};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::machine::MachineExpander;
use super::{number, option_of, optional};
use crate::model::{Rule, Timer};
use crate::source::{Place, Source};
use crate::syntax::tree::TimerKind;

impl MachineExpander<'_> {
    pub(super) fn layout(&self) -> TokenStream {
        let states = &self.machine.states;
        let parents = states.iter().map(|(id, _)| optional(states.path(id).nth(1)));
        let with_data: Vec<_> = states.iter().filter(|(_, it)| !it.fields.is_empty()).collect();
        let ids: Vec<_> = with_data.iter().map(|(id, _)| number(*id)).collect();
        let histories = self.machine.histories.iter().map(|it| number(it.parent));
        let shallow =
            self.machine.histories.iter().filter(|it| !it.is_deep).map(|it| number(it.parent));
        let (marked, timers) = (self.marked.iter().copied().map(number), self.timer_names());
        let has_paused = self.machine.timers.iter().any(|timer| timer.paused.is_some());
        let arrays = [
            (!self.machine.histories.is_empty(), "history", quote!(Self::State)),
            (has_paused, "paused", quote!(fsm_rt::Clock)),
            (!self.marked.is_empty(), "done", quote!(bool)),
        ];
        let arrays = arrays.into_iter().filter(|it| it.0).map(|(_, name, ty)| {
            let [get, get_mut, field] =
                [name.to_owned(), format!("{name}_mut"), format!("fsm_{name}")]
                    .map(|it| format_ident!("{it}"));
            quote! {
                fn #get(&self) -> &[#ty] { &self.#field }
                fn #get_mut(&mut self) -> &mut [#ty] { &mut self.#field }
            }
        });
        let (parking, owned) = (self.parking(), self.owned_calls());
        let items = quote! {
            const PARENTS: &'static [fsm_rt::Option<usize>] = &[#(#parents),*];
            const WITH_DATA: &'static [usize] = &[#(#ids),*];
            const WITH_HISTORY: &'static [usize] = &[#(#histories),*];
            const TIMERS: &'static [fsm_rt::snapshot::TimerName] = &[#(#timers),*];
            const PARKING: &'static [(fsm_rt::Option<usize>, &'static str)] = &[#(#parking),*];
            const WITH_SHALLOW_HISTORY: &'static [usize] = &[#(#shallow),*];
            const WITH_DONE: &'static [usize] = &[#(#marked),*];
            #owned
            #(#arrays)*
        };
        self.this.implement_hidden(&quote!(fsm_rt::snapshot::Layout for), &items)
    }

    fn parking(&self) -> Vec<TokenStream> {
        let items = &self.types.protocol.items;
        let branches = self.machine.branches.iter().filter(|it| it.rule.defers || it.is_join());
        let pairs: BTreeSet<_> = branches
            .flat_map(|branch| branch.inputs().iter().map(|input| (branch.source, input)))
            .flat_map(|(source, input)| {
                input.accepted(items).into_iter().map(move |it| (source, it))
            })
            .map(|(source, item)| (source, &items[item].name.text))
            .collect();
        let pairs = pairs.into_iter().map(|(source, name)| (optional(source), name));
        pairs.map(|(source, name)| quote!((#source, #name))).collect()
    }

    fn owned_calls(&self) -> Option<TokenStream> {
        let owned = self.machine.calls.owned.iter().map(|&(state, call)| {
            let (state, name) = (number(state), &self.types.protocol.items[call].name.text);
            quote!((#state, #name))
        });
        let waiting = self.machine.leaves_that_need_a_call().map(number);
        self.makes_calls.then(|| {
            quote! {
                const OWNED: &'static [(usize, &'static str)] = &[#(#owned),*];
                const NEED_A_CALL: &'static [usize] = &[#(#waiting),*];
            }
        })
    }

    /// A timer is known by its source, its text and its target, and by what else its rule says.
    fn timer_names(&self) -> Vec<TokenStream> {
        let (machine, source) = (self.machine, self.source);
        let words = |place: Place| place.indices().map(|it| source.word(it)).collect::<String>();
        let mut qualified: HashMap<Place, &Rule<'_>> = HashMap::new();
        for branch in machine.branches.iter().chain(&machine.hooks) {
            let Some(guard) = &branch.guard else { continue };
            qualified.extend(guard.timeouts().into_iter().map(|it| (it, &*branch.rule)));
        }
        let rule_of = |timer: &Timer<'_>| match timer.branch {
            Some(branch) => &*machine.branches[branch].rule,
            None => qualified[&timer.argument],
        };
        let arguments = machine.timers.iter().map(|it| (it.argument.start, it.argument)).collect();
        let names = machine.timers.iter().map(|timer| {
            let kind = match timer.kind {
                _ if timer.branch.is_none() => "AND Timeout",
                TimerKind::Timeout => "Timeout",
                TimerKind::Every => "Every",
                TimerKind::At => "At",
            };
            let (rule, text) = (rule_of(timer), format!("{kind}({})", words(timer.argument)));
            let [name, digest] =
                [rule.name.map(|it| it.text.clone()), digest(source, rule, timer, &arguments)]
                    .map(option_of);
            let (state, target) = (optional(timer.state), optional(rule.target.map(|it| it.state)));
            let paused = optional(timer.paused);
            let (slot, is_alarm) = (number(timer.slot), timer.kind == TimerKind::At);
            quote! {
                fsm_rt::snapshot::TimerName {
                    state: #state, text: #text, target: #target, name: #name, digest: #digest,
                    slot: #slot, is_alarm: #is_alarm, paused: #paused
                }
            }
        });
        names.collect()
    }
}

/// A digest of the conditions and actions of a timer's rule, unless it has only the timer. It
/// leaves out the `arguments` of timers, so that it outlasts a change of delay.
fn digest(
    source: &Source,
    rule: &Rule<'_>,
    timer: &Timer<'_>,
    arguments: &HashMap<usize, Place>,
) -> Option<String> {
    let condition = rule.syntax.condition.place;
    let (mut text, mut index) = (String::new(), condition.start);
    while index < condition.end {
        let (word, next) = match arguments.get(&index) {
            Some(&argument) if argument == timer.argument => ("@", argument.end),
            Some(argument) => ("_", argument.end),
            None => (source.word(index), index + 1),
        };
        text += word;
        index = next;
    }
    let actions = rule.syntax.actions.iter().map(|action| action.place);
    let values = rule.target.iter().flat_map(|target| target.arguments());
    for place in actions.chain(values) {
        text.push(',');
        text.extend(place.indices().map(|it| source.word(it)));
    }
    let is_bare = matches!(&*text, "Timeout(@)" | "Every(@)" | "At(@)");
    (!is_bare).then(|| format!("{:08x}", fnv(&text)))
}

/// FNV-1a. Snapshots hold it, so it can be no hasher that may change with a release.
pub(super) fn fnv(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
