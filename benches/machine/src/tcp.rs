//! TCP's connection machine: eleven states, payloads and guards.

use fsm_runtime::fsm_script;
use statig::prelude::*;

use crate::harness::{Bench, Order, draw, mix, script_case};

#[derive(Clone, Copy)]
pub struct Seg {
    seq: u32,
    ack: u32,
    len: u32,
}

#[derive(Clone, Copy)]
pub enum Event {
    PassiveOpen,
    ActiveOpen,
    Syn(Seg),
    Close,
    SynAck(Seg),
    Ack(Seg),
    Rst(Seg),
    Data(Seg),
    Fin(Seg),
    FinAck(Seg),
    Timeout,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Closed,
    Listen,
    SynSent,
    SynRcvd,
    Established,
    FinWaitA,
    FinWaitB,
    Closing,
    TimeWait,
    CloseWait,
    LastAck,
}

#[derive(Default)]
pub struct Tcb {
    snd: u32,
    rcv: u32,
    bytes: u32,
    n: u32,
}

impl Tcb {
    fn ack_ok(&self, seg: &Seg) -> bool {
        seg.ack == self.snd
    }

    fn seq_ok(&self, seg: &Seg) -> bool {
        seg.seq == self.rcv
    }

    fn note(&mut self) {
        self.n = self.n.wrapping_add(1);
    }

    fn tx_ctl(&mut self) {
        self.snd = self.snd.wrapping_add(1);
    }

    fn rx_syn(&mut self, seg: Seg) {
        self.rx_synack(seg);
        self.tx_ctl();
    }

    fn rx_synack(&mut self, seg: Seg) {
        self.rcv = seg.seq.wrapping_add(1);
    }

    fn rx_ack(&mut self, seg: Seg) {
        self.n = self.n.wrapping_add(seg.len);
    }

    fn rx_rst(&mut self, _: Seg) {
        self.rcv = 0;
    }

    fn rx_data(&mut self, seg: Seg) {
        self.rcv = self.rcv.wrapping_add(seg.len);
        self.bytes = self.bytes.wrapping_add(seg.len);
    }

    fn rx_fin(&mut self, _: Seg) {
        self.rcv = self.rcv.wrapping_add(1);
    }

    fn checksum(&self) -> u64 {
        [self.snd, self.rcv, self.bytes, self.n]
            .into_iter()
            .fold(0, |hash, it| mix(hash, it.into()))
    }
}

#[derive(Default)]
struct ByHand {
    mode: Mode,
    tcb: Tcb,
}

/// A `match` with one line for each row of the table.
macro_rules! rows {
    ($scrutinee:expr, $otherwise:expr; $($pattern:pat $(if $guard:expr)? => $action:expr, $then:expr;)*) => {
        match $scrutinee {
            $($pattern $(if $guard)? => { $action; $then })*
            _ => $otherwise,
        }
    };
}

impl ByHand {
    #[inline(always)]
    fn step(&mut self, event: Event) {
        use {Event::*, Mode::*};
        let tcb = &mut self.tcb;
        rows! { (self.mode, event), ();
            (Closed, PassiveOpen) => tcb.note(), self.mode = Listen;
            (Closed, ActiveOpen) => tcb.tx_ctl(), self.mode = SynSent;
            (Listen, Syn(seg)) => tcb.rx_syn(seg), self.mode = SynRcvd;
            (Listen, Close) => tcb.note(), self.mode = Closed;
            (SynSent, SynAck(seg)) if tcb.ack_ok(&seg) => tcb.rx_synack(seg), self.mode = Established;
            (SynSent, Syn(seg)) => tcb.rx_syn(seg), self.mode = SynRcvd;
            (SynSent, Close) => tcb.note(), self.mode = Closed;
            (SynRcvd, Ack(seg)) if tcb.ack_ok(&seg) => tcb.rx_ack(seg), self.mode = Established;
            (SynRcvd, Rst(seg)) if tcb.seq_ok(&seg) => tcb.rx_rst(seg), self.mode = Listen;
            (SynRcvd, Close) => tcb.tx_ctl(), self.mode = FinWaitA;
            (Established, Data(seg)) if tcb.seq_ok(&seg) => tcb.rx_data(seg), self.mode = Established;
            (Established, Ack(seg)) if tcb.ack_ok(&seg) => tcb.rx_ack(seg), self.mode = Established;
            (Established, Close) => tcb.tx_ctl(), self.mode = FinWaitA;
            (Established, Fin(seg)) if tcb.seq_ok(&seg) => tcb.rx_fin(seg), self.mode = CloseWait;
            (FinWaitA, Ack(seg)) if tcb.ack_ok(&seg) => tcb.rx_ack(seg), self.mode = FinWaitB;
            (FinWaitA, Fin(seg)) if tcb.seq_ok(&seg) => tcb.rx_fin(seg), self.mode = Closing;
            (FinWaitA, FinAck(seg)) if tcb.ack_ok(&seg) => tcb.rx_fin(seg), self.mode = TimeWait;
            (FinWaitB, Fin(seg)) if tcb.seq_ok(&seg) => tcb.rx_fin(seg), self.mode = TimeWait;
            (Closing, Ack(seg)) if tcb.ack_ok(&seg) => tcb.rx_ack(seg), self.mode = TimeWait;
            (TimeWait, Timeout) => tcb.note(), self.mode = Closed;
            (CloseWait, Close) => tcb.tx_ctl(), self.mode = LastAck;
            (LastAck, Ack(seg)) if tcb.ack_ok(&seg) => tcb.rx_ack(seg), self.mode = Closed;
        }
    }
}

