//! A policy's states are only numbers, which an edit may give to others.

use fsm_runtime::{Context, fsm_script};

use crate::FORMATS;

macro_rules! order {
    ($module:ident, $policy:literal) => {
        mod $module {
            use super::*;

            fsm_script! { Script: Order Derive: Serialize, Deserialize Policy: $policy }
        }
    };
}

order!(first, "place (pay ship -> done | cancel refund)");
order!(reworded, "place ((pay ship) -> finish | cancel refund)");
order!(swapped, "place (cancel refund | pay ship -> done)");
order!(longer, "place check (pay ship -> done | cancel refund)");

#[test]
fn a_snapshot_opens_only_where_its_state_means_the_same() {
    let mut cx = Context::new();
    let mut paid = first::Order::new(&mut cx);
    for event in [first::OrderEvent::Place, first::OrderEvent::Pay] {
        paid.handle_event(event, &mut cx).unwrap();
    }
    for format in FORMATS {
        let mut order: reworded::Order = format.convert(&paid);
        order.handle_event(reworded::OrderEvent::Ship, &mut Context::new()).unwrap();
        assert!(format.misfit::<swapped::Order>(&paid).contains("-of-policy-"));
        assert!(format.misfit::<longer::Order>(&paid).contains("-of-policy-"));
    }

    // Stored data holds the digest, so it must never change.
    let mut saved = serde_json::to_value(&paid).unwrap();
    assert_eq!(saved["machine"]["Order"]["state"], "s2-of-policy-06307e13");
    saved["machine"]["Order"]["state"] = "s3".into();
    let mut order: swapped::Order = serde_json::from_value(saved).unwrap();
    order.handle_event(swapped::OrderEvent::Ship, &mut Context::new()).unwrap();
}
