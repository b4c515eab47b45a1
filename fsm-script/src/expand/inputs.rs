//! Rust patterns for a rule's inputs and its state's data, which bind only what its Rust uses.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use super::machine::MachineExpander;
use super::number;
use crate::model::{Binding, Branch, InputUse, StateId, field_ident};
use crate::source::Place;
use crate::syntax::tree::{ItemKind, Name};
use crate::syntax::{Binder, Form, Pattern};

/// What a pattern is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// To choose a rule, by reference.
    Test,
    /// To get at the parts of an item that is known to match.
    Borrow,
    Own,
}

/// The local for one of the user's names, if it needs one.
type Locals<'l> = &'l dyn Fn(&Name) -> Option<Ident>;

impl MachineExpander<'_> {
    pub(super) fn is_used(&self, rust: &[Place], binding: &Binding<'_>) -> bool {
        self.mentions(rust, &binding.name.text)
    }

    fn used_in(&self, rust: &[Place]) -> impl Fn(&Name) -> Option<Ident> {
        move |name| self.mentions(rust, &name.text).then(|| field_ident(self.source, name, false))
    }

    /// What `rust` calls the whole of this input, if it uses that.
    pub(super) fn whole(&self, input: &InputUse<'_>, rust: &[Place]) -> Option<Ident> {
        self.mention(rust, input.kind.current()?)
    }

    /// What `rust` calls the sender of this input, if it has one and uses it.
    pub(super) fn sender(&self, input: &InputUse<'_>, rust: &[Place]) -> Option<Ident> {
        let is_hidden = input.bindings.iter().any(|binding| binding.name.text == "sender");
        (input.kind == ItemKind::Message && !is_hidden)
            .then(|| self.mention(rust, "sender"))
            .flatten()
    }

    /// Whether `rust` uses anything of this input.
    pub(super) fn needs_item(&self, input: &InputUse<'_>, rust: &[Place]) -> bool {
        self.sender(input, rust).or_else(|| self.whole(input, rust)).is_some()
            || input.bindings.iter().any(|binding| self.is_used(rust, binding))
    }

    /// A pattern for the items that `input` names, whatever they hold.
    pub(super) fn item_pattern(&self, input: &InputUse<'_>) -> TokenStream {
        self.input_pattern(input, Purpose::Borrow, None, &|_| None)
    }

    /// A pattern for those that it takes, which binds what `rust` uses, and the item as `whole`.
    pub(super) fn test_pattern(
        &self,
        input: &InputUse<'_>,
        rust: &[Place],
        whole: Option<Ident>,
    ) -> TokenStream {
        self.input_pattern(input, Purpose::Test, whole, &self.used_in(rust))
    }

    /// The pattern of an arm of `select`, and a `let` for the start of its guard.
    ///
    /// Rust tries a guard again with each side of a `|`, but the actions will get the names of the
    /// first side that matches. So such names are bound inside the guard.
    pub(super) fn arm_pattern(
        &self,
        input: &InputUse<'_>,
        rust: &[Place],
    ) -> (TokenStream, Option<TokenStream>) {
        let pattern = self.test_pattern(input, rust, self.whole(input, rust));
        let is_bound_twice = |binding: &Binding<'_>| {
            let binders = input.patterns.iter().flat_map(|(_, pattern)| &pattern.binders);
            binders.filter(|binder| binder.name.text == binding.name.text).count() > 1
        };
        if !input.bindings.iter().any(|it| is_bound_twice(it) && self.is_used(rust, it)) {
            return (pattern, None);
        }
        let binding = quote!(let #pattern = item else { fsm_rt::mismatch() };);
        (self.test_pattern(input, &[], None), Some(binding))
    }

    /// A pattern for `input` that binds only its name `name`, to `local`.
    pub(super) fn binding_one(
        &self,
        input: &InputUse<'_>,
        name: &Name,
        local: &Ident,
    ) -> TokenStream {
        let locals = |it: &Name| (it.text == name.text).then(|| local.clone());
        self.input_pattern(input, Purpose::Borrow, None, &locals)
    }

    /// The `let`s for what `rust` uses of a branch's items. `access` gives an expression for an
    /// `Option` of one, and whether that owns it.
    pub(super) fn bind_items(
        &self,
        branch: &Branch<'_>,
        rust: &[Place],
        access: impl Fn(usize, &InputUse<'_>) -> (TokenStream, bool),
    ) -> Vec<TokenStream> {
        let (inputs, used) = (branch.inputs(), self.used_in(rust));
        let needed = inputs.iter().enumerate().filter_map(|(part, input)| {
            // In a join, `sender`, `currentevent` and `currentmsg` are the last of their kind.
            let is_last = inputs[part + 1..].iter().all(|later| later.kind != input.kind);
            let (sender, whole) = if is_last {
                (self.sender(input, rust), self.whole(input, rust))
            } else {
                (None, None)
            };
            let binds =
                whole.is_some() || input.bindings.iter().any(|binding| self.is_used(rust, binding));
            if !binds && sender.is_none() {
                return None;
            }
            let (item, owned) = access(part, input);
            let is_repeat = |name: &Name| input.repeats.iter().any(|it| it.name.text == name.text);
            let locals = |name: &Name| used(name).filter(|_| !is_repeat(name));
            let purpose = if owned { Purpose::Own } else { Purpose::Borrow };
            let pattern = binds.then(|| self.input_pattern(input, purpose, whole, &locals));
            let Some(sender) = sender else {
                return Some(quote! {
                    let fsm_rt::Some(#pattern) = #item else { fsm_rt::mismatch() };
                });
            };
            let (pattern, borrow) = (pattern.into_iter(), owned.then(|| quote!(&)));
            Some(quote! {
                let fsm_rt::Some(item) = #item else { fsm_rt::mismatch() };
                let #sender = fsm_rt::sender(#borrow item);
                #(let #pattern = item else { fsm_rt::mismatch() };)*
            })
        });
        needed.collect()
    }

    /// After `bind_items` has borrowed them, the `let`s that make them the actions' own.
    pub(super) fn clone_items(&self, branch: &Branch<'_>, rust: &[Place]) -> TokenStream {
        let (inputs, used) = (branch.inputs(), self.used_in(rust));
        let taken = inputs.iter().enumerate().filter(|(_, input)| !input.look);
        let names = taken.flat_map(|(part, input)| {
            let is_last = inputs[part + 1..].iter().all(|later| later.kind != input.kind);
            let whole = self.whole(input, rust).filter(|_| is_last).map(|it| (it, false));
            let fields = input.bindings.iter().filter_map(|it| Some((used(it.name)?, it.mutable)));
            fields.chain(whole)
        });
        let lets = names.map(|(name, is_mutable)| {
            let mutable = is_mutable.then(|| quote!(mut));
            let span = Span::call_site().located_at(name.span());
            quote_spanned!(span=> let #mutable #name = fsm_rt::Shared::for_one_region(#name);)
        });
        lets.collect()
    }

    /// As `bind_items`, for `?` actions, which borrow. A field that is itself a mutable borrow is
    /// lent mutably, as it would be of no use otherwise.
    pub(super) fn lend_items(&self, branch: &Branch<'_>, rust: &[Place]) -> Vec<TokenStream> {
        let lends_mutably = |input: &InputUse<'_>| {
            let mut used = input.bindings.iter().filter(|it| self.is_used(rust, it));
            !branch.is_join()
                && self.whole(input, rust).is_none()
                && used.any(|it| self.borrows_mutably(input, it))
        };
        let mut lets = self.bind_items(branch, rust, |part, input| {
            let part = number(part);
            match lends_mutably(input) {
                true => (quote!(items[#part].as_mut()), false),
                false => (quote!(items[#part].as_ref()), false),
            }
        });
        for input in branch.inputs().iter().filter(|input| lends_mutably(input)) {
            let others = input.bindings.iter().filter(|it| !self.borrows_mutably(input, it));
            let names = others.filter_map(|binding| self.used_in(rust)(binding.name));
            lets.extend(names.map(|name| quote!(let #name = &*#name;)));
        }
        lets
    }

    /// Whether the type of the field shows a `mut`, or hides a borrow as `Writer<'_>` does.
    fn borrows_mutably(&self, input: &InputUse<'_>, binding: &Binding<'_>) -> bool {
        let fields = input.item.map_or(&[][..], |item| self.types.protocol.items[item].fields);
        let field = fields.iter().find(|field| field.name.text == binding.field.text);
        field.and_then(|field| field.ty).is_some_and(|ty| {
            let (source, hides) = (self.source, |it| self.source.word(it) == "'");
            source.contains(ty, "mut") || (!source.contains(ty, "&") && ty.indices().any(hides))
        })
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
        let (variant, locals) = (&self.machine.states[state].variant, self.used_in(rust));
        let purpose = if owned { Purpose::Own } else { Purpose::Borrow };
        let fields: Vec<_> =
            bindings.iter().filter_map(|it| self.name(it, purpose, &locals)).collect();
        (!fields.is_empty()).then(|| {
            let (fields, data) = (self.fields(fields), data());
            quote!(let fsm_rt::Some(#ty::#variant #fields) = #data else { fsm_rt::mismatch() };)
        })
    }

    /// A pattern for the reply in an answer, which binds nothing.
    pub(super) fn reply_pattern(&self, input: &InputUse<'_>) -> TokenStream {
        let pattern = input.patterns.first().map(|it| self.pattern(it.1, Purpose::Test, &|_| None));
        pattern.unwrap_or_else(|| quote!(_))
    }

    fn input_pattern(
        &self,
        input: &InputUse<'_>,
        purpose: Purpose,
        whole: Option<Ident>,
        locals: Locals<'_>,
    ) -> TokenStream {
        let Some(item) = input.item.map(|item| &self.types.protocol.items[item]) else {
            let body = whole.map_or_else(|| quote!(_), |whole| quote!(#whole));
            return self.types.input_holding(input.kind, &body);
        };
        let has_pattern = |field: &Name| input.patterns.iter().any(|it| it.0.text == field.text);
        let names = input.bindings.iter().chain(&input.repeats).filter(|it| !has_pattern(it.field));
        let patterns = input.patterns.iter().filter(|(_, pattern)| {
            purpose == Purpose::Test || pattern.binders.iter().any(|it| locals(&it.name).is_some())
        });
        let mut fields: Vec<_> = names.filter_map(|it| self.name(it, purpose, locals)).collect();
        fields
            .extend(patterns.map(|&(field, it)| (field, self.pattern(it, purpose, locals), false)));
        let fields = match item.kind {
            ItemKind::Call => {
                Some(fields.pop().map_or_else(|| quote!((_)), |(_, it, _)| quote!((#it))))
            }
            _ => (!item.fields.is_empty()).then(|| self.fields(fields)),
        };
        self.types.input_pattern(item, whole, fields)
    }

    /// A field, the pattern that binds all of it, and whether that names the field as well.
    fn name<'n>(
        &self,
        binding: &Binding<'n>,
        purpose: Purpose,
        locals: Locals<'_>,
    ) -> Option<(&'n Name, TokenStream, bool)> {
        let local = locals(binding.name)?;
        let is_shorthand = local == field_ident(self.source, binding.field, true);
        let mutable = (purpose == Purpose::Own && binding.mutable).then(|| quote!(mut));
        Some((binding.field, quote!(#mutable #local), is_shorthand))
    }

    /// `{ a, b: c, .. }`.
    fn fields(&self, fields: Vec<(&Name, TokenStream, bool)>) -> TokenStream {
        let fields = fields.into_iter().map(|(field, pattern, is_shorthand)| {
            let field = field_ident(self.source, field, true);
            if is_shorthand { pattern } else { quote!(#field: #pattern) }
        });
        quote!({ #(#fields,)* .. })
    }

    /// The user's pattern. Where it borrows, Rust allows no `&`, `ref` or `mut` in it.
    fn pattern(&self, pattern: &Pattern, purpose: Purpose, locals: Locals<'_>) -> TokenStream {
        let source = self.source;
        // The empty `::<>` makes a path of a name, which then must exist.
        let paths = pattern.paths.iter().map(|&index| {
            let path = source.stream(Place::token(index));
            (Place::token(index), quote_spanned!(source.span(index)=> #path::<>))
        });
        let references = pattern.references.iter().filter(|_| purpose != Purpose::Own);
        let binders = pattern.binders.iter().map(|it| (it.place, self.binder(it, purpose, locals)));
        let mut edits: Vec<_> =
            paths.chain(references.map(|&it| (it, quote!()))).chain(binders).collect();
        edits.sort_by_key(|(place, _)| place.start);
        let starts: Vec<_> = edits.iter().map(|(place, _)| place.start).collect();
        let edited = source.stream_replacing(pattern.place, &starts, &|index| {
            let (place, tokens) = &edits[starts.partition_point(|&start| start < index)];
            (tokens.clone(), place.indices().len())
        });
        with_quiet_parentheses(edited)
    }

    fn binder(&self, binder: &Binder, purpose: Purpose, locals: Locals<'_>) -> TokenStream {
        let (source, name) = (self.source, &binder.name);
        let (local, field) = (locals(name), field_ident(source, name, true));
        let modifiers = (purpose == Purpose::Own)
            .then(|| source.stream(Place { end: name.place.start, ..binder.place }));
        let span = source.span(name.place.start);
        match (binder.form, local) {
            (Form::Alone, Some(local)) => quote!(#modifiers #local),
            (Form::Alone, None) => quote_spanned!(span=> _),
            (Form::Before, Some(local)) => quote_spanned!(span=> #modifiers #local @),
            (Form::Before, None) => quote!(),
            (Form::Shorthand, Some(local)) if local == field => quote!(#modifiers #local),
            (Form::Shorthand, Some(local)) => quote!(#field: #local),
            (Form::Shorthand, None) => quote!(#field: _),
        }
    }
}

/// Without their `name @` or `&`, the user's parentheses may be needless, which no lint should say.
fn with_quiet_parentheses(pattern: TokenStream) -> TokenStream {
    let mut follows_name = false;
    let trees = pattern.into_iter().map(|mut tree| {
        if let TokenTree::Group(group) = &mut tree {
            let (delimiter, span) = (group.delimiter(), group.span());
            let is_bare = delimiter == Delimiter::Parenthesis && !follows_name;
            *group = Group::new(delimiter, with_quiet_parentheses(group.stream()));
            group.set_span(if is_bare { Span::call_site().located_at(span) } else { span });
        }
        follows_name = matches!(tree, TokenTree::Ident(_));
        tree
    });
    trees.collect()
}
