//! The durable workflow, on emitted items and their handlers' events.

use fsm_runtime::driver::{DurableDriver, DurableHandle};
use fsm_runtime::{Driver, Store, fsm_script};

fsm_script! {
    Script: Flow
    Derive: Serialize, Deserialize
    States: <running<first second third> done late>
    StartState: running
    FinalStates: <done late>
    Key: number
    Parameters: number: u64
    Variables: sum: u64
    InitiateBy: event:Begin(number: u64)
    Events: out:Work(number: u64)  event:Worked(number: u64, part: u64)
    Rules:
        <first second third> | Entry -> Emit(Work(self.number))
        first   | EventReceived(Worked(_, part)) -> { self.sum += part } | second
        second  | EventReceived(Worked(_, part)) -> { self.sum += part } | third
        third   | EventReceived(Worked(_, part)) -> { self.sum += part } | done
        running | Timeout(1h) | late
}

pub fn start(store: Store<Flow>) -> (DurableHandle<Flow>, DurableDriver<Flow>) {
    let work = |_, _, FlowOutput::Work { number }| async move {
        Some(FlowEvent::Worked { number, part: number })
    };
    Driver::with_store(store, |_, report| panic!("{report}")).on_emit(work).build()
}

pub fn begin(number: u64) -> FlowEvent {
    FlowEvent::Begin { number }
}

pub fn sum(flow: Flow) -> u64 {
    flow.sum
}
