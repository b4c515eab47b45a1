//! A whole coordinator.

use fsm_runtime::{Coordinator, Envelope, Time};

use crate::FORMATS;
use crate::scripts::*;

/// What a restored [`busy_shop`] must go on to do.
pub fn check_busy_shop(shop: Coordinator<Shop>) {
    let run = |shop: &mut Coordinator<Shop>| {
        let mut log = vec![format!("{shop:?} {:?}", shop.next_deadline())];
        shop.handle_event(ShopEvent::Place { number: 3 });
        shop.handle_event(ShopEvent::Place { number: 4 });
        shop.handle_message(Envelope::new("buyer", "shop", ShopMessage::Ask));
        shop.advance_to(Time::from_secs(32));
        (5..60).for_each(|number| _ = shop.handle_event(ShopEvent::Place { number }));
        log.extend(shop.drain().map(|report| format!("{report:?}")));
        log.extend(shop.machines().map(|machine| format!("{machine:?}")));
        log
    };
    assert_eq!(run(&mut shop.with_life(0)), run(&mut busy_shop()));
}

#[test]
fn keys_timers_shared_variables_the_limit_and_reports_come_back() {
    for format in FORMATS {
        check_busy_shop(format.convert(&busy_shop()));
    }
}

#[test]
fn a_spent_id_is_not_issued_again() {
    for format in FORMATS {
        let mut shop = Coordinator::<Shop>::new("shop");
        let mut ids = std::collections::HashSet::new();
        for number in 0..20 {
            assert!(ids.insert(shop.handle_event(ShopEvent::Place { number }).unwrap()));
            shop.handle_event(ShopEvent::Pay { number });
            shop = format.convert(&shop);
        }
    }
}

#[test]
fn a_script_and_its_protocol_share_a_format() {
    for format in FORMATS {
        let order = || Order::new(5, &mut ShopContext::new());
        assert_eq!(format.convert::<Shop>(&order()), order().into());
        assert_eq!(format.convert::<Order>(&Shop::from(order())), order());
        assert!(format.misfit::<Desk>(&order()).contains("`Order`"));
    }
}
