//! Any text gives an error, or a definition that can be drawn and that saves to a fixed point.

#![no_main]

use fsm_runtime::behaviour::Definition;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Those would read whatever file the fuzzer names.
    if text.to_ascii_lowercase().contains("json") {
        return;
    }
    match Definition::from_json(text) {
        Ok(definition) => {
            _ = (definition.diagram(), definition.to_statechart());
            let saved = definition.to_json();
            assert_eq!(
                Definition::from_json(&saved).expect("what was saved loads").to_json(),
                saved
            );
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
