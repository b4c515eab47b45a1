//! Any text gives code or an error, and a report that can be shown.

#![no_main]

use fsm_script::{Compilation, Goal};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Those would read whatever file the fuzzer names.
    if text.contains("Include") {
        return;
    }
    let compilation = Compilation::from_text("fuzz.script", text, Goal::Expand);
    let report = compilation.report(false);
    assert!(compilation.code().is_some() || report.contains("error: "));
});
