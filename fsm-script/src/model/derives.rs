//! Which of a protocol's derives its scripts get.

use crate::source::{Place, Source};
use crate::syntax::tree::Scope;

/// What the explorer needs, and what snapshots do. Neither is of use on the items alone.
const SETS: [&[&str]; 2] = [&["Clone", "PartialEq", "Eq", "Hash"], &["Serialize", "Deserialize"]];

/// The traits that these scopes name, but for those written as `!Trait`.
pub(super) fn wanted(source: &Source, scopes: &[&Scope]) -> Vec<Place> {
    let written = scopes.iter().flat_map(|scope| &scope.derives).copied();
    written.filter(|path| source.word(path.start) != "!").collect()
}

/// A script's own, and each whole set of the protocol's about which the script says nothing.
pub(super) fn of_script(source: &Source, lineage: &[&Scope], preambles: &[&Scope]) -> Vec<Place> {
    let name = |path: &Place| source.word(path.end - 1);
    let (mut derives, offered) = (wanted(source, lineage), wanted(source, preambles));
    for set in SETS {
        let is_whole = set.iter().all(|member| offered.iter().any(|it| name(it) == *member));
        let mut own = lineage.iter().flat_map(|scope| &scope.derives);
        if is_whole && !own.any(|it| set.contains(&name(it))) {
            derives.extend(offered.iter().filter(|it| set.contains(&name(it))));
        }
    }
    derives
}
