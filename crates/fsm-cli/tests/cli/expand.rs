use std::process::Stdio;

use crate::{DOOR, Folder, assert_snapshot, fsmc};

#[test]
fn the_output_is_rust_laid_out_for_reading() {
    let run = fsmc("expand", DOOR);
    run.assert(0, &[]);
    assert!(syn::parse_file(&run.stdout).unwrap().items.len() > 5);
    assert!(!run.stdout.contains("fsm_empty_line"));
    // What follows is the dispatch, which is tested by running it.
    let (declarations, _) = run.stdout.split_once("\nconst _").unwrap();
    assert_snapshot("door.rs.txt", declarations);
}

#[test]
fn a_script_with_an_error_gives_no_code() {
    let run = fsmc("expand", &DOOR.replace("+= 1", "+="));
    run.assert(1, &["a.script:15:"]);
    assert_eq!(run.stdout, "");
}

#[test]
fn windows_files_give_the_same_code() {
    let saved = format!("\u{feff}{}", DOOR.replace('\n', "\r\n"));
    assert_eq!(fsmc("expand", &saved), fsmc("expand", DOOR));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with(&[("a.script", DOOR)]);
    for command in ["expand", "check", "analyze", "diagram"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(&[command, "a.script"]);
        command.stdout(writer.try_clone().unwrap()).stderr(writer).stdin(Stdio::null());
        assert_eq!(command.status().unwrap().code(), Some(0));
    }
}
