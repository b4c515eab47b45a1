//! All that one run consists of: its agents, their disks and processes, the server and the audit.
//!
//! A run has one thread, and its world is that thread's, so that a machine's step can reach it too.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;
use fsm_runtime::{Agent, MachineId};
use tokio::time::Instant;

use crate::audit::{Audit, Verdict, Witnessed};
use crate::book::Book;
use crate::disk::Disk;
use crate::facts::{Cause, Moment, Serial, Step, Token};
use crate::post::{Kind, Post};
use crate::process::{Pid, Process};
use crate::system::System;

pub const AGENTS: [&str; 2] = ["east", "west"];

thread_local! {
    static WORLD: RefCell<Option<World>> = const { RefCell::new(None) };
}

pub struct World {
    pub random: Rng,
    pub system: Rc<System>,
    pub post: Post,
    pub sites: BTreeMap<Agent, Site>,
    pub volumes: Vec<Volume>,
    pub processes: Vec<Process>,
    /// The process whose driver was polled last.
    pub running: Pid,
    pub audit: Audit,
    /// How far the system's clock has been set forward and back, in all.
    pub clock_steps: (Duration, Duration),
    /// The chance that a step, a handler or a call panics.
    pub bug_rate: f64,
    pub is_calm: bool,
    /// When the server's storage has room again, and when acknowledgements reach it again.
    pub full_until: Instant,
    pub deaf_until: Instant,
    /// When the last fault that takes time is over.
    pub troubled_until: Instant,
    /// The longest delay that any publication was given.
    pub latest_parcel: Duration,
    pub record: Record,
    start: Instant,
}

/// What a run leaves behind.
#[derive(Default)]
pub struct Record {
    pub log: String,
    /// How often each thing came about.
    pub tally: BTreeMap<&'static str, u64>,
    /// The first rule that was broken.
    pub breach: Option<String>,
}

/// An agent, with what its operator and its clients know.
#[derive(Default)]
pub struct Site {
    /// The volume on which it is started.
    pub home: usize,
    pub backups: Vec<Volume>,
    pub is_upgraded: bool,
    /// The store that the server expects of it, if that is sure.
    pub claimed: Option<usize>,
    pub must_start_afresh: bool,
    pub requests: Vec<Token>,
    pub unanswered: BTreeSet<Token>,
    /// The latest order's number.
    pub orders: u32,
    /// The ids that clients were given, in whatever life.
    pub ids: BTreeMap<u32, MachineId>,
}

/// One copy of a store.
#[derive(Clone)]
pub struct Volume {
    pub disk: Disk,
    pub book: Book,
    /// The same for all copies of a store.
    pub store: usize,
    /// Unless it is the one that serves its agent: how many of that one's parcels it accounts for.
    pub parcels_known: Option<usize>,
}

impl World {
    pub fn install(seed: u64) {
        let (mut random, start) = (Rng::with_seed(seed), Instant::now());
        let kind = [Kind::Single, Kind::Replicated2_10, Kind::Replicated2_11][random.usize(..3)];
        let mut world = Self {
            system: System::install(random.u64(..)),
            random,
            post: Post::new().of_kind(kind),
            sites: BTreeMap::new(),
            volumes: Vec::new(),
            processes: Vec::new(),
            running: 0,
            audit: Audit::default(),
            clock_steps: Default::default(),
            bug_rate: 0.0,
            is_calm: false,
            full_until: start,
            deaf_until: start,
            troubled_until: start,
            latest_parcel: Duration::ZERO,
            record: Record::default(),
            start,
        };
        for agent in AGENTS.map(Agent::from) {
            let home = world.new_volume(agent);
            world.sites.insert(agent, Site { home, ..Site::default() });
        }
        WORLD.set(Some(world));
    }

    pub fn remove() -> Record {
        fsm_runtime::system::simulate(None);
        WORLD.take().expect("a run is under way").record
    }

