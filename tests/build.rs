//! Writes the random scripts of the differential test.

#[path = "differential/generate.rs"]
mod generate;

fn main() {
    generate::write_scripts(|_| true);
}
