//! Keeps an agent's name to one process and one store.
//!
//! The server has a claim for each name, which changes only by compare-and-set. Its holder reads it
//! every second, and acts only within a [`LEASE`] of a reading. A newcomer marks it as contested,
//! and takes it if the holder has not struck that out a lease later. Since renewing writes nothing,
//! a server whose storage is full can still be drained.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::error::Error;
use super::link::{LEASE, Link, RETRY_PAUSE, Standing};
use super::transport::Written;
use crate::system;

const RENEWAL: Duration = Duration::from_secs(1);
/// What a newcomer adds to the lease, for clocks that run at different rates.
const MARGIN: Duration = Duration::from_millis(200);
const LOOK_PAUSE: Duration = Duration::from_millis(125);
/// For how many renewals a process that has stood still waits, until it takes the server for away.
const PATIENCE: u32 = 10;
/// By then the server has dropped the last request for parcels of a process that has died.
const SUBSCRIBER_FADES: Duration = Duration::from_secs(6);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Held,
    Contested,
    Left,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Claim {
    state: State,
    process: u64,
    store: Option<u64>,
}

impl Claim {
    const STATES: [(State, &str); 3] =
        [(State::Held, "held"), (State::Contested, "contested"), (State::Left, "left")];

    fn text(self) -> String {
        let store = self.store.map_or("none".into(), |store| format!("{store:016x}"));
        let state = Self::STATES[self.state as usize].1;
        format!("{state} process={:016x} store={store}", self.process)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let state = words.next()?;
        let (state, _) = Self::STATES.into_iter().find(|it| it.1 == state)?;
        let mut number = |key| Some(u64::from_str_radix(words.next()?.strip_prefix(key)?, 16).ok());
        Some(Self { state, process: number("process=")??, store: number("store=")? })
    }
}

/// What the server has for a name.
#[derive(Default)]
struct Found {
    claim: Option<Claim>,
    revision: u64,
    is_outdated: bool,
}

/// This process, as the holder of its agent's name.
pub(super) struct Holder {
    link: Arc<Link>,
    claim: Claim,
    /// The process whose claim stands for this one, until there is room to write it.
    inherited: Option<u64>,
}

impl Holder {
    /// Takes the name, from another store only if the agent `starts_afresh`.
    pub async fn take(
        link: Arc<Link>,
        store: Option<u64>,
        starts_afresh: bool,
    ) -> Result<Self, Error> {
        let claim = Claim { state: State::Held, process: system::draw(), store };
        let mut holder = Self { link, claim, inherited: None };
        loop {
            if let Some(found) = holder.outwait_holder().await? {
                // Whoever deletes the stream ends the conversations that the old store had.
                let expected = found.claim.and_then(|it| it.store).filter(|_| !found.is_outdated);
                if expected.is_some() && expected != store && !starts_afresh {
                    return Err(Error::OtherStore(holder.link.agent));
                } else if holder.replace(&found).await? {
                    return Ok(holder);
                }
            }
            sleep(LOOK_PAUSE).await;
        }
    }

    /// Gives the claim once nobody can be acting on it, or nothing if it has changed meanwhile.
    async fn outwait_holder(&self) -> Result<Option<Found>, Error> {
        let mut found = self.read().await?;
        match found.claim {
            None => return self.outwait_subscriber().await.map(|()| Some(found)),
            Some(Claim { state: State::Left, .. }) => return Ok(Some(found)),
            Some(Claim { state: State::Contested, .. }) => {}
            Some(claim) => match self.write(claim, State::Contested, found.revision).await? {
                Written::As(revision) => found.revision = revision,
                Written::Overtaken => return Ok(None),
                Written::NoRoom => return self.outwait_subscriber().await.map(|()| Some(found)),
            },
        }
        let end = Instant::now() + LEASE + MARGIN;
        while Instant::now() < end {
            sleep(LOOK_PAUSE).await;
            let Found { claim, revision, .. } = self.read().await?;
            if revision != found.revision {
                let is_held = claim.is_some_and(|it| it.state == State::Held);
                return if is_held { Err(Error::AgentInUse(self.link.agent)) } else { Ok(None) };
            }
        }
        Ok(Some(found))
    }

