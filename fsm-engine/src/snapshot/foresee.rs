//! What restoring a machine would do, told from an [`Outline`] and with no compiled script.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use serde::de::{self, Error as _, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::calls::{self, Owner};
use super::input::SavedInput;
use super::machine::Saved;
use super::outline::{Leaves, Outline};
use super::queue::{Room, Waiting};
use super::states::{self, History};
use super::{Error, by_name, pairing, timers};
use crate::CallId;
use crate::engine::Mark;

/// A script, as far as it decides whether a machine is restored. The machine's values are left to
/// the caller, since serde's derives decide about those.
pub struct Foresight<'a> {
    /// Its states and timers.
    pub outline: Outline<'a>,
    /// Its states in which a machine has finished.
    pub finals: &'a [usize],
    /// The most calls that it can have at once; `None` if it makes none.
    pub most_calls: Option<usize>,
    /// The name that it writes for a saved call.
    pub read_call: &'a dyn Fn(&str) -> Option<&'static str>,
}

/// What becomes of the timers of a machine that is restored, each written as `state | Timeout(1s)`.
#[derive(Debug, Default)]
pub struct Forecast {
    /// Those that start at its first pulse.
    pub started: Vec<String>,
    /// Those that were running, and are gone.
    pub vanished: Vec<String>,
    /// The positions of its active states.
    pub active: Vec<usize>,
}

impl Foresight<'_> {
    /// Takes the steps of `Saved::restore` for a machine in a format that writes names.
    ///
    /// # Errors
    ///
    /// As restoring it would give.
    pub fn foresee<'de>(&self, from: impl Deserializer<'de>) -> Result<Forecast, Error> {
        let saved: Saved<String, IgnoredAny, Named, Named, Named, Named, IgnoredAny> =
            by_name::deserialize_native(from)?;
        let Saved {
            state,
            leaves,
            data,
            more_data,
            variables: _,
            reply_to: _,
            history,
            timers,
            paused,
            done: _,
            queue,
            calls,
            children: _,
        } = saved;
        let script = &self.outline;
        let read = |name: &str, field: &str| {
            (script.read_state)(name).ok_or_else(|| Error::unknown_variant(name, &[]).within(field))
        };
        let read_all = |outer: &str, in_regions: &[String], field: &str| {
            let in_regions =
                in_regions.iter().map(|it| read(it, field)).collect::<Result<_, _>>()?;
            Ok::<_, Error>(states::sorted(read(outer, field)?, in_regions))
        };
        let leaves = read_all(&state, &leaves, "state")?;
        let holders = data.iter().chain(&more_data).map(|it| read(&it.value.0, "data"));
        let holders = holders.collect::<Result<Vec<_>, _>>()?.into_iter();
        states::check_leaves(script, None, leaves.clone()).map_err(Error::new)?;
        states::check_data(script, leaves.clone(), holders).map_err(Error::new)?;
        for History { of, leaf, leaves } in &history {
            states::check_history(script, of, read_all(leaf, leaves, "history")?)
                .map_err(Error::new)?;
        }
        let forecast = self.timers(leaves.clone(), &timers).map_err(Error::new)?;
        pairing::pair_up(script, timers::resumable(script), true, &paused).map_err(Error::new)?;
        self.queue(&queue).map_err(Error::new)?;
        // A script without calls does not look at those that have ended.
        let calls = calls.filter(|it| self.most_calls.is_some() || !it.outstanding.is_empty());
        let mut owner = Counting { read: self.read_call, room: self.most_calls.unwrap_or(0) };
        calls::hand_over(script, leaves, calls, &mut owner).map_err(Error::new)?;
        Ok(forecast)
    }

    fn timers(
        &self,
        leaves: impl Leaves,
        saved: &[timers::SavedTimer],
    ) -> Result<Forecast, String> {
        let (script, is_final) =
            (&self.outline, leaves.clone().all(|it| self.finals.contains(&it)));
        let pairing =
            pairing::pair_up(script, timers::active(script, leaves.clone()), is_final, saved)?;
        let stopped = pairing.pairs.iter().filter(|(old, _)| !old.is_running());
        let beats = stopped.map(|pair| pair.1).filter(|it| pairing::kind(it.text) == "Every");
        let started = pairing.new.iter().copied().chain(beats).filter(|timer| {
            let is_in_target =
                script.active(leaves.clone()).any(|state| Some(state) == timer.target);
            !is_final && !timer.is_alarm && (timer.state.is_some() || !is_in_target)
        });
        let vanished = pairing.old.iter().filter(|it| it.is_running());
        Ok(Forecast {
            started: started.map(|it| it.describe(script)).collect(),
            vanished: vanished.map(|it| it.describe()).collect(),
            active: script.active(leaves.clone()).collect(),
        })
    }

    fn queue(&self, queue: &[Waiting<Named, Named>]) -> Result<(), String> {
        let mut counts = [0; 3];
        for Waiting { lane, item, .. } in queue {
            let room = Room::in_lane(&self.outline, *lane);
            counts[room.lane as usize] += 1;
            match item {
                _ if counts[room.lane as usize] <= room.bound => {}
                SavedInput::Event(event) => return Err(room.lacking(&event.0.0)),
                SavedInput::Message(message) => return Err(room.lacking(&message.body.0.0)),
                SavedInput::Answer(_) => {}
            }
        }
        Ok(())
    }
}

struct Counting<'a> {
    read: &'a dyn Fn(&str) -> Option<&'static str>,
    room: usize,
}

impl Owner<Named> for Counting<'_> {
    fn name(&self, call: &Named) -> &'static str {
        (self.read)(&call.0).unwrap_or_default()
    }

    fn take(&mut self, _: CallId, _: usize, _: Named) -> bool {
        self.room.checked_sub(1).inspect(|&left| self.room = left).is_some()
    }

    fn mark(&mut self, _: usize, _: Mark) {}
}

/// The name of a variant of any enum.
struct Named(String);

impl<'de> Deserialize<'de> for Named {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Self(String::new()))
    }
}

impl<'de> Visitor<'de> for Named {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a variant")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self, E> {
        Ok(Self(name.to_string()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut variant: A) -> Result<Self, A::Error> {
        let first = variant.next_entry::<String, IgnoredAny>()?;
        while variant.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        Ok(Self(first.map(|(name, _)| name).unwrap_or_default()))
    }
}
