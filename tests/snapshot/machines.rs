//! One machine, restored into the script that saved it.

use std::time::Duration;

use fsm_runtime::{Address, Agent, Context, Delivery, Machine, MachineId, Time, fsm_script};
use serde_json::{from_value, json, to_value};

use crate::FORMATS;
use crate::scripts::*;

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

#[test]
fn a_timeout_saved_partway_survives_a_second_save_and_fires_once() {
    for format in FORMATS {
        let (player, mut cx) = busy_player();
        let mut copy: Player = format.convert(&format.convert::<Player>(&player));
        assert_eq!(copy.next_timer(), Some(Time::from_secs(12)));
        cx.advance(seconds(1));
        copy.pulse(&mut cx).unwrap();
        assert_eq!(copy.played, []);
        cx.advance(seconds(1));
        copy.pulse(&mut cx).unwrap();
        copy.pulse(&mut cx).unwrap();
        assert_eq!(copy.played, [Source::Range(1, 9)]);
    }
}

#[test]
fn restoring_runs_no_hooks() {
    let mut cx = Context::new();
    let mut player = Player::new(String::new(), &mut cx);
    player.handle_event(PlayerEvent::Power, &mut cx).unwrap();
    for format in FORMATS {
        assert_eq!(format.convert::<Player>(&player).entries, 1);
    }
}

#[test]
fn a_copy_restored_at_every_step_behaves_as_the_original() {
    for seed in 0..60 {
        let (mut random, format) = (fastrand::Rng::with_seed(seed), FORMATS[seed as usize % 3]);
        let (mut original, mut cx) = busy_player();
        let (mut copy, mut copy_cx) = busy_player();
        for _ in 0..60 {
            copy = format.convert(&copy);
            assert_eq!(copy, original, "seed {seed}");
            let (input, wait) = (random_input(&mut random, cx.now()), seconds(random.u64(..6)));
            let step = |player: &mut Player, cx: &mut PlayerContext| {
                cx.advance(wait);
                let result = player.handle(input.clone(), Delivery::Addressed, cx);
                (result, cx.drain().collect::<Vec<_>>())
            };
            assert_eq!(step(&mut copy, &mut copy_cx), step(&mut original, &mut cx), "seed {seed}");
        }
    }
}

#[test]
fn machines_are_ordinary_serde_types() {
    let players = (7_u8, vec![busy_player().0]);
    assert_eq!(players, from_value(to_value(&players).unwrap()).unwrap());
    assert_eq!(players, postcard::from_bytes(&postcard::to_allocvec(&players).unwrap()).unwrap());
}

#[test]
fn items_and_addresses_are_serde_types_under_their_written_names() {
    let mut envelope = load(Source::Radio);
    envelope.to = Address::new("den").with_machine(MachineId::new(4).unwrap());
    let written = json!({
        "from": { "agent": "remote", "machine": null },
        "to": { "agent": "den", "machine": 4 },
        "body": { "load-source": { "source": "Radio" } },
    });
    assert_eq!(to_value(&envelope).unwrap(), written);
    assert_eq!(envelope, from_value(written).unwrap());
    assert_eq!(to_value(PlayerMessage::NowPlaying).unwrap(), "now-playing");
    assert!(from_value::<Agent>(json!("x".repeat(41))).is_err());
    assert!(from_value::<MachineId>(json!(0)).is_err());
}

fsm_script! {
    Script: Holder<T: Clone + Default, const N: usize>
    Derive: serde::Serialize, serde::Deserialize
    Capacity: 2
    States: <empty full(value: T)>
    StartState: empty
    Variables:
        /// A keyword.
        r#type: T
        #[serde(skip)]
        scratch: u8
    Events:
        event:Put(value: T)
    Rules:
        empty | EventReceived(Put(value)) | full(value)
        full(value) | EventReceived(Put) -> { self.r#type = value } | empty
}

fsm_script! {
    Script: Scanner
    Derive: Serialize, Deserialize
    Capacity: 0
    States: <reading>
    StartState: reading
    Variables:
        bytes: usize
    Events:
        event:Line(text: &str)
    Rules:
        reading | EventReceived(Line(text)) -> { self.bytes += text.len() }
}

#[test]
fn generic_bounded_and_borrowing_scripts_have_snapshots() {
    for format in FORMATS {
        let mut cx = Context::new();
        let mut holder = Holder::<String, 1>::new(&mut cx);
        holder.scratch = 1;
        holder.handle_event(HolderEvent::Put { value: "first".into() }, &mut cx).unwrap();
        holder.deliver_events([HolderEvent::Put { value: String::new() }], &mut cx);
        let mut holder: Holder<String, 1> = format.convert(&holder);
        holder.pulse(&mut cx).unwrap();
        assert_eq!((&*holder.r#type, holder.scratch), ("first", 0));

        let mut cx = Context::new();
        let mut scanner = Scanner::new(&mut cx);
        scanner.handle_event(ScannerEvent::Line { text: "four" }, &mut cx).unwrap();
        assert_eq!(format.convert::<Scanner>(&scanner).bytes, 4);
    }
}
