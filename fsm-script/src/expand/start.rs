//! Building a machine: `new` and `initiate`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::calls::Owner;
use super::code::initial_value;
use super::hooks::HookCalls;
use super::machine::MachineExpander;
use super::types::angled;
use crate::model::{Action, Initiator, Moment, field_ident};
use crate::source::Place;
use crate::syntax::tree::{Code, Name};

impl MachineExpander<'_> {
    pub(super) fn constructors(&self) -> TokenStream {
        let (types, source, machine) = (self.types, self.source, self.machine);
        let names: Vec<_> =
            machine.parameters.iter().map(|it| field_ident(source, &it.name, true)).collect();
        let parameter_types = machine.parameters.iter().map(|it| source.stream(it.ty));
        let (visibility, context, input, error) =
            (&types.visibility, types.context(), types.input(), types.error());
        let (lifetimes, input_lifetimes) =
            (angled(&types.lifetimes(false)), angled(&types.lifetimes(true)));
        let start = self.start();
        let started = |machine: TokenStream| match start {
            Some(_) => quote!(#machine.fsm_start(cx)),
            None => machine,
        };
        let (arms, methods): (Vec<_>, Vec<_>) = (machine.initiators.iter().enumerate())
            .map(|(index, it)| self.initiator(index, it, &started(quote!(machine))))
            .unzip();
        let (new, unstarted) = self.unstarted(&names);
        let new = started(new);
        let early_filters = self.early_filters();
        let initiate = if arms.is_empty() {
            quote!(fsm_rt::starts_nothing(input))
        } else {
            let sender = types.has_messages.then(|| quote!(let sender = fsm_rt::sender(&input);));
            let filter =
                early_filters.as_ref().map(|_| unless_admitted(&quote!(Self::fsm_admits), None));
            quote! {
                let input: #input = fsm_rt::Into::into(input);
                #filter
                #sender
                match input {
                    #(#arms)*
                    other => fsm_rt::Err(fsm_rt::unhandled(other)),
                }
            }
        };
        quote! {
            /// A machine that has entered its start state, and has not been pulsed.
            #visibility fn new #lifetimes(#(#names: #parameter_types,)* cx: &mut #context) -> Self {
                #new
            }

            /// As `new`, started by `input` as `InitiateBy:` says. The error holds any other input,
            /// and any that its filter turns away.
            #visibility fn initiate #input_lifetimes(
                input: impl fsm_rt::Into<#input>,
                cx: &mut #context,
            ) -> fsm_rt::Result<Self, #error> {
                #initiate
            }

            #unstarted
            #early_filters
            #(#methods)*
            #start
        }
    }

    /// A machine with its fields filled, before any hook has run: an expression for `new`, whose
    /// parameters have these `names`, and the method that it calls, if it needs one.
    fn unstarted(&self, names: &[Ident]) -> (TokenStream, Option<TokenStream>) {
        let (source, machine) = (self.source, self.machine);
        let rust: Vec<Place> =
            machine.variables.iter().filter_map(|variable| variable.value).collect();
        rust.iter().for_each(|&place| self.note_context(place));
        let variables = machine.variables.iter().map(|variable| {
            let (name, value) =
                (field_ident(source, &variable.name, true), initial_value(source, variable));
            quote!(#name: #value)
        });
        // Initial values may use the parameters, which then need the user's hygiene.
        let is_used = |name: &Name| self.mentions(&rust, &name.text);
        let parameters = || machine.parameters.iter().map(|parameter| &parameter.name);
        let local = |name| field_ident(source, name, !is_used(name) || is_camel_case(name));
        let locals: Vec<_> = parameters().map(local).collect();
        let camels = parameters().filter(|name| is_used(name) && is_camel_case(name));
        let rebinding = self.rebind(camels.map(|name| (name, false)).collect());
        let fields = parameters().map(|name| field_ident(source, name, !is_used(name)));
        let parameter_types =
            machine.parameters.iter().map(|parameter| source.stream(parameter.ty));
        let reply_to = self.has_reply_to.then(|| quote!(reply_to: fsm_rt::Address::HOST,));
        let own_fields =
            self.own_fields().into_iter().map(|[name, _, value]| quote!(#name: #value));
        let (cx, context, lifetimes) =
            (self.cx_parameter(), self.types.context(), angled(&self.types.lifetimes(false)));
        let value = quote!(Self { #(#variables,)* #(#fields,)* #reply_to #(#own_fields,)* });
        if names.is_empty()
            && machine.initiators.is_empty()
            && !machine.kin.is_child
            && !self.mentions(&rust, "cx")
        {
            return (value, None);
        }
        let method = quote! {
            #[inline]
            fn fsm_unstarted #lifetimes(#(#locals: #parameter_types,)* #cx: &#context) -> Self {
                #rebinding
                #value
            }
        };
        (quote!(Self::fsm_unstarted(#(#names,)* cx)), Some(method))
    }

    /// Gives the user's Rust the parameters with these names, each perhaps mutable.
    ///
    /// A parameter in camel case draws a lint unless its span is the macro's, which hides it from
    /// the user's Rust. The shorthand in a struct's pattern draws none.
    fn rebind(&self, names: Vec<(&Name, bool)>) -> Option<TokenStream> {
        let ident = |name, generated| field_ident(self.source, name, generated);
        let fields: Vec<_> = names.iter().map(|(name, _)| ident(name, true)).collect();
        let types: Vec<_> = (0..names.len()).map(|index| format_ident!("T{index}")).collect();
        let patterns = names.iter().map(|(name, is_mutable)| {
            let (mutable, name) = (is_mutable.then(|| quote!(mut)), ident(name, false));
            quote!(#mutable #name)
        });
        (!names.is_empty()).then(|| {
            quote! {
                struct FsmLocals<#(#types),*> { #(#fields: #types),* }
                let FsmLocals { #(#patterns),* } = FsmLocals { #(#fields),* };
            }
        })
    }

    /// The method that enters the start state, if that takes any work.
    fn start(&self) -> Option<TokenStream> {
        let (this, machine, protocol) = (&self.receiver, self.machine, &self.types.this);
        let lend = machine.hands_over_context.then(|| {
            let cx = self.cx();
            quote!(fsm_rt::lend_reply_to(&mut #this, #cx);)
        });
        let data = machine.start.and_then(|start| self.store_data(start, &quote!(#this.fsm_data)));
        let enter = machine.start.and_then(|start| {
            if self.has_regions() {
                let entries = self.step_hooks(Moment::Entry)?;
                return Some(quote!(let change = fsm_rt::Change::whole(#this.fsm_state); #entries));
            }
            let has_work = HookCalls::new(self).has_work_at_start(start.leaf);
            has_work
                .then(|| self.call_hooks(&quote!(fsm_enter), &quote!(#this.fsm_state), &quote!(0)))
        });
        let keep_raised = (machine.raises() || machine.hands_over_context).then(|| {
            let cx = self.cx();
            quote!(fsm_rt::started::<_, fsm_rt::InputOf<#protocol>, _>(&mut #this, #cx);)
        });
        let is_final = |leaf: &usize| machine.states[*leaf].is_final;
        let may_be_done = machine.branches.iter().any(|it| it.waits_for_done())
            && machine
                .start
                .is_some_and(|it| machine.states.may_enter(it, None).iter().any(is_final));
        let untried = may_be_done.then(|| quote!(fsm_rt::note_untried(&mut #this);));
        let body = quote!(#lend #data #enter #keep_raised #untried);
        let (context, lifetimes) = (self.types.context(), angled(&self.types.lifetimes(false)));
        let parameter = self.cx_parameter();
        (!body.is_empty() || machine.kin.is_child).then(|| {
            quote! {
                #[inline]
                fn fsm_start #lifetimes(mut #this, #parameter: &mut #context) -> Self {
                    #body
                    #this
                }
            }
        })
    }

    /// An arm of `initiate`, and the method that holds its actions. The arm ends in `started`.
    fn initiator(
        &self,
        index: usize,
        initiator: &Initiator<'_>,
        started: &TokenStream,
    ) -> (TokenStream, Option<TokenStream>) {
        let (source, input) = (self.source, &initiator.input);
        let item = &self.types.protocol.items[initiator.item];
        let rust: Vec<Place> = initiator.actions.iter().flat_map(Action::rust).collect();
        let bindings: Vec<_> =
            input.bindings.iter().filter(|binding| self.is_used(&rust, binding)).collect();
        let is_bare = |action: &Action<'_>| {
            matches!(action, Action::Code(Code::Call { arguments: None, .. }))
        };
        let trigger = Ident::new("trigger", Span::call_site());
        let whole = initiator
            .actions
            .iter()
            .any(is_bare)
            .then(|| trigger.clone())
            .or_else(|| self.whole(input, &rust));

        // A field moves to its one user, and is cloned if the actions need it or the whole as well.
        let local = |field: &Name| format_ident!("field_{}", field.text);
        let cloned = |field: &Name, clones: bool| {
            let (local, borrow) = (local(field), whole.is_none().then(|| quote!(&)));
            if clones {
                quote!(::core::clone::Clone::clone(#borrow #local))
            } else {
                quote!(#local)
            }
        };
        let is_bound = |name: &Name| bindings.iter().any(|binding| binding.field.text == name.text);
        let is_parameter =
            |name: &Name| self.machine.parameters.iter().any(|it| it.name.text == name.text);
        let needed = item
            .fields
            .iter()
            .map(|field| &field.name)
            .filter(|name| is_bound(name) || is_parameter(name));
        let (fields, locals): (Vec<_>, Vec<_>) =
            needed.map(|name| (field_ident(source, name, true), local(name))).unzip();
        let fields = quote!({ #(#fields: #locals,)* .. });
        let (pattern, unpack) = if whole.is_some() {
            let (ty, variant) = (&self.types.enum_of(item.kind).ident, &item.variant);
            let unpack = (!locals.is_empty()).then(
                || quote!(let #ty::#variant #fields = &#trigger else { fsm_rt::mismatch() };),
            );
            (self.types.input_pattern(item, Some(trigger.clone()), Some(quote!({ .. }))), unpack)
        } else {
            (self.types.input_pattern(item, None, Some(fields)), None)
        };
        let parameters = self
            .machine
            .parameters
            .iter()
            .map(|it| cloned(&it.name, whole.is_some() || is_bound(&it.name)));

        let mut arguments: Vec<(TokenStream, TokenStream)> = Vec::new();
        for binding in &bindings {
            let field = item.fields.iter().find(|field| field.name.text == binding.field.text);
            let is_rebound = is_camel_case(binding.name);
            let (name, ty) = (
                field_ident(source, binding.name, is_rebound),
                source.stream(field.and_then(|it| it.ty).unwrap_or_default()),
            );
            let mutable = (binding.mutable && !is_rebound).then(|| quote!(mut));
            arguments.push((quote!(#mutable #name: #ty), cloned(binding.field, whole.is_some())));
        }
        arguments.extend(
            self.sender(input, &rust).map(|name| (quote!(#name: fsm_rt::Address), quote!(sender))),
        );
        let whole_type = self.types.enum_of(item.kind).with(&quote!('_));
        arguments.extend(whole.iter().map(|name| (quote!(#name: #whole_type), quote!(#trigger))));
        let (declared, passed): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();

        let name = format_ident!("fsm_initiated_{index}");
        let method = (!initiator.actions.is_empty()).then(|| {
            let owner = self.machine.start.map(|it| Owner { state: it.state, may_be_left: false });
            let (this, actions) = (&self.receiver, self.statements(&initiator.actions, owner));
            let (cx, context, lifetimes) =
                (self.cx_parameter(), self.types.context(), angled(&self.types.lifetimes(false)));
            let camels = bindings.iter().filter(|binding| is_camel_case(binding.name));
            let rebinding = self.rebind(camels.map(|it| (it.name, it.mutable)).collect());
            quote! {
                fn #name #lifetimes(&mut #this, #(#declared,)* #cx: &mut #context) {
                    #rebinding
                    #actions
                }
            }
        });
        let reply_to = (self.has_reply_to && self.types.has_messages)
            .then(|| quote!(machine.reply_to = sender;));
        let call = method.as_ref().map(
            |_| quote!(fsm_rt::lend_reply_to(&mut machine, cx); machine.#name(#(#passed,)* cx);),
        );
        let mutable = (reply_to.is_some() || call.is_some()).then(|| quote!(mut));
        if self.has_late_filter(initiator) {
            // The filter sees both the machine and the input, so the parameters are clones.
            let names = || self.machine.parameters.iter().map(|parameter| &parameter.name);
            let (fields, locals): (Vec<_>, Vec<_>) =
                names().map(|name| (field_ident(source, name, true), local(name))).unzip();
            let borrowed = quote!({ #(#fields: #locals,)* .. });
            let borrowed = self.types.input_pattern(item, None, Some(borrowed));
            let any = self.types.input_pattern(item, None, Some(quote!({ .. })));
            let filter = unless_admitted(&quote!(fsm_rt::Rules::admits), Some(quote!(&machine,)));
            let arm = quote! {
                #any => {
                    let #borrowed = &input else { fsm_rt::mismatch() };
                    let #mutable machine =
                        Self::fsm_unstarted(#(::core::clone::Clone::clone(#locals),)* cx);
                    #reply_to
                    #filter
                    let #pattern = input else { fsm_rt::mismatch() };
                    #unpack
                    #call
                    fsm_rt::Ok(#started)
                }
            };
            return (arm, method);
        }
        let arm = quote! {
            #pattern => {
                #unpack
                let #mutable machine = Self::fsm_unstarted(#(#parameters,)* cx);
                #reply_to
                #call
                fsm_rt::Ok(#started)
            }
        };
        (arm, method)
    }
}

/// Hands `input` back unless the filters in `function` admit it. Input that starts a machine is
/// meant for that machine, as far as `checkFsmID` goes.
fn unless_admitted(function: &TokenStream, machine: Option<TokenStream>) -> TokenStream {
    quote! {
        if !#function(#machine &input, fsm_rt::Delivery::Addressed, cx) {
            return fsm_rt::Err(fsm_rt::filtered(input));
        }
    }
}

fn is_camel_case(name: &Name) -> bool {
    name.text.contains(char::is_uppercase)
}
