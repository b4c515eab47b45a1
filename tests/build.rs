//! Writes the random scripts of the differential test, and compiles the scripts that tests
//! bring in through build.rs.

#[path = "differential/families/generate.rs"]
mod families;
#[path = "differential/generate.rs"]
mod generate;

fn main() {
    generate::write_scripts(true, |_| true);
    families::write_families(generate::seeds("FSM_FAMILIES", 0..4));
    fsm_script::build::compile(["errors/wrong_type.script", "language/scripts/till.script"]);
}
