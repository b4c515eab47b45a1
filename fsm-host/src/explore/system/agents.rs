//! The agents of one search.

use super::tally::Tally;
use crate::explore::explorable::Explorable;
use crate::explore::scenario::Scenario;
use crate::explore::search::Cast;
use crate::explore::state::{Known, Stimulus};

pub(in crate::explore) struct Agents<'a, P: Explorable> {
    pub(super) scenario: &'a Scenario<P>,
    pub(super) known: Known<P>,
    pub(super) tally: Tally,
}

impl<'a, P: Explorable> Agents<'a, P> {
    pub fn new(scenario: &'a Scenario<P>) -> (Self, Cast) {
        let mut known =
            Known::new(scenario.agents.clone(), &scenario.shared, scenario.services.kept.clone());
        let start = known.number(Stimulus::Start);
        let given = scenario.given.iter().cloned();
        let given = given.map(|(to, input)| (to, known.number(Stimulus::Input(input)))).collect();
        let optional = scenario.optional.iter().cloned();
        let optional = optional.map(|(to, it, most)| (to, known.number(Stimulus::Offer(it)), most));
        let cast =
            Cast { agents: scenario.shared.len(), start, given, optional: optional.collect() };
        (Self { scenario, known, tally: Tally::new::<P>() }, cast)
    }
}
