//! The tree of a machine's states.

use std::collections::HashMap;

use proc_macro2::Ident;

use super::Target;
use super::items::{needs_type, same_fields, wrong_count};
use super::names::{Variants, check_fields};
use super::options::check_state_options;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Place, Source};
use crate::syntax::tree::{self, Field, Name, Scope, Setting};

const MAX_STATES: usize = 65_535;

/// A position in pre-order, so that a state's descendants follow it.
pub(crate) type StateId = usize;

pub(crate) struct State<'a> {
    pub name: &'a Name,
    pub variant: Ident,
    pub attributes: Place,
    pub fields: &'a [Field],
    pub parent: Option<StateId>,
    /// How many ancestors it has.
    pub depth: usize,
    /// The first state after it that is not inside it.
    pub end: StateId,
    pub is_final: bool,
    /// Its own option, or an ancestor's.
    pub blocking: bool,
    pub options: Vec<&'a Setting>,
}

#[derive(Default)]
pub(crate) struct States<'a> {
    list: Vec<State<'a>>,
    by_name: HashMap<&'a str, StateId>,
}

impl<'a> std::ops::Index<StateId> for States<'a> {
    type Output = State<'a>;

    fn index(&self, id: StateId) -> &State<'a> {
        &self.list[id]
    }
}

/// A state while the declarations of a lineage are being merged.
struct Draft<'a> {
    declarations: Vec<&'a tree::State>,
    parent: Option<usize>,
    children: Vec<usize>,
    generation: usize,
    depth: usize,
}

struct Merger<'a, 'b> {
    drafts: Vec<Draft<'a>>,
    by_name: HashMap<&'a str, usize>,
    diagnostics: &'b mut Diagnostics,
}

impl<'a> Merger<'a, '_> {
    /// An heir may declare a state again, to add children or options. Written at the top level,
    /// it stays where the parent put it.
    fn add(&mut self, state: &'a tree::State, parent: Option<usize>, generation: usize) {
        let Name { text, place, .. } = &state.name;
        let depth = parent.map_or(0, |parent| self.drafts[parent].depth + 1);
        let index = match self.by_name.get(text.as_str()) {
            None if self.drafts.len() >= MAX_STATES || depth > crate::source::MAX_NESTING => {
                let message = format!(
                    "a script may have at most {MAX_STATES} states, {} deep",
                    crate::source::MAX_NESTING
                );
                return self.diagnostics.error(*place, message);
            }
            None => {
                let index = self.drafts.len();
                self.drafts.push(Draft {
                    declarations: vec![state],
                    parent,
                    children: Vec::new(),
                    generation,
                    depth,
                });
                self.by_name.insert(text, index);
                parent.inspect(|&parent| self.drafts[parent].children.push(index));
                index
            }
            Some(&index) => {
                let draft = &mut self.drafts[index];
                let problem = if draft.generation == generation {
                    Some("is declared twice")
                } else {
                    (parent.is_some() && parent != draft.parent)
                        .then_some("is inherited with another parent")
                };
                if let Some(problem) = problem {
                    let error = Diagnostic::error(*place, format!("the state `{text}` {problem}"));
                    self.diagnostics
                        .push(error.note(draft.declarations[0].name.place, "first here"));
                } else {
                    draft.generation = generation;
                    draft.declarations.push(state);
                }
                index
            }
        };
        state.children.iter().for_each(|child| self.add(child, Some(index), generation));
    }
}

