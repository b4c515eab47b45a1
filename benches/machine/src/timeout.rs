//! A session that expires when it has been idle for 30 seconds.

use fsm_runtime::{Context, Time, fsm_script};

use crate::harness::{Bench, Order, draw, mix};

const IDLE_NANOS: u64 = 30_000_000_000;

fsm_script! {
    Script: Session
    States: <closed open>
    StartState: closed
    Variables: served: u32, expired: u32
    Events: event:Open event:Request event:Close
    Rules:
        closed | EventReceived(Open) | open
        open   | EventReceived(Request) -> { self.served += 1 } | open
        open   | EventReceived(Close) | closed
        open   | Timeout(30s) -> { self.expired += 1 } | closed
}

#[derive(Default)]
struct ByHand {
    is_open: bool,
    deadline: u64,
    served: u32,
    expired: u32,
}

impl ByHand {
    #[inline(always)]
    fn step(&mut self, (event, now): (SessionEvent, u64)) {
        if self.is_open && now >= self.deadline {
            self.expired += 1;
            self.is_open = false;
        }
        match (self.is_open, event) {
            (false, SessionEvent::Open) => (self.is_open, self.deadline) = (true, now + IDLE_NANOS),
            (true, SessionEvent::Request) => {
                (self.served, self.deadline) = (self.served + 1, now + IDLE_NANOS)
            }
            (true, SessionEvent::Close) => self.is_open = false,
            _ => {}
        }
    }
}

pub fn run(bench: &mut Bench) {
    if !bench.workload("timeout") {
        return;
    }
    // One gap in 32 is long enough for the session to expire.
    let (mut session, mut now) = (ByHand::default(), 0);
    let events = draw(Order::Random, |numbers| {
        now += if numbers.below(32) == 0 { IDLE_NANOS } else { 1_000_000 };
        let event = match (session.is_open && now < session.deadline, numbers.below(8)) {
            (false, _) => SessionEvent::Open,
            (true, 0) => SessionEvent::Close,
            (true, _) => SessionEvent::Request,
        };
        session.step((event, now));
        ((event, now), false)
    });
    let checksum = |served: u32, expired: u32| mix(served.into(), expired.into());
    bench.case(
        ("match", size_of::<ByHand>()),
        events.clone(),
        ByHand::default,
        ByHand::step,
        |it| checksum(it.served, it.expired),
    );
    bench.case(
        ("fsm-script", size_of::<Session>()),
        events.into_iter().map(|(event, now)| (event, Time::from_nanos(now))),
        || {
            let mut cx = Context::new();
            (Session::new(&mut cx), cx)
        },
        |(session, cx), (event, now)| {
            cx.set_now(now);
            _ = session.handle_event(event, cx);
        },
        |(session, _)| checksum(session.served, session.expired),
    );
}
