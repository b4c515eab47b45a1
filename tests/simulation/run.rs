//! One run: a storm of faults, and then a calm in which everything must end.

use std::time::Duration;

use fsm_runtime::store::{Archive, Options};
use fsm_runtime::{Agent, Coordinator};
use tokio::time::{Instant, sleep};

use crate::audit::{Verdict, require};
use crate::ending::Books;
use crate::faults::{FAULTS, deploy};
use crate::process::Process;
use crate::shop::second;
use crate::world::{self, AGENTS, Record, World};

const TICK: Duration = Duration::from_millis(100);
const STORM: Duration = Duration::from_secs(90);
/// For this long nothing may happen before a run counts as over. It outlasts an operator's pause.
const QUIET: Duration = Duration::from_secs(5);
const LONGEST_CALM: Duration = Duration::from_secs(900);

pub fn run(seed: u64) -> Record {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().start_paused(true).build().unwrap().block_on(async {
        World::install(seed);
        if let Err(breach) = storm_and_calm().await {
            world::with(|world| world.judge(Err(breach)));
        }
        World::remove()
    })
}

async fn storm_and_calm() -> Verdict {
    // Each run has only some kinds of fault, since with all of them at once little gets done.
    let (faults, rate) = world::with(|World { random, .. }| {
        let share = 0.2 + 0.6 * random.f64();
        let faults: Vec<_> = FAULTS.into_iter().filter(|_| random.f64() < share).collect();
        (faults, 0.02 + 0.08 * random.f64())
    });
    let start = Instant::now();
    while start.elapsed() < STORM {
        world::with(|world| {
            let agent = Agent::from(AGENTS[world.random.usize(..AGENTS.len())]);
            let due = world.random.choice(&faults).filter(|_| world.random.f64() < rate);
            if let Some(&(name, _)) = due.filter(|(_, fault)| fault(world, agent).is_some()) {
                world.note(format_args!("FAULT at {agent}: {name}"));
                world.count(name);
            }
        });
        pass(TICK, true).await?;
    }

    world::with(calm_down);
    let (start, mut steps) = (Instant::now(), 0);
    loop {
        pass(QUIET, true).await?;
        let (before, verdict) = (steps, world::with(|world| check_rest(world)));
        steps = world::with(|world| world.audit.steps.len());
        if verdict.is_ok() && steps == before {
            break;
        } else if start.elapsed() > LONGEST_CALM {
            return verdict.and(Err("everything ends: steps still run".into()));
        }
    }
    world::with(|world| world.processes.iter_mut().for_each(|it| it.must_stop = true));
    pass(3 * QUIET, false).await?;
    world::with(|world| check_stores(world))
}

/// Lets time pass, while the server recovers and a supervisor may start the agents that are down.
async fn pass(time: Duration, restarts: bool) -> Verdict {
    world::with(|world| {
        world.post.fill_storage(Instant::now() < world.full_until);
        world.post.lose_acknowledgements(Instant::now() < world.deaf_until);
        for agent in AGENTS.map(Agent::from) {
            let is_due = restarts && (world.is_calm || world.random.u8(..8) == 0);
            if is_due && world.processes_of(agent).is_empty() {
                world.start(agent, world.sites[&agent].home);
            }
        }
    });
    sleep(time).await;
    world::with(|world| {
        let panicked = world.processes.iter().position(|it| it.is_alive && it.task.is_finished());
        require!(panicked.is_none(), "a host does not panic: process {panicked:?} did");
        world.record.breach.clone().map_or(Ok(()), Err)
    })
}

fn calm_down(world: &mut World) {
    world.note(format_args!("CALM"));
    (world.is_calm, world.bug_rate) = (true, 0.0);
    world.post.recover();
    world.lasts(world.latest_parcel);
    world.processes.iter_mut().for_each(|it| it.fuse = None);
    for agent in AGENTS.map(Agent::from) {
        deploy(world, agent);
    }
}

fn books(world: &World) -> Books<'_> {
    world.sites.iter().map(|(&agent, site)| (agent, &world.volumes[site.home].book)).collect()
}

fn check_rest(world: &World) -> Verdict {
    require!(world.troubled_until + QUIET < Instant::now(), "a fault is not over");
    for (&agent, site) in &world.sites {
        let processes = world.processes_of(agent);
        let is_serving = |it: &Process| it.has_joined && !it.must_stop;
        require!(
            matches!(processes[..], [pid] if is_serving(&world.processes[pid])),
            "everything ends: {agent} has the processes {processes:?}"
        );
        require!(
            site.unanswered.is_empty(),
            "everything ends: {:?} have no answer",
            site.unanswered
        );
    }
    world.audit.check_all_is_done(&books(world))?;
    let busy = world.processes.iter().position(|it| it.is_alive && !it.is_empty);
    require!(busy.is_none(), "everything ends: process {busy:?} has machines");
    require!(world.post.waiting() == 0, "everything ends: parcels wait on the server");
    Ok(())
}

fn check_stores(world: &World) -> Verdict {
    require!(
        world.processes.iter().all(|it| !it.is_alive),
        "everything ends: a driver does not stop"
    );
    for (&agent, site) in &world.sites {
        let disk = world.volumes[site.home].disk.clone();
        let archive = Archive::open_on(disk.clone()).map_err(|error| error.to_string())?;
        world.audit.check_history(&world.volumes[site.home].book, &archive)?;
        let opened = Options::new().open_on(disk, Coordinator::<second::Shop>::new(agent));
        let mut store = opened.map_err(|error| error.to_string())?;
        let left = (store.len(), store.suspended().count(), store.next_output());
        require!(
            matches!(left, (0, 0, None)),
            "everything ends: the store of {agent} has {left:?}"
        );
    }
    world.audit.check_order(&books(world))
}
