//! Any text gives code or an error, a report that can be shown, and charts that can be drawn.

#![no_main]

use fsm_script::{Compilation, Goal};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Those would read whatever file the fuzzer names.
    if text.contains("Include") {
        return;
    }
    let mut compilation = Compilation::from_text("fuzz.script", text, Goal::Expand);
    compilation.check_rust(|_, _| Ok(()));
    if compilation.errors() == 0 {
        let charts = compilation.charts();
        assert!(!charts.is_empty());
        charts.iter().for_each(|it| _ = it.chart.diagram(&[]));
    }
    let report = compilation.report(false);
    assert!(compilation.code().is_some() || report.contains("error: "));
});
