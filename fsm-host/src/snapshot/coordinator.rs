//! The snapshot of a whole coordinator.

use fsm_engine::__private::Inspected;
use fsm_engine::__private::snapshot::by_name::{self, Extensible};
use fsm_engine::__private::snapshot::{ByScript, Format, Variables};
use fsm_engine::snapshot::{Error, Load, Restore, Save};
use fsm_engine::{Agent, Coordinated, MachineId, Observer, Protocol, Time};
use serde::de::DeserializeOwned;
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::report;
use crate::Coordinator;
use crate::alias::trait_alias;
use crate::coordinator::{Common, SlotState};

trait_alias! {
    /// A protocol whose coordinators can be saved and restored: each of its scripts has
    /// `Derive: Serialize, Deserialize`, and its shared variables are serde types.
    #[diagnostic::on_unimplemented(
        message = "the machines of `{Self}` cannot be saved and restored",
        note = "write `Derive: Serialize, Deserialize` in each script of the protocol"
    )]
    pub trait Persistent = Coordinated<
        Event: Serialize + DeserializeOwned,
        Message: Serialize + DeserializeOwned,
        Output: Serialize + DeserializeOwned,
        Call: Serialize,
        Reply: Serialize + DeserializeOwned,
        Shared: Serialize + DeserializeOwned,
    > + Inspected + Save + Load
}

/// A coordinator with shared variables `S`, and with lists of the other types.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Coordinator")]
struct Saved<S, Events, Reports, Machines, Ids> {
    format: Format,
    agent: Agent,
    now: Time,
    limit: u64,
    shared: S,
    published: Events,
    reports: Reports,
    machines: Machines,
    spent_ids: Ids,
}

/// The shared variables. A script without any saves no fields, and so may gain some.
pub(crate) struct Shared<P: Protocol>(pub P::Shared);

/// As [`Shared`], for saving.
pub(crate) struct SharedRef<'a, P: Protocol>(pub &'a P::Shared);

#[derive(Serialize, Deserialize)]
#[serde(rename = "Shared")]
struct NoFields {}

fn is_unit<S>() -> bool {
    std::any::type_name::<S>() == std::any::type_name::<()>()
}

impl<P: Persistent> Serialize for SharedRef<'_, P> {
    fn serialize<T: Serializer>(&self, to: T) -> Result<T::Ok, T::Error> {
        if P::LISTS_SHARED {
            Variables(self.0).serialize(to)
        } else if is_unit::<P::Shared>() {
            NoFields {}.serialize(to)
        } else {
            self.0.serialize(to)
        }
    }
}

impl<'de, P: Persistent> Deserialize<'de> for Shared<P> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if P::LISTS_SHARED {
            Variables::deserialize(from).map(|it| Self(it.0))
        } else if is_unit::<P::Shared>() {
            NoFields::deserialize(from)?;
            Deserialize::deserialize(serde::de::value::UnitDeserializer::new()).map(Self)
        } else {
            Deserialize::deserialize(from).map(Self)
        }
    }
}

/// A live machine.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Member")]
pub(crate) struct SavedMachine<M> {
    pub id: MachineId,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub standing: bool,
    pub machine: M,
}

/// The items that a function yields, and how many they are.
struct List<F>(usize, F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for List<F> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut list = to.serialize_seq(Some(self.0))?;
        self.1().try_for_each(|item| list.serialize_element(&item))?;
        list.end()
    }
}

/// Its machines with their ids, the time, the shared variables, and reports not yet drained.
impl<P: Persistent, O: Observer> Serialize for Coordinator<P, O> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let reports = || self.reports().filter_map(report::save);
        let live = |state| match state {
            SlotState::Live { id, machine, standing } => {
                Some(SavedMachine { id, standing, machine: ByScript(machine) })
            }
            SlotState::Spent(_) => None,
        };
        let spent =
            || self.slots().filter(|it| matches!(it, SlotState::Spent(_))).map(|it| it.id());
        let saved = Saved {
            format: Format,
            agent: self.agent(),
            now: self.now(),
            limit: self.limit() as u64,
            shared: SharedRef::<P>(self.shared()),
            published: List(self.published().len(), || self.published().map(Extensible)),
            reports: List(reports().count(), reports),
            machines: List(self.len(), || self.slots().filter_map(live)),
            spent_ids: List(spent().count(), spent),
        };
        by_name::serialize(&saved, to)
    }
}

impl<'de, P: Persistent> Deserialize<'de> for Coordinator<P> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::restore(from).map_err(serde::de::Error::custom)
    }
}

impl<P: Persistent> Restore for Coordinator<P> {
    fn restore<'de>(from: impl Deserializer<'de>) -> Result<Self, Error> {
        let saved: Saved<Shared<P>, Vec<Extensible<_>>, Vec<_>, Vec<SavedMachine<_>>, Vec<_>> =
            by_name::deserialize(from)?;
        let limit = usize::try_from(saved.limit).unwrap_or(usize::MAX);
        let mut coordinator = Self::with_shared(saved.agent, saved.shared.0).with_limit(limit);
        let common = Common {
            now: saved.now,
            published: saved.published.into_iter().map(|event| event.0).collect(),
            reports: saved.reports.into_iter().map(report::restore).collect(),
        };
        let mut refill = coordinator.refill(common, saved.machines.len() + saved.spent_ids.len());
        for (index, saved) in saved.machines.into_iter().enumerate() {
            let SavedMachine { id, standing, machine: ByScript(machine) } = saved;
            let restored = refill.put(SlotState::Live { id, machine, standing });
            restored.map_err(|error| error.within(index).within("machines"))?;
        }
        for id in saved.spent_ids {
            refill.put(SlotState::Spent(id)).map_err(|error| error.within("spent_ids"))?;
        }
        Ok(coordinator)
    }
}
