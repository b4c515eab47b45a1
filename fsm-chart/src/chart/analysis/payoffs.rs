//! What the runs of a chart earn.

use super::space::Space;
use super::{Analysis, MeanPayoff};
use crate::Payoff;
use crate::chart::{StateId, Statechart};
use crate::game::{GameError, MeanCycle};
use crate::payoff::gcd;
use crate::route::Hierarchy;

impl Statechart {
    /// The least number that makes every payoff whole.
    pub(super) fn payoff_scale(&self) -> Result<i128, GameError> {
        self.states.iter().try_fold(1, |scale: i128, state| {
            let denominator = state.payoff.denominator();
            let wider = (scale / gcd(scale, denominator)).checked_mul(denominator);
            let fitting = wider.filter(|&wider| wider <= i64::MAX.into());
            fitting.ok_or_else(|| GameError::PayoffOverflow(state.name.clone()))
        })
    }

    /// The payoffs of the states that `edge` enters on its way to `target`, times `scale`.
    pub(super) fn earnings(
        &self,
        space: &Space,
        edge: usize,
        target: usize,
        scale: i128,
    ) -> Result<i64, GameError> {
        let leaf = space.places[target].leaf;
        let add = |total: i128, state: StateId| {
            let payoff = self[state].payoff;
            total.checked_add(payoff.numerator().checked_mul(scale / payoff.denominator())?)
        };
        let total = match (space.steps.get(edge), space.configurations.get(target)) {
            (Some(step), Some(leaves)) if !step.is_empty() => {
                let mut entered: Vec<_> = leaves.iter().flat_map(|&leaf| self.path(leaf)).collect();
                entered.retain(|&state| step.iter().any(|fired| fired.replaces(self, state)));
                entered.sort_unstable();
                entered.dedup();
                entered.into_iter().try_fold(0, add)
            }
            (_, Some(leaves)) => leaves.iter().copied().try_fold(0, add),
            _ => {
                let kept = space.moves[edge].kept;
                self.path(leaf).take_while(|&state| self.depth(state) >= kept).try_fold(0, add)
            }
        };
        let weight = total.and_then(|total| total.try_into().ok());
        weight.ok_or_else(|| GameError::PayoffOverflow(self[leaf].name.clone()))
    }
}

impl Analysis<'_> {
    /// The greatest mean payoff of a run, if every choice goes the controller's way.
    pub fn best_case(&self) -> Result<MeanPayoff, GameError> {
        self.needs_whole()?;
        Ok(self.mean_payoff(self.game.max_mean_payoff(&self.limits)?))
    }

    /// The least mean payoff of a run, if every choice goes against the controller.
    pub fn worst_case(&self) -> Result<MeanPayoff, GameError> {
        self.needs_whole()?;
        Ok(self.mean_payoff(self.game.min_mean_payoff(&self.limits)?))
    }

    /// Whether the best case is at least 0.
    pub fn nonnegative_mean(&self) -> Result<bool, GameError> {
        self.needs_whole()?;
        self.game.nonnegative_mean(&self.limits)
    }

    fn mean_payoff(&self, MeanCycle { mean, mut edges }: MeanCycle) -> MeanPayoff {
        let graph = &self.game.graph;
        let search = graph.search(&[self.game.start() as u32]);
        let way_in = search.way_into(graph, &mut edges);
        let mean = Payoff::ratio(mean.numerator(), mean.denominator() * self.scale);
        MeanPayoff { mean, run: self.lasso(&way_in, &edges) }
    }

    fn needs_whole(&self) -> Result<(), GameError> {
        if self.is_by_region() { Err(GameError::TooManyConfigurations) } else { Ok(()) }
    }
}
