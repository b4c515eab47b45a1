//! `Removed:`, the variables whose saved values are dropped.

use std::collections::HashSet;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::syntax::tree::{Field, Scope, Variable};

/// Those of a script, each once. A parent's or the protocol's removal leaves a `live` one alone.
pub(super) fn variables<'a>(
    scopes: impl Iterator<Item = &'a Scope>,
    live: &[&'a Variable],
) -> Vec<&'a Field> {
    let mut taken: HashSet<_> = live.iter().map(|it| &it.name.text).collect();
    scopes.flat_map(|scope| &scope.removed).filter(|it| taken.insert(&it.name.text)).collect()
}

pub(super) fn shared<'a>(scopes: &[&'a Scope]) -> Vec<&'a Field> {
    let mut taken = HashSet::new();
    let all = scopes.iter().flat_map(|scope| &scope.removed_shared);
    all.filter(|it| taken.insert(&it.name.text)).collect()
}

pub(super) fn check(scopes: &[&Scope], shared: &[&Variable], diagnostics: &mut Diagnostics) {
    for scope in scopes {
        let own: Vec<_> = scope.parameters.iter().chain(&scope.variables).collect();
        for (removed, live) in [(&scope.removed, &own[..]), (&scope.removed_shared, shared)] {
            for Field { name, .. } in removed {
                if let Some(live) = live.iter().find(|it| it.name.text == name.text) {
                    let message = format!("`{}` is not removed", name.text);
                    let error = Diagnostic::error(name.place, message);
                    diagnostics.push(error.note(live.name.place, "it is declared here"));
                }
            }
        }
    }
}
