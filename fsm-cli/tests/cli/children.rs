//! What `fsmc` makes of child machines.

use fsm_runtime::store::Filter;
use fsm_runtime::{Coordinator, Store};

use crate::Folder;

macro_rules! shop {
    ($($script:tt)*) => {
        fsm_runtime::fsm_script! { $($script)* }
        const SHOP: &str = stringify!($($script)*);
    };
}

shop! {
    Protocol: Shop
    Derive: Serialize, Deserialize
    Events: event:Place(order_id: u32) event:Pick(order_id: u32, item: u32) event:Short(id: u32) event:Stop[broadcast]

    Script: Line
    States: <picking picked missing>
    StartState: picking
    FinalStates: <picked missing>
    Parameters: item: u32
    Variables: #[secret] code: u32 = 987654
    Key: item
    Rules:
        picking | EventReceived(Pick) | picked
        picking | EventReceived(Stop) | missing
        picking | Timeout(2h) -> Raise(Short(self.item)) | missing

    Script: Order
    States: <packing packed>
    StartState: packing
    FinalStates: <packed>
    Parameters: order_id: u32
    Key: order_id
    InitiateBy: event:Place
    Rules:
        packing | Entry -> Spawn(Line(item) for item in [1, 2])
        packing | Finished(Line) -> noFunction
        packing | EventReceived(Short) -> Raise(Stop)
        packing | Done | packed
}

#[test]
fn an_ordinary_family_has_no_warnings_and_is_drawn_whole() {
    let folder = Folder::with(&[("a.script", SHOP)]);
    folder.run(&["check", "--deny-warnings", "a.script"]).assert(0, &[]);
    let draw = |script| folder.run(&["diagram", "a.script", "--script", script]).stdout;
    assert!(draw("Order").contains("picking") && draw("Order").contains("packing"));
    assert!(!draw("Line").contains("packing"));
    let export = folder.run(&["diagram", "a.script", "--script", "Order", "--format", "scxml"]);
    export.assert(0, &["`Line`: child machines are left out"]);
}

#[test]
fn a_store_s_children_are_listed_and_checked() {
    let check = |from: &str, to: &str| {
        let folder = Folder::with(&[("new.script", &SHOP.replace(from, to))]);
        let file = folder.0.path().join("old.redb");
        let mut store = Store::open(&file, Coordinator::<Shop>::new("agent")).unwrap();
        store.handle("1", None, ShopEvent::Place { order_id: 7 });
        store.commit().unwrap();
        let listed = store.list(&Filter::new()).machines;
        assert!(listed[0].deadline.is_some(), "only the children have timers");
        assert!(!format!("{listed:?}").contains("987654"));
        drop(store);
        folder.run(&["store", "check", "old.redb", "new.script"]).stdout
    };
    for (from, to, expected) in [
        ("", "", "the script fits"),
        ("picking", "fetching", "Order 7: at `machine.Order.children.Line.live"),
        ("code", "pin", "there is no field `code`"),
        ("Line", "Row", "no longer spawns `Line`"),
        ("Timeout", "Every", "it is unclear whether it became `picking | Every(2h)`"),
        (
            "Timeout(2h)",
            "EventReceived(Place)",
            "`Line: picking | Timeout(2h)` would vanish in 1 machine",
        ),
    ] {
        let verdict = check(from, to);
        assert!(verdict.contains(expected), "{verdict}");
    }
}
