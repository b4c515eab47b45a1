//! Deadlines and polling.

use std::collections::BTreeMap;
use std::time::Duration;

use fsm_runtime::{Coordinator, Report, Time, fsm_script};

fsm_script! {
    Script: Alarm
    States: <set rung>
    StartState: set
    FinalStates: <rung>
    Key: name
    Parameters: name: u32, time: Option<Time>
    InitiateBy: event:Set(name: u32, time: Option<Time>)
    Rules:
        set | EventReceived(Set(_, time)) -> { self.time = time }
        set | At(self.time) | rung
}

#[test]
fn timers_fire_on_time_and_in_order_as_deadlines_move_both_ways() {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut alarms, mut model) = (Coordinator::<Alarm>::new("alarms"), BTreeMap::new());
        let names = [3, 40, 400][seed as usize % 3];
        let span = |rng: &mut fastrand::Rng, bits| {
            let most = 1_u64 << rng.u32(0..bits);
            Duration::from_nanos(rng.u64(1..=most))
        };
        for _ in 0..4000 {
            let name = rng.u32(..names);
            match rng.u8(..10) {
                0 => {
                    if let Some(id) = alarms.find::<Alarm>(&name) {
                        alarms.cancel(id);
                    }
                    model.remove(&name);
                }
                1 => {
                    let next = alarms.next_deadline().filter(|_| names > 3 && rng.bool());
                    alarms.advance_to(next.unwrap_or(alarms.now() + span(&mut rng, 40)));
                }
                _ => {
                    let time = (rng.u8(..8) > 0).then(|| alarms.now() + span(&mut rng, 50));
                    alarms.handle_event(AlarmEvent::Set { name, time });
                    model.insert(name, time);
                }
            }
            let now = alarms.now();
            let mut due: Vec<_> =
                model.values().flatten().copied().filter(|&it| it <= now).collect();
            due.sort();
            model.retain(|_, time| time.is_none_or(|time| time > now));
            let rung = alarms.drain().map(|report| match report {
                Report::Finished { machine, .. } => machine.time.unwrap(),
                other => panic!("{other}"),
            });
            assert_eq!(rung.collect::<Vec<_>>(), due, "seed {seed}");

            let (told, earliest) =
                (alarms.next_deadline(), model.values().flatten().copied().min());
            assert!(told <= earliest && told.is_some() == earliest.is_some(), "seed {seed}");
            assert!(told.is_none_or(|told| told > now), "a driver would spin, with seed {seed}");
        }
    }
}

#[test]
fn a_deadline_that_keeps_moving_earlier_still_fires_once() {
    let mut alarms = Coordinator::<Alarm>::new("alarms");
    let set = |name, secs| AlarmEvent::Set { name, time: Some(Time::from_secs(secs)) };
    for secs in (0..24).rev() {
        alarms.handle_batch((0..200).map(|name| (None, set(name, 1 << secs))));
    }
    alarms.advance(Duration::from_millis(999));
    assert_eq!(alarms.len(), 200);
    alarms.advance(Duration::from_millis(1));
    assert_eq!((alarms.drain().count(), alarms.next_deadline()), (200, None));
}

fsm_script! {
    Script: Gate
    States: <shut open gone>
    StartState: shut
    FinalStates: <gone>
    SharedVariables: unlocked: bool, pulses: u32
    Rules:
        shut | During -> { cx.shared.pulses += 1 }
        shut | Every(1s) -> noFunction
        shut | { cx.shared.unlocked } | open
        open | Timeout(10s) | gone
}

#[test]
fn a_polling_machine_gets_one_pulse_a_round_even_with_a_due_timer() {
    let mut gates = Coordinator::<Gate>::new("gates");
    gates.start(Gate::new).unwrap();
    assert!(!gates.pulse());
    assert!(gates.advance(Duration::from_secs(1)));
    assert_eq!((gates.shared().pulses, gates.polls()), (3, true));
    gates.shared_mut().unlocked = true;
    gates.pulse();
    assert_eq!((gates.polls(), gates.next_deadline()), (false, Some(Time::from_secs(11))));
}
