//! From places back to tokens, for the generated code.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};

use super::{Kind, Origin, Place, Source};

impl Source {
    /// The user's own tokens.
    pub fn stream(&self, place: Place) -> TokenStream {
        let mut trees = Vec::new();
        let mut index = place.start;
        while index < place.end {
            let token = &self[index];
            let whole = token.fragment.as_ref().filter(|(_, end)| *end <= place.end);
            if let Some((fragment, end)) = whole {
                trees.push(self.parenthesised(fragment, Place { start: index, end: *end }, place));
                index = *end;
                continue;
            }
            match &token.origin {
                Origin::Tree(tree) => trees.push(tree.clone()),
                Origin::File { .. } => self.make_trees(index, place, &mut trees),
                Origin::Span(_) => {}
            }
            index = self.after(index);
        }
        trees.into_iter().collect()
    }

    /// The user's tokens, but for those at the sorted indices `marked`. For each, `replace` gives
    /// what to write, and for how many tokens.
    pub fn stream_replacing(
        &self,
        place: Place,
        marked: &[usize],
        replace: &dyn Fn(usize) -> (TokenStream, usize),
    ) -> TokenStream {
        if marked.is_empty() {
            return self.stream(place);
        }
        let (mut tokens, mut copied) = (TokenStream::new(), place.start);
        for index in self.outermost(place) {
            let whole = Place { start: index, end: self.after(index) };
            let next = marked.get(marked.partition_point(|&it| it < index));
            if next.is_none_or(|&next| next >= whole.end) {
                continue;
            }
            tokens.extend(self.stream(Place { start: copied, end: index }));
            if let Kind::Open { .. } = self[index].kind {
                let inside = self.stream_replacing(whole.inside(), marked, replace);
                let mut group = Group::new(self.delimiter(index), inside);
                group.set_span(self.span(index));
                tokens.extend([TokenTree::from(group)]);
                copied = whole.end;
            } else {
                let (replacement, count) = replace(index);
                tokens.extend(replacement);
                copied = index + count;
            }
        }
        tokens.extend(self.stream(Place { start: copied, end: place.end }));
        tokens
    }

    /// Appends the token or the group at `index`, which reading its file has checked.
    fn make_trees(&self, index: usize, within: Place, trees: &mut Vec<TokenTree>) {
        let word = self.word(index);
        let mut tree: TokenTree = match self[index].kind {
            Kind::Ident => match word.strip_prefix("r#") {
                Some(name) => Ident::new_raw(name, self.anchor).into(),
                None => Ident::new(word, self.anchor).into(),
            },
            Kind::Punct { joint } => {
                let is_joint = joint && index + 1 < within.end;
                let spacing = if is_joint { Spacing::Joint } else { Spacing::Alone };
                Punct::new(word.as_bytes()[0].into(), spacing).into()
            }
            Kind::Open { close } => {
                let inside = self.stream(Place { start: index + 1, end: close });
                Group::new(self.delimiter(index), inside).into()
            }
            Kind::Literal => match word.parse() {
                Ok(literal) => TokenTree::Literal(literal),
                Err(_) => return,
            },
            Kind::Doc => {
                return trees.extend(respan(word.parse().unwrap_or_default(), &|_| self.anchor));
            }
            Kind::Close => return,
        };
        tree.set_span(self.anchor);
        trees.push(tree);
    }

    /// The kind of the bracket at `open`.
    pub fn delimiter(&self, open: usize) -> Delimiter {
        match self.word(open) {
            "(" => Delimiter::Parenthesis,
            "[" => Delimiter::Bracket,
            _ => Delimiter::Brace,
        }
    }

    /// rustc forgets the invisible brackets of `2 * $sum` when they come from a procedural macro.
    fn parenthesised(&self, fragment: &TokenTree, at: Place, within: Place) -> TokenTree {
        let is_operator = |index: usize| {
            let operators = ["+", "-", "*", "/", "%", "^", "&", "|", "!", ".", "as"];
            within.indices().contains(&index) && operators.contains(&self.word(index))
        };
        let is_operand = is_operator(at.start.wrapping_sub(1)) || is_operator(at.end);
        if !is_operand || !self.outermost(at).any(is_operator) {
            return fragment.clone();
        }
        Group::new(Delimiter::Parenthesis, fragment.clone().into()).into()
    }

    /// The user's tokens as if the macro had made them, so that lints leave them alone.
    pub fn generated(&self, place: Place) -> TokenStream {
        respan(self.stream(place), &|span| Span::call_site().located_at(span))
    }
}

/// The same tokens, with `change` applied to every span.
pub(crate) fn respan(stream: TokenStream, change: &dyn Fn(Span) -> Span) -> TokenStream {
    let respanned = stream.into_iter().map(|mut tree| {
        let span = change(tree.span());
        if let TokenTree::Group(group) = &mut tree {
            *group = Group::new(group.delimiter(), respan(group.stream(), change));
        }
        tree.set_span(span);
        tree
    });
    respanned.collect()
}
