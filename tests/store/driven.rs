//! A store under the tokio driver.

use std::future::pending;
use std::time::Duration;

use fsm_runtime::Driver;
use fsm_runtime::driver::{Closed, Ending};
use fsm_runtime::store::{ErrorKind, Handled};
use tokio::sync::mpsc;

use crate::failures::Locked;
use crate::*;

#[tokio::test]
async fn an_answer_or_a_report_comes_only_when_the_file_has_it() {
    let (place, copy) = (Place::new(), Place::new());
    let (sender, mut reports) = mpsc::unbounded_channel();
    let path = place.path.clone();
    let on_report = move |id, _| sender.send((id, std::fs::read(&path).unwrap())).unwrap();
    let (bank, driver) = Driver::with_store(place.open(), on_report).build();
    let driver = tokio::spawn(driver.run());

    let id = bank.request(None, AccountEvent::Open { number: 1 }).await.unwrap().unwrap();
    std::fs::write(&copy.path, place.bytes()).unwrap();
    assert_eq!(copy.open().len(), 1);

    assert_eq!(bank.submit("a", None, deposit(1, 5)).await, Ok(Handled::Taken(id)));
    assert_eq!(bank.submit("a", None, deposit(1, 5)).await, Ok(Handled::Repeat));
    let (output, file_then) = reports.recv().await.unwrap();
    std::fs::write(&copy.path, file_then).unwrap();
    assert_eq!(outputs(&mut copy.open())[0].0, output);

    bank.shutdown().await;
    driver.await.unwrap().unwrap();
    let mut store = place.open();
    assert_eq!((balance(&store, 1), outputs(&mut store)), (Some(5), vec![]));
}

#[tokio::test]
async fn a_handler_that_is_cut_short_runs_again_and_its_event_counts_once() {
    let place = Place::new();
    let mut store = place.open();
    open_account(&mut store, 1);
    store.handle("a", None, deposit(1, 5));
    store.commit().unwrap();
    drop(store);

    let (sender, mut calls) = mpsc::unbounded_channel();
    let mut ids = Vec::new();
    for answers in [false, true] {
        let sender = sender.clone();
        let (bank, driver) =
            Driver::with_store(place.open(), |_, _| {})
                .on_emit(move |id, _, item| {
                    let is_first = item == AccountOutput::Receipt { number: 1, balance: 5 };
                    sender.send(id).unwrap();
                    async move {
                        if answers { is_first.then(|| deposit(1, 1)) } else { pending().await }
                    }
                })
                .grace(Duration::from_secs(if answers { 60 } else { 0 }))
                .build();
        let driver = tokio::spawn(driver.run());
        let first = calls.recv().await.unwrap();
        bank.shutdown().await;
        driver.await.unwrap().unwrap();
        ids.push(std::iter::from_fn(|| calls.try_recv().ok()).fold(first, Ord::min));
    }
    assert_eq!(ids[0], ids[1]);
    let mut store = place.open();
    assert_eq!((balance(&store, 1), outputs(&mut store)), (Some(6), vec![]));
}

#[tokio::test]
async fn a_failed_commit_stops_the_driver_and_answers_nobody() {
    let place = Place::new();
    let store = Store::open(&place.path, Coordinator::<Locked>::new("")).unwrap();
    let (handle, driver) = Driver::with_store(store, |_, _| {}).build();
    let driver = tokio::spawn(driver.run());
    let too_early = std::time::UNIX_EPOCH - Duration::from_secs(1);
    assert_eq!(handle.update_shared(move |it| it.latest = Some(too_early)).await, Err(Closed(())));
    assert!(matches!(driver.await.unwrap().unwrap_err().kind(), ErrorKind::Unserializable { .. }));
}

#[tokio::test]
async fn a_machine_that_finishes_in_the_commit_of_its_cancellation_has_finished() {
    let place = Place::new();
    let mut store = place.open();
    let id = open_account(&mut store, 1);
    let (bank, driver) = Driver::with_store(store, |_, _| {}).build();
    tokio::spawn(driver.run());
    let ends = tokio::join!(bank.run_to_end(AccountEvent::Close { number: 1 }), bank.cancel(id));
    assert!(matches!(ends, (Ok(Ending::Finished(_)), Ok(None))), "{ends:?}");
}
