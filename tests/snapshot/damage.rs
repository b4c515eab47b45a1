//! Damaged snapshots: an error, or else a machine that runs.

use fsm_runtime::{Context, Coordinator, Delivery, Machine, Time, fsm_script};
use serde_json::{Value, from_value, json, to_value};

use crate::machines::seconds;
use crate::scripts::*;
use crate::{FORMATS, Format};

fn exercise(mut player: Player, random: &mut fastrand::Rng) {
    let mut cx = Context::new();
    (player.entries, player.beats) = (0, 0);
    for _ in 0..12 {
        let _ = (player.next_deadline(), player.enabled_transitions(&cx).count());
        let _ = player.handle(random_input(random, cx.now()), Delivery::Addressed, &mut cx);
        cx.advance(seconds(random.u64(..9)));
    }
    assert_eq!(Format::Postcard.convert::<Player>(&player), player);
}

fn damaged(mut bytes: Vec<u8>, random: &mut fastrand::Rng) -> Vec<u8> {
    let at = random.usize(..bytes.len());
    match random.u8(..4) {
        0 => bytes.truncate(at),
        1 => bytes[at] ^= 1 << random.u8(..8),
        2 => _ = bytes.splice(at..at, [0xff; 8]),
        _ => bytes[at] = random.u8(..),
    }
    bytes
}

#[test]
fn damaged_bytes_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut restored, mut refused) = (0, 0);
    for format in FORMATS {
        let (player, shop) = (format.save(&busy_player().0), format.save(&busy_shop()));
        for _ in 0..1500 {
            match format.restore(&damaged(player.clone(), &mut random)) {
                Ok(player) => (exercise(player, &mut random), restored += 1).1,
                Err(_) => refused += 1,
            }
            let shop = format.restore::<Coordinator<Shop>>(&damaged(shop.clone(), &mut random));
            if let Ok(mut shop) = shop {
                shop.shared_mut().placed = 0;
                shop.handle_event(ShopEvent::Place { number: 7 });
                shop.advance_to(Time::MAX);
            }
        }
    }
    assert!(restored > 20 && refused > 2000, "{restored} restored, {refused} refused");
}

#[test]
fn parts_of_different_snapshots_make_an_error_or_a_machine_that_runs() {
    let mut random = fastrand::Rng::with_seed(2);
    let (mut player, mut cx) = busy_player();
    let mut bodies = Vec::new();
    for _ in 0..300 {
        bodies.push(to_value(&player).unwrap()["machine"]["Player"].take());
        if player.final_state() {
            (player, cx) = busy_player();
        }
        let _ = player.handle(random_input(&mut random, cx.now()), Delivery::Addressed, &mut cx);
        cx.advance(seconds(random.u64(..4)));
    }
    let mut restored = 0;
    for _ in 0..2000 {
        let mut body = json!({});
        for part in ["state", "data", "variables", "history", "timers", "queue"] {
            if let Some(value) = random.choice(&bodies).unwrap().get(part) {
                body[part] = value.clone();
            }
        }
        let state = |random: &mut fastrand::Rng| random.choice(PlayerState::ALL).unwrap().name();
        match random.u8(..4) {
            0 => body["state"] = state(&mut random).into(),
            1 => body["history"][0]["leaf"] = state(&mut random).into(),
            _ => {}
        }
        for item in body.get_mut("queue").and_then(Value::as_array_mut).into_iter().flatten() {
            item["lane"] = random.choice(["delivered", "parked", "raised"]).unwrap().into();
            item[random.choice(["looked", "raised", "recalled"]).unwrap()] = true.into();
        }
        if let Ok(player) = from_value(json!({ "format": 1, "machine": { "Player": body } })) {
            exercise(player, &mut random);
            restored += 1;
        }
    }
    assert!(restored > 200, "{restored}");
}

#[test]
fn ids_and_keys_that_cannot_be_are_refused() {
    for (pointer, value, expected) in [
        ("/machines/1/id", json!(16_000_000), "cannot have issued"),
        ("/spent_ids/0", json!(u64::MAX), "cannot have issued"),
        ("/machines/1/id", json!(1), "clashes"),
        ("/machines/1/machine/Order/variables/number", json!(3), "same `Key:`"),
    ] {
        let mut snapshot = to_value(busy_shop()).unwrap();
        *snapshot.pointer_mut(pointer).unwrap() = value;
        let error = from_value::<Coordinator<Shop>>(snapshot).unwrap_err().to_string();
        assert!(error.contains(expected), "{pointer}: {error}");
    }
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Chain(Option<Box<Chain>>);

fsm_script! {
    Script: Deep
    Derive: Serialize, Deserialize
    Allow: dead_end
    States: <only>
    StartState: only
    Variables:
        chain: Chain
}

#[test]
fn saving_refuses_the_nesting_that_loading_would() {
    let mut deep = Deep::new(&mut Context::new());
    let mut deepest = Vec::new();
    while let Ok(bytes) = postcard::to_allocvec(&deep) {
        deep = Format::Postcard.restore(&bytes).unwrap();
        deep.chain = Chain(Some(Box::new(deep.chain)));
        deepest = bytes;
    }
    deepest.splice(deepest.len() - 1.., [1; 100_000]);
    let error = Format::Postcard.restore::<Deep>(&deepest).unwrap_err();
    assert!(error.cause().contains("100 levels"), "{error}");
}
