//! Putting steps and states into words.

use std::iter;

use fsm_engine::{Agent, InputOf, Item, MachineId, Mail};

use crate::explore::counterexample::Cause;
use crate::explore::explorable::Explorable;
use crate::explore::search::{Id, Manner, Move};
use crate::explore::state::family::{self, Path, Seating};
use crate::explore::state::{
    Due, Expiry, Job, Known, Local, OpenCall, Progress, Stage, Stimulus, locate,
};
use crate::explore::world::World;

/// An event, or a message with its sender.
pub(super) fn input<P: Explorable>(input: &InputOf<P>) -> String {
    match input.sender() {
        Some(sender) => format!("{:?} from {}", input.content(), sender.agent),
        None => body::<P>(input),
    }
}

fn body<P: Explorable>(input: &InputOf<P>) -> String {
    format!("{:?}", input.content())
}

/// A machine's script and agent, and its number if the agent has had several.
pub(super) fn machine<P: Explorable>(agent: Agent, local: &Local<P>, berth: usize) -> String {
    let script = local.berths[berth].machine().map_or("machine", |it| it.script().name);
    // Children's addresses take vacant berths too.
    let is_first_alone = || berth == 0 && local.berths[1..].iter().all(|it| it.machine().is_none());
    match local.berths.len() == 1 || (P::HAS_CHILDREN && is_first_alone()) {
        true => format!("{agent}'s {script}"),
        false => format!("{agent}'s {script} {}", berth + 1),
    }
}

/// The child at the end of `path`, by its place among its live siblings.
fn child(root: &str, path: &Path) -> String {
    path.iter().fold(root.to_owned(), |parent, it| format!("{parent}'s {} {}", it.script, it.nth))
}

/// Where each child of the machine called `root` is.
pub(super) fn children<P: Explorable>(root: &str, machine: &P) -> Vec<String> {
    let mut lines = Vec::new();
    family::each(&mut machine.clone(), |member, path, _| {
        if !path.is_empty() {
            let mut names = Vec::new();
            member.leaf_names(&mut |name| names.push(name));
            lines.push(format!("{} is in `{}`", child(root, path), names.join("`, `")));
        }
    });
    lines
}

/// The machine or the child whose timer it is.
fn timer_owner<P: Explorable>(
    agent: Agent,
    local: &Local<P>,
    id: MachineId,
    expiry: Expiry,
) -> String {
    let root = machine_with_id(agent, local, id);
    let held = locate(id.get()).and_then(|(_, berth)| local.berths.get(berth)?.live());
    match (held, expiry) {
        (Some(held), Expiry::Clock { slot, .. }) if P::HAS_CHILDREN => {
            child(&root, Seating::of(&mut held.clone()).owner(slot))
        }
        _ => root,
    }
}

/// The active leaves.
pub(super) fn states<P: Explorable>(machine: &P) -> String {
    let mut names = Vec::new();
    machine.visit_states(|index| names.push(machine.script().states[index]));
    format!("`{}`", names.join("`, `"))
}

fn machine_with_id<P: Explorable>(agent: Agent, local: &Local<P>, id: MachineId) -> String {
    machine(agent, local, locate(id.get()).map_or(0, |(_, berth)| berth))
}

/// What the host is to run.
fn work<P: Explorable>(job: &Job<P>) -> String {
    match job {
        Job::Call(OpenCall { call, stage: Stage::Cancelled }) => format!("the cancelled {call:?}"),
        Job::Call(OpenCall { call, .. }) => format!("{call:?}"),
        Job::Item(_, item) => format!("{item:?}"),
    }
}

/// Whose job it is.
fn client<P: Explorable>(agent: Agent, local: &Local<P>, job: &Job<P>) -> String {
    let id = match job {
        Job::Call(open) => open.caller().map(|caller| caller.machine),
        Job::Item(id, _) => Some(*id),
    };
    id.map_or_else(|| agent.to_string(), |id| machine_with_id(agent, local, id))
}

fn job_line<P: Explorable>(agent: Agent, local: &Local<P>, job: &Job<P>) -> String {
    let (work, client) = (work(job), client(agent, local, job));
    match job {
        Job::Call(OpenCall { stage: Stage::Ran(_, reply), .. }) => {
            format!("the answer {reply:?} is on its way to {client}")
        }
        Job::Call(OpenCall { stage: Stage::Cancelled, .. }) => {
            format!("the host may still run {work} for {client}")
        }
        _ => format!("the host has yet to run {work} for {client}"),
    }
}

fn progress_label<P: Explorable>(client: &str, job: &Job<P>, progress: &Progress<P>) -> String {
    let running = format!("the host runs {} for {client}", work(job));
    match progress {
        Progress::Answered(reply) => format!("{client} gets the answer {reply:?}"),
        Progress::Ran(_, Due::Reply(reply)) => format!("{running}, and will answer {reply:?}"),
        Progress::Ran(_, Due::Event(event)) => format!("{running}, and will answer {event:?}"),
        Progress::Ran(_, Due::Nothing) | Progress::Failed(_) => running,
    }
}

