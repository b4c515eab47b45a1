//! The functions that the user must write. Until then the script does not compile.

use std::collections::HashMap;

use super::Page;
use crate::chart::Foreign;
use crate::names::{Namespace, lines};

/// Where a function is called, and what it needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Use {
    pub is_condition: bool,
    pub has_event: bool,
    pub has_context: bool,
}

#[derive(Default)]
pub(super) struct Functions<'a> {
    list: Vec<(String, &'a Foreign, Use)>,
    positions: HashMap<(&'a str, Use), usize>,
    names: Namespace,
}

impl<'a> Functions<'a> {
    /// Equal code shares a function.
    pub fn name(&mut self, foreign: &'a Foreign, usage: Use) -> &str {
        let position = *self.positions.entry((&foreign.original, usage)).or_insert_with(|| {
            self.list.push((self.names.fresh(&foreign.name, "_"), foreign, usage));
            self.list.len() - 1
        });
        &self.list[position].0
    }

    pub fn declare(&self, script: &str, page: &mut Page) {
        for (index, (name, foreign, usage)) in self.list.iter().enumerate() {
            if index == 0 {
                page.heading("Functions")
            } else {
                page.line(0, "")
            }
            let mut parameters = if usage.is_condition { "&self" } else { "&mut self" }.to_owned();
            if usage.has_event {
                parameters += &format!(", event: &{script}Event");
            }
            if usage.has_context {
                parameters += &format!(", cx: &mut {script}Context");
            }
            let result = if usage.is_condition { " -> bool" } else { "" };
            page.at(foreign.at).line(1, &format!("fn {name}({parameters}){result} {{"));
            page.comments(2, &lines(&foreign.original));
            page.line(2, &format!("compile_error!(\"write `{name}` in Rust\")"));
            page.line(1, "}");
        }
    }
}
