//! Mistakes with `#[secret]` and `Removed:`.

use crate::assert_only;

const START: &str = "Script: A States: <a> StartState: a FinalStates: <a>";

#[test]
fn a_secret_that_could_not_be_kept_is_an_error() {
    let cases = [
        ("Key: n Parameters: n: u8 Events: out:O(#[secret] n: u8)", "cannot be a key"),
        ("Events: #[secret] out:O(n: u8)", "this cannot be secret"),
        ("Variables: #[secret] #[serde(flatten)] n: N", "without its name"),
    ];
    for (rest, message) in cases {
        assert_only(&format!("{START} {rest}"), message);
    }
}

#[test]
fn a_variable_is_either_declared_or_removed() {
    assert_only(&format!("{START} Variables: n: u8 Removed: n"), "`n` is not removed");
    assert_only(&format!("{START} SharedVariables: n: u8 Removed: shared.n"), "`n` is not removed");
    assert_only(&format!("{START} Removed: 7"), "a variable");
}
