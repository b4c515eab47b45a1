//! Calls under a store.

use std::time::Duration;

use fsm_runtime::driver::{DurableHandle, Ending};
use fsm_runtime::{Abort, Coordinator, Driver};

use crate::bank::PaymentEvent::{Pay, Retry};
use crate::bank::{Bank, FOR_EVER, Payment};
use crate::disk::Disk;

fn drive(disk: &Disk, bank: &Bank) -> DurableHandle<Payment> {
    let store = disk.open(Coordinator::<Payment>::new("shop"));
    let (shop, driver) = Driver::with_store(store, |_, _| {}).serving(bank.clone()).build();
    tokio::spawn(driver.run());
    shop
}

#[tokio::test]
async fn after_a_crash_only_the_outstanding_call_is_made_again_under_its_id() {
    let (disk, bank) = (Disk::default(), Bank::new(|_, _| Some(FOR_EVER)));
    let shop = drive(&disk, &bank);
    let id = shop.request(None, Pay { order: 1 }).await.unwrap().unwrap();
    bank.until_started(1).await;
    shop.request(None, Retry { order: 1 }).await.unwrap();
    let before = bank.until_started(2).await;

    let (disk, bank) = (disk.after_crash(), Bank::new(|_, _| Some(Duration::ZERO)));
    let shop = drive(&disk, &bank);
    let ending = shop.wait(id).await;
    assert!(matches!(ending, Ok(Ending::Finished(Payment { receipt: 2, .. }))), "{ending:?}");
    shop.run_to_end(Pay { order: 2 }).await.unwrap();
    let [again, new] = bank.started()[..] else { panic!("{:?}", bank.started()) };
    assert!(again.id == before[1].id && again.is_repeat && !before[1].is_repeat);
    assert!(!new.is_repeat && before.iter().all(|old| old.id != new.id));

    let bank = Bank::new(|_, _| None);
    drive(&disk.after_crash(), &bank).shutdown().await;
    assert_eq!(bank.started(), []);
}

#[tokio::test]
async fn a_call_starts_only_after_its_commit() {
    let (disk, bank) = (Disk::default(), Bank::new(|_, _| Some(Duration::ZERO)));
    let shop = drive(&disk, &bank);
    disk.fail_after(0);
    assert!(shop.request(None, Pay { order: 1 }).await.is_err());
    tokio::time::sleep(Duration::from_millis(20)).await;
    assert_eq!(bank.started(), []);
}

#[tokio::test]
async fn a_call_that_panics_suspends_its_machine_and_is_repeated_when_that_resumes() {
    let bank = Bank::new(|call, _| call.is_repeat.then_some(Duration::ZERO));
    let shop = drive(&Disk::default(), &bank);
    let ending = shop.run_to_end(Pay { order: 1 }).await;
    assert!(matches!(ending, Ok(Ending::Suspended(Abort::CallPanicked(_)))), "{ending:?}");
    let id = shop.suspended().await.unwrap()[0].id;
    let (resumed, ending) = tokio::join!(shop.resume(id), shop.wait(id));
    assert!(matches!((resumed, ending), (Ok(Ok(())), Ok(Ending::Finished(_)))));
    assert!(matches!(bank.started()[..], [first, again] if first.id == again.id));
}
