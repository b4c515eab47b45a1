//! Calls under a coordinator, the simulator and the driver.

use std::time::Duration;

use fsm_runtime::driver::{Ending, Handle, Stopped};
use fsm_runtime::{
    Abort, Answer, Coordinator, DeadReason, Driver, Input, Reason, Report, Simulator,
};
use tokio::task::JoinHandle;
use tokio::time::sleep;

use crate::bank::PaymentEvent::{Drop, Pay, Retry, Wire};
use crate::bank::{Bank, FOR_EVER, Payment, PaymentCall, PaymentReply};

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn a_late_repeated_or_misdirected_answer_is_a_dead_letter() {
    let mut shop = Coordinator::<Payment>::new("shop");
    let [first, second] = [1, 2].map(|order| shop.handle_event(Pay { order }).unwrap());
    shop.handle_event(Retry { order: 1 });
    let reports: Vec<_> = shop.drain().collect();
    let [
        Report::Call { info: late, .. },
        Report::Call { .. },
        Report::Cancel { call, .. },
        Report::Call { info, .. },
    ] = reports[..]
    else {
        panic!("{reports:?}")
    };
    assert_eq!((call, info.machine), (late.id, Some(first)));

    assert_eq!(shop.handle_answer(first, late.id, PaymentReply::Charge(1)), None);
    assert_eq!(shop.handle_answer(second, info.id, PaymentReply::Charge(2)), None);
    assert_eq!(
        shop.handle(None, Input::Answer(Answer::new(info.id, PaymentReply::Charge(2)))),
        None
    );
    assert_eq!(shop.handle_answer(first, info.id, PaymentReply::Charge(2)), Some(first));
    assert_eq!(shop.handle_answer(first, info.id, PaymentReply::Charge(2)), None);
    let reasons = shop.drain().map(|report| match report {
        Report::DeadLetter { reason, .. } => Some(reason),
        _ => None,
    });
    let stale = Some(DeadReason::Returned(Reason::Stale));
    let expected = [stale, stale, Some(DeadReason::NoTaker), None, Some(DeadReason::NoSuchMachine)];
    assert_eq!(reasons.collect::<Vec<_>>(), expected);
}

#[test]
fn a_restored_coordinator_makes_its_calls_again_once() {
    let mut shop = Coordinator::<Payment>::new("shop");
    let id = shop.handle_event(Pay { order: 1 }).unwrap();
    let mut copy: Coordinator<Payment> = serde_json::from_value(serde_json::json!(shop)).unwrap();
    let Some(Report::Call { info: made, .. }) = shop.next_report() else { panic!("no call") };
    (0..2).for_each(|_| _ = copy.pulse());
    let reports: Vec<_> = copy.drain().collect();
    assert!(
        matches!(reports[..], [Report::Call { info, .. }] if info.id == made.id && info.is_repeat)
    );
    assert_eq!(copy.handle_answer(id, made.id, PaymentReply::Charge(1)), Some(id));
}

#[test]
fn the_simulator_answers_calls_and_drops_those_that_are_cancelled() {
    let mut simulator = Simulator::<Payment>::new(0).on_call(|_, call| match *call {
        PaymentCall::Charge { attempt: 1 } => Some((HOUR * 3 / 2, PaymentReply::Charge(1))),
        PaymentCall::Charge { attempt } => Some((HOUR * 3 / 4, PaymentReply::Charge(attempt))),
        PaymentCall::Transfer => None,
    });
    simulator.add(Coordinator::new("shop")).handle_event(Pay { order: 1 });
    simulator.run().unwrap();
    let lines: Vec<_> = simulator.trace().records().iter().map(ToString::to_string).collect();
    assert_eq!(lines[0], "calls Charge { attempt: 1 }");
    assert_eq!(
        lines[2..],
        ["cancels Charge", "calls Charge { attempt: 2 }", "gets Charge(2)", "finishes: paid"]
    );
}

fn drive(
    shop: Coordinator<Payment>,
    bank: &Bank,
) -> (Handle<Payment>, JoinHandle<Stopped<Payment>>) {
    let (handle, driver) = Driver::with_callback(shop, drop).serving(bank.clone()).build();
    (handle, tokio::spawn(driver.run()))
}

#[tokio::test(start_paused = true)]
async fn the_answer_to_a_call_that_timed_out_is_not_taken_for_the_next() {
    let bank = Bank::new(|_, attempt| Some(if attempt == 1 { HOUR * 3 / 2 } else { HOUR * 3 / 4 }));
    let (shop, _) = drive(Coordinator::new("shop"), &bank);
    let ending = shop.run_to_end(Pay { order: 1 }).await;
    assert!(matches!(ending, Ok(Ending::Finished(Payment { receipt: 2, .. }))), "{ending:?}");
    assert_ne!(bank.started()[0].id, bank.started()[1].id);
}

