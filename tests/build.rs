//! Writes the random scripts of the differential test, and compiles a script with a type error.

#[path = "differential/generate.rs"]
mod generate;

fn main() {
    generate::write_scripts(|_| true);
    fsm_script::build::compile(["errors/wrong_type.script"]);
}
