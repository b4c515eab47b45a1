//! The text of the programs to build. Each takes an edition, which changes one transition.

use std::fmt::Write;

#[derive(Clone, Copy, Debug)]
pub enum Actions {
    /// Each of the four events bumps its own counter.
    Shared,
    /// Each rule adds a number of its own.
    Distinct,
}

/// State `i` on event `k` goes to `[i + 1, 7i + 3, 13i + 5, i + n/2][k]`.
pub struct Ring {
    pub states: usize,
    pub actions: Actions,
    pub edition: usize,
}

pub const SCRIPT_MAIN: &str = "
fn main() {
    let mut cx = fsm_runtime::Context::new();
    let mut ring = Ring::new(&mut cx);
    for step in 0..std::hint::black_box(1000_usize) {
        let events = [RingEvent::E0, RingEvent::E1, RingEvent::E2, RingEvent::E3];
        _ = ring.handle_event(events[step * step / 7 % 4], &mut cx);
    }
    println!(\"{:?}\", ring.counters);
}";

const EVENTS: &str = "
#[derive(Clone, Copy)]
pub enum Event { E0, E1, E2, E3 }
fn events() -> impl Iterator<Item = Event> {
    (0..std::hint::black_box(1000_usize))
        .map(|step| [Event::E0, Event::E1, Event::E2, Event::E3][step * step / 7 % 4])
}";

const HEAD: &str =
    "Script: Ring\nVariables: counters: [u64; 4]\nEvents: event:E0 event:E1 event:E2 event:E3\n";

pub fn inline(script: &str) -> String {
    format!("fsm_runtime::fsm_script! {{\n{script}}}\n{SCRIPT_MAIN}")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        _ = writeln!(text, "{}", line(index));
        text
    })
}

impl Ring {
    fn target(&self, state: usize, event: usize) -> usize {
        let edit = if (state, event) == (1, 1) { self.edition } else { 0 };
        let target = ([state + 1, 7 * state + 3, 13 * state + 5, state + self.states / 2][event]
            + edit)
            % self.states;
        (target + usize::from(target == state)) % self.states
    }

    fn action(&self, state: usize, event: usize) -> String {
        let amount = if let Actions::Distinct = self.actions { state + 1 } else { 1 };
        format!("self.counters[{event}] += {amount}")
    }

    pub fn script(&self) -> String {
        let states = lines(self.states, |state| format!("s{state}"));
        let rules = lines(self.states * 4, |rule| {
            let (state, event) = (rule / 4, rule % 4);
            format!(
                "s{state} | EventReceived(E{event}) -> {{ {} }} | s{}",
                self.action(state, event),
                self.target(state, event)
            )
        });
        format!("{HEAD}States: <{states}>\nStartState: s0\nRules:\n{rules}")
    }

    pub fn by_hand(&self) -> String {
        let states = lines(self.states, |state| format!("S{state},"));
        let arms = lines(self.states, |state| {
            let arms = lines(4, |event| {
                format!(
                    "Event::E{event} => {{ {}; State::S{} }}",
                    self.action(state, event),
                    self.target(state, event)
                )
            });
            format!("State::S{state} => match event {{ {arms} }}")
        });
        format!(
            "{EVENTS}
            #[derive(Clone, Copy)] enum State {{ {states} }}
            struct Ring {{ state: State, counters: [u64; 4] }}
            impl Ring {{
                fn step(&mut self, event: Event) {{ self.state = match self.state {{ {arms} }} }}
            }}
            fn main() {{
                let mut ring = Ring {{ state: State::S0, counters: [0; 4] }};
                events().for_each(|event| ring.step(event));
                println!(\"{{:?}}\", ring.counters);
            }}"
        )
    }

    pub fn statig(&self) -> String {
        let states = lines(self.states, |state| {
            let arms = lines(4, |event| {
                format!(
                    "Event::E{event} => {{ {}; Transition(State::s{}()) }}",
                    self.action(state, event),
                    self.target(state, event)
                )
            });
            format!(
                "#[state] fn s{state}(&mut self, event: &Event) -> Outcome<State> {{
                    match event {{ {arms} }}
                }}"
            )
        });
        format!(
            "use statig::prelude::*; {EVENTS}
            #[derive(Default)] struct Ring {{ counters: [u64; 4] }}
            #[state_machine(initial = \"State::s0()\")] impl Ring {{ {states} }}
            fn main() {{
                let mut ring = Ring::default().state_machine();
                events().for_each(|event| ring.handle(&event));
                println!(\"{{:?}}\", ring.counters);
            }}"
        )
    }
}

