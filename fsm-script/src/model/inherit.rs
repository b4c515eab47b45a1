//! Who inherits from whom, and whose definition wins.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::syntax::tree::{Name, Scope};

const MAX_DEPTH: usize = 256;

/// The scripts of a protocol, with the parents of each.
pub(super) struct Family<'a> {
    pub scripts: Vec<(&'a Name, &'a Scope)>,
    parents: Vec<Vec<usize>>,
}

/// A script and its ancestors, each once, every heir before its parents.
pub(super) struct Lineage<'a, 'b> {
    family: &'b Family<'a>,
    pub members: Vec<usize>,
    pub scopes: Vec<&'a Scope>,
}

impl<'a> Family<'a> {
    pub fn new(scripts: Vec<(&'a Name, &'a Scope)>, diagnostics: &mut Diagnostics) -> Self {
        let by_name: HashMap<&str, usize> =
            scripts.iter().enumerate().map(|(index, (name, _))| (&*name.text, index)).collect();
        let mut written: Vec<Vec<(usize, &Name)>> = Vec::new();
        for (_, scope) in &scripts {
            let mut parents = Vec::new();
            for name in &scope.parents {
                match by_name.get(&*name.text) {
                    Some(&parent) => parents.push((parent, name)),
                    None if name.text == "FSM" => {}
                    None => {
                        let near = diagnostics.closest(
                            &name.text,
                            scripts.iter().map(|(it, _)| &*it.text).chain(["FSM"]),
                        );
                        let error = Diagnostic::error(
                            name.place,
                            format!("this protocol has no script `{}`", name.text),
                        );
                        diagnostics
                            .push(error.suggest_or(near, "bring in its file with `Include:`"));
                    }
                }
            }
            written.push(parents);
        }
        let mut family = Self { parents: vec![Vec::new(); scripts.len()], scripts };
        let mut depths = vec![None; written.len()];
        for script in 0..written.len() {
            family.link(script, &written, &mut depths, &mut Vec::new(), diagnostics);
        }
        family
    }

    /// Gives `script` those of its parents that make no cycle, and returns its depth.
    fn link(
        &mut self,
        script: usize,
        written: &[Vec<(usize, &Name)>],
        depths: &mut [Option<usize>],
        heirs: &mut Vec<usize>,
        diagnostics: &mut Diagnostics,
    ) -> usize {
        if let Some(depth) = depths[script] {
            return depth;
        }
        heirs.push(script);
        let mut depth = 0;
        for &(parent, name) in &written[script] {
            if heirs.contains(&parent) {
                diagnostics.error(name.place, format!("`{}` would inherit from itself", name.text));
                continue;
            }
            let above = if heirs.len() > MAX_DEPTH {
                MAX_DEPTH
            } else {
                self.link(parent, written, depths, heirs, diagnostics)
            };
            if above >= MAX_DEPTH {
                diagnostics.error(
                    name.place,
                    format!("inheritance may be at most {MAX_DEPTH} scripts deep"),
                );
                continue;
            }
            depth = depth.max(above + 1);
            self.parents[script].push(parent);
        }
        heirs.pop();
        *depths[script].insert(depth)
    }

    pub fn is_parent(&self, script: usize) -> bool {
        self.parents.iter().any(|parents| parents.contains(&script))
    }

    pub fn lineage(&self, script: usize) -> Lineage<'a, '_> {
        let mut members = Vec::new();
        self.visit(script, &mut HashSet::new(), &mut members);
        members.reverse();
        Lineage {
            family: self,
            scopes: members.iter().map(|&member| self.scripts[member].1).collect(),
            members,
        }
    }

    fn visit(&self, script: usize, seen: &mut HashSet<usize>, parents_first: &mut Vec<usize>) {
        if seen.insert(script) {
            self.parents[script]
                .iter()
                .rev()
                .for_each(|&parent| self.visit(parent, seen, parents_first));
            parents_first.push(script);
        }
    }
}

impl Lineage<'_, '_> {
    /// For each name, the definition of the nearest script. `definitions` gives those of one
    /// generation. Two from scripts of which neither inherits from the other are an error.
    pub fn nearest<'n, T, I: IntoIterator<Item = (String, &'n Name, T)>>(
        &self,
        what: &str,
        definitions: impl Fn(usize) -> I,
        diagnostics: &mut Diagnostics,
    ) -> Vec<T> {
        let mut winners: HashMap<String, (usize, &Name)> = HashMap::new();
        let mut ancestors: HashMap<usize, Vec<usize>> = HashMap::new();
        let mut kept = Vec::new();
        for (generation, &member) in self.members.iter().enumerate() {
            for (key, name, definition) in definitions(generation) {
                let (owner, first) = *winners.entry(key).or_insert((member, name));
                if owner == member {
                    kept.push(definition);
                } else if !ancestors
                    .entry(owner)
                    .or_insert_with(|| self.family.lineage(owner).members)
                    .contains(&member)
                {
                    let script = |member: usize| &self.family.scripts[member].0.text;
                    let (heir, one, other) =
                        (script(self.members[0]), script(owner), script(member));
                    let message = format!(
                        "`{heir}` inherits {what} `{}` from both `{one}` and `{other}`",
                        name.text
                    );
                    let error = Diagnostic::error(name.place, message)
                        .note(first.place, "the other is here");
                    diagnostics.push(error.help(format!("give `{heir}` its own")));
                }
            }
        }
        kept
    }
}
