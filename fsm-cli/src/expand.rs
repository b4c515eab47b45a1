//! `fsmc expand`.

use std::path::Path;

use fsm_script::Goal;
use proc_macro2::{TokenStream, TokenTree};
use syn::{Expr, ImplItem, Item, Meta, Stmt, parse_quote};

use crate::input::compile;
use crate::output::{Failure, print};

/// prettyplease prints no empty lines, so this call holds the place of each.
const GAP: &str = "fsm_empty_line!();";

pub fn run(path: &Path) -> Result<(), Failure> {
    if crate::behaviour::is_json(path) {
        let message = "a behaviour is loaded at run time, so it has no Rust to show";
        return Err(Failure::Message(format!("cannot expand `{}`: {message}", path.display())));
    }
    let code = compile(path, Goal::Expand)?.code().cloned().unwrap_or_default();
    // A syntax tree takes many times the memory of its text, so each ends at the next `;`.
    let trees: Vec<_> = code.into_iter().collect();
    let parts =
        trees.split_inclusive(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ';'));
    let texts: syn::Result<Vec<_>> =
        parts.map(|part| format(part.iter().cloned().collect())).collect();
    let texts = texts.map_err(|error| {
        Failure::Message(format!("`{}` does not give valid Rust: {error}", path.display()))
    })?;
    print(texts.join("\n").as_bytes())
}

fn format(items: TokenStream) -> syn::Result<String> {
    let (mut file, gap): (syn::File, syn::ItemMacro) = (syn::parse2(items)?, syn::parse_str(GAP)?);
    file.items.iter_mut().for_each(|item| space_inside(item, &gap));
    space(&mut file.items, &Item::Macro(gap), |_| false);

    let text = prettyplease::unparse(&file);
    let lines = text.split_inclusive('\n').map(|line| if line.trim() == GAP { "\n" } else { line });
    Ok(lines.collect())
}

fn space_inside(item: &mut Item, gap: &syn::ItemMacro) {
    match item {
        Item::Impl(block) => {
            let is_short = |item: &ImplItem| match item {
                ImplItem::Const(constant) => constant.attrs.is_empty(),
                other => matches!(other, ImplItem::Type(_)),
            };
            for item in &mut block.items {
                if let ImplItem::Fn(method) = item {
                    comment_block(&mut method.block);
                }
            }
            space(&mut block.items, &parse_quote!(#gap), is_short);
        }
        Item::Const(constant) => {
            let Expr::Block(syn::ExprBlock { block, .. }) = &mut *constant.expr else { return };
            for statement in &mut block.stmts {
                if let Stmt::Item(item) = statement {
                    space_inside(item, gap);
                }
            }
            let is_short = |statement: &Stmt| matches!(statement, Stmt::Item(Item::Use(_)));
            space(&mut block.stmts, &Stmt::Item(Item::Macro(gap.clone())), is_short);
        }
        _ => {}
    }
}

fn comment_block(block: &mut syn::Block) {
    for statement in &mut block.stmts {
        if let Stmt::Expr(expression, _) = statement {
            comment_arms(expression);
        }
    }
}

/// Turns the doc attributes that quote rules into plain comments. As text they have lost the spans
/// that keep them from the lint `unused_doc_comments`.
fn comment_arms(expression: &mut Expr) {
    match expression {
        Expr::Block(inner) => comment_block(&mut inner.block),
        Expr::If(inner) => comment_block(&mut inner.then_branch),
        Expr::Struct(inner) => inner.fields.iter_mut().for_each(|it| comment_arms(&mut it.expr)),
        Expr::Match(inner) => {
            for arm in &mut inner.arms {
                for attribute in &mut arm.attrs {
                    if let Meta::NameValue(note) = &mut attribute.meta
                        && note.path.is_ident("doc")
                        && matches!(note.value, Expr::Lit(_))
                    {
                        // prettyplease prints this attribute as `//`.
                        note.path = parse_quote!(comment);
                    }
                }
                comment_arms(&mut arm.body);
            }
        }
        _ => {}
    }
}

/// Puts `gap` between neighbours, unless both are short.
fn space<T: Clone>(items: &mut Vec<T>, gap: &T, is_short: impl Fn(&T) -> bool) {
    for item in std::mem::take(items) {
        if items.last().is_some_and(|last| !is_short(last) || !is_short(&item)) {
            items.push(gap.clone());
        }
        items.push(item);
    }
}