impl<'a> States<'a> {
    /// Merges the states of a lineage, which lists heirs before their parents.
    pub(super) fn collect(
        source: &Source,
        lineage: &[&'a Scope],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut merger = Merger { drafts: Vec::new(), by_name: HashMap::new(), diagnostics };
        for (generation, scope) in lineage.iter().enumerate().rev() {
            scope.states.iter().for_each(|state| merger.add(state, None, generation));
        }
        let drafts = merger.drafts;
        let (mut states, mut variants) = (Self::default(), Variants::default());
        for root in (0..drafts.len()).filter(|&index| drafts[index].parent.is_none()) {
            states.add(source, (&drafts, root), None, &mut variants, diagnostics);
        }
        for name in lineage.iter().flat_map(|scope| &scope.finals) {
            let Some(id) = states.resolve(name, diagnostics) else { continue };
            if states.is_leaf(id) {
                states.list[id].is_final = true;
            } else {
                diagnostics.error(
                    name.place,
                    format!("`{}` has children, so it cannot be final", name.text),
                );
            }
        }
        states
    }

    fn add(
        &mut self,
        source: &Source,
        (drafts, index): (&[Draft<'a>], usize),
        parent: Option<StateId>,
        variants: &mut Variants<'a>,
        diagnostics: &mut Diagnostics,
    ) {
        let Draft { declarations, children, depth, .. } = &drafts[index];
        let (id, name) = (self.list.len(), &declarations[0].name);
        let options: Vec<_> = declarations.iter().flat_map(|state| &state.options).collect();
        declarations.iter().for_each(|it| check_state_options(&it.options, diagnostics));
        let blocking = options.iter().any(|option| option.name.text == "blocking");
        let rust_name = options.iter().copied().rfind(|option| option.name.text == "rust");
        self.by_name.insert(&name.text, id);
        self.list.push(State {
            name,
            variant: variants.add(
                source,
                name,
                rust_name.and_then(|it| it.value.as_ref()),
                diagnostics,
            ),
            attributes: declarations
                .iter()
                .rev()
                .map(|it| it.attributes)
                .fold(Place::default(), |kept, inherited| source.weightier(kept, inherited)),
            fields: data_of(source, declarations, children.is_empty(), diagnostics),
            parent,
            depth: *depth,
            end: id + 1,
            is_final: false,
            blocking: blocking || parent.is_some_and(|parent| self.list[parent].blocking),
            options,
        });
        for &child in children {
            self.add(source, (drafts, child), Some(id), variants, diagnostics);
        }
        self.list[id].end = self.list.len();
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (StateId, &State<'a>)> {
        self.list.iter().enumerate()
    }

    pub fn get(&self, name: &str) -> Option<StateId> {
        self.by_name.get(name).copied()
    }

    pub fn is_leaf(&self, id: StateId) -> bool {
        self[id].end == id + 1
    }

    /// Whether `inner` is `outer` or inside it.
    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        (outer..self[outer].end).contains(&inner)
    }

    /// Whether going from `source` to `target` leaves `source` and enters it again.
    pub fn leads_back(&self, source: StateId, target: Target<'_>, reenters: bool) -> bool {
        let is_around = self.contains(target.state, source)
            && (target.history || self.contains(source, target.leaf));
        is_around || (reenters && self.contains(source, target.state))
    }

    /// The leaves in a state, or in the whole machine.
    pub fn leaves(&self, within: Option<StateId>) -> impl Iterator<Item = StateId> + '_ {
        within.map_or(0..self.len(), |id| id..self[id].end).filter(|&id| self.is_leaf(id))
    }

    /// A state and its ancestors, innermost first.
    pub fn path(&self, id: StateId) -> impl Iterator<Item = StateId> + '_ {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    pub fn initial_leaf(&self, id: StateId) -> StateId {
        self.leaves(Some(id)).next().unwrap_or(id)
    }

    pub fn closest(&self, name: &str, diagnostics: &Diagnostics) -> Option<&'a str> {
        diagnostics.closest(name, self.list.iter().map(|state| &*state.name.text))
    }

    pub(super) fn resolve(&self, name: &Name, diagnostics: &mut Diagnostics) -> Option<StateId> {
        let found = self.get(&name.text);
        if found.is_none() {
            let error = Diagnostic::error(name.place, format!("there is no state `{}`", name.text));
            diagnostics.push(match name.text.as_str() {
                "else" => error.help(crate::syntax::INSTEAD_OF_ELSE),
                text => error.suggest(self.closest(text, diagnostics)),
            });
        }
        found
    }

    pub(super) fn target(
        &self,
        target: &'a tree::Target,
        diagnostics: &mut Diagnostics,
    ) -> Option<Target<'a>> {
        let tree::Target { name, arguments, history, .. } = target;
        let state = self.resolve(name, diagnostics)?;
        let leaf = self.initial_leaf(state);
        let has_data = |&leaf: &StateId| !self[leaf].fields.is_empty();
        let unfilled = if *history {
            self.leaves(Some(state)).find(has_data)
        } else {
            Some(leaf).filter(has_data)
        };
        let error = match unfilled {
            _ if *history && leaf == state => Diagnostic::error(
                name.place,
                format!("`{}` has no children, so it has no history", name.text),
            ),
            Some(leaf) if leaf != state => {
                let message = format!(
                    "this may enter `{}`, with no value for its data",
                    self[leaf].name.text
                );
                Diagnostic::error(target.place, message)
            }
            _ if arguments.len() != self[state].fields.len() => {
                wrong_count(name, self[state].fields, arguments.len())
            }
            _ => return Some(Target { state, leaf, history: *history, arguments }),
        };
        diagnostics.push(error);
        None
    }
}

fn data_of<'a>(
    source: &Source,
    declarations: &[&'a tree::State],
    is_leaf: bool,
    diagnostics: &mut Diagnostics,
) -> &'a [Field] {
    let mut with_data = declarations.iter().filter(|state| !state.fields.is_empty());
    let Some(first) = with_data.next() else { return &[] };
    if let Some(other) = with_data.find(|other| !same_fields(source, &first.fields, &other.fields))
    {
        let error = Diagnostic::error(
            other.name.place,
            format!("`{}` is inherited with other data", other.name.text),
        );
        diagnostics.push(error.note(first.name.place, "first here"));
    }
    if let Some(field) = first.fields.iter().find(|field| field.ty.is_none()) {
        diagnostics.push(needs_type(&field.name));
        return &[];
    }
    if !is_leaf {
        let error =
            Diagnostic::error(first.name.place, "only a state without children can hold data");
        diagnostics.push(error.help("keep what its children share under `Variables:`"));
        return &[];
    }
    check_fields(first.fields.iter().map(|field| &field.name), diagnostics);
    &first.fields
}
