//! `fsmc import`, and `fsmc diagram --format scxml`.

use std::io::Read;
use std::path::Path;

use fsm_scxml::{MAX_BYTES, Note, Severity};

use crate::input::Input;
use crate::output::{Failure, print, report};

pub fn import(path: &Path) -> Result<(), Failure> {
    let mut document = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut document))
        .map_err(|error| Failure::Message(format!("cannot read `{}`: {error}", path.display())))?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let import = fsm_scxml::import(&document, &name);
    for Note { severity, message, line, column, .. } in import.notes {
        let level = if severity == Severity::Error { "error" } else { "warning" };
        report(format_args!("{level}: {message}\n --> {}:{line}:{column}\n\n", path.display()));
    }
    print(import.script.ok_or(Failure::Reported)?.as_bytes())
}

pub fn export(input: &Input) -> Result<Vec<u8>, Failure> {
    let export = fsm_scxml::export(&input.outline()?);
    for warning in export.warnings {
        report(format_args!("warning: {warning}\n"));
    }
    Ok(export.document.into_bytes())
}
