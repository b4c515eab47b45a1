//! History: what it tells, how it is found, and its bound.

use std::time::Duration;

use fsm_runtime::store::{
    Act, Archive, Handled, History, ItemKind, Lookup, Options, Retention, Timestamp,
};
use fsm_runtime::{Coordinator, Store};
use serde_json::{json, to_value};
use tokio::time::advance;

use crate::disk::Disk;
use crate::orders::{CARD, Order, OrderEvent, OrderReply, note, open, outline, pay, place};
use crate::system::System;

fn of(store: &Store<Order>, number: u64) -> History {
    store.history(Lookup::key::<Order>(&number)).unwrap()
}

#[tokio::test(start_paused = true)]
async fn it_tells_how_a_finished_machine_got_there() {
    let (_system, disk) = (System::install(1), Disk::default());
    let (start, mut store) = (Timestamp::now(), open(&disk, Options::new()));
    let placing = OrderEvent::Place { number: 7, card: CARD.into() };
    let Handled::Taken(id) = store.handle("request 1", None, placing) else { panic!("not taken") };
    place(&mut store, 8);
    let first = pay(&mut store, 7);
    advance(Duration::from_secs(5)).await;
    store.tick();
    let second = pay(&mut store, 7);
    store.coordinator_mut().handle_answer(id, first, OrderReply::Charge(Ok(1)));
    store.coordinator_mut().handle_answer(id, second, OrderReply::Charge(Ok(2)));
    assert!(of(&store, 7).ending().is_none(), "only what is committed is told");
    store.commit().unwrap();

    let store = open(&disk.after_crash(), Options::new());
    let history = of(&store, 7);
    let [started, paying, timeout, _, late, answered] = &history.steps[..] else {
        panic!("{:#?}", outline(&history))
    };
    assert_eq!(
        started.to_string(),
        format!(
            r#"{start} event Place {{"number": 7, "card": "<secret>"}} (id request 1); started in placed"#
        )
    );
    let call = &paying.outputs[0];
    assert_eq!((call.kind, &call.id), (ItemKind::Call, &Some(first.to_string())));
    assert_eq!(to_value(&call.fields).unwrap(), json!({"card": "<secret>", "cents": 250}));
    assert_eq!((timeout.time.since(start), &timeout.input), (Duration::from_secs(5), &None));
    let [Act::Fired { rule, .. }, Act::CallCancelled { call }] = &timeout.acts[..] else {
        panic!("{timeout}")
    };
    assert!(rule.contains("Timeout(5s)") && call == "Charge", "{timeout}");
    assert!(matches!(late.acts[..], [Act::Returned { .. }]), "{late}");
    let answer = answered.input.as_ref().unwrap();
    assert_eq!((answer.kind, &answer.id), (ItemKind::Answer, &Some(second.to_string())));
    assert_eq!(to_value(&answer.fields).unwrap(), json!({"Ok": 2}));
    assert_eq!((history.ending(), &*answered.states), (Some(answered), &["paid".to_owned()][..]));
    let variables = to_value(&answered.variables).unwrap();
    assert_eq!(variables, json!({"no": 7, "card": "<secret>", "notes": []}));

    assert!(!to_value(&history).unwrap().to_string().contains(CARD));
    assert_eq!(store.history(id).unwrap(), history);
    assert_eq!(store.history(Lookup::key_text("7")).unwrap(), history);
    assert_eq!(store.history(Lookup::key_text("7").script("Other")).unwrap(), History::default());
}

#[test]
fn it_tells_of_suspension_and_of_each_machine_that_had_the_key() {
    let mut store = open(&Disk::default(), Options::new());
    let first = place(&mut store, 7);
    assert_eq!(store.handle([0, 255], None, note(7, "bug")), Handled::Suspended);
    store.coordinator_mut().handle_event(note(7, "later"));
    store.coordinator_mut().resume(first).unwrap();
    store.coordinator_mut().cancel(first);
    store.commit().unwrap();
    assert_eq!(of(&store, 7).ending().unwrap().acts, [Act::Cancelled]);
    let second = place(&mut store, 7);
    store.commit().unwrap();

    let history = of(&store, 7);
    let (bug, kept) =
        ("Note: suspended: it panicked: a bug", "Note: kept until the machine is resumed");
    let started = "Place: started";
    assert_eq!(
        outline(&history),
        [started, bug, kept, "-: resumed", bug, kept, "-: cancelled by the host", started]
    );
    let ids = [1, 2, 4, 5].map(|step| history.steps[step].input.as_ref().unwrap().id.as_deref());
    assert_eq!(ids, [Some("0x00ff"), None, Some("0x00ff"), None]);
    assert_eq!((history.ending(), history.steps[7].machine), (None, second));
    assert_eq!(store.history(first).unwrap().steps, history.steps[..7]);
}

