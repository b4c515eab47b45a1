//! The kinds of history, defaults, and `initial`.

use std::time::Duration;

use fsm_runtime::{Context, Time, fsm_script};

use super::names;

fsm_script! {
    Script: Menu
    Allow: unreachable_state, dead_end
    States: <away top<first second[initial = s2]<s1 s2 s3>> keep[initial = History(keep, k2)]<k1 k2>>
    StartState: away
    Rules:
        away | EventReceived("Deep") | History(top, s1)
        away | EventReceived("Shallow") | ShallowHistory(top)
        away | EventReceived("Keep") | keep
        top  | EventReceived("Last") | s3
        k2   | EventReceived("Last") | k1
        *    | EventReceived("Leave") | away
}

fn menu_after(events: &[MenuEvent]) -> MenuState {
    let mut cx = Context::new();
    let mut menu = Menu::new(&mut cx);
    events.iter().for_each(|&event| menu.handle_event(event, &mut cx).unwrap());
    menu.state()
}

#[test]
fn an_unset_history_takes_its_default_or_the_usual_child() {
    assert_eq!(menu_after(&[MenuEvent::Deep]), MenuState::S1);
    assert_eq!(menu_after(&[MenuEvent::Shallow]), MenuState::First);
}

#[test]
fn a_shallow_history_remembers_only_the_child() {
    use MenuEvent::{Deep, Last, Leave, Shallow};
    assert_eq!(menu_after(&[Shallow, Last, Leave, Deep]), MenuState::S3);
    assert_eq!(menu_after(&[Shallow, Last, Leave, Shallow]), MenuState::S2);
}

#[test]
fn a_state_may_start_by_its_own_history() {
    use MenuEvent::{Keep, Last, Leave};
    assert_eq!(menu_after(&[Keep]), MenuState::K2);
    assert_eq!(menu_after(&[Keep, Last, Leave, Keep]), MenuState::K1);
}

fsm_script! {
    Script: Oven
    States: <paused on[parallel]<heat<warming baking> fan<slow fast>>>
    StartState: <baking slow>
    Variables: beats: u32, warnings: u32
    Rules:
        warming | Timeout(1s) | baking
        baking  | Timeout(10s) | paused
        on      | Timeout(2s) -> { self.warnings += 1 }
        fan     | Every(4s) -> { self.beats += 1 }
        slow    | EventReceived("Faster") | fast
        on      | EventReceived("Pause") | paused
        paused  | EventReceived("Resume") | Resume(on)
        paused  | EventReceived("Again") | History(on)
        paused  | EventReceived("Start") | on
}

fn oven_at(script: &[(u64, Option<OvenEvent>)]) -> Oven {
    let mut cx = Context::new();
    let mut oven = Oven::new(&mut cx);
    for &(seconds, event) in script {
        cx.set_now(Time::from_secs(seconds));
        oven.deliver_events(event, &mut cx);
        oven.pulse(&mut cx).unwrap();
    }
    oven
}

#[test]
fn resume_goes_on_with_the_time_that_was_left() {
    use OvenEvent::{Again, Faster, Pause, Resume};
    let paused = [(3, Some(Faster)), (3, Some(Pause))];
    let oven = oven_at(&[paused[0], paused[1], (100, Some(Resume))]);
    assert_eq!(names(oven.states()), "baking fast");
    assert_eq!(oven.next_deadline(), Some(Time::from_secs(101)));

    let oven = oven_at(&[paused[0], paused[1], (100, Some(Resume)), (106, None)]);
    assert_eq!((oven.state(), oven.warnings), (OvenState::On, 1));
    assert_eq!(oven.next_deadline(), Some(Time::from_secs(107)));

    let afresh = oven_at(&[paused[0], paused[1], (100, Some(Again))]);
    assert_eq!(afresh.next_deadline(), Some(Time::from_secs(100) + Duration::from_secs(2)));
}

#[test]
fn a_timeout_that_left_its_state_starts_afresh_on_resume() {
    let resumed = [(10, None), (50, Some(OvenEvent::Resume)), (59, None)];
    assert_eq!(oven_at(&resumed).state(), OvenState::On);
    assert_eq!(oven_at(&[&resumed[..], &[(60, None)]].concat()).state(), OvenState::Paused);
}

fsm_script! {
    Script: Tape
    States: <stopped Resume(position: u32)>
    StartState: stopped
    Events: event:Play(position: u32)
    Rules:
        stopped | EventReceived(Play(position)) | Resume(position)
        Resume  | EventReceived(Play) | stopped
}

#[test]
fn a_state_with_data_may_still_be_called_resume() {
    let mut cx = Context::new();
    let mut tape = Tape::new(&mut cx);
    tape.handle_event(TapeEvent::Play { position: 7 }, &mut cx).unwrap();
    assert!(matches!(tape.state_data(), Some(TapeStateData::Resume { position: 7 })));
}

fsm_script! {
    Script: Tie
    Allow: dead_end
    States: <on<first second> away>
    StartState: on
    Rules:
        first | Timeout(1s) | away
        on    | Timeout(1s) | second
        away  | EventReceived("Back") | Resume(on)
}

#[test]
fn a_timer_that_comes_back_due_fires_in_the_same_call() {
    let mut cx = Context::new();
    let mut tie = Tie::new(&mut cx);
    cx.set_now(Time::from_secs(1));
    tie.pulse(&mut cx).unwrap();
    tie.handle_event(TieEvent::Back, &mut cx).unwrap();
    assert_eq!(tie.state(), TieState::Second);
}
