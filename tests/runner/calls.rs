//! Calls: side by side, cancelled, repeated, and on several threads.

use std::cell::RefCell;
use std::pin::pin;

use fsm_runtime::runner::{Runner, TokioClock};
use fsm_runtime::{CallInfo, Cause, Context, Output, OutputOf, Reason, fsm_script};
use futures_util::{FutureExt, StreamExt, stream};
use tokio::time::{Instant, sleep, timeout};

use crate::millis;

fsm_script! {
    Script: Trip
    Derive: Debug, PartialEq
    States: <booking booked late>
    StartState: booking
    FinalStates: <booked late>
    Parameters: flight: u64, hotel: u64
    Events:
        event:GiveUp
        call:Book(millis: u64) -> u64
        out:Booked(millis: u64)
    Rules:
        booking | Entry -> Call(Book(self.flight)), Call(Book(self.hotel))
        booking | Answered(Book(millis)) AND { *millis != 13 } -> Emit(Booked(millis))
        booking | Done | booked
        booking | Timeout(1s) | late
        booking | EventReceived(GiveUp) | late
}

/// Answers after as many milliseconds as it is asked to, and notes what becomes of each call.
#[derive(Default)]
struct Agency {
    calls: RefCell<Vec<CallInfo>>,
    dropped: RefCell<Vec<u64>>,
}

struct NoteDrop<'a>(&'a Agency, u64);

impl Drop for NoteDrop<'_> {
    fn drop(&mut self) {
        self.0.dropped.borrow_mut().push(self.1);
    }
}

impl LocalTripCalls for Agency {
    async fn book(&self, call: CallInfo, wait: u64) -> u64 {
        self.calls.borrow_mut().push(call);
        let unfinished = NoteDrop(self, wait);
        sleep(millis(wait)).await;
        std::mem::forget(unfinished);
        wait
    }
}

fn booked(millis: u64) -> OutputOf<Trip> {
    Output::Emit(TripOutput::Booked { millis })
}

