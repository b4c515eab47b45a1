//! What each part of SCXML becomes. That it behaves the same is for `differential`.

use crate::compiled::{self, Case};
use crate::{assert_has, chart, imported};

#[track_caller]
fn check(states: &str, wanted: &str) -> String {
    let script = imported(&chart(states));
    assert_has(&script, wanted);
    script
}

fn warnings(states: &str) -> Vec<(usize, String)> {
    let import = fsm_scxml::import(chart(states).as_bytes(), "Chart");
    assert!(import.script.is_some(), "{:?}", import.notes);
    import.notes.into_iter().map(|note| (note.line, note.message)).collect()
}

#[test]
fn a_plain_chart_gets_nothing_but_its_rules() {
    let states = "<state id='off'><transition event='flip' target='warm'/></state>
        <state id='warm'><transition target='on'/></state>
        <state id='on'><transition event='flip' target='off'/></state>";
    let script = "\
Script: Chart

States: <off warm on>
StartState: off

Events:
    event:flip

Rules:
    off  | EventReceived(flip) | warm
    warm | noCondition         | on
    on   | EventReceived(flip) | off
";
    assert_eq!(imported(&chart(states)), script);
}

#[test]
fn a_descriptor_takes_the_longer_names_that_get_as_far() {
    let states = "<state id='s'>
          <transition event='error.io.*' target='s'/>
          <transition event='error errors'><raise event='error.own'/></transition>
          <transition event='error.own .*' target='t'/>
        </state><state id='t'><transition event='ok.' target='s'/></state>";
    let wanted = r#"s | EventReceived("error.io") | s
        s | EventReceived(error) OR EventReceived("error.own") OR EventReceived(errors) ->
        s | EventReceived(_) | t
        t | EventReceived(ok) | s
        event:"*"[rust = Other]"#;
    check(states, wanted);
}

#[test]
fn done_is_a_condition_where_nothing_can_come_between() {
    let job = |more: &str| {
        format!(
            "<state id='job'><state id='a'><transition event='go' target='z'/></state><final id='z'/>
               <transition event='done.state.job' target='next'/>{more}</state>
             <state id='next'><transition event='go' target='job'/></state>"
        )
    };
    assert!(!check(&job(""), "job | Done | next").contains("done.state"));
    let raising =
        job("<transition event='x'><raise event='y'/></transition><transition event='y'/>");
    check(&raising, "z | Entry -> Raise(\"done.state.job\")\njob | Done -> noFunction");
}

#[test]
fn only_the_last_region_to_finish_raises_for_the_parallel_state() {
    let region = |name: &str| {
        format!(
            "<state id='{name}'><state><transition event='go' target='{name}z'/></state><final id='{name}z'/></state>"
        )
    };
    let states = format!(
        "<parallel id='p'><transition event='done.state.p'><log label='done'/></transition>{}{}</parallel>",
        region("a"),
        region("b")
    );
    let script = check(&states, "p[parallel]<a<unnamed az> b<unnamed_2 bz>>");
    let steps = compiled::run("last", &[Case { script, runs: vec![vec!["go".to_owned()]] }]);
    assert_eq!(steps[0][0][1].log, ["done"]);
}

#[test]
fn a_delayed_event_is_a_timeout_without_a_cancel_if_it_must_have_come() {
    let states = "<state id='red'>
          <onentry><send event='blink' delay='.5s'/><send event='next' delayexpr=\"'120s'\"/></onentry>
          <transition event='blink' cond='In(red)'/>
          <transition event='next' target='green'/>
          <transition event='fault' target='dark'/>
        </state>
        <state id='green'>
          <onentry><send event='next' delay='1.5s'/></onentry>
          <transition event='next' target='red'/>
        </state><final id='dark'/>";
    let wanted = "red | Timeout(500ms) -> Raise(blink)
        red | Timeout(2min) | green
        green | Timeout(1500ms) | red";
    assert!(!check(states, wanted).contains("event:next"));
}

#[test]
fn defaults_are_written_only_where_they_differ() {
    let states = "<state id='a'><transition event='x' target='deep'/><transition event='y' target='flat'/></state>
        <state id='p' initial='c'>
          <history id='deep' type='deep'><transition target='b'/></history><history id='flat'/>
          <transition event='x' target='b'/><transition event='y' target='b' type='internal'/>
          <transition event='z' target='a'/>
          <state id='b'/><state id='c'/>
        </state>";
    let wanted = "States: <a p[initial = c]<b c>>
        a | EventReceived(x) | History(p, b)
        a | EventReceived(y) | ShallowHistory(p) [reenter] p | EventReceived(x) | b p | EventReceived(y) | b";
    check(states, wanted);
}

#[test]
fn names_and_comments_stay_text() {
    let names = [
        "a.1",
        "a1",
        "Self",
        "_",
        "OR",
        "History",
        "1st",
        "größe",
        "\"};panic!();{",
        "%",
        "r#a",
        "Rules",
        "self",
        "loop",
        "x-1e",
        "\\",
    ];
    let state = |(index, name): (usize, &&str)| {
        let next = names[(index + 1) % names.len()];
        format!(
            "<!-- */ ```\r fn x(\u{202e} --><state id='{name}'>
               <transition event='{name}' target='{next}'><log label='\"{{{name}'/></transition></state>"
        )
    };
    let script = imported(&chart(&String::from_iter(names.iter().enumerate().map(state))));
    assert!(!script.contains(['\r', '\u{202e}']));
    let runs = vec![names.map(str::to_owned).to_vec()];
    let steps = compiled::run("names", &[Case { script, runs }]).concat().concat();
    for (name, pair) in names.iter().zip(steps.windows(2)) {
        assert_eq!(
            (&pair[0].leaves[0], &pair[1].log[0]),
            (&name.to_string(), &format!("\"{{{name}"))
        );
    }
}

#[test]
fn comments_stay_with_what_they_are_about() {
    let states = "<!-- At rest. -->
        <state id='a'>
          <onentry><!-- Says so. --><log label='a'/></onentry>
          <transition event='x' target='a'/> <!-- Again. -->
          <transition event='y' target='a'/>
        </state>";
    check(states, "// At rest. a >\n// Says so. a | Entry\n// Again. a | EventReceived(x)");
}

#[test]
fn warnings_name_the_documents_lines() {
    let states = "<state id='a'><transition event='x' taget='a'/>
          <transition event='y' cond=\"In('nowhere')\"><log expr='1 + 1'/></transition></state>
        <state id='lost'/>";
    let found = warnings(states);
    let wanted =
        [(2, "no attribute `taget`"), (3, "`nowhere`"), (3, "as text"), (4, "never reach")];
    assert_eq!(found.len(), wanted.len(), "{found:?}");
    for ((line, message), (wanted_line, words)) in found.iter().zip(wanted) {
        assert!(*line == wanted_line && message.contains(words), "{line}: {message}");
    }
}

#[test]
fn a_nested_final_state_that_waits_is_no_cause_for_a_warning() {
    let states = "<parallel id='p'>
          <state id='job'><state id='a'><transition event='x' target='z'/></state><final id='z'/></state>
          <state id='lamp'><transition event='y'/></state>
        </parallel>";
    assert_eq!(warnings(states), []);
    let states = "<state id='job'><transition event='again' target='job'/>
          <state id='a'><transition event='x' target='z'/></state><final id='z'/></state>";
    assert_eq!(warnings(states), []);
}
