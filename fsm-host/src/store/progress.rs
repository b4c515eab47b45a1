//! Telling how far long work has come.

use std::fmt;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::lock;

/// How many reports a task makes at most, between its first and its last.
const STEPS: u64 = 200;

/// How far a task has come. Each is reported when it starts, in small steps, and when it is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub task: Task,
    /// How much of it is done. Only its share of `total` has a meaning.
    pub done: u64,
    /// What `done` is at the end; never zero.
    pub total: u64,
}

/// Work that takes long for a large store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// Writing a new file.
    Creating,
    /// Verifying the file's checksums.
    Checking,
    /// Reading the machines.
    Loading,
    /// Editing the records that do not fit, and writing them back. It takes over from `Loading`.
    Migrating,
    /// Bringing the file of an earlier release to the present format.
    Upgrading,
    /// Writing a backup.
    BackingUp,
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Creating => "creating",
            Self::Checking => "checking",
            Self::Loading => "loading",
            Self::Migrating => "migrating",
            Self::Upgrading => "upgrading",
            Self::BackingUp => "backing up",
        })
    }
}

/// As in `loading: 40%`.
impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = u128::from(self.done) * 100 / u128::from(self.total.max(1));
        write!(f, "{}: {percent}%", self.task)
    }
}

/// Who hears of progress. Its clones are the same.
#[derive(Clone)]
pub(super) struct Listener<'a>(Arc<Mutex<dyn FnMut(Progress) + Send + 'a>>);

impl<'a> Listener<'a> {
    pub fn new(hear: impl FnMut(Progress) + Send + 'a) -> Self {
        Self(Arc::new(Mutex::new(hear)))
    }

    pub fn begin(&self, task: Task, total: u64) -> Gauge<'a> {
        let progress = Progress { task, done: 0, total: total.max(1) };
        let mut gauge = Gauge { listener: self.clone(), progress, told: 0 };
        gauge.tell();
        gauge
    }
}

impl Default for Listener<'_> {
    fn default() -> Self {
        Self::new(drop)
    }
}

/// One task under way.
pub(super) struct Gauge<'a> {
    listener: Listener<'a>,
    progress: Progress,
    told: u64,
}

impl Gauge<'_> {
    /// A total may be an estimate, so only [`finish`](Self::finish) reaches it.
    pub fn advance(&mut self, by: u64) {
        let Progress { done, total, .. } = &mut self.progress;
        *done = done.saturating_add(by).min(*total - 1);
        if *done - self.told > *total / STEPS {
            self.tell();
        }
    }

    /// Goes on as another task.
    pub fn turn_to(&mut self, task: Task) {
        if std::mem::replace(&mut self.progress.task, task) != task {
            self.tell();
        }
    }

    pub fn finish(mut self) {
        self.progress.done = self.progress.total;
        self.tell();
    }

    fn tell(&mut self) {
        self.told = self.progress.done;
        lock(&self.listener.0)(self.progress);
    }
}
