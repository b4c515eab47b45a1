//! Any bytes give a script or an error. A script can be exported, and that is a document again.

#![no_main]

use fsm_script::{Compilation, Goal};
use fsm_scxml::Severity;

libfuzzer_sys::fuzz_target!(|document: &[u8]| {
    let import = fsm_scxml::import(document, "fuzz");
    let errors = import.notes.iter().filter(|note| note.severity == Severity::Error);
    // These are the compiler's words for a script that it cannot read, which is the importer's fault.
    assert!(errors.clone().all(|note| !note.message.starts_with("expected")), "{:?}", import.notes);
    assert_eq!(import.script.is_none(), errors.count() > 0);
    let Some(script) = import.script else { return };

    let compilation = Compilation::from_text("fuzz.script", &script, Goal::Expand);
    assert!(compilation.code().is_some(), "{}", compilation.report(false));
    let export = fsm_scxml::export(&compilation.outlines()[0]);
    let again = fsm_scxml::import(export.document.as_bytes(), "fuzz");
    assert!(again.notes.iter().all(|note| !note.message.contains("not XML")), "{:?}", again.notes);
});
