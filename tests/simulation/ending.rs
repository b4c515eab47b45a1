//! The rules that must come true once the faults have stopped.

use std::collections::{BTreeMap, BTreeSet};

use fsm_runtime::Agent;

use crate::audit::{Audit, Verdict, require};
use crate::book::Book;
use crate::facts::{Cause, Deed, Serial, Wish, mark_of};

/// The books of the stores that the agents have in the end.
pub type Books<'a> = BTreeMap<Agent, &'a Book>;

/// A message that a store committed, with the book of its receiver.
struct Sent<'a> {
    serial: Serial,
    cause: Cause,
    receiver: &'a Book,
}

impl Sent<'_> {
    /// Whether it went to a copy of the receiver's store that has been given up since.
    fn is_forgotten(&self) -> bool {
        let mark = mark_of(self.serial);
        self.receiver.missed.iter().any(|parcel| parcel.contains(&mark))
    }
}

impl Audit {
    /// Names something that has yet to happen, if anything has.
    pub fn check_all_is_done(&self, books: &Books<'_>) -> Verdict {
        for book in books.values() {
            let has_come = |cause| book.outcomes.contains_key(&cause);
            for &token in book.answers.keys() {
                let is_done =
                    has_come(Cause::Request(token)) || self.requests[token].wish == Wish::Unsavable;
                require!(is_done, "acknowledged input takes effect: request {token} has not");
            }
            for (&job, machine) in &book.steps {
                let is_owed =
                    self.steps[&job].step.deed == Deed::Print && !book.given_up.contains(machine);
                require!(
                    !is_owed || has_come(Cause::Printed(job)),
                    "committed output is delivered: job {job} was not"
                );
            }
            for sent in self.messages(book, books) {
                let is_done =
                    sent.receiver.outcomes.contains_key(&sent.cause) || sent.is_forgotten();
                require!(is_done, "committed output is delivered: {:?} was not", sent.cause);
            }
            let left = book.live.iter().find(|(id, _)| book.holds(**id));
            require!(
                left.is_none(),
                "everything ends: {} has the machine and step {left:?}",
                book.agent
            );
        }
        Ok(())
    }

    /// Questions run as they arrive, unless they meet a bug, so they show the network's order.
    pub fn check_order(&self, books: &Books<'_>) -> Verdict {
        let doomed = self.steps.values().filter(|it| it.step.is_doomed);
        let delayed: BTreeSet<_> = doomed.map(|it| it.step.cause).collect();
        for book in books.values() {
            let mut latest = BTreeMap::new();
            for sent in self.messages(book, books) {
                if let (Cause::Question(_), Some(&Some(step))) =
                    (sent.cause, sent.receiver.outcomes.get(&sent.cause))
                    && !delayed.contains(&sent.cause)
                    && !sent.is_forgotten()
                {
                    let is_in_order = latest.insert(sent.receiver.agent, step) < Some(step);
                    require!(
                        is_in_order,
                        "messages arrive in order: {:?} overtook one",
                        sent.cause
                    );
                }
            }
        }
        Ok(())
    }

    fn messages<'a>(
        &'a self,
        sender: &'a Book,
        books: &'a Books<'a>,
    ) -> impl Iterator<Item = Sent<'a>> {
        sender.steps.keys().filter_map(|&serial| {
            let (cause, receiver) = match self.steps[&serial].step.deed {
                Deed::Ask(agent) => (Cause::Question(serial), agent),
                Deed::Answer(agent) => (Cause::Answer(serial), agent),
                Deed::Nothing | Deed::Print => return None,
            };
            Some(Sent { serial, cause, receiver: books[&receiver] })
        })
    }
}
