//! Errors and warnings: gathering them, and showing them through rustc or as text.

use std::collections::HashSet;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::source::{MAX_NESTING, Place, Source};

/// Past this many, more diagnostics would only bury the first.
pub(crate) const MAX_SHOWN: usize = 100;

/// A kind of warning, by its name under `Allow:`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lint(pub &'static str);

impl Lint {
    pub const UNREACHABLE_STATE: Self = Self("unreachable_state");
    pub const SHADOWED_RULE: Self = Self("shadowed_rule");
    pub const DEAD_END: Self = Self("dead_end");
    pub const UNUSED_INPUT: Self = Self("unused_input");
    pub const CANNOT_FINISH: Self = Self("cannot_finish");
    pub const NO_PROGRESS: Self = Self("no_progress");
    pub const PARTLY_CHECKED: Self = Self("partly_checked");
    pub const UNRECEIVED_MESSAGE: Self = Self("unreceived_message");
    pub const NEVER_CALLED: Self = Self("never_called");
    pub const SIMILAR_NAME: Self = Self("similar_name");
    pub const IGNORED_ATTRIBUTE: Self = Self("ignored_attribute");
    pub const MISSING_KEY: Self = Self("missing_key");

    pub const ALL: &[Self] = &[
        Self::UNREACHABLE_STATE,
        Self::SHADOWED_RULE,
        Self::DEAD_END,
        Self::UNUSED_INPUT,
        Self::CANNOT_FINISH,
        Self::NO_PROGRESS,
        Self::PARTLY_CHECKED,
        Self::UNRECEIVED_MESSAGE,
        Self::NEVER_CALLED,
        Self::SIMILAR_NAME,
        Self::IGNORED_ATTRIBUTE,
        Self::MISSING_KEY,
    ];
}

#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    /// `None` for an error.
    pub lint: Option<Lint>,
    pub place: Place,
    pub message: String,
    help: Vec<String>,
    notes: Vec<(Place, String)>,
}

impl Diagnostic {
    pub fn error(place: Place, message: impl Into<String>) -> Self {
        Self { lint: None, place, message: message.into(), help: Vec::new(), notes: Vec::new() }
    }

    pub fn warning(lint: Lint, place: Place, message: impl Into<String>) -> Self {
        Self { lint: Some(lint), ..Self::error(place, message) }
    }

