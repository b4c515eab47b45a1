//! Sharing the time between a runner's sources of work, and with the executor's other tasks.

/// What can make a machine step.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Time,
    Answers,
    Input,
}

/// How many steps a runner takes before it lets other tasks run.
const STEPS_IN_A_ROW: u8 = 32;

pub(crate) struct Turns {
    next: Source,
    steps: u8,
}

impl Turns {
    /// How many turns it takes to ask every source.
    pub(crate) const ROUND: usize = 3;

    pub(crate) const fn new() -> Self {
        Self { next: Source::Time, steps: 0 }
    }

    /// The source that has gone longest without being asked.
    pub(crate) fn next_source(&mut self) -> Source {
        let source = self.next;
        self.next = match source {
            Source::Time => Source::Answers,
            Source::Answers => Source::Input,
            Source::Input => Source::Time,
        };
        source
    }

    /// Counts a step, and tells whether the runner must give way first.
    pub(crate) fn must_yield(&mut self) -> bool {
        self.steps = (self.steps + 1) % (STEPS_IN_A_ROW + 1);
        self.steps == 0
    }

    /// Notes that the runner is waiting, and so other tasks run.
    pub(crate) fn rest(&mut self) {
        self.steps = 0;
    }
}
