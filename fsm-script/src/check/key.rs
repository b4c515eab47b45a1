//! A `Key:` that names no field.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::model::{Machine, Protocol};

pub(super) fn check(protocol: &Protocol<'_>, diagnostics: &Diagnostics) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = Vec::new();
    for machine in &protocol.machines {
        let Some(key) = machine.key else { continue };
        // A protocol's key is for those of its scripts that have the field.
        let has_it = |other: &Machine<'_>| {
            other.key.is_some_and(|it| it.place == key.place) && other.key_field().is_some()
        };
        if protocol.machines.iter().any(has_it) || found.iter().any(|it| it.place == key.place) {
            continue;
        }
        let message = format!("`{}` has no parameter or variable `{}`", machine.name, key.text);
        let error = Diagnostic::error(key.place, message);
        let fields = machine.parameters.iter().chain(&machine.variables);
        let closest = diagnostics.closest(&key.text, fields.map(|it| it.name.text.as_str()));
        let help = format!("declare it, as in `Parameters: {}: u64`", key.text);
        found.push(error.suggest_or(closest, help));
    }
    found
}
