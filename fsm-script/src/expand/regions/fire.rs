//! Firing the rules of one step: all `?` actions, all exits, all actions, all entries.

use proc_macro2::TokenStream;
use quote::quote;

use crate::expand::machine::MachineExpander;
use crate::expand::number;
use crate::model::{Branch, Moment, Room, StateId};

impl<'a> MachineExpander<'a> {
    /// The body of `fire`.
    pub(in crate::expand) fn fire_step(&self) -> TokenStream {
        let (this, inline) = (&self.receiver, self.inline_closure());
        let (room, attempts, actions) =
            (self.step_room(), self.step_attempts(), self.step_actions());
        let [exits, entries] = [Moment::Exit, Moment::Entry].map(|moment| self.step_hooks(moment));
        let (locals, ended) =
            (self.ended_locals(&self.machine.branches), self.each_rule(|it| self.take_ended(it)));
        let children = self.each_rule(|it| self.leave_children(it, it.rule.target?));
        let calls = self.each_rule(|it| self.leave_calls(it, it.rule.target?));
        let resumptions = self.each_rule(|it| self.resume_timers(it.rule.target?));
        let (cells, slots) = ((0..self.data_slots.len()).map(number), self.data_slots.iter());
        let slots = slots.map(|&slot| number(slot));
        let count = number(self.data_slots.len());
        let (new_data, data) = (!self.data_slots.is_empty())
            .then(|| {
                let store = quote! {
                    #(if change.leaves(#slots) { #this.fsm_data[#cells] = new_data[#cells].take(); })*
                };
                (quote!(let mut new_data = [const { fsm_rt::None }; #count];), store)
            })
            .unzip();
        let states = &self.machine.states;
        let blocking = self.any_of(states.leaves(None).filter(|&leaf| states[leaf].blocking));
        let moved = blocking.map_or(quote!(fsm_rt::Fired::Moved), |blocking| {
            quote! {
                let mut blocks = false;
                change.each_entry(#inline |(_, state), _| blocks |= ::core::matches!(state, #blocking));
                if blocks { fsm_rt::Fired::Moved } else { fsm_rt::Fired::MovedAside }
            }
        });
        quote! {
            let mut change = fsm_rt::Change::new::<Self>(&step, state);
            #room
            #attempts
            #locals
            #ended
            #children
            #exits
            #calls
            #new_data
            #actions
            #data
            change.apply(&mut #this.fsm_state);
            #entries
            #resumptions
            if change.moves() { #moved } else { fsm_rt::Fired::Stayed }
        }
    }

    fn inline_closure(&self) -> Option<TokenStream> {
        (!self.is_large).then(|| quote!(#[inline(always)]))
    }

    /// A statement that runs, for each rule of the step, what `write` has for it.
    fn each_rule(
        &self,
        write: impl Fn(&'a Branch<'a>) -> Option<TokenStream>,
    ) -> Option<TokenStream> {
        let block = |branch: &'a Branch<'a>| write(branch).map(|it| quote!({ #it }));
        let (inline, body) =
            (self.inline_closure(), self.match_branch((quote!({}), quote!(())), block)?);
        Some(quote!(step.each(#inline |branch| #body);))
    }

    /// The statement that leaves or enters the states of a `change`.
    pub(in crate::expand) fn step_hooks(&self, moment: Moment) -> Option<TokenStream> {
        let (each, method) = match moment {
            Moment::Exit => (quote!(each_exit), quote!(fsm_exit)),
            _ => (quote!(each_entry), quote!(fsm_enter)),
        };
        (!self.busy_states(moment).is_empty()).then(|| {
            let (inline, this, cx) = (self.inline_closure(), &self.receiver, self.cx());
            quote!(change.#each(#inline |tip, kept_levels| #this.#method(tip, kept_levels, #cx));)
        })
    }

    fn step_attempts(&self) -> Option<TokenStream> {
        let (error, inline) = (self.types.action_error(), self.inline_closure());
        let (passed, ty) = (quote!(fsm_rt::Fired::Stayed), quote!(fsm_rt::Fired<#error>));
        let body = self.match_branch((passed.clone(), ty.clone()), |branch| {
            self.attempts(branch).map(|attempts| quote!({ #attempts #passed }))
        })?;
        Some(quote! {
            let mut outcome = #passed;
            step.each_with::<Self, _>(items, #inline |branch, items| {
                if let #passed = outcome {
                    outcome = fsm_rt::apart(|| -> #ty { #body });
                }
            });
            if let fsm_rt::Fired::Failed(..) = outcome {
                return outcome;
            }
        })
    }

    fn step_actions(&self) -> Option<TokenStream> {
        let branches = self.machine.branches.iter().enumerate().filter(|(_, it)| !it.rule.defers);
        let arms = branches.map(|(index, branch)| {
            let (quotation, pattern) = (self.quotation(&branch.rule), self.branch(index));
            let items = self.items_for_actions(index);
            let body = match branch.rule.target {
                Some(target) => {
                    let actions = self.leaving_actions(branch, target);
                    let next = self.fill_slots(branch, target, &quote!(change.next));
                    quote!(#items #actions #next)
                }
                None => {
                    let (done, actions) = (self.use_up_done(branch), self.actions_in_place(branch));
                    quote!(#done #items #actions)
                }
            };
            (index, quote!(#quotation #pattern => { #body }))
        });
        let (arms, inline): (Vec<_>, _) = (arms.collect(), self.inline_closure());
        let body =
            crate::expand::matching::match_number(&quote!(branch), &arms, &quote!({}), &quote!(()));
        (!arms.is_empty())
            .then(|| quote!(step.each_with::<Self, _>(items, #inline |branch, items| #body);))
    }

    /// The tests that what the step makes will fit, before it does anything.
    fn step_room(&self) -> Option<TokenStream> {
        let (machine, this) = (self.machine, &self.receiver);
        let most_calls = self.checked_call_bound().map(number);
        let makes_items =
            machine.puts_out() || machine.raises() || self.makes_calls || self.has_children();
        if !makes_items || (machine.capacity.outbox.is_none() && most_calls.is_none()) {
            return None;
        }
        let rules = self.each_rule(|branch| {
            let counts = count(machine.room_needed(branch));
            let children = Some(machine.room_for_children(branch))
                .filter(|&it| it > 0)
                .map(number)
                .into_iter();
            let counts = quote!(#counts #(children = #children;)*);
            let cancelled = self.cancellations(branch).into_iter();
            let finishes = branch.rule.target.is_some_and(|it| self.may_finish(branch, it));
            let finishes = (finishes && self.makes_calls).then(|| quote!(finishes = true;));
            Some(quote!(#counts #(cancelled += #cancelled;)* #finishes)).filter(|it| !it.is_empty())
        });
        let call_room = most_calls.map(|most| {
            quote!(if #this.fsm_calls.len() - cancelled + calls > #most { return fsm_rt::Fired::TooManyCalls; })
        });
        let outbox_room = machine.capacity.outbox.map(|outbox| {
            let cx = self.cx();
            let outbox = number(outbox);
            let with_children =
                self.has_children().then(|| quote!(.max((own + children).min(#outbox))));
            let all = self
                .makes_calls
                .then(|| quote!(if finishes { #this.fsm_calls.len() + calls } else));
            quote! {
                let own = outputs + calls + #all { cancelled };
                if !fsm_rt::has_room(#cx, own #with_children, raised) {
                    return fsm_rt::Fired::NoRoom;
                }
            }
        });
        let exits = self.exit_room();
        Some(quote! {
            let ([mut outputs, mut raised, mut calls, mut cancelled, mut children], mut finishes) = ([0_usize; 5], false);
            #rules
            #exits
            #call_room
            #outbox_room
        })
    }

    /// Counts what the exit hooks without a condition make.
    fn exit_room(&self) -> Option<TokenStream> {
        let hooks = || self.hooks_at(Moment::Exit).filter(|hook| hook.guard.is_none());
        let of = |state: Option<StateId>| {
            let mut room = Room::default();
            hooks().filter(|hook| hook.source == state).for_each(|hook| room.add(&hook.rule));
            count(room)
        };
        let mut states: Vec<_> = hooks().filter_map(|hook| hook.source).collect();
        states.sort_unstable();
        states.dedup();
        states.retain(|&state| !of(Some(state)).is_empty());
        let own = self.in_own_slot(|slot| {
            self.below_kept(self.by_depth(slot, &states, false, |it| of(Some(it)))).collect()
        });
        let (any_leaf, inline) = (self.in_any_leaf(of(None)), self.inline_closure());
        (!own.is_empty() || !any_leaf.is_empty()).then(
            || quote!(change.each_exit(#inline |(slot, state), kept_levels| { #own #any_leaf });),
        )
    }
}

fn count(Room { outputs, raised, calls }: Room) -> TokenStream {
    let counts = [(quote!(outputs), outputs), (quote!(raised), raised), (quote!(calls), calls)];
    let counts =
        counts.into_iter().filter(|it| it.1 > 0).map(|(name, count)| (name, number(count)));
    counts.map(|(name, count)| quote!(#name += #count;)).collect()
}