macro_rules! script {
    ($protocol:ident, $name:ident, $($sections:tt)*) => {
        fsm_script! {
            Protocol: $protocol
            Derive: Clone, Copy
            Script: $name
            $($sections)*
            States: <Closed Listen SynSent SynRcvd Established
                     FinWaitA FinWaitB Closing TimeWait CloseWait LastAck>
            StartState: Closed
            Variables: tcb: Tcb
            Events:
                event:PassiveOpen event:ActiveOpen event:Close event:Timeout
                event:Syn(seg: Seg) event:SynAck(seg: Seg) event:Ack(seg: Seg) event:Rst(seg: Seg)
                event:Data(seg: Seg) event:Fin(seg: Seg) event:FinAck(seg: Seg)
            Rules:
                Closed | EventReceived(PassiveOpen) -> { self.tcb.note() } | Listen
                Closed | EventReceived(ActiveOpen) -> { self.tcb.tx_ctl() } | SynSent
                Listen | EventReceived(Syn(seg)) -> { self.tcb.rx_syn(seg) } | SynRcvd
                Listen | EventReceived(Close) -> { self.tcb.note() } | Closed
                SynSent | EventReceived(SynAck(seg)) AND { self.tcb.ack_ok(seg) } -> { self.tcb.rx_synack(seg) } | Established
                SynSent | EventReceived(Syn(seg)) -> { self.tcb.rx_syn(seg) } | SynRcvd
                SynSent | EventReceived(Close) -> { self.tcb.note() } | Closed
                SynRcvd | EventReceived(Ack(seg)) AND { self.tcb.ack_ok(seg) } -> { self.tcb.rx_ack(seg) } | Established
                SynRcvd | EventReceived(Rst(seg)) AND { self.tcb.seq_ok(seg) } -> { self.tcb.rx_rst(seg) } | Listen
                SynRcvd | EventReceived(Close) -> { self.tcb.tx_ctl() } | FinWaitA
                Established | EventReceived(Data(seg)) AND { self.tcb.seq_ok(seg) } -> { self.tcb.rx_data(seg) } | Established
                Established | EventReceived(Ack(seg)) AND { self.tcb.ack_ok(seg) } -> { self.tcb.rx_ack(seg) } | Established
                Established | EventReceived(Close) -> { self.tcb.tx_ctl() } | FinWaitA
                Established | EventReceived(Fin(seg)) AND { self.tcb.seq_ok(seg) } -> { self.tcb.rx_fin(seg) } | CloseWait
                FinWaitA | EventReceived(Ack(seg)) AND { self.tcb.ack_ok(seg) } -> { self.tcb.rx_ack(seg) } | FinWaitB
                FinWaitA | EventReceived(Fin(seg)) AND { self.tcb.seq_ok(seg) } -> { self.tcb.rx_fin(seg) } | Closing
                FinWaitA | EventReceived(FinAck(seg)) AND { self.tcb.ack_ok(seg) } -> { self.tcb.rx_fin(seg) } | TimeWait
                FinWaitB | EventReceived(Fin(seg)) AND { self.tcb.seq_ok(seg) } -> { self.tcb.rx_fin(seg) } | TimeWait
                Closing | EventReceived(Ack(seg)) AND { self.tcb.ack_ok(seg) } -> { self.tcb.rx_ack(seg) } | TimeWait
                TimeWait | EventReceived(Timeout) -> { self.tcb.note() } | Closed
                CloseWait | EventReceived(Close) -> { self.tcb.tx_ctl() } | LastAck
                LastAck | EventReceived(Ack(seg)) AND { self.tcb.ack_ok(seg) } -> { self.tcb.rx_ack(seg) } | Closed
        }
    };
}

script!(Tcp, Connection,);
script!(BareTcp, Bare, Capacity: 0);

#[derive(Default)]
struct Statig(Tcb);

