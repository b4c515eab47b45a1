//! A bug loses no machine, and stops no other.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use fsm_runtime::driver::Ending;
use fsm_runtime::store::{ErrorKind, Handled, Options, ResumeError};
use fsm_runtime::{Abort, Coordinator, Driver, MachineId, Store, fsm_script};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc::unbounded_channel;

use crate::disk::Disk;

thread_local! {
    /// Stands for a deploy that mends every bug below.
    static IS_FIXED: Cell<bool> = const { Cell::new(false) };
}

/// A number that can be saved, but is not read back if it is 13 or over 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct Lucky(u32);

impl TryFrom<u32> for Lucky {
    type Error = &'static str;

    fn try_from(number: u32) -> Result<Self, &'static str> {
        let is_refused = (number == 13 || number > 100) && !IS_FIXED.get();
        if is_refused { Err("unlucky") } else { Ok(Self(number)) }
    }
}

fsm_script! {
    Script: Order
    Derive: Debug, Serialize, Deserialize
    Visibility: pub
    States: <open paid>
    StartState: open
    FinalStates: <paid>
    Key: order
    Parameters: order: u32
    Variables: sum: u32, note: Option<Value>, lucky: Lucky
    Error: &'static str
    InitiateBy: event:Place(order: u32) -> { assert!(order != 666 || IS_FIXED.get(), "cursed") }
    Events:
        event:Add(order: u32, cents: u32)  event:Note(order: u32, note: Value)
        event:Pick(order: u32, number: u32)  event:Rename(order: u32, to: u32)
        event:Pay(order: u32)  event:Check(order: u32)
        out:Receipt(sum: u32)  out:Picked(lucky: Lucky)
    Rules:
        open | EventReceived(Add(_, cents)) -> { self.sum += cents }, Emit(Receipt(self.sum)), check(cents)
        open | EventReceived(Note(_, note)) -> { self.note = Some(note) }
        open | EventReceived(Pick(_, number)) -> { self.lucky = Lucky(number) }, Emit(Picked(self.lucky))
        open | EventReceived(Rename(_, to)) -> { self.order = to }
        open | EventReceived(Check) -> { self.sum.checked_sub(1).ok_or("empty") }?
        open | EventReceived(Pay) -> Emit(Receipt(self.sum)) | paid
        open | Timeout(1h) | paid
    Functions:
        fn check(&self, cents: u32) { assert!(cents != 0 || IS_FIXED.get(), "no cents") }
}

use OrderEvent::{Add, Check, Note, Pay, Pick, Place, Rename};

fn open(disk: &Disk) -> Store<Order> {
    disk.open(Coordinator::new("shop"))
}

fn give(store: &mut Store<Order>, event: OrderEvent) -> MachineId {
    store.coordinator_mut().handle_event(event).unwrap()
}

/// Commits, and confirms and gives what that releases, without the machines' ids.
fn settle(store: &mut Store<Order>) -> Vec<String> {
    store.commit().unwrap();
    let released: Vec<_> = std::iter::from_fn(|| store.next_output()).collect();
    released.iter().for_each(|&(id, _)| store.confirm(id));
    store.commit().unwrap();
    released.iter().map(|(_, it)| it.to_string().replace(char::is_numeric, "")).collect()
}

#[test]
fn a_step_that_panics_is_undone_and_runs_again_after_a_fix() {
    let disk = Disk::default();
    let mut store = open(&disk);
    let [id, other] = [1, 2].map(|order| give(&mut store, Place { order }));
    give(&mut store, Add { order: 1, cents: 5 });
    assert_eq!(store.handle("a", None, Add { order: 1, cents: 0 }), Handled::Suspended);
    assert_eq!(store.handle("b", None, Add { order: 1, cents: 2 }), Handled::Suspended);
    assert_eq!(store.handle("c", None, Place { order: 1 }), Handled::DeadLetter);
    assert_eq!(store.handle("d", None, Pay { order: 2 }), Handled::Taken(other));
    let suspended = "machine  is suspended: it panicked: no cents";
    assert_eq!(settle(&mut store)[..2], ["machine  emits `Receipt`", suspended]);

    let mut store = open(&disk.after_crash());
    store.coordinator_mut().advance(std::time::Duration::from_secs(7200));
    assert_eq!(
        (store.get(id).unwrap().sum, store.next_deadline(), store.polls()),
        (5, None, false)
    );
    store.coordinator_mut().resume(id).unwrap();
    assert_eq!(settle(&mut store), [suspended]);
    assert_eq!(store.suspended().map(|it| (it.id, it.inputs)).collect::<Vec<_>>(), [(id, 2)]);
    IS_FIXED.set(true);
    store.coordinator_mut().resume(id).unwrap();
    assert_eq!((settle(&mut store).len(), store.get(id).unwrap().sum), (2, 7));
    assert_eq!(
        store.get(id).unwrap().next_deadline(),
        Some(fsm_runtime::Time::from_secs(3 * 3600))
    );
    assert_eq!(store.coordinator_mut().resume(id), Err(ResumeError::NotSuspended));
}

