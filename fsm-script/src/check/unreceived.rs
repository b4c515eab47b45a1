//! Messages that one script of a protocol sends, and none receives.

use std::collections::HashSet;

use crate::diagnostic::{Diagnostic, Diagnostics, Lint};
use crate::model::{ItemId, Machine, Protocol};
use crate::source::{Place, Source};
use crate::syntax::tree::{ActionKind, ItemKind, Payload, Verb};

pub(super) fn check(
    source: &Source,
    protocol: &Protocol<'_>,
    diagnostics: &Diagnostics,
) -> Vec<Diagnostic> {
    let (machines, items) = (&protocol.machines, &protocol.items);
    // A lone script talks to peers that are not here, and a rule with an error may be the receiver.
    if machines.len() < 2
        || diagnostics.errors > 0
        || machines.iter().any(|machine| may_receive_in_rust(source, machine))
    {
        return Vec::new();
    }
    let mut settled: HashSet<ItemId> = HashSet::new();
    for machine in machines {
        let taking = machine.branches.iter().filter(|branch| !branch.rule.defers);
        settled.extend(taking.flat_map(|it| it.inputs()).flat_map(|input| input.accepted(items)));
        settled.extend(machine.initiators.iter().map(|initiator| initiator.item));
    }
    let mut warnings = Vec::new();
    for machine in machines.iter().filter(|it| !it.allowed.contains(&Lint::UNRECEIVED_MESSAGE)) {
        let sent = machine.actions().filter_map(|action| action.item());
        for id in sent.filter(|&id| items[id].kind == ItemKind::Message && settled.insert(id)) {
            let (name, all) = (items[id].name, &protocol.written.text);
            let message = format!(
                "the message `{}` is sent, but no script of `{all}` receives it",
                name.text
            );
            let place = first_output(machine, &name.text, |verb| verb.kind() == ItemKind::Message);
            let warning =
                Diagnostic::warning(Lint::UNRECEIVED_MESSAGE, place.unwrap_or(name.place), message);
            warnings.push(warning.help("add a rule or an initiator for it"));
        }
    }
    warnings
}

/// Where a rule of `machine` first puts out `item` by a verb that is `wanted`.
pub(super) fn first_output(
    machine: &Machine<'_>,
    item: &str,
    wanted: impl Fn(Verb) -> bool,
) -> Option<Place> {
    let mut actions = machine.rules.iter().flat_map(|rule| &rule.syntax.actions);
    actions.find_map(|action| match &action.kind {
        ActionKind::Output(verb, Payload::Named(made)) if wanted(*verb) => {
            (made.name.text == item).then_some(made.name.place)
        }
        _ => None,
    })
}

/// Whether its actions may call `message_received`, which needs `cx`: the script has that call, or
/// `cx` goes somewhere that the script does not show.
fn may_receive_in_rust(source: &Source, machine: &Machine<'_>) -> bool {
    if !machine.hands_over_context {
        return false;
    }
    let is_passed =
        |index: usize| source.word(index) == "cx" && !matches!(source.word(index + 1), "." | ":");
    let is_shown = |name: &str| {
        let keeps_name = |place| ["cx", "_cx"].iter().any(|word| source.contains(place, word));
        machine.function(name).is_some_and(|function| keeps_name(function.place))
    };
    let passed_in_sight = |open: usize| {
        let arguments = Place { start: open, end: source.after(open) }.inside();
        source.outermost(arguments).filter(|&index| is_passed(index)).count()
    };
    let functions = machine.functions.iter().map(|function| function.place);
    machine.acting_rust().into_iter().chain(functions).any(|place| {
        let calls = place.indices().filter(|&it| source.word(it) == "(");
        let shown = calls.filter(|open| is_shown(source.unraw(open - 1))).map(passed_in_sight);
        source.contains(place, "message_received")
            || shown.sum::<usize>() < place.indices().filter(|&index| is_passed(index)).count()
    })
}
