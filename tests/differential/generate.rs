//! The part of a build script that writes the random scripts into a Rust file.

#[path = "script/mod.rs"]
mod script;

use std::fmt::Write;
use std::path::Path;

use script::Script;
pub use script::Storage;

/// Writes the scripts of the seeds in `FSM_SEEDS`, or else of a few, whose storage is `wanted`.
pub fn write_scripts(has_serde: bool, wanted: impl Fn(Storage) -> bool) {
    let (mut modules, mut table) = (String::new(), String::new());
    // None of the first 32 is restored after an internal rule for `Done`.
    for seed in seeds("FSM_SEEDS", (0..32).chain([103])) {
        let mut script = Script::random(seed);
        script.is_saved &= has_serde;
        if wanted(script.storage) {
            let Script { storage, has_calls, is_observed, is_saved, .. } = script;
            let (has_queue, has_outbox) = (storage.has_queue(), storage != Storage::Nothing);
            let options = format!(
                "queue: {has_queue} outbox: {has_outbox} calls: {has_calls} \
                 observed: {is_observed} saved: {is_saved}"
            );
            writeln!(modules, "subject! {{ seed_{seed} {options} {{\n{script}}} }}").unwrap();
            write!(table, "({seed}, seed_{seed}::start), ").unwrap();
        }
    }
    let code = format!(
        "{modules}pub const COMPILED: &[(u64, Start)] = &[{table}];\n\
         pub const HAS_SERDE: bool = {has_serde};\n"
    );
    let folder = std::env::var_os("OUT_DIR").unwrap();
    std::fs::write(Path::new(&folder).join("random_scripts.rs"), code).unwrap();
}

/// Those in the environment's `variable`, or else the `usual` ones.
pub fn seeds(variable: &str, usual: impl Iterator<Item = u64>) -> Vec<u64> {
    println!("cargo::rerun-if-env-changed={variable}");
    let Ok(text) = std::env::var(variable) else { return usual.collect() };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(parse).expect("seeds are a range, such as 100..200").collect()
}
