//! Options in square brackets, and the names under `Allow:`.

use std::collections::HashMap;

use fsm_chart::Payoff;

use super::states::State;
use crate::diagnostic::{Diagnostic, Diagnostics, Lint};
use crate::syntax::tree::{Declaration, ItemKind, Name, Scope, Setting};

/// The option that names the variant of a state or an item.
const RUST: (&str, bool) = ("rust", true);

impl<'a> State<'a> {
    /// An heir's setting goes before its parent's.
    pub(super) fn option(&self, name: &str) -> Option<&'a Setting> {
        self.options.iter().copied().rfind(|option| option.name.text == name)
    }

    pub fn is_environment(&self) -> bool {
        self.option("environment").is_some()
    }

    pub fn priority(&self) -> Option<u32> {
        priority(&self.option("priority")?.value.as_ref()?.text).ok()
    }

    pub fn payoff(&self) -> Option<Payoff> {
        payoff(&self.option("payoff")?.value.as_ref()?.text).ok()
    }
}

fn priority(text: &str) -> Result<u32, String> {
    let parsed = text.replace('_', "").parse();
    parsed.map_err(|_| format!("a priority is a whole number from 0 to {}", u32::MAX))
}

fn payoff(text: &str) -> Result<Payoff, String> {
    text.parse().map_err(|error| format!("the payoff {error}"))
}

/// Checks the options in one pair of brackets.
pub(super) fn check_state_options(options: &[Setting], diagnostics: &mut Diagnostics) {
    let known = [
        ("parallel", false),
        ("initial", true),
        ("blocking", false),
        ("environment", false),
        ("priority", true),
        ("payoff", true),
        RUST,
    ];
    let mut seen = HashMap::new();
    for option @ Setting { name, value, .. } in options {
        option.check("state", &known, diagnostics);
        let Some(value) = value else { continue };
        let mistake = match name.text.as_str() {
            "priority" => priority(&value.text).err(),
            "payoff" => payoff(&value.text).err(),
            "rust" => None,
            _ => continue,
        };
        if let Some(first) = seen.insert(&name.text, name.place) {
            let error = Diagnostic::error(name.place, format!("`{}` is given twice", name.text));
            diagnostics.push(error.note(first, "first here"));
        } else if let Some(message) = mistake {
            diagnostics.error(value.place, message);
        }
    }
}

/// What `[rust = ...]` says, for each item that has it.
pub(super) type RustNames<'a> = HashMap<(ItemKind, &'a str), &'a Name>;

/// Checks the options of every declaration.
pub(super) fn check_item_options<'a>(
    scopes: &[&'a Scope],
    diagnostics: &mut Diagnostics,
) -> RustNames<'a> {
    fn parts<T>(it: &Declaration<T>) -> impl Iterator<Item = (ItemKind, &Name, &Setting)> {
        it.options.iter().map(|option| (it.kind, &it.name, option))
    }
    let options = scopes.iter().flat_map(|Scope { declarations, initiators, calls, .. }| {
        let inputs = declarations.iter().flat_map(parts).chain(initiators.iter().flat_map(parts));
        inputs.chain(calls.iter().flat_map(parts))
    });
    let mut rust_names = RustNames::new();
    for (kind, name, option) in options {
        let (owner, known): (_, &[_]) = match kind {
            ItemKind::Event | ItemKind::Message => ("declaration", &[("broadcast", false), RUST]),
            ItemKind::Output => ("declaration of an output", &[RUST]),
            ItemKind::Call => ("call", &[("settle", false), RUST]),
        };
        let is_known = option.check(owner, known, diagnostics);
        let Some(given) = option.value.as_ref().filter(|_| is_known) else { continue };
        let first = rust_names.entry((kind, &name.text)).or_insert(given);
        if first.text != given.text {
            let message = format!("`{}` has another name in Rust already", name.text);
            diagnostics.push(Diagnostic::error(given.place, message).note(first.place, "here"));
        }
    }
    rust_names
}

impl<T> Declaration<T> {
    pub(super) fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.name.text == name)
    }
}

impl Setting {
    /// Reports an option that is not among the `known`, each listed with whether it takes a value.
    pub(super) fn check(
        &self,
        owner: &str,
        known: &[(&str, bool)],
        diagnostics: &mut Diagnostics,
    ) -> bool {
        let Name { text, place, .. } = &self.name;
        let has_value = self.value.is_some() || self.destination.is_some();
        match known.iter().find(|(name, _)| name == text) {
            Some((_, takes_value)) if *takes_value == has_value => return true,
            Some((_, true)) => {
                diagnostics.error(*place, format!("`{text}` needs a value: `{text} = ...`"));
            }
            Some((_, false)) => diagnostics.error(*place, format!("`{text}` takes no value")),
            None => {
                let error = Diagnostic::error(*place, format!("a {owner} has no option `{text}`"));
                let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
                diagnostics.not_among(error, text, "options", &names);
            }
        }
        false
    }
}

/// The warnings that these scopes silence.
pub(super) fn allowed(scopes: &[&Scope], diagnostics: &mut Diagnostics) -> Vec<Lint> {
    let mut lints = Vec::new();
    for Name { text, place, .. } in scopes.iter().flat_map(|scope| &scope.allowed) {
        match Lint::ALL.iter().find(|lint| lint.0 == text.replace('-', "_")) {
            Some(lint) => lints.push(*lint),
            None => {
                let error = Diagnostic::error(*place, format!("there is no warning `{text}`"));
                let names: Vec<_> = Lint::ALL.iter().map(|lint| lint.0).collect();
                diagnostics.not_among(error, text, "warnings", &names);
            }
        }
    }
    lints
}
