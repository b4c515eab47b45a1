//! Putting moves into the protocol's own values.

use fsm_engine::{Agent, Input, Item};

use super::agents::Agents;
use crate::explore::explorable::Explorable;
use crate::explore::run::Cue;
use crate::explore::search::{Manner, Move};
use crate::explore::state::{Expiry, Job, Progress, Stimulus};

impl<P: Explorable> Agents<'_, P> {
    pub fn cue(&self, action: &Move) -> (Agent, Cue<P>) {
        let cue = match self.known.stimulus(action.stimulus).clone() {
            Stimulus::Input(input) if matches!(action.manner, Manner::Lost(_)) => Cue::Loss(input),
            Stimulus::Input(input) => {
                let is_given = self.scenario.given.iter().any(|(_, given)| *given == input);
                let sender = input.sender().and_then(|sender| self.known.agents.find(sender.agent));
                if sender.is_some() && !is_given { Cue::Delivery(input) } else { Cue::Input(input) }
            }
            Stimulus::Offer(input) => Cue::Input(input),
            Stimulus::Answer(_, event) => Cue::Input(Input::Event(event)),
            Stimulus::Timer(_, Expiry::Clock { delay, .. }) => Cue::Timer(delay),
            Stimulus::Timer(_, Expiry::Alarm(time)) => Cue::Alarm(time),
            Stimulus::Progress(step) => match *step {
                (Job::Call(open), Progress::Answered(reply)) => Cue::Answer(open.call, reply),
                (Job::Call(open), _) => Cue::Serve(open.call),
                (Job::Item(_, item), _) => Cue::Handle(item),
            },
            _ => Cue::Pulse,
        };
        (self.known.agents.name(action.agent), cue)
    }
}
