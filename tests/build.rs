//! Writes the random scripts of the differential test, and compiles the scripts that tests
//! bring in through build.rs.

#[path = "differential/generate.rs"]
mod generate;

fn main() {
    generate::write_scripts(true, |_| true);
    fsm_script::build::compile(["errors/wrong_type.script", "language/scripts/till.script"]);
}
