//! All that can go wrong.

use std::time::Duration;

use fsm_runtime::store::Options;
use fsm_runtime::{Agent, Coordinator};
use tokio::time::Instant;

use crate::disk::Disk;
use crate::post::Mishap;
use crate::process::Blow;
use crate::shop::second::Shop;
use crate::world::World;

/// Strikes at an agent or at the server, and gives `None` if it finds nothing to strike.
pub type Fault = fn(&mut World, Agent) -> Option<()>;

pub const FAULTS: [(&str, Fault); 21] = [
    ("crash", |world, agent| light_fuse(world, agent, Blow::Crash)),
    ("power cut", power_cut),
    ("failing disk", fail_disk),
    ("backup", back_up),
    ("restore", restore),
    ("lost disk", lose_disk),
    ("wrong file", open_as_another),
    ("damaged file", open_damaged),
    ("clock step", step_clock),
    ("suspend", suspend),
    ("failed publications", fail_publications),
    ("lost acknowledgements", lose_acknowledgements),
    ("failed deliveries", fail_deliveries),
    ("full server", fill_server),
    ("stranger", write_as_stranger),
    ("cut off", cut_off),
    ("latency", add_latency),
    ("stall", stall),
    ("rival", start_rival),
    ("bugs", add_bugs),
    ("deploy", deploy),
];

impl World {
    /// Notes a fault that takes this long, and gives its end.
    pub fn lasts(&mut self, time: Duration) -> Instant {
        self.troubled_until = self.troubled_until.max(Instant::now() + time);
        Instant::now() + time
    }

    fn any_process(&mut self, agent: Agent) -> Option<usize> {
        let processes = self.processes_of(agent);
        self.random.choice(processes)
    }
}

fn light_fuse(world: &mut World, agent: Agent, blow: Blow) -> Option<()> {
    let (pid, length) = (world.any_process(agent)?, world.random.u32(..20));
    world.processes[pid].fuse = Some((length, blow));
    Some(())
}

/// Unlike a fuse, this also finds a process that is waiting or joining.
fn power_cut(world: &mut World, agent: Agent) -> Option<()> {
    world.processes_of(agent).into_iter().for_each(|pid| world.kill(pid));
    Some(())
}

/// Fails a sync of some commit, or else of the opening that follows a crash.
fn fail_disk(world: &mut World, agent: Agent) -> Option<()> {
    let mut pid = world.any_process(agent)?;
    let volume = world.processes[pid].volume;
    // A real file is made under another name, which a disk in memory is not.
    (world.volumes[volume].disk.size() > 0).then_some(())?;
    if world.random.u8(..4) == 0 {
        world.kill(pid);
        pid = world.processes.len();
        world.start(agent, volume);
    }
    world.volumes[volume].disk.fail_after(world.random.usize(..6));
    world.processes[pid].has_failing_disk = true;
    Some(())
}

fn back_up(world: &mut World, agent: Agent) -> Option<()> {
    let backup = world.copy_home(agent);
    (backup.disk.size() > 0).then(|| world.site(agent).backups.push(backup))
}

fn restore(world: &mut World, agent: Agent) -> Option<()> {
    let Some(mut backup) = world.random.choice(&world.sites[&agent].backups).cloned() else {
        return back_up(world, agent).and(None);
    };
    backup.disk = backup.disk.after_crash();
    world.site(agent).home = world.add_volume(backup);
    power_cut(world, agent)
}

fn lose_disk(world: &mut World, agent: Agent) -> Option<()> {
    world.site(agent).home = world.new_volume(agent);
    world.site(agent).backups.clear();
    power_cut(world, agent)
}

/// All that a file holds, or `None` if it is refused, which must leave it as it was.
fn read(world: &mut World, file: &[u8], agent: Agent) -> Option<String> {
    let disk = Disk::holding(file.into());
    let Ok(mut store) = Options::new().open_on(disk.clone(), Coordinator::<Shop>::new(agent))
    else {
        if disk.bytes() != file {
            world.judge(Err("a file that is refused does not change".into()));
        }
        return None;
    };
    let output = Vec::from_iter(std::iter::from_fn(|| store.next_output()));
    let (machines, suspended) =
        (Vec::from_iter(store.machines()), Vec::from_iter(store.suspended()));
    Some(format!("{:?}", (store.now(), store.shared(), machines, suspended, output)))
}

fn open_as_another(world: &mut World, agent: Agent) -> Option<()> {
    let file = Some(world.copy_home(agent).disk.bytes()).filter(|it| !it.is_empty())?;
    if read(world, &file, "north".into()).is_some() {
        world.judge(Err("another agent's file is refused".into()));
    }
    Some(())
}

