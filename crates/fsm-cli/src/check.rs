//! `fsmc check`.

use std::path::{Path, PathBuf};

use fsm_script::{Compilation, Goal};

use crate::output::{Failure, count, report};
use crate::rust;

pub fn run(paths: &[PathBuf], deny_warnings: bool) -> Result<(), Failure> {
    let (mut files, mut errors, mut warnings) = (0, 0, 0);
    for mut compilation in Compilation::from_paths(paths, Goal::Check)? {
        compilation.check_rust(rust::parse);
        report(compilation.report(true));
        files += compilation.files().count();
        errors += compilation.errors();
        warnings += compilation.warnings();
    }
    report(format_args!(
        "checked {}: {}, {}\n",
        count(files, "file"),
        count(errors, "error"),
        count(warnings, "warning")
    ));
    if errors > 0 || (deny_warnings && warnings > 0) { Err(Failure::Reported) } else { Ok(()) }
}

/// Compiles a script for another command, and reports what is wrong with it.
pub fn compile(path: &Path, goal: Goal) -> Result<Compilation, Failure> {
    let mut compilation = Compilation::from_file(path, goal)?;
    compilation.check_rust(rust::parse);
    report(compilation.report(true));
    if compilation.errors() > 0 { Err(Failure::Reported) } else { Ok(compilation) }
}
