//! The user's conditions and actions as Rust, with the names that they can see.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::calls::Owner;
use super::machine::MachineExpander;
use super::number;
use super::rust::{braced, contained, ends_in_ok, has_no_value, returns, value};
use crate::model::{Action, Branch, Guard, ItemId, Payload, field_ident};
use crate::source::{Place, Source};
use crate::syntax::tree::{Code, Name, Variable, Verb};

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
            (Code::Call { name, .. }, _)
                if self.machine.function(&name.text).is_some_and(|it| !it.is_async) =>
            {
                return self.code(code);
            }
            _ => {
                let action = self.code(code);
                return quote_spanned!(self.code_span(code)=> fsm_rt::attempted(#action));
            }
        };
        let error = self.types.action_error();
        quote!(fsm_rt::fallible::<_, #error>(#result))
    }

    /// Where the glue around a guard seems to stand, so that rustc's notes stay on its line.
    pub(super) fn guard_span(&self, guard: &Guard<'_>) -> Span {
        match guard {
            Guard::Any(guards) | Guard::All(guards) => self.guard_span(&guards[0]),
            Guard::Not(guard) => self.guard_span(guard),
            Guard::Code(code) => self.code_span(code),
            Guard::Elapsed(place) | Guard::Done(_, place) => {
                self.source.generated_span(place.start)
            }
            Guard::Addressed | Guard::True => Span::call_site(),
        }
    }

    /// `branch` is the one whose guard it is, unless it is a filter's.
    pub(super) fn guard(&self, guard: &Guard<'_>, branch: Option<&Branch<'_>>) -> TokenStream {
        let source = branch.and_then(|branch| branch.source);
        let each = |guards: &[Guard<'_>]| {
            guards.iter().map(|it| self.guard(it, branch)).collect::<Vec<_>>()
        };
        let span = self.guard_span(guard);
        match guard {
            Guard::Any(guards) => balanced(&each(guards), &quote_spanned!(span=> ||), span),
            Guard::All(guards) => balanced(&each(guards), &quote_spanned!(span=> &&), span),
            Guard::Not(guard) => {
                // `!` would also take an integer.
                let guard = self.guard(guard, branch);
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
            Guard::Done(state, _) => match state.or(source).zip(branch) {
                Some((state, branch)) => self.is_done(state, branch),
                None => quote!(false),
            },
            Guard::Addressed => quote!((delivery == fsm_rt::Delivery::Addressed)),
            Guard::True => quote!(true),
        }
    }

    /// The calls among `actions` belong to `owner`.
    pub(super) fn statements(&self, actions: &[Action<'_>], owner: Option<Owner>) -> TokenStream {
        let statements = actions.iter().map(|action| match action {
            Action::Code(code) => self.plain_action(code),
            Action::Call { call, arguments, .. } => {
                self.make_call(owner, *call, arguments).unwrap_or_default()
            }
            Action::Spawn(spawn, _) => self.spawn(owner, spawn).unwrap_or_default(),
            Action::Output(verb, payload) => self.output(action, *verb, payload),
        });
        quote!(#(#statements;)*)
    }

    /// An action without `?`. Unless its tokens show that it has no value, rustc is asked to
    /// refuse a future or a `Result`.
    fn plain_action(&self, code: &Code) -> TokenStream {
        let (action, span) = (self.code(code), self.code_span(code));
        let is_silent = match code {
            Code::Block(block) => has_no_value(self.source, *block),
            Code::Call { name, .. } => {
                self.machine.function(&name.text).is_some_and(|it| !it.is_async && !it.returns)
            }
        };
        if is_silent { action } else { quote_spanned!(span=> fsm_rt::acted(#action).end()) }
    }

    fn code_span(&self, code: &Code) -> Span {
        let (Code::Block(place) | Code::Call { name: Name { place, .. }, .. }) = code;
        self.source.generated_span(place.start)
    }

    fn output(&self, action: &Action<'_>, verb: Verb, payload: &Payload<'_>) -> TokenStream {
        let (this, cx) = (&self.receiver, self.cx());
        let item = match payload {
            Payload::Block(block) => braced(self.source, *block),
            Payload::Item(item, arguments) => self.item_value(*item, arguments),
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

    pub(super) fn item_value(&self, item: ItemId, arguments: &[Place]) -> TokenStream {
        let item = &self.types.protocol.items[item];
        let (ty, variant) = (&self.types.enum_of(item.kind).ident, &item.variant);
        let fields = self.field_values(item.fields, arguments);
        quote!(#ty::#variant #fields)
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
