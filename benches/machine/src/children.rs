//! A parent with few or many children, each of which has a key and a timeout.

use fsm_runtime::{Context, fsm_script};

use crate::harness::{Bench, Order, draw};

fsm_script! {
    Protocol: Flock
    Events: event:Ping(id: u32)

    Script: Sensor
    States: <alive lost>
    StartState: alive
    FinalStates: <lost>
    Parameters: id: u32
    Key: id
    Variables: pings: u64
    Rules:
        alive | EventReceived(Ping) -> { self.pings += 1 } | alive
        alive | Timeout(1h) | lost

    Script: Hub
    States: <watching alone>
    StartState: watching
    FinalStates: <alone>
    Parameters: sensors: u32
    Rules:
        watching | Entry -> Spawn(Sensor(id) for id in 0..self.sensors)
        watching | Done | alone
}

pub fn run(bench: &mut Bench) {
    if !bench.workload("children") {
        return;
    }
    for (label, sensors) in [("10, with next_deadline", 10), ("1,000, with next_deadline", 1000)] {
        let ids = draw(Order::Random, |numbers| (numbers.below(sensors as usize) as u32, false));
        let new = || {
            let mut cx = Context::new();
            (Hub::new(sensors, &mut cx), cx)
        };
        let step = |(hub, cx): &mut (Hub, FlockContext), id| {
            cx.advance(std::time::Duration::from_micros(1));
            assert!(
                hub.handle_event(FlockEvent::Ping { id }, cx).is_ok()
                    && hub.next_deadline().is_some()
            );
        };
        let pings = |(hub, _): &(Hub, _)| hub.children::<Sensor>().map(|it| it.pings).sum();
        bench.case((label, size_of::<Hub>()), ids, new, step, pings);
    }
}