    /// Where no claim tells, a live process shows by its requests for parcels.
    async fn outwait_subscriber(&self) -> Result<(), Error> {
        let (limit, transport) = (Instant::now() + SUBSCRIBER_FADES, &self.link.transport);
        let mut idle_looks = 0;
        loop {
            // There is a short gap between two requests.
            idle_looks = if transport.has_subscriber().await? { 0 } else { idle_looks + 1 };
            if idle_looks == 2 {
                return Ok(());
            } else if idle_looks == 0 && Instant::now() > limit {
                return Err(Error::AgentInUse(self.link.agent));
            }
            sleep(LOOK_PAUSE).await;
        }
    }

    /// Puts this claim in the place of what was `found`, and tells whether that was still the latest.
    async fn replace(&mut self, found: &Found) -> Result<bool, Error> {
        let asked = self.link.now();
        match self.write(self.claim, State::Held, found.revision).await? {
            Written::As(_) => self.inherited = None,
            Written::NoRoom => self.inherited = found.claim.map(|it| it.process),
            Written::Overtaken => return Ok(false),
        }
        self.link.renew(asked);
        Ok(true)
    }

    /// Renews the lease until another process has the name.
    pub async fn keep(&mut self) -> Error {
        let link = Arc::clone(&self.link);
        loop {
            let next = Instant::now() + RENEWAL;
            tokio::select! {
                biased;
                is_kept = self.renew() => if !is_kept {
                    return Error::AgentInUse(link.agent);
                },
                never = note_silence(&link) => match never {},
            }
            sleep_until(next).await;
        }
    }

    /// Asks until the server tells whether the name is still this process's.
    async fn renew(&mut self) -> bool {
        loop {
            let asked = self.link.now();
            let replaced = match self.read().await {
                Ok(found) if found.claim == Some(self.claim) && !found.is_outdated => {
                    self.link.renew(asked);
                    return true;
                }
                Ok(found) if self.may_replace(&found) => self.replace(&found).await,
                Ok(_) => return false,
                Err(error) => Err(error),
            };
            match replaced {
                Ok(true) => return true,
                Ok(false) => {}
                Err(error) => self.link.report(error),
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    fn may_replace(&self, found: &Found) -> bool {
        found
            .claim
            .is_none_or(|it| it.process == self.claim.process || Some(it.process) == self.inherited)
    }

    /// Spares the next process its wait.
    pub async fn leave(&self) -> Result<(), Error> {
        let found = self.read().await?;
        if self.may_replace(&found) {
            self.write(self.claim, State::Left, found.revision).await?;
        }
        Ok(())
    }

    async fn read(&self) -> Result<Found, Error> {
        let Some(entry) = self.link.transport.read_claim().await? else {
            return Ok(Found::default());
        };
        let Some(claim) = Claim::parse(&entry.text) else {
            let action = format!("read the claim to `{}`", self.link.agent);
            return Err(Error::server(action, format!("it is {:?}", entry.text)));
        };
        Ok(Found { claim: Some(claim), revision: entry.revision, is_outdated: entry.is_outdated })
    }

    async fn write(&self, claim: Claim, state: State, replaces: u64) -> Result<Written, Error> {
        self.link.transport.write_claim(Claim { state, ..claim }.text(), replaces).await
    }
}

/// Runs beside a renewal, and tells a server that is away from a process that has stood still.
async fn note_silence(link: &Link) -> Infallible {
    let mut silent_renewals = 0;
    loop {
        let since = link.now();
        sleep(RENEWAL).await;
        let now = link.now();
        silent_renewals = if since.is_recent(now) { silent_renewals + 1 } else { 0 };
        if silent_renewals >= PATIENCE || !matches!(link.standing(), Standing::Unknown) {
            link.cut_off(now);
        }
    }
}
