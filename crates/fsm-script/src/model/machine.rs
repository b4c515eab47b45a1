//! One script with all that it inherits.

use std::cmp::Reverse;

use proc_macro2::Ident;

use super::condition::Splitter;
use super::inherit::Lineage;
use super::items::bind;
use super::names::check_fields;
use super::protocol::{Common, allowed};
use super::rules::Resolver;
use super::{
    Branch, Capacity, Filter, Function, Guard, Initiator, InputUse, Machine, Moment, States,
    Trigger, timers,
};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::syntax::tree::{self, Declaration, ItemKind, Name, Scope};

pub(super) fn build<'a>(
    common: &Common<'a, '_>,
    name: Ident,
    lineage: &Lineage<'a, '_>,
    diagnostics: &mut Diagnostics,
) -> Option<Machine<'a>> {
    let (source, scopes) = (common.source, &lineage.scopes);
    let header = scopes[0].header.as_ref()?;
    let with_protocol = || scopes.iter().chain(common.preambles);
    let states = States::collect(source, scopes, diagnostics);
    let start =
        |generation: usize| scopes[generation].start.iter().map(|it| (String::new(), &it.name, it));
    let start = lineage.nearest("the start state", start, diagnostics).pop();
    let (parameters, variables) = fields(lineage, diagnostics);

    let mut machine = Machine {
        name,
        written: &header.name,
        attributes: header.attributes,
        derives: scopes.iter().flat_map(|scope| &scope.derives).copied().collect(),
        capacity: Capacity::new(
            with_protocol().find_map(|scope| scope.capacity.as_ref()),
            diagnostics,
        ),
        allowed: allowed(with_protocol(), diagnostics),
        start: start.and_then(|start| states.target(start, diagnostics)),
        states,
        parameters,
        variables,
        key: with_protocol().find_map(|scope| scope.key.as_ref()),
        policy: super::options::policy(scopes, diagnostics),
        functions: functions(common, lineage, diagnostics),
        declared: with_protocol()
            .flat_map(|it| &it.declarations)
            .filter_map(|it| common.items.get(it.kind, &it.name.text))
            .collect(),
        filters: Vec::new(),
        initiators: Vec::new(),
        rules: Vec::new(),
        branches: Vec::new(),
        by_source: Vec::new(),
        hooks: Vec::new(),
        timers: Vec::new(),
        broken: scopes.iter().flat_map(|scope| &scope.bad_rules).copied().collect(),
    };
    machine.declared.retain(|&item| common.items[item].kind != ItemKind::Output);
    add_behaviour(&mut machine, common, lineage, diagnostics);
    Some(machine)
}

/// Parameters and variables, a parent's before its heir's.
fn fields<'a>(
    lineage: &Lineage<'a, '_>,
    diagnostics: &mut Diagnostics,
) -> (Vec<&'a tree::Variable>, Vec<&'a tree::Variable>) {
    let of = |generation: usize| {
        let Scope { parameters, variables, .. } = lineage.scopes[generation];
        let all =
            parameters.iter().map(|it| (true, it)).chain(variables.iter().map(|it| (false, it)));
        all.map(move |(is_parameter, field)| {
            (field.name.text.clone(), &field.name, (generation, is_parameter, field))
        })
    };
    let mut all = lineage.nearest("the variable", of, diagnostics);
    all.sort_by_key(|(generation, ..)| Reverse(*generation));
    check_fields(all.iter().map(|(.., field)| &field.name), diagnostics);
    let mut seen = std::collections::HashSet::new();
    all.retain(|&(_, is_parameter, field)| {
        let Name { text, place, .. } = &field.name;
        let is_reserved = text.starts_with("fsm_") || text == "reply_to" || text == "cx";
        if is_reserved {
            diagnostics.error(*place, format!("the name `{text}` belongs to the generated code"));
        }
        if let Some(value) = field.value.filter(|_| is_parameter) {
            diagnostics.push(
                Diagnostic::error(value, "a parameter gets its value from `new`")
                    .help("make it a variable"),
            );
        }
        !is_reserved && seen.insert(text)
    });
    let those = |wanted| all.iter().filter(move |it| it.1 == wanted).map(|it| it.2).collect();
    (those(true), those(false))
}