    pub fn too_deep(place: Place) -> Self {
        Self::error(place, format!("brackets nest more than {MAX_NESTING} deep here"))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    pub fn suggest(self, suggestion: Option<&str>) -> Self {
        match suggestion {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// The suggestion if there is one, and otherwise `help`.
    pub fn suggest_or(self, suggestion: Option<&str>, help: impl Into<String>) -> Self {
        if suggestion.is_some() { self.suggest(suggestion) } else { self.help(help) }
    }

    /// Points at a second place as well.
    pub fn note(mut self, place: Place, label: impl Into<String>) -> Self {
        self.notes.push((place, label.into()));
        self
    }

    fn footers(&self) -> impl Iterator<Item = String> {
        let silence = self.lint.map(|lint| format!("`Allow: {}` silences this", lint.0));
        self.help.iter().cloned().chain(silence)
    }

    /// With the path, line, column and a snippet.
    pub fn render(&self, source: &Source, renderer: &Renderer) -> String {
        let level = if self.lint.is_some() { Level::WARNING } else { Level::ERROR };
        let mut group = Group::with_title(level.primary_title(&self.message));
        let primary = std::iter::once((self.place, None));
        let places = primary.chain(self.notes.iter().map(|(place, label)| (*place, Some(label))));
        let mut snippets: Vec<(&std::path::Path, Snippet<'_, _>)> = Vec::new();
        for (place, label) in places {
            let Some((file, bytes)) = source.in_file(place) else { continue };
            let annotation = match label {
                Some(label) => AnnotationKind::Context.span(bytes).label(label),
                None => AnnotationKind::Primary.span(bytes),
            };
            let known = snippets.iter().position(|(path, _)| *path == file.path);
            let snippet = match known {
                Some(index) => snippets.remove(index).1,
                None => Snippet::source(&file.text).path(file.path.to_string_lossy()),
            };
            let index = known.unwrap_or(snippets.len());
            snippets.insert(index, (&file.path, snippet.annotation(annotation)));
        }
        group = group.elements(snippets.into_iter().map(|(_, snippet)| snippet));
        group = group.elements(self.footers().map(|help| Level::HELP.message(help)));
        renderer.render(&[group])
    }

    /// Code that makes rustc show it.
    pub fn to_tokens(&self, source: &Source) -> TokenStream {
        let text = if source.in_file(self.place).is_some() {
            let rendered = self.render(source, &Renderer::plain());
            rendered.split_once(": ").map(|(_level, rest)| rest.to_owned()).unwrap_or(rendered)
        } else {
            let notes = self.notes.iter();
            let notes = notes
                .map(|(place, label)| format!("\nnote: {label}: `{}`", source.excerpt(*place, 80)));
            let footers = self.footers().map(|help| format!("\nhelp: {help}"));
            std::iter::once(self.message.clone()).chain(notes).chain(footers).collect()
        };
        let first = source.span(self.place.start);
        let Some(Lint(name)) = self.lint else {
            // rustc underlines from the first token of the call to its last.
            let last = source.span(self.place.end.saturating_sub(1).max(self.place.start));
            let message = quote_spanned!(last=> { #text });
            return quote_spanned!(first=> ::core::compile_error! #message);
        };
        // Stable Rust lets a macro warn only by using something deprecated.
        let (declared, used) = (Ident::new(name, Span::call_site()), Ident::new(name, first));
        quote! {
            const _: () = {
                #[deprecated(note = #text)]
                const #declared: () = ();
                #used
            };
        }
    }
}

/// Everything wrong with a script, each thing once.
#[derive(Default)]
pub(crate) struct Diagnostics {
    list: Vec<Diagnostic>,
    seen: HashSet<(Place, String)>,
    /// Counts repeats too, so that a stage can tell whether it has just added one.
    pub errors: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.lint.is_none());
        let is_first_error = diagnostic.lint.is_none() && self.errors == 1;
        // An inherited mistake is met once for each heir.
        if (!self.is_full() || is_first_error)
            && self.seen.insert((diagnostic.place, diagnostic.message.clone()))
        {
            self.list.push(diagnostic);
        }
    }

    pub fn error(&mut self, place: Place, message: impl Into<String>) {
        self.push(Diagnostic::error(place, message));
    }

    fn is_full(&self) -> bool {
        self.list.len() >= MAX_SHOWN
    }

    /// The candidate that `wrong` is most likely a slip for.
    pub fn closest<'a>(
        &self,
        wrong: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Option<&'a str> {
        let fold = |name: &str| name.to_lowercase().replace(['_', '-'], "");
        let wrong = fold(wrong);
        if self.is_full() || wrong.len() > 100 {
            return None;
        }
        let tolerance = (wrong.chars().count() / 3).max(1);
        let near = candidates.into_iter().filter(|name| name.len() <= 200);
        let scored = near.map(|name| (strsim::osa_distance(&wrong, &fold(name)), name));
        let best = scored
            .filter(|(distance, _)| *distance <= tolerance)
            .min_by_key(|(distance, _)| *distance);
        best.map(|(_, name)| name)
    }

    /// Reports `error` about the name `wrong`, with the closest of the `known` or else all of them.
    pub fn not_among(&mut self, error: Diagnostic, wrong: &str, plural: &str, known: &[&str]) {
        let closest = self.closest(wrong, known.iter().copied());
        self.push(error.suggest_or(closest, format!("the {plural} are `{}`", known.join("`, `"))));
    }

    /// In the order of the source.
    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        self.list.sort_by_key(|diagnostic| diagnostic.place.start);
        self.list
    }
}
