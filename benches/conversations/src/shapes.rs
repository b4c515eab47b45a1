//! What the main workload leaves out.

use std::hint::black_box;
use std::time::{Duration, Instant};

use fsm_runtime::simulator::Link;
use fsm_runtime::{Agent, Coordinator, Envelope, MachineId, Report, Simulator, Time, fsm_script};

use crate::ours::{KeyedSale, KeyedSaleEvent, feed, keyed_event};
use crate::workload::{self, BATCH, Figures, HOUR, Meter, Step};

fsm_script! {
    Protocol: Trade
    Events: msg:request(item: u32) msg:propose(price: u32) msg:accept msg:done

    Script: Buyer
    States: <asking accepting bought lapsed>
    StartState: asking
    FinalStates: <bought lapsed>
    InitiateBy: event:Buy(item: u32) -> Send("seller", request(item))
    Rules:
        asking    | MessageReceived(propose) -> Reply(accept) | accepting
        accepting | MessageReceived(done) | bought
        <asking accepting> | Timeout(3600s) | lapsed

    Script: Seller
    States: <offering sold lapsed>
    StartState: offering
    FinalStates: <sold lapsed>
    InitiateBy: msg:request -> Reply(propose(item + 1))
    Rules:
        offering | MessageReceived(accept) -> Reply(done) | sold
        offering | Timeout(3600s) | lapsed
}

/// All conversations are open at once, and each of their four legs crosses in a shuffled order.
pub fn replies(count: usize) -> Figures {
    let mut agents = [Coordinator::<Trade>::new("buyer"), Coordinator::new("seller")];
    let (mut meter, mut finished) = (Meter::default(), 0);
    let mut collect = |agent: &mut Coordinator<Trade>, mail: &mut Vec<Envelope<TradeMessage>>| {
        agent.drain().for_each(|report| match report {
            Report::Send(envelope) => mail.push(envelope),
            Report::Finished { .. } => finished += 1,
            other => panic!("{other}"),
        });
    };
    let blank = || Vec::from_iter((0..count).map(|_| Envelope::new("a", "b", TradeMessage::Done)));
    let (mut mail, mut arrived, order) = (blank(), blank(), workload::shuffled(count, 1));
    mail.clear();
    meter.time_and_weigh(|| {
        for item in 0..count as u32 {
            agents[0].handle_event(TradeEvent::Buy { item });
            collect(&mut agents[0], &mut mail);
        }
    });
    for receiver in [1, 0, 1, 0] {
        order.iter().enumerate().for_each(|(from, &to)| mail.swap(from, to));
        std::mem::swap(&mut mail, &mut arrived);
        mail.clear();
        let mut arrived = arrived.drain(..);
        meter.time(|| {
            while arrived.len() > 0 {
                agents[receiver].handle_batch(arrived.by_ref().take(BATCH).map(|it| (None, it)));
                collect(&mut agents[receiver], &mut mail);
            }
        });
    }
    assert_eq!(finished, 2 * count);
    meter.figures(4 * count, count)
}

/// One seller, and a hundredth as many buyers as conversations, each an agent of its own.
pub fn simulated(count: usize) -> Figures {
    let (mut meter, buyers) = (Meter::default(), count / 100);
    let network = Link::new().delay_between(Duration::ZERO, Duration::from_secs(1));
    let mut simulator = Simulator::<Trade>::new(42).with_network(network);
    simulator.add(Coordinator::new("seller"));
    for item in 0..buyers as u32 {
        let name: Agent = format!("buyer-{item}").parse().expect("a short name");
        simulator.add(Coordinator::new(name)).handle_event(TradeEvent::Buy { item });
    }
    meter.time_and_weigh(|| simulator.run().expect("an end"));
    assert_eq!(simulator.drain().count(), 2 * buyers);
    meter.figures(4 * buyers, buyers)
}

fsm_script! {
    Script: Lease
    States: <held over>
    StartState: held
    FinalStates: <over>
    Parameters: until: Time
    InitiateBy: event:Take(until: Time)
    Events: event:Move(until: Time) event:Tick
    Variables: ticks: u32
    Rules:
        held | EventReceived(Move(until)) -> { self.until = until }
        held | EventReceived(Tick) -> { self.ticks += 1 }
        held | At(Some(self.until)) | over
}

/// Leases that end at scattered times in the second hour.
fn leases(count: usize) -> Coordinator<Lease> {
    let mut leases = Coordinator::new("lessor");
    for index in 0..count {
        let until = Time::from_nanos(workload::key(index) % HOUR.as_nanos() as u64) + HOUR;
        leases.handle_event(LeaseEvent::Take { until });
    }
    leases
}

