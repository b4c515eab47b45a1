//! Input reaches the machine that it is meant for, or none.

use fsm_runtime::{
    Abort, Address, Coordinator, DeadReason, Envelope, Machine, Reason, Report, fsm_script,
};

use crate::dead_letters;

fsm_script! {
    Script: Order
    States: <open approved>
    StartState: open
    FinalStates: <approved>
    Key: order
    Parameters: order: u64
    Allow: missing_key
    InitiateBy: event:Place(order: u64)
    Events:
        event:Approve(order_id: u64)  msg:approve
        event:ApproveAll[broadcast]   msg:approve-all[broadcast]
        event:Pay(order: u64)         msg:paid(order: u64)
        event:Maybe(order: Option<u64>)
        event:OneOrAll(order: Option<u64>)[broadcast]
    Rules:
        open | EventReceived(Approve) OR MessageReceived(approve) | approved
        open | EventReceived(ApproveAll) OR MessageReceived(approve-all) | approved
        open | EventReceived(Pay) OR MessageReceived(paid) | approved
        open | EventReceived(Maybe) OR EventReceived(OneOrAll) | approved
}

/// Orders 1 and 2, and the standing order 3.
fn shop() -> Coordinator<Order> {
    let mut shop = Coordinator::new("shop");
    shop.handle_batch([1, 2].map(|order| (None, OrderEvent::Place { order })));
    shop.start(|cx| Order::new(3, cx)).unwrap();
    shop
}

fn open(shop: &Coordinator<Order>) -> Vec<u64> {
    shop.machines().map(|(_, machine)| machine.order).collect()
}

#[test]
fn input_without_the_key_reaches_a_machine_only_by_its_id() {
    let mut shop = shop();
    assert_eq!(shop.handle_event(OrderEvent::Approve { order_id: 1 }), None);
    assert_eq!(shop.handle_message(OrderMessage::Approve), None);
    assert_eq!(shop.handle_event(OrderEvent::Maybe { order: None }), None);
    let expected = ["Approve", "approve", "Maybe"].map(|name| (name, DeadReason::NoKey));
    assert_eq!(dead_letters(&mut shop), expected);

    shop.handle(shop.find::<Order>(&2), OrderEvent::Approve { order_id: 1 });
    assert_eq!(open(&shop), [1, 3]);
    assert_eq!(shop.get(shop.find::<Order>(&1).unwrap()).unwrap().script().key, Some("order"));
}

#[test]
fn a_broadcast_reaches_all_unless_it_has_a_key() {
    for (input, left) in [
        (fsm_runtime::InputOf::<Order>::from(OrderEvent::ApproveAll), &[][..]),
        (OrderMessage::ApproveAll.into(), &[]),
        (OrderEvent::OneOrAll { order: None }.into(), &[]),
        (OrderEvent::OneOrAll { order: Some(2) }.into(), &[1, 3]),
        (OrderEvent::Maybe { order: Some(1) }.into(), &[2, 3]),
    ] {
        let mut shop = shop();
        shop.handle(None, input);
        assert_eq!((open(&shop), dead_letters(&mut shop)), (left.to_vec(), vec![]));
    }
}

#[test]
fn an_id_and_a_key_must_agree() {
    let mut shop = shop();
    let first = shop.find::<Order>(&1).unwrap();
    let paid = |order| {
        Envelope::new(
            "bank",
            Address::new("shop").with_machine(first),
            OrderMessage::Paid { order },
        )
    };
    assert_eq!(shop.handle_message(paid(2)), None);
    shop.handle_batch(
        [OrderEvent::Pay { order: 9 }, OrderEvent::Maybe { order: Some(2) }]
            .map(|it| (Some(first), it)),
    );
    assert_eq!(
        dead_letters(&mut shop),
        ["paid", "Pay", "Maybe"].map(|it| (it, DeadReason::WrongKey))
    );
    assert_eq!(shop.handle_message(paid(1)), Some(first));
    assert_eq!(open(&shop), [2, 3]);
}

type Docket = Option<String>;

fsm_script! {
    Script: Case
    States: <open>
    StartState: open
    Key: case
    Parameters: case: Docket
    InitiateBy: event:Open(case: Docket)
    Events: event:Assign(case: String) event:Withdraw(case: String) out:Assigned
    Rules:
        open | EventReceived(Assign(case)) -> { self.case = Some(case) }, Emit(Assigned)
        open | EventReceived(Withdraw) -> { self.case = None }
}

