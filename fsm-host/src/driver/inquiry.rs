//! An operator's questions to a running store.

use std::path::PathBuf;

use fsm_engine::__private::Member;
use fsm_engine::{KeyOf, Machine, MachineId, Observer};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::drivable::Drivable;
use super::durable::DurableHandle;
use super::handle::Closed;
use crate::Coordinator;
use crate::round::Books;
use crate::store::{Error, Filter, History, Lookup, Page, Progress, Record, Status};

impl<P: Drivable, O: Observer + 'static> DurableHandle<P, O> {
    /// A copy of the live machine of script `S` with this key, as in `get::<Order>(&17)`.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    ///
    /// # Panics
    ///
    /// If a type in the machine refuses its own saved value.
    pub async fn get<S>(
        &self,
        key: &(impl KeyOf<S> + Clone + Send + 'static),
    ) -> Result<Option<S>, Closed>
    where
        S: Machine<Protocol = P> + Member<P> + Serialize + DeserializeOwned,
    {
        let key = key.clone();
        let saved =
            self.inspect(move |agent| Some(Record::of(S::of(agent.get(agent.find(&key)?)?)?)));
        let copy = saved.await?.map(|saved| saved.and_then(|it| it.get("")));
        Ok(copy
            .map(|it| it.unwrap_or_else(|error| panic!("the machine cannot be copied: {error}"))))
    }

    /// Runs [`Store::status`](crate::Store::status) for the machine of script `S` with this key.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn status<S: Machine<Protocol = P>>(
        &self,
        key: &(impl KeyOf<S> + Clone + Send + 'static),
    ) -> Result<Option<Status>, Closed> {
        let key = key.clone();
        self.consult(move |agent, books| books.status(agent.find::<S>(&key)?)).await
    }

    /// Runs [`Store::status`](crate::Store::status).
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn status_of(&self, id: MachineId) -> Result<Option<Status>, Closed> {
        self.consult(move |_, books| books.status(id)).await
    }

    /// As [`Store::list`](crate::Store::list). The agent searches for about a millisecond at a
    /// time, and runs other input in between.
    ///
    /// # Errors
    ///
    /// If the driver has stopped.
    pub async fn list(&self, filter: Filter) -> Result<Page, Closed> {
        let (mut page, mut rest) = (Page::default(), Some(filter));
        while let Some(filter) = rest {
            let (part, filter) =
                self.consult(|_, books| (books.list_part(&filter), filter)).await?;
            rest = page.add(part, filter);
        }
        Ok(page)
    }

    /// Runs [`Reader::history`](crate::store::Reader::history) on a blocking thread, once all that
    /// this task queued before is committed.
    ///
    /// # Errors
    ///
    /// If the driver has stopped; and within that, the reader's own.
    pub async fn history(
        &self,
        lookup: impl Into<Lookup>,
    ) -> Result<Result<History, Error>, Closed> {
        let lookup = lookup.into();
        Ok(self.consult(|_, books| books.history(lookup)).await?.await)
    }

    /// Runs [`Reader::back_up`](crate::store::Reader::back_up) on a blocking thread, once all that
    /// this task queued before is committed. Input goes on meanwhile.
    ///
    /// # Errors
    ///
    /// If the driver has stopped; and within that, the reader's own.
    pub async fn back_up(
        &self,
        path: impl Into<PathBuf>,
        on_progress: impl FnMut(Progress) + Send + 'static,
    ) -> Result<Result<(), Error>, Closed> {
        let path = path.into();
        Ok(self.consult(|_, books| books.back_up(path, Box::new(on_progress))).await?.await)
    }

    async fn consult<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&Coordinator<P, O>, &dyn Books) -> T + Send + 'static,
    ) -> Result<T, Closed> {
        let asked = self.call(|desk, _| desk.books().map(|(agent, books)| ask(agent, books)));
        Ok(asked.await?.expect("a durable driver's storage keeps books"))
    }
}
