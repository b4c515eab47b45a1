//! Guards, states that hold data, and actions that fail.

use std::cell::RefCell;

use fsm_runtime::{Context, Input, Output, Reason, fsm_script};

use crate::returned;

/// Neither `Clone` nor `Debug`.
struct Handle(Vec<u8>);

#[derive(Debug, PartialEq)]
struct DiskFull;

impl std::fmt::Display for DiskFull {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the disk is full")
    }
}

fsm_script! {
    Script: Writer
    Error: DiskFull
    States: <closed open(handle: Handle, writes: u32) aborted>
    StartState: closed
    FinalStates: <aborted>
    Variables: log: RefCell<Vec<&'static str>>
    Events:
        event:Open(handle: Handle)  event:Write(bytes: Vec<u8>)  event:Close  event:Probe  event:Abort
        out:Saved(bytes: Vec<u8>, writes: u32)
    Rules:
        closed | EventReceived(Open(handle)) | open(handle, 0)
        [name = write] open(handle, writes) | EventReceived(Write(bytes)) -> append(handle, bytes)?, { *writes += 1 }
        open(handle, _) | EventReceived(Close) AND { !handle.0.is_empty() } -> append(handle, b"!")?, note("action") | closed
        open(handle, writes) | Exit AND { *writes > 0 } -> note("exit"), Emit(Saved(std::mem::take(&mut handle.0), *writes))
        open | EventReceived(Probe) AND answer("first", false) AND answer("second", true) | closed
        open | EventReceived(Probe) AND (answer("third", false) OR answer("fourth", false)) | closed
        * | EventReceived(Abort) | aborted
    Functions:
        fn note(&self, line: &'static str) { self.log.borrow_mut().push(line) }
        fn answer(&self, line: &'static str, answer: bool) -> bool {
            self.note(line);
            answer
        }
        fn append(handle: &mut Handle, bytes: &[u8]) -> Result<(), DiskFull> {
            if handle.0.len() + bytes.len() > 4 {
                return Err(DiskFull);
            }
            handle.0.extend(bytes);
            Ok(())
        }
}

fn opened(cx: &mut WriterContext, text: &[u8]) -> Writer {
    let mut writer = Writer::new(cx);
    writer.handle_event(WriterEvent::Open { handle: Handle(Vec::new()) }, cx).unwrap();
    writer.handle_event(write(text), cx).unwrap();
    writer
}

fn write(bytes: &[u8]) -> WriterEvent {
    WriterEvent::Write { bytes: bytes.to_vec() }
}

fn data(writer: &Writer) -> Option<(&[u8], u32)> {
    writer.state_data().map(|WriterStateData::Open { handle, writes }| (&handle.0[..], *writes))
}

#[test]
fn each_guard_runs_once_and_a_false_one_cuts_its_conjunction_short() {
    let mut cx = Context::new();
    let mut writer = opened(&mut cx, b"ab");
    let refused = writer.handle_event(WriterEvent::Probe, &mut cx).unwrap_err();
    assert_eq!(writer.log.take(), ["first", "third", "fourth"]);
    assert_eq!((refused.reason(), data(&writer)), (Some(Reason::Refused), Some((&b"ab"[..], 1))));

    let unhandled =
        writer.handle_event(WriterEvent::Open { handle: Handle(Vec::new()) }, &mut cx).unwrap_err();
    assert_eq!(unhandled.reason(), Some(Reason::Unhandled));
}

#[test]
fn fallible_actions_run_before_exit_hooks_and_leaving_drops_the_data() {
    let mut cx = Context::new();
    let mut writer = opened(&mut cx, b"ab");
    writer.handle_event(WriterEvent::Close, &mut cx).unwrap();
    assert_eq!((writer.log.take(), data(&writer)), (vec!["exit", "action"], None));
    assert!(
        matches!(cx.next_output(), Some(Output::Emit(WriterOutput::Saved { bytes, writes: 1 })) if bytes == b"ab!")
    );
}

#[test]
fn a_failed_action_returns_the_error_and_the_item_and_changes_nothing() {
    let mut cx = Context::new();
    let mut writer = opened(&mut cx, b"abc");
    let error = writer.handle_event(write(b"de"), &mut cx).unwrap_err();
    assert_eq!(error.action_error(), Some(&DiskFull));
    assert!(
        matches!(&error.item, Some(Input::Event(WriterEvent::Write { bytes })) if bytes == b"de")
    );
    let error: Box<dyn std::error::Error> = error.into();
    assert_eq!(error.to_string(), "`Write` was handed back: rule `write` failed: the disk is full");

    writer.handle_event(write(b"d"), &mut cx).unwrap();
    assert!(writer.handle_event(WriterEvent::Close, &mut cx).is_err());
    assert_eq!((writer.log.take(), data(&writer)), (vec![], Some((&b"abcd"[..], 2))));
}

#[test]
fn an_abort_behind_failing_and_unhandled_items_still_runs() {
    let mut cx = Context::new();
    let mut writer = opened(&mut cx, b"abcd");
    writer.deliver_events(
        [write(b"1"), WriterEvent::Probe, write(b"2"), WriterEvent::Abort],
        &mut cx,
    );
    let first = writer.pulse(&mut cx).unwrap_err();
    assert!(
        matches!(first.item, Some(Input::Event(WriterEvent::Write { bytes })) if bytes == b"1")
    );
    assert!(writer.final_state());
    assert!(matches!(cx.next_output(), Some(Output::Returned { reason: Reason::Refused, .. })));
    assert!(matches!(cx.next_output(), Some(Output::Failed(second)) if second.item.is_some()));
    assert_eq!(returned(&mut cx), []);
}
