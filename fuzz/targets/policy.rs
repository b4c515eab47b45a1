//! Any text gives an error, or a policy whose chart can be analysed.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<fsm_chart::policy::Policy>() {
        Ok(policy) => _ = policy.to_statechart("fuzz").analyze().map(|it| it.progress().is_ok()),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
