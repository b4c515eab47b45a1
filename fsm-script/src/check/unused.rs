//! Inputs that are declared and never taken.

use std::collections::HashSet;

use super::names_in;
use crate::diagnostic::{Diagnostic, Diagnostics, Lint};
use crate::model::Protocol;
use crate::source::{Place, Source};
use crate::syntax::tree::ItemKind;

pub(super) fn check(
    source: &Source,
    protocol: &Protocol<'_>,
    diagnostics: &Diagnostics,
) -> Vec<Diagnostic> {
    let machines = || protocol.machines.iter();
    let by_rules = machines().flat_map(|it| &it.branches).flat_map(|branch| branch.inputs());
    let by_initiators = machines().flat_map(|it| &it.initiators).map(|initiator| &initiator.input);
    let taken: HashSet<_> = by_rules.chain(by_initiators).map(|it| (it.kind, it.item)).collect();
    let inputs = protocol.items.iter().filter(|(id, item)| {
        let is_taken = [Some(*id), None].iter().any(|&it| taken.contains(&(item.kind, it)));
        item.kind != ItemKind::Output && !is_taken
    });
    let mut inputs = inputs.peekable();
    if inputs.peek().is_none() {
        return Vec::new();
    }

    let put_out: HashSet<_> =
        machines().flat_map(|it| it.actions()).filter_map(|action| action.item()).collect();
    let functions = machines().flat_map(|it| &it.functions).map(|function| function.place);
    let rust: Vec<Place> = functions.chain(machines().flat_map(|it| it.acting_rust())).collect();
    let in_rust = names_in(source, &rust);
    let in_broken =
        names_in(source, &machines().flat_map(|it| it.broken.clone()).collect::<Vec<_>>());
    let unused = inputs.filter(|(id, item)| {
        !put_out.contains(id)
            && !in_rust.contains(&item.variant.to_string())
            && diagnostics.closest(&item.name.text, in_broken.iter().map(String::as_str)).is_none()
    });
    let warnings = unused.map(|(_, item)| {
        let verb = if item.kind == ItemKind::Call { "makes" } else { "takes" };
        let message = format!("no rule {verb} the {} `{}`", item.kind.noun(), item.name.text);
        Diagnostic::warning(Lint::UNUSED_INPUT, item.name.place, message)
    });
    warnings.collect()
}
