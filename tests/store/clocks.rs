//! Of the system's clock, only the time for which a store was closed counts.

use std::time::Duration;

use tokio::time::advance;

use crate::disk::Disk;
use crate::system::System;
use crate::*;

const YEAR: i64 = 365 * 24 * 3600;

/// Commits an account, and gives how far the agent's time moves while it is closed for a minute.
async fn time_across_a_restart(mut store: Store<Account>, disk: &Disk) -> Duration {
    store.tick();
    open_account(&mut store, 1);
    store.commit().unwrap();
    advance(Duration::from_secs(60)).await;
    disk.after_crash().open(Coordinator::<Account>::new("")).clock() - store.now()
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_is_set_or_sleeps_while_the_store_is_open_adds_nothing() {
    for step in [YEAR, -YEAR, 8 * 3600] {
        let (system, disk) = (System::install(1), Disk::default());
        let store = disk.open(Coordinator::new(""));
        system.step_clock(step);
        assert_eq!(time_across_a_restart(store, &disk).await, Duration::from_secs(60));
    }
}

#[tokio::test(start_paused = true)]
async fn after_one_opening_under_a_wrong_clock_time_counts_again() {
    let (system, mut disk) = (System::install(1), Disk::default());
    disk.open(Coordinator::<Account>::new(""));
    for step in [YEAR, -YEAR] {
        system.step_clock(step);
        disk = disk.after_crash();
        let mut store = disk.open(Coordinator::<Account>::new(""));
        store.tick();
        open_account(&mut store, step.cast_unsigned());
        store.commit().unwrap();
    }
    let disk = disk.after_crash();
    assert_eq!(
        time_across_a_restart(disk.open(Coordinator::new("")), &disk).await,
        Duration::from_secs(60)
    );
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_is_set_is_noted_even_if_nothing_else_changes() {
    let (system, disk) = (System::install(1), Disk::default());
    let mut store = disk.open(Coordinator::<Account>::new(""));
    system.step_clock(YEAR);
    store.commit().unwrap();
    assert_eq!(disk.after_crash().open(Coordinator::<Account>::new("")).clock(), store.clock());
}