/// The items in the queues of a machine and its children.
pub(super) fn waiting<P: Explorable>(machine: &P) -> impl Iterator<Item = InputOf<P>> + use<P> {
    let mut machine = machine.clone();
    iter::from_fn(move || machine.take_waiting())
}

fn timer(expiry: Expiry) -> String {
    match expiry {
        Expiry::Clock { delay, .. } => format!("the {delay:?} timer"),
        Expiry::Alarm(time) => format!("the alarm for {time}"),
    }
}

/// The name by which a step is replayed.
pub(super) fn label<P: Explorable>(known: &Known<P>, local: Id, action: &Move) -> String {
    let agent = known.agents.name(action.agent);
    let local = known.local(action.agent, local);
    let who = |id: &MachineId| machine_with_id(agent, local, *id);
    let overtaking = |count| match count {
        0 => String::new(),
        _ => format!(", with {count} ahead of it"),
    };
    match known.stimulus(action.stimulus) {
        Stimulus::Start => format!("{agent} starts"),
        Stimulus::Input(item) | Stimulus::Offer(item) => {
            let item = input::<P>(item);
            match action.manner {
                Manner::Plain => format!("{agent} gets {item}"),
                Manner::Overtaking(count) => format!("{agent} gets {item}{}", overtaking(count)),
                Manner::Repeated(count) => {
                    format!("{agent} gets a copy of {item}{}", overtaking(count))
                }
                Manner::Lost(count) => format!("{item} to {agent} is lost{}", overtaking(count)),
            }
        }
        Stimulus::Answer(id, event) => format!("{} gets the answer {event:?}", who(id)),
        Stimulus::Request(id, _) => format!("{} awaits an answer", who(id)),
        Stimulus::Poll(id) => format!("{} is pulsed", who(id)),
        Stimulus::Timer(id, expiry) => {
            format!("{} of {} fires", timer(*expiry), timer_owner(agent, local, *id, *expiry))
        }
        Stimulus::Echo => format!("{agent} routes published events"),
        Stimulus::Job(job) => job_line(agent, local, job),
        Stimulus::Progress(step) => {
            progress_label(&client(agent, local, &step.0), &step.0, &step.1)
        }
    }
}

/// Who takes a step and what sets it off, for its diagram.
pub(super) fn cause<P: Explorable>(known: &Known<P>, action: &Move) -> (Agent, Cause) {
    let is_lost = matches!(action.manner, Manner::Lost(_));
    let cause = match known.stimulus(action.stimulus) {
        Stimulus::Input(input) | Stimulus::Offer(input) => {
            let (from, item) = (input.sender().unwrap_or_default().agent, body::<P>(input));
            if is_lost { Cause::Loss { from, item } } else { Cause::Arrival { from, item } }
        }
        Stimulus::Answer(_, event) => {
            Cause::Arrival { from: Agent::HOST, item: format!("{event:?}") }
        }
        Stimulus::Timer(_, expiry) => Cause::Note(format!("{} fires", timer(*expiry))),
        Stimulus::Progress(step) => match &**step {
            (_, Progress::Answered(reply)) => {
                Cause::Arrival { from: Agent::HOST, item: format!("{reply:?}") }
            }
            (job, _) => return (Agent::HOST, Cause::Note(format!("runs {}", work(job)))),
        },
        _ => Cause::Nothing,
    };
    (known.agents.name(action.agent), cause)
}

/// A line for each machine, each open call and each message on its way, and for the host's state.
pub(super) fn standing<P: Explorable>(world: &World<'_, P>) -> Vec<String> {
    let mut lines = Vec::new();
    for (agent, local) in world.agents() {
        for (index, berth) in local.berths.iter().enumerate() {
            let Some(held) = berth.machine() else { continue };
            let verb = if berth.live().is_some() { "is" } else { "has finished" };
            let who = machine(agent, local, index);
            lines.push(format!("{who} {verb} in {}", states(held)));
            lines.extend(waiting(held).map(|item| "  and holds ".to_string() + &input::<P>(&item)));
            lines.extend(children(&who, held));
        }
        lines.extend(
            local.calls.iter().map(|open| job_line(agent, local, &Job::Call(open.clone()))),
        );
    }
    let mut mail: Vec<_> = world.mail().collect();
    // Channels are in the order of their discovery, which a replay does not share.
    mail.sort_by_key(|mail| (mail.from().agent, mail.to().agent));
    lines.extend(mail.iter().map(|mail| {
        let (from, to) = (mail.from().agent, mail.to().agent);
        format!("{:?} from {from} is on its way to {to}", mail.body())
    }));
    if !world.all_kept().is_empty() {
        lines.push(format!("the host keeps {}", world.all_kept()));
    }
    lines
}
