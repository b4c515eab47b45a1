//! A `Key:` that names no field, and input that lacks the key which it needs.

use heck::ToSnakeCase;

use super::unreceived::first_output;
use crate::diagnostic::{Diagnostic, Diagnostics, Lint};
use crate::model::{Action, Interest, ItemId, Machine, Payload, Protocol};
use crate::source::{Place, Source};
use crate::syntax::tree::{Name, Variable, Verb};

/// What is added to the name of a thing to speak of its key.
const KEY_WORDS: [&str; 7] = ["id", "key", "no", "nr", "num", "number", "ref"];

pub(super) fn check(
    source: &Source,
    protocol: &Protocol<'_>,
    diagnostics: &Diagnostics,
) -> Vec<Diagnostic> {
    let mut found = unknown(protocol, diagnostics);
    if protocol.machines.iter().any(|machine| machine.key_field().is_some()) {
        let scripts = protocol.machines.iter();
        let scripts = scripts.map(|it| (it, it.interests(source, &protocol.items))).collect();
        let keys = Keys { source, protocol, scripts };
        found.extend(keys.misnamed_in_input().chain(keys.misnamed_in_scripts()));
        found.extend(keys.undeliverable());
    }
    found
}

fn unknown(protocol: &Protocol<'_>, diagnostics: &Diagnostics) -> Vec<Diagnostic> {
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

struct Keys<'a> {
    source: &'a Source,
    protocol: &'a Protocol<'a>,
    scripts: Vec<(&'a Machine<'a>, Vec<Interest>)>,
}

