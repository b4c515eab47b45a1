//! Each failure is a clear error, and destroys nothing.

use fsm_runtime::store::Archive;
use fsm_runtime::store::{ErrorKind, Options};
use fsm_runtime::{Coordinator, Store};

use crate::*;

/// A store of accounts 0 to 99, each with its number in cents, and their receipts.
fn filled() -> Place {
    let place = Place::new();
    let mut store = place.open();
    for number in 0..100 {
        open_account(&mut store, number);
        store.handle(number.to_string(), None, deposit(number, number));
    }
    store.commit().unwrap();
    place
}

#[track_caller]
fn check_filled(mut store: Store<Account>) {
    assert!((0..100).all(|it| balance(&store, it) == Some(it) && !store.admit(it.to_string())));
    assert_eq!(outputs(&mut store).len(), 100);
}

#[test]
fn a_file_is_open_in_one_place_at_a_time() {
    let place = Place::new();
    let mut first = place.open();
    let error = place.try_open().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::InUse));
    assert!(error.to_string().contains("the bänk.redb` is open already"), "{error}");
    #[cfg(unix)]
    assert!(child::run("", &place).contains("is open already"));
    open_account(&mut first, 1);
    first.commit().unwrap();
}

#[test]
fn a_file_of_something_else_is_left_alone() {
    let place = Place::new();
    std::fs::write(&place.path, "Dear diary").unwrap();
    assert!(matches!(place.try_open().unwrap_err().kind(), ErrorKind::Damaged(_)));
    assert_eq!(place.bytes(), b"Dear diary");

    let place = filled();
    let before = place.bytes();
    let error = Store::open(&place.path, Coordinator::<Account>::new("shop")).unwrap_err();
    assert!(error.to_string().ends_with("belongs to the agent `bank`"), "{error}");
    assert!(place.bytes() == before);

    let missing = Store::open(place.path.join("below"), Coordinator::<Account>::new("bank"));
    assert!(matches!(missing.unwrap_err().kind(), ErrorKind::Io(_)));
}

/// Writes a record as another program might, with sound checksums.
fn tamper(place: &Place, table: &str, key: u64, value: &[u8]) {
    let database = redb::Database::open(&place.path).unwrap();
    let transaction = database.begin_write().unwrap();
    let table = redb::TableDefinition::<u64, &[u8]>::new(table);
    transaction.open_table(table).unwrap().insert(key, value).unwrap();
    transaction.commit().unwrap();
}

#[test]
fn a_block_that_is_none_or_claims_a_huge_size_is_refused() {
    let is_refused = |place: &Place| {
        let error = Archive::open(&place.path).and_then(|it| it.info()).unwrap_err().to_string();
        assert!(error.ends_with("a block of machines cannot be read"), "{error}");
    };
    for block in [&b"abc"[..], &[0; 24], &[0xff; 24]] {
        let place = filled();
        tamper(&place, "segments", 0, block);
        is_refused(&place);
        assert!(matches!(place.try_open().unwrap_err().kind(), ErrorKind::Damaged(_)));
    }
    // The last is a sound block of three bytes, which are no record.
    for (key, block) in [(50, &b"\xff\xff\xff"[..]), (u64::MAX, b"\x10a"), (3, b"\x30abc")] {
        let place = Place::holding(include_bytes!("fixtures/museum-1.redb.zlib"));
        tamper(&place, "machines", key, block);
        is_refused(&place);
    }
}

#[test]
fn a_later_format_is_refused() {
    let place = filled();
    tamper(&place, "meta", 0, &[3]);
    assert!(matches!(place.try_open().unwrap_err().kind(), ErrorKind::UnknownFormat(3)));
}