fsm_runtime::fsm_script! {
    Script: Ticket
    Derive: Serialize, Deserialize
    Allow: dead_end
    States: <blank named>
    StartState: blank
    Key: name
    Variables: name: Option<String>
    Events:
        event:Name(text: String)
        event:Named[broadcast]
        event:Ping[broadcast]
        msg:hello(#[secret] body: String)
    Rules:
        blank | EventReceived(Name(text))
            -> { self.name = Some(text) }, Publish(Named), Send("desk", hello("psst".to_owned())) | named
        named | EventReceived(Named) -> noFunction
        blank | EventReceived(Ping) -> noFunction
}

#[test]
fn a_key_finds_the_steps_from_before_it_and_offers_that_were_declined_are_left_out() {
    let mut store = Disk::default().open(Coordinator::<Ticket>::new("office"));
    let [id, other] = [(); 2].map(|()| store.coordinator_mut().start(Ticket::new).unwrap());
    store.handle("naming", Some(id), TicketEvent::Name { text: "ann b".into() });
    store.handle("ping", None, TicketEvent::Ping);
    store.commit().unwrap();

    let history = store.history(Lookup::key::<Ticket>(&Some("ann b".to_owned()))).unwrap();
    assert_eq!(outline(&history), ["-: started", "Name: blank -> named", "Named: named stays"]);
    let outputs: Vec<_> = history.steps[1].outputs.iter().map(ToString::to_string).collect();
    assert_eq!(outputs, [r#"message hello {"body": "<secret>"} (peer desk)"#, "event Named"]);
    assert_eq!(history.steps[2].input.as_ref().unwrap().id, None, "the id is that of `Name`");
    assert_eq!(store.history(Lookup::key_text("ann b")).unwrap(), history);
    assert_eq!(outline(&store.history(other).unwrap()), ["-: started", "Ping: blank stays"]);
}

/// Gives orders 0 to 9 `count` steps each, which have their number as their id.
fn nudge(store: &mut Store<Order>, count: std::ops::Range<u64>) {
    for round in count {
        for number in 0..10 {
            store.handle(format!("{number}/{round}"), None, OrderEvent::Nudge { number });
        }
        if round % 7 == 0 {
            store.commit().unwrap();
        }
    }
    store.commit().unwrap();
}

fn rounds(history: &History) -> Vec<u64> {
    let ids = history.steps.iter().filter_map(|step| step.input.as_ref()?.id.as_deref());
    ids.map(|id| id.split_once('/').unwrap().1.parse().unwrap()).collect()
}

#[test]
fn pages_go_back_through_chapters_while_more_is_written() {
    let (disk, small) =
        (Disk::default(), || Options::new().history(Retention::default().bytes(80_000)));
    let mut store = open(&disk, small());
    (0..10).for_each(|number| _ = place(&mut store, number));
    nudge(&mut store, 0..60);
    let (mut found, mut lookup) = (Vec::new(), Lookup::key::<Order>(&3).limit(25));
    for page in 0.. {
        let history = store.history(lookup.clone()).unwrap();
        found.splice(..0, rounds(&history));
        let Some(cursor) = history.earlier else {
            assert_eq!((page, &history.steps[0].acts[..]), (2, &[Act::Started][..]));
            break;
        };
        lookup = lookup.before(cursor.to_string().parse().unwrap());
        drop(store);
        store = open(&disk, small());
        nudge(&mut store, 100 + 20 * page..120 + 20 * page);
    }
    assert_eq!(found, Vec::from_iter(0..60));
}

#[test]
fn the_oldest_goes_past_the_bound_and_all_goes_when_it_is_off() {
    const BOUND: u64 = 8000;
    let disk = Disk::default();
    let held = || Archive::open_on(disk.after_crash()).unwrap().info().unwrap().history_bytes;
    let mut store = open(&disk, Options::new().history(Retention::default().bytes(BOUND)));
    (0..10).for_each(|number| _ = place(&mut store, number));
    nudge(&mut store, 0..100);
    let kept = rounds(&of(&store, 3));
    assert!(kept.len() > 5 && kept[0] > 0 && kept.iter().copied().eq(kept[0]..100), "{kept:?}");
    assert!((BOUND / 2..=BOUND).contains(&held()), "{}", held());

    drop(store);
    let mut store = open(&disk, Options::new().history(Retention::OFF));
    nudge(&mut store, 100..120);
    assert_eq!((of(&store, 3), held()), (History::default(), 0));
    drop(store);
    let mut store = open(&disk, Options::new());
    nudge(&mut store, 120..122);
    assert_eq!(rounds(&of(&store, 3)), [120, 121]);
}

#[tokio::test(start_paused = true)]
async fn steps_go_at_their_age() {
    let (_system, age) = (System::install(1), Duration::from_secs(80));
    let mut store = open(&Disk::default(), Options::new().history(Retention::default().age(age)));
    (0..10).for_each(|number| _ = place(&mut store, number));
    for round in 0..40 {
        advance(Duration::from_secs(4)).await;
        nudge(&mut store, round..round + 1);
    }
    let oldest = of(&store, 3).steps[0].time.elapsed();
    assert!((age..=age + age / 8).contains(&oldest), "{oldest:?}");
}

#[test]
fn a_large_value_is_abridged() {
    let mut store = open(&Disk::default(), Options::new());
    place(&mut store, 7);
    store.coordinator_mut().handle_event(note(7, "x".repeat(20_000)));
    store.commit().unwrap();
    let input = of(&store, 7).steps.pop().unwrap().input.unwrap();
    assert_eq!(to_value(input.fields).unwrap(), json!({"number": 7, "text": "<20000 bytes>"}));
}
