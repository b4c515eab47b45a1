//! The order of exits, actions and entries, and of the rules that compete for one trigger.

use fsm_runtime::{Context, fsm_script};

fsm_script! {
    Script: Tree
    States: <p<a a2 m<m1 m2>> q<b b2> plain<c> end>
    StartState: p
    FinalStates: <end>
    Variables: log: Vec<String>
    Events:
        event:Again event:Across event:Stay event:Down event:Up event:Next event:Back
        event:Home event:Who event:Alarm event:Quit event:Aside
    Rules:
        p  | Entry -> say("+p");   p  | Exit -> say("-p")
        a  | Entry -> say("+a");   a  | Exit -> say("-a")
        m  | Entry -> say("+m");   m  | Exit -> say("-m")
        m2 | Entry -> say("+m2");  m2 | Exit -> say("-m2")
        q  | Entry -> say("+q");   q  | Exit -> say("-q")
        b  | Entry -> { self.log.push(format!("+b in {}", self.state())) }
        c  | Entry -> say("+c");   c  | Exit -> say("-c")
        end | Entry -> say("+end")

        a  | EventReceived(Again) -> say("act") | a
        a  | EventReceived(Across) -> { self.log.push(format!("act in {}", self.state())) } | q
        a  | EventReceived(Stay) -> say("first"), say("second"), noFunction
        p  | EventReceived(Down) | m2
        m  | EventReceived(Up) | p
        <a b> | EventReceived(Next) | b2
        b2 | EventReceived(Next) | a2
        m1 | EventReceived(Next) | m2
        p  | EventReceived(Across) | q
        <q plain> | EventReceived(Back) | History(p)
        *  | EventReceived(Home) | m
        *  | EventReceived(Aside) | plain
        *  | EventReceived(Quit) | end

        *  | EventReceived(Who) -> say("teleport")
        p  | EventReceived(Who) -> say("parent")
        a  | EventReceived(Who) -> say("leaf")
        a  | EventReceived(Alarm) AND { self.log.len() < 99 } -> say("leaf")
        [urgent] * | EventReceived(Alarm) AND { self.log.is_empty() } -> say("urgent")
    Functions:
        fn say(&mut self, line: &str) { self.log.push(line.to_owned()) }
}

use TreeEvent::*;

/// What the last of these events does.
fn last_of(events: &[TreeEvent]) -> (Vec<String>, Tree) {
    let mut cx = Context::new();
    let mut tree = Tree::new(&mut cx);
    for &event in events {
        tree.log.clear();
        tree.handle_event(event, &mut cx).unwrap();
    }
    (tree.log.clone(), tree)
}

#[track_caller]
fn assert_does(events: &[TreeEvent], expected: &[&str]) {
    assert_eq!(last_of(events).0, expected);
}

#[test]
fn new_enters_the_start_state_from_the_outside_in() {
    assert_does(&[], &["+p", "+a"]);
}

#[test]
fn a_loop_exits_acts_and_enters_but_an_internal_rule_only_acts() {
    assert_does(&[Again], &["-a", "act", "+a"]);
    assert_does(&[Stay], &["first", "second"]);
}

#[test]
fn the_action_runs_after_the_exits_and_before_the_state_changes() {
    assert_does(&[Across], &["-a", "-p", "act in a", "+q", "+b in b"]);
}

#[test]
fn a_parent_without_hooks_does_not_hide_those_of_its_child() {
    assert_does(&[Aside], &["-a", "-p", "+c"]);
    assert_does(&[Aside, Quit], &["-c", "+end"]);
}

#[test]
fn states_that_hold_both_source_and_target_stay_active() {
    assert_does(&[Down], &["-a", "+m", "+m2"]);
    assert_does(&[Down, Down], &["-m2", "-m", "+m", "+m2"]);
    assert_does(&[Home], &["-a", "+m"]);
    assert_does(&[Across, Home], &["-q", "+p", "+m"]);
}

#[test]
fn a_target_that_is_active_is_left_and_entered_again() {
    assert_does(&[Down, Up], &["-m2", "-m", "-p", "+p", "+a"]);
}

