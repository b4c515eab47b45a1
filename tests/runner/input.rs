//! Input, output and errors.

use std::pin::pin;

use fsm_runtime::runner::{Runner, TokioClock};
use fsm_runtime::{Cause, Context, Input, Output, Reason, fsm_script};
use futures_util::{FutureExt, StreamExt, stream};

fsm_script! {
    Script: Till
    Derive: Debug, PartialEq
    Error: &'static str
    States: <open closed>
    StartState: open
    FinalStates: <closed>
    Variables: total: u32
    Events: event:Coin(cents: u32) event:Close out:Thanks out:Total(cents: u32)
    Rules:
        open | EventReceived(Coin(cents)) AND { *cents > 0 }
            -> add(*cents)?, Emit(Thanks), Emit(Total(self.total))
        open | EventReceived(Close) | closed
    Functions:
        fn add(&mut self, cents: u32) -> Result<(), &'static str> {
            self.total = self.total.checked_add(cents).ok_or("too much")?;
            Ok(())
        }
}

fn coin(cents: u32) -> TillEvent {
    TillEvent::Coin { cents }
}

#[tokio::test]
async fn errors_and_refused_input_reach_the_user_and_the_machine_goes_on() {
    let mut cx = Context::new();
    let mut till = Till::new(&mut cx);
    let input = stream::iter([coin(5), coin(0), coin(u32::MAX), coin(2)]);
    let runner = Runner::with_input(&mut till, &mut cx, TokioClock::new(), &(), input);
    let output: Vec<_> = runner.filter(|it| std::future::ready(*it != THANKS)).collect().await;

    let [first, refused, Output::Failed(error), last] = &output[..] else { panic!("{output:?}") };
    assert_eq!(*first, Output::Emit(TillOutput::Total { cents: 5 }));
    assert_eq!(*refused, Output::Returned { item: Input::Event(coin(0)), reason: Reason::Refused });
    assert!(matches!(error.cause, Cause::Action { error: "too much", .. }));
    assert_eq!(error.item, Some(Input::Event(coin(u32::MAX))));
    assert_eq!(*last, Output::Emit(TillOutput::Total { cents: 7 }));
}

const THANKS: fsm_runtime::OutputOf<Till> = Output::Emit(TillOutput::Thanks);

#[tokio::test]
async fn a_finished_machine_leaves_the_rest_of_its_input_in_the_stream() {
    let mut cx = Context::new();
    let mut till = Till::new(&mut cx);
    let mut input = stream::iter([TillEvent::Close, coin(1)]);
    let runner = Runner::with_input(&mut till, &mut cx, TokioClock::new(), &(), &mut input);
    assert_eq!(runner.count().await, 0);
    assert!(till.final_state());
    assert_eq!(input.next().await, Some(coin(1)));
}

#[tokio::test]
async fn a_new_runner_for_each_output_loses_none() {
    let mut cx = Context::new();
    let mut till = Till::new(&mut cx);
    let mut input = stream::iter([coin(1), coin(2)]);
    let mut seen = Vec::new();
    loop {
        let runner = Runner::with_input(&mut till, &mut cx, TokioClock::new(), &(), &mut input);
        let Some(output) = pin!(runner).next().await else { break };
        seen.push(output);
    }
    let total = |cents| Output::Emit(TillOutput::Total { cents });
    assert_eq!(seen, [THANKS, total(1), THANKS, total(3)]);
}

#[tokio::test]
async fn without_a_stream_it_waits_for_input_by_hand() {
    let mut cx = Context::new();
    let mut till = Till::new(&mut cx);
    let mut runner = pin!(Runner::new(&mut till, &mut cx, TokioClock::new(), &()));
    assert_eq!(runner.next().now_or_never(), None);
    assert_eq!(runner.handle(coin(0)).unwrap_err().reason(), Some(Reason::Refused));
    runner.handle(coin(3)).unwrap();
    assert_eq!(runner.machine().total, 3);
    assert_eq!(runner.next().await, Some(THANKS));
}

#[tokio::test]
async fn endless_input_leaves_other_tasks_their_turn() {
    let mut cx = Context::new();
    let mut till = Till::new(&mut cx);
    let other = tokio::spawn(async {});
    let input = stream::repeat_with(|| coin(1)).take(1_000);
    let mut runner = pin!(Runner::with_input(&mut till, &mut cx, TokioClock::new(), &(), input));
    while !other.is_finished() {
        runner.next().await.expect("the other task runs before the input ends");
    }
}

fsm_script! {
    Script: Shelf
    Capacity: 4 [outbox = 1]
    Derive: Debug, PartialEq
    States: <shut open gone>
    StartState: shut
    FinalStates: <gone>
    Events: event:Put(item: u8) event:Open event:Burn out:Stored(item: u8)
    Rules:
        shut | EventReceived(Put(_)) -> Defer
        shut | EventReceived(Open) | open
        *    | EventReceived(Burn) | gone
        open | EventReceived(Put(item)) -> Emit(Stored(item))
}

async fn after_three_parked(last: ShelfEvent) -> Vec<fsm_runtime::OutputOf<Shelf>> {
    let mut cx = Context::new();
    let mut shelf = Shelf::new(&mut cx);
    let input = stream::iter((1..=3).map(|item| ShelfEvent::Put { item }).chain([last]));
    Runner::with_input(&mut shelf, &mut cx, TokioClock::new(), &(), input).collect().await
}

#[tokio::test(start_paused = true)]
async fn a_full_outbox_is_drained_and_is_no_error() {
    let start = tokio::time::Instant::now();
    let stored = [1, 2, 3].map(|item| Output::Emit(ShelfOutput::Stored { item }));
    assert_eq!(after_three_parked(ShelfEvent::Open).await, stored);
    let returned = [1, 2, 3].map(|item| Output::Returned {
        item: Input::Event(ShelfEvent::Put { item }),
        reason: Reason::Finished,
    });
    assert_eq!(after_three_parked(ShelfEvent::Burn).await, returned);
    assert!(start.elapsed().is_zero());
}