#[tokio::test(start_paused = true)]
async fn a_hung_service_has_one_call_for_each_order_and_none_for_those_that_ended() {
    let bank = Bank::new(|_, _| Some(FOR_EVER));
    let (shop, _) = drive(Coordinator::new("shop"), &bank);
    let mut ids = Vec::new();
    for order in 0..100 {
        ids.push(shop.request(None, Pay { order }).await.unwrap().unwrap());
    }
    sleep(HOUR * 99 / 2).await;
    assert_eq!((bank.started().len(), bank.running()), (5000, 100));

    shop.send(Drop { order: 0 }).await.unwrap();
    shop.cancel(ids[1]).await.unwrap();
    shop.request(None, Wire { order: 2 }).await.unwrap();
    shop.cancel(ids[2]).await.unwrap();
    sleep(Duration::from_secs(1)).await;
    assert_eq!(bank.running(), 97 + 1, "a call that must settle outlives its machine");
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_cancelled_in_its_own_round_never_starts() {
    let bank = Bank::new(|_, _| Some(Duration::ZERO));
    let (shop, driver) = drive(Coordinator::new("shop"), &bank);
    [Pay { order: 1 }, Drop { order: 1 }]
        .into_iter()
        .for_each(|it| shop.try_send(None, it).unwrap());
    shop.shutdown().await;
    assert!(driver.await.unwrap().coordinator.is_empty() && bank.started().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_call_that_a_shutdown_drops_is_made_again_by_the_next_driver() {
    let bank = Bank::new(|call, _| Some(if call.is_repeat { Duration::ZERO } else { FOR_EVER }));
    let (shop, driver) = drive(Coordinator::new("shop"), &bank);
    let id = shop.request(None, Pay { order: 1 }).await.unwrap().unwrap();
    shop.shutdown().await;
    let Stopped { coordinator, unanswered } = driver.await.unwrap();
    assert_eq!((unanswered, bank.running()), (vec![id], 0));

    let (shop, driver) = drive(coordinator, &bank);
    shop.shutdown().await;
    assert!(driver.await.unwrap().coordinator.is_empty());
    assert!(matches!(bank.started()[..], [first, again] if first.id == again.id));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_panics_aborts_its_machine() {
    let (shop, _) = drive(Coordinator::new("shop"), &Bank::new(|_, _| None));
    let ending = shop.run_to_end(Pay { order: 1 }).await;
    assert!(matches!(ending, Ok(Ending::Aborted(Abort::CallPanicked(_)))), "{ending:?}");
}

#[tokio::test(start_paused = true)]
async fn a_driver_runs_each_call_once_whether_or_not_an_earlier_host_has_seen_it() {
    let mut shop = Coordinator::<Payment>::new("shop");
    shop.handle_event(Pay { order: 1 });
    assert_eq!(shop.drain().count(), 1);
    shop.handle_event(Pay { order: 2 });
    let bank = Bank::new(|_, _| Some(Duration::ZERO));
    let (shop, driver) = drive(shop, &bank);
    shop.shutdown().await;
    assert!(driver.await.unwrap().coordinator.is_empty());
    assert_eq!(bank.started().iter().map(|it| it.is_repeat).collect::<Vec<_>>(), [false, true]);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_was_always_ready_can_still_wait_panic_and_be_cancelled() {
    let bank = Bank::new(|call, _| match call.id.number {
        20 => Some(HOUR / 2),
        40 => None,
        60 => Some(FOR_EVER),
        _ => Some(Duration::ZERO),
    });
    let (shop, _) = drive(Coordinator::new("shop"), &bank);
    for order in 1..=60 {
        match shop.run_to_end(Pay { order }).await.unwrap() {
            Ending::Finished(paid) => assert_eq!(paid.receipt, if order == 60 { 2 } else { 1 }),
            other => assert!(order == 40 && matches!(other, Ending::Aborted(_)), "{other:?}"),
        }
    }
    assert_eq!((bank.started().len(), bank.running()), (61, 0));
}

#[test]
fn the_host_hears_of_a_call_that_must_settle_when_it_cancels_the_machine() {
    let mut shop = Coordinator::<Payment>::new("shop");
    let id = shop.handle_event(Pay { order: 1 }).unwrap();
    shop.handle_event(Wire { order: 1 });
    shop.cancel(id);
    assert!(
        matches!(shop.drain().last(), Some(Report::Unsettled { name, .. }) if name == "Transfer")
    );
}

#[test]
fn machines_of_two_contexts_do_not_take_each_others_answers() {
    let [mut first, mut second] = [(); 2].map(|()| fsm_runtime::Context::new());
    let id = Payment::new(1, &mut first).calls().next().unwrap().0;
    let answered =
        Payment::new(2, &mut second).handle_answer(id, PaymentReply::Charge(1), &mut second);
    assert_eq!(answered.unwrap_err().reason(), Some(Reason::Stale));
}
