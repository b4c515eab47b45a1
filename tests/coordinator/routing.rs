//! Who gets an event or a message.

use fsm_runtime::{
    Address, Coordinator, DeadReason, Envelope, MachineId, Reason, Report, fsm_script,
};

use crate::dead_letters;

struct Unique;

fsm_script! {
    Protocol: Shop
    Key: order
    Events:
        msg:open(order: String) msg:pay(order: String, cents: u32) msg:ship(order: String)
        msg:ask(topic: u32) msg:answer
        event:Placed(order: String) event:Rename(order: String, to: String)
        event:Sale(percent: u32)[broadcast] event:Token(token: Unique)[broadcast]
        event:Poke event:Paid
    Allow: dead_end unreceived_message

    Script: Order
    States: <unpaid paid>
    StartState: unpaid
    Parameters: order: String
    Variables: discount: u32
    InitiateBy: msg:open event:Placed
    Events: event:Poke -> checkFsmID
    Rules:
        unpaid | MessageReceived(pay(_, cents)) AND { *cents > 0 } -> Publish(Paid) | paid
        unpaid | EventReceived(Sale(percent)) -> { self.discount = percent }
        unpaid | EventReceived(Rename(_, to)) -> { self.order = to }
        unpaid | EventReceived(Token) OR EventReceived(Poke) -> noFunction

    Script: Parcel
    States: <packed>
    StartState: packed
    Parameters: order: String
    InitiateBy: msg:ship

    Script: Desk
    States: <staffed>
    StartState: staffed
    Parameters: topic: u32
    Variables: heard: u32
    InitiateBy: msg:ask
    Rules:
        staffed | MessageReceived(ask(topic)) AND { *topic == self.topic } -> Reply(answer)
        staffed | EventReceived(Placed) OR EventReceived(Paid) -> { self.heard += 1 }
}

fn open(shop: &mut Coordinator<Shop>, order: &str) -> Option<MachineId> {
    shop.handle_message(ShopMessage::Open { order: order.into() })
}

fn pay(order: &str, cents: u32) -> ShopMessage {
    ShopMessage::Pay { order: order.into(), cents }
}

#[test]
fn a_key_finds_its_machine_and_starts_no_second_one() {
    let mut shop = Coordinator::new("shop");
    let (first, second) = (open(&mut shop, "a"), open(&mut shop, "b"));
    assert_eq!(open(&mut shop, "a"), None);
    assert_eq!(shop.handle_message(pay("b", 0)), None);
    assert_eq!(shop.handle_message(pay("c", 5)), None);
    let refused = DeadReason::Returned(Reason::Refused);
    let expected = [("open", DeadReason::KeyInUse), ("pay", refused), ("pay", DeadReason::NoTaker)];
    assert_eq!(dead_letters(&mut shop), expected);
    assert_eq!(shop.handle_message(pay("b", 5)), second);
    assert_eq!(shop.find::<Order>(&"a".to_owned()), first);
}

#[test]
fn each_script_has_keys_of_its_own() {
    let mut shop = Coordinator::new("shop");
    let order = open(&mut shop, "a");
    let parcel = shop.handle_message(ShopMessage::Ship { order: "a".into() });
    assert!(parcel.is_some() && parcel != order);
    assert_eq!(shop.find::<Parcel>(&"a".to_owned()), parcel);
    assert_eq!(shop.handle_message(pay("a", 5)), order);
}

#[test]
fn a_machine_that_changes_its_key_is_followed_unless_the_key_is_live() {
    let mut shop = Coordinator::new("shop");
    let (first, second) = (open(&mut shop, "a"), open(&mut shop, "b"));
    shop.handle_event(ShopEvent::Rename { order: "a".into(), to: "c".into() });
    assert_eq!(shop.find::<Order>(&"a".to_owned()), None);
    shop.handle_event(ShopEvent::Rename { order: "b".into(), to: "c".into() });
    assert!(matches!(shop.next_report(), Some(Report::Aborted { id, .. }) if Some(id) == second));
    assert_eq!((shop.find::<Order>(&"c".to_owned()), shop.len()), (first, 1));
}

