//! Three levels of states, with hooks whose order the checksum checks.

use fsm_runtime::fsm_script;
use statig::prelude::*;

use crate::harness::{Bench, Order, draw, mix, script_case};

#[derive(Clone, Copy)]
pub enum Event {
    Leaf,
    Mid,
    Top,
    Tick,
}

#[derive(Clone, Copy)]
enum Leaf {
    Axp,
    Axq,
    Ayp,
    Ayq,
    Bxp,
    Bxq,
    Byp,
    Byq,
}

/// The hierarchy flattened by hand: each arm lists its exits (100 + id) and entries (id).
struct ByHand {
    leaf: Leaf,
    hash: u64,
}

impl ByHand {
    fn new() -> Self {
        Self { leaf: Leaf::Axp, hash: [1, 2, 3].into_iter().fold(0, mix) }
    }

    #[inline(always)]
    fn step(&mut self, event: Event) {
        use {
            Event::{Mid, Tick, Top},
            Leaf::*,
        };
        match (event, self.leaf) {
            (Event::Leaf, Axp) => self.go([103, 4], Axq),
            (Mid, Axp) => self.go([103, 102, 5, 6], Ayp),
            (Top, Axp) => self.go([103, 102, 101, 8, 9, 10], Bxp),
            (Event::Leaf, Axq) => self.go([104, 3], Axp),
            (Mid, Axq) => self.go([104, 102, 5, 6], Ayp),
            (Top, Axq) => self.go([104, 102, 101, 8, 9, 10], Bxp),
            (Event::Leaf, Ayp) => self.go([106, 7], Ayq),
            (Mid, Ayp) => self.go([106, 105, 2, 3], Axp),
            (Top, Ayp) => self.go([106, 105, 101, 8, 9, 10], Bxp),
            (Event::Leaf, Ayq) => self.go([107, 6], Ayp),
            (Mid, Ayq) => self.go([107, 105, 2, 3], Axp),
            (Top, Ayq) => self.go([107, 105, 101, 8, 9, 10], Bxp),
            (Event::Leaf, Bxp) => self.go([110, 11], Bxq),
            (Mid, Bxp) => self.go([110, 109, 12, 13], Byp),
            (Top, Bxp) => self.go([110, 109, 108, 1, 2, 3], Axp),
            (Event::Leaf, Bxq) => self.go([111, 10], Bxp),
            (Mid, Bxq) => self.go([111, 109, 12, 13], Byp),
            (Top, Bxq) => self.go([111, 109, 108, 1, 2, 3], Axp),
            (Event::Leaf, Byp) => self.go([113, 14], Byq),
            (Mid, Byp) => self.go([113, 112, 9, 10], Bxp),
            (Top, Byp) => self.go([113, 112, 108, 1, 2, 3], Axp),
            (Event::Leaf, Byq) => self.go([114, 13], Byp),
            (Mid, Byq) => self.go([114, 112, 9, 10], Bxp),
            (Top, Byq) => self.go([114, 112, 108, 1, 2, 3], Axp),
            (Tick, _) => self.hash = mix(self.hash, 999),
        }
    }

    #[inline(always)]
    fn go<const N: usize>(&mut self, hooks: [u64; N], target: Leaf) {
        self.hash = hooks.into_iter().fold(self.hash, mix);
        self.leaf = target;
    }
}

