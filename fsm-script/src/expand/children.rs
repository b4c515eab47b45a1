//! What one script does with children: spawning them, its rules for their ends, and being one.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::calls::Owner;
use super::machine::MachineExpander;
use super::number;
use super::protocol::machine_type;
use super::service::bound_type;
use super::types::Type;
use crate::model::{Branch, Brood, Machine, Moment, Target, field_ident};
use crate::source::Place;
use crate::syntax::tree::{Finished, Name, Spawn};

/// One of a script's broods.
pub(super) struct Nest<'a> {
    pub brood: &'a Brood,
    pub child: &'a Machine<'a>,
    pub ty: Type,
    /// The way to it from `self`, as in `fsm_children.1.0`.
    pub field: TokenStream,
}

impl<'a> MachineExpander<'a> {
    pub(super) fn nests(&self) -> impl DoubleEndedIterator<Item = Nest<'a>> {
        self.machine.kin.broods.iter().enumerate().map(|(position, brood)| {
            let child = &self.types.protocol.machines[brood.script];
            let (rest, first) = (std::iter::repeat_n(number(1), position), number(0));
            Nest {
                brood,
                child,
                ty: machine_type(self.types, child),
                field: quote!(fsm_children #(.#rest)* .#first),
            }
        })
    }

    fn nest_of(&self, script: &Name) -> Option<Nest<'a>> {
        self.nests().find(|nest| nest.child.written.text == script.text)
    }

    pub(super) fn has_children(&self) -> bool {
        !self.machine.kin.broods.is_empty()
    }

    /// The field of children, as `own_fields` lists it.
    pub(super) fn children_field(&self, rt: &TokenStream) -> Option<[TokenStream; 3]> {
        let ty = self.nests().rev().fold(quote!(()), |rest, Nest { brood, ty, .. }| {
            let [most, owners] =
                [brood.most, Some(brood.owners.len())].map(|it| bound_type(rt, it));
            let state = &self.state_type;
            quote!((#rt::Brood<#ty, #state, #most, #owners>, #rest))
        });
        self.has_children().then(|| [quote!(fsm_children), ty, quote!(fsm_rt::Default::default())])
    }

    /// The methods through which the pulse reaches the children: of `Definition`, and of `Rules`.
    pub(super) fn child_access(&self) -> [Option<TokenStream>; 2] {
        let (protocol, state) = (&self.types.this, &self.state_type);
        let (input, shared) =
            (self.types.input_in(&quote!(fsm_rt)), self.types.shared(&quote!('shared)));
        let asked = quote!(fsm_rt::Children<#protocol, #state>);
        let run = quote!(fsm_rt::Running<#input, #protocol, #state, #shared>);
        [("children", asked), ("running", run)].map(|(name, bound)| {
            let (get, get_mut) = (format_ident!("{name}"), format_ident!("{name}_mut"));
            self.has_children().then(|| {
                quote! {
                    #[inline]
                    fn #get(&self) -> &impl #bound { &self.fsm_children }
                    #[inline]
                    fn #get_mut(&mut self) -> fsm_rt::Option<&mut impl #bound> { fsm_rt::Some(&mut self.fsm_children) }
                }
            })
        })
    }

    /// The method `children`, and what tells it where those of each script are.
    pub(super) fn child_methods(&self) -> Option<(TokenStream, TokenStream)> {
        let (this, visibility) = (&self.this, &self.types.visibility);
        let parents = self.nests().map(|Nest { ty, field, .. }| {
            let body = quote!(fn all<'all>(&'all self) -> impl fsm_rt::Iterator<Item = &'all #ty> where #ty: 'all { self.#field.iter() });
            this.implement_hidden(&quote!(fsm_rt::ParentOf<#ty> for), &body)
        });
        let method = quote! {
            /// The live children of one script, in the order spawned.
            #visibility fn children<'all, FsmChild: 'all>(&'all self) -> impl fsm_rt::Iterator<Item = &'all FsmChild>
            where
                Self: fsm_rt::ParentOf<FsmChild>,
            {
                fsm_rt::ParentOf::all(self)
            }
        };
        self.has_children().then(|| (method, parents.collect()))
    }

    pub(super) fn spawn(&self, owner: Option<Owner>, spawn: &Spawn) -> Option<TokenStream> {
        let (Nest { ty, field, .. }, owner) = (self.nest_of(&spawn.child.name)?, owner?);
        let (this, cx, state) = (&self.receiver, self.cx(), self.state(owner.state));
        let arguments = spawn.child.arguments.iter().map(|&it| self.expression(it));
        let names: Vec<_> =
            (0..spawn.child.arguments.len()).map(|it| format_ident!("argument_{it}")).collect();
        // The arguments may borrow `self` and `cx`, so they come first.
        let one = quote!({
            let (#(#names,)*) = (#(#arguments,)*);
            let child = <#ty>::fsm_unstarted(#(#names,)* #cx);
            #this.#field.spawn(#state, child, <#ty>::fsm_start, #cx);
        });
        let all = spawn.each.map_or(one.clone(), |[item, all]| {
            let (item, all) = (self.source.stream(item), self.expression(all));
            quote!({ for #item in #all #one #this.#field.spawned_all(#state); })
        });
        Some(match owner.may_be_left {
            true => quote!(if change.heir::<Self>(&step, #state).is_none() #all),
            false => all,
        })
    }

    /// The room that `branch` asks for its children's sake, beside that for its `own` items. It is
    /// never more than an empty outbox has.
    pub(super) fn child_room(&self, branch: &Branch<'_>, own: usize) -> usize {
        let (machine, cancelled) = (self.machine, self.machine.most_calls().unwrap_or(0));
        let left = machine.capacity.outbox.unwrap_or(0).saturating_sub(own + cancelled);
        machine.room_for_children(branch).min(left)
    }

    /// The statement that ends the children of the states that a transition leaves.
    pub(super) fn leave_children(
        &self,
        branch: &Branch<'a>,
        target: Target<'a>,
    ) -> Option<TokenStream> {
        self.has_children().then(|| {
            let (this, cx, left) = (&self.receiver, self.cx(), self.left(branch, target));
            quote!(fsm_rt::leave_children(#this, #left, #cx);)
        })
    }

    /// The test that the child which has ended, as `owner` and `child`, is for the rules of `branch`.
    fn is_for(&self, branch: &Branch<'_>) -> Option<TokenStream> {
        let all = &self.nest_of(&branch.finished()?.script)?.brood.owners;
        let owners =
            Some(self.machine.owners_for(branch.source, all)).filter(|it| it.len() < all.len())?;
        let owners = self.any_of(owners.into_iter());
        Some(owners.map_or(quote!(false), |owners| quote!(::core::matches!(owner, #owners))))
    }

    /// The test that the trigger `finished` holds, and then `guard`.
    pub(super) fn finished_test(
        &self,
        branch: &Branch<'a>,
        finished: &Finished,
    ) -> Option<TokenStream> {
        let (this, Nest { child, field, .. }) = (&self.receiver, self.nest_of(&finished.script)?);
        let state = finished.state.as_ref().and_then(|name| child.states.get(&name.text));
        let in_state = state.map(|state| {
            let (ty, variant) =
                (format_ident!("{}State", child.name), &child.states[state].variant);
            quote!(child.is_in(#ty::#variant))
        });
        let guard =
            branch.guard.as_ref().zip(self.guard_of(branch, None)).map(|(written, guard)| {
                Self::after_lets(self.bind_child(finished, &written.rust(), Access::Borrow), guard)
            });
        let tests = self.is_for(branch).into_iter().chain(in_state).chain(guard);
        Some(quote! {
            match #this.#field.ended(&#this.fsm_children) {
                fsm_rt::Some((owner, child)) => true #(&& #tests)*,
                fsm_rt::None => false,
            }
        })
    }

    pub(super) fn awaits_ended(&self) -> Option<TokenStream> {
        let tests = self.machine.branches.iter().filter_map(|branch| {
            let field = self.nest_of(&branch.finished()?.script)?.field;
            let is_active = branch.source.map(|it| self.state(it)).map(|it| quote!(self.is_in(#it)));
            let tests = is_active.into_iter().chain(self.is_for(branch));
            Some(quote!(self.#field.ended(&self.fsm_children).is_some_and(|(owner, _)| true #(&& #tests)*)))
        });
        let tests: Vec<_> = tests.collect();
        (!tests.is_empty()).then(|| quote!(fn awaits_ended(&self) -> bool { #(#tests)||* }))
    }

    /// The local that holds the child for which a rule of this script fires.
    pub(super) fn ended_local(nest: &Nest<'_>) -> proc_macro2::Ident {
        format_ident!("ended_{}", nest.brood.script)
    }

    /// The `let`s for the children that the rules among `branches` take out.
    pub(super) fn ended_locals(&self, branches: &[Branch<'_>]) -> TokenStream {
        let is_taken = |nest: &Nest<'_>| {
            branches
                .iter()
                .filter_map(Branch::finished)
                .any(|it| it.script.text == nest.child.written.text)
        };
        let locals = self.nests().filter(is_taken).map(|nest| Self::ended_local(&nest));
        quote!(#(let mut #locals = fsm_rt::None;)*)
    }

    /// The statement by which `branch` takes its child out, unless another of its step has.
    pub(super) fn take_ended(&self, branch: &Branch<'_>) -> Option<TokenStream> {
        let (this, nest) = (&self.receiver, self.nest_of(&branch.finished()?.script)?);
        let (local, field) = (Self::ended_local(&nest), &nest.field);
        Some(quote!(if #local.is_none() { #local = #this.#field.take_ended(); }))
    }

    /// The `let`s for what `rust` uses of the child that has ended.
    pub(super) fn bind_child(
        &self,
        finished: &Finished,
        rust: &[Place],
        access: Access,
    ) -> Option<TokenStream> {
        let (nest, written) = (self.nest_of(&finished.script)?, finished.names.as_deref()?);
        let used = written.iter().enumerate().filter(|(_, it)| self.mentions(rust, &it.name.text));
        let (positions, names): (Vec<_>, Vec<_>) = used
            .map(|(position, it)| {
                let mutable = (it.mutable && access == Access::Own).then(|| quote!(mut));
                let name = field_ident(self.source, &it.name, false);
                (position, quote!(#mutable #name))
            })
            .unzip();
        let (first, local) = (names.first()?, Self::ended_local(&nest));
        let child = match access {
            Access::Borrow => None,
            Access::Own => Some(
                quote!(let fsm_rt::Some(mut child) = #local.take() else { fsm_rt::mismatch() };),
            ),
        };
        let Some(state) = &finished.state else { return Some(quote!(#child let #first = child;)) };
        let state = &nest.child.states[nest.child.states.get(&state.text)?];
        let fields =
            positions.into_iter().map(|it| field_ident(self.source, &state.fields[it].name, true));
        let cell = if nest.child.states.has_regions() {
            quote!(child.fsm_data[0])
        } else {
            quote!(child.fsm_data)
        };
        let data = if access == Access::Own { quote!(#cell.take()) } else { quote!(&#cell) };
        let (ty, variant) = (format_ident!("{}StateData", nest.child.name), &state.variant);
        Some(quote! {
            #child
            let fsm_rt::Some(#ty::#variant { #(#fields: #names,)* .. }) = #data else { fsm_rt::mismatch() };
        })
    }

    /// What a script needs to be a child: a method of `Rules`, and an `impl`.
    pub(super) fn as_child(&self) -> Option<(Option<TokenStream>, TokenStream)> {
        let (machine, this) = (self.machine, &self.receiver);
        machine.kin.is_child.then_some(())?;
        let exits = match self.has_regions() {
            true => self
                .step_hooks(Moment::Exit)
                .map(|it| quote!(let change = fsm_rt::Change::whole(#this.fsm_state); #it)),
            false => (!self.busy_states(Moment::Exit).is_empty())
                .then(|| self.call_hooks(&quote!(fsm_exit), &quote!(#this.fsm_state), &quote!(0))),
        };
        let exit_all = exits.map(|exits| {
            let (cx, context) = (self.cx_parameter(), self.types.context());
            quote!(fn exit_all(&mut #this, #cx: &mut #context) { #exits })
        });
        let protocol = &self.types.this;
        let key = machine.key_field().map(|_| {
            quote! {
                fn hash_key(&self, hasher: &mut impl ::core::hash::Hasher) -> bool { fsm_rt::Keyed::hash_own_key(self, hasher) }
                fn has_key_in(&self, input: &fsm_rt::InputOf<#protocol>) -> bool { fsm_rt::Keyed::is_named_by(self, input) }
                fn has_key_of(&self, other: &Self) -> bool { fsm_rt::Keyed::has_key_like(self, other) }
            }
        });
        let script =
            self.types.protocol.machines.iter().position(|it| it.name == machine.name).map(number);
        let has_one_end = machine.ends().len() == 1;
        let items = quote!(const SCRIPT_INDEX: usize = #script; const HAS_ONE_END: bool = #has_one_end; #key);
        Some((exit_all, self.this.implement_hidden(&quote!(fsm_rt::Child for), &items)))
    }
}

/// How Rust gets at a child that has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// Through the local `child`.
    Borrow,
    Own,
}