#[test]
fn history_returns_to_the_last_leaf() {
    assert_does(&[Down, Across, Back], &["-q", "+p", "+m", "+m2"]);
    let (_, tree) = last_of(&[Next, Next, Aside, Back]);
    assert_eq!(tree.state(), TreeState::A2);
    assert!(tree.is_in(TreeState::P) && !tree.is_in(TreeState::M) && !tree.is_in(TreeState::Q));
}

#[test]
fn a_teleport_applies_neither_in_its_target_nor_in_a_final_state() {
    for (before, reason) in
        [(Home, fsm_runtime::Reason::Unhandled), (Quit, fsm_runtime::Reason::Finished)]
    {
        let (_, mut tree) = last_of(&[before]);
        assert_eq!(
            tree.handle_event(Home, &mut Context::new()).unwrap_err().reason(),
            Some(reason)
        );
    }
}

#[test]
fn urgent_rules_go_first_and_then_the_innermost() {
    assert_does(&[Who], &["leaf"]);
    assert_does(&[Down, Who], &["parent"]);
    assert_does(&[Across, Who], &["teleport"]);
    assert_does(&[Alarm], &["urgent"]);
}

fsm_script! {
    Script: Poller
    States: <outer<first[blocking] second[blocking] third> done>
    StartState: first
    FinalStates: <done>
    Variables: log: Vec<&'static str>
    Events: event:Skip
    Rules:
        third  | During -> { self.log.push("third") }
        first  | During -> { self.log.push("first") }
        outer  | During -> { self.log.push("outer") }
        first  | noCondition | second
        second | noCondition | third
        second | EventReceived(Skip) | done
        third  | noCondition | done
}

#[test]
fn a_blocking_state_ends_the_pulse_and_during_hooks_open_each() {
    let mut cx = Context::new();
    let mut poller = Poller::new(&mut cx);
    poller.pulse(&mut cx).unwrap();
    assert_eq!((poller.state(), &poller.log[..]), (PollerState::Second, &["outer", "first"][..]));
    poller.pulse(&mut cx).unwrap();
    assert_eq!((poller.state(), &poller.log[2..]), (PollerState::Done, &["outer"][..]));
}

#[test]
fn input_goes_before_the_other_rules_of_a_blocking_state() {
    let mut cx = Context::new().observed_by(fsm_runtime::observe::Recorder::new());
    let mut poller = Poller::new(&mut cx);
    poller.pulse(&mut cx).unwrap();
    poller.handle_event(PollerEvent::Skip, &mut cx).unwrap();
    assert_eq!(cx.observer.take(), ["first -> second", "second -> done on Skip"]);
}

fsm_script! {
    Script: Session
    States: <on<handshake<hello auth> ready>>
    StartState: auth
    Variables: log: Vec<&'static str>
    Events: event:Retry event:Reset event:Reboot event:Anywhere
    Rules:
        on        | Entry -> { self.log.push("+on") }
        on        | Exit -> { self.log.push("-on") }
        handshake | Entry -> { self.log.push("+handshake") }
        handshake | Exit -> { self.log.push("-handshake") }
        handshake | Timeout(10s) | ready
        auth      | EventReceived(Retry) | hello
        on        | EventReceived(Reset) | hello
        [reenter]
        on        | EventReceived(Reboot) | hello
        *         | EventReceived(Anywhere) | hello
}

#[test]
fn exits_start_from_the_source_of_the_rule() {
    use fsm_runtime::Time;
    for (event, log, deadline) in [
        (SessionEvent::Retry, &[][..], 10),
        (SessionEvent::Anywhere, &[], 10),
        (SessionEvent::Reset, &["-handshake", "+handshake"], 14),
        (SessionEvent::Reboot, &["-handshake", "-on", "+on", "+handshake"], 14),
    ] {
        let mut cx = Context::new();
        let mut session = Session::new(&mut cx);
        session.log.clear();
        cx.set_now(Time::from_secs(4));
        session.handle_event(event, &mut cx).unwrap();
        assert_eq!(session.log, log, "{event:?}");
        assert_eq!(session.next_deadline(), Some(Time::from_secs(deadline)), "{event:?}");
    }
}
