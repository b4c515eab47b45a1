//! What cannot be carried over, and what is no SCXML.

use fsm_scxml::Severity;

use crate::chart;

#[track_caller]
fn refused(document: impl AsRef<[u8]>, line: usize, words: &str) {
    let import = fsm_scxml::import(document.as_ref(), "Chart");
    let error = import.notes.iter().find(|note| note.severity == Severity::Error);
    assert!(
        error.is_some_and(|it| it.line == line && it.message.contains(words)),
        "{:?}",
        import.notes
    );
    assert_eq!(import.script, None);
}

/// The part stands on line 3, in the state `a`.
#[track_caller]
fn refused_in_state(part: &str, words: &str) {
    let states = format!(
        "<state id='a'>\n{part}\n<transition event='go' target='b'/></state>
         <state id='b'><transition event='t' target='a'/></state>"
    );
    refused(chart(&states), 3, words);
}

#[test]
fn what_has_no_counterpart() {
    for (action, words) in [
        ("<send event='t' delay='1s'/>", "may come after `a` is left"),
        ("<send event='t' delay='5'/>", "a delay is a number"),
        ("<send event='t' delayexpr='n + 1'/>", "`delayexpr` cannot be carried over"),
        ("<send event='t' target='#_scxml_7'/>", "to `#_scxml_7`"),
        ("<send event='t' type='http'/>", "of the type `http`"),
        ("<send event='t' namelist='n'/>", "with data"),
        ("<if cond='n'><send event='t'/></if>", "directly in `<onentry>`"),
        ("<send id='i' event='go' delay='1s'/><cancel sendid='i'/>", "stays active"),
        ("<send event='go' delay='999999d'/>", "up to 584 years"),
    ] {
        refused_in_state(&format!("<onentry>{action}</onentry>"), words);
    }
    refused_in_state("<invoke src='other.scxml'/>", "`<invoke>`");
    refused_in_state(
        "<onentry><send id='i' event='go' delay='1s'/></onentry><transition event='x'><cancel sendid='i'/></transition>",
        "stays active",
    );
    refused_in_state(
        "<history id='h' type='deep'/><state id='p'><state id='q'><transition event='x' target='h'/></state></state>",
        "from inside `a` to its history `h`",
    );
    refused_in_state("<transition target='a'/>", "would fire for ever");
    refused_in_state(
        "<x:include xmlns:x='http://www.w3.org/2001/XInclude' href='b'/>",
        "no other file",
    );
    let late =
        "<scxml binding='late'><state>\n<datamodel><data id='n'/></datamodel></state></scxml>";
    refused(late, 2, "bound late");
}

#[test]
fn what_scxml_does_not_allow() {
    for (part, words) in [
        ("<transition event='x' target='c'/>", "there is no state `c`"),
        ("<transition event='x' target='a b'/>", "not in different regions"),
        ("<transition event='x' type='inner'/>", "`external` or `internal`"),
        ("<transition/>", "needs an `event`"),
        ("<state id='a'/>", "used twice"),
        ("<transtion event='x'/>", "`<transtion>` cannot stand in `<state>`"),
        ("<parallel><final/></parallel>", "`<final>` cannot stand in `<parallel>`"),
        ("<state initial='b'><state/></state>", "must lead to a state inside"),
        (
            "<state initial='c'><initial><transition target='c'/></initial><state id='c'/></state>",
            "already",
        ),
        ("<history id='h'><transition target='h'/></history><state/>", "leads to a history"),
        ("<history id='h'/>", "needs a parent with states"),
        ("<onexit><raise/></onexit>", "`<raise>` needs `event`"),
        ("<onexit><if cond='n'><else/><else/></if></onexit>", "cannot follow `<else>`"),
    ] {
        refused_in_state(part, words);
    }
    refused("<scxml/>", 1, "no states");
    refused("\n<html/>", 2, "not the `<scxml>`");
    refused("<scxml xmlns='urn:other'><state/></scxml>", 1, "not the `<scxml>`");
}

#[test]
fn what_is_no_xml() {
    refused("", 1, "not XML");
    refused("<scxml>\n<state>\n</scxml>", 3, "not XML");
    refused("<scxml>\n<state id='ö' id='b'/>", 2, "not XML");
    refused("<scxml>\n<state/>\n", 2, "not XML");
    refused(b"<scxml>\n<state id='\xf6'/></scxml>", 2, "not UTF-8 text");
    refused("<?xml version='1.0' encoding='EBCDIC'?><scxml/>", 1, "`EBCDIC` is unknown");
}

#[test]
fn what_is_too_large() {
    let entity =
        |level| format!("<!ENTITY e{} \"{}\">", level + 1, format!("&e{level};").repeat(10));
    let entities = String::from_iter((0..9).map(entity));
    let bomb = format!("<!DOCTYPE scxml [\n<!ENTITY e0 'ha'>{entities}]><scxml name='&e9;'/>");
    refused(bomb, 2, "no entities");
    refused(
        "<!DOCTYPE scxml [<!ENTITY e SYSTEM 'other.xml'>]><scxml>&e;</scxml>",
        1,
        "no entities",
    );
    let nested = |depth| chart(&("<state>".repeat(depth) + &"</state>".repeat(depth)));
    refused(nested(50_000), 2, "nest more than 100 deep");
    assert!(fsm_scxml::import(nested(99).as_bytes(), "Chart").script.is_some());
    refused(vec![b' '; fsm_scxml::MAX_BYTES + 1], 1, "at most 16 MiB");
}
