//! Compiles every script of the examples.

fn main() {
    fsm_script::build::Config::new().deny_warnings(true).compile(["."]);
}
