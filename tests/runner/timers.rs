//! Timers, conditions and clocks.

use std::pin::pin;

use fsm_runtime::runner::{Runner, TokioClock};
use fsm_runtime::{Context, Output, Time, fsm_script};
use futures_util::{StreamExt, stream};
use tokio::time::{Instant, sleep, timeout};

use crate::millis;

fsm_script! {
    Script: Lamp
    Derive: Debug, PartialEq
    States: <lit dark>
    StartState: lit
    FinalStates: <dark>
    Events: event:Motion out:Off
    Rules:
        lit | EventReceived(Motion) | lit
        lit | Timeout(1s) -> Emit(Off) | dark
}

#[tokio::test(start_paused = true)]
async fn input_restarts_a_timer_which_fires_after_the_input_has_ended() {
    let (start, mut cx) = (Instant::now(), Context::new());
    let mut lamp = Lamp::new(&mut cx);
    // Each item is slower than the ticks below, which must not disturb it.
    let input = stream::iter([300, 900]).then(|it| async move {
        sleep(millis(it)).await;
        LampEvent::Motion
    });
    let mut runner = pin!(Runner::with_input(&mut lamp, &mut cx, TokioClock::new(), &(), input));
    let output = loop {
        if let Ok(output) = timeout(millis(70), runner.next()).await {
            break output;
        }
    };
    assert_eq!((output, start.elapsed()), (Some(Output::Emit(LampOutput::Off)), millis(2_200)));
    assert_eq!(runner.next().await, None);
}

#[tokio::test(start_paused = true)]
async fn time_goes_on_through_runners_with_new_clocks() {
    let (start, mut cx) = (Instant::now(), Context::new());
    cx.set_now(Time::from_secs(500));
    let mut lamp = Lamp::new(&mut cx);
    for _ in 0..10 {
        let mut runner = pin!(Runner::new(&mut lamp, &mut cx, TokioClock::new(), &()));
        if timeout(millis(300), runner.next()).await.is_ok() {
            break;
        }
    }
    assert_eq!((start.elapsed(), cx.now()), (millis(1_000), Time::from_secs(501)));
}

#[tokio::test(start_paused = true)]
async fn one_clock_counts_the_time_between_runners() {
    let (start, clock, mut cx) = (Instant::now(), TokioClock::new(), Context::new());
    let mut lamp = Lamp::new(&mut cx);
    drop(Runner::new(&mut lamp, &mut cx, clock, &()));
    sleep(millis(600)).await;
    assert_eq!(Runner::new(&mut lamp, &mut cx, clock, &()).count().await, 1);
    assert_eq!(start.elapsed(), millis(1_000));
}

fsm_script! {
    Script: Kiln
    States: <heating ready cooled>
    StartState: heating
    FinalStates: <cooled>
    SharedVariables: degrees: u32
    Rules:
        heating | { cx.shared.degrees > 900 } | ready
        ready | Timeout(3d) | cooled
}

#[tokio::test(start_paused = true)]
async fn a_condition_is_polled_and_a_distant_deadline_is_kept() {
    let (start, mut cx) = (Instant::now(), Context::new());
    let mut kiln = Kiln::new(&mut cx);
    let runner = Runner::new(&mut kiln, &mut cx, TokioClock::new(), &());
    let mut runner = pin!(runner.poll_interval(millis(100)));
    assert!(timeout(millis(250), runner.next()).await.is_err());
    runner.shared().degrees = 1_000;
    assert!(runner.next().await.is_none());
    assert_eq!(start.elapsed(), millis(3 * 86_400_000 + 300));
}

fsm_script! {
    Script: Metronome
    States: <beating stopped>
    StartState: beating
    FinalStates: <stopped>
    Events: event:Stop out:Beat
    Rules:
        beating | Every(1ms) -> Emit(Beat)
        beating | EventReceived(Stop) | stopped
}

#[tokio::test(start_paused = true)]
async fn a_timer_that_is_always_due_does_not_starve_input() {
    let mut cx = Context::new();
    let mut metronome = Metronome::new(&mut cx);
    let clock = TokioClock::new();
    let input = stream::iter([MetronomeEvent::Stop]);
    let mut runner = pin!(Runner::with_input(&mut metronome, &mut cx, clock, &(), input));
    for _ in 0..3 {
        sleep(millis(5)).await;
        runner.next().await;
    }
    assert!(runner.machine().final_state());
}

fsm_script! {
    Script: Stubborn
    Error: ()
    States: <trying over>
    StartState: trying
    FinalStates: <over>
    Variables: tries: u32
    Rules: trying | Timeout(1s) -> attempt()? | over
    Functions:
        fn attempt(&mut self) -> Result<(), ()> {
            self.tries += 1;
            if self.tries < 16 { Err(()) } else { Ok(()) }
        }
}

#[tokio::test(start_paused = true)]
async fn a_timer_whose_action_keeps_failing_is_tried_ever_less_often() {
    let (mut last, mut cx) = (Instant::now(), Context::new());
    let mut machine = Stubborn::new(&mut cx);
    let mut runner = pin!(Runner::new(&mut machine, &mut cx, TokioClock::new(), &()));
    let mut pauses = Vec::new();
    while let Some(Output::Failed(_)) = runner.next().await {
        pauses.push(std::mem::replace(&mut last, Instant::now()).elapsed());
    }
    let doubling = (0..14).map(|times| millis(10 << times).min(millis(30_000)));
    assert_eq!(pauses, [millis(1000)].into_iter().chain(doubling).collect::<Vec<_>>());
    assert!(runner.machine().final_state());
}
