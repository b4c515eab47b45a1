use crate::{assert_clean, assert_only};

fn script(rules: &str) -> String {
    format!(
        "Script: S States: <on<a> b end> StartState: a FinalStates: <end> Allow: unused_input
         Events: event:Key(code: u8, shift: bool) event:Go
         Rules: a | Timeout(1s) | b  b | Timeout(1s) | end  {rules}"
    )
}

fn in_turn(first: &str, second: &str) -> String {
    script(&format!("a | EventReceived({first}) | b  a | EventReceived({second}) | end"))
}

#[test]
fn a_pattern_hides_only_what_it_surely_matches() {
    for (wide, narrow) in [
        ("Key", "Key(27, _)"),
        ("_", "Key"),
        ("Key(n, ..)", "Key { shift: true, .. }"),
        ("Key(ESC | DEL, _)", "Key { code: DEL, shift }"),
        ("Key(n @ 1..=9, ..)", "Key(2 | 4..9, true)"),
        ("Key('a'..='z', _)", "Key('q', _)"),
        ("Key((_, _), _)", "Key((1, _), _)"),
        ("Key(Some(_), _)", "Key(Some(None), _)"),
        ("Key(P { x: 1, .. }, _)", "Key(P { y: 2, x: 1 }, _)"),
        ("Key([.., 0], _)", "Key([.., 0], false)"),
    ] {
        assert_only(&in_turn(wide, narrow), "this rule can never fire for `Key`");
        assert_clean(&in_turn(narrow, wide));
    }
    for (one, other) in [
        ("Key(ESC, _)", "Key(DEL, _)"),
        ("Key(1..9, _)", "Key(9, _)"),
        ("Key(1, _)", "Key(_, true)"),
        ("Key([_], _)", "Key([_, _], _)"),
        ("Key(P(1, ..), _)", "Key(P(.., 1), _)"),
        ("Key(Some(_), _)", "Key(n @ None, _)"),
    ] {
        assert_clean(&in_turn(one, other));
        assert_clean(&in_turn(other, one));
    }
}

#[test]
fn equal_guards_differ_if_their_names_stand_for_other_parts() {
    let rule =
        |pattern, target| format!("a | EventReceived(Key({pattern}, _)) AND f(n) | {target} ");
    assert_clean(&script(&(rule("(n, _)", "b") + &rule("(_, n)", "end"))));
    assert_only(&script(&(rule("(n, _)", "b") + &rule("(n, _)", "end"))), "can never fire");
}

#[test]
fn a_rule_may_raise_what_its_pattern_does_not_take() {
    assert_clean(&script("a | EventReceived(Key(1, _)) -> Raise(Key(2, true))"));
    assert_only(&script("a | EventReceived(_) -> Raise(Go)"), "raises the event that it takes");
}

#[test]
fn the_wildcard_uses_every_item_of_its_kind() {
    let text = script("a | EventReceived(_) | b").replace("Allow: unused_input", "");
    assert_clean(&text);
    assert_only(&text.replace("event:Go", "msg:Go"), "no rule takes the message `Go`");
    assert_only(&script("a | MessageReceived(_) | b"), "no message is declared");
}

#[test]
fn a_way_out_is_lost_only_to_a_rule_that_takes_all_of_it() {
    let held = |inner: &str| {
        format!(
            "Script: S States: <on<a b> end> StartState: a FinalStates: <end>
             Events: event:Key(code: u8) event:Go
             Rules: on | EventReceived(Key(27)) | end  a | EventReceived(Go) | b
                    b | EventReceived({inner}) | b"
        )
    };
    assert_clean(&held("Key(13)"));
    assert_only(&held("Key"), "no final state can be reached from `b`");
    assert_only(&held("_"), "no final state can be reached from `b`");
}
