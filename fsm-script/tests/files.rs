//! A script in a file must read as rustc would read it.

use fsm_script::{Compilation, Goal};
use proc_macro2::TokenStream;

const HEAD: &str = "Script: S States: <a> StartState: a FinalStates: <a>";

#[track_caller]
fn code(script: &str) -> String {
    let compilation = Compilation::from_text("s.script", script, Goal::Expand);
    assert_eq!(compilation.report(false), "");
    compilation.code().unwrap().to_string()
}

#[test]
fn rust_comes_through_token_for_token() {
    for rust in [
        r###"r"\" r#"a"b"# br##"#"#"## cr"" c"c" b"\"}" "\\" "é"suffix"###,
        r"'a' '\'' '\u{e9}' 'é' '}' b'{' b'\x7d' & 'a T 'outer: loop {} '_ 'r#fn",
        "1 1. 1.5 1..2 1.max(2) 1._x t.0.1 1e3 1.5e-3 1E+3_f64 0x1e+2 0b1_u8 5µs",
        "r#fn r b c br _ _x naïve 名前 r #[x]",
        "a::<b>>=c ..= -> => &&!d $e @ ~ ? ; a+/**/=b a-// }\n>b",
        "/* } /* nested */ } */ /***/ //// plain }\n /// line\n /** block */ x",
        "a\u{2028}b\u{85}c\u{b}d",
    ] {
        let function = format!("fn f() {{ {rust} }}");
        let expected = function.parse::<TokenStream>().unwrap().to_string();
        assert!(code(&format!("{HEAD} Functions: {function}")).contains(&expected), "{expected}");
    }
}

#[test]
fn what_rust_cannot_read_is_named() {
    for (rust, message) in [
        ("/* /* */", "comment is never closed"),
        ("/*/", "comment is never closed"),
        ("r#\"a\"", "string is never closed"),
        ("\"a\\", "string is never closed"),
        ("\"\\q\"", "does not accept this literal"),
        ("b'é'", "does not accept this literal"),
        ("'ab'", "neither a character nor a lifetime"),
        ("''", "neither a character nor a lifetime"),
        ("r#self", "cannot be a raw identifier"),
        ("\\", "(U+005C) cannot stand"),
        ("\u{301}", "(U+0301) cannot stand"),
    ] {
        let report = Compilation::from_text("s.script", rust, Goal::Check).report(false);
        assert!(report.contains(message), "for {rust}\n{report}");
    }
}

#[test]
fn decomposed_accents_give_the_same_code() {
    for script in [
        "Script: Café<'é> States: <fermé \"très ouvert\"> StartState: fermé Key: numéro
         Capacity: 0 Parameters: numéro: &'é u8 Events: event:Entrée(durée: u8)
         Rules: fermé | EventReceived(Entrée(durée)) -> réagir(durée) | \"très ouvert\"
         \"très ouvert\" | Timeout(1s) | fermé
         Functions: fn réagir(&mut self, durée: u8) { _ = (self.numéro, durée) }",
        "Script: S Capacity: 0 Events: event:payé Policy: \"payé payé\"",
    ] {
        let clean = code(script);
        let decomposed = script.replace('é', "e\u{301}").replace('è', "e\u{300}");
        assert!(code(&decomposed) == clean, "for {script}");
        assert!(code(&script.replacen('é', "e\u{301}", 2)) == clean, "for a mixture in {script}");
    }
}

#[test]
fn strings_and_paths_keep_their_accents_as_written() {
    let function = "fn f() { \"e\u{301}\" }";
    assert!(code(&format!("{HEAD} Functions: {function}")).contains("\"e\u{301}\""));

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("e\u{301}.script"), HEAD).unwrap();
    let (root, text) = (folder.path().join("root.script"), "Include: \"e\u{301}.script\"");
    assert_eq!(Compilation::from_text(root, text, Goal::Check).report(false), "");
}

#[test]
fn a_folder_gives_each_protocol_once_in_any_order_of_files() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("a.script", "Script: A"),
        ("b.script", "Include: \"a.script\" Script: B"),
        ("c.script", &format!("{HEAD} InheritsFrom: <A B D> Include: \"b.script\" \"d.script\"")),
        ("d.script", "Script: D"),
        ("e.script", HEAD),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let paths = [folder.path().to_owned(), folder.path().join("./e.script")];
    let roots = Compilation::from_paths(&paths, Goal::Check).unwrap();
    let names: Vec<_> = roots.iter().map(|root| root.path().file_name().unwrap()).collect();
    assert_eq!(names, ["c.script", "e.script"]);
    assert!(roots.iter().all(|root| root.errors() == 0));
}
