//! Those who use an agent: clients that ask until they have an answer, and an operator.

use fsm_runtime::driver::{Closed, DurableHandle};
use fsm_runtime::store::{Handled, ResumeError};
use fsm_runtime::{Agent, Coordinator, Input};
use tokio::time::sleep;

use crate::facts::{Request, Wish};
use crate::process::Pid;
use crate::shop::Version;
use crate::world::{self, AGENTS, World};

/// Clients speak of this many of the latest orders.
const RECENT_ORDERS: u32 = 6;

/// Makes requests until the driver stops.
pub async fn client<V: Version>(pid: Pid, shop: &DurableHandle<V>) -> Option<()> {
    let agent = world::with(|world| world.processes[pid].agent);
    loop {
        let (request, pause) =
            world::with(|world| (next_request(world, agent), world.some_time(1)));
        if let Some(request @ Request { token, to, .. }) = request {
            let answer =
                shop.submit(token.to_string(), to, Input::Event(V::event(request))).await.ok()?;
            world::with(|world| hear(world, pid, request, answer));
        }
        sleep(pause).await;
    }
}

/// One that has no answer yet; or one that had, since a client may lose that; or a new one.
fn next_request(world: &mut World, agent: Agent) -> Option<Request> {
    let World { random, audit, sites, is_calm, .. } = world;
    let site = sites.get_mut(&agent)?;
    let old = match random.u8(..8) {
        _ if *is_calm => return site.unanswered.first().map(|&token| audit.requests[token]),
        0 => random.choice(site.requests.iter().rev().take(20)),
        1..4 => site.unanswered.first(),
        _ => None,
    };
    if let Some(&token) = old {
        return Some(audit.requests[token]);
    }
    let wish = match random.u8(..33) {
        0..6 => Wish::Open,
        6..15 => Wish::Ask(AGENTS[random.usize(..AGENTS.len())].into()),
        15..19 => Wish::Print,
        19..24 => Wish::Charge,
        24..26 => Wish::Abandon,
        26..28 => Wish::Hold,
        rest => [Wish::Fail, Wish::Panic, Wish::Spoil, Wish::Smudge, Wish::Unsavable]
            [usize::from(rest - 28)],
    };
    let is_new = wish == Wish::Open && random.u8(..4) > 0;
    site.orders += u32::from(is_new);
    let order = site.orders.saturating_sub(if is_new { 0 } else { random.u32(..RECENT_ORDERS) });
    // Now and then the id is another order's.
    let named = order.saturating_sub(u32::from(random.u8(..8) == 0));
    let to = site.ids.get(&named).copied().filter(|_| wish != Wish::Open && random.bool());
    let request = Request { token: audit.requests.len(), order, to, wish };
    audit.requests.push(request);
    site.requests.push(request.token);
    site.unanswered.insert(request.token);
    world.note(format_args!("{agent} is asked {request:?}"));
    Some(request)
}

fn hear(world: &mut World, pid: Pid, Request { token, order, .. }: Request, answer: Handled) {
    let what = format_args!("answers request {token}: {answer:?}");
    if world.observe(pid, what, |audit, book| audit.answered(book, token, answer)) {
        let site = world.site(world.processes[pid].agent);
        site.unanswered.remove(&token);
        if let Handled::Taken(id) = answer {
            site.ids.insert(order, id);
        }
    }
}

/// Resumes what is suspended, now and then gives it up instead, and stops the driver when told.
pub async fn operator<V: Version>(pid: Pid, shop: &DurableHandle<V>) -> Result<(), Closed> {
    while !world::with(|world| world.processes[pid].must_stop) {
        let look = |it: &Coordinator<V>| (it.len(), Vec::from_iter(it.suspended()));
        let (machines, suspended) = shop.inspect(look).await?;
        world::with(|world| world.processes[pid].is_empty = machines + suspended.len() == 0);
        for id in suspended.iter().map(|it| it.id) {
            if world::with(|world| world.random.u8(..8) == 0) {
                world::with(|world| {
                    world.count("machines given up");
                    world.observe(pid, format_args!("cancels {id}"), |_, book| {
                        book.given_up.insert(id);
                        Ok(())
                    })
                });
                shop.cancel(id).await?;
                continue;
            }
            world::with(|world| world.processes[pid].is_resuming = true);
            let resumed = shop.resume(id).await?;
            world::with(|world| {
                world.processes[pid].is_resuming = false;
                world.count("machines resumed");
                let must_wait = !world.processes[pid].is_upgraded;
                let resumed = match resumed {
                    Err(ResumeError::Unreadable(_)) if must_wait => {
                        world.count("machines that cannot be read");
                        Ok(())
                    }
                    resumed => resumed,
                };
                let verdict = resumed.map_err(|error| format!("a bug loses no machine: {error}"));
                world.observe(pid, format_args!("has resumed {id}"), |_, _| verdict)
            });
        }
        sleep(world::with(|world| world.some_time(4))).await;
    }
    shop.shutdown().await;
    Ok(())
}
