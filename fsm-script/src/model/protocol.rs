//! What the scripts of a protocol have in common, and which of them can run.

use std::collections::HashMap;

use super::inherit::Family;
use super::names::{camel_ident, check_fields};
use super::options::allowed;
use super::{Function, Generics, Items, Protocol, Secrets, derives, functions, machine, removed};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Place, Source};
use crate::syntax::Unit;
use crate::syntax::tree::{Header, ItemKind, Name, Scope, Variable};

const MAX_SCRIPTS: usize = 1024;

/// What building each machine needs.
pub(super) struct Common<'a, 'b> {
    pub source: &'b Source,
    /// The sections outside every script.
    pub preambles: &'b [&'a Scope],
    pub items: &'b Items<'a>,
    /// Those of each script of the family.
    pub functions: &'b [Vec<Function>],
    pub has_error_type: bool,
}

/// The model, unless there is not even a name to give it.
pub(crate) fn build<'a>(
    source: &Source,
    units: &'a [Unit],
    diagnostics: &mut Diagnostics,
) -> Option<Protocol<'a>> {
    let preambles: Vec<&Scope> = units.iter().map(|unit| &unit.preamble).collect();
    let scopes: Vec<&Scope> = units.iter().flat_map(Unit::scopes).collect();
    let family = Family::new(scripts(units, diagnostics)?, diagnostics);
    for heading in
        preambles.iter().flat_map(|scope| &scope.headings).filter(|it| it.section.needs_script())
    {
        diagnostics
            .error(heading.place, format!("`{}` belongs under a `Script:`", heading.section));
    }
    let runnable = runnable(&family, diagnostics);
    let (header, lone) = header(&units[0], &family, &runnable, diagnostics)?;
    let name =
        camel_ident(source, &header.name, true).map_err(|error| diagnostics.push(error)).ok()?;

    let items = Items::collect(source, &scopes, diagnostics);
    let error_type =
        only_one(source, "Error", scopes.iter().filter_map(|scope| scope.error_type), diagnostics);
    let functions: Vec<_> = family
        .scripts
        .iter()
        .map(|(_, it)| functions::read(source, &it.functions, items.has_calls(), diagnostics))
        .collect();
    let functions_are_rust = functions.iter().all(Option::is_some);
    let functions: Vec<_> = functions.into_iter().map(Option::unwrap_or_default).collect();
    let common = Common {
        source,
        preambles: &preambles,
        items: &items,
        functions: &functions,
        has_error_type: error_type.is_some(),
    };

    let mut type_names = HashMap::new();
    let suffixes =
        if lone { &[][..] } else { &["", "Event", "Message", "Output", "Context", "Shared"] };
    type_names.extend(suffixes.iter().map(|suffix| (format!("{name}{suffix}"), &header.name)));
    let for_calls =
        ["{}Call", "{}Reply", "{}Calls", "Local{}Calls"].iter().filter(|_| items.has_calls());
    type_names.extend(for_calls.map(|it| (it.replace("{}", &name.to_string()), &header.name)));
    let mut machines = Vec::new();
    for &script in if lone { &runnable[..1] } else { &runnable } {
        let written = family.scripts[script].0;
        let ident = camel_ident(source, written, true).and_then(|ident| {
            match ["", "State"]
                .iter()
                .find_map(|suffix| type_names.insert(format!("{ident}{suffix}"), written))
            {
                None => Ok(ident),
                Some(other) => Err(Diagnostic::error(
                    written.place,
                    format!("the Rust types for `{}` would clash", written.text),
                )
                .note(other.place, "with those for this")),
            }
        });
        match ident {
            Ok(ident) => machines.extend(machine::build(
                &common,
                ident,
                &family.lineage(script),
                diagnostics,
            )),
            Err(error) => diagnostics.push(error),
        }
    }
    if !functions_are_rust {
        // Each call would be one more error about the same thing.
        machines.iter_mut().for_each(super::Machine::forget_behaviour);
    }

    super::children::link(source, &items, &mut machines, diagnostics);

    let mut derives = derives::wanted(source, &preambles);
    if let (true, [machine]) = (lone, &mut machines[..]) {
        derives.extend(&machine.derives);
        machine.derives.clone_from(&derives);
    }
    let shared = shared_variables(source, &scopes, diagnostics);
    removed::check(&scopes, &shared, diagnostics);
    let protocol = Protocol {
        name,
        written: &header.name,
        attributes: header.attributes,
        lone,
        generics: Generics::new(source, header, diagnostics),
        visibility: only_one(
            source,
            "Visibility",
            scopes.iter().filter_map(|scope| scope.visibility),
            diagnostics,
        ),
        derives,
        shared,
        removed_shared: removed::shared(&scopes),
        secrets: Secrets::collect(source, &scopes, diagnostics),
        shared_type: only_one(
            source,
            "SharedVariables",
            scopes.iter().filter_map(|scope| scope.shared_type),
            diagnostics,
        ),
        error_type,
        machines,
        allowed: allowed(&scopes, diagnostics),
        items,
    };
    check(source, &protocol, diagnostics);
    (!protocol.machines.is_empty()).then_some(protocol)
}

