//! The smallest useful machine, compiled by build.rs: `cargo run --example turnstile`.

use std::time::Duration;

use fsm_runtime::observe::Recorder;
use fsm_runtime::{Context, ErrorOf};

fsm_runtime::include_script!("turnstile");

fn morning() -> Result<Vec<String>, ErrorOf<Turnstile>> {
    let mut cx = Context::new().observed_by(Recorder::new());
    let mut gate = Turnstile::new(&mut cx);

    if let Err(error) = gate.handle_event(TurnstileEvent::Coin { cents: 20 }, &mut cx) {
        println!("{error}");
    }
    gate.handle_event(TurnstileEvent::Coin { cents: 50 }, &mut cx)?;
    gate.handle_event(TurnstileEvent::Push, &mut cx)?;

    gate.handle_event(TurnstileEvent::Coin { cents: 100 }, &mut cx)?;
    cx.advance(Duration::from_secs(10));
    gate.pulse(&mut cx)?;

    println!("took {} cents", gate.takings);
    Ok(cx.observer.take())
}

fn main() -> Result<(), ErrorOf<Turnstile>> {
    println!("{}", morning()?.join("\n"));
    Ok(())
}

#[test]
fn the_gate_opens_for_a_fare_and_locks_again() {
    let expected = [
        "Coin handed back: refused",
        "locked -> unlocked on Coin",
        "unlocked -> locked on Push",
        "locked -> unlocked on Coin",
        "unlocked -> locked",
    ];
    assert_eq!(morning().unwrap(), expected);
}
