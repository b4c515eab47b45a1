//! A store as the storage of an agent's round.

use std::future::pending;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::Arc;

use fsm_engine::{InputOf, MachineId, Observer, Time};
use tokio::task::{JoinError, spawn_blocking};

use super::{Error, Filter, Handled, History, Lookup, OutputId, Page, Progress, Status, Store};
use crate::round::{Books, Commit, Storage, Work};
use crate::snapshot::Persistent;
use crate::{Abort, Coordinator, Report, system};

impl<P: Persistent, O: Observer> Storage for Store<P, O> {
    type Protocol = P;
    type Observer = O;
    type OutputId = OutputId;
    type Error = Error;

    const IS_DURABLE: bool = true;

    fn coordinator(&self) -> &Coordinator<P, O> {
        &self.agent
    }

    fn coordinator_mut(&mut self) -> &mut Coordinator<P, O> {
        &mut self.agent
    }

    fn identity(&self) -> Option<u64> {
        Some(self.journal.store)
    }

    fn clock(&self) -> Time {
        self.clock()
    }

    fn admit(&mut self, id: &[u8]) -> bool {
        self.admit(id)
    }

    fn submit(&mut self, id: &[u8], to: Option<MachineId>, input: InputOf<P>) -> Handled {
        self.handle(id, to, input)
    }

    #[cfg(feature = "nats")]
    fn receive(&mut self, id: &str, message: fsm_engine::Envelope<P::Message>) {
        let input = fsm_engine::Input::Message(fsm_engine::Mail::seal(message));
        self.agent.handle_telling(id.as_bytes(), None, input);
    }

    fn books(&self) -> Option<&dyn Books> {
        Some(self)
    }

    fn handler_panicked(&mut self, id: OutputId, machine: MachineId, cause: Abort) {
        self.agent.suspend(machine, cause, Some(id.number));
    }

    fn prepare(&mut self) -> Result<Option<Commit<Error>>, Error> {
        if !self.journal.prepare(&mut self.agent)? {
            return Ok(None);
        }
        let disk = Arc::clone(&self.journal.disk);
        Ok(Some(blocking(move || disk.write())))
    }

    fn released(&mut self) -> Option<(OutputId, Report<P>)> {
        self.next_output()
    }

    fn confirm(&mut self, id: OutputId) {
        self.confirm(id);
    }
}

impl<P: Persistent, O: Observer> Books for Store<P, O> {
    fn status(&self, id: MachineId) -> Option<Status> {
        self.status(id)
    }

    fn list_part(&self, filter: &Filter) -> Page {
        self.survey().part(filter)
    }

    fn history(&self, lookup: Lookup) -> Work<Result<History, Error>> {
        let reader = self.reader();
        blocking(move || reader.history(lookup))
    }

    fn back_up(
        &self,
        path: PathBuf,
        on_progress: Box<dyn FnMut(Progress) + Send>,
    ) -> Work<Result<(), Error>> {
        let reader = self.reader();
        blocking(move || reader.back_up(path, on_progress))
    }
}

/// Does `work` on a thread that may block.
fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Work<T> {
    Box::pin(async move {
        if system::is_simulated() {
            tokio::task::yield_now().await;
            return work();
        }
        match spawn_blocking(work).await.map_err(JoinError::try_into_panic) {
            Ok(result) => result,
            Err(Ok(panic)) => resume_unwind(panic),
            // The runtime is shutting down, and will drop this task.
            Err(Err(_)) => pending().await,
        }
    })
}
