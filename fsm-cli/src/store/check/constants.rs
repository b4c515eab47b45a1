//! The constants in generated code, as values.

use std::collections::HashMap;

use serde_json::Value;
use syn::{Expr, ImplItem, Item, Lit, Member};

/// The statics and the associated constants among some items, by name. Those that are more than
/// literals in arrays, tuples, structs and options are null.
pub struct Constants(HashMap<String, Value>);

impl Constants {
    pub fn of(items: &[Item]) -> Self {
        let mut all = HashMap::new();
        for item in items {
            match item {
                Item::Static(it) => _ = all.insert(it.ident.to_string(), value(&it.expr)),
                Item::Impl(block) if block.trait_.is_some() => {
                    all.extend(block.items.iter().filter_map(|item| match item {
                        ImplItem::Const(it) => Some((it.ident.to_string(), value(&it.expr))),
                        _ => None,
                    }));
                }
                _ => {}
            }
        }
        Self(all)
    }

    /// Null for one that is left to its default.
    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }
}

pub fn value(expression: &Expr) -> Value {
    match expression {
        Expr::Reference(it) => value(&it.expr),
        Expr::Array(it) => it.elems.iter().map(value).collect(),
        Expr::Tuple(it) => it.elems.iter().map(value).collect(),
        // `Some`, while `None` is a path.
        Expr::Call(it) => it.args.first().map_or(Value::Null, value),
        Expr::Path(it) if it.path.segments.last().is_some_and(|it| it.ident == "MAX") => {
            usize::MAX.into()
        }
        Expr::Struct(it) => {
            let fields = it.fields.iter().filter_map(|field| match &field.member {
                Member::Named(name) => Some((name.to_string(), value(&field.expr))),
                Member::Unnamed(_) => None,
            });
            fields.collect()
        }
        Expr::Lit(it) => match &it.lit {
            Lit::Str(text) => text.value().into(),
            Lit::Bool(truth) => truth.value.into(),
            Lit::Int(number) => number.base10_parse::<u64>().ok().into(),
            _ => Value::Null,
        },
        _ => Value::Null,
    }
}

// The engine's tables are `'static`, as in a compiled program. A command reads one script.

pub fn list<T>(value: &Value, entry: impl Fn(&Value) -> T) -> &'static [T] {
    value.as_array().into_iter().flatten().map(entry).collect::<Vec<_>>().leak()
}

pub fn optional_text(value: &Value) -> Option<&'static str> {
    value.as_str().map(|text| &*text.to_owned().leak())
}

pub fn text(value: &Value) -> &'static str {
    optional_text(value).unwrap_or_default()
}

pub fn optional_number(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

pub fn number(value: &Value) -> usize {
    optional_number(value).unwrap_or_default()
}
