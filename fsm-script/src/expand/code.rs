//! The user's conditions and actions as Rust, with the names that they can see.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::machine::MachineExpander;
use super::number;
use super::rust::{braced, contained, ends_in_ok, returns, value};
use crate::model::{Action, Binding, Guard, InputUse, Payload, StateId, field_ident};
use crate::source::{Place, Source};
use crate::syntax::tree::{Code, ItemKind, Variable, Verb};

pub(super) fn initial_value(source: &Source, variable: &Variable) -> TokenStream {
    match variable.value {
        Some(place) => contained(source, place, block_or_value(source, place)),
        // A type without `Default` is then reported where it is written.
        None => {
            quote_spanned!(source.generated_span(variable.ty.start)=> fsm_rt::Default::default())
        }
    }
}

fn block_or_value(source: &Source, place: Place) -> TokenStream {
    if source.word(place.start) == "{" && source.after(place.start) == place.end {
        braced(source, place)
    } else {
        value(source, place)
    }
}

impl MachineExpander<'_> {
    /// The user's own token for `name`, if any of this Rust uses it.
    pub(super) fn mention(&self, rust: &[Place], name: &str) -> Option<Ident> {
        let index = self.source.first_use(rust, name)?;
        Some(Ident::new(name, self.source.span(index)))
    }

    /// Whether any of this Rust uses a local called `name`.
    pub(super) fn mentions(&self, rust: &[Place], name: &str) -> bool {
        self.source.first_use(rust, name).is_some()
    }

    pub(super) fn is_used(&self, rust: &[Place], binding: &Binding<'_>) -> bool {
        self.mentions(rust, &binding.name.text)
    }

    /// Notes whether `place`, which goes into the current function, uses `cx`.
    pub(super) fn note_context(&self, place: Place) {
        if self.mentions(&[place], "cx") {
            self.cx();
        }
    }

    pub(super) fn expression(&self, place: Place) -> TokenStream {
        self.note_context(place);
        let source = self.source;
        let is_call =
            source.word(place.start + 1) == "(" && source.after(place.start + 1) == place.end;
        let code = match self.machine.function(source.unraw(place.start)).filter(|_| is_call) {
            Some(_) => self.call(
                Place::token(place.start),
                &value(source, Place { start: place.start + 1, ..place }),
            ),
            None => block_or_value(source, place),
        };
        contained(source, place, code)
    }

    fn call(&self, name: Place, arguments: &TokenStream) -> TokenStream {
        let span = self.source.span(name.start);
        let is_associated =
            self.machine.function(self.source.unraw(name.start)).is_some_and(|it| it.is_associated);
        let (name, mut receiver) = (self.source.stream(name), self.receiver.clone());
        receiver.set_span(receiver.span().located_at(span));
        if is_associated {
            quote_spanned!(span=> Self::#name #arguments)
        } else {
            quote_spanned!(span=> #receiver.#name #arguments)
        }
    }

    pub(super) fn code(&self, code: &Code) -> TokenStream {
        let bare = self.bare_code(code);
        match code.rust() {
            Some(rust) => contained(self.source, rust, bare),
            None => bare,
        }
    }

    /// A call without parentheses gets the whole item, as `trigger`.
    fn bare_code(&self, code: &Code) -> TokenStream {
        code.rust().inspect(|&place| self.note_context(place));
        match code {
            Code::Block(block) => braced(self.source, *block),
            Code::Call { name, arguments: Some(arguments) } => {
                self.call(name.place, &value(self.source, *arguments))
            }
            Code::Call { name, arguments: None } => {
                let span = self.source.span(name.place.start);
                let trigger = Ident::new("trigger", self.source.generated_span(name.place.start));
                self.call(name.place, &quote_spanned!(span=> (#trigger)))
            }
        }
    }

    /// The `Result` of an action with `?`.
    pub(super) fn attempt(&self, code: &Code) -> TokenStream {
        // Nothing else would tell rustc which error `?`, `return` and `Ok(())` mean.
        let result = match (code, code.rust().filter(|&rust| returns(self.source, rust))) {
            (Code::Call { .. }, Some(arguments)) => {
                let call = self.bare_code(code);
                contained(self.source, arguments, quote!(#call.map_err(fsm_rt::From::from)))
            }
            (Code::Block(block), returning)
                if returning.is_some() || ends_in_ok(self.source, *block) =>
            {
                self.code(code)
            }
            _ => return self.code(code),
        };
        let error = self.types.action_error();
        quote!(fsm_rt::fallible::<_, #error>(#result))
    }

    /// Where the glue around a guard seems to stand, so that rustc's notes stay on its line.
    pub(super) fn guard_span(&self, guard: &Guard<'_>) -> Span {
        match guard {
            Guard::Any(guards) | Guard::All(guards) => self.guard_span(&guards[0]),
            Guard::Not(guard) => self.guard_span(guard),
            Guard::Code(Code::Call { name, .. }) => self.source.generated_span(name.place.start),
            Guard::Code(Code::Block(place)) | Guard::Elapsed(place) => {
                self.source.generated_span(place.start)
            }
            Guard::Addressed | Guard::True => Span::call_site(),
        }
    }

    /// `source` is the state whose clocks a `Timeout` in the guard reads.
    pub(super) fn guard(&self, guard: &Guard<'_>, source: Option<StateId>) -> TokenStream {
        let each = |guards: &[Guard<'_>]| {
            guards.iter().map(|it| self.guard(it, source)).collect::<Vec<_>>()
        };
        let span = self.guard_span(guard);
        match guard {
            Guard::Any(guards) => balanced(&each(guards), &quote_spanned!(span=> ||), span),
            Guard::All(guards) => balanced(&each(guards), &quote_spanned!(span=> &&), span),
            Guard::Not(guard) => {
                // `!` would also take an integer.
                let guard = self.guard(guard, source);
                quote_spanned!(span=> (if #guard { false } else { true }))
            }
            Guard::Code(code) => self.code(code),
            Guard::Elapsed(argument) => {
                let mut timers = self.timers_of(source).iter();
                let timer =
                    timers.find(|timer| timer.branch.is_none() && timer.argument == *argument);
                let (this, slot, cx) =
                    (&self.receiver, number(timer.map_or(0, |timer| timer.slot)), self.cx());
                quote!(#this.fsm_clocks[#slot].is_due(#cx.now()))
            }
            Guard::Addressed => quote!((delivery == fsm_rt::Delivery::Addressed)),
            Guard::True => quote!(true),
        }
    }

    pub(super) fn statements(&self, actions: &[Action<'_>]) -> TokenStream {
        let statements = actions.iter().map(|action| match action {
            Action::Code(code) => self.code(code),
            Action::Output(verb, payload) => self.output(action, *verb, payload),
        });
        quote!(#(#statements;)*)
    }

    fn output(&self, action: &Action<'_>, verb: Verb, payload: &Payload<'_>) -> TokenStream {
        let (this, cx) = (&self.receiver, self.cx());
        let item = match payload {
            Payload::Block(block) => braced(self.source, *block),
            Payload::Item(item, arguments) => {
                let item = &self.types.protocol.items[*item];
                let (ty, variant) = (&self.types.enum_of(item.kind).ident, &item.variant);
                let fields = self.field_values(item.fields, arguments);
                quote!(#ty::#variant #fields)
            }
        };
        let (method, receiver) = match verb {
            Verb::Send(to) => (quote!(send), Some(self.address(to))),
            Verb::Reply => (quote!(send), Some(quote!(#this.reply_to))),
            Verb::Emit => (quote!(emit), None),
            Verb::Raise => (quote!(raise), None),
            Verb::Publish => (quote!(publish), None),
        };
        let arguments = receiver.into_iter().chain([item]);
        // The values may borrow `cx` mutably, so they come before the call.
        if self.mentions(&action.rust(), "cx") {
            let names = if matches!(verb, Verb::Send(_) | Verb::Reply) {
                quote!(to, item)
            } else {
                quote!(item,)
            };
            return quote!({ let (#names) = (#(#arguments,)*); #cx.#method(#names) });
        }
        quote!(#cx.#method(#(#arguments),*))
    }

    /// The receiver of `Send`. A literal name is checked, and converted, when compiling.
    fn address(&self, to: Place) -> TokenStream {
        let (span, value) = (self.source.generated_span(to.start), self.expression(to));
        if to.indices().len() == 1 && self.source.string(to.start).is_some() {
            quote_spanned!(span=> const { fsm_rt::Address::new(#value) })
        } else {
            quote_spanned!(span=> fsm_rt::address(#value))
        }
    }

    pub(super) fn field_values(
        &self,
        fields: &[crate::syntax::tree::Field],
        values: &[Place],
    ) -> Option<TokenStream> {
        let names = fields.iter().map(|field| field_ident(self.source, &field.name, true));
        let values = values.iter().map(|&value| self.expression(value));
        (!fields.is_empty()).then(|| quote!({ #(#names: #values),* }))
    }

    /// `{ a, b: c, .. }` for those of the bindings that `rust` uses.
    fn field_patterns(&self, bindings: &[Binding<'_>], rust: &[Place], owned: bool) -> TokenStream {
        let patterns =
            bindings.iter().filter(|binding| self.is_used(rust, binding)).map(|binding| {
                let (field, name) = (
                    field_ident(self.source, binding.field, true),
                    field_ident(self.source, binding.name, false),
                );
                let mutable = (owned && binding.mutable).then(|| quote!(mut));
                if binding.field.text == binding.name.text {
                    quote!(#mutable #name)
                } else {
                    quote!(#field: #mutable #name)
                }
            });
        quote!({ #(#patterns,)* .. })
    }

    /// What `rust` calls the whole of this input, if it uses that.
    pub(super) fn whole(&self, input: &InputUse<'_>, rust: &[Place]) -> Option<Ident> {
        self.mention(rust, self.types.protocol.items[input.item].kind.current())
    }

    /// What `rust` calls the sender of this input, if it has one and uses it.
    pub(super) fn sender(&self, input: &InputUse<'_>, rust: &[Place]) -> Option<Ident> {
        let is_message = self.types.protocol.items[input.item].kind == ItemKind::Message;
        let is_hidden = input.bindings.iter().any(|binding| binding.name.text == "sender");
        (is_message && !is_hidden).then(|| self.mention(rust, "sender")).flatten()
    }

    /// A pattern for an `Input` that binds the fields that `rust` uses, and the item as `whole`.
    pub(super) fn input_pattern(
        &self,
        input: &InputUse<'_>,
        rust: &[Place],
        whole: Option<Ident>,
        owned: bool,
    ) -> TokenStream {
        let item = &self.types.protocol.items[input.item];
        let fields =
            (!item.fields.is_empty()).then(|| self.field_patterns(&input.bindings, rust, owned));
        self.types.input_pattern(item, whole, fields)
    }

    /// A `let` that binds what `rust` uses of the data of `state`, out of the `Option` from `data`.
    pub(super) fn bind_data(
        &self,
        state: Option<StateId>,
        bindings: &[Binding<'_>],
        rust: &[Place],
        data: &dyn Fn() -> TokenStream,
        owned: bool,
    ) -> Option<TokenStream> {
        let (ty, state) = (&self.data_type.as_ref()?.ident, state?);
        let variant = &self.machine.states[state].variant;
        bindings.iter().any(|binding| self.is_used(rust, binding)).then(|| {
            let (fields, data) = (self.field_patterns(bindings, rust, owned), data());
            quote!(let fsm_rt::Some(#ty::#variant #fields) = #data else { fsm_rt::mismatch() };)
        })
    }

    /// `expression`, after the `lets` that it needs.
    pub(super) fn after_lets(
        lets: impl IntoIterator<Item = TokenStream>,
        expression: TokenStream,
    ) -> TokenStream {
        let lets: TokenStream = lets.into_iter().collect();
        if lets.is_empty() { expression } else { quote!({ #lets #expression }) }
    }
}

/// Joins operands in groups, since rustc recurses once for each link of a chain.
fn balanced(operands: &[TokenStream], operator: &TokenStream, span: Span) -> TokenStream {
    const GROUP: usize = 16;
    if operands.len() > GROUP {
        let groups: Vec<_> =
            operands.chunks(GROUP).map(|group| balanced(group, operator, span)).collect();
        return balanced(&groups, operator, span);
    }
    let (first, rest) = (operands.first(), operands.iter().skip(1));
    quote_spanned!(span=> (#first #(#operator #rest)*))
}