#[state_machine(initial = "State::closed()")]
impl Statig {
    #[state]
    fn closed(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::PassiveOpen => self.0.note(), Transition(State::listen());
            Event::ActiveOpen => self.0.tx_ctl(), Transition(State::syn_sent());
        }
    }

    #[state]
    fn listen(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::Syn(seg) => self.0.rx_syn(seg), Transition(State::syn_rcvd());
            Event::Close => self.0.note(), Transition(State::closed());
        }
    }

    #[state]
    fn syn_sent(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::SynAck(seg) if self.0.ack_ok(&seg) => self.0.rx_synack(seg), Transition(State::established());
            Event::Syn(seg) => self.0.rx_syn(seg), Transition(State::syn_rcvd());
            Event::Close => self.0.note(), Transition(State::closed());
        }
    }

    #[state]
    fn syn_rcvd(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::Ack(seg) if self.0.ack_ok(&seg) => self.0.rx_ack(seg), Transition(State::established());
            Event::Rst(seg) if self.0.seq_ok(&seg) => self.0.rx_rst(seg), Transition(State::listen());
            Event::Close => self.0.tx_ctl(), Transition(State::fin_wait_a());
        }
    }

    #[state]
    fn established(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::Data(seg) if self.0.seq_ok(&seg) => self.0.rx_data(seg), Transition(State::established());
            Event::Ack(seg) if self.0.ack_ok(&seg) => self.0.rx_ack(seg), Transition(State::established());
            Event::Close => self.0.tx_ctl(), Transition(State::fin_wait_a());
            Event::Fin(seg) if self.0.seq_ok(&seg) => self.0.rx_fin(seg), Transition(State::close_wait());
        }
    }

    #[state]
    fn fin_wait_a(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::Ack(seg) if self.0.ack_ok(&seg) => self.0.rx_ack(seg), Transition(State::fin_wait_b());
            Event::Fin(seg) if self.0.seq_ok(&seg) => self.0.rx_fin(seg), Transition(State::closing());
            Event::FinAck(seg) if self.0.ack_ok(&seg) => self.0.rx_fin(seg), Transition(State::time_wait());
        }
    }

    #[state]
    fn fin_wait_b(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::Fin(seg) if self.0.seq_ok(&seg) => self.0.rx_fin(seg), Transition(State::time_wait());
        }
    }

    #[state]
    fn closing(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::Ack(seg) if self.0.ack_ok(&seg) => self.0.rx_ack(seg), Transition(State::time_wait());
        }
    }

    #[state]
    fn time_wait(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::Timeout => self.0.note(), Transition(State::closed());
        }
    }

    #[state]
    fn close_wait(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::Close => self.0.tx_ctl(), Transition(State::last_ack());
        }
    }

    #[state]
    fn last_ack(&mut self, event: &Event) -> Outcome<State> {
        rows! { *event, Handled;
            Event::Ack(seg) if self.0.ack_ok(&seg) => self.0.rx_ack(seg), Transition(State::closed());
        }
    }
}

smlang::statemachine! {
    name: Sml,
    derive_events: [Clone, Copy],
    transitions: {
        *Closed + PassiveOpen / note = Listen,
        Closed + ActiveOpen / tx_ctl = SynSent,
        Listen + Syn(Seg) / rx_syn = SynRcvd,
        Listen + Close / note = Closed,
        SynSent + SynAck(Seg) [ack_ok] / rx_synack = Established,
        SynSent + Syn(Seg) / rx_syn = SynRcvd,
        SynSent + Close / note = Closed,
        SynRcvd + Ack(Seg) [ack_ok] / rx_ack = Established,
        SynRcvd + Rst(Seg) [seq_ok] / rx_rst = Listen,
        SynRcvd + Close / tx_ctl = FinWaitA,
        Established + Data(Seg) [seq_ok] / rx_data = Established,
        Established + Ack(Seg) [ack_ok] / rx_ack = Established,
        Established + Close / tx_ctl = FinWaitA,
        Established + Fin(Seg) [seq_ok] / rx_fin = CloseWait,
        FinWaitA + Ack(Seg) [ack_ok] / rx_ack = FinWaitB,
        FinWaitA + Fin(Seg) [seq_ok] / rx_fin = Closing,
        FinWaitA + FinAck(Seg) [ack_ok] / rx_fin = TimeWait,
        FinWaitB + Fin(Seg) [seq_ok] / rx_fin = TimeWait,
        Closing + Ack(Seg) [ack_ok] / rx_ack = TimeWait,
        TimeWait + Timeout / note = Closed,
        CloseWait + Close / tx_ctl = LastAck,
        LastAck + Ack(Seg) [ack_ok] / rx_ack = Closed,
    }
}

