//! Firing a rule: `?` actions, exits, actions, the change of state, entries.

use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::quote;

use super::children::Access;
use super::hooks::HookCalls;
use super::machine::MachineExpander;
use super::matching::match_number;
use super::number;
use crate::model::{Branch, Room, Target};
use crate::source::Place;

impl<'a> MachineExpander<'a> {
    pub(super) fn fire(&self) -> TokenStream {
        let slots = number(self.machine.states.slots);
        let (step, body) = match self.has_regions() {
            true => (quote!(step: fsm_rt::Picks<#slots>), self.fire_step()),
            false => (quote!(branch: usize), self.fire_arms()),
        };
        let (this, cx, inline) = (&self.receiver, self.cx_parameter(), self.inline());
        let (state, input, context, error) = (
            self.active_type(&quote!(fsm_rt)),
            self.types.input(),
            self.types.context(),
            self.types.action_error(),
        );
        quote! {
            #inline
            fn fire(
                &mut #this,
                #step,
                state: #state,
                items: &mut [fsm_rt::Option<#input>],
                #cx: &mut #context,
            ) -> fsm_rt::Fired<#error> {
                #body
            }
        }
    }

    /// The `match` on the branch. Branches with the same code share an arm: in a small script only
    /// those of one rule, so that rustc reports on each rule.
    fn fire_arms(&self) -> TokenStream {
        let hooks = HookCalls::new(self);
        let (mut bodies, mut arm_of) = (Vec::<(Vec<usize>, TokenStream)>::new(), Vec::new());
        let mut positions = HashMap::new();
        for (index, branch) in self.machine.branches.iter().enumerate() {
            let rule = &branch.rule;
            let body = if rule.defers {
                quote!(fsm_rt::mismatch())
            } else {
                self.fire_body(index, &hooks)
            };
            let key = ((!self.is_large).then_some(Rc::as_ptr(rule)), body.to_string());
            let position = *positions.entry(key).or_insert(bodies.len());
            match bodies.get_mut(position) {
                Some((branches, _)) => branches.push(index),
                None => bodies.push((vec![index], body)),
            }
            arm_of.push(number(position));
        }
        let (otherwise, error) = (quote!(fsm_rt::mismatch()), self.types.action_error());
        if !self.is_large {
            let taking = bodies
                .iter()
                .filter(|(branches, _)| !self.machine.branches[branches[0]].rule.defers);
            let arms = taking.map(|(branches, body)| {
                let quotation = self.quotation(&self.machine.branches[branches[0]].rule);
                let branches = branches.iter().map(|&index| self.branch(index));
                quote!(#quotation #(#branches)|* => { #body })
            });
            return quote!(match branch { #(#arms)* _ => #otherwise, });
        }
        let arms = bodies.iter().enumerate().map(|(position, (_, body))| {
            let pattern = number(position);
            (position, quote!(#pattern => { #body }))
        });
        let arms: Vec<_> = arms.collect();
        let body = match_number(&quote!(arm), &arms, &otherwise, &quote!(fsm_rt::Fired<#error>));
        quote! {
            static FSM_ARM_OF_BRANCH: &[u32] = &[#(#arm_of),*];
            let arm = FSM_ARM_OF_BRANCH[branch];
            #body
        }
    }

    fn fire_body(&self, index: usize, hooks: &HookCalls<'a>) -> TokenStream {
        let (branch, this) = (&self.machine.branches[index], &self.receiver);
        let (room, attempts) = (self.test_room(branch), self.attempts(branch));
        let (locals, ended) =
            (self.ended_locals(std::slice::from_ref(branch)), self.take_ended(branch));
        let (attempts, items) = (quote!(#attempts #locals #ended), self.items_for_actions(index));
        let Some(target) = branch.rule.target else {
            let (done, actions) = (self.use_up_done(branch), self.actions_in_place(branch));
            return quote!(#room #attempts #done #items #actions fsm_rt::Fired::Stayed);
        };
        let actions = self.leaving_actions(branch, target);
        let next = self.fill_slots(branch, target, &quote!(#this.fsm_state));
        let ([exit, enter], children) =
            (hooks.around(branch, target), self.leave_children(branch, target));
        let (calls, timers) = (self.leave_calls(branch, target), self.resume_timers(target));
        quote! {
            #room
            #attempts
            #children
            #exit
            #calls
            #items
            #actions
            #next
            #enter
            #timers
            fsm_rt::Fired::Moved
        }
    }

    /// The `let`s that give the actions of a branch what they use of its items.
    pub(super) fn items_for_actions(&self, index: usize) -> TokenStream {
        let (branch, is_shared) = (&self.machine.branches[index], self.sharing.contains(&index));
        let rust = branch.rule.action_rust();
        let lets = self.bind_items(branch, &rust, |part, input| {
            let part = number(part);
            match input.look || is_shared {
                true => (quote!(items[#part].as_ref()), false),
                false => (quote!(items[#part].take()), true),
            }
        });
        let clones = is_shared.then(|| self.clone_items(branch, &rust));
        let child = branch.finished().and_then(|it| self.bind_child(it, &rust, Access::Own));
        quote!(#(#lets)* #clones #child)
    }

    /// The actions of a rule with a target. They own the data of its source, and make the target's.
    pub(super) fn leaving_actions(&self, branch: &Branch<'a>, target: Target<'a>) -> TokenStream {
        let (rule, cell) = (&branch.rule, self.data_of(branch.source));
        let taken = || quote!(#cell.take());
        let data = self.bind_data(branch.source, &rule.data, &rule.action_rust(), &taken, true);
        let actions = self.statements(&rule.actions, self.owner(branch));
        let new_data = self.new_data(branch, target, data.is_some());
        quote!(#data #actions #new_data)
    }

    /// The tests that what `branch` makes will fit, before it does anything.
    fn test_room(&self, branch: &Branch<'a>) -> TokenStream {
        let call_room = self.test_call_room(branch);
        let Room { outputs, raised, calls } = self.machine.room_needed(branch);
        let outputs = outputs + self.child_room(branch, outputs + calls);
        let cancelled = self.cancellations(branch);
        if self.machine.capacity.outbox.is_none()
            || (outputs + raised + calls == 0 && cancelled.is_none())
        {
            return quote!(#call_room);
        }
        let (cx, outputs, raised) = (self.cx(), number(outputs + calls), number(raised));
        let cancelled = cancelled.into_iter();
        quote! {
            #call_room
            if !fsm_rt::has_room(#cx, #outputs #(+ #cancelled)*, #raised) {
                return fsm_rt::Fired::NoRoom;
            }
        }
    }

    pub(super) fn attempts(&self, branch: &Branch<'a>) -> Option<TokenStream> {
        let (attempts, rust) = (&branch.rule.attempts, branch.rule.attempt_rust());
        if attempts.is_empty() {
            return None;
        }
        let items = self.lend_items(branch, &rust);
        let calls = attempts.iter().map(|code| {
            self.with_data(branch, code.rust().as_slice(), &|restore| {
                let result = self.attempt(code);
                quote!(if let fsm_rt::Err(error) = #result {
                    let error = fsm_rt::From::from(error);
                    #restore
                    return fsm_rt::Fired::Failed(branch, error);
                })
            })
        });
        Some(quote!({ #(#items)* #(#calls)* }))
    }

    /// The actions of a rule that stays in its state, or of a hook.
    pub(super) fn actions_in_place(&self, branch: &Branch<'a>) -> TokenStream {
        let actions = branch.rule.actions.iter().map(|action| {
            let statement =
                |_: &_| self.statements(std::slice::from_ref(action), self.owner(branch));
            self.with_data(branch, &action.rust(), &statement)
        });
        actions.collect()
    }

    /// Lends the state's data to the statement of `write` if `rust` names it, since that statement
    /// borrows `self` too. Before an early return it must run what it is passed.
    fn with_data(
        &self,
        branch: &Branch<'a>,
        rust: &[Place],
        write: &dyn Fn(&TokenStream) -> TokenStream,
    ) -> TokenStream {
        let cell = self.data_of(branch.source);
        let Some(binding) =
            self.bind_data(branch.source, &branch.rule.data, rust, &|| quote!(&mut data), false)
        else {
            return write(&quote!());
        };
        let restore = quote!(#cell = data;);
        let body = write(&restore);
        quote!({ let mut data = #cell.take(); #binding #body #restore })
    }

    /// Stores the target's data, or drops that of the state being left.
    fn new_data(
        &self,
        branch: &Branch<'a>,
        target: Target<'a>,
        was_taken: bool,
    ) -> Option<TokenStream> {
        let (this, states) = (&self.receiver, &self.machine.states);
        self.data_type.as_ref()?;
        if self.has_regions() {
            return self.store_data(target, &quote!(new_data));
        }
        self.store_data(target, &quote!(#this.fsm_data)).or_else(|| {
            let has_data = !was_taken
                && states.leaves(branch.source).any(|leaf| !states[leaf].fields.is_empty());
            has_data.then(|| quote!(#this.fsm_data = fsm_rt::None;))
        })
    }

    /// Puts the values that `target` gives its states in `cells`.
    pub(super) fn store_data(
        &self,
        target: Target<'a>,
        cells: &TokenStream,
    ) -> Option<TokenStream> {
        let (states, ty) = (&self.machine.states, &self.data_type.as_ref()?.ident);
        let statements = states.goals(target).into_iter().filter_map(|goal| {
            let (state, cell) =
                (&states[goal.state], self.data_cell(cells.clone(), Some(goal.state)));
            let (variant, fields) =
                (&state.variant, self.field_values(state.fields, goal.arguments)?);
            Some(quote!(#cell = fsm_rt::Some(#ty::#variant #fields);))
        });
        Some(statements.collect()).filter(|it: &TokenStream| !it.is_empty())
    }
}
