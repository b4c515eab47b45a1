//! Snapshots of format 1, which every release must open. Never write these files again.

use fsm_runtime::Coordinator;
use serde_json::Value;

use crate::coordinators::check_busy_shop;
use crate::scripts::{Player, busy_player};
use crate::{Format, museum};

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

#[test]
fn every_part_of_format_1_is_read_as_it_was_written() {
    let expected: Value = serde_json::from_str(museum::JSON).unwrap();
    let compact = Format::Postcard.restore(include_bytes!("fixtures/museum-1.postcard"));
    for museum in [museum::museum(), compact.unwrap()] {
        assert_eq!(serde_json::to_value(museum).unwrap(), expected);
    }
}

#[test]
fn every_part_of_format_1_can_be_saved_as_yaml() {
    let mut expected: Value = serde_json::from_str(museum::JSON).unwrap();
    // serde_yaml has no bytes.
    let collection = &mut expected["machines"][0]["machine"]["Hall"]["variables"]["collection"];
    collection["lenders"]["300"] = Value::Null;
    let museum: Coordinator<museum::Museum> = serde_json::from_str(&expected.to_string()).unwrap();
    let text = serde_yaml::to_string(&museum).unwrap();
    let copy: Coordinator<museum::Museum> = serde_yaml::from_str(&text).unwrap();
    assert_eq!(serde_json::to_value(copy).unwrap(), expected);
}
