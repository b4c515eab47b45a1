//! A store as the storage of an agent's round.

use std::future::pending;
use std::panic::resume_unwind;
use std::sync::Arc;

use fsm_engine::{InputOf, MachineId, Observer, Time};
use tokio::task::{JoinError, spawn_blocking};

use super::{Error, Handled, OutputId, Store};
use crate::round::{Commit, Storage};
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

    fn handler_panicked(&mut self, id: OutputId, machine: MachineId, cause: Abort) {
        self.agent.suspend(machine, cause, Some(id.number));
    }

    fn prepare(&mut self) -> Result<Option<Commit<Error>>, Error> {
        if !self.journal.prepare(&mut self.agent)? {
            return Ok(None);
        }
        let disk = Arc::clone(&self.journal.disk);
        Ok(Some(Box::pin(async move {
            if system::is_simulated() {
                tokio::task::yield_now().await;
                return disk.write();
            }
            match spawn_blocking(move || disk.write()).await.map_err(JoinError::try_into_panic) {
                Ok(written) => written,
                Err(Ok(panic)) => resume_unwind(panic),
                // The runtime is shutting down, and will drop this task.
                Err(Err(_)) => pending().await,
            }
        })))
    }

    fn released(&mut self) -> Option<(OutputId, Report<P>)> {
        self.next_output()
    }

    fn confirm(&mut self, id: OutputId) {
        self.confirm(id);
    }
}
