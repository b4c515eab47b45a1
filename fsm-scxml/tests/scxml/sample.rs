//! A whole document as an editor saves it, and its script under the macro.

#![deny(warnings)]

use std::time::Duration;

use fsm_runtime::{Context, Output, fsm_script};

use crate::{assert_sample, exported, imported};

pub const OVEN: &str = include_str!("samples/oven.scxml");

fsm_script! { Include: "tests/scxml/samples/oven.script" }

#[test]
fn the_script_is_as_pinned_and_has_no_warnings() {
    let import = fsm_scxml::import(OVEN.as_bytes(), "unused");
    assert_eq!(import.notes, []);
    assert_sample("oven.script", &import.script.unwrap());
}

#[test]
fn the_script_runs_on_events_of_the_documents_names() {
    let mut cx = Context::new();
    let mut oven = Oven::new(&mut cx);
    let mut send = |name| {
        oven.handle_event(OvenEvent::from_name(name).unwrap(), &mut cx).unwrap();
        Vec::from_iter(oven.states().map(OvenState::name)).join(" ")
    };
    let leaves = ["power.on", "start", "hot", "door.open", "door.close"].map(&mut send);
    assert_eq!(leaves, ["idle shut", "warm-up shut", "hold shut", "paused open", "hold shut"]);
    assert_eq!(OvenEvent::from_name("PowerOn"), None);

    cx.advance(Duration::from_secs(1200));
    oven.pulse(&mut cx).unwrap();
    assert!(oven.is_in(OvenState::Bell));
    assert!(matches!(cx.next_output(), Some(Output::Emit(OvenOutput::Ring))));
}

#[test]
fn files_as_they_are_saved_give_the_same_script() {
    let text = OVEN.replace("\r\n", "\n").replace("An oven", "Ein Öfchen");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        let text = format!("\u{feff}{}", text.replace("UTF-8", "UTF-16"));
        text.encode_utf16().flat_map(bytes).collect()
    };
    let prefixed = ["scxml", "state", "parallel", "transition", "final"].iter().fold(
        text.replace("xmlns=", "xmlns:s="),
        |text, name| {
            text.replace(&format!("<{name}"), &format!("<s:{name}"))
                .replace(&format!("</{name}"), &format!("</s:{name}"))
        },
    );
    let files: [Vec<u8>; 8] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.replace("UTF-8", "ISO-8859-1").chars().map(|it| it as u8).collect(),
        text.replace("?>", "?><!DOCTYPE scxml>").into(),
        text.replace("xmlns=\"http://www.w3.org/2005/07/scxml\"", "").into(),
        prefixed.into(),
    ];
    for (index, file) in files.iter().enumerate() {
        let import = fsm_scxml::import(file, "unused");
        assert_eq!((import.script, import.notes), (Some(imported(&text)), vec![]), "file {index}");
    }
}

#[test]
fn the_export_is_as_pinned() {
    let export = exported(&imported(OVEN));
    assert_eq!(export.warnings, [""; 0]);
    assert_sample("oven-exported.scxml", &export.document);
}