    pub fn site(&mut self, agent: Agent) -> &mut Site {
        self.sites.get_mut(&agent).expect("the agent is one of the run's")
    }

    pub fn new_volume(&mut self, agent: Agent) -> usize {
        let (store, book) = (self.volumes.len(), Book::new(agent, self.now()));
        self.add_volume(Volume { disk: Disk::default(), book, store, parcels_known: Some(0) })
    }

    pub fn add_volume(&mut self, volume: Volume) -> usize {
        self.volumes.push(volume);
        self.volumes.len() - 1
    }

    /// What a snapshot of the agent's disk holds.
    pub fn copy_home(&self, agent: Agent) -> Volume {
        let home = &self.volumes[self.sites[&agent].home];
        let known = home.parcels_known.unwrap_or_else(|| self.post.acknowledged(agent).len());
        Volume { disk: home.disk.after_crash(), parcels_known: Some(known), ..home.clone() }
    }

    pub fn now(&self) -> Moment {
        let (set_forward, set_back) = self.clock_steps;
        Moment { instant: Instant::now(), set_forward, set_back }
    }

    /// Up to `seconds`, in steps so coarse that things often happen at once.
    pub fn some_time(&mut self, seconds: u64) -> Duration {
        Duration::from_millis(self.random.u64(..=seconds * 10) * 100)
    }

    pub fn note(&mut self, what: fmt::Arguments<'_>) {
        let time = self.start.elapsed().as_secs_f64();
        writeln!(self.record.log, "{time:8.3} {what}").unwrap();
    }

    pub fn count(&mut self, what: &'static str) {
        *self.record.tally.entry(what).or_default() += 1;
    }

    pub fn judge(&mut self, verdict: Verdict) {
        if let (Err(breach), None) = (verdict, &self.record.breach) {
            self.note(format_args!("BREACH: {breach}"));
            self.record.breach = Some(breach);
        }
    }

    /// Holds something that a process does against the audit, unless the process is dead by then.
    pub fn observe(
        &mut self,
        pid: Pid,
        what: fmt::Arguments<'_>,
        check: impl FnOnce(&mut Audit, &mut Book) -> Verdict,
    ) -> bool {
        self.burn_fuse(pid);
        let Process { agent, volume, is_alive, .. } = self.processes[pid];
        if is_alive {
            self.note(format_args!("{agent}#{pid} {what}"));
            let verdict = check(&mut self.audit, &mut self.volumes[volume].book);
            self.judge(verdict);
        }
        is_alive
    }
}

pub fn with<T>(work: impl FnOnce(&mut World) -> T) -> T {
    WORLD.with_borrow_mut(|world| work(world.as_mut().expect("a run is under way")))
}

pub fn meets_a_bug() -> bool {
    with(|world| world.random.f64() < world.bug_rate)
}

/// Notes a step that is running, and gives its serial.
pub fn witness(step: Step) -> Serial {
    with(|world| {
        let (pid, serial, moment) = (world.running, world.audit.steps.len() + 1, world.now());
        let Process { agent, volume, is_replaced, is_resuming, .. } = world.processes[pid];
        let lead = world.volumes[volume].book.lead;
        world.audit.steps.insert(serial, Witnessed { step, moment, lead });
        world.count(if step.is_doomed { "steps that meet a bug" } else { "steps" });
        // What a suspended machine has kept was taken from the network long before.
        let is_message =
            matches!(step.cause, Cause::Question(_) | Cause::Answer(_)) && !is_resuming;
        let Step { cause, deed, is_doomed, .. } = step;
        let bug = if is_doomed { ", and meets a bug" } else { "" };
        world.observe(pid, format_args!("runs step {serial}: {cause:?}, {deed:?}{bug}"), |_, _| {
            crate::audit::require!(
                !(is_replaced && is_message),
                "an agent runs in one process: {agent}#{pid} was replaced"
            );
            Ok(())
        });
        serial
    })
}
