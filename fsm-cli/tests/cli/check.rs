use crate::{DOOR, Folder, fsmc};

#[test]
fn a_clean_script_passes() {
    let run = fsmc("check", DOOR);
    assert_eq!((run.code, &*run.stderr), (Some(0), "checked 1 file: 0 errors, 0 warnings\n"));
}

#[test]
fn an_error_fails_with_its_place() {
    let run = fsmc("check", &DOOR.replace("| open\n", "| opne\n"));
    run.assert(1, &["no state `opne`", "a.script:12:45", "did you mean `open`?", "1 error, 0 w"]);
}

#[test]
fn a_warning_fails_only_when_denied() {
    let folder = Folder::with(&[("a.script", &DOOR.replace("<shut open>", "<shut open ajar>"))]);
    folder.run(&["check", "a.script"]).assert(0, &["can never reach the state `ajar`"]);
    folder.run(&["check", "a.script", "--deny-warnings"]).assert(1, &["0 errors, 1 warning\n"]);
}

#[test]
fn a_folder_is_searched_and_an_included_file_counts_once() {
    let folder = Folder::with(&[
        ("my scripts/a part.script", DOOR),
        ("my scripts/house.script", "Protocol: House Include: \"a part.script\""),
        ("my scripts/é/door.script", DOOR),
        ("my scripts/notes.txt", "not a script"),
    ]);
    folder.run(&["check", "my scripts"]).assert(0, &["checked 3 files: 0 errors"]);
}

#[test]
fn a_missing_file_is_named() {
    Folder::with(&[]).run(&["check", "gone.script"]).assert(1, &["cannot read `gone.script`"]);
}

#[test]
fn a_badly_saved_file_is_named_with_the_cause() {
    fsmc("check", "").assert(1, &["there is no script here", "a.script"]);
    fsmc("check", "// To do\n").assert(1, &["there is no script here", "a.script:1:1"]);
    let hidden = DOOR.replace("Rules:\n", "Rules: // Two of them\r");
    fsmc("check", &hidden).assert(1, &["bare carriage return", "a.script:11:22", "1 error, 0 w"]);
}

#[test]
fn rust_syntax_errors_are_placed() {
    for (right, wrong, place) in [
        ("self.visitors += 1 }", "let x = ; }", "15:35"),
        ("self.visitors += 1 }", "let é = \"é\" x }", "15:39"),
        ("self.visitors > 0 }", "self.visitors > }", "13:54"),
        ("-> count()", "-> count(1 2)", "12:43"),
        ("{ self.visitors == 0 }", ";", "16:30"),
        ("visitors: u32", "visitors: Vec<u32 u8>", "7:23"),
    ] {
        let run = fsmc("check", &DOOR.replace(right, wrong));
        run.assert(1, &["in this Rust", &format!("a.script:{place}\n"), "1 error, 0 warnings"]);
    }
}

#[test]
fn java_is_one_error() {
    let java = "boolean a(FSMEvent e) { return true; } void b() { } fn count";
    fsmc("check", &DOOR.replace("fn count", java)).assert(1, &["looks like Java", "1 error,"]);
}

#[test]
fn endless_rust_does_not_overflow_the_stack() {
    for link in ["-", "&", "|a, b| ", "return ", "a = ", "1 + ", "if a {} else ", "x as A<B, "] {
        let with = |links: usize| DOOR.replace("self.visitors += 1", &(link.repeat(links) + "{}"));
        fsmc("check", &with(20_000)).assert(1, &["at most 5000 tokens"]);
        let tokens = link.parse::<proc_macro2::TokenStream>().unwrap().into_iter().count();
        let run = fsmc("expand", &with(4_900 / tokens));
        assert!(run.code == Some(0) || run.stderr.contains("in this Rust"), "{link}");
    }
}

#[test]
fn long_functions_and_tables_are_no_problem() {
    let body =
        format!("{} let _ = [{}];", "self.visitors += 1;".repeat(2_000), "1, ".repeat(6_000));
    fsmc("check", &DOOR.replace("self.visitors += 1", &body)).assert(0, &[]);
}
