//! Who gets an event or a message. All routing is decided here, whatever holds the machines.

use fsm_engine::{
    Agent, Coordinated, Delivery, Input, InputOf, Item, MachineId, Mail, Observer, Reason,
};

use super::interests::{blame_missing_key, has_many_takers, interest_in, interests, interests_in};
use super::runaway::Growth;
use super::step::{Declined, Routed};
use super::{Among, DeadReason, Population, Router};

/// How many events one call routes that were published in answer to published events. The rest
/// wait for the next call, so that machines which keep each other busy cannot shut out input.
const MOST_ECHOES: usize = 1024;

const FULL: DeadReason = DeadReason::Returned(Reason::Full);

impl<P: Coordinated, O: Observer> Router<P, O> {
    /// Routes `input`, and then what its takers publish. Gives the first machine that took it.
    #[inline(always)]
    pub fn handle(
        &mut self,
        machines: &mut impl Population<P>,
        to: Option<MachineId>,
        input: InputOf<P>,
    ) -> Option<MachineId> {
        let taker = if self.is_for_another_agent(&input) {
            self.report_if_declined(Err(Declined {
                id: None,
                item: input,
                reason: DeadReason::NoSuchAgent,
            }))
        } else if let Some(id) = addressee(machines, to, &input) {
            self.deliver(machines, id, input)
        } else {
            self.route_unnamed(machines, input)
        };
        self.route_published(machines);
        taker
    }

    /// Routes the events that machines have published, oldest first.
    #[inline(always)]
    pub fn route_published(&mut self, machines: &mut impl Population<P>) {
        if !self.published.is_empty() {
            self.route_some_published(machines);
        }
    }

    #[inline(never)]
    fn route_some_published(&mut self, machines: &mut impl Population<P>) {
        // The id was that of the input which led to these.
        self.name_input(&[]);
        for _ in 0..self.published.len() + MOST_ECHOES {
            let Some(event) = self.published.pop_front() else { break };
            let waiting = self.published.len();
            self.route_unnamed(machines, Input::Event(event));
            if self.echoes.note(self.published.len() - waiting, 1, machines.len()) {
                self.end_published_runaway(machines);
            }
        }
        if self.published.is_empty() {
            self.echoes = Growth::default();
        }
    }

    #[inline(always)]
    fn is_for_another_agent(&self, input: &InputOf<P>) -> bool {
        let Input::Message(mail) = input else { return false };
        mail.to().agent != self.stage.cx.address().agent && mail.to().agent != Agent::HOST
    }

    /// Routes input that names no machine.
    #[inline(never)]
    pub(super) fn route_unnamed(
        &mut self,
        machines: &mut impl Population<P>,
        input: InputOf<P>,
    ) -> Option<MachineId> {
        let (keeper, input) = match &self.undo {
            Some(undo) if undo.suspensions.has_stand_ins() => {
                self.with_undo(|this, undo| this.offer_to_stand_ins(undo, input))
            }
            _ => (None, Some(input)),
        };
        let Some(input) = input else { return keeper };
        let routed = match has_many_takers::<P>(&input) {
            true => self.broadcast(machines, input),
            false => self.route_to_one(machines, input),
        };
        let routed = routed.map_err(blame_missing_key);
        keeper.or_else(|| self.report_if_declined(routed))
    }

    /// Tries the machines with the input's key, else standing machines, and then `initiate`.
    #[inline]
    fn route_to_one(&mut self, machines: &mut impl Population<P>, item: InputOf<P>) -> Routed<P> {
        let kind = item.kind();
        let mut last = Declined { id: None, item, reason: DeadReason::NoTaker };
        macro_rules! unless_taken {
            ($routed:expr) => {
                match $routed {
                    Ok(id) => return Ok(id),
                    Err(declined) => last = declined,
                }
            };
        }

        let mut key_is_live = false;
        for (script, interest) in interests::<P>(kind).filter(|(_, it)| it.keyed) {
            let Some(id) = machines.find(script, &last.item) else { continue };
            key_is_live = true;
            if interest.listens {
                unless_taken!(self.offer(machines, id, last.item, Delivery::Addressed));
            }
        }
        if last.id.is_some() {
            return Err(last);
        }
        for script in 0..P::SCRIPTS.len() {
            let (interest, mut after) = (interest_in::<P>(script, &last.item), None);
            while interest.listens
                && !interest.keyed
                && let Some(id) = machines.next_of(script, Among::Standing, after)
            {
                unless_taken!(self.offer(machines, id, last.item, Delivery::Offered));
                after = Some(id);
            }
        }
        for (script, interest) in interests::<P>(kind).filter(|(_, it)| it.starts) {
            let holder = (key_is_live && interest.keyed).then(|| machines.find(script, &last.item));
            match holder.flatten() {
                Some(id) => (last.id, last.reason) = (Some(id), DeadReason::KeyInUse),
                None => unless_taken!(self.initiate(machines, script, last.item)),
            }
        }
        Err(last)
    }

