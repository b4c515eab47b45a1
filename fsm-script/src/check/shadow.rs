//! Rules that never get their turn, because another always goes first.

use super::{View, overruled};
use crate::diagnostic::{Diagnostic, Lint};
use crate::model::InputUse;

pub(super) fn check(view: &View<'_>) -> Vec<Diagnostic> {
    let machine = view.machine;
    let mut warnings = Vec::new();
    for (index, branch) in machine.branches.iter().enumerate() {
        let leaves =
            machine.states.leaves(branch.source).filter(|&leaf| machine.applies(branch, leaf));
        let mut winners = leaves.map(|leaf| view.winner(index, leaf));
        let first = winners.next().flatten().filter(|_| winners.all(|winner| winner.is_some()));
        let overruled = first.is_none().then(|| overruled::by_region(view, index)).flatten();
        let Some(winner) = first.or(overruled.map(|it| it.winner)) else { continue };
        // A join that lacks its other inputs leaves the turn to later joins.
        let both_join = branch.is_join() && machine.branches[winner].is_join();
        let (rule, winner) = (&branch.rule, &machine.branches[winner].rule);
        // An heir overrides a rule on purpose.
        if winner.generation < rule.generation {
            continue;
        }
        let text =
            |rule: &crate::model::Rule<'_>| view.source.excerpt(rule.syntax.place, usize::MAX);
        let within = match branch.source {
            Some(source) if rule.syntax.sources.len() > 1 => {
                format!(" in `{}`", machine.states[source].name.text)
            }
            _ => String::new(),
        };
        let (message, label) = if text(rule) == text(winner) && !std::rc::Rc::ptr_eq(rule, winner) {
            ("this rule is a duplicate".to_owned(), "it repeats this one")
        } else if both_join || std::rc::Rc::ptr_eq(rule, winner) {
            continue;
        } else {
            let trigger = match branch.inputs() {
                [InputUse { item: Some(item), .. }] => {
                    format!(" for `{}`", view.items[*item].name.text)
                }
                _ => String::new(),
            };
            (format!("this rule can never fire{trigger}{within}"), "this one always goes first")
        };
        let warning = Diagnostic::warning(Lint::SHADOWED_RULE, rule.syntax.place, message)
            .note(winner.syntax.place, label);
        warnings.push(match overruled {
            Some(it) => warning.help(format!(
                "in every state, the region `{}` has a rule that wins over it; `[urgent]` puts a rule first",
                machine.states[it.region].name.text
            )),
            None => warning,
        });
    }
    warnings
}