macro_rules! script {
    ($name:ident, $($sections:tt)*) => {
        fsm_script! {
            Script: $name
            $($sections)*
            States: <A<Ax<Axp Axq> Ay<Ayp Ayq>> B<Bx<Bxp Bxq> By<Byp Byq>>>
            StartState: A
            Variables: hash: u64
            Events: event:Leaf event:Mid event:Top event:Tick
            Rules:
                <A B> | EventReceived(Tick) -> note(999)
                A   | EventReceived(Top) | B;  A | Entry -> note(1);  A | Exit -> note(101)
                Ax  | EventReceived(Mid) | Ay;  Ax | Entry -> note(2);  Ax | Exit -> note(102)
                Axp | EventReceived(Leaf) | Axq;  Axp | Entry -> note(3);  Axp | Exit -> note(103)
                Axq | EventReceived(Leaf) | Axp;  Axq | Entry -> note(4);  Axq | Exit -> note(104)
                Ay  | EventReceived(Mid) | Ax;  Ay | Entry -> note(5);  Ay | Exit -> note(105)
                Ayp | EventReceived(Leaf) | Ayq;  Ayp | Entry -> note(6);  Ayp | Exit -> note(106)
                Ayq | EventReceived(Leaf) | Ayp;  Ayq | Entry -> note(7);  Ayq | Exit -> note(107)
                B   | EventReceived(Top) | A;  B | Entry -> note(8);  B | Exit -> note(108)
                Bx  | EventReceived(Mid) | By;  Bx | Entry -> note(9);  Bx | Exit -> note(109)
                Bxp | EventReceived(Leaf) | Bxq;  Bxp | Entry -> note(10);  Bxp | Exit -> note(110)
                Bxq | EventReceived(Leaf) | Bxp;  Bxq | Entry -> note(11);  Bxq | Exit -> note(111)
                By  | EventReceived(Mid) | Bx;  By | Entry -> note(12);  By | Exit -> note(112)
                Byp | EventReceived(Leaf) | Byq;  Byp | Entry -> note(13);  Byp | Exit -> note(113)
                Byq | EventReceived(Leaf) | Byp;  Byq | Entry -> note(14);  Byq | Exit -> note(114)
            Functions:
                fn note(&mut self, value: u64) { self.hash = mix(self.hash, value) }
        }
    };
}

script!(Nested,);
script!(Bare, Capacity: 0);

#[derive(Default)]
struct Statig(u64);

#[state_machine(initial = "State::axp()")]
impl Statig {
    #[superstate(entry_action = "enter_a", exit_action = "exit_a")]
    fn a(&mut self, event: &Event) -> Outcome<State> {
        match event {
            Event::Top => Transition(State::bxp()),
            Event::Tick => {
                self.0 = mix(self.0, 999);
                Handled
            }
            _ => Super,
        }
    }

    #[superstate(superstate = "a", entry_action = "enter_ax", exit_action = "exit_ax")]
    fn ax(event: &Event) -> Outcome<State> {
        if let Event::Mid = event { Transition(State::ayp()) } else { Super }
    }

    #[state(superstate = "ax", entry_action = "enter_axp", exit_action = "exit_axp")]
    fn axp(event: &Event) -> Outcome<State> {
        if let Event::Leaf = event { Transition(State::axq()) } else { Super }
    }

    #[state(superstate = "ax", entry_action = "enter_axq", exit_action = "exit_axq")]
    fn axq(event: &Event) -> Outcome<State> {
        if let Event::Leaf = event { Transition(State::axp()) } else { Super }
    }

    #[superstate(superstate = "a", entry_action = "enter_ay", exit_action = "exit_ay")]
    fn ay(event: &Event) -> Outcome<State> {
        if let Event::Mid = event { Transition(State::axp()) } else { Super }
    }

    #[state(superstate = "ay", entry_action = "enter_ayp", exit_action = "exit_ayp")]
    fn ayp(event: &Event) -> Outcome<State> {
        if let Event::Leaf = event { Transition(State::ayq()) } else { Super }
    }

    #[state(superstate = "ay", entry_action = "enter_ayq", exit_action = "exit_ayq")]
    fn ayq(event: &Event) -> Outcome<State> {
        if let Event::Leaf = event { Transition(State::ayp()) } else { Super }
    }

    #[superstate(entry_action = "enter_b", exit_action = "exit_b")]
    fn b(&mut self, event: &Event) -> Outcome<State> {
        match event {
            Event::Top => Transition(State::axp()),
            Event::Tick => {
                self.0 = mix(self.0, 999);
                Handled
            }
            _ => Super,
        }
    }

    #[superstate(superstate = "b", entry_action = "enter_bx", exit_action = "exit_bx")]
    fn bx(event: &Event) -> Outcome<State> {
        if let Event::Mid = event { Transition(State::byp()) } else { Super }
    }

    #[state(superstate = "bx", entry_action = "enter_bxp", exit_action = "exit_bxp")]
    fn bxp(event: &Event) -> Outcome<State> {
        if let Event::Leaf = event { Transition(State::bxq()) } else { Super }
    }

    #[state(superstate = "bx", entry_action = "enter_bxq", exit_action = "exit_bxq")]
    fn bxq(event: &Event) -> Outcome<State> {
        if let Event::Leaf = event { Transition(State::bxp()) } else { Super }
    }

    #[superstate(superstate = "b", entry_action = "enter_by", exit_action = "exit_by")]
    fn by(event: &Event) -> Outcome<State> {
        if let Event::Mid = event { Transition(State::bxp()) } else { Super }
    }

