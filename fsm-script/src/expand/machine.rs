//! One script's struct, and what every part of its code needs to know.

use std::cell::Cell;
use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::protocol::machine_type;
use super::types::{Type, Types, fallback_debug};
use super::{Parts, branches, completion, number};
use crate::model::{Action, Function, Machine, StateId, field_ident};
use crate::source::{Place, Source};
use crate::syntax::tree::Verb;

/// Past this many branches, build time matters more than the last instruction.
const MOST_INLINED: usize = 160;

pub(super) struct MachineExpander<'a> {
    pub types: &'a Types<'a>,
    pub source: &'a Source,
    pub machine: &'a Machine<'a>,
    pub this: Type,
    pub state_type: Ident,
    pub data_type: Option<Type>,
    /// `self` and `cx` with the user's hygiene, so that the user's Rust can see them.
    pub receiver: Ident,
    context: Ident,
    /// Whether the function being written has used `cx` so far.
    context_used: Cell<bool>,
    pub has_reply_to: bool,
    pub makes_calls: bool,
    /// Whether one of those is declared `[settle]`.
    pub settles: bool,
    pub clocks: usize,
    /// The slots that can hold a state with data.
    pub data_slots: Vec<usize>,
    /// The states that have a mark in `fsm_done`.
    pub marked: Vec<StateId>,
    /// The positions of the branches whose actions get clones of their items.
    pub sharing: HashSet<usize>,
    pub is_nested: bool,
    pub is_large: bool,
    /// Empty if it is large.
    pub branch_names: Vec<Ident>,
}

impl<'a> MachineExpander<'a> {
    pub fn new(types: &'a Types<'a>, machine: &'a Machine<'a>) -> Self {
        let source = types.source;
        let guards =
            machine.branches.iter().chain(&machine.hooks).filter_map(|it| it.guard.as_ref());
        let mut rust = machine.acting_rust();
        rust.extend(
            guards.chain(machine.filters.iter().map(|it| &it.guard)).flat_map(|guard| guard.rust()),
        );
        rust.extend(machine.timers.iter().map(|timer| timer.argument));
        rust.extend(machine.variables.iter().filter_map(|variable| variable.value));
        rust.extend(machine.start.iter().flat_map(|start| start.arguments()));
        let hygienic = |name: &str| {
            let mention = source.first_use(&rust, name);
            Ident::new(name, source.span(mention.unwrap_or(machine.written.place.start)))
        };

        let all_rust =
            || rust.iter().copied().chain(machine.functions.iter().map(|function| function.place));
        let data: Vec<Place> = machine
            .states
            .iter()
            .flat_map(|(_, state)| state.fields)
            .filter_map(|it| it.ty)
            .collect();
        let holders = machine.states.iter().filter(|(_, state)| !state.fields.is_empty());
        let mut data_slots: Vec<_> = holders.map(|(_, state)| state.slot).collect();
        data_slots.sort_unstable();
        data_slots.dedup();
        let is_large = machine.branches.len() + machine.hooks.len() > MOST_INLINED;
        let expander = Self {
            types,
            source,
            machine,
            this: machine_type(types, machine),
            state_type: format_ident!("{}State", machine.name),
            data_type: (!data.is_empty()).then(|| Type {
                ident: format_ident!("{}StateData", machine.name),
                generics: types.protocol.generics.named_in(source, data.into_iter()),
                borrows: false,
            }),
            receiver: hygienic("self"),
            context: hygienic("cx"),
            context_used: Cell::new(false),
            has_reply_to: (machine.hands_over_context && types.has_messages)
                || machine.actions().any(|action| matches!(action, Action::Output(Verb::Reply, _)))
                || all_rust().any(|place| source.contains(place, "reply_to")),
            makes_calls: machine.makes_calls(),
            settles: (machine.actions().filter_map(Action::call))
                .any(|(call, _)| types.protocol.items[call].settles),
            clocks: machine
                .timers
                .iter()
                .map(|timer| timer.slot + timer.width())
                .max()
                .unwrap_or(0),
            data_slots,
            marked: completion::marked_states(machine),
            sharing: HashSet::new(),
            is_nested: machine.states.iter().any(|(_, state)| state.depth > 0),
            is_large,
            branch_names: match is_large {
                true => Vec::new(),
                false => branches::names(machine, &types.protocol.items),
            },
        };
        Self { sharing: expander.find_sharing(), ..expander }
    }