macro_rules! forward {
    (guards: $($guard:ident)*; actions: $($action:ident($($seg:ident)?))*) => {
        impl SmlStateMachineContext for Tcb {
            $(#[inline]
            fn $guard(&self, seg: &Seg) -> Result<bool, ()> {
                Ok(Tcb::$guard(self, seg))
            })*
            $(#[inline]
            fn $action(&mut self, $($seg: Seg)?) -> Result<(), ()> {
                Tcb::$action(self, $($seg)?);
                Ok(())
            })*
        }
    };
}

forward! {
    guards: ack_ok seq_ok;
    actions: note() tx_ctl() rx_syn(seg) rx_synack(seg) rx_ack(seg) rx_rst(seg) rx_data(seg) rx_fin(seg)
}

enum Row {
    Plain(Event),
    Unguarded(fn(Seg) -> Event),
    Guarded(fn(Seg) -> Event),
}

/// A tenth of the guarded segments fail their guard.
fn events(order: Order) -> Vec<Event> {
    use {Event::*, Row::*};
    let mut connection = ByHand::default();
    draw(order, |numbers| {
        let rows: &[Row] = match connection.mode {
            Mode::Closed => &[Plain(PassiveOpen), Plain(ActiveOpen)],
            Mode::Listen => &[Unguarded(Syn), Plain(Close)],
            Mode::SynSent => &[Guarded(SynAck), Unguarded(Syn), Plain(Close)],
            Mode::SynRcvd => &[Guarded(Ack), Guarded(Rst), Plain(Close)],
            Mode::Established => &[Guarded(Data), Guarded(Ack), Plain(Close), Guarded(Fin)],
            Mode::FinWaitA => &[Guarded(Ack), Guarded(Fin), Guarded(FinAck)],
            Mode::FinWaitB => &[Guarded(Fin)],
            Mode::Closing => &[Guarded(Ack)],
            Mode::TimeWait => &[Plain(Timeout)],
            Mode::CloseWait => &[Plain(Close)],
            Mode::LastAck => &[Guarded(Ack)],
        };
        let Tcb { snd, rcv, .. } = connection.tcb;
        let length = |drawn: u64| ((drawn >> 32) % 1460) as u32;
        let event = match rows[numbers.below(rows.len())] {
            Plain(event) => event,
            Unguarded(event) => {
                let drawn = numbers.draw();
                event(Seg { seq: drawn as u32, ack: 0, len: length(drawn) })
            }
            Guarded(event) => {
                let drawn = numbers.draw();
                let bad = u32::from(drawn.is_multiple_of(10));
                event(Seg { seq: rcv ^ bad, ack: snd ^ bad, len: length(drawn) })
            }
        };
        connection.step(event);
        (event, connection.mode == Mode::Closed)
    })
}

/// The events in a peer's own type, whose payloads go in `$fields`.
macro_rules! converted {
    ($events:expr, $ty:ident, $seg:ident => $fields:tt) => {
        $events.iter().map(|&event| match event {
            Event::PassiveOpen => $ty::PassiveOpen,
            Event::ActiveOpen => $ty::ActiveOpen,
            Event::Syn($seg) => $ty::Syn $fields,
            Event::Close => $ty::Close,
            Event::SynAck($seg) => $ty::SynAck $fields,
            Event::Ack($seg) => $ty::Ack $fields,
            Event::Rst($seg) => $ty::Rst $fields,
            Event::Data($seg) => $ty::Data $fields,
            Event::Fin($seg) => $ty::Fin $fields,
            Event::FinAck($seg) => $ty::FinAck $fields,
            Event::Timeout => $ty::Timeout,
        })
    };
}

pub fn run(bench: &mut Bench, order: Order) {
    if !bench.workload(&format!("TCP, {order:?}")) {
        return;
    }
    let events = events(order);
    bench.case(
        ("match", size_of::<ByHand>()),
        events.clone(),
        ByHand::default,
        ByHand::step,
        |it| it.tcb.checksum(),
    );
    script_case!(
        bench,
        "fsm-script",
        Connection,
        converted!(events, TcpEvent, seg => { seg }),
        |it: &Connection| it.tcb.checksum()
    );
    script_case!(
        bench,
        "fsm-script, Capacity: 0",
        Bare,
        converted!(events, BareTcpEvent, seg => { seg }),
        |it: &Bare| it.tcb.checksum()
    );
    let new = || Statig::default().uninitialized_state_machine().init();
    bench.case(
        ("statig", size_of_val(&new())),
        events.clone(),
        new,
        |it, event| it.handle(&event),
        |it| it.0.checksum(),
    );
    let new = || SmlStateMachine::new(Tcb::default());
    bench.case(
        ("smlang", size_of_val(&new())),
        converted!(events, SmlEvents, seg => (seg)),
        new,
        |it, event| _ = it.process_event(event),
        |it| it.context().checksum(),
    );
}
