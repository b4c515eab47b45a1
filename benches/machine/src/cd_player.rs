//! The CD player: five states, and actions that count.

use std::collections::VecDeque;

use fsm_runtime::observe::{Happening, Observation};
use fsm_runtime::{Context, Observer, fsm_script};
use statig::prelude::*;

use crate::harness::{Bench, Order, draw, mix, script_case};

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    OpenClose,
    CdDetected,
    Play,
    Stop,
    Pause,
    EndPause,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Empty,
    Open,
    Stopped,
    Playing,
    Paused,
}

#[derive(Default)]
pub struct Counters([u32; 9]);

impl Counters {
    #[inline]
    fn bump(&mut self, action: usize) {
        self.0[action] += 1;
    }

    fn checksum(&self) -> u64 {
        self.0.iter().fold(0, |hash, &count| mix(hash, count.into()))
    }
}

#[derive(Default)]
struct ByHand {
    mode: Mode,
    counters: Counters,
}

impl ByHand {
    /// Tells whether a rule fired.
    #[inline(always)]
    fn step(&mut self, event: Event) -> bool {
        match (self.mode, event) {
            (Mode::Empty, Event::OpenClose) => self.go(0, Mode::Open),
            (Mode::Empty, Event::CdDetected) => self.go(1, Mode::Stopped),
            (Mode::Open, Event::OpenClose) => self.go(2, Mode::Empty),
            (Mode::Stopped, Event::Play) => self.go(3, Mode::Playing),
            (Mode::Stopped, Event::OpenClose) => self.go(0, Mode::Open),
            (Mode::Stopped, Event::Stop) => self.go(4, Mode::Stopped),
            (Mode::Playing, Event::Stop) => self.go(5, Mode::Stopped),
            (Mode::Playing, Event::Pause) => self.go(6, Mode::Paused),
            (Mode::Playing, Event::OpenClose) => self.go(7, Mode::Open),
            (Mode::Paused, Event::EndPause) => self.go(8, Mode::Playing),
            (Mode::Paused, Event::Stop) => self.go(5, Mode::Stopped),
            (Mode::Paused, Event::OpenClose) => self.go(7, Mode::Open),
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn go(&mut self, action: usize, target: Mode) {
        self.counters.bump(action);
        self.mode = target;
    }
}

macro_rules! script {
    ($name:ident, $kind:ident, $received:ident, $($sections:tt)*) => {
        fsm_script! {
            Script: $name
            $($sections)*
            States: <Empty Open Stopped Playing Paused>
            StartState: Empty
            Variables: counters: Counters
            Events: $kind:OpenClose $kind:CdDetected $kind:Play $kind:Stop $kind:Pause $kind:EndPause
            Rules:
                Empty | $received(OpenClose) -> { self.counters.bump(0) } | Open
                Empty | $received(CdDetected) -> { self.counters.bump(1) } | Stopped
                Open | $received(OpenClose) -> { self.counters.bump(2) } | Empty
                Stopped | $received(Play) -> { self.counters.bump(3) } | Playing
                Stopped | $received(OpenClose) -> { self.counters.bump(0) } | Open
                Stopped | $received(Stop) -> { self.counters.bump(4) } | Stopped
                Playing | $received(Stop) -> { self.counters.bump(5) } | Stopped
                Playing | $received(Pause) -> { self.counters.bump(6) } | Paused
                Playing | $received(OpenClose) -> { self.counters.bump(7) } | Open
                Paused | $received(EndPause) -> { self.counters.bump(8) } | Playing
                Paused | $received(Stop) -> { self.counters.bump(5) } | Stopped
                Paused | $received(OpenClose) -> { self.counters.bump(7) } | Open
        }
    };
}

script!(Player, event, EventReceived,);
script!(Bare, event, EventReceived, Capacity: 0);
script!(Remote, msg, MessageReceived,);

#[derive(Default)]
struct Statig(Counters);

#[state_machine(initial = "State::empty()")]
impl Statig {
    #[state]
    fn empty(&mut self, event: &Event) -> Outcome<State> {
        match event {
            Event::OpenClose => self.go(0, State::open()),
            Event::CdDetected => self.go(1, State::stopped()),
            _ => Handled,
        }
    }

    #[state]
    fn open(&mut self, event: &Event) -> Outcome<State> {
        match event {
            Event::OpenClose => self.go(2, State::empty()),
            _ => Handled,
        }
    }

    #[state]
    fn stopped(&mut self, event: &Event) -> Outcome<State> {
        match event {
            Event::Play => self.go(3, State::playing()),
            Event::OpenClose => self.go(0, State::open()),
            Event::Stop => self.go(4, State::stopped()),
            _ => Handled,
        }
    }

    #[state]
    fn playing(&mut self, event: &Event) -> Outcome<State> {
        match event {
            Event::Stop => self.go(5, State::stopped()),
            Event::Pause => self.go(6, State::paused()),
            Event::OpenClose => self.go(7, State::open()),
            _ => Handled,
        }
    }

    #[state]
    fn paused(&mut self, event: &Event) -> Outcome<State> {
        match event {
            Event::EndPause => self.go(8, State::playing()),
            Event::Stop => self.go(5, State::stopped()),
            Event::OpenClose => self.go(7, State::open()),
            _ => Handled,
        }
    }
}

impl Statig {
    #[inline]
    fn go(&mut self, action: usize, target: State) -> Outcome<State> {
        self.0.bump(action);
        Transition(target)
    }
}

smlang::statemachine! {
    name: Sml,
    derive_events: [Clone, Copy],
    transitions: {
        *Empty + OpenClose / open_drawer = Open,
        Empty + CdDetected / store_cd = Stopped,
        Open + OpenClose / close_drawer = Empty,
        Stopped + Play / start_playback = Playing,
        Stopped + OpenClose / open_drawer = Open,
        Stopped + Stop / stopped_again = Stopped,
        Playing + Stop / stop_playback = Stopped,
        Playing + Pause / pause_playback = Paused,
        Playing + OpenClose / stop_and_open = Open,
        Paused + EndPause / resume_playback = Playing,
        Paused + Stop / stop_playback = Stopped,
        Paused + OpenClose / stop_and_open = Open,
    }
}

macro_rules! counting_actions {
    ($($action:ident $index:literal)*) => {
        impl SmlStateMachineContext for Counters {
            $(#[inline]
            fn $action(&mut self) -> Result<(), ()> {
                self.bump($index);
                Ok(())
            })*
        }
    };
}

counting_actions! {
    open_drawer 0 store_cd 1 close_drawer 2 start_playback 3 stopped_again 4
    stop_playback 5 pause_playback 6 stop_and_open 7 resume_playback 8
}

fn events(order: Order) -> Vec<Event> {
    let mut player = ByHand::default();
    draw(order, |numbers| {
        let rows: &[Event] = match player.mode {
            Mode::Empty => &[Event::OpenClose, Event::CdDetected],
            Mode::Open => &[Event::OpenClose],
            Mode::Stopped => &[Event::Play, Event::OpenClose, Event::Stop],
            Mode::Playing => &[Event::Stop, Event::Pause, Event::OpenClose],
            Mode::Paused => &[Event::EndPause, Event::Stop, Event::OpenClose],
        };
        let event = rows[numbers.below(rows.len())];
        player.step(event);
        (event, player.mode == Mode::Empty)
    })
}

/// The events in a peer's own type.
macro_rules! converted {
    ($events:expr, $ty:ident) => {
        $events.iter().map(|&event| {
            [$ty::OpenClose, $ty::CdDetected, $ty::Play, $ty::Stop, $ty::Pause, $ty::EndPause]
                [event as usize]
        })
    };
}

fn by_hand(bench: &mut Bench, events: &[Event]) {
    let (peer, step) =
        (("match", size_of::<ByHand>()), |player: &mut ByHand, event| _ = player.step(event));
    bench.case(peer, events.to_vec(), ByHand::default, step, |it| it.counters.checksum());
}

pub fn run(bench: &mut Bench, order: Order) {
    if !bench.workload(&format!("CD player, {order:?}")) {
        return;
    }
    let events = events(order);
    by_hand(bench, &events);
    script_case!(bench, "fsm-script", Player, converted!(events, PlayerEvent), |it: &Player| it
        .counters
        .checksum());
    script_case!(
        bench,
        "fsm-script, Capacity: 0",
        Bare,
        converted!(events, BareEvent),
        |it: &Bare| it.counters.checksum()
    );
    let new = || Statig::default().uninitialized_state_machine().init();
    bench.case(
        ("statig", size_of_val(&new())),
        events.clone(),
        new,
        |it, event| it.handle(&event),
        |it| it.0.checksum(),
    );
    let new = || SmlStateMachine::new(Counters::default());
    bench.case(
        ("smlang", size_of_val(&new())),
        converted!(events, SmlEvents),
        new,
        |it, event| _ = it.process_event(event),
        |it| it.context().checksum(),
    );
}

#[derive(Default)]
struct CountTransitions(u64);

impl Observer for CountTransitions {
    #[inline]
    fn observe(&mut self, observation: Observation<'_>) {
        self.0 += u64::from(matches!(observation.what, Happening::Fired { .. }));
    }
}

pub fn run_observed(bench: &mut Bench) {
    if !bench.workload("observer") {
        return;
    }
    let events = events(Order::Random);
    bench.case(
        ("match", size_of::<ByHand>()),
        events.clone(),
        <(ByHand, u64)>::default,
        |(player, count), event| {
            if player.step(event) {
                *count += 1
            }
        },
        |(player, count)| mix(player.counters.checksum(), *count),
    );
    bench.case(
        ("fsm-script", size_of::<Player>()),
        converted!(events, PlayerEvent),
        || {
            let mut cx = Context::new().observed_by(CountTransitions::default());
            (Player::new(&mut cx), cx)
        },
        |(player, cx), event| _ = player.handle_event(event, cx),
        |(player, cx)| mix(player.counters.checksum(), cx.observer.0),
    );
}

/// The same input as messages.
pub fn run_messages(bench: &mut Bench) {
    if !bench.workload("messages") {
        return;
    }
    let events = events(Order::Random);
    by_hand(bench, &events);
    bench.case(
        ("handle_message", size_of::<Remote>()),
        converted!(events, RemoteMessage),
        || {
            let mut cx = Context::new();
            (Remote::new(&mut cx), cx)
        },
        |(player, cx), message| _ = player.handle_message(message, cx),
        |(player, _)| player.counters.checksum(),
    );
}

/// Input that waits in a queue, beside a `match` that takes its own from a `VecDeque`.
pub fn run_queued(bench: &mut Bench) {
    if !bench.workload("queued") {
        return;
    }
    let events = events(Order::Random);
    bench.case(
        ("match", size_of::<(ByHand, VecDeque<Event>)>()),
        events.clone(),
        <(ByHand, VecDeque<Event>)>::default,
        |(player, queue), event| {
            queue.push_back(event);
            while let Some(event) = queue.pop_front() {
                _ = player.step(event);
            }
        },
        |(player, _)| player.counters.checksum(),
    );
    let new = || {
        let mut cx = Context::new();
        (Player::new(&mut cx), cx)
    };
    let (bytes, checksum) = (size_of::<Player>(), |it: &(Player, _)| it.0.counters.checksum());
    let pulse = |(player, cx): &mut (Player, PlayerContext), event| {
        player.deliver_events([event], cx);
        _ = player.pulse(cx);
    };
    bench.case(("deliver, pulse", bytes), converted!(events, PlayerEvent), new, pulse, checksum);
    let in_batches = |(player, cx): &mut (Player, PlayerContext), (event, is_last)| {
        player.deliver_events([event], cx);
        if is_last {
            _ = player.pulse(cx);
        }
    };
    let batches = converted!(events, PlayerEvent).zip((1..).map(|count| count % 64 == 0));
    bench.case(("deliver 64, pulse", bytes), batches, new, in_batches, checksum);
    let step = |(player, cx): &mut (Player, PlayerContext), event| {
        player.deliver_events([event], cx);
        if let Some(first) = player.enabled_transitions(cx).next() {
            _ = player.fire_transition(first, cx);
        }
    };
    bench.case(
        ("deliver, list, fire", bytes),
        converted!(events, PlayerEvent),
        new,
        step,
        checksum,
    );
}
