//! A loss of power, which keeps any part of what was not synced.

use fsm_runtime::Coordinator;

use crate::disk::{Change, Disk};
use crate::{Account, balance, deposit, open_account, outputs};

#[test]
fn power_may_fail_at_any_point_of_a_commit_that_grows_the_file() {
    const MANY: u64 = 1500;
    let mut random = fastrand::Rng::with_seed(1);
    for syncs in 0.. {
        let disk = Disk::default();
        let mut store = disk.open(Coordinator::<Account>::new("bank"));
        open_account(&mut store, 0);
        store.commit().unwrap();
        for number in 1..=MANY {
            open_account(&mut store, number);
            store.coordinator_mut().handle_event(deposit(number, number));
        }
        let size = disk.size();
        disk.fail_after(syncs);
        let is_committed = store.commit().is_ok();

        for attempt in 0..4 {
            let left = disk.after_power_failure(|change| match attempt {
                0 => matches!(change, Change::Write { .. }),
                1 => matches!(change, Change::Write { offset: 0, .. }),
                _ => random.u8(..10) > 0,
            });
            let mut store = left.open(Coordinator::<Account>::new("bank"));
            let found = (store.len() as u64, outputs(&mut store).len() as u64);
            if is_committed || found != (1, 0) {
                assert_eq!((found, balance(&store, MANY)), ((MANY + 1, MANY), Some(MANY)));
            }
            open_account(&mut store, MANY + 1);
            store.commit().unwrap();
        }
        if is_committed {
            return assert!(disk.size() > size && syncs > 2, "the file has not grown");
        }
    }
}