    /// Gives input to every machine that listens. A script whose machines do not take it may
    /// start one. Only the last to get it gets the original. It is a dead letter for each machine
    /// that has no room for it, whoever else takes it.
    #[inline(never)]
    fn broadcast(&mut self, machines: &mut impl Population<P>, item: InputOf<P>) -> Routed<P> {
        let mut last = Declined::<P> { id: None, item, reason: DeadReason::NoTaker };
        let (mut taker, mut at_limit) = (None, false);
        let (mut taken_by_script, mut full) = (None, Vec::new());
        let mut next = next_recipient(machines, &last.item, 0, None);
        while let Some((script, recipient)) = next {
            next = match recipient {
                Recipient::Live(id, _) => next_recipient(machines, &last.item, script, Some(id)),
                _ => next_recipient(machines, &last.item, script + 1, None),
            };
            match recipient {
                Recipient::New if taken_by_script == Some(script) => continue,
                Recipient::Duplicate(id) => {
                    (last.id, last.reason) = (Some(id), DeadReason::KeyInUse);
                    continue;
                }
                _ => {}
            }
            let is_copied = next.is_some() || at_limit || !full.is_empty();
            let spare = is_copied.then(|| P::copy_input(&last.item)).flatten();
            if is_copied && spare.is_none() {
                return Err(Declined { id: None, reason: DeadReason::NotClone, ..last });
            }
            let routed = match recipient {
                Recipient::Live(id, delivery) => self.offer(machines, id, last.item, delivery),
                _ => self.initiate(machines, script, last.item),
            };
            match (routed, spare) {
                (Ok(id), None) => return Ok(taker.unwrap_or(id)),
                (Ok(id), Some(spare)) => {
                    (taker, taken_by_script) = (taker.or(Some(id)), Some(script));
                    last.item = spare;
                }
                (Err(declined), _) => {
                    at_limit |= declined.reason == DeadReason::AtLimit;
                    full.extend(declined.id.filter(|_| declined.reason == FULL));
                    last = declined;
                }
            }
        }
        if at_limit {
            (last.id, last.reason) = (None, DeadReason::AtLimit);
        } else if let Some(id) = full.pop() {
            (last.id, last.reason) = (Some(id), FULL);
        }
        for (id, item) in full.into_iter().zip(std::iter::from_fn(|| P::copy_input(&last.item))) {
            self.report_if_declined(Err(Declined { id: Some(id), item, reason: FULL }));
        }
        match taker {
            // Others may have taken it, but a machine that it should have started is missing.
            Some(id) if !at_limit => {
                if last.reason == FULL {
                    self.report_if_declined(Err(last));
                }
                Ok(id)
            }
            _ => Err(last),
        }
    }
}

/// The machine that is named; or else, as a short cut, the one with the input's key, if only one
/// script has a use for the input.
#[inline(always)]
fn addressee<P: Coordinated>(
    machines: &impl Population<P>,
    to: Option<MachineId>,
    input: &InputOf<P>,
) -> Option<MachineId> {
    if let Some(id) = target::<P>(to, input) {
        return P::HAS_CHILDREN.then(|| machines.holder(id)).flatten().or(Some(id));
    }
    let mut interested = interests::<P>(input.kind());
    match (interested.next(), interested.next()) {
        (Some((script, only)), None) if only.keyed && only.listens => machines.find(script, input),
        _ => None,
    }
}

/// The machine that the host or the envelope names.
#[inline(always)]
pub(super) fn target<P: Coordinated>(
    to: Option<MachineId>,
    input: &InputOf<P>,
) -> Option<MachineId> {
    to.or(input.as_message().and_then(|mail| mail.to().machine))
}

/// Where a broadcast goes next.
#[derive(Clone, Copy)]
enum Recipient {
    Live(MachineId, Delivery),
    /// A machine that it would start.
    New,
    /// The machine that has the key of one that it would start.
    Duplicate(MachineId),
}

/// The recipient that follows machine `after` of script `from`, with its script.
fn next_recipient<P: Coordinated>(
    machines: &impl Population<P>,
    input: &InputOf<P>,
    from: usize,
    after: Option<MachineId>,
) -> Option<(usize, Recipient)> {
    interests_in::<P>(input).filter(|&(script, _)| script >= from).find_map(|(script, interest)| {
        let after = after.filter(|_| script == from);
        let live = if interest.keyed {
            if after.is_some() {
                return None;
            }
            machines.find(script, input).map(|id| match interest.listens {
                true => Recipient::Live(id, Delivery::Addressed),
                false => Recipient::Duplicate(id),
            })
        } else {
            let id = interest.listens.then(|| machines.next_of(script, Among::All, after));
            id.flatten().map(|id| Recipient::Live(id, Delivery::Offered))
        };
        Some((script, live.or(interest.starts.then_some(Recipient::New))?))
    })
}