fsm_script! {
    Script: Lease
    Derive: Serialize, Deserialize
    States: <long short over>
    StartState: long
    FinalStates: <over>
    Rules:
        long  | Timeout(30d) | over
        long  | EventReceived("Shorten") | short
        short | Timeout(1s) -> { assert!(IS_FIXED.get(), "too short") } | over
}

#[test]
fn a_suspended_machine_asks_for_no_round_however_late_its_timer_is() {
    let mut store = Disk::default().open(Coordinator::<Lease>::new("shop"));
    let leases = store.coordinator_mut();
    let [id, _] = [(); 2].map(|()| leases.start(Lease::new).unwrap());
    leases.handle_event_for(id, LeaseEvent::Shorten);
    leases.advance(std::time::Duration::from_secs(2));
    assert!(leases.suspension(id).is_some());
    assert_eq!(leases.next_deadline(), Some(fsm_runtime::Time::from_secs(30 * 24 * 3600)));
}

#[test]
fn a_value_that_cannot_be_saved_or_a_key_that_is_live_suspends_only_its_machine() {
    let disk = Disk::default();
    let mut store = open(&disk);
    let ids = [1, 2, 3].map(|order| give(&mut store, Place { order }));
    give(&mut store, Note { order: 1, note: json!(1) });
    give(&mut store, Note { order: 1, note: Value::Null });
    give(&mut store, Rename { order: 2, to: 3 });
    settle(&mut store);

    let mut store = open(&disk.after_crash());
    assert!(matches!(store.suspension(ids[0]), Some(Abort::Unsavable(_))));
    assert_eq!(ids.map(|id| store.suspension(id).cloned())[1..], [Some(Abort::KeyInUse), None]);
    assert_eq!([1, 2, 3].map(|order| store.find::<Order>(&order).unwrap()), ids);
    assert_eq!(store.coordinator_mut().cancel(ids[0]).unwrap().note, Some(json!(1)));
    assert_eq!(settle(&mut store), ["`Note` is a dead letter: the machine has finished"]);
    assert_eq!(store.suspended().count(), 1);
}

#[test]
fn input_that_cannot_be_saved_is_reported_once_and_the_next_runs() {
    let mut store = open(&Disk::default());
    let deep = (0..110).fold(Value::Null, |inner, _| json!([inner]));
    give(&mut store, Place { order: 1 });
    for order in [1, 2] {
        assert_eq!(
            store.handle([order as u8], None, Note { order, note: deep.clone() }),
            Handled::DeadLetter
        );
    }
    give(&mut store, Pay { order: 1 });
    assert_eq!(settle(&mut store).len(), 4);
}

#[test]
fn a_machine_that_panics_as_it_starts_keeps_its_key_and_its_input() {
    let disk = Disk::default();
    let mut store = open(&disk);
    assert_eq!(store.handle("a", None, Place { order: 666 }), Handled::Suspended);
    settle(&mut store);

    let mut store = open(&disk.after_crash());
    assert_eq!(store.handle("b", None, Place { order: 666 }), Handled::DeadLetter);
    assert_eq!(store.handle("c", None, Add { order: 666, cents: 4 }), Handled::Suspended);
    IS_FIXED.set(true);
    let id = store.suspended().next().unwrap().id;
    store.coordinator_mut().resume(id).unwrap();
    assert_eq!(store.machines().map(|(_, it)| (it.order, it.sum)).collect::<Vec<_>>(), [(666, 4)]);
}

