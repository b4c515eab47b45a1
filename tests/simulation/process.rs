//! A process of an agent as the world sees it: its start, its taking of the name, and its end.

use std::time::Duration;

use fastrand::Rng;
use fsm_runtime::Agent;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::audit::{Verdict, require};
use crate::disk::Change;
use crate::host::live;
use crate::post::Connection;
use crate::shop::{first, second};
use crate::world::World;

pub type Pid = usize;

pub struct Process {
    pub agent: Agent,
    pub volume: usize,
    pub connection: Connection,
    pub task: JoinHandle<Option<()>>,
    pub started: Instant,
    pub starts_afresh: bool,
    pub is_upgraded: bool,
    pub is_alive: bool,
    pub has_joined: bool,
    /// Another process has joined under its name since.
    pub is_replaced: bool,
    pub has_failing_disk: bool,
    pub is_resuming: bool,
    /// It had no machine when its operator last looked.
    pub is_empty: bool,
    pub must_stop: bool,
    /// What befalls it after this many more polls, steps, reports and answers.
    pub fuse: Option<(u32, Blow)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Blow {
    Crash,
    Stall(Duration),
}

impl World {
    /// The agent's live processes, oldest first.
    pub fn processes_of(&self, agent: Agent) -> Vec<Pid> {
        let all = self.processes.iter().enumerate();
        all.filter(|(_, it)| it.is_alive && it.agent == agent).map(|(pid, _)| pid).collect()
    }

    pub fn start(&mut self, agent: Agent, volume: usize) {
        let (pid, connection, now) = (self.processes.len(), self.post.connect(agent), self.now());
        let site = self.site(agent);
        let (starts_afresh, is_upgraded) = (site.must_start_afresh, site.is_upgraded);
        site.claimed.take_if(|_| starts_afresh);
        let task = match is_upgraded {
            false => tokio::spawn(connection.run(live::<first::Shop>(pid))),
            true => tokio::spawn(connection.run(live::<second::Shop>(pid))),
        };
        self.processes.push(Process {
            agent,
            volume,
            connection,
            task,
            started: now.instant,
            starts_afresh,
            is_upgraded,
            is_alive: true,
            has_joined: false,
            is_replaced: false,
            has_failing_disk: false,
            is_resuming: false,
            is_empty: false,
            must_stop: false,
            fuse: None,
        });
        self.note(format_args!("{agent}#{pid} starts on volume {volume}"));
    }

    /// From now on this process is the agent, and its volume the one that counts.
    pub fn join(&mut self, pid: Pid) -> Verdict {
        let Process { agent, volume, started, .. } = self.processes[pid];
        self.note(format_args!("{agent}#{pid} joins"));
        for other in self.processes_of(agent) {
            let other = &mut self.processes[other];
            other.is_replaced = other.has_joined;
        }
        self.processes[pid].has_joined = true;

        let parcels = self.post.acknowledged(agent);
        for serving in self.volumes.iter_mut().filter(|it| it.book.agent == agent) {
            serving.parcels_known.get_or_insert(parcels.len());
        }
        let joined = &mut self.volumes[volume];
        let missed = &parcels[joined.parcels_known.take().unwrap_or_default()..];
        joined.book.missed.extend(missed.iter().map(|it| String::from_utf8_lossy(it).into_owned()));

        let (store, had_room) = (joined.store, started > self.full_until);
        let site = self.site(agent);
        require!(
            site.claimed.is_none_or(|it| it == store),
            "another store is refused: {agent}#{pid} was not"
        );
        (site.home, site.must_start_afresh) = (volume, false);
        site.claimed = site.claimed.or(had_room.then_some(store));
        Ok(())
    }

    /// The server has refused a process for its store, so the operator gives the old one up.
    pub fn refuse(&mut self, pid: Pid) -> Verdict {
        let Process { agent, volume, starts_afresh, .. } = self.processes[pid];
        let store = self.volumes[volume].store;
        let site = self.site(agent);
        site.must_start_afresh = true;
        require!(
            !starts_afresh && site.claimed != Some(store),
            "a backup counts as the same store: {agent}#{pid} was refused"
        );
        self.count("stores refused");
        Ok(())
    }

    /// Ends a process on the spot. What its code does up to its next wait reaches nobody.
    pub fn kill(&mut self, pid: Pid) {
        let Process { agent, volume, ref connection, ref task, .. } = self.processes[pid];
        connection.crash();
        task.abort();
        self.note(format_args!("{agent}#{pid} crashes"));
        self.bury(pid, volume);
    }

    /// Keeps all, none or some of what the process has not synced.
    pub fn bury(&mut self, pid: Pid, volume: usize) {
        self.processes[pid].is_alive = false;
        let (salt, share) = (self.random.u64(..), [0.0, 0.5, 0.9, 1.0][self.random.usize(..4)]);
        let disk = &mut self.volumes[volume].disk;
        *disk = disk.after_power_failure(|change| {
            let (Change::Resize(place) | Change::Write { offset: place, .. }) = change;
            Rng::with_seed(salt ^ *place as u64).f64() < share
        });
    }

    pub fn burn_fuse(&mut self, pid: Pid) {
        let Process { agent, fuse, connection, is_alive: true, .. } = &mut self.processes[pid]
        else {
            return;
        };
        match *fuse {
            None => {}
            Some((left @ 1.., blow)) => *fuse = Some((left - 1, blow)),
            Some((0, Blow::Crash)) => self.kill(pid),
            Some((0, Blow::Stall(time))) => {
                let agent = *agent;
                *fuse = None;
                connection.stall(time);
                self.note(format_args!("{agent}#{pid} stands still for {time:?}"));
                self.lasts(time);
            }
        }
    }
}
