//! Machines with regions, in the same script and in one that has changed.

use fsm_runtime::{Context, Time};

use crate::FORMATS;

version!(two {
    States: <idle busy[parallel]<pump<dry(litres: u8) wet> fan<slow(rpm: u16) fast still>>>
    StartState: <dry(1) slow(2)>
    FinalStates: <still>
    Variables: cheers: u8
    Rules:
        dry  | Timeout(10s) | wet
        slow | EventReceived("Stop") | still
        fan  | Done -> { self.cheers += 1 }
});

version!(swapped {
    States: <idle busy[parallel]<fan<slow(rpm: u16) fast still> pump<dry(litres: u8) wet>>>
    StartState: <dry(1) slow(2)>
    Variables: cheers: u8
    Rules: dry | Timeout(10s) | wet
});

version!(three {
    States: <idle busy[parallel]<pump<dry(litres: u8) wet> fan<slow(rpm: u16) fast still> lamp>>
    StartState: idle
    Variables: cheers: u8
});

version!(flat {
    States: <idle busy<pump<dry(litres: u8) wet> fan<slow(rpm: u16) fast still>>>
    StartState: idle
    Variables: cheers: u8
});

#[test]
fn leaves_data_and_timers_are_found_by_name() {
    let job = two::Job::new(&mut Context::new());
    for format in FORMATS {
        let job: swapped::Job = format.convert(&job);
        assert!(job.states().eq([swapped::JobState::Slow, swapped::JobState::Dry]));
        assert!(matches!(job.state_data(), Some(swapped::JobStateData::Slow { rpm: 2 })));
        assert!(job.data_in(swapped::JobState::Pump).is_some());
        assert_eq!(job.next_deadline(), Some(Time::from_secs(10)));
    }
}

#[test]
fn a_rule_for_done_does_not_fire_again() {
    let mut cx = Context::new();
    let mut job = two::Job::new(&mut cx);
    job.handle_event(two::JobEvent::Stop, &mut cx).unwrap();
    for format in FORMATS {
        let mut job: two::Job = format.convert(&job);
        job.pulse(&mut cx).unwrap();
        assert_eq!(job.cheers, 1);
    }
}

#[test]
fn leaves_that_no_longer_make_a_whole_are_refused() {
    let job = two::Job::new(&mut Context::new());
    for format in FORMATS {
        assert!(
            format.misfit::<three::Job>(&job).contains("no state for the region `lamp` of `busy`")
        );
        assert!(
            format.misfit::<flat::Job>(&job).contains("`dry` and `slow` cannot be active together")
        );
    }
}

version!(pausing {
    States: <paused on[parallel]<heat<warm hot> fan<slow fast>>>
    StartState: <warm fast>
    Rules:
        warm   | Timeout(10s) | hot
        hot    | Timeout(20s) | warm
        on     | EventReceived("Pause") | paused
        paused | EventReceived("Pause") | Resume(on)
});

#[test]
fn a_history_and_the_time_left_are_kept() {
    let mut cx = Context::new();
    let mut job = pausing::Job::new(&mut cx);
    cx.set_now(Time::from_secs(4));
    job.handle_event(pausing::JobEvent::Pause, &mut cx).unwrap();
    cx.set_now(Time::from_secs(100));
    for format in FORMATS {
        let mut job: pausing::Job = format.convert(&job);
        job.handle_event(pausing::JobEvent::Pause, &mut cx).unwrap();
        assert!(job.states().eq([pausing::JobState::Warm, pausing::JobState::Fast]));
        assert_eq!(job.next_deadline(), Some(Time::from_secs(106)));
    }
}
