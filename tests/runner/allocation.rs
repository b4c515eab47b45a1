//! A runner on a clock of the test's own, with no executor and no allocation.

use std::cell::Cell;
use std::future::{Pending, pending};
use std::pin::pin;
use std::task::{self, Poll, Waker};

use fsm_runtime::runner::{Clock, Runner};
use fsm_runtime::{CallInfo, Context, Output, Time, fsm_script};
use futures_util::stream;

use crate::millis;

/// A clock that moves a millisecond at each reading. It wakes nobody, since the test never sleeps.
struct Racing(Cell<Time>);

impl Clock for Racing {
    type Sleep = Pending<()>;

    fn now(&self) -> Time {
        self.0.replace(self.0.get() + millis(1))
    }

    fn sleep_until(&self, _: Time) -> Pending<()> {
        pending()
    }
}

fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    let mut task = task::Context::from_waker(Waker::noop());
    let ready = (0..1_000_000).find_map(|_| match future.as_mut().poll(&mut task) {
        Poll::Ready(value) => Some(value),
        Poll::Pending => None,
    });
    ready.expect("the runner makes progress")
}

fsm_script! {
    Script: Probe
    Capacity: 2
    States: <asking done>
    StartState: asking
    FinalStates: <done>
    Variables: round: u32, pokes: u32
    Events: event:Poke call:Ask(round: u32) -> u32 out:Heard(round: u32) out:Silence
    Rules:
        asking | Entry -> { self.round += 1 }, Call(Ask(self.round))
        asking | Answered(Ask(99)) | done
        asking | Answered(Ask(round)) -> Emit(Heard(round)) | asking
        asking | Timeout(100ms) -> Emit(Silence) | asking
        asking | EventReceived(Poke) -> { self.pokes += 1 }
}

struct HalfDeaf;

impl LocalProbeCalls for HalfDeaf {
    async fn ask(&self, _: CallInfo, round: u32) -> u32 {
        if round.is_multiple_of(2) { pending().await } else { round }
    }
}

#[test]
fn input_timers_calls_and_cancellations_allocate_nothing() {
    let (mut heard, mut silences, mut pokes) = (0, 0, 0);
    let allocated = allocation_counter::measure(|| {
        let (clock, mut cx) = (Racing(Cell::default()), Context::new());
        let mut probe = Probe::new(&mut cx);
        let input = stream::iter([ProbeEvent::Poke; 20]);
        let mut runner = pin!(Runner::with_input(&mut probe, &mut cx, clock, &HalfDeaf, input));
        while let Some(output) = block_on(runner.next()) {
            heard += u32::from(matches!(output, Output::Emit(ProbeOutput::Heard { .. })));
            silences += u32::from(matches!(output, Output::Emit(ProbeOutput::Silence)));
        }
        pokes = runner.machine().pokes;
    });
    assert_eq!((heard, silences, pokes, allocated.count_total), (49, 49, 20, 0));
    assert_eq!(
        allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1)))).count_total,
        1
    );
}