#[test]
fn a_record_that_cannot_be_read_back_suspends_its_machine_and_the_others_run() {
    let disk = Disk::default();
    let mut store = open(&disk);
    let ids: Vec<_> = (0..20).map(|order| give(&mut store, Place { order })).collect();
    (0..20).for_each(|order| _ = give(&mut store, Pick { order, number: order }));
    store.commit().unwrap();

    let disk = disk.after_crash();
    let mut store = open(&disk);
    assert_eq!((store.len(), settle(&mut store).len()), (19, 19 + 2));
    assert!(matches!(store.coordinator_mut().resume(ids[13]), Err(ResumeError::Unreadable(_))));
    assert_eq!(store.handle("a", None, Place { order: 13 }), Handled::DeadLetter);
    assert_eq!(store.handle("b", None, Add { order: 13, cents: 1 }), Handled::Suspended);
    assert_eq!(store.handle("c", Some(ids[13]), Add { order: 13, cents: 2 }), Handled::Suspended);
    (20..40).for_each(|order| _ = give(&mut store, Place { order }));
    settle(&mut store);

    let given_up = disk.after_crash();
    let mut store = open(&given_up);
    store.coordinator_mut().cancel(ids[13]);
    let reports = settle(&mut store);
    assert!(reports.len() == 3 && reports[2].contains("it cannot be read"), "{reports:?}");
    assert_eq!(open(&given_up.after_crash()).suspended().count(), 0);

    IS_FIXED.set(true);
    let mut store = open(&disk.after_crash());
    store.coordinator_mut().resume(ids[13]).unwrap();
    assert_eq!(store.get(ids[13]).map(|it| (it.lucky, it.sum)), Some((Lucky(13), 3)));
    assert_eq!(settle(&mut store)[0], "machine  emits `Picked`");
}

#[test]
fn a_type_that_refuses_every_machine_is_a_changed_script() {
    let disk = Disk::default();
    IS_FIXED.set(true);
    let mut store = open(&disk);
    for order in 0..3 {
        give(&mut store, Place { order });
        give(&mut store, Pick { order, number: 200 });
    }
    settle(&mut store);
    IS_FIXED.set(false);
    let error =
        Options::new().open_on(disk.after_crash(), Coordinator::<Order>::new("shop")).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Misfit { .. }), "{error}");
}

#[test]
fn a_repeated_id_gets_the_refusal_that_it_got_before() {
    let disk = Disk::default();
    let mut store = open(&disk);
    let id = give(&mut store, Place { order: 1 });
    let inputs =
        || [("a", Pay { order: 2 }), ("b", Check { order: 1 }), ("c", Add { order: 1, cents: 1 })];
    let handle =
        |store: &mut Store<Order>| inputs().map(|(id, event)| store.handle(id, None, event));
    assert_eq!(handle(&mut store), [Handled::DeadLetter, Handled::Failed, Handled::Taken(id)]);
    settle(&mut store);
    for mut store in [open(&disk.after_crash()), store] {
        assert_eq!(handle(&mut store), [Handled::DeadLetter, Handled::Failed, Handled::Repeat]);
        assert_eq!(settle(&mut store), [""; 0]);
    }
}

#[tokio::test]
async fn an_item_whose_handler_panics_is_kept_even_if_its_machine_has_ended() {
    for ends in [false, true] {
        let (mut disk, is_fixed) = (Disk::default(), Arc::new(AtomicBool::new(false)));
        let (sender, mut handled) = unbounded_channel();
        let start = |disk: &Disk| {
            let (sender, is_fixed) = (sender.clone(), Arc::clone(&is_fixed));
            let (shop, driver) = Driver::with_store(open(disk), |_, _| {})
                .on_emit(move |id, _, _| {
                    sender.send(id).unwrap();
                    assert!(is_fixed.load(SeqCst), "the printer is on fire");
                    async { None }
                })
                .build();
            (shop, tokio::spawn(driver.run()))
        };

        let (shop, driver) = start(&disk);
        let id = shop.request(None, Place { order: 1 }).await.unwrap().unwrap();
        if ends {
            assert!(matches!(shop.run_to_end(Pay { order: 1 }).await, Ok(Ending::Finished(_))));
        } else {
            let ending = shop.run_to_end(Add { order: 1, cents: 1 }).await;
            assert!(matches!(ending, Ok(Ending::Suspended(Abort::HandlerPanicked(_)))));
        }
        shop.shutdown().await;
        driver.await.unwrap().unwrap();

        let mut given_up = open(&disk.after_crash());
        given_up.coordinator_mut().cancel(id);
        assert_eq!(settle(&mut given_up), ["`Receipt` of machine  was never handled"]);

        disk = disk.after_crash();
        is_fixed.store(true, SeqCst);
        let (shop, driver) = start(&disk);
        let suspended = shop.suspended().await.unwrap();
        assert_eq!((suspended[0].id, suspended[0].outputs, handled.len()), (id, 1, 1));
        shop.resume(id).await.unwrap().unwrap();
        shop.shutdown().await;
        driver.await.unwrap().unwrap();
        assert_eq!(handled.try_recv().unwrap(), handled.try_recv().unwrap());
        let mut store = open(&disk.after_crash());
        assert_eq!((store.len(), store.suspended().count()), (usize::from(!ends), 0));
        assert!(store.next_output().is_none());
    }
}
