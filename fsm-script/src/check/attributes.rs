//! Attributes that would have no effect.

use std::collections::HashSet;

use crate::diagnostic::{Diagnostic, Lint};
use crate::model::Protocol;
use crate::source::{Place, Source};
use crate::syntax::Unit;

pub(super) fn check(source: &Source, protocol: &Protocol<'_>, units: &[Unit]) -> Vec<Diagnostic> {
    let serde_options =
        |run| source.attributes_named(run, &["serde"]).flat_map(|it| source.attribute_options(it));
    let mut found = unused(source, protocol, units);

    let scripts = protocol.machines.iter().map(|it| (it.attributes, true));
    for (run, is_script) in scripts.chain((!protocol.lone).then_some((protocol.attributes, false)))
    {
        let options =
            serde_options(run).filter(|it| !is_script || source.word(it.start) != "alias");
        found.extend(options.map(|option| {
            let owner = if is_script { "script" } else { "protocol" };
            let name = source.word(option.start);
            Diagnostic::error(option, format!("serde's `{name}` cannot apply to a {owner}")).help(
                "a snapshot has one fixed form, in which a script can have an `alias`; other \
                 options go on a state, an item, a field or a variable",
            )
        }));
    }

    let own = protocol.machines.iter().flat_map(|it| it.parameters.iter().chain(&it.variables));
    let options = own.chain(&protocol.shared).flat_map(|it| serde_options(it.attributes));
    let skips = options.filter(|it| source.word(it.start) == "skip_serializing_if");
    found.extend(skips.map(|option| {
        let message = "this variable is always saved, or it would come back with its initial value";
        Diagnostic::warning(Lint::IGNORED_ATTRIBUTE, option, message)
    }));
    found
}

/// Those that reach no generated code, and repeat none that does.
fn unused(source: &Source, protocol: &Protocol<'_>, units: &[Unit]) -> Vec<Diagnostic> {
    let written = units.iter().flat_map(|unit| &unit.attributes);
    let mut written = written.filter(|&&run| source.directives(run).next().is_some()).peekable();
    if written.peek().is_none() {
        return Vec::new();
    }
    // With the words after it, which name what it stands on.
    let spelling = |attribute: Place, run: Place| {
        let length = if source.word(run.end + 1) == ":" { 3 } else { 1 };
        let owner = run.end..run.end + length;
        attribute.indices().chain(owner).map(|index| source.word(index)).collect::<Vec<_>>()
    };
    let used = used(protocol, units);
    let repeated: HashSet<_> = (used.iter())
        .flat_map(|&run| source.directives(run).map(move |it| spelling(it, run)))
        .collect();
    let unused = written.filter(|run| !used.contains(run)).flat_map(|&run| {
        source
            .directives(run)
            .filter(|&it| !repeated.contains(&spelling(it, run)))
            .collect::<Vec<_>>()
    });
    let errors = unused.map(|attribute| {
        let name = source.attribute_name(attribute);
        Diagnostic::error(name, format!("`{}` has no effect here", source.word(name.start)))
            .help("attributes go on a script that can run, or on a state, item, field, variable or function")
            .help("what is declared twice takes them from one declaration alone")
    });
    errors.collect()
}

fn used(protocol: &Protocol<'_>, units: &[Unit]) -> HashSet<Place> {
    let mut used = HashSet::new();
    used.extend((!protocol.lone).then_some(protocol.attributes));
    used.extend(protocol.shared.iter().map(|variable| variable.attributes));
    // An heir's variable replaces its parent's on purpose, attributes and all.
    for scope in units.iter().flat_map(Unit::scopes) {
        used.extend(scope.parameters.iter().chain(&scope.variables).map(|it| it.attributes));
        used.extend(scope.removed.iter().chain(&scope.removed_shared).map(|it| it.attributes));
    }
    used.extend(protocol.machines.iter().map(|machine| machine.attributes));
    let states = protocol.machines.iter().flat_map(|machine| machine.states.iter());
    let states = states.map(|(_, state)| (state.attributes, state.fields));
    for (own, fields) in
        states.chain(protocol.items.iter().map(|(_, it)| (it.attributes, it.fields)))
    {
        used.extend(fields.iter().map(|field| field.attributes).chain([own]));
    }
    used
}
