//! Loading a file and those that it includes, within the limits.

use std::fs::{self, File};
use std::io::{self, Read};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::json::Json;
use crate::definition::{Definition, at_most, names_file};
use crate::error::{Diagnostic, Error, ErrorKind, Report};
use crate::limits::{MAX_BYTES, MAX_INCLUDE_DEPTH, MAX_INCLUDES};
use crate::origin::{Origin, Source};
use crate::parts::{ALL, Ready, Transition};

impl Definition {
    /// Reads a file in the current or the legacy format.
    ///
    /// An include is looked for beside the file that names it, then in the working directory.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut loader = Loader::default();
        let result = loader.file(path.as_ref(), ErrorKind::Io, &Origin::NOWHERE);
        loader.finish(result)
    }

    /// Reads JSON text. Includes are looked for in the working directory.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let mut loader = Loader::default();
        let result = loader.text(None, text, &Origin::NOWHERE);
        loader.finish(result)
    }
}

#[derive(Default)]
pub(crate) struct Loader {
    pub(super) report: Report,
    /// The files being read, outermost first: as named, and canonical.
    open: Vec<(PathBuf, PathBuf)>,
    includes: usize,
    bytes: usize,
}

impl Loader {
    fn finish(mut self, result: Result<Definition, Diagnostic>) -> Result<Definition, Error> {
        let mut definition = self.report.check(result).unwrap_or_default();
        definition.warnings.extend(self.report.finish()?);
        Ok(definition)
    }

    /// Adds one transition that a caller gave, which may leave every state, or enter a file.
    pub fn add_one(definition: &mut Definition, transition: Transition) -> Result<(), Error> {
        let mut loader = Self::default();
        let result = loader.add(definition, transition, 0);
        loader.report.check(result);
        definition.warnings.extend(loader.report.finish()?);
        Ok(())
    }

    /// Records the error of one entry, so that the next is still read, unless that is no use.
    pub(super) fn tolerate(&mut self, result: Result<(), Diagnostic>) -> Result<(), Diagnostic> {
        self.report.check(result.clone());
        if self.report.is_hopeless() { result } else { Ok(()) }
    }

    fn spend(&mut self, bytes: usize, origin: &Origin) -> Result<(), Diagnostic> {
        self.bytes = self.bytes.saturating_add(bytes);
        let what = "bytes of JSON, with includes and global teleports written out";
        at_most(MAX_BYTES, what, self.bytes, origin)
    }

    fn file(
        &mut self,
        path: &Path,
        kind: ErrorKind,
        at: &Origin,
    ) -> Result<Definition, Diagnostic> {
        let unreadable =
            |error| Diagnostic::new(kind, format!("cannot read {}: {error}", path.display()), at);
        let canonical = fs::canonicalize(path).map_err(unreadable)?;
        if let Some(first) = self.open.iter().position(|(_, open)| *open == canonical) {
            let chain =
                self.open[first..].iter().map(|(open, _)| format!("{} -> ", open.display()));
            let message =
                format!("circular include: {}{}", String::from_iter(chain), path.display());
            return Err(Diagnostic::new(ErrorKind::Include, message, at));
        }
        let text = read(path).map_err(unreadable)?;
        self.open.push((path.into(), canonical));
        let result = self.text(Some(path), &text, at);
        self.open.pop();
        result
    }

    fn text(
        &mut self,
        file: Option<&Path>,
        text: &str,
        at: &Origin,
    ) -> Result<Definition, Diagnostic> {
        self.spend(text.len(), at)?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).into();
        let source = Arc::new(Source { file: file.map(PathBuf::from), text });
        let top = Json::root(&source)?.object()?;
        let has = |key| top.members.contains_key(key);
        if has("initial_state") && !has("machine") { self.legacy(&top) } else { self.current(&top) }
    }

    /// Adds a transition of `bytes` bytes, which may leave every state, or enter a file.
    pub(super) fn add(
        &mut self,
        definition: &mut Definition,
        mut transition: Transition,
        bytes: usize,
    ) -> Result<(), Diagnostic> {
        transition.take_times(&mut self.report);
        let global = transition.from == ALL;
        let existing = definition.states.len();
        if names_file(&transition.to) {
            if !global {
                definition.mention(&transition.from, &transition.origin)?;
            }
            let file = mem::take(&mut transition.to);
            transition.to = self.include(definition, &file, &transition.origin)?;
            if transition.ready == Ready::Yes {
                transition.ready = Ready::UnlessActionNeedsRequest;
            }
        }
        if !global {
            return definition.add_transition(transition);
        }
        self.spend(bytes.saturating_mul(existing), &transition.origin)?;
        for state in 0..existing {
            if definition.name(state) != transition.to {
                let from = definition.name(state).into();
                definition.add_transition(Transition { from, ..transition.clone() })?;
            }
        }
        Ok(())
    }

    /// Merges a file in, and gives the name that its initial state now has.
    fn include(
        &mut self,
        host: &mut Definition,
        file: &str,
        at: &Origin,
    ) -> Result<String, Diagnostic> {
        self.includes += 1;
        at_most(MAX_INCLUDES, "includes", self.includes, at)?;
        at_most(MAX_INCLUDE_DEPTH, "includes inside each other", self.open.len(), at)?;
        let beside = self.open.last().and_then(|(open, _)| Some(open.parent()?.join(file)));
        let path = beside.filter(|beside| beside.exists() || !Path::new(file).exists());
        let part = self.file(&path.unwrap_or_else(|| file.into()), ErrorKind::Include, at)?;
        if part.states.is_empty() {
            return Err(Diagnostic::new(ErrorKind::Include, format!("{file} has no states"), at));
        }
        let first = host.include_apart(&part)?;
        Ok(host.name(first + part.initial).into())
    }
}

fn read(path: &Path) -> io::Result<String> {
    // Opening a pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {MAX_BYTES} bytes")));
    }
    String::from_utf8(bytes).map_err(|error| io::Error::other(format!("it is not UTF-8: {error}")))
}