/// Sorted by name.
fn functions<'a>(
    common: &Common<'a, '_>,
    lineage: &Lineage<'a, '_>,
    diagnostics: &mut Diagnostics,
) -> Vec<Function> {
    let of = |generation: usize| {
        common.functions[lineage.members[generation]]
            .iter()
            .map(move |it| Function { inherited: generation > 0, ..it.clone() })
    };
    let all: Vec<Vec<Function>> =
        (0..lineage.members.len()).map(|generation| of(generation).collect()).collect();
    let named = |generation: usize| {
        all[generation]
            .iter()
            .filter_map(|it| Some((it.name().to_owned(), it.written.as_ref()?, it)))
    };
    let unnamed = all.iter().flatten().filter(|function| function.written.is_none());
    let mut functions: Vec<_> = lineage
        .nearest("the function", named, diagnostics)
        .into_iter()
        .chain(unnamed)
        .cloned()
        .collect();
    functions.sort_by(|first, second| first.name().cmp(second.name()));
    functions
}

fn add_behaviour<'a>(
    machine: &mut Machine<'a>,
    common: &Common<'a, '_>,
    lineage: &Lineage<'a, '_>,
    diagnostics: &mut Diagnostics,
) {
    let scopes = &lineage.scopes;
    fn keyed<T>(declaration: &Declaration<T>) -> (String, &Name, &Declaration<T>) {
        (
            format!("{}{}", declaration.kind.prefix(), declaration.name.text),
            &declaration.name,
            declaration,
        )
    }
    let filters_of = |scope: &'a Scope| scope.declarations.iter().filter(|it| it.handler.is_some());
    let mut filters = lineage.nearest(
        "a filter for",
        |generation| filters_of(scopes[generation]).map(keyed),
        diagnostics,
    );
    let own: std::collections::HashSet<String> =
        filters.iter().map(|filter| keyed(filter).0).collect();
    filters.extend(
        common
            .preambles
            .iter()
            .flat_map(|scope| filters_of(scope))
            .filter(|it| !own.contains(&keyed(it).0)),
    );
    let initiators = lineage.nearest(
        "an initiator for",
        |generation| scopes[generation].initiators.iter().map(keyed),
        diagnostics,
    );
    check_once("a filter", &filters, diagnostics);
    check_once("an initiator", &initiators, diagnostics);

    let has_function = |name: &str| machine.function(name).is_some();
    let mut resolver = Resolver {
        source: common.source,
        splitter: Splitter {
            items: common.items,
            states: &machine.states,
            has_function: &has_function,
            diagnostics,
        },
        has_queue: machine.capacity.has_queue(),
        has_error_type: common.has_error_type,
    };
    let blocking = machine
        .states
        .iter()
        .flat_map(|(_, state)| &state.options)
        .filter(|it| it.name.text == "blocking");
    blocking.for_each(|option| resolver.need_queue("`blocking`", option.name.place));
    let filters: Vec<_> = filters.into_iter().filter_map(|it| resolver.filter(it)).collect();
    let (mut rules, mut branches, mut broken) = (Vec::new(), Vec::new(), Vec::new());
    let initiators = initiators.into_iter().filter_map(|declaration| {
        let initiator = resolver.initiator(declaration, &machine.parameters);
        broken.extend(initiator.is_none().then_some(declaration.name.place));
        initiator
    });
    let initiators = initiators.collect();
    for (generation, scope) in scopes.iter().enumerate() {
        for syntax in &scope.rules {
            match resolver.rule(syntax, generation) {
                Some((rule, mut more)) => {
                    rules.push(rule);
                    branches.append(&mut more);
                }
                None => broken.push(syntax.place),
            }
        }
    }

    let (mut hooks, mut branches): (Vec<_>, Vec<_>) =
        branches.into_iter().partition(|it| matches!(it.trigger, Trigger::Hook(_)));
    let depth = |branch: &Branch<'_>| branch.source.map(|source| machine.states[source].depth);
    branches.sort_by_key(|branch| Reverse((branch.rule.urgent, depth(branch))));
    // Like constructors and destructors: a parent's hooks enter first and exit last.
    hooks.sort_by_key(|hook| match hook.trigger {
        Trigger::Hook(Moment::Exit) => hook.rule.generation as isize,
        _ => -(hook.rule.generation as isize),
    });
    machine.timers = timers::lay_out(common.source, &machine.states, &branches, &hooks);
    machine.by_source = vec![Vec::new(); machine.states.len() + 1];
    for (index, branch) in branches.iter().enumerate() {
        machine.by_source[branch.source.unwrap_or(machine.states.len())].push(index);
    }
    machine.broken.append(&mut broken);
    (machine.filters, machine.initiators) = (filters, initiators);
    (machine.rules, machine.branches, machine.hooks) = (rules, branches, hooks);
}