/// Flips one bit in a copy of the file. If that still opens, the bit was not in use.
fn open_damaged(world: &mut World, agent: Agent) -> Option<()> {
    let mut file = world.copy_home(agent).disk.bytes();
    let places = std::iter::repeat_with(|| world.random.choice(0..file.len()));
    let place = places.take(1000).flatten().find(|&place| file[place] != 0)?;
    let whole = read(world, &file, agent);
    file[place] ^= 1 << world.random.u8(..8);
    match read(world, &file, agent) {
        None => world.count("damaged files refused"),
        found if found == whole => {}
        Some(_) => world.judge(Err(format!("a damaged file is refused: byte {place} was not"))),
    }
    Some(())
}

/// Sets the system's clock by seconds or by hours.
fn set_clock(world: &mut World, is_forward: bool) -> Duration {
    let most = if world.random.bool() { 20 } else { 100_000 };
    let seconds = world.random.i64(1..most);
    world.system.step_clock(if is_forward { seconds } else { -seconds });
    let (step, (forward, back)) = (Duration::from_secs(seconds as u64), &mut world.clock_steps);
    *(if is_forward { forward } else { back }) += step;
    step
}

fn step_clock(world: &mut World, _: Agent) -> Option<()> {
    let is_forward = world.random.bool();
    set_clock(world, is_forward);
    Some(())
}

/// All processes sleep, which only the system's clock shows.
fn suspend(world: &mut World, _: Agent) -> Option<()> {
    let time = set_clock(world, true);
    world.processes.iter().for_each(|it| it.connection.suspend(time));
    Some(())
}

fn fail_publications(world: &mut World, _: Agent) -> Option<()> {
    for _ in 0..world.random.u8(1..8) {
        let mishap = match world.random.u8(..16) {
            0..5 => Mishap::Refused,
            5..10 => Mishap::Unconfirmed,
            // Later than the server knows a repeat.
            10 => Mishap::Late(Duration::from_secs(125)),
            _ => Mishap::Late(world.some_time(10)),
        };
        if let Mishap::Late(delay) = mishap {
            world.latest_parcel = world.latest_parcel.max(delay);
        }
        world.post.fail([mishap]);
    }
    Some(())
}

fn lose_acknowledgements(world: &mut World, _: Agent) -> Option<()> {
    let time = world.some_time(10);
    world.deaf_until = world.lasts(time);
    Some(())
}

fn fail_deliveries(world: &mut World, _: Agent) -> Option<()> {
    match world.random.u8(..3) {
        0 => world.post.lose_deliveries(world.random.usize(1..4)),
        1 => world.post.repeat_deliveries(),
        _ => world.post.interrupt(),
    }
    Some(())
}

/// Never beside a rival, since a full server cannot keep two processes apart.
fn fill_server(world: &mut World, _: Agent) -> Option<()> {
    world.sites.keys().all(|&agent| world.processes_of(agent).len() < 2).then_some(())?;
    let time = world.some_time(8);
    world.full_until = world.lasts(time).max(world.full_until);
    Some(())
}

/// Neither must run, nor stop the agent.
fn write_as_stranger(world: &mut World, agent: Agent) -> Option<()> {
    let name = crate::world::AGENTS.into_iter().find(|it| agent.as_str() == *it)?;
    let texts = ["(untell :sender north :content (ask 0 \"\"))", "(tell :content (ask"];
    world.post.put(name, world.random.choice(texts)?);
    Some(())
}

fn cut_off(world: &mut World, agent: Agent) -> Option<()> {
    let (pid, time) = (world.any_process(agent)?, world.some_time(20));
    world.processes[pid].connection.cut_off(time);
    world.lasts(time);
    Some(())
}

fn add_latency(world: &mut World, agent: Agent) -> Option<()> {
    let (pid, latency) = (world.any_process(agent)?, world.random.u64(..400));
    world.processes[pid].connection.set_latency(Duration::from_millis(latency));
    Some(())
}

fn stall(world: &mut World, agent: Agent) -> Option<()> {
    let time = world.some_time(15);
    light_fuse(world, agent, Blow::Stall(time))
}

/// A second process under the name, on a copy of the disk. It may well find the first in trouble.
fn start_rival(world: &mut World, agent: Agent) -> Option<()> {
    (world.full_until < Instant::now() && world.processes_of(agent).len() < 3).then_some(())?;
    _ = match world.random.u8(..3) {
        0 => stall(world, agent),
        1 => cut_off(world, agent),
        _ => None,
    };
    let copy = Some(world.copy_home(agent)).filter(|it| it.disk.size() > 0)?;
    let volume = world.add_volume(copy);
    world.start(agent, volume);
    Some(())
}

fn add_bugs(world: &mut World, _: Agent) -> Option<()> {
    world.bug_rate = world.random.choice([0.0, 0.03, 0.15])?;
    Some(())
}

/// Has the agent's processes stop in good order. Those that follow run the second version.
pub fn deploy(world: &mut World, agent: Agent) -> Option<()> {
    world.site(agent).is_upgraded = true;
    world.processes_of(agent).into_iter().for_each(|pid| world.processes[pid].must_stop = true);
    Some(())
}