/// The clock moves in steps of 10 ms until all have fired.
pub fn timers_fire(count: usize) -> Figures {
    let mut meter = Meter::default();
    let mut leases = meter.weigh(|| leases(count));
    let mut fired = 0;
    meter.time(|| {
        leases.advance(HOUR);
        while !leases.is_empty() {
            leases.advance(Duration::from_millis(10));
            fired += leases.drain().count();
        }
        fired += leases.drain().count();
    });
    assert_eq!(fired, count);
    meter.figures(count, count)
}

/// Each deadline is halved, eight times over. Memory is weighed after that.
pub fn earlier_deadlines(count: usize) -> Figures {
    let (mut meter, mut clock, order) =
        (Meter::default(), Meter::default(), workload::shuffled(count, 1));
    let mut leases = meter.weigh(|| {
        let mut leases = leases(count);
        let first = leases.machines().map(|(id, _)| id.get()).min().expect("a lease");
        for halvings in 0..8 {
            let until = Time::from(HOUR / (1 << halvings));
            let id = |index: usize| MachineId::new(first + index as u64);
            let moves = order.iter().map(|&index| (id(index), LeaseEvent::Move { until }));
            clock.time(|| leases.handle_batch(moves));
        }
        leases
    });
    leases.advance(HOUR / 128);
    assert_eq!((leases.drain().count(), leases.len()), (count, 0));
    Figures { bytes: meter.figures(0, count).bytes, ..clock.figures(8 * count, count) }
}

pub fn broadcast(count: usize) -> Figures {
    let mut meter = Meter::default();
    let mut leases = meter.weigh(|| leases(count));
    meter.time(|| (0..4).for_each(|_| _ = leases.handle_event(LeaseEvent::Tick)));
    assert!(leases.machines().all(|(_, lease)| lease.ticks == 4));
    meter.figures(4 * count, count)
}

/// Rounds 1 ms apart, among machines whose deadlines are at least an hour away.
pub fn idle_rounds(live: usize, rounds: usize) -> Figures {
    let (mut meter, rounds) = (Meter::default(), rounds.min(1_000_000));
    let mut leases = meter.weigh(|| leases(live));
    meter.time(|| {
        (0..rounds).for_each(|_| _ = black_box(&mut leases).advance(Duration::from_millis(1)))
    });
    assert_eq!(leases.len(), live);
    meter.figures(rounds, live)
}

fsm_script! {
    Script: Chat
    States: <open closed>
    StartState: open
    FinalStates: <closed>
    Key: user
    Parameters: user: String
    Variables: last: String
    InitiateBy: event:Join(user: String)
    Events: event:Say(user: String, text: String) event:Leave(user: String)
    Rules:
        open | EventReceived(Say(_, text)) -> { self.last = text } | open
        open | EventReceived(Leave) OR Timeout(3600s) | closed
}

/// The strings are allocated within the timing, as a decoder would.
pub fn heap_payloads(count: usize) -> Figures {
    let (mut meter, mut chats, start) =
        (Meter::default(), Coordinator::<Chat>::new("chat"), Instant::now());
    let convert = |conversation, step| (format!("user-{:016x}", workload::key(conversation)), step);
    let address = |(user, step): &(String, Step)| {
        let user = user.clone();
        let event = match step {
            Step::Request(_) => ChatEvent::Join { user },
            Step::Done => ChatEvent::Leave { user },
            _ => ChatEvent::Say { user, text: "x".repeat(64) },
        };
        (None, event)
    };
    let mut feed = |messages: &[(String, Step)]| {
        feed::<_, _, true>((&mut chats, start), messages, address, |chat| chat.last.len() as u32)
    };
    let openings = workload::openings(count, convert);
    meter.time_and_weigh(|| feed(&openings));
    let rest = workload::rest(count, convert);
    assert_eq!(meter.time(|| feed(&rest)), 64 * count as u64);
    meter.figures(4 * count, count)
}

/// Conversations come and go, a thousand at a time. Memory is for each that ever lived.
pub fn churn(count: usize) -> Figures {
    let (mut meter, mut sales, start) =
        (Meter::default(), Coordinator::<KeyedSale>::new("shop"), Instant::now());
    let mut events = Vec::with_capacity(4 * count);
    for first in (0..count).step_by(1000) {
        let (live, convert) = (1000.min(count - first), |it, step| keyed_event(first + it, step));
        events.extend(workload::openings(live, convert));
        events.extend(workload::rest(live, convert));
    }
    let address = |event: &KeyedSaleEvent| (None, event.clone());
    let sold =
        meter.time_and_weigh(|| feed::<_, _, false>((&mut sales, start), &events, address, |_| 1));
    assert_eq!(sold, count as u64);
    meter.figures(4 * count, count)
}
