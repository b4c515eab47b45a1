//! The same workload on a coordinator.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use fsm_runtime::{Coordinated, Coordinator, Driver, Input, MachineId, Report, fsm_script};

use crate::workload::{self, BATCH, Figures, Meter, Step, key};

fsm_script! {
    Script: Sale
    Derive: Clone
    States: <requested proposed accepted sold lapsed>
    StartState: requested
    FinalStates: <sold lapsed>
    Parameters: item: u32
    Variables: price: u32
    InitiateBy: event:Request(item: u32)
    Events: event:Propose(price: u32) event:Accept event:Done
    Rules:
        requested | EventReceived(Propose(price)) -> { self.price = price } | proposed
        proposed  | EventReceived(Accept) | accepted
        accepted  | EventReceived(Done) | sold
        <requested proposed accepted> | Timeout(3600s) | lapsed
}

fsm_script! {
    Script: KeyedSale
    Derive: Clone
    States: <requested proposed accepted sold lapsed>
    StartState: requested
    FinalStates: <sold lapsed>
    Key: key
    Parameters: key: u64, item: u32
    Variables: price: u32
    InitiateBy: event:Request(key: u64, item: u32)
    Events: event:Propose(key: u64, price: u32) event:Accept(key: u64) event:Done(key: u64)
    Rules:
        requested | EventReceived(Propose(_, price)) -> { self.price = price } | proposed
        proposed  | EventReceived(Accept) | accepted
        accepted  | EventReceived(Done) | sold
        <requested proposed accepted> | Timeout(3600s) | lapsed
}

fn event(step: Step) -> SaleEvent {
    match step {
        Step::Request(item) => SaleEvent::Request { item },
        Step::Propose(price) => SaleEvent::Propose { price },
        Step::Accept => SaleEvent::Accept,
        Step::Done => SaleEvent::Done,
    }
}

pub fn keyed_event(conversation: usize, step: Step) -> KeyedSaleEvent {
    let key = key(conversation);
    match step {
        Step::Request(item) => KeyedSaleEvent::Request { key, item },
        Step::Propose(price) => KeyedSaleEvent::Propose { key, price },
        Step::Accept => KeyedSaleEvent::Accept { key },
        Step::Done => KeyedSaleEvent::Done { key },
    }
}

/// Feeds the messages, and sums the values of the machines that finish.
pub fn feed<P: Coordinated, T, const BATCHED: bool>(
    (coordinator, start): (&mut Coordinator<P>, Instant),
    messages: &[T],
    address: impl Fn(&T) -> (Option<MachineId>, P::Event),
    value: impl Fn(P) -> u32,
) -> u64 {
    let mut sum = 0;
    for batch in messages.chunks(BATCH) {
        coordinator.advance_to(start.elapsed());
        let inputs = batch.iter().map(&address).map(|(to, event)| (to, Input::Event(event)));
        if BATCHED {
            coordinator.handle_batch(inputs);
        } else {
            inputs.for_each(|(to, input)| _ = coordinator.handle(to, input));
        }
        for report in coordinator.drain() {
            let Report::Finished { machine, .. } = report else { panic!("a message went astray") };
            sum += u64::from(value(machine));
        }
    }
    sum
}

pub fn by_id<const BATCHED: bool>(count: usize) -> Figures {
    let (mut meter, mut sales, start) =
        (Meter::default(), Coordinator::<Sale>::new("shop"), Instant::now());
    let openings = workload::openings(count, |_, step| event(step));
    // The caller's own record of the ids, which stands for the peers' list of keys.
    let mut ids = vec![MachineId::new(u64::MAX); count];
    meter.time_and_weigh(|| {
        for (batch, ids) in openings.chunks(BATCH).zip(ids.chunks_mut(BATCH)) {
            sales.advance_to(start.elapsed());
            batch.iter().zip(ids).for_each(|(event, id)| *id = sales.handle_event(event.clone()));
        }
    });
    let rest = workload::rest(count, |conversation, step| (ids[conversation], event(step)));
    let sum = meter.time(|| {
        feed::<_, _, BATCHED>((&mut sales, start), &rest, Clone::clone, |it| it.item * it.price)
    });
    assert_eq!((sum, sales.len()), (workload::checksum(count), 0));
    meter.time(|| drop(sales));
    meter.figures(4 * count, count)
}

pub fn by_key<const BATCHED: bool>(count: usize) -> Figures {
    let (mut meter, mut sales, start) =
        (Meter::default(), Coordinator::<KeyedSale>::new("shop"), Instant::now());
    let mut feed = |events: &[KeyedSaleEvent]| {
        let address = |event: &KeyedSaleEvent| (None, event.clone());
        feed::<_, _, BATCHED>((&mut sales, start), events, address, |it| it.item * it.price)
    };
    let openings = workload::openings(count, keyed_event);
    meter.time_and_weigh(|| feed(&openings));
    let rest = workload::rest(count, keyed_event);
    let sum = meter.time(|| feed(&rest));
    assert_eq!((sum, sales.len()), (workload::checksum(count), 0));
    meter.time(|| drop(sales));
    meter.figures(4 * count, count)
}

pub fn driver(count: usize) -> Figures {
    let (mut meter, runtime, sum) =
        (Meter::default(), workload::runtime(), Arc::new(AtomicU64::new(0)));
    let total = Arc::clone(&sum);
    let (handle, driver) =
        Driver::with_callback(Coordinator::<KeyedSale>::new("shop"), move |report| {
            let Report::Finished { machine, .. } = report else { panic!("a message went astray") };
            total.fetch_add(u64::from(machine.item * machine.price), Relaxed);
        })
        .build();
    runtime.spawn(driver.run());
    let feed = async |events: &[KeyedSaleEvent]| {
        for batch in events.chunks(BATCH) {
            for event in batch {
                handle.send(event.clone()).await.expect("a live driver");
            }
            handle.inspect(|_| ()).await.expect("a live driver");
        }
    };
    let openings = workload::openings(count, keyed_event);
    meter.time_and_weigh(|| runtime.block_on(feed(&openings)));
    let rest = workload::rest(count, keyed_event);
    meter.time(|| runtime.block_on(feed(&rest)));
    assert_eq!(sum.load(Relaxed), workload::checksum(count));
    meter.time(|| drop(runtime));
    meter.figures(4 * count, count)
}
