//! Reading the tokens of a macro call.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};

use super::{Kind, MAX_NESTING, Origin, Place, Source};
use crate::diagnostic::Diagnostic;

impl Source {
    /// Appends the tokens of `stream`.
    pub fn read_tokens(&mut self, stream: TokenStream) -> Result<Place, Diagnostic> {
        let start = self.tokens.len();
        self.read_trees(stream, 0)?;
        Ok(Place { start, end: self.tokens.len() })
    }

    fn read_trees(&mut self, stream: TokenStream, depth: usize) -> Result<(), Diagnostic> {
        if depth > MAX_NESTING {
            return Err(Diagnostic::too_deep(Place::token(self.tokens.len().saturating_sub(1))));
        }
        for tree in stream {
            let (kind, text) = match &tree {
                TokenTree::Ident(ident) => (Kind::Ident, ident.to_string()),
                TokenTree::Literal(literal) => (Kind::Literal, literal.to_string()),
                TokenTree::Punct(punct) => {
                    let joint = punct.spacing() == Spacing::Joint;
                    (Kind::Punct { joint }, punct.as_char().to_string())
                }
                TokenTree::Group(group) => {
                    self.read_group(group, depth)?;
                    continue;
                }
            };
            self.push(kind, text, Origin::Tree(tree));
        }
        Ok(())
    }

    fn read_group(&mut self, group: &Group, depth: usize) -> Result<(), Diagnostic> {
        let tree = TokenTree::Group(group.clone());
        let start = self.tokens.len();
        let (open, close) = match group.delimiter() {
            Delimiter::Parenthesis => ("(", ")"),
            Delimiter::Brace => ("{", "}"),
            Delimiter::Bracket => ("[", "]"),
            Delimiter::None => {
                self.read_trees(group.stream(), depth + 1)?;
                let end = self.tokens.len();
                if end > start + 1 {
                    self.tokens[start].fragment = Some((tree, end));
                }
                return Ok(());
            }
        };
        self.push(Kind::Close, open.to_owned(), Origin::Tree(tree));
        self.read_trees(group.stream(), depth + 1)?;
        let close = self.push(Kind::Close, close.to_owned(), Origin::Span(group.span_close()));
        self.tokens[start].kind = Kind::Open { close };
        Ok(())
    }
}