#[tokio::test(start_paused = true)]
async fn calls_run_side_by_side_and_outlast_a_dropped_wait() {
    let (start, agency, mut cx) = (Instant::now(), Agency::default(), Context::new());
    let mut trip = Trip::new(700, 400, &mut cx);
    let mut runner = pin!(Runner::new(&mut trip, &mut cx, TokioClock::new(), &agency));
    let mut seen = Vec::new();
    while !runner.machine().final_state() {
        seen.extend(timeout(millis(30), runner.next()).await.ok().flatten());
    }
    assert_eq!((seen, start.elapsed()), (vec![booked(400), booked(700)], millis(700)));
    assert_eq!(runner.machine().state(), TripState::Booked);
    let repeats: Vec<_> = agency.calls.borrow().iter().map(|it| it.is_repeat).collect();
    assert_eq!(repeats, [false, false]);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_drops_the_future_of_the_call_that_is_still_running() {
    let (start, agency, mut cx) = (Instant::now(), Agency::default(), Context::new());
    let mut trip = Trip::new(5_000, 400, &mut cx);
    let mut runner = pin!(Runner::new(&mut trip, &mut cx, TokioClock::new(), &agency));
    assert_eq!(runner.next().await, Some(booked(400)));
    assert_eq!(runner.next().await, None);
    assert_eq!((runner.machine().state(), start.elapsed()), (TripState::Late, millis(1_000)));
    assert_eq!(*agency.dropped.borrow(), [5_000]);
}

#[tokio::test(start_paused = true)]
async fn input_by_hand_cancels_at_once() {
    let (agency, mut cx) = (Agency::default(), Context::new());
    let mut trip = Trip::new(700, 400, &mut cx);
    let mut runner = pin!(Runner::new(&mut trip, &mut cx, TokioClock::new(), &agency));
    assert!(timeout(millis(100), runner.next()).await.is_err());
    runner.handle(TripEvent::GiveUp).unwrap();
    assert_eq!(*agency.dropped.borrow(), [700, 400]);
}

#[tokio::test(start_paused = true)]
async fn a_new_runner_repeats_what_the_last_left_unanswered() {
    let (agency, clock, mut cx) = (Agency::default(), TokioClock::new(), Context::new());
    let mut trip = Trip::new(300, 100, &mut cx);
    let first = pin!(Runner::new(&mut trip, &mut cx, clock, &agency)).next().await;
    assert_eq!((first, agency.dropped.take()), (Some(booked(100)), vec![300]));

    let rest: Vec<_> = Runner::new(&mut trip, &mut cx, clock, &agency).collect().await;
    assert_eq!((rest, trip.state()), (vec![booked(300)], TripState::Booked));
    let [flight, _, again] = agency.calls.take()[..] else { panic!("three calls were due") };
    assert_eq!((again.id, again.is_repeat), (flight.id, true));
}

#[tokio::test(start_paused = true)]
async fn an_answer_that_no_rule_takes_reaches_the_user_and_is_no_success() {
    let (agency, mut cx) = (Agency::default(), Context::new());
    let mut trip = Trip::new(13, 20, &mut cx);
    let seen: Vec<_> = Runner::new(&mut trip, &mut cx, TokioClock::new(), &agency).collect().await;
    assert!(matches!(seen[0], Output::Returned { reason: Reason::Refused, .. }), "{seen:?}");
    assert_eq!((&seen[1..], trip.state()), (&[booked(20)][..], TripState::Late));
}

struct AtOnce;

impl TripCalls for AtOnce {
    async fn book(&self, _: CallInfo, wait: u64) -> u64 {
        wait
    }
}

#[tokio::test]
async fn a_runner_can_be_spawned_if_its_service_is_send() {
    let task = tokio::spawn(async {
        let mut cx = Context::new();
        let mut trip = Trip::new(1, 2, &mut cx);
        let mut runner = pin!(Runner::new(&mut trip, &mut cx, TokioClock::new(), &AtOnce));
        runner.next().await
    });
    assert_eq!(task.await.unwrap(), Some(booked(1)));
}

fsm_script! {
    Script: Pump
    Capacity: [calls = 2]
    States: <pumping stopped>
    StartState: pumping
    FinalStates: <stopped>
    Variables: strokes: [u32; 2], pokes: u32
    Events:
        event:Poke
        call:Stroke(side: usize) -> usize
    Rules:
        pumping | Entry -> Call(Stroke(0)), Call(Stroke(1))
        pumping | Answered(Stroke(side)) -> { self.strokes[side] += 1 }, Call(Stroke(side))
        pumping | EventReceived(Poke) -> { self.pokes += 1 }
        pumping | { self.strokes[0] + self.strokes[1] + self.pokes == 400 } | stopped
}

impl LocalPumpCalls for AtOnce {
    async fn stroke(&self, _: CallInfo, side: usize) -> usize {
        side
    }
}

#[tokio::test(start_paused = true)]
async fn calls_and_input_that_are_always_ready_take_turns() {
    let mut cx = Context::new();
    let mut pump = Pump::new(&mut cx);
    let input = stream::repeat(PumpEvent::Poke);
    let runner = Runner::with_input(&mut pump, &mut cx, TokioClock::new(), &AtOnce, input);
    assert_eq!(runner.count().await, 0);
    assert_eq!((pump.strokes, pump.pokes), ([100, 100], 200));
}

fsm_script! {
    Script: Printer
    Capacity: 0 [outbox = 2]
    Derive: Debug, PartialEq
    States: <printing done>
    StartState: printing
    FinalStates: <done>
    Events: call:Render -> u8 out:Tick out:Page(number: u8)
    Rules:
        printing | Entry -> Call(Render)
        printing | Every(10ms) -> Emit(Tick), Emit(Tick)
        printing | Answered(Render(number)) -> Emit(Page(number)) | done
}

/// Answers ten milliseconds later, without giving the runner a look at its clock meanwhile.
struct Slow;

impl LocalPrinterCalls for Slow {
    async fn render(&self, _: CallInfo) -> u8 {
        tokio::time::advance(millis(10)).now_or_never();
        7
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_waits_for_room_that_a_timer_has_just_taken() {
    let mut cx = Context::new();
    let mut printer = Printer::new(&mut cx);
    let seen: Vec<_> = Runner::new(&mut printer, &mut cx, TokioClock::new(), &Slow).collect().await;
    let expected = [PrinterOutput::Tick, PrinterOutput::Tick, PrinterOutput::Page { number: 7 }];
    assert_eq!(seen, expected.map(Output::Emit));
}

fsm_script! {
    Script: Crawler
    Capacity: [calls = 32]
    States: <crawling>
    StartState: crawling
    Variables: pages: u32
    Events: event:Link call:Fetch -> u32
    Rules:
        crawling | EventReceived(Link) -> Call(Fetch)
        crawling | Answered(Fetch(pages)) -> { self.pages += pages }
}

impl CrawlerCalls for Slow {
    async fn fetch(&self, _: CallInfo) -> u32 {
        sleep(millis(50)).await;
        1
    }
}

#[tokio::test(start_paused = true)]
async fn the_most_calls_run_at_once_and_input_for_one_more_comes_back() {
    let start = Instant::now();
    let task = tokio::spawn(async {
        let mut cx = Context::new();
        let mut crawler = Crawler::new(&mut cx);
        let links = stream::iter([CrawlerEvent::Link; 33]);
        let runner = Runner::with_input(&mut crawler, &mut cx, TokioClock::new(), &Slow, links);
        let seen: Vec<_> = runner.collect().await;
        (seen, crawler.pages)
    });
    let (seen, pages) = task.await.unwrap();
    let [Output::Failed(error)] = &seen[..] else { panic!("{seen:?}") };
    assert_eq!((&error.cause, error.item.is_some()), (&Cause::TooManyCalls, true));
    assert_eq!((pages, start.elapsed()), (32, millis(50)));
}
