//! One script with all that it inherits.

use std::cmp::Reverse;
use std::rc::Rc;

use proc_macro2::Ident;

use super::condition::Splitter;
use super::inherit::Lineage;
use super::names::check_fields;
use super::options::allowed;
use super::protocol::Common;
use super::rules::Resolver;
use super::{
    Branch, Calls, Capacity, Function, Kin, Machine, Moment, Parking, States, Trigger, derives,
    histories, removed, timers,
};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::syntax::tree::{self, Declaration, Name, Scope};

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
    let start = |generation: usize| {
        scopes[generation].start.iter().map(|it| (String::new(), &it.goals[0].name, it))
    };
    let start = lineage.nearest("the start state", start, diagnostics).pop();
    let start = start.and_then(|start| states.target(start, diagnostics)).filter(|&start| {
        states.check_data(start, None).map(|error| diagnostics.push(error)).is_none()
    });
    let (parameters, variables) = fields(lineage, diagnostics);
    let policy = policy(scopes, diagnostics);

    let mut machine = Machine {
        name,
        written: &header.name,
        attributes: header.attributes,
        derives: derives::of_script(source, scopes, common.preambles),
        capacity: Capacity::new(
            with_protocol().find_map(|scope| scope.capacity.as_ref()),
            diagnostics,
        ),
        allowed: allowed(&[scopes, common.preambles].concat(), diagnostics),
        start,
        states,
        removed: removed::variables(
            with_protocol().copied(),
            &[&parameters[..], &variables].concat(),
        ),
        parameters,
        variables,
        key: with_protocol().find_map(|scope| scope.key.as_ref()),
        policy: policy.map_or(&[], |scope| &scope.policy_states),
        policy_steps: policy.map_or("", |scope| &scope.policy_steps),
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
        histories: Vec::new(),
        calls: Calls::default(),
        kin: Kin::default(),
        parking: Parking::default(),
        hands_over_context: false,
        broken: scopes.iter().flat_map(|scope| &scope.bad_rules).copied().collect(),
    };
    machine.declared.retain(|&item| common.items[item].kind.is_input());
    add_behaviour(&mut machine, common, lineage, diagnostics);
    let is_plain =
        |index| source.word(index + 1) == "." && matches!(source.word(index + 2), "shared" | "now");
    machine.hands_over_context =
        machine.acting_rust().into_iter().any(|place| !source.uses(place, "cx").all(is_plain));
    machine.calls = Calls::follow(source, common.items, &machine);
    machine.parking = Parking::follow(source, common.items, &machine);
    let regions_finish = machine.states.has_regions() && machine.states.can_end_machine();
    machine.capacity.make_room_for_calls(machine.most_calls().unwrap_or(0), regions_finish);
    Some(machine)
}

/// The one script in a lineage that has a policy.
fn policy<'a>(lineage: &[&'a Scope], diagnostics: &mut Diagnostics) -> Option<&'a Scope> {
    let mut policies = lineage.iter().filter_map(|scope| Some((scope.policy.as_ref()?, scope)));
    let (first, scope) = policies.next()?;
    if let Some((second, _)) = policies.next() {
        let error = Diagnostic::error(first.place, "a script can have or inherit only one policy");
        diagnostics.push(error.note(second.place, "the other is here"));
    }
    Some(scope)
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
    let fields = machine.parameters.iter().chain(&machine.variables);
    let has_field = |name: &str| fields.clone().any(|field| field.name.text == name);
    let mut resolver = Resolver {
        source: common.source,
        splitter: Splitter {
            items: common.items,
            states: &machine.states,
            has_function: &has_function,
            has_field: &has_field,
            diagnostics,
        },
        has_queue: machine.capacity.has_queue(),
        has_error_type: common.has_error_type,
        has_state_data: machine.states.iter().any(|(_, state)| !state.fields.is_empty()),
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
        let initiator = resolver.initiator(declaration, &machine.parameters, machine.start);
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

    machine.states.settle_completion(&mut branches);
    let mut dropped = Vec::new();
    for of_rule in branches.chunk_by(|first, second| Rc::ptr_eq(&first.rule, &second.rule)) {
        if !of_rule.iter().all(|branch| machine.states.check_final(branch, diagnostics)) {
            broken.push(of_rule[0].rule.syntax.place);
            rules.retain(|rule| !Rc::ptr_eq(rule, &of_rule[0].rule));
            dropped.push(Rc::as_ptr(&of_rule[0].rule));
        }
    }
    branches.retain(|branch| !dropped.contains(&Rc::as_ptr(&branch.rule)));
    machine.states.check_joins(&branches, diagnostics);
    machine.histories = histories::collect(&machine.states, &rules);

    let (mut hooks, mut branches): (Vec<_>, Vec<_>) =
        branches.into_iter().partition(|it| matches!(it.trigger, Trigger::Hook(_)));
    let depth = |branch: &Branch<'_>| branch.source.map(|source| machine.states[source].depth);
    branches.sort_by_key(|branch| Reverse((branch.rule.urgent, depth(branch))));
    // Like constructors and destructors: a parent's hooks enter first and exit last.
    hooks.sort_by_key(|hook| match hook.trigger {
        Trigger::Hook(Moment::Exit) => hook.rule.generation as isize,
        _ => -(hook.rule.generation as isize),
    });
    machine.timers = timers::lay_out(common.source, machine, &branches, &hooks);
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

impl Machine<'_> {
    /// Leaves only the types and the methods, as after an error that spoils every rule.
    pub fn forget_behaviour(&mut self) {
        self.broken.extend(self.rules.drain(..).map(|rule| rule.syntax.place));
        (self.branches, self.hooks, self.timers) = Default::default();
        (self.by_source, self.filters, self.initiators) = Default::default();
        self.kin.broods.clear();
        self.calls = Calls { most: Some(0), ..Calls::default() };
    }
}