    #[state(superstate = "by", entry_action = "enter_byp", exit_action = "exit_byp")]
    fn byp(event: &Event) -> Outcome<State> {
        if let Event::Leaf = event { Transition(State::byq()) } else { Super }
    }

    #[state(superstate = "by", entry_action = "enter_byq", exit_action = "exit_byq")]
    fn byq(event: &Event) -> Outcome<State> {
        if let Event::Leaf = event { Transition(State::byp()) } else { Super }
    }

    #[action]
    fn enter_a(&mut self) {
        self.0 = mix(self.0, 1);
    }

    #[action]
    fn exit_a(&mut self) {
        self.0 = mix(self.0, 101);
    }

    #[action]
    fn enter_ax(&mut self) {
        self.0 = mix(self.0, 2);
    }

    #[action]
    fn exit_ax(&mut self) {
        self.0 = mix(self.0, 102);
    }

    #[action]
    fn enter_axp(&mut self) {
        self.0 = mix(self.0, 3);
    }

    #[action]
    fn exit_axp(&mut self) {
        self.0 = mix(self.0, 103);
    }

    #[action]
    fn enter_axq(&mut self) {
        self.0 = mix(self.0, 4);
    }

    #[action]
    fn exit_axq(&mut self) {
        self.0 = mix(self.0, 104);
    }

    #[action]
    fn enter_ay(&mut self) {
        self.0 = mix(self.0, 5);
    }

    #[action]
    fn exit_ay(&mut self) {
        self.0 = mix(self.0, 105);
    }

    #[action]
    fn enter_ayp(&mut self) {
        self.0 = mix(self.0, 6);
    }

    #[action]
    fn exit_ayp(&mut self) {
        self.0 = mix(self.0, 106);
    }

    #[action]
    fn enter_ayq(&mut self) {
        self.0 = mix(self.0, 7);
    }

    #[action]
    fn exit_ayq(&mut self) {
        self.0 = mix(self.0, 107);
    }

    #[action]
    fn enter_b(&mut self) {
        self.0 = mix(self.0, 8);
    }

    #[action]
    fn exit_b(&mut self) {
        self.0 = mix(self.0, 108);
    }

    #[action]
    fn enter_bx(&mut self) {
        self.0 = mix(self.0, 9);
    }

    #[action]
    fn exit_bx(&mut self) {
        self.0 = mix(self.0, 109);
    }

    #[action]
    fn enter_bxp(&mut self) {
        self.0 = mix(self.0, 10);
    }

    #[action]
    fn exit_bxp(&mut self) {
        self.0 = mix(self.0, 110);
    }

    #[action]
    fn enter_bxq(&mut self) {
        self.0 = mix(self.0, 11);
    }

    #[action]
    fn exit_bxq(&mut self) {
        self.0 = mix(self.0, 111);
    }

    #[action]
    fn enter_by(&mut self) {
        self.0 = mix(self.0, 12);
    }

    #[action]
    fn exit_by(&mut self) {
        self.0 = mix(self.0, 112);
    }

    #[action]
    fn enter_byp(&mut self) {
        self.0 = mix(self.0, 13);
    }

    #[action]
    fn exit_byp(&mut self) {
        self.0 = mix(self.0, 113);
    }

    #[action]
    fn enter_byq(&mut self) {
        self.0 = mix(self.0, 14);
    }

    #[action]
    fn exit_byq(&mut self) {
        self.0 = mix(self.0, 114);
    }
}

pub fn run(bench: &mut Bench, order: Order) {
    if !bench.workload(&format!("hierarchy, {order:?}")) {
        return;
    }
    let drawn = draw(order, |numbers| (numbers.below(4), true));
    macro_rules! events {
        ($ty:ident) => {
            drawn.iter().map(|&index| [$ty::Leaf, $ty::Mid, $ty::Top, $ty::Tick][index])
        };
    }
    bench.case(("match", size_of::<ByHand>()), events!(Event), ByHand::new, ByHand::step, |it| {
        it.hash
    });
    script_case!(bench, "fsm-script", Nested, events!(NestedEvent), |it: &Nested| it.hash);
    script_case!(bench, "fsm-script, Capacity: 0", Bare, events!(BareEvent), |it: &Bare| it.hash);
    let new = || Statig::default().uninitialized_state_machine().init();
    bench.case(
        ("statig", size_of_val(&new())),
        events!(Event),
        new,
        |it, event| it.handle(&event),
        |it| it.0,
    );
}