    pub fn expand(&self) -> Parts {
        let (derives, discreet) =
            self.types.keep_secrets(&self.this, &self.machine.derives, || {
                let variables = self.machine.parameters.iter().chain(&self.machine.variables);
                let own = self.own_fields().into_iter().map(|[name, ..]| name);
                let others = self.has_reply_to.then(|| quote!(reply_to)).into_iter().chain(own);
                vec![self.types.shown_struct(&self.this, variables, others)]
            });
        let (states, structure, functions) =
            (self.state_types(), self.structure(&derives), self.functions());
        let has_debug = self.types.derives(&self.machine.derives, "Debug");
        let name = self.machine.name.to_string();
        let debug = (!has_debug).then(|| {
            let body = quote! {
                f.debug_struct(#name).field("state", &self.fsm_state).finish_non_exhaustive()
            };
            fallback_debug(&self.this, &body)
        });
        let (names, rules, hooks) = (self.branch_constants(), self.rules(), self.hook_methods());
        let (shallow, resume) =
            (self.shallow_histories(), self.resume_method().unwrap_or_default());
        let methods =
            [hooks, shallow, resume, self.constructors(), self.api(), self.policy_methods()];
        let (children, as_parent) = self.child_methods().unzip();
        let methods =
            self.this.implement(&quote!(), &methods.into_iter().chain(children).collect());
        let as_child = self.as_child().map(|it| it.1);
        let plumbing = [self.definition(), self.script_table(), self.state_impls()];
        let snapshot = self.snapshot();
        let implementations = quote!(#names #rules #methods #(#plumbing)* #as_parent #as_child #debug #discreet #snapshot);
        let lints = self.types.lint_levels(self.machine.attributes);
        let (functions, scope) = (functions.iter(), self.types.scope(&implementations));
        Parts {
            declarations: quote!(#structure #states #(#lints #functions)*),
            implementations: quote!(#lints #scope),
        }
    }

    /// `cx`, for use in the function being written.
    pub fn cx(&self) -> &Ident {
        self.context_used.set(true);
        &self.context
    }

    /// The pattern for the parameter `cx` of the function whose body has just been written.
    pub fn cx_parameter(&self) -> TokenStream {
        let context = &self.context;
        if self.context_used.take() { quote!(#context) } else { quote!(_) }
    }

    pub fn inline(&self) -> TokenStream {
        // Forced inlining only slows a debug build down.
        if self.is_large {
            quote!()
        } else {
            quote!(#[cfg_attr(not(debug_assertions), inline(always))])
        }
    }

    pub fn state(&self, id: StateId) -> TokenStream {
        let (ty, variant) = (&self.state_type, &self.machine.states[id].variant);
        quote!(#ty::#variant)
    }

    /// A pattern for these leaves, unless there are none.
    pub fn any_of(&self, leaves: impl Iterator<Item = StateId>) -> Option<TokenStream> {
        let leaves: Vec<_> = leaves.map(|leaf| self.state(leaf)).collect();
        (!leaves.is_empty()).then(|| quote!(#(#leaves)|*))
    }

    /// The tips that show `state` to be active in a machine that has not finished.
    pub fn unfinished_tips(&self, state: StateId) -> impl Iterator<Item = StateId> + '_ {
        let states = &self.machine.states;
        states.tips(state).filter(|&tip| !states[tip].ends_machine)
    }

    /// Where the data of `state` is, in `cells`: `fsm_data`, or what is to replace that.
    pub fn data_cell(&self, cells: TokenStream, state: Option<StateId>) -> TokenStream {
        self.tip(&cells, self.data_slots.partition_point(|&slot| slot < self.slot_of(state)))
    }

    pub fn data_of(&self, state: Option<StateId>) -> TokenStream {
        let this = &self.receiver;
        self.data_cell(quote!(#this.fsm_data), state)
    }

    /// `rt` is the path of the runtime's private module.
    pub fn queue_type(&self, rt: &TokenStream, input: &TokenStream) -> TokenStream {
        let capacity = self.machine.capacity;
        let (parks, raises) = (self.machine.parks(), self.machine.raises());
        let lanes = number(if raises || self.has_children() || self.machine.hands_over_context {
            3
        } else {
            1 + usize::from(parks)
        });
        match capacity.queue {
            None => quote!(#rt::GrowingQueue<#input, #lanes>),
            Some(0) => quote!(#rt::Absent),
            Some(queue) => {
                let size = number(if parks { queue.max(capacity.parked) } else { queue });
                quote!(#rt::BoundedQueue<#input, #size, #lanes>)
            }
        }
    }

    /// The name, type and initial value of each field that the script does not declare.
    pub fn own_fields(&self) -> Vec<[TokenStream; 3]> {
        let runtime = self.types.runtime;
        let (rt, start) = (quote!(#runtime::__private), self.start_states());
        let queue = self.queue_type(&rt, &self.types.input_in(runtime));
        let mut fields = vec![
            [quote!(fsm_state), self.active_type(&rt), start.clone()],
            [quote!(fsm_queue), queue, quote!(fsm_rt::Default::default())],
        ];
        if let Some(data) = &self.data_type {
            let (ty, count) = (quote!(#rt::Option<#data>), number(self.data_slots.len()));
            fields.push(match self.has_regions() {
                true => [
                    quote!(fsm_data),
                    quote!([#ty; #count]),
                    quote!([const { fsm_rt::None }; #count]),
                ],
                false => [quote!(fsm_data), ty, quote!(fsm_rt::None)],
            });
        }
        let paused = self.machine.timers.iter().filter(|timer| timer.paused.is_some()).count();
        let arrays = [
            (quote!(fsm_clocks), self.clocks, quote!(#rt::Clock), quote!(fsm_rt::Clock::OFF)),
            (quote!(fsm_paused), paused, quote!(#rt::Clock), quote!(fsm_rt::Clock::NEVER_PAUSED)),
            (quote!(fsm_done), self.marked.len(), quote!(bool), quote!(false)),
        ];
        for (name, count, ty, value) in arrays.into_iter().filter(|it| it.1 > 0) {
            let count = number(count);
            fields.push([name, quote!([#ty; #count]), quote!([#value; #count])]);
        }
        if self.may_leave_rules_untried() {
            let value = quote!(fsm_rt::Untried::at_start::<Self>(#start));
            fields.push([quote!(fsm_untried), quote!(#rt::Untried), value]);
        }
        fields.extend(self.calls_field(&rt));
        fields.extend(self.history_field());
        fields.extend(self.children_field(&rt));
        let generics = &self.this.generics;
        if generics.lifetimes().count() + generics.type_params().count() > 0 {
            let (lifetimes, types) = (
                generics.lifetimes().map(|it| &it.lifetime),
                generics.type_params().map(|it| &it.ident),
            );
            let marker = quote!(#rt::PhantomData<fn() -> (#(&#lifetimes (),)* #(*const #types,)*)>);
            fields.push([quote!(fsm_generics), marker, quote!(fsm_rt::PhantomData)]);
        }
        fields
    }

    fn structure(&self, derives: &[Place]) -> TokenStream {
        let (types, machine) = (self.types, self.machine);
        let (visibility, runtime) = (&types.visibility, types.runtime);
        let fields = machine.parameters.iter().chain(&machine.variables).map(|field| {
            let docs = types.documented_apart(field.attributes, || {
                format!("The variable `{}`.", field.name.text)
            });
            let (name, ty) =
                (field_ident(self.source, &field.name, true), self.source.stream(field.ty));
            quote!(#docs #visibility #name: #ty)
        });
        let reply_to = self.has_reply_to.then(|| {
            quote! {
                /// The sender of the last message taken or looked at, which `Reply` answers.
                #visibility reply_to: #runtime::Address,
            }
        });
        let own_fields = self.own_fields().into_iter().map(|[name, ty, _]| quote!(#name: #ty));
        let (docs, derive) = (self.docs(), types.derive(&[], derives));
        let (ident, generics, bounds) =
            (&self.this.ident, &self.this.generics, &self.this.generics.where_clause);
        quote! {
            #docs
            #derive
            #visibility struct #ident #generics #bounds {
                #(#fields,)*
                #reply_to
                #(#own_fields,)*
            }
        }
    }

    fn functions(&self) -> Option<TokenStream> {
        let mut functions: Vec<_> = self.machine.functions.iter().collect();
        functions.sort_by_key(|function| (function.inherited, function.place));
        let items: TokenStream =
            functions.into_iter().map(|function| self.function(function)).collect();
        (!items.is_empty()).then(|| self.this.implement(&quote!(), &items))
    }

    /// The user's function. The lints about its name stay quiet if it is in camel case, as the
    /// language has always written names, or is inherited, and so may well be unused.
    fn function(&self, function: &Function) -> TokenStream {
        let Place { start, end } = function.place;
        let name = function
            .written
            .as_ref()
            .filter(|name| function.inherited || name.text.contains(char::is_uppercase));
        let Some(name) = name else { return self.source.stream(function.place) };
        let before = Place { start, end: name.place.start };
        let before = if function.inherited {
            self.source.generated(before)
        } else {
            self.source.stream(before)
        };
        let after = self.source.stream(Place { start: name.place.end, end });
        let name = self.source.generated(name.place);
        quote!(#before #name #after)
    }
}
