//! A migration changes only what it touches.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::net::IpAddr;

use fsm_runtime::store::{Options, Record};
use fsm_runtime::{Context, Coordinator, Store};

use crate::Place;

/// What JSON cannot hold, or holds otherwise.
type Awkward = (Option<f64>, f32, BTreeMap<(u32, bool), u8>, u128, i128, CString, IpAddr);

fn awkward() -> Awkward {
    let map = [((1, true), 2)].into();
    (Some(f64::INFINITY), 0.1, map, u128::MAX, -5, c"\xff".into(), [1, 2, 3, 4].into())
}

mod old {
    fsm_runtime::fsm_script! {
        Script: Job
        Derive: Serialize, Deserialize
        Allow: dead_end
        States: <before>
        StartState: before
        Variables:
            kept: super::Awkward = super::awkward()
            from: super::Awkward = super::awkward()
    }
}

mod new {
    fsm_runtime::fsm_script! {
        Script: Job
        Derive: Serialize, Deserialize
        Allow: dead_end
        States: <after>
        StartState: after
        Parameters:
            kept: super::Awkward
            to: super::Awkward
    }
}

fn edit(record: &mut Record) -> Result<(), fsm_runtime::snapshot::Error> {
    record.set("machine.Job.state", "after")?;
    record.rename("machine.Job.variables.from", "machine.Job.variables.to")
}

#[test]
fn values_that_are_left_alone_or_moved_are_not_harmed() {
    let (place, mut jobs) = (Place::new(), Coordinator::<old::Job>::new(""));
    let id = jobs.start(old::Job::new).unwrap();
    drop(Store::open(&place.path, jobs).unwrap());
    let open = |options: Options| options.open(&place.path, Coordinator::<new::Job>::new(""));

    let error = open(Options::new().migrate(|it| it.remove("machine.Jbo"))).unwrap_err();
    assert!(
        error.to_string().ends_with("at `machine.Jbo`: the record has no such value"),
        "{error}"
    );
    for options in [Options::new().migrate(edit), Options::new()] {
        let store = open(options).unwrap();
        let job = store.get(id).unwrap();
        assert_eq!((&job.kept, &job.to), (&awkward(), &awkward()));
    }
}

#[test]
fn a_snapshot_is_migrated_in_the_same_way() {
    let mut record = Record::of(&old::Job::new(&mut Context::new())).unwrap();
    edit(&mut record).unwrap();
    assert_eq!(record.get::<new::Job>("").unwrap().to, awkward());
}

#[test]
fn paths_reach_into_lists_and_maps() {
    let mut record = Record::of(&BTreeMap::from([(7, [1, 2])])).unwrap();
    record.set("7.2", 3).unwrap();
    record.remove("7.0").unwrap();
    assert!(record.set("7.5", 0).is_err() && record.rename("7.0", "8.0").is_err());
    assert!(record.contains("7.1") && !record.contains("7.2") && !record.contains("7.1.0"));
    assert_eq!(record.to_string(), "{7: [2, 3]}");
    assert_eq!(record.get::<bool>("7.1").unwrap_err().path(), "7.1");
}

mod expiring {
    fsm_runtime::fsm_script! {
        Script: Job
        Derive: Serialize, Deserialize
        States: <before expired>
        StartState: before
        FinalStates: <expired>
        Variables:
            kept: super::Awkward = super::awkward()
            from: super::Awkward = super::awkward()
        Rules: before | Timeout(3d) | expired
    }
}

#[test]
fn a_timeout_that_a_deploy_adds_starts_in_the_first_round_and_is_saved() {
    let (place, mut jobs) = (Place::new(), Coordinator::<old::Job>::new(""));
    let id = jobs.start(old::Job::new).unwrap();
    drop(Store::open(&place.path, jobs).unwrap());
    let open = || Store::open(&place.path, Coordinator::<expiring::Job>::new("")).unwrap();

    let mut store = open();
    assert!(store.next_deadline().is_some_and(|due| due <= store.clock()));
    store.tick();
    let deadline = Some(store.now() + std::time::Duration::from_secs(3 * 86_400));
    assert_eq!(store.get(id).unwrap().next_deadline(), deadline);
    store.commit().unwrap();
    drop(store);
    assert_eq!(open().get(id).unwrap().next_deadline(), deadline);
}
