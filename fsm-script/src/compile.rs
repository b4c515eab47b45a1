//! The pipeline: tokens, syntax tree, model, checks, Rust.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use annotate_snippets::Renderer;
use proc_macro2::{Span, TokenStream};
use quote::quote;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::disk::{self, ReadError, canonical, find_files};
use crate::load::Loader;
use crate::source::{File, Source};
use crate::syntax::Unit;
use crate::{check, expand, model};

/// A script, with the files that it includes, parsed and checked.
pub struct Compilation {
    pub(crate) source: Source,
    pub(crate) units: Vec<Unit>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// `None` if it was not asked for, or if not even the types could be made.
    pub(crate) code: Option<TokenStream>,
}

/// How much work a [`Compilation`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Find errors and warnings.
    Check,
    /// Generate Rust as well.
    Expand,
}

impl Compilation {
    /// Compiles a script file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read. Mistakes in it are in [`report`](Self::report).
    pub fn from_file(path: impl AsRef<Path>, goal: Goal) -> Result<Self, ReadError> {
        Ok(Self::of(disk::read(path.as_ref())?, goal))
    }

    /// Compiles `text` as if it were the file at `path`.
    pub fn from_text(path: impl AsRef<Path>, text: &str, goal: Goal) -> Self {
        Self::of(File::new(path.as_ref(), text), goal)
    }

    /// Compiles these files, and the `.script` files in and below these folders, leaving out any
    /// that another of them includes.
    ///
    /// # Errors
    ///
    /// If one cannot be read, or a folder holds no script.
    pub fn from_paths(paths: &[PathBuf], goal: Goal) -> Result<Vec<Self>, ReadError> {
        let mut files = Vec::new();
        for path in paths {
            let before = files.len();
            files.extend(find_files(path, &["script"])?);
            if files.len() == before {
                return Err(ReadError::new(
                    path,
                    std::io::Error::other("this folder holds no `.script` file"),
                ));
            }
        }
        // For each file, the last compilation that has read it.
        let (mut readers, mut compilations) = (HashMap::new(), Vec::new());
        for file in files {
            let path = canonical(&file);
            if !readers.contains_key(&path) {
                let compilation = Self::from_file(&file, goal)?;
                for read in compilation.files() {
                    readers.insert(canonical(read), compilations.len());
                }
                compilations.push((path, compilation));
            }
        }
        let mut roots = Vec::new();
        for (index, (path, compilation)) in compilations.into_iter().enumerate() {
            if readers.get(&path) == Some(&index) {
                roots.push(compilation);
            }
        }
        Ok(roots)
    }

    fn of(file: File, goal: Goal) -> Self {
        let mut loader = Loader::new(Source::new(Span::call_site()));
        loader.add_file(file);
        Self::finish(loader, (goal == Goal::Expand).then(|| quote!(::fsm_runtime)).as_ref())
    }

    /// Generates code if there is a path for the `runtime`.
    pub(crate) fn finish(loader: Loader, runtime: Option<&TokenStream>) -> Self {
        let Loader { mut source, mut units, mut diagnostics, is_checked, .. } = loader;
        crate::policy::lower(&mut source, &mut units, &mut diagnostics);
        let damaged = units.iter().any(|unit| unit.damaged);
        // With a section unread, every later complaint may be a follow-on.
        let mut discarded = Diagnostics::default();
        let mut protocol =
            model::build(&source, &units, if damaged { &mut discarded } else { &mut diagnostics });
        match &mut protocol {
            Some(protocol) if damaged => {
                protocol.machines.iter_mut().for_each(model::Machine::forget_behaviour)
            }
            Some(protocol) if !is_checked => {
                check::check(&source, protocol, &units, &mut diagnostics)
            }
            _ => {}
        }
        let code = protocol
            .zip(runtime)
            .map(|(protocol, runtime)| expand::expand(&source, &protocol, runtime));
        Self { source, units, diagnostics: diagnostics.into_sorted(), code }
    }

    /// The file that was compiled.
    pub fn path(&self) -> &Path {
        self.files().next().unwrap_or(Path::new(""))
    }

    /// That file, and then those that it includes.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.source.files.iter().map(|file| file.path.as_path())
    }

    /// How many errors it has.
    pub fn errors(&self) -> usize {
        self.diagnostics.iter().filter(|it| it.lint.is_none()).count()
    }

    /// How many warnings it has.
    pub fn warnings(&self) -> usize {
        self.diagnostics.len() - self.errors()
    }

    /// Its errors and warnings, each with path, line, column and a snippet; empty if it has none.
    pub fn report(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        self.diagnostics.iter().map(|it| it.render(&self.source, &renderer) + "\n\n").collect()
    }

    /// The generated code, if the goal was [`Goal::Expand`] and there are no errors.
    pub fn code(&self) -> Option<&TokenStream> {
        self.code.as_ref().filter(|_| self.errors() == 0)
    }
}
