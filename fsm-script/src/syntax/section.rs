//! The kinds of section.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::Place;

macro_rules! sections {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Section { $($name),* }

        const ALL: &[(&str, Section)] = &[$((stringify!($name), Section::$name)),*];
    };
}

sections! {
    Script Protocol Include InheritsFrom States StartState FinalStates Variables Parameters
    SharedVariables InitiateBy Events Key Rules Policy Functions Derive Visibility Error Capacity
    Allow Removed
}

impl Section {
    /// The section that `word` is the keyword of.
    pub fn named(word: &str) -> Option<Self> {
        let word = if word == "InitiatedBy" { "InitiateBy" } else { word };
        ALL.iter().find(|(name, _)| *name == word).map(|(_, section)| *section)
    }

    /// The section whose keyword `word` is most likely a slip for.
    pub fn closest(word: &str, diagnostics: &Diagnostics) -> Option<Self> {
        Self::named(diagnostics.closest(word, ALL.iter().map(|(name, _)| *name))?)
    }

    /// The error for a `word` that is written like a heading, but is none.
    pub fn unknown(word: &str, place: Place, closest: Option<Self>) -> Diagnostic {
        Diagnostic::error(place, format!("there is no section `{word}:`"))
            .suggest(closest.map(|section| section.to_string()).as_deref())
    }

    /// Whether a second one would contradict the first, and not add to it.
    pub fn is_single(self) -> bool {
        use Section::*;
        matches!(self, StartState | Key | Policy | Visibility | Error | Capacity)
    }

    /// Whether a `Policy:` stands in its place.
    pub fn is_replaced_by_policy(self) -> bool {
        matches!(self, Self::States | Self::StartState | Self::FinalStates | Self::Rules)
    }

    /// Whether it means nothing outside a script.
    pub fn needs_script(self) -> bool {
        use Section::*;
        self.is_replaced_by_policy()
            || matches!(
                self,
                InheritsFrom | Variables | Parameters | InitiateBy | Policy | Functions
            )
    }
}

impl std::fmt::Display for Section {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}:")
    }
}

#[cfg(test)]
mod tests {
    use pest::Parser as _;

    use super::super::{Grammar, Rule};
    use super::{ALL, Section};

    #[test]
    fn the_grammar_has_the_same_sections() {
        for (name, _) in ALL {
            for part in [Rule::heading, Rule::section] {
                assert!(Grammar::parse(part, &format!("{name} : ")).is_ok(), "{part:?}: {name}");
            }
        }
        let (_, rest) = include_str!("script.pest").split_once("\nheading = ").unwrap();
        let literals = rest[..rest.find('}').unwrap()].split('"').skip(1).step_by(2);
        for keyword in literals.filter(|it| it.starts_with(char::is_uppercase)) {
            assert!(Section::named(keyword).is_some(), "{keyword}");
        }
    }
}
