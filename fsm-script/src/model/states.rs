//! The tree of a machine's states.

use std::collections::HashMap;

use proc_macro2::Ident;

use super::Target;
use super::items::{needs_type, same_fields};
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
    /// It is under `FinalStates:`.
    pub is_final: bool,
    /// It is final, and no region or `Done` rule keeps that from finishing the machine.
    pub ends_machine: bool,
    /// Whether final states inside it can finish it.
    pub can_finish: bool,
    pub has_done_rule: bool,
    /// Whether it or one of its regions has that, so that it does not finish its parent.
    pub waits: bool,
    pub is_parallel: bool,
    /// What it enters by default, unless that is its first child.
    pub initial: Option<Target<'a>>,
    /// The slot of its region, or 0 outside all. See the runtime's `Regions`.
    pub slot: usize,
    /// How many slots, from that one on, it and the states in it can fill.
    pub width: usize,
    /// Its own option, or an ancestor's.
    pub blocking: bool,
    pub options: Vec<&'a Setting>,
}

#[derive(Default)]
pub(crate) struct States<'a> {
    pub(super) list: Vec<State<'a>>,
    by_name: HashMap<&'a str, StateId>,
    /// How many a machine needs.
    pub slots: usize,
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
        states.lay_out_regions(diagnostics);
        states.resolve_initials(diagnostics);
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
            ends_machine: false,
            can_finish: false,
            has_done_rule: false,
            waits: false,
            is_parallel: false,
            initial: None,
            slot: 0,
            width: 1,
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

    pub fn iter(&self) -> impl Iterator<Item = (StateId, &State<'a>)> + Clone {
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

    /// The states directly inside a state, or at the top.
    pub fn children(&self, parent: Option<StateId>) -> impl Iterator<Item = StateId> + '_ {
        let inside = self.inside(parent);
        let is_inside = move |id: &StateId| *id < inside.end;
        let first = Some(inside.start).filter(is_inside);
        std::iter::successors(first, move |&id| Some(self[id].end).filter(is_inside))
    }

    /// The states inside a state, or all.
    pub fn inside(&self, outer: Option<StateId>) -> std::ops::Range<StateId> {
        outer.map_or(0..self.len(), |id| id + 1..self[id].end)
    }

    /// The leaves in a state, or in the whole machine.
    pub fn leaves(&self, within: Option<StateId>) -> impl Iterator<Item = StateId> + '_ {
        within.map_or(0..self.len(), |id| id..self[id].end).filter(|&id| self.is_leaf(id))
    }

    /// A state and its ancestors, innermost first.
    pub fn path(&self, id: StateId) -> impl Iterator<Item = StateId> + Clone + '_ {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The first leaf that entering it leads to, history aside.
    pub fn initial_leaf(&self, id: StateId) -> StateId {
        let tips = super::Entering::first_time(&self.by_default(id));
        tips.into_iter().find(|&tip| self.is_leaf(tip)).unwrap_or(id)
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
