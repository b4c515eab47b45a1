//! Finding and reading script files.

use std::fs::DirEntry;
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
    for entry in entries(path)? {
        let path = entry.path();
        let extension = path.extension().unwrap_or_default();
        let is_wanted =
            extensions.iter().any(|it| extension.eq_ignore_ascii_case(it)) && !path.is_dir();
        if !is_skipped(&entry) && (is_wanted || entry.file_type()?.is_dir()) {
            search(&path, extensions, found)?;
        }
    }
    Ok(())
}

/// The largest folders in `path`, or `path` itself, that hold no folder which a search skips.
///
/// Cargo watches a folder with all that is below it, and what is skipped changes with each build.
pub(crate) fn folders_to_watch(path: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut parts, mut is_whole) = (Vec::new(), true);
    for entry in entries(path)? {
        let folder = entry.path();
        if !folder.is_dir() {
            continue;
        }
        // A search follows no link to a folder, but Cargo would.
        let is_searched = !is_skipped(&entry) && entry.file_type()?.is_dir();
        let inner = if is_searched { folders_to_watch(&folder)? } else { Vec::new() };
        is_whole &= inner == [folder];
        parts.extend(inner);
    }
    Ok(if is_whole { vec![path.to_owned()] } else { parts })
}

fn entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries = std::fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(DirEntry::file_name);
    Ok(entries)
}

/// Editors leave hidden lock files, and Cargo's folder holds our own copies. Cargo tags that only
/// if it made the folder itself, but it always locks the folder of a profile.
fn is_skipped(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
        || ["CACHEDIR.TAG", ".cargo-lock"].iter().any(|mark| entry.path().join(mark).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_searching_nor_watching_reaches_what_a_build_writes() {
        let package = tempfile::tempdir().unwrap();
        let path = |name| package.path().join(name);
        for name in [
            "a.script",
            ".git/index",
            "src/deep/b.script",
            "target/CACHEDIR.TAG",
            "target/a.script",
            "tool/src/main.rs",
            "tool/untagged/debug/.cargo-lock",
            "tool/untagged/debug/a.script",
        ] {
            std::fs::create_dir_all(path(name).parent().unwrap()).unwrap();
            std::fs::write(path(name), "").unwrap();
        }
        let found = find_files(package.path(), &["script"]).unwrap();
        assert_eq!(found, ["a.script", "src/deep/b.script"].map(path));
        assert_eq!(folders_to_watch(package.path()).unwrap(), ["src", "tool/src"].map(path));
        assert_eq!(folders_to_watch(&path("src")).unwrap(), [path("src")]);
    }
}
