//! Finding and reading script files.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::source::File;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A script file that cannot be read.
#[derive(Debug)]
pub struct ReadError {
    path: PathBuf,
    cause: io::Error,
}

impl ReadError {
    pub(crate) fn new(path: &Path, cause: io::Error) -> Self {
        Self { path: path.to_owned(), cause }
    }
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cannot read `{}`: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for ReadError {}

pub(crate) fn read(path: &Path) -> Result<File, ReadError> {
    let mut bytes = Vec::new();
    let refuse = |reason| ReadError::new(path, io::Error::other(reason));
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| ReadError::new(path, cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(refuse("a script may be at most 16 MiB long"));
    }
    let text =
        str::from_utf8(&bytes).map_err(|_| refuse("it is not UTF-8 text; save it as UTF-8"))?;
    Ok(File::new(path, text))
}

pub(crate) fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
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

fn search(path: &Path, extensions: &[&str], found: &mut Vec<PathBuf>) -> io::Result<()> {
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
