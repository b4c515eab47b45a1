//! A script with calls, secrets and nested states, for the operator's questions.

use fsm_runtime::store::{Act, History, Options};
use fsm_runtime::{CallId, Coordinator, MachineId, Report, Store, fsm_script};

use crate::disk::Disk;

fsm_script! {
    Script: Order
    Derive: Debug, Serialize, Deserialize
    States: <open<placed charging> paid lapsed>
    StartState: placed
    FinalStates: <paid lapsed>
    Key: number
    Parameters:
        #[serde(rename = "no")]
        number: u64
        card: String
    Variables:
        notes: Vec<String>
    InitiateBy:
        event:Place(number: u64, #[secret] card: String)
    Events:
        event:Pay(number: u64, cents: u32)
        event:Note(number: u64, text: String)
        event:Nudge(number: u64)
        call:Charge(card: String, cents: u32) -> Result<u64, String>
        out:Receipt(number: u64, card: String)
    Rules:
        placed   | EventReceived(Pay(_, cents)) -> Call(Charge(self.card.clone(), cents)) | charging
        placed   | EventReceived(Nudge) | placed
        charging | Answered(Charge(Ok(_))) -> Emit(Receipt(self.number, self.card.clone())) | paid
        charging | Answered(Charge(Err(_))) | placed
        charging | Timeout(5s) | placed
        open     | EventReceived(Note(_, text)) -> { assert!(text != "bug", "a bug"); self.notes.push(text) }
        open     | Timeout(1h) | lapsed
}

pub const CARD: &str = "4111-1111";

pub fn open(disk: &Disk, options: Options) -> Store<Order> {
    options.open_on(disk.clone(), Coordinator::new("shop")).unwrap()
}

pub fn place(store: &mut Store<Order>, number: u64) -> MachineId {
    store.coordinator_mut().handle_event(OrderEvent::Place { number, card: CARD.into() }).unwrap()
}

pub fn note(number: u64, text: impl Into<String>) -> OrderEvent {
    OrderEvent::Note { number, text: text.into() }
}

/// Commits a payment, confirms all output, and gives the call.
pub fn pay(store: &mut Store<Order>, number: u64) -> CallId {
    store.handle(
        format!("pay {number} at {}", store.now()),
        None,
        OrderEvent::Pay { number, cents: 250 },
    );
    store.commit().unwrap();
    let mut call = None;
    while let Some((id, report)) = store.next_output() {
        store.confirm(id);
        if let Report::Call { info, .. } = report {
            call = Some(info.id);
        }
    }
    call.unwrap()
}

/// For each step, the name of its input and its acts.
pub fn outline(history: &History) -> Vec<String> {
    let steps = history.steps.iter().map(|step| {
        let acts: Vec<_> = step.acts.iter().map(Act::to_string).collect();
        format!("{}: {}", step.input.as_ref().map_or("-", |it| &it.name), acts.join(", "))
    });
    steps.collect()
}
