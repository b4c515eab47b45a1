//! Quoted names that declare a new item, where a declared one was probably meant.

use crate::diagnostic::{Diagnostic, Diagnostics, Lint};
use crate::model::{Item, Protocol};

/// Each name is compared with every other, which a generated script could make slow.
const MOST_COMPARISONS: usize = 20_000;

pub(super) fn check(protocol: &Protocol<'_>, diagnostics: &Diagnostics) -> Vec<Diagnostic> {
    let items = protocol.items.iter().map(|(_, item)| item);
    let (implied, declared): (Vec<&Item<'_>>, Vec<_>) = items.partition(|item| item.is_implied);
    let implied = implied.into_iter().take(MOST_COMPARISONS / declared.len().max(1));
    let warnings = implied.filter_map(|item| {
        let name = &item.name.text;
        let twin = declared.iter().find(|other| {
            other.name.text == *name && other.kind.is_input() && item.kind.is_input()
        });
        // `step1` and `step2` are alike on purpose, as are any two names of one letter.
        let stem = |name: &str| name.replace(char::is_numeric, "");
        let others = declared.iter().filter(|it| it.kind == item.kind).map(|it| &*it.name.text);
        let others =
            others.filter(|other| stem(other) != stem(name) && other.len() + name.len() > 3);
        let help = match twin {
            Some(twin) => format!("it is declared as `{}{name}`", twin.kind.prefix()),
            None => format!("did you mean `{}`?", diagnostics.closest(name, others)?),
        };
        let message = format!("the quotes declare a new {} `{name}`", item.kind.noun());
        let warning = Diagnostic::warning(Lint::SIMILAR_NAME, item.name.place, message);
        Some(warning.help(help).help("if it is new, declare it under `Events:`"))
    });
    warnings.collect()
}
