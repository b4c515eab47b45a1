//! Putting steps and states into words.

use std::iter;

use fsm_engine::{Agent, InputOf, Item, MachineId, Mail};

use crate::explore::counterexample::Cause;
use crate::explore::explorable::Explorable;
use crate::explore::search::{Id, Manner, Move};
use crate::explore::state::{Expiry, Known, Local, Stimulus, locate};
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
    match local.berths.len() {
        1 => format!("{agent}'s {script}"),
        _ => format!("{agent}'s {script} {}", berth + 1),
    }
}

/// The items in a machine's queue.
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
    let who = |id: &MachineId| {
        let berth = locate(id.get()).map_or(0, |(_, berth)| berth);
        machine(agent, known.local(action.agent, local), berth)
    };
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
        Stimulus::Timer(id, expiry) => format!("{} of {} fires", timer(*expiry), who(id)),
        Stimulus::Echo => format!("{agent} routes published events"),
    }
}

/// What sets a step off, for its diagram.
pub(super) fn cause<P: Explorable>(known: &Known<P>, action: &Move) -> Cause {
    let is_lost = matches!(action.manner, Manner::Lost(_));
    match known.stimulus(action.stimulus) {
        Stimulus::Input(input) | Stimulus::Offer(input) => {
            let (from, item) = (input.sender().unwrap_or_default().agent, body::<P>(input));
            if is_lost { Cause::Loss { from, item } } else { Cause::Arrival { from, item } }
        }
        Stimulus::Answer(_, event) => {
            Cause::Arrival { from: Agent::HOST, item: format!("{event:?}") }
        }
        Stimulus::Timer(_, expiry) => Cause::Timer(format!("{} fires", timer(*expiry))),
        _ => Cause::Nothing,
    }
}

/// A line for each machine and each message on its way.
pub(super) fn standing<P: Explorable>(world: &World<'_, P>) -> Vec<String> {
    let mut lines = Vec::new();
    for (agent, local) in world.agents() {
        for (index, berth) in local.berths.iter().enumerate() {
            let Some(held) = berth.machine() else { continue };
            let verb = if berth.live().is_some() { "is" } else { "has finished" };
            let who = machine(agent, local, index);
            lines.push(format!("{who} {verb} in `{}`", held.state_name()));
            lines.extend(waiting(held).map(|item| "  and holds ".to_string() + &input::<P>(&item)));
        }
    }
    let mut mail: Vec<_> = world.mail().collect();
    // Channels are in the order of their discovery, which a replay does not share.
    mail.sort_by_key(|mail| (mail.from().agent, mail.to().agent));
    lines.extend(mail.iter().map(|mail| {
        let (from, to) = (mail.from().agent, mail.to().agent);
        format!("{:?} from {from} is on its way to {to}", mail.body())
    }));
    lines
}
