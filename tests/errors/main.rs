//! What rustc shows for a mistake in a script. `TRYBUILD=overwrite` renews the expected output.

#[test]
fn each_mistake_is_reported_once_on_its_token() {
    trybuild::TestCases::new().compile_fail("errors/ui/*.rs");
}
