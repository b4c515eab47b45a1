//! Protocols from the benchmarks of Lange and Yoshida's kmc (CAV 2019), with that tool's verdicts.
//!
//! There a send waits for room, and a machine reads only from the peers that its state names. So
//! these run with backpressure, sending states are `blocking`, and other messages are deferred. A
//! free choice is a question to the environment.

use fsm_runtime::explore::{Explorable, Explorer, Problem};
use fsm_runtime::{Address, fsm_script};

use crate::failure;

/// Whether some run never ends, whatever else is wrong.
fn can_run_forever<P: Explorable>(explorer: Explorer<P>) -> bool {
    let report = explorer.may_wait(|_: &P| true).tolerate(|_, _| true).must_terminate().check();
    assert!(report.passed() || report.problem() == Some(Problem::Endless), "{report}");
    !report.passed()
}

#[track_caller]
fn assert_safe_and_endless<P: Explorable>(explorer: impl Fn() -> Explorer<P>, capacity: u32) {
    let explorer = || explorer().capacity(capacity).backpressure();
    explorer().check().assert_passed();
    assert!(can_run_forever(explorer()));
}

fsm_script! {
    Protocol: AlternatingBit
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        msg:d0  msg:d1  msg:a0  msg:a1

    Script: Sender
    Derive: Clone, PartialEq, Eq, Hash
    States: <s0[blocking] s1 s2[blocking] s3 s4[blocking] s5[blocking]>
    StartState: s0
    Rules:
        <s0 s4> | noCondition -> Send("r", d0) | s1
        s1 | MessageReceived(a0) | s2
        [name = wrong-a1] s1 | MessageReceived(a1) | s4
        <s2 s5> | noCondition -> Send("r", d1) | s3
        s3 | MessageReceived(a1) | s0
        [name = wrong-a0] s3 | MessageReceived(a0) | s5

    Script: Receiver
    Derive: Clone, PartialEq, Eq, Hash
    States: <r0 r1[blocking] r2 r3[blocking] r4[blocking] r5>
    StartState: r0
    FinalStates: <r5>
    Rules:
        r0 | MessageReceived(d0) | r1
        [name = wrong-d1] r0 | MessageReceived(d1) | r5
        <r1 r4> | noCondition -> Send("s", a0) | r2
        [name = wrong-d0] r2 | MessageReceived(d0) | r4
        r2 | MessageReceived(d1) | r3
        r3 | noCondition -> Send("s", a1) | r0
}

#[test]
fn alternating_bit_is_safe() {
    let explorer = || {
        Explorer::<AlternatingBit>::new(["s", "r"])
            .start("s", Sender::new)
            .start("r", Receiver::new)
    };
    assert_safe_and_endless(explorer, 1);
    let unfired: Vec<_> = explorer().check().unfired_rules.iter().map(|rule| rule.name).collect();
    assert_eq!(unfired, ["wrong-a1", "wrong-a0", "wrong-d1", "wrong-d0"]);
}

fsm_script! {
    Protocol: Bargain
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        msg:haggle  msg:price  msg:happy  msg:info  out:Choose  event:Left  event:Right

    Script: Buyer
    Derive: Clone, PartialEq, Eq, Hash
    States: <a0 a1 a2[blocking] a3>
    StartState: a0
    FinalStates: <a3>
    Rules:
        a0 | Entry -> Emit(Choose)
        a0 | EventReceived(Left) -> Send("b", haggle) | a1
        a1 | MessageReceived(price) | a0
        a0 | EventReceived(Right) -> Send("b", happy) | a2
        a2 | noCondition -> Send("c", info) | a3

    Script: Seller
    Derive: Clone, PartialEq, Eq, Hash
    States: <b0 b1[blocking] b2>
    StartState: b0
    FinalStates: <b2>
    Rules:
        b0 | MessageReceived(haggle) | b1
        b1 | noCondition -> Send("a", price) | b0
        b0 | MessageReceived(happy) | b2

    Script: Bystander
    Derive: Clone, PartialEq, Eq, Hash
    States: <c0 c1>
    StartState: c0
    FinalStates: <c1>
    Rules:
        c0 | MessageReceived(info) | c1
}

#[test]
fn bargain_is_safe() {
    let explorer = || {
        Explorer::<Bargain>::new(["a", "b", "c"])
            .start("a", Buyer::new)
            .start("b", Seller::new)
            .start("c", Bystander::new)
            .answer(|_| vec![BargainEvent::Left, BargainEvent::Right])
    };
    assert_safe_and_endless(explorer, 1);
}

