//! What a storage that lasts can tell an operator.

use std::path::PathBuf;

use fsm_engine::MachineId;

use super::storage::Work;
use crate::store::{Error, Filter, History, Lookup, Page, Progress, Status};

/// Each method is quick, since it runs within a round. Slow work starts after that round's commit.
pub trait Books {
    fn status(&self, id: MachineId) -> Option<Status>;

    /// As much of a page as can be found in a short time.
    fn list_part(&self, filter: &Filter) -> Page;

    fn history(&self, lookup: Lookup) -> Work<Result<History, Error>>;

    fn back_up(
        &self,
        path: PathBuf,
        on_progress: Box<dyn FnMut(Progress) + Send>,
    ) -> Work<Result<(), Error>>;
}
