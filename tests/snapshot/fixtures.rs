//! Snapshots of format 1, which every release must open. Never write these files again.

use crate::Format;
use crate::coordinators::check_busy_shop;
use crate::scripts::{Player, busy_player};

#[test]
fn a_machine_of_format_1_opens() {
    for (format, bytes) in [
        (Format::Json, &include_bytes!("fixtures/player-1.json")[..]),
        (Format::Postcard, include_bytes!("fixtures/player-1.postcard")),
    ] {
        assert_eq!(format.restore::<Player>(bytes).unwrap(), busy_player().0);
    }
}

#[test]
fn a_coordinator_of_format_1_opens() {
    for (format, bytes) in [
        (Format::Json, &include_bytes!("fixtures/shop-1.json")[..]),
        (Format::Postcard, include_bytes!("fixtures/shop-1.postcard")),
    ] {
        check_busy_shop(format.restore(bytes).unwrap());
    }
}
