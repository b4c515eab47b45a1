//! The pipeline: tokens, syntax tree, model, checks, Rust.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use annotate_snippets::Renderer;
use proc_macro2::{Span, TokenStream};
use quote::quote;

use crate::diagnostic::Diagnostic;
use crate::load::{Loader, canonical};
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

/// A script file that cannot be read.
#[derive(Debug)]
pub struct ReadError {
    path: PathBuf,
    cause: std::io::Error,
}

impl ReadError {
    pub(crate) fn new(path: &Path, cause: std::io::Error) -> Self {
        Self { path: path.to_owned(), cause }
    }
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cannot read `{}`: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for ReadError {}

impl Compilation {
    /// Compiles a script file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read. Mistakes in it are in [`report`](Self::report).
    pub fn from_file(path: impl AsRef<Path>, goal: Goal) -> Result<Self, ReadError> {
        let path = path.as_ref();
        Ok(Self::of(File::read(path).map_err(|cause| ReadError::new(path, cause))?, goal))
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
        let Loader { mut source, mut units, mut diagnostics, .. } = loader;
        crate::policy::lower(&mut source, &mut units, &mut diagnostics);
        let damaged = units.iter().any(|unit| unit.damaged);
        // With a section unread, every later complaint may be a follow-on.
        let mut discarded = crate::diagnostic::Diagnostics::default();
        let mut protocol =
            model::build(&source, &units, if damaged { &mut discarded } else { &mut diagnostics });
        match &mut protocol {
            Some(protocol) if damaged => {
                protocol.machines.iter_mut().for_each(model::Machine::forget_behaviour)
            }
            Some(protocol) => check::check(&source, protocol, &mut diagnostics),
            None => {}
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

/// `path` if it is a file, or else the files in and below it with one of these extensions.
///
/// # Errors
///
/// If a folder cannot be read.
pub fn find_files(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, ReadError> {
    let mut found = Vec::new();
    search(path, extensions, &mut found).map_err(|cause| ReadError::new(path, cause))?;
    Ok(found)
}

fn search(path: &Path, extensions: &[&str], found: &mut Vec<PathBuf>) -> std::io::Result<()> {
    if !path.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    let mut entries = std::fs::read_dir(path)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        // Editors leave hidden lock files, and Cargo's folder holds our own copies.
        let is_skipped = entry.file_name().as_encoded_bytes().starts_with(b".")
            || path.join("CACHEDIR.TAG").exists();
        let extension = path.extension().unwrap_or_default();
        let is_wanted =
            extensions.iter().any(|it| extension.eq_ignore_ascii_case(it)) && !path.is_dir();
        if !is_skipped && (is_wanted || entry.file_type()?.is_dir()) {
            search(&path, extensions, found)?;
        }
    }
    Ok(())
}