fn scripts<'a>(
    units: &'a [Unit],
    diagnostics: &mut Diagnostics,
) -> Option<Vec<(&'a Name, &'a Scope)>> {
    let mut seen = HashMap::new();
    let mut scripts = Vec::new();
    for scope in units.iter().flat_map(|unit| &unit.scripts) {
        let Some(Header { name, .. }) = &scope.header else { continue };
        if let Some(first) = seen.insert(&name.text, name.place) {
            let error = Diagnostic::error(
                name.place,
                format!("there are two scripts called `{}`", name.text),
            );
            diagnostics.push(error.note(first, "first here"));
        } else if scripts.len() == MAX_SCRIPTS {
            diagnostics
                .error(name.place, format!("a protocol may have at most {MAX_SCRIPTS} scripts"));
            return None;
        } else {
            scripts.push((name, scope));
        }
    }
    if scripts.is_empty() {
        let place =
            units[0].preamble.headings.first().map_or(Place::default(), |heading| heading.place);
        diagnostics.push(
            Diagnostic::error(place, "there is no script here")
                .help("begin one with `Script: Name`"),
        );
        return None;
    }
    Some(scripts)
}

/// The scripts with a start state; and, for their types' sake, those that lack one by mistake.
fn runnable(family: &Family<'_>, diagnostics: &mut Diagnostics) -> Vec<usize> {
    let can_run = |&script: &usize| {
        let has_start = family.lineage(script).scopes.iter().any(|scope| scope.start.is_some());
        let is_mistake = !has_start && !family.is_parent(script);
        if is_mistake {
            let name = family.scripts[script].0;
            diagnostics.error(
                name.place,
                format!("`{}` has no `StartState:`, and no script inherits from it", name.text),
            );
        }
        has_start || is_mistake
    };
    (0..family.scripts.len()).filter(can_run).collect()
}

/// The header that names the protocol, and whether it is a lone script's.
fn header<'a>(
    root: &'a Unit,
    family: &Family<'a>,
    runnable: &[usize],
    diagnostics: &mut Diagnostics,
) -> Option<(&'a Header, bool)> {
    let first = family.scripts[*runnable.first()?].1.header.as_ref()?;
    let protocol = root.preamble.header.as_ref();
    if let (None, Some(&second)) = (protocol, runnable.get(1)) {
        let error = Diagnostic::error(
            family.scripts[second].0.place,
            "a second script that can run needs a protocol",
        );
        diagnostics.push(error.help("put `Protocol: Name` before the first"));
    }
    let header = protocol.unwrap_or(first);
    for other in family.scripts.iter().filter_map(|(_, scope)| scope.header.as_ref()) {
        if other.name.place != header.name.place
            && !(other.generics.is_empty() && other.where_clause.is_empty())
        {
            diagnostics.error(
                other.name.place,
                format!("generics go on `{}`, and all its scripts share them", header.name.text),
            );
        }
    }
    Some((header, protocol.is_none_or(|it| runnable.len() == 1 && it.name.text == first.name.text)))
}

/// What a section says, which must be the same wherever it stands.
fn only_one(
    source: &Source,
    section: &str,
    mut values: impl Iterator<Item = Place>,
    diagnostics: &mut Diagnostics,
) -> Option<Place> {
    let first = values.next()?;
    for other in values
        .filter(|&other| source.excerpt(other, usize::MAX) != source.excerpt(first, usize::MAX))
    {
        let error =
            Diagnostic::error(other, format!("a protocol has one `{section}:`, and this differs"));
        diagnostics.push(error.note(first, "from this"));
    }
    Some(first)
}

/// Several scripts may declare the same shared variable, in the same way.
fn shared_variables<'a>(
    source: &Source,
    scopes: &[&'a Scope],
    diagnostics: &mut Diagnostics,
) -> Vec<&'a Variable> {
    let mut seen = HashMap::new();
    let mut shared = Vec::new();
    for variable in scopes.iter().flat_map(|scope| &scope.shared) {
        let spelling = [Some(variable.ty), variable.value]
            .map(|place| place.map(|it| source.excerpt(it, usize::MAX)));
        let (first, first_spelling) = seen
            .entry(&variable.name.text)
            .or_insert_with(|| (variable.name.place, spelling.clone()));
        if *first == variable.name.place {
            shared.push(variable);
        } else if *first_spelling != spelling {
            let error = Diagnostic::error(
                variable.name.place,
                format!("`{}` is declared twice, in different ways", variable.name.text),
            );
            diagnostics.push(error.note(*first, "first here"));
        }
    }
    check_fields(shared.iter().map(|variable| &variable.name), diagnostics);
    shared
}

fn check(source: &Source, protocol: &Protocol<'_>, diagnostics: &mut Diagnostics) {
    let listed = protocol.shared.iter().map(|it| &it.name);
    let mut listed = listed.chain(protocol.removed_shared.iter().map(|it| &it.name));
    if let (Some(ty), Some(name)) = (protocol.shared_type, listed.next()) {
        let error = Diagnostic::error(
            name.place,
            "shared variables are either listed or a type of your own",
        );
        diagnostics.push(error.note(ty, "the type"));
    }
    for (_, item) in protocol.items.iter().filter(|(_, item)| !protocol.may_borrow(item.kind)) {
        let Some(index) = item
            .fields
            .iter()
            .filter_map(|field| field.ty)
            .chain(item.reply)
            .flat_map(|ty| source.elided_lifetimes(ty))
            .next()
        else {
            continue;
        };
        let help = match item.kind {
            ItemKind::Output => "an output outlives the call: own the data, or name a lifetime",
            ItemKind::Call => "a call outlives its step: own the data, or name a lifetime",
            _ => {
                "own the data, name a lifetime, or say `Capacity: 0`, under which nothing is queued"
            }
        };
        diagnostics.push(
            Diagnostic::error(Place::token(index), "this payload cannot borrow for just one call")
                .help(help),
        );
    }
}

impl Protocol<'_> {
    /// Whether items of this kind never outlive the call that brings them.
    pub fn may_borrow(&self, kind: ItemKind) -> bool {
        kind.is_input() && !self.machines.iter().any(|it| it.capacity.has_queue())
    }
}
