//! Compiling `.script` files from a build script.
//!
//! ```no_run
//! // In build.rs:
//! fsm_script::build::compile(["scripts"]);
//! ```
//!
//! The crate then brings in `scripts/turnstile.script` with
//! `fsm_runtime::include_script!("turnstile")`.
//!
//! Mistakes in a script are reported here, with its real path. Its text then goes into a file of
//! the same name under `OUT_DIR`, line for line, for rustc to read: so rustc's own errors about the
//! Rust in it show the right name and line too.
//!
//! This prints `rerun-if-changed` for every file and folder that it reads, which turns off Cargo's
//! default of running the build script again after any change in the package. Of a folder that
//! holds `target/` or a hidden folder, only the scripts and the other folders are watched.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::disk::{ReadError, folders_to_watch};
use crate::source::Source;
use crate::{Compilation, Goal};

/// Compiles these files, and the `.script` files in and below these folders.
///
/// A file that another includes is compiled as a part of that one. On an error, this reports it
/// and ends the build script.
pub fn compile(paths: impl IntoIterator<Item = impl AsRef<Path>>) {
    Config::new().compile(paths);
}

/// Options for [`compile`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    runtime: String,
    deny_warnings: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}

impl Config {
    /// The defaults.
    pub fn new() -> Self {
        Self { runtime: "::fsm_runtime".to_owned(), deny_warnings: false }
    }

    /// The path of the runtime crate, if Cargo.toml renames it.
    pub fn runtime(self, path: impl Into<String>) -> Self {
        Self { runtime: path.into(), ..self }
    }

    /// Whether a warning about a script fails the build.
    pub fn deny_warnings(self, deny_warnings: bool) -> Self {
        Self { deny_warnings, ..self }
    }

    /// As [`compile`], with these options.
    pub fn compile(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        if let Err(report) = self.run(&paths) {
            eprintln!("{}", report.trim_end());
            std::process::exit(1);
        }
    }

    fn run(&self, paths: &[PathBuf]) -> Result<(), String> {
        let out_dir = std::env::var_os("OUT_DIR")
            .ok_or("error: `OUT_DIR` is not set; call this from build.rs")?;
        let compilations = Compilation::from_paths(paths, Goal::Check)
            .map_err(|error| format!("error: {error}"))?;
        let report: String =
            compilations.iter().map(|compilation| compilation.report(false)).collect();
        if compilations
            .iter()
            .any(|it| it.errors() > 0 || (self.deny_warnings && it.warnings() > 0))
        {
            return Err(report);
        }
        for line in report.trim_end().lines() {
            println!("cargo::warning={}", line.strip_prefix("warning: ").unwrap_or(line));
        }
        let mut watched: Vec<PathBuf> =
            compilations.iter().flat_map(Compilation::files).map(Path::to_owned).collect();
        for folder in paths.iter().filter(|path| path.is_dir()) {
            let unreadable = |cause| format!("error: {}", ReadError::new(folder, cause));
            watched.extend(folders_to_watch(folder).map_err(unreadable)?);
        }
        for path in watched {
            println!("cargo::rerun-if-changed={}", path.display());
        }

        let mut outputs = HashMap::new();
        let mut roots = HashMap::new();
        for (number, compilation) in compilations.iter().enumerate() {
            let stem = compilation.path().file_stem().unwrap_or_default().to_string_lossy();
            if let Some(other) = roots.insert(stem.clone(), compilation.path()) {
                let (other, path) = (other.display(), compilation.path().display());
                return Err(format!(
                    "error: `{other}` and `{path}` would both be `include_script!({stem:?})`; \
                     rename one"
                ));
            }
            outputs.extend(self.wrap(number, &stem, &compilation.source));
        }
        let folder = Path::new(&out_dir).join("fsm");
        write_only(&folder, &outputs)
            .map_err(|error| format!("error: cannot write in `{}`: {error}", folder.display()))
    }

    /// Each file's text inside a macro call, by its path below the output folder.
    ///
    /// An included file becomes a `macro_rules!` that appends its tokens and calls the next. That
    /// would take a `$` in them for its own, so each is handed in from outside, as `$d`.
    fn wrap(&self, number: usize, stem: &str, source: &Source) -> Vec<(PathBuf, String)> {
        let name_of = |part: usize| format!("__fsm_script_{number}_{part}");
        let opening = |part: usize, dollar: &str| match source.files.get(part) {
            Some(_) => format!("{}! {{ {dollar}", name_of(part)),
            None => format!("{}::fsm_script! {{", self.runtime),
        };
        let (mut outputs, mut includes) = (Vec::new(), String::new());
        for (part, file) in source.files.iter().enumerate().skip(1) {
            let name = file.path.file_name().unwrap_or_default().to_string_lossy();
            let path = format!("{number}.{part}/{name}");
            includes += &format!("::core::include!({path:?}); ");
            let (this, next) = (name_of(part), opening(part + 1, "$d"));
            let call = format!("{next} $($t)* @ {{ {}\n}} }}", source.replaced(part, "$", "$d "));
            let rule = format!("($d:tt $($t:tt)*) => {{ {call} }}");
            outputs.push((path.into(), format!("macro_rules! {this} {{ {rule} }}\n")));
        }
        outputs.push((
            format!("{stem}.script").into(),
            format!("{includes}{} @ {{ {}\n}} }}\n", opening(1, "$"), source.files[0].text),
        ));
        outputs
    }
}

/// Makes `outputs` the contents of `folder`, so that a deleted script cannot still be included.
fn write_only(folder: &Path, outputs: &HashMap<PathBuf, String>) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_file() && !outputs.contains_key(Path::new(&entry.file_name())) {
            std::fs::remove_file(entry.path())?;
        }
    }
    for (path, text) in outputs {
        let path = folder.join(path);
        if std::fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
            std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
            std::fs::write(path, text)?;
        }
    }
    Ok(())
}
