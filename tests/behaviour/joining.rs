//! Including one machine in another, and copying one that runs.

use fsm_runtime::behaviour::limits::MAX_INCLUDES;
use fsm_runtime::behaviour::{ErrorKind, State};

use super::*;

fn names<H>(machine: &Behaviour<H>) -> Vec<&str> {
    machine.states().map(|state| state.name()).collect()
}

#[test]
fn machines_join_at_the_states_that_they_share() {
    let (mut base, mut part) = (machine([on("a", "go", "b")]), machine([on("b", "step", "c")]));
    base.add_state(State::new("b").blocking(false).message("old")).unwrap();
    part.add_state(State::new("b").message("new")).unwrap();
    assert_eq!(base.include(&part).unwrap().as_deref(), Some("b"));
    assert_eq!(names(&base), ["a", "b", "c"]);
    assert_eq!(tick(&mut base, 0), ["go", "new", "step"]);
    assert_eq!(base.state(), Some("c"));
}

#[test]
fn what_is_included_keeps_its_applied_wildcards() {
    let (mut base, mut part) = (machine([]), machine([on("a", "take", "b").arg("n", "<n>")]));
    part.set_wildcard("<n>", 3);
    part.apply_wildcards().unwrap();
    base.include(&part).unwrap();
    assert_eq!(tick(&mut base, 0), ["take 3"]);
    assert!(base.to_json().contains("<n>"));
}

#[test]
fn a_failed_include_changes_nothing() {
    let mut base = machine([on("a", "go", "b")]);
    let before = (base.to_json(), base.to_dot());

    let mut repeating = machine([on("a", "step", "c"), on("a", "go", "b")]);
    repeating.add_state(State::new("a").message("changed")).unwrap();
    assert_eq!(base.include(&repeating).unwrap_err().kind(), ErrorKind::Transition);

    let mut more = actions();
    more.add("fly", |_| true);
    let mut foreign = Behaviour::new(&more);
    foreign.add_transition(on("b", "fly", "a.1")).unwrap();
    assert_eq!(base.include_as_copy(&foreign).unwrap_err().kind(), ErrorKind::Action);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("part.json");
    let enter = |action| on("b", action, file.to_str().unwrap());
    base.save(&file).unwrap();
    assert_eq!(base.add_transition(enter("fly")).unwrap_err().kind(), ErrorKind::Action);

    assert_eq!((base.to_json(), base.to_dot()), before);
    base.add_transition(enter("go")).unwrap();
    assert_eq!(names(&base), ["a", "b", "a.1", "b.1"]);
}

#[test]
fn a_copy_goes_on_from_where_the_original_is() {
    let mut original = machine([on("a", "go", "b"), on("b", "take", "c").arg("n", "<n>").steps(2)]);
    original.set_wildcard("<n>", 3);
    original.set_role("clerk").unwrap();
    original.set_welcome_message(Some("hello"));
    original.message_options().blocking_marks = true;
    assert_eq!(tick(&mut original, 0), ["hello", "go"]);

    for second in [1, 2] {
        let mut copy = machine([]);
        copy.set_wildcard("<n>", 9);
        copy.include_as_copy(&original).unwrap();
        assert_eq!((copy.state(), copy.previous_state()), (Some("b"), Some("a")));
        assert_eq!((copy.to_json(), copy.wildcards()), (original.to_json(), original.wildcards()));
        assert_eq!(tick(&mut copy, second), ["take 3"]);
        // The second copy is made in limbo.
        tick(&mut original, second);
    }
}

#[test]
fn each_of_many_includes_gets_the_first_free_names() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("part.json");
    machine([on("a", "go", "b")]).save(&file).unwrap();
    let mut host = machine([on("a", "go", "a.2")]);
    for _ in 0..MAX_INCLUDES {
        host.add_transition(on("a", "step", file.to_str().unwrap())).unwrap();
    }
    let names = names(&host);
    assert_eq!(names[..8], ["a", "a.2", "a.1", "b", "a.3", "b.1", "a.4", "b.2"]);
    assert_eq!(names[2 * MAX_INCLUDES..], ["a.257", "b.255"]);
}
