//! `fsmc import`, and `fsmc diagram --format scxml`.

use crate::{Folder, REVIEW};

const LAMP: &str = "<scxml>
  <state id='off'><transition event='flip' target='on'/></state>
  <state id='on'><transition event='flip' target='off'/></state>
</scxml>";

#[test]
fn a_document_comes_back_as_the_same_script() {
    let import = Folder::with(&[("desk-lamp.scxml", LAMP)]).run(&["import", "desk-lamp.scxml"]);
    assert_eq!((import.code, &*import.stderr), (Some(0), ""));
    assert!(import.stdout.starts_with("Script: DeskLamp\n"), "{}", import.stdout);

    let folder = Folder::with(&[("a.script", &import.stdout)]);
    folder.run(&["check", "--deny-warnings", "a.script"]).assert(0, &[]);
    folder.run(&["diagram", "a.script", "--output", "b.scxml"]).assert(0, &[]);
    assert_eq!(folder.run(&["import", "b.scxml"]), import);
}

#[test]
fn an_error_has_its_place_and_leaves_no_script() {
    let folder = Folder::with(&[("a.scxml", &LAMP.replace("target='on'", "target='in'"))]);
    let run = folder.run(&["import", "a.scxml"]);
    run.assert(1, &["error: there is no state `in`\n --> a.scxml:2:44\n"]);
    assert_eq!(run.stdout, "");
    folder.run(&["import", "b.scxml"]).assert(1, &["cannot read `b.scxml`"]);
}

#[test]
fn an_export_holds_one_script_and_says_what_differs() {
    let two = "Protocol: P
        Script: A States: <a> StartState: a Rules: a | EventReceived(\"x\") -> Defer
        Script: B States: <b> StartState: b Rules: b | EventReceived(\"x\") | b";
    let folder = Folder::with(&[("two.script", two), ("review.script", REVIEW)]);
    let export = |more: &[&str]| folder.run(&[&["diagram", "--format", "scxml"], more].concat());
    export(&["two.script"]).assert(1, &["choose among `A`, `B` with `--script`"]);
    export(&["two.script", "--script", "A"]).assert(0, &["SCXML cannot put an event off"]);
    assert!(export(&["review.script"]).stdout.contains("delay=\"172800s\""));
    export(&["a.json"]).assert(1, &["only a script"]);
}
