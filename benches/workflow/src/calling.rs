//! The durable workflow, on calls.

use fsm_runtime::driver::{DurableDriver, DurableHandle};
use fsm_runtime::{CallInfo, Driver, Store, fsm_script};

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
    Events: call:Work(number: u64) -> u64
    Rules:
        <first second third> | Entry -> Call(Work(self.number))
        first   | Answered(Work(part)) -> { self.sum += part } | second
        second  | Answered(Work(part)) -> { self.sum += part } | third
        third   | Answered(Work(part)) -> { self.sum += part } | done
        running | Timeout(1h) | late
}

struct Idle;

impl FlowCalls for Idle {
    async fn work(&self, _: CallInfo, number: u64) -> u64 {
        number
    }
}

pub fn start(store: Store<Flow>) -> (DurableHandle<Flow>, DurableDriver<Flow>) {
    Driver::with_store(store, |_, report| panic!("{report}")).serving(Idle).build()
}

pub fn begin(number: u64) -> FlowEvent {
    FlowEvent::Begin { number }
}

pub fn sum(flow: Flow) -> u64 {
    flow.sum
}