#[test]
fn damage_is_refused_or_harmless() {
    let place = filled();
    let closed = place.bytes();
    // A copy of an open file is what a crash would leave.
    let crashed = {
        let mut store = place.open();
        assert!(store.admit("last"));
        store.commit().unwrap();
        place.bytes()
    };
    let rounds = std::env::var("FSM_DAMAGE_ROUNDS").map_or(20, |it| it.parse().unwrap());
    let (mut random, mut refused) = (fastrand::Rng::with_seed(4), 0);
    for (whole, has_last) in [(closed, false), (crashed, true)] {
        let used: Vec<_> =
            (0..whole.len()).filter(|&at| whole[at] != 0 && whole[at] != 255).collect();
        for round in 0..rounds {
            let (mut bytes, at) = (whole.clone(), *random.choice(&used).unwrap());
            match round % 5 {
                0 => bytes.truncate(at + 1),
                1 => bytes[at / 4096 * 4096..][..4096].fill(0),
                2 => bytes[at / 4096 * 4096 + random.usize(16..320)] = random.u8(..),
                _ => bytes[at] ^= 1 << random.u8(..8),
            }
            std::fs::write(&place.path, &bytes).unwrap();
            match place.try_open() {
                Ok(mut store) => {
                    assert_eq!(store.admit("last"), !has_last, "round {round}");
                    check_filled(store);
                }
                Err(error) => {
                    assert!(matches!(error.kind(), ErrorKind::Damaged(_)), "{error}");
                    assert!(place.bytes() == bytes, "round {round}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > rounds / 2, "{refused}");
}

/// With `FSM_DAMAGE_ROUNDS` set, it tries a bit of every byte.
#[test]
fn damage_to_the_header_is_refused_or_harmless() {
    let place = Place::new();
    let mut store = place.open();
    assert!(store.admit("last"));
    store.commit().unwrap();
    let crashed = place.bytes();
    drop(store);
    let bits: Vec<usize> = match std::env::var_os("FSM_DAMAGE_ROUNDS") {
        Some(_) => (0..320).map(|byte| byte * 8 + byte % 8).collect(),
        // The flags, the geometry, and bits of the counts, of the commits' roots and numbers.
        None => {
            let bytes = [24, 28, 128, 168, 256, 296].into_iter();
            (72..75).chain(96..192).chain(bytes.flat_map(|at| at * 8..at * 8 + 4)).collect()
        }
    };
    for whole in [place.bytes(), crashed] {
        for &bit in &bits {
            let mut bytes = whole.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            std::fs::write(&place.path, &bytes).unwrap();
            match place.try_open() {
                Ok(mut store) => {
                    assert!(!store.admit("last") && store.admit("next"), "bit {bit}");
                    store.commit().unwrap();
                }
                Err(error) => {
                    assert!(matches!(error.kind(), ErrorKind::Damaged(_)), "bit {bit}: {error}");
                    assert!(place.bytes() == bytes, "bit {bit}");
                }
            }
        }
    }
}

mod later {
    fsm_runtime::fsm_script! {
        Script: Account
        Derive: Serialize, Deserialize
        Allow: dead_end
        States: <active>
        StartState: active
        Variables:
            number: u64
            euros: f64
        SharedVariables:
            opened: u32
        Events:
            out:Receipt(number: u64, balance: u64)
    }
}

#[test]
fn a_script_that_no_longer_fits_is_an_error_until_a_migration_mends_every_record() {
    let place = filled();
    let [first, misfit] = [0, 50].map(|number| place.open().find::<Account>(&number).unwrap());
    let before = place.bytes();
    let open =
        |options: Options| options.open(&place.path, Coordinator::<later::Account>::new("bank"));
    let error = open(Options::new()).unwrap_err().to_string();
    assert!(
        error.contains(&format!("machine {first}, which")) && error.contains("`open` no longer"),
        "{error}"
    );

    let migration = |up_to: f64| {
        Options::new().migrate(move |record| {
            let cents: u64 = record.get("machine.Account.variables.cents")?;
            if (cents as f64) < up_to {
                let variables =
                    serde_json::json!({ "number": cents, "euros": cents as f64 / 100.0 });
                record.set("machine.Account.state", "active")?;
                record.set("machine.Account.variables", variables)?;
                record.remove("machine.Account.timers")?;
            }
            Ok(())
        })
    };
    assert!(open(migration(50.0)).unwrap_err().to_string().contains(&format!("machine {misfit},")));
    assert!(place.bytes() == before);
    drop(open(migration(100.0)).unwrap());
    let store = open(Options::new()).unwrap();
    assert_eq!(store.machines().map(|(_, it)| it.euros).nth(25), Some(0.25));
}

fsm_script! {
    Script: Locked
    Derive: Serialize, Deserialize
    Allow: dead_end
    States: <only>
    StartState: only
    Parameters:
        since: std::time::SystemTime
    SharedVariables:
        latest: Option<std::time::SystemTime>
}

#[test]
fn a_value_that_cannot_be_saved_starts_no_machine_and_if_shared_holds_up_commits() {
    let place = Place::new();
    let mut store = Store::open(&place.path, Coordinator::<Locked>::new("")).unwrap();
    let too_early = std::time::UNIX_EPOCH - std::time::Duration::from_secs(1);
    let started = store.coordinator_mut().start(|cx| Locked::new(too_early, cx));
    assert!(matches!(started, Err(fsm_runtime::StartError::Unsavable(_))));
    store.coordinator_mut().shared_mut().latest = Some(too_early);
    assert!(store.commit().unwrap_err().to_string().contains("cannot save the shared variables"));
    store.coordinator_mut().shared_mut().latest = None;
    store.commit().unwrap();
}

#[cfg(unix)]
mod child {
    use super::*;

    /// Runs `fills_its_store` in a process of its own, after the shell's commands `limits`.
    pub fn run(limits: &str, place: &Place) -> String {
        let output = std::process::Command::new("sh")
            .args(["-c", &format!("{limits} exec \"$0\" fills_its_store --ignored --nocapture")])
            .arg(std::env::current_exe().unwrap())
            .env("FSM_STORE", &place.path)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    #[ignore = "the other tests run it, as their second process"]
    fn fills_its_store() {
        let Some(path) = std::env::var_os("FSM_STORE") else { return };
        let mut store = match Store::open(path, Coordinator::new("bank")) {
            Ok(store) => store,
            Err(error) => return println!("{error}"),
        };
        for first in (0..1_000_000).step_by(1000) {
            for number in first..first + 1000 {
                open_account(&mut store, number);
                store.coordinator_mut().handle_event(deposit(number, 1));
            }
            if let Err(error) = store.commit() {
                assert_eq!(outputs(&mut store).len(), first as usize);
                assert!(matches!(store.commit().unwrap_err().kind(), ErrorKind::Stopped));
                return println!("committed <{first}>: {error}");
            }
        }
    }

    /// A limit on the size of files makes writes fail as a full disk does.
    #[test]
    fn a_full_disk_loses_no_commit() {
        let place = Place::new();
        assert!(run("trap '' XFSZ; ulimit -f 8;", &place).contains("cannot be read or written"));
        let blocks = {
            drop(place.open());
            place.bytes().len().max(2 << 20) / 512 + 1
        };
        let said = run(&format!("trap '' XFSZ; ulimit -f {blocks};"), &place);
        assert!(said.contains("cannot be read or written"), "{said}");
        let committed: usize = said.split(['<', '>']).nth(1).unwrap().parse().unwrap();
        let mut store = place.open();
        assert!(committed > 0);
        assert_eq!((store.len(), outputs(&mut store).len()), (committed, committed));
    }
}
