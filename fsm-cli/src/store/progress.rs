//! Showing how far long work has come, on standard error.

use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use fsm_host::store::Progress;

use crate::output::report;

/// Work that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Meter {
    quiet_until: Instant,
    /// A terminal has one line that is rewritten. A log gets a line for each tenth.
    is_terminal: bool,
    /// The last step that was shown of the task under way.
    shown: Option<u128>,
}

impl Meter {
    pub fn new(at_once: bool) -> Self {
        let quiet_until = Instant::now() + if at_once { Duration::ZERO } else { PATIENCE };
        Self { quiet_until, is_terminal: stderr().is_terminal(), shown: None }
    }

    pub fn listener(&self) -> impl FnMut(Progress) + Send + use<> {
        let mut meter = self.clone();
        move |it| meter.show(it)
    }

    fn show(&mut self, progress: Progress) {
        let percent = u128::from(progress.done) * 100 / u128::from(progress.total);
        let step = if self.is_terminal { percent } else { percent / 10 };
        if self.shown == Some(step) || Instant::now() < self.quiet_until {
            return;
        }
        self.shown = (percent < 100).then_some(step);
        let line = progress.to_string();
        report(match (self.is_terminal, percent) {
            (true, 100) => format!("{:1$}\r", "", line.len()),
            (true, _) => format!("{line}\r"),
            (false, _) => format!("{line}\n"),
        });
    }
}
