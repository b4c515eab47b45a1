//! `fsmc check`.

use std::path::PathBuf;

use fsm_script::{Compilation, Goal, find_files};

use crate::output::{Failure, count, report};
use crate::{behaviour, rust};

/// How much has been read, and found.
#[derive(Default)]
pub struct Tally {
    pub files: usize,
    pub errors: usize,
    pub warnings: usize,
}

pub fn run(paths: &[PathBuf], deny_warnings: bool) -> Result<(), Failure> {
    let mut files = Vec::new();
    for path in paths {
        let mut found = find_files(path, &["script", "json"])?;
        // A folder may hold JSON of any kind.
        found.retain(|file| file == path || !behaviour::is_json(file) || behaviour::is_one(file));
        if found.is_empty() {
            let message = format!("`{}` holds no script and no behaviour", path.display());
            return Err(Failure::Message(message));
        }
        files.append(&mut found);
    }
    let (behaviours, scripts): (Vec<_>, _) =
        files.into_iter().partition(|it| behaviour::is_json(it));

    let mut tally = Tally::default();
    for mut compilation in Compilation::from_paths(&scripts, Goal::Check)? {
        compilation.check_rust(rust::parse);
        report(compilation.report(true));
        tally.files += compilation.files().count();
        tally.errors += compilation.errors();
        tally.warnings += compilation.warnings();
    }
    for path in behaviours {
        behaviour::load(&path, &mut tally);
    }
    let Tally { files, errors, warnings } = tally;
    report(format_args!(
        "checked {}: {}, {}\n",
        count(files, "file"),
        count(errors, "error"),
        count(warnings, "warning")
    ));
    if errors > 0 || (deny_warnings && warnings > 0) { Err(Failure::Reported) } else { Ok(()) }
}
