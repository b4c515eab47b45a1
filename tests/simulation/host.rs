//! What a process runs: the real driver on its store and its network, with handlers and a service.

use std::future::{pending, poll_fn};
use std::panic::resume_unwind;
use std::pin::pin;
use std::time::Duration;

use fsm_runtime::nats::{Error, Network};
use fsm_runtime::store::{ErrorKind, Options, OutputId};
use fsm_runtime::{CallInfo, Coordinator, Driver};
use tokio::time::sleep;

use crate::audit::{Verdict, require};
use crate::clients::{client, operator};
use crate::facts::{Fact, Serial};
use crate::process::{Pid, Process};
use crate::shop::Version;
use crate::world::{self, World, meets_a_bug};

/// More polls than any run needs, so that a driver which spins is stopped.
const MOST_POLLS: u64 = 50_000;

/// Panics without a word, since a run does so thousands of times.
pub fn bug(strikes: bool) {
    if strikes {
        resume_unwind(Box::new("a bug"));
    }
}

pub async fn live<V: Version>(pid: Pid) {
    let ending = serve::<V>(pid).await;
    world::with(|world| {
        let Process { agent, volume, is_alive: true, .. } = world.processes[pid] else { return };
        world.note(format_args!("{agent}#{pid} ends: {ending:?}"));
        let verdict = explain(world, pid, ending);
        world.judge(verdict);
        world.bury(pid, volume);
    });
}

/// Only a fault ends a process.
fn explain(world: &mut World, pid: Pid, ending: Result<(), Error>) -> Verdict {
    let Process { must_stop, has_failing_disk, has_joined, is_upgraded, .. } = world.processes[pid];
    let (what, has_cause) = match &ending {
        Ok(()) => ("orderly stops", must_stop),
        Err(Error::OtherStore(_)) => return world.refuse(pid),
        // A type that refuses all of several machines is taken for a changed script.
        Err(Error::Store(error)) if matches!(error.kind(), ErrorKind::Misfit { .. }) => {
            let steps = world.audit.steps.values();
            let smudges = steps.filter(|it| world.audit.smudges(&it.step)).count();
            ("stores that do not fit", !is_upgraded && smudges > 1)
        }
        Err(Error::Store(_)) => ("failed commits and openings", has_failing_disk),
        Err(Error::AgentInUse(_)) if has_joined => ("processes replaced", true),
        Err(Error::AgentInUse(_)) => ("processes refused", true),
        Err(_) => ("failed joins", !has_joined),
    };
    world.count(what);
    require!(has_cause, "nothing but a fault stops an agent: #{pid} ended with {ending:?}");
    Ok(())
}

async fn serve<V: Version>(pid: Pid) -> Result<(), Error> {
    let (agent, connection, disk, starts_afresh) = world::with(|world| {
        let (now, process) = (world.now(), &world.processes[pid]);
        let volume = &mut world.volumes[process.volume];
        volume.book.open(now);
        (process.agent, process.connection.clone(), volume.disk.clone(), process.starts_afresh)
    });
    let store = Options::new().open_on(disk.clone(), Coordinator::<V>::new(agent))?;
    let network = Network::new("market");
    let network = if starts_afresh { network.start_afresh(agent) } else { network };
    let (shop, driver) = Driver::with_store(store, move |id, it| release(pid, id, V::fact(it)))
        .serving(Bank(pid))
        .join_through(&network, connection)
        .await?
        .on_emit(move |id, _, item| {
            let (job, done) = V::job(item);
            release(pid, id, Fact::Job(job));
            async move {
                work("handlers that panic").await;
                Some(done)
            }
        })
        .build();
    world::with(|world| {
        let verdict = world.join(pid);
        world.judge(verdict);
    });

    let mut running = pin!(driver.run());
    let watched = poll_fn(|cx| {
        let syncs = disk.syncs();
        world::with(|world| before_poll(world, pid));
        let polled = running.as_mut().poll(cx);
        // A driver yields before each commit, so one poll holds one at most.
        if disk.syncs() > syncs {
            world::with(|world| world.processes[pid].is_alive.then(|| world.count("rounds")));
        }
        polled
    });
    let users = async {
        _ = tokio::join!(client(pid, &shop), client(pid, &shop), operator(pid, &shop));
        pending().await
    };
    tokio::select! {
        biased;
        ending = watched => ending,
        never = users => never,
    }
}

fn before_poll(world: &mut World, pid: Pid) {
    world.running = pid;
    world.burn_fuse(pid);
    world.count("polls");
    if world.record.tally["polls"] > MOST_POLLS {
        world.judge(Err(format!("everything ends: the driver of #{pid} spins")));
        world.kill(pid);
    }
}

fn release(pid: Pid, id: OutputId, fact: Fact) {
    world::with(|world| {
        let what = format_args!("releases {id}: {fact:?}");
        world.observe(pid, what, |audit, book| audit.released(book, id, fact.clone()));
    });
}

/// Takes no time, a little, or longer than an order's patience; and may panic when it is done.
async fn work(panics: &'static str) {
    let time = world::with(|world| match world.random.u8(..4) {
        0 => Duration::ZERO,
        1 => world.some_time(8),
        _ => world.some_time(1),
    });
    sleep(time).await;
    if meets_a_bug() || meets_a_bug() {
        world::with(|world| world.count(panics));
        bug(true);
    }
}

/// The service of a process.
pub struct Bank(Pid);

impl Bank {
    pub async fn serve(&self, call: CallInfo, asked: Serial) {
        world::with(|world| {
            world.count(if call.is_repeat { "calls repeated" } else { "calls" });
            let what = format_args!("serves call {} of step {asked}", call.id);
            world.observe(self.0, what, |audit, book| audit.called(book, call, asked));
        });
        work("calls that panic").await;
    }
}
