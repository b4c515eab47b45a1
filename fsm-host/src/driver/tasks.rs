//! Spawned tasks, each with the job that it does. They are aborted when this is dropped.

use std::task::{Context, Poll};

use hashbrown::HashMap;
use tokio::task::{self, AbortHandle, JoinError, JoinSet};

use crate::coordinator::panic_message;

pub(super) struct Tasks<Job, T> {
    set: JoinSet<T>,
    jobs: HashMap<task::Id, Job>,
    /// The task whose end has woken the driver.
    first_ended: Option<Result<(task::Id, T), JoinError>>,
}

impl<Job, T: Send + 'static> Tasks<Job, T> {
    pub fn new() -> Self {
        Self { set: JoinSet::new(), jobs: HashMap::new(), first_ended: None }
    }

    pub fn jobs(&self) -> impl ExactSizeIterator<Item = &Job> {
        self.jobs.values()
    }

    pub fn spawn(
        &mut self,
        job: Job,
        work: impl Future<Output = T> + Send + 'static,
    ) -> AbortHandle {
        let task = self.set.spawn(work);
        self.jobs.insert(task.id(), job);
        task
    }

    /// Whether a task has ended.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> bool {
        if self.first_ended.is_none()
            && let Poll::Ready(ended) = self.set.poll_join_next_with_id(cx)
        {
            self.first_ended = ended;
        }
        self.first_ended.is_some()
    }

    /// The next task that has ended and was not aborted: its result, or the message of its panic.
    ///
    /// This is outside tokio's budget for a task, so a round can take them all: timers are not
    /// rationed either, and their retries must not outrun the answers.
    pub fn next_ended(&mut self) -> Option<(Job, Result<T, String>)> {
        loop {
            let ended = self.first_ended.take().or_else(|| self.set.try_join_next_with_id())?;
            let job = self.jobs.remove(&ended.as_ref().map_or_else(JoinError::id, |it| it.0));
            match (job, ended.map_err(JoinError::try_into_panic)) {
                (Some(job), Ok((_, result))) => return Some((job, Ok(result))),
                (Some(job), Err(Ok(panic))) => return Some((job, Err(panic_message(panic)))),
                _ => {}
            }
        }
    }

    /// Aborts the tasks, and waits until their futures are dropped.
    pub async fn abort(&mut self) {
        self.set.shutdown().await;
    }

    /// Leaves the tasks to the runtime.
    pub fn detach(&mut self) {
        self.set.detach_all();
    }
}