type Script = fn(usize) -> String;

pub const LARGE: &[(&str, Script)] = &[
    ("1,000 states", |edition| Ring { states: 1000, actions: Actions::Shared, edition }.script()),
    ("10,000 states", |edition| {
        Ring { states: 10_000, actions: Actions::Shared, edition }.script()
    }),
    ("1,000 states, guards and timeouts", |edition| guarded(1000, edition)),
    ("4,000 states, guards and timeouts", |edition| guarded(4000, edition)),
    ("20 nested states, 4 teleports", |edition| nested(4, 4, edition)),
    ("200 nested states, 20 teleports", |edition| nested(40, 20, edition)),
    ("2,000 nested states, 200 teleports", |edition| nested(400, 200, edition)),
    ("a chain of 2,000 AND and 2,000 OR", chains),
    ("200 levels of inheritance", inheritance),
];

fn guarded(count: usize, edition: usize) -> String {
    let states = lines(count, |state| format!("s{state}"));
    let rules = lines(count, |state| {
        let (next, far) =
            ((state + 1) % count, (state * 7 + if state == 1 { edition } else { 3 }) % count);
        format!(
            "s{state} | EventReceived(E0) AND {{ self.counters[0] % 7 < {next} + 1 }}
                 -> {{ self.counters[0] += {state} }} | s{far}
             s{state} | EventReceived(E1) OR EventReceived(E2) OR EventReceived(E3) | s{next}
             s{state} | Timeout({next}5ms) | s0"
        )
    });
    format!("{HEAD}States: <{states}>\nStartState: s0\nRules:\n{rules}")
}

/// Groups of five states on three levels, each state with both hooks.
fn nested(groups: usize, teleports: usize, edition: usize) -> String {
    let states = lines(groups, |it| format!("g{it}<m{it}<a{it} b{it}> c{it}>"));
    let rules = lines(groups, |it| {
        let hooks = ["g", "m", "a", "b", "c"]
            .map(|name| {
                format!("{name}{it} | Entry -> note({it})\n{name}{it} | Exit -> note({it})\n")
            })
            .concat();
        let next = (it + 1) % groups;
        format!(
            "{hooks}a{it} | EventReceived(E0) | b{it}
             m{it} | EventReceived(E1) | c{it}
             g{it} | EventReceived(E2) | g{next}"
        )
    });
    let teleports = lines(teleports, |it| {
        format!(
            "* | EventReceived(E3) AND {{ self.counters[0] % 256 == {it} }} | b{}",
            (it + if it == 0 { edition } else { 0 }) % groups
        )
    });
    let note = "fn note(&mut self, id: u64) {
        self.counters[0] = self.counters[0].wrapping_mul(31).wrapping_add(id)
    }";
    format!(
        "{HEAD}States: <{states}>\nStartState: g0\nRules:\n{rules}{teleports}Functions:\n{note}\n"
    )
}

fn chains(edition: usize) -> String {
    let all = lines(2000, |it| format!("AND differs({it})"));
    let any = lines(2000, |it| format!("OR NOT differs({it})"));
    format!(
        "{HEAD}States: <a b>\nStartState: a\nAllow: unused_input
         Rules:\na | EventReceived(E0) {all} | b
         b | EventReceived(E1) AND (differs({edition}) {any}) | a
         Functions:\nfn differs(&self, from: u64) -> bool {{ self.counters[0] != from }}\n"
    )
}

fn inheritance(edition: usize) -> String {
    let ancestors = lines(200, |it| {
        let parent = if it == 0 { "FSM".to_owned() } else { format!("P{}", it - 1) };
        format!(
            "Script: P{it} InheritsFrom: {parent} States: <s{it}>
             Rules: s{it} | EventReceived(E{}) -> f{it}() | s{}
             Functions: fn f{it}(&mut self) {{ self.counters[0] += {it} }}",
            it % 4,
            it + 1
        )
    });
    format!(
        "{HEAD}InheritsFrom: P199 States: <s200> StartState: s0
         Rules: s200 | EventReceived(E0) | s{edition}\n{ancestors}"
    )
}