#[test]
fn a_named_machine_is_looked_for_only_in_the_named_agent() {
    let mut shop = Coordinator::new("shop");
    let (first, _) = (open(&mut shop, "a").unwrap(), open(&mut shop, "b"));
    let to = |agent| Envelope::new("buyer", Address::new(agent).with_machine(first), pay("a", 5));
    assert_eq!(shop.handle_message(to("bank")), None);
    assert_eq!(dead_letters(&mut shop), [("pay", DeadReason::NoSuchAgent)]);
    assert_eq!(shop.handle_message(to("shop")), Some(first));
}

#[test]
fn a_message_goes_to_standing_machines_and_then_initiates() {
    let mut shop = Coordinator::<Shop>::new("shop");
    let desks = [1, 2].map(|topic| shop.start(|cx| Desk::new(topic, cx)).unwrap());
    let ask = |topic| Envelope::new("buyer", "shop", ShopMessage::Ask { topic });
    assert_eq!(shop.handle_message(ask(2)), Some(desks[1]));
    let Some(Report::Send(reply)) = shop.next_report() else { panic!("no reply") };
    assert_eq!(
        (reply.from, reply.to),
        (Address::new("shop").with_machine(desks[1]), "buyer".into())
    );
    assert_ne!(shop.handle_message(ask(3)), shop.handle_message(ask(3)), "neither is standing");
    assert_eq!(shop.len(), 4);
}

#[test]
fn an_event_reaches_every_listener_and_starts_what_it_initiates() {
    let mut shop = Coordinator::<Shop>::new("shop");
    shop.start(|cx| Desk::new(1, cx)).unwrap();
    for order in ["a", "b", "c"] {
        shop.handle_event(ShopEvent::Placed { order: order.into() });
    }
    shop.handle_message(pay("b", 5));
    shop.handle_event(ShopEvent::Sale { percent: 10 });
    let numbers = shop.machines().map(|(_, machine)| match machine {
        Shop::Desk(desk) => desk.heard,
        Shop::Order(order) => order.discount,
        Shop::Parcel(_) => unreachable!(),
    });
    assert_eq!(numbers.collect::<Vec<_>>(), [4, 10, 0, 10], "the desk heard the published event");
    assert_eq!(dead_letters(&mut shop), []);
}

#[test]
fn an_event_that_cannot_be_cloned_goes_to_one_machine_or_comes_back() {
    let mut shop = Coordinator::new("shop");
    let first = open(&mut shop, "a");
    assert_eq!(shop.handle_event(ShopEvent::Token { token: Unique }), first);
    open(&mut shop, "b");
    assert_eq!(shop.handle_event(ShopEvent::Token { token: Unique }), None);
    assert_eq!(dead_letters(&mut shop), [("Token", DeadReason::NotClone)]);
}

#[test]
fn check_fsm_id_admits_only_addressed_events() {
    let mut shop = Coordinator::new("shop");
    let id = open(&mut shop, "a").unwrap();
    assert_eq!(shop.handle_event(ShopEvent::Poke), None);
    assert_eq!(shop.handle_event_for(id, ShopEvent::Poke), Some(id));
}

#[test]
fn an_event_that_others_take_is_still_reported_if_the_limit_stops_its_machine() {
    let mut shop = Coordinator::<Shop>::new("shop").with_limit(1);
    shop.start(|cx| Desk::new(1, cx)).unwrap();
    shop.handle_event(ShopEvent::Placed { order: "a".into() });
    assert_eq!(dead_letters(&mut shop), [("Placed", DeadReason::AtLimit)]);
}

#[test]
fn a_key_that_names_no_field_is_one_error_with_a_suggestion() {
    let script = "Protocol: P Key: ordre
        Script: A States: <a> StartState: a FinalStates: <a> Parameters: order: u64
        Script: B States: <b> StartState: b FinalStates: <b>";
    let compiled = fsm_script::Compilation::from_text("p.script", script, fsm_script::Goal::Expand);
    let report = compiled.report(false);
    assert_eq!(report.matches("has no parameter or variable `ordre`").count(), 1, "{report}");
    assert!(report.contains("did you mean `order`?"), "{report}");
}