impl Keys<'_> {
    /// Fields that seem meant for the key, in input that rules take and that has none.
    fn misnamed_in_input(&self) -> impl Iterator<Item = Diagnostic> {
        let scripts = self.scripts.iter().filter(|(machine, _)| is_checked(machine));
        let pairs = scripts.flat_map(|(machine, interests)| {
            let items =
                self.protocol.items.iter().filter(|(id, _)| {
                    interests[*id].lacks_key() && !self.needs_no_key(machine, *id)
                });
            items.map(move |(_, item)| (machine, item))
        });
        pairs.filter_map(|(machine, item)| {
            let key = machine.key_field()?;
            let field = item.fields.iter().find(|it| self.resembles(&it.name, it.ty, key))?;
            let (item, key) = (&item.name.text, &key.name.text);
            let message = format!(
                "`{item}` has `{}` and not the key `{key}`, so it reaches a machine only by its id",
                field.name.text
            );
            let warning = Diagnostic::warning(Lint::MISSING_KEY, field.name.place, message);
            Some(warning.suggest(Some(key)))
        })
    }

    /// Whether an item gets to `machine` from its own children, or as the only child of its script.
    fn needs_no_key(&self, machine: &Machine<'_>, item: ItemId) -> bool {
        self.is_only_child(machine) || self.rises_to(machine, item)
    }

    fn is_only_child(&self, child: &Machine<'_>) -> bool {
        let machines = &self.protocol.machines;
        let broods = machines.iter().flat_map(|it| &it.kin.broods);
        let mut own = broods.filter(|it| machines[it.script].name == child.name);
        is_only_spawned(child) && own.all(|it| it.most == Some(1))
    }

    fn rises_to(&self, parent: &Machine<'_>, item: ItemId) -> bool {
        let raises = |it: &Action<'_>| {
            matches!(it, Action::Output(Verb::Raise, _)) && it.item() == Some(item)
        };
        let machines = &self.protocol.machines;
        let (mut open, mut seen) = (vec![parent], std::collections::HashSet::new());
        while let Some(machine) = open.pop() {
            for brood in machine.kin.broods.iter().filter(|it| seen.insert(it.script)) {
                open.push(&machines[brood.script]);
            }
        }
        seen.into_iter().any(|script| machines[script].actions().any(raises))
    }

    /// Likewise in a script that lacks its protocol's key, and so gets the input for all keys.
    fn misnamed_in_scripts(&self) -> impl Iterator<Item = Diagnostic> {
        let machines = || self.protocol.machines.iter();
        machines()
            .filter(|it| it.key_field().is_none() && is_checked(it) && !is_only_spawned(it))
            .filter_map(move |it| {
                let place = it.key?.place;
                let mut sharing =
                    machines().filter(|other| other.key.is_some_and(|it| it.place == place));
                let key = sharing.find_map(Machine::key_field)?;
                let mut fields = it.parameters.iter().chain(&it.variables);
                let field =
                    fields.find(|field| self.resembles(&field.name, Some(field.ty), key))?;
                let (script, key) = (&it.written.text, &key.name.text);
                let message = format!(
                    "`{script}` has `{}` and not `{key}`, so it has no key",
                    field.name.text
                );
                let warning = Diagnostic::warning(Lint::MISSING_KEY, field.name.place, message);
                Some(warning.suggest(Some(key)))
            })
    }

    /// Whether a field is named as `key` is, but for a slip or a word such as `id`; or has the
    /// type of `key`, and is named by some of its words.
    fn resembles(&self, name: &Name, ty: Option<Place>, key: &Variable) -> bool {
        let [one, other] = [name, &key.name].map(|it| it.text.to_snake_case());
        let stem = |name: &str| {
            name.split('_').filter(|word| !KEY_WORDS.contains(word)).collect::<Vec<_>>().join("_")
        };
        let spelling = |ty: Place| self.source.excerpt(ty, usize::MAX);
        let is_part = one.split('_').all(|word| other.split('_').any(|it| it == word));
        let is_slip = (4..100).contains(&other.len())
            && one.len() <= 100
            && strsim::osa_distance(&one, &other) == 1;
        is_slip
            || (stem(&one) == stem(&other) && !stem(&one).is_empty())
            || ((is_part || stem(&one).is_empty()) && ty.map(spelling) == Some(spelling(key.ty)))
    }

    /// Input without a key that the protocol itself puts out, for no machine in particular.
    fn undeliverable(&self) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for machine in &self.protocol.machines {
            for action in machine.actions() {
                let Action::Output(verb, Payload::Item(item, _)) = *action else { continue };
                let names_no_machine = match verb {
                    Verb::Send(to) => {
                        to.indices().len() == 1 && self.source.string(to.start).is_some()
                    }
                    other => other == Verb::Publish,
                };
                if names_no_machine && seen.insert(item) {
                    found.extend(self.missed(machine, verb, item));
                }
            }
        }
        found
    }

    fn missed(&self, maker: &Machine<'_>, verb: Verb, id: ItemId) -> Option<Diagnostic> {
        let interests = || self.scripts.iter().map(|(machine, interests)| (machine, interests[id]));
        let (deaf, _) = interests()
            .find(|(machine, it)| it.lacks_key() && !it.starts && !self.is_only_child(machine))?;
        let has_taker = interests().any(|(_, it)| it.starts || (it.listens && !it.lacks_key()));
        let (item, key) = (&self.protocol.items[id], &deaf.key_field()?.name.text);
        let (name, script) = (&item.name.text, &deaf.written.text);
        let message = format!("`{name}` has no field `{key}`, so this reaches no `{script}`");
        let place = first_output(maker, name, |it| it == verb).unwrap_or(item.name.place);
        // Another agent may run another protocol, but a published event stays in this one.
        let diagnostic = match (verb == Verb::Publish, has_taker) {
            (true, false) => Diagnostic::error(place, message),
            (false, true) => return None,
            _ if !is_checked(maker) || !is_checked(deaf) => return None,
            _ => Diagnostic::warning(Lint::MISSING_KEY, place, message),
        };
        let prefix = item.kind.prefix();
        Some(diagnostic.help(format!(
            "give it that field; or, if it is for all of them, declare `{prefix}{name}[broadcast]`"
        )))
    }
}

/// Whether its input comes through a parent, which has been found by its own key.
fn is_only_spawned(machine: &Machine<'_>) -> bool {
    machine.kin.is_child && machine.initiators.is_empty()
}

fn is_checked(machine: &Machine<'_>) -> bool {
    !machine.allowed.contains(&Lint::MISSING_KEY)
}
