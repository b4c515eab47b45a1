//! Rules that follow from one input: a raised event, a choice without input, and output.

use std::hint::black_box;

use fsm_runtime::{Address, Context, Envelope, Output, fsm_script};

use crate::harness::{Bench, Order, draw, mix, script_case};

fsm_script! {
    Protocol: Till
    Derive: Clone, Copy
    Events: event:Coin(cents: u32) event:Checked(cents: u32) out:Receipt(cents: u32)

    Script: Raiser
    States: <idle checking>
    StartState: idle
    Variables: hash: u64
    Rules:
        idle     | EventReceived(Coin(cents)) -> Raise(Checked(cents)) | checking
        checking | EventReceived(Checked(cents)) -> { self.hash = count(self.hash, cents) } | idle

    Script: Chooser
    States: <idle choosing>
    StartState: idle
    Variables: hash: u64, cents: u32
    Rules:
        idle     | EventReceived(Coin(cents)) -> { self.cents = cents } | choosing
        choosing | { self.cents >= 50 } -> { self.hash = mix(self.hash, self.cents.into()) } | idle
        choosing | noCondition | idle

    Script: Emitter
    States: <idle>
    StartState: idle
    Rules:
        idle | EventReceived(Coin(cents)) -> Emit(Receipt(cents))
}

fsm_script! {
    Script: Echo
    States: <idle>
    StartState: idle
    Events: msg:ping(cents: u32) msg:pong(cents: u32)
    Rules:
        idle | MessageReceived(ping(cents)) -> Reply(pong(cents))
}

const CLIENT: Address = Address::new("client");
const SERVER: Address = Address::new("server");

fn count(hash: u64, cents: u32) -> u64 {
    if cents >= 50 { mix(hash, cents.into()) } else { hash }
}

pub fn run(bench: &mut Bench) {
    let coins = || draw(Order::Random, |numbers| (numbers.below(100) as u32, false));
    let events = || coins().into_iter().map(|cents| TillEvent::Coin { cents });
    if bench.workload("chains") {
        let step = |hash: &mut u64, cents| *hash = count(*hash, cents);
        bench.case(("by hand, in one step", 8), coins(), || 0, step, |hash| *hash);
        script_case!(bench, "Raise", Raiser, events(), |it: &Raiser| it.hash);
        script_case!(bench, "a choice without input", Chooser, events(), |it: &Chooser| it.hash);
    }
    if bench.workload("output") {
        let step = |(outbox, hash): &mut (Vec<u32>, u64), cents| {
            outbox.push(cents);
            black_box(&mut *outbox).drain(..).for_each(|cents| *hash = count(*hash, cents));
        };
        bench.case(("by hand, through a Vec", 0), coins(), Default::default, step, |it| it.1);
        bench.case(
            ("Emit", size_of::<Emitter>()),
            events(),
            || (Emitter::new(&mut Context::new()), TillContext::new(), 0),
            |(till, cx, hash), event| {
                _ = till.handle_event(event, cx);
                for output in black_box(cx).drain() {
                    if let Output::Emit(TillOutput::Receipt { cents }) = output {
                        *hash = count(*hash, cents);
                    }
                }
            },
            |it| it.2,
        );
        bench.case(
            ("Reply, in an envelope", size_of::<Echo>()),
            coins(),
            || (Echo::new(&mut Context::new()), EchoContext::new(), 0),
            |(echo, cx, hash), cents| {
                let ping = Envelope::new(CLIENT, SERVER, EchoMessage::Ping { cents });
                _ = echo.handle_message(ping, cx);
                for output in black_box(cx).drain() {
                    if let Output::Send(Envelope { body: EchoMessage::Pong { cents }, .. }) = output
                    {
                        *hash = count(*hash, cents);
                    }
                }
            },
            |it| it.2,
        );
    }
}