#[test]
fn none_is_no_key_yet() {
    let mut court = Coordinator::<Case>::new("court");
    let [a, b, c] = [(); 3].map(|()| court.handle_event(CaseEvent::Open { case: None }));
    assert_eq!((court.len(), court.find::<Case>(&None)), (3, None));

    let assign = |case: &str| CaseEvent::Assign { case: case.into() };
    assert_eq!([court.handle(a, assign("x")), court.handle(b, assign("y"))], [a, b]);
    assert_eq!(court.find::<Case>(&Some("y".to_owned())), b);
    assert_eq!(court.handle(None, assign("x")), a);
    assert_eq!(court.handle(a, assign("y")), None);
    assert_eq!(court.handle_event(CaseEvent::Open { case: Some("x".into()) }), None);
    let expected = [("Assign", DeadReason::WrongKey), ("Open", DeadReason::KeyInUse)];
    assert_eq!(dead_letters(&mut court), expected);

    court.handle(c, assign("x"));
    let reports: Vec<_> = court.drain().collect();
    assert!(matches!(reports[..], [Report::Aborted { cause: Abort::KeyInUse, .. }]), "no output");

    court.handle_event(CaseEvent::Withdraw { case: "x".into() });
    assert_eq!((court.len(), court.find::<Case>(&Some("x".to_owned()))), (2, None));
}

pub struct Unique(u32);

fsm_script! {
    Script: Account
    States: <live>
    StartState: live
    Allow: dead_end
    Key: name
    Parameters: name: String
    Variables: longest: usize = 5
    InitiateBy:
        msg:join(name: String) -> { self.name.make_ascii_lowercase() }, Reply(welcome)
        event:Import(name: String, token: Unique) -> { self.name = token.0.to_string() }
        event:Invite(name: String) -> { cx.shared.invited.push(name) }
        event:Claim(name: String)
    SharedVariables: invited: Vec<String>
    Events:
        msg:welcome  out:Opened
        msg:join -> { !name.is_empty() }
        event:Invite -> { name.len() <= self.longest }
        event:Claim -> checkFsmID
    Rules: live | Entry -> Emit(Opened)
}

#[test]
fn filters_apply_to_initiation() {
    let mut club = Coordinator::<Account>::new("club");
    club.handle_message(AccountMessage::Join { name: String::new() });
    club.handle_event(AccountEvent::Invite { name: "maximilian".into() });
    let filtered = DeadReason::Returned(Reason::Filtered);
    assert_eq!(dead_letters(&mut club), [("join", filtered), ("Invite", filtered)]);
    assert!(club.is_empty());

    club.handle_event(AccountEvent::Invite { name: "max".into() });
    club.handle_event(AccountEvent::Claim { name: "eve".into() });
    assert_eq!((club.len(), &club.shared().invited[..]), (2, &["max".to_owned()][..]));
}

#[test]
fn an_initiator_that_computes_a_live_key_puts_out_nothing() {
    let mut club = Coordinator::<Account>::new("club");
    let join =
        |name: &str| Envelope::new("door", "club", AccountMessage::Join { name: name.into() });
    club.handle_message(join("Ann"));
    assert_eq!(club.drain().count(), 2);
    assert_eq!(club.handle_message(join("ANN")), None);
    let reports: Vec<_> = club.drain().collect();
    let [Report::DeadLetter { item, reason: DeadReason::KeyInUse, .. }] = &reports[..] else {
        panic!("not one dead letter")
    };
    let Envelope { from, body: AccountMessage::Join { name }, .. } = item.as_message().unwrap()
    else {
        panic!("another message")
    };
    assert_eq!((from.agent.as_str(), &**name), ("door", "ANN"));

    let import = || AccountEvent::Import { name: String::new(), token: Unique(7) };
    club.handle_batch([(None, import()), (None, import())]);
    let reports: Vec<_> = club.drain().collect();
    assert!(matches!(reports[..], [Report::Emit { .. }, Report::Aborted { machine: Some(_), .. }]));
    assert_eq!(club.len(), 2);
}
