//! Whole chats, on a clock that jumps.

use fsm_runtime::driver::Ending;
use fsm_runtime::{Context, Coordinator, Driver};
use tokio::time::{Instant, sleep};

use crate::model::Outcome::{self, Denied, Done, Stopped};
use crate::model::{Request, Tool, Turn};
use crate::services::{LATENCY, Person, Services};
use crate::{Assistant, AssistantState, Chat, ChatEvent, ChatReply, MOST_TOOLS, MOST_TURNS, ask};

/// Soon allows the gas bill, and takes long to refuse the rent.
struct Tenant;

impl Person for Tenant {
    async fn allows(&self, request: &Request) -> bool {
        let is_gas = request.tool == Tool::Pay("gas".into());
        sleep(LATENCY * if is_gas { 1 } else { 5 }).await;
        is_gas
    }
}

/// Gives the assistant as it ended, its outcomes, and how many times `LATENCY` that took.
async fn chat(cancel_after: Option<f32>) -> (Assistant, Vec<Outcome>, u128) {
    let (chats, driver) = Driver::with_callback(Coordinator::<Chat>::new("assistant"), drop)
        .serving(Services(Tenant))
        .build();
    tokio::spawn(driver.run());
    let start = Instant::now();
    let cancel = async {
        if let Some(latencies) = cancel_after {
            sleep(LATENCY.mul_f32(latencies)).await;
            chats.send(ChatEvent::Cancel { chat: 1 }).await.unwrap();
        }
    };
    let (ending, ()) = tokio::join!(chats.run_to_end(ask(1)), cancel);
    let Ok(Ending::Finished(Chat::Assistant(ended))) = ending else { panic!("{ending:?}") };
    let outcomes = ended.results.iter().map(|(_, outcome)| *outcome).collect();
    (ended, outcomes, start.elapsed().as_millis() / LATENCY.as_millis())
}

#[tokio::test(start_paused = true)]
async fn tools_run_side_by_side() {
    let (ended, outcomes, latencies) = chat(None).await;
    assert_eq!(ended.answer, "Bills paid: 1. Bills for you to check: 0.");
    assert_eq!(outcomes, [Done, Done, Done, Denied, Done]);
    // Three answers of the model's, and the slowest tool of each turn.
    assert_eq!(latencies, 3 + 1 + 5);
}

#[tokio::test(start_paused = true)]
async fn cancelling_withdraws_a_question_and_waits_for_a_payment() {
    let (ended, outcomes, latencies) = chat(Some(4.5)).await;
    assert_eq!((ended.state(), latencies), (AssistantState::Cancelled, 5));
    assert_eq!(outcomes, [Done, Done, Done, Stopped, Done]);
}

#[test]
fn a_model_that_asks_for_too_much_or_for_ever_is_given_up() {
    for (tools, turns) in [(MOST_TOOLS + 1, 0), (0, MOST_TURNS)] {
        let mut cx = Context::new();
        let mut assistant = Assistant::new(1, String::new(), &mut cx);
        for _ in 0..=turns {
            let (id, _) = assistant.calls().next().unwrap();
            let turn = Turn::Use(vec![Tool::Read("gas".into()); tools]);
            assistant.handle_answer(id, ChatReply::Think(Ok(turn)), &mut cx).unwrap();
        }
        assert_eq!((assistant.state(), assistant.turns), (AssistantState::Failed, turns));
    }
}
