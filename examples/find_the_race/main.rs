//! A buyer is charged and gets no seat, but only if a timer fires in one short moment. The explorer
//! finds that moment, and then shows that the fix leaves no other:
//! `cargo run --example find_the_race`.

use fsm_runtime::explore::Explorer;

fsm_runtime::include_script!("booking");

fn two_buyers<S: Into<Booking> + 'static>(seat: fn(&mut BookingContext) -> S) -> Explorer<Booking> {
    Explorer::new(["ann", "seat", "bob"])
        .start("seat", seat)
        .start("ann", Buyer::new)
        .start("bob", Buyer::new)
        .answer(|BookingOutput::Charge| vec![BookingEvent::Charged, BookingEvent::Declined])
        .may_wait(|machine: &Booking| !matches!(machine, Booking::Buyer(_)))
        .always("the seat is sold once", |world| {
            world.count(|buyer: &Buyer| buyer.state() == BuyerState::Seated) <= 1
        })
        .must_terminate()
}

fn main() {
    println!("With `reserved | Timeout(10min) | free`: {}", two_buyers(HastySeat::new).check());
    println!("\nWith `held | Timeout(10min) | free`: {}", two_buyers(PatientSeat::new).check());
}

/// The steps are pasted from the report.
#[test]
fn the_race_can_be_replayed_until_it_is_fixed() {
    let race = [
        "seat gets Reserve from ann",
        "ann gets Reserved from seat",
        "seat gets Pay from ann",
        "the 600s timer of seat's HastySeat fires",
        "seat's HastySeat gets the answer Charged",
    ];
    let hasty = two_buyers(HastySeat::new);
    let replayed = hasty.replay(&race).unwrap().expect("the charge is handed back");
    assert_eq!(hasty.check().counterexample(), Some(&replayed));

    let patient = two_buyers(PatientSeat::new);
    let race = race.map(|step| step.replace("Hasty", "Patient"));
    assert_eq!(patient.replay(&race).unwrap_err().number, 4);
    patient.check().assert_passed();
}
