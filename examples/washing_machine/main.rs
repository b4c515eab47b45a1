//! Three regions, and a pause that keeps the time left: `cargo run --example washing_machine`.

use std::time::Duration;

use fsm_runtime::{Output, Time};

fsm_runtime::include_script!("washer");

/// A washer on a simulated clock, with a line for all that its hardware is told.
struct Laundry {
    washer: Washer,
    cx: WasherContext,
    log: Vec<String>,
}

impl Laundry {
    fn new() -> Self {
        let mut cx = WasherContext::new();
        Self { washer: Washer::new(&mut cx), cx, log: Vec::new() }
    }

    /// Tells whether any region took the event.
    fn press(&mut self, event: WasherEvent) -> bool {
        let outcome = self.washer.handle_event(event, &mut self.cx);
        self.note_output();
        outcome.is_ok()
    }

    fn wait(&mut self, minutes: u64) {
        let end = self.cx.now() + Duration::from_secs(minutes * 60);
        while let Some(deadline) = self.washer.next_deadline().filter(|&it| it <= end) {
            self.cx.set_now(deadline);
            self.washer.pulse(&mut self.cx).expect("no rule of the script can fail");
            self.note_output();
        }
        self.cx.set_now(end);
    }

    fn note_output(&mut self) {
        let minute = (self.cx.now() - Time::ZERO).as_secs() / 60;
        while let Some(output) = self.cx.next_output() {
            if let Output::Emit(order) = output {
                self.log.push(format!("{minute} min: {order:?}"));
            }
        }
    }

    fn states(&self) -> String {
        self.washer.states().map(WasherState::name).collect::<Vec<_>>().join(" ")
    }
}

/// After ten minutes the door is opened for an hour, to add a sock.
fn wash_with_a_pause() -> Laundry {
    use WasherEvent::{Close, Full, Open, Pause, Start};

    let mut laundry = Laundry::new();
    for (event, minutes) in
        [(Close, 0), (Start, 2), (Full, 8), (Pause, 0), (Open, 60), (Close, 0), (Start, 40)]
    {
        assert!(laundry.press(event));
        laundry.log.push(format!("{event:?}: {}", laundry.states()));
        laundry.wait(minutes);
    }
    laundry
}

fn main() {
    println!("{}", wash_with_a_pause().log.join("\n"));
}

#[test]
fn the_wash_goes_on_for_the_22_minutes_that_it_had_left() {
    let laundry = wash_with_a_pause();
    let motor: Vec<_> = laundry.log.iter().filter(|line| line.contains("Motor")).collect();
    let expected = [(2, 50), (10, 0), (70, 50), (92, 0), (92, 1200), (97, 0)];
    let expected = expected.map(|(minute, rpm)| format!("{minute} min: Motor {{ rpm: {rpm} }}"));
    assert_eq!(motor, expected.each_ref());
    assert_eq!(laundry.log.last().unwrap(), "97 min: Beep");
    assert_eq!(laundry.states(), "idle shut blank");
}

#[test]
fn it_runs_only_behind_a_locked_door() {
    let mut laundry = Laundry::new();
    assert!(!laundry.press(WasherEvent::Start));
    assert!(laundry.press(WasherEvent::Close) && laundry.press(WasherEvent::Start));
    assert!(!laundry.press(WasherEvent::Open));
    assert_eq!(laundry.states(), "filling locked busy");
}
