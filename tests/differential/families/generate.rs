//! The part of a build script that writes the random families into a Rust file.

#[path = "script.rs"]
mod script;

use std::fmt::Write;
use std::path::Path;

pub fn write_families(seeds: Vec<u64>) {
    let (mut modules, mut table) = (String::new(), String::new());
    for seed in seeds {
        writeln!(modules, "family! {{ seed_{seed} {{\n{}}} }}", script::Family::random(seed))
            .unwrap();
        write!(table, "({seed}, seed_{seed}::start), ").unwrap();
    }
    let code = format!("{modules}pub const COMPILED: &[(u64, Start)] = &[{table}];\n");
    let folder = std::env::var_os("OUT_DIR").unwrap();
    std::fs::write(Path::new(&folder).join("random_families.rs"), code).unwrap();
}