fn check_once<T>(what: &str, declarations: &[&Declaration<T>], diagnostics: &mut Diagnostics) {
    let mut seen = std::collections::HashMap::new();
    for Declaration { kind, name, .. } in declarations {
        if let Some(first) = seen.insert((kind, &name.text), name.place) {
            let error =
                Diagnostic::error(name.place, format!("`{}` has {what} already", name.text));
            diagnostics.push(error.note(first, "first here"));
        }
    }
}

impl<'a> Resolver<'a, '_> {
    /// The input of a filter or an initiator. Without a list of names, its fields go by their own.
    fn input<T>(&mut self, declaration: &'a Declaration<T>) -> Option<InputUse<'a>> {
        let Declaration { kind, name, fields, .. } = declaration;
        if *kind == ItemKind::Output {
            self.splitter.diagnostics.error(
                name.place,
                format!("`{}` is an output, which no machine receives", name.text),
            );
            return None;
        }
        let item = self.splitter.items.get(*kind, &name.text)?;
        let declared = self.splitter.items[item].fields;
        let own_names = declared.iter().all(|field| field.name.text != "cx").then_some(declared);
        let bindings =
            bind(name, declared, fields.as_deref().or(own_names), self.splitter.diagnostics);
        Some(InputUse { item, look: false, bindings })
    }

    fn filter(&mut self, declaration: &'a Declaration<tree::Condition>) -> Option<Filter<'a>> {
        let input = self.input(declaration)?;
        let guard = self.splitter.filter(declaration.handler.as_ref()?)?;
        (!matches!(guard, Guard::True)).then_some(Filter { input, guard })
    }

    fn initiator(
        &mut self,
        declaration: &'a Declaration<Vec<tree::Action>>,
        parameters: &[&tree::Variable],
    ) -> Option<Initiator<'a>> {
        let errors = self.splitter.diagnostics.errors;
        let input = self.input(declaration)?;
        let fields = self.splitter.items[input.item].fields;
        for parameter in parameters
            .iter()
            .filter(|it| fields.iter().all(|field| field.name.text != it.name.text))
        {
            let message = format!(
                "`{}` has no field `{}` to fill that parameter",
                declaration.name.text, parameter.name.text
            );
            let error = Diagnostic::error(declaration.name.place, message)
                .note(parameter.name.place, "the parameter");
            self.splitter.diagnostics.push(error);
        }
        let actions =
            declaration.handler.iter().flatten().filter_map(|action| self.action(action)).collect();
        (self.splitter.diagnostics.errors == errors).then_some(Initiator { input, actions })
    }
}
