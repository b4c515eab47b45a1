//! An order that times out while it is being charged: two wrong ways, and the right one.

use fsm_runtime::explore::{Explorer, Problem};
use fsm_runtime::{Context, fsm_script};

use crate::{alone, failure, labels};

fsm_script! {
    Protocol: Shop
    Derive: Clone, Debug, PartialEq, Eq, Hash
    Events:
        call:Charge -> Result<(), ()>
        call:SettledCharge[settle] -> Result<(), ()>
        call:Refund -> ()

    /// Takes a cancelled charge for one that was never made.
    Script: Hasty
    Derive: Clone, PartialEq, Eq, Hash
    States: <charging paid cancelled>
    StartState: charging
    FinalStates: <paid cancelled>
    Rules:
        charging | Entry -> Call(Charge)
        [name = pay]     charging | Answered(Charge(Ok(_))) | paid
        [name = decline] charging | Answered(Charge(Err(_))) | cancelled
        [name = give-up] charging | Timeout(2s) | cancelled

    /// Refunds to be on the safe side, without waiting for the charge.
    Script: Careful
    Derive: Clone, PartialEq, Eq, Hash
    States: <charging refunding paid cancelled>
    StartState: charging
    FinalStates: <paid cancelled>
    Rules:
        charging  | Entry -> Call(Charge)
        [name = pay]      charging  | Answered(Charge(Ok(_))) | paid
        [name = decline]  charging  | Answered(Charge(Err(_))) | cancelled
        [name = give-up]  charging  | Timeout(2s) | refunding
        refunding | Entry -> Call(Refund)
        [name = refunded] refunding | Answered(Refund(_)) | cancelled

    Script: Settling
    Derive: Clone, PartialEq, Eq, Hash
    States: <charging abandoning refunding paid cancelled>
    StartState: charging
    FinalStates: <paid cancelled>
    Rules:
        charging   | Entry -> Call(SettledCharge)
        charging   | Answered(SettledCharge(Ok(_))) | paid
        charging   | Answered(SettledCharge(Err(_))) | cancelled
        charging   | Timeout(2s) | abandoning
        abandoning | Answered(SettledCharge(Ok(_))) | refunding
        abandoning | Answered(SettledCharge(Err(_))) | cancelled
        refunding  | Entry -> Call(Refund)
        refunding  | Answered(Refund(_)) | cancelled
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Ledger {
    holds_money: bool,
}

fn bank(ledger: &Ledger, call: &ShopCall) -> Vec<(Ledger, ShopReply)> {
    let charge = |reply: fn(_) -> _| {
        vec![(Ledger { holds_money: true }, reply(Ok(()))), (Ledger { ..*ledger }, reply(Err(())))]
    };
    match call {
        ShopCall::Charge => charge(ShopReply::Charge),
        ShopCall::SettledCharge => charge(ShopReply::SettledCharge),
        ShopCall::Refund => vec![(Ledger { holds_money: false }, ShopReply::Refund(()))],
    }
}

fn shop(order: fn(&mut Context<Shop>) -> Shop) -> Explorer<Shop> {
    use fsm_runtime::Machine;
    alone(order).keep(Ledger { holds_money: false }).serve_calls(bank).must_terminate().at_end(
        "the money is kept only for a paid order",
        |world| {
            let paid = world.count(|order: &Shop| order.state_name() == "paid");
            world.kept::<Ledger>().holds_money == (paid == 1)
        },
    )
}

#[test]
fn charged_timed_out_cancelled_and_never_refunded() {
    let hasty = shop(|cx| Hasty::new(cx).into());
    let found = failure(&hasty, Problem::BadEnd);
    assert_eq!(
        labels(&found),
        [
            "the host runs Charge for a's Hasty, and will answer Charge(Ok(()))",
            "the 2s timer of a's Hasty fires"
        ]
    );
    hasty.slow_timers().check().assert_passed();
}

#[test]
fn the_refund_overtakes_the_charge() {
    let careful = shop(|cx| Careful::new(cx).into());
    let found = failure(&careful, Problem::BadEnd);
    assert_eq!(format!("{found}\n"), include_str!("expected/overtaken_charge.txt"));
    // It takes a charge that has its effect after it was cancelled.
    careful.late_calls(0).check().assert_passed();
}

#[test]
fn a_charge_that_settles_mends_both() {
    let report = shop(|cx| Settling::new(cx).into()).check();
    report.assert_passed();
    assert!(report.unfired_rules.iter().all(|rule| rule.script != "Settling"), "{report}");
}