fsm_script! {
    Protocol: Logging
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        msg:req  msg:data  msg:ok  msg:ko  msg:error  msg:log  out:Choose  event:Left  event:Right

    Script: Client
    Derive: Clone, PartialEq, Eq, Hash
    States: <c0[blocking] c1[blocking] c2 c3 c4>
    StartState: c0
    FinalStates: <c3 c4>
    Rules:
        c0 | noCondition -> Send("s", req) | c1
        c1 | noCondition -> Send("s", data) | c2
        c1 | MessageReceived(ok) OR MessageReceived(ko) -> Defer
        c2 | MessageReceived(ko) | c0
        c2 | MessageReceived(error) | c3
        c2 | MessageReceived(ok) | c4

    Script: Server
    Derive: Clone, PartialEq, Eq, Hash
    States: <s0 s1 s2 s3 s4[blocking]>
    StartState: s0
    Rules:
        s0 | MessageReceived(req) -> Emit(Choose) | s1
        s1 | EventReceived(Left) -> Send("c", ko) | s2
        s1 | EventReceived(Right) -> Send("c", ok) | s3
        s1 | MessageReceived(data) -> Defer
        s2 | MessageReceived(data) | s0
        s3 | MessageReceived(data) | s4
        s4 | noCondition -> Send("l", log) | s4

    Script: Logger
    Derive: Clone, PartialEq, Eq, Hash
    States: <l0>
    StartState: l0
    Rules:
        l0 | MessageReceived(log) | l0
}

#[test]
fn client_server_logger_is_safe() {
    let explorer = || {
        Explorer::<Logging>::new(["c", "s", "l"])
            .start("c", Client::new)
            .start("s", Server::new)
            .start("l", Logger::new)
            .answer(|_| vec![LoggingEvent::Left, LoggingEvent::Right])
    };
    assert_safe_and_endless(explorer, 1);
}

fsm_script! {
    Protocol: Commit
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        msg:update  msg:ok

    Script: Manager
    Derive: Clone, PartialEq, Eq, Hash
    States: <m0 m1[blocking] m2[blocking] m3 m4 m5[blocking]>
    StartState: m0
    Rules:
        m0 | MessageReceived(update) | m1
        m1 | noCondition -> Send("x", update) | m2
        m2 | noCondition -> Send("y", update) | m3
        m3 | MessageReceived(ok) AND { sender.agent.as_str() == "x" } | m4
        m4 | MessageReceived(ok) AND { sender.agent.as_str() == "y" } | m5
        m5 | noCondition -> Send("c", ok) | m0
        <m2 m3> | MessageReceived(ok) -> Defer

    Script: Customer
    Derive: Clone, PartialEq, Eq, Hash
    States: <c0[blocking] c1>
    StartState: c0
    Rules:
        c0 | noCondition -> Send("m", update) | c1
        c1 | MessageReceived(ok) | c0

    Script: Replica
    Derive: Clone, PartialEq, Eq, Hash
    States: <r0 r1[blocking]>
    StartState: r0
    Rules:
        r0 | MessageReceived(update) | r1
        r1 | noCondition -> Send("m", ok) | r0
}

#[test]
fn commit_is_safe() {
    let explorer = || {
        Explorer::<Commit>::new(["m", "c", "x", "y"])
            .start("m", Manager::new)
            .start("c", Customer::new)
            .start("x", Replica::new)
            .start("y", Replica::new)
    };
    assert_safe_and_endless(explorer, 1);
    assert_eq!(explorer().check().unfired_rules, [], "a `Defer` rule fires like any other");
}

fsm_script! {
    Protocol: TwoSlots
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        msg:a  msg:b

    Script: First
    Derive: Clone, PartialEq, Eq, Hash
    States: <a0[blocking] a1[blocking] a2>
    StartState: a0
    Rules:
        a0 | noCondition -> Send("b", a) | a1
        a1 | noCondition -> Send("b", a) | a2
        a2 | MessageReceived(b) | a0
        <a0 a1> | MessageReceived(b) -> Defer

    Script: Second
    Derive: Clone, PartialEq, Eq, Hash
    States: <b0[blocking] b1[blocking] b2 b3>
    StartState: b0
    Rules:
        b0 | noCondition -> Send("a", b) | b1
        b1 | noCondition -> Send("a", b) | b2
        b2 | MessageReceived(a) | b3
        b3 | MessageReceived(a) | b1
        <b0 b1> | MessageReceived(a) -> Defer
}

