//! What a script says for the games: the options of its states, and its policy.

use fsm_chart::Payoff;

use super::states::State;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::syntax::tree::{Scope, Setting};

impl State<'_> {
    /// An heir's setting goes before its parent's.
    fn option(&self, name: &str) -> Option<&Setting> {
        self.options.iter().copied().rfind(|option| option.name.text == name)
    }

    pub fn is_environment(&self) -> bool {
        self.option("environment").is_some()
    }

    pub fn priority(&self) -> Option<u32> {
        priority(&self.option("priority")?.value.as_ref()?.text).ok()
    }

    pub fn payoff(&self) -> Option<Payoff> {
        payoff(&self.option("payoff")?.value.as_ref()?.text).ok()
    }
}

fn priority(text: &str) -> Result<u32, String> {
    let parsed = text.replace('_', "").parse();
    parsed.map_err(|_| format!("a priority is a whole number from 0 to {}", u32::MAX))
}

fn payoff(text: &str) -> Result<Payoff, String> {
    text.parse().map_err(|error| format!("the payoff {error}"))
}

/// Checks the options in one pair of brackets.
pub(super) fn check_values(options: &[Setting], diagnostics: &mut Diagnostics) {
    let mut seen = std::collections::HashMap::new();
    for Setting { name, value } in options {
        let Some(value) = value else { continue };
        let mistake = match name.text.as_str() {
            "priority" => priority(&value.text).err(),
            "payoff" => payoff(&value.text).err(),
            _ => continue,
        };
        if let Some(first) = seen.insert(&name.text, name.place) {
            let error = Diagnostic::error(name.place, format!("`{}` is given twice", name.text));
            diagnostics.push(error.note(first, "first here"));
        } else if let Some(message) = mistake {
            diagnostics.error(value.place, message);
        }
    }
}

/// The states of the one policy in a lineage.
pub(super) fn policy<'a>(
    lineage: &[&'a Scope],
    diagnostics: &mut Diagnostics,
) -> &'a [fsm_chart::State] {
    let mut policies = lineage.iter().filter_map(|scope| Some((scope.policy.as_ref()?, scope)));
    let Some((first, scope)) = policies.next() else { return &[] };
    if let Some((second, _)) = policies.next() {
        let error = Diagnostic::error(first.place, "a script can have or inherit only one policy");
        diagnostics.push(error.note(second.place, "the other is here"));
    }
    &scope.policy_states
}
