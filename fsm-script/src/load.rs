//! Gathering a script and the files that it includes.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::disk::{self, canonical};
use crate::source::{File, Place, Source};
use crate::syntax::{self, Unit};

/// Each costs build.rs a level of macro expansion, of which rustc allows 128.
const MAX_FILES: usize = 100;

/// The parsed units of one protocol, the root first.
pub(crate) struct Loader {
    pub source: Source,
    pub units: Vec<Unit>,
    pub diagnostics: Diagnostics,
    /// The canonical path of each file read.
    paths: Vec<PathBuf>,
    /// Whether build.rs has checked these very tokens.
    pub is_checked: bool,
}

impl Loader {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            units: Vec::new(),
            diagnostics: Diagnostics::default(),
            paths: Vec::new(),
            is_checked: false,
        }
    }

    /// Parses tokens that have just been read, leaving their `Include:` alone.
    pub fn add(&mut self, tokens: Result<Place, Diagnostic>) {
        let unit = match tokens {
            Ok(place) => {
                syntax::parse(&self.source, place, self.units.is_empty(), &mut self.diagnostics)
            }
            Err(error) => {
                self.diagnostics.push(error);
                Unit { damaged: true, ..Unit::default() }
            }
        };
        self.units.push(unit);
    }

    /// Parses a file and all that it includes.
    pub fn add_file(&mut self, file: File) {
        let folder = file.path.parent().map(Path::to_owned).unwrap_or_default();
        self.paths.push(canonical(&file.path));
        let tokens = self.source.read_file(file);
        self.add(tokens);
        self.add_includes(&folder);
    }

    /// Parses what the last unit includes, relative to `folder`. Each file joins once.
    pub fn add_includes(&mut self, folder: &Path) {
        let scopes = self.units.last().into_iter().flat_map(Unit::scopes);
        for name in scopes.flat_map(|scope| scope.includes.clone()).collect::<Vec<_>>() {
            // A path is not a name: the file system may tell composed accents from others.
            let path = folder.join(self.source.string(name.place.start).unwrap_or(name.text));
            if self.paths.contains(&canonical(&path)) {
                continue;
            }
            let file = if self.paths.len() < MAX_FILES {
                disk::read(&path).map_err(|error| error.to_string())
            } else {
                Err(format!("a protocol may have at most {MAX_FILES} files"))
            };
            match file {
                Ok(file) => self.add_file(file),
                Err(message) => self.add(Err(Diagnostic::error(name.place, message))),
            }
        }
    }
}