#[test]
fn sending_twice_before_reading_needs_two_slots() {
    let explorer =
        || Explorer::<TwoSlots>::new(["a", "b"]).start("a", First::new).start("b", Second::new);
    let jam = failure(&explorer().capacity(1).backpressure(), Problem::FullQueue);
    assert!(jam.explanation().starts_with("nothing can move"), "{jam}");
    assert_safe_and_endless(explorer, 2);
}

fsm_script! {
    Protocol: Uncoordinated
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        msg:x  msg:y  msg:a  msg:b  out:Choose  event:Left  event:Right

    Script: Chooser
    Derive: Clone, PartialEq, Eq, Hash
    States: <choosing chosen>
    StartState: choosing
    FinalStates: <chosen>
    Parameters:
        left: UncoordinatedMessage
        right: UncoordinatedMessage
    Rules:
        choosing | Entry -> Emit(Choose)
        choosing | EventReceived(Left) -> Send("b", { self.left }) | chosen
        choosing | EventReceived(Right) -> Send("b", { self.right }) | chosen

    Script: Picky
    Derive: Clone, PartialEq, Eq, Hash
    States: <b0 b1 b2 b3>
    StartState: b0
    FinalStates: <b3>
    Rules:
        b0 | MessageReceived(a) | b1
        b0 | MessageReceived(b) | b2
        b0 | MessageReceived(x) OR MessageReceived(y) -> Defer
        b1 | MessageReceived(y) | b3
        b2 | MessageReceived(x) | b3
}

#[test]
fn an_uncoordinated_choice_sends_what_cannot_be_taken() {
    use UncoordinatedMessage::{A, B, X, Y};
    let explorer = Explorer::<Uncoordinated>::new(["a", "b", "c"])
        .start("a", |cx| Chooser::new(X, Y, cx))
        .start("b", Picky::new)
        .start("c", |cx| Chooser::new(A, B, cx))
        .answer(|_| vec![UncoordinatedEvent::Left, UncoordinatedEvent::Right])
        .capacity(1)
        .backpressure();
    assert_eq!(failure(&explorer, Problem::HandedBack).steps().len(), 4);
    assert!(!can_run_forever(explorer));
}

fsm_script! {
    Protocol: Dinner
    Derive: Clone, PartialEq, Eq, Hash
    Events:
        msg:left  msg:right  msg:down

    Script: Fork
    Derive: Clone, PartialEq, Eq, Hash
    States: <f0 f1[blocking] f2 f3[blocking] f4>
    StartState: f0
    Rules:
        f0 | MessageReceived(right) | f1
        f1 | noCondition -> Reply(right) | f2
        f0 | MessageReceived(left) | f3
        f3 | noCondition -> Reply(left) | f4
        <f2 f4> | MessageReceived(down) | f0
        <f1 f2 f3 f4> | MessageReceived(left) OR MessageReceived(right) -> Defer

    Script: Philosopher
    Derive: Clone, PartialEq, Eq, Hash
    States: <p0[blocking] p1 p2[blocking] p3 p4[blocking] p5[blocking]>
    StartState: p0
    Parameters:
        left: Address
        right: Address
    Rules:
        p0 | noCondition -> Send(self.left, left) | p1
        p1 | MessageReceived(left) | p2
        p2 | noCondition -> Send(self.right, right) | p3
        p3 | MessageReceived(right) | p4
        p4 | noCondition -> Send(self.left, down) | p5
        p5 | noCondition -> Send(self.right, down) | p0
}

#[test]
fn philosophers_deadlock() {
    let mut explorer = Explorer::<Dinner>::new(["f0", "f1", "f2", "p0", "p1", "p2"]);
    for (seat, left, right) in [("p0", "f0", "f1"), ("p1", "f1", "f2"), ("p2", "f2", "f0")] {
        let philosopher = move |cx: &mut _| Philosopher::new(left.into(), right.into(), cx);
        explorer = explorer.start(left, Fork::new).start(seat, philosopher);
    }
    let explorer = explorer.capacity(1).backpressure();
    let deadlock = failure(&explorer, Problem::Deadlock);
    assert_eq!(deadlock.explanation().matches("Philosopher is in `p3`").count(), 3, "{deadlock}");
    assert!(can_run_forever(explorer));
}
