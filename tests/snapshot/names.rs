//! The table of names in compact formats.

use std::collections::BTreeMap;

use fsm_runtime::{Context, Coordinator, fsm_script};
use serde::{Deserialize, Serialize};

use crate::scripts::{Player, Shop, ShopEvent, busy_player};
use crate::{FORMATS, Format};

#[test]
fn a_name_is_written_once_however_many_machines_have_it() {
    let mut shop = Coordinator::<Shop>::new("shop").with_life(0);
    (0..1000).for_each(|number| _ = shop.handle_event(ShopEvent::Place { number }));
    let bytes = Format::Postcard.save(&shop);
    for name in ["Order", "number", "Timeout(30s)", "expired"] {
        assert_eq!(bytes.windows(name.len()).filter(|it| *it == name.as_bytes()).count(), 1);
    }
    assert!(bytes.len() < 40_000, "{}", bytes.len());
}

#[test]
fn a_table_that_is_too_short_or_has_a_huge_name_is_refused() {
    let bytes = Format::Postcard.save(&busy_player().0);
    let (names, body) = postcard::take_from_bytes::<Vec<String>>(&bytes).unwrap();
    let refusal = |names: &[String]| {
        let bytes = [&postcard::to_allocvec(names).unwrap(), body].concat();
        Format::Postcard.restore::<Player>(&bytes).unwrap_err().to_string()
    };
    assert!(refusal(&names[..5]).contains("not in the table"));
    assert!(refusal(&[names.clone(), vec!["x".repeat(1025)]].concat()).contains("1,024 bytes"));
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub enum Tagged {
    Point { x: u8, y: u8 },
    Counts { by_number: BTreeMap<u32, u8> },
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Open {
    id: u8,
    #[serde(flatten)]
    rest: BTreeMap<String, Tagged>,
}

fsm_script! {
    Script: Loose
    Derive: Serialize, Deserialize
    Allow: dead_end
    States: <only>
    StartState: only
    Variables:
        open: Open
}

#[test]
fn names_are_told_from_numeric_keys_where_serde_reads_without_a_type() {
    let mut loose = Loose::new(&mut Context::new());
    loose.open.rest.insert("a".into(), Tagged::Point { x: 1, y: 2 });
    loose.open.rest.insert("b".into(), Tagged::Counts { by_number: [(0, 5), (1, 6)].into() });
    assert_eq!(Format::MessagePack.convert::<Loose>(&loose).open, loose.open);
}

fsm_script! {
    Script: Outer
    Derive: Serialize, Deserialize
    Allow: dead_end
    States: <only>
    StartState: only
    Parameters:
        inner: Player
}

#[test]
fn a_machine_inside_another_has_a_table_of_its_own() {
    for format in FORMATS {
        let outer = Outer::new(busy_player().0, &mut Context::new());
        assert_eq!(format.convert::<Outer>(&outer).inner, outer.inner);
    }
}
