//! `fsmc analyze`.

mod json;
mod text;

use fsm_chart::game::GameError;
use fsm_chart::{MeanPayoff, Payoff, Progress, StateId, Statechart};
use fsm_script::CallSummary;

use crate::input::{Input, Machine};
use crate::output::{Failure, print};

/// All that is known of one machine.
struct Findings<'a> {
    chart: &'a Statechart,
    calls: &'a CallSummary,
    unreachable: Vec<StateId>,
    cannot_finish: Vec<StateId>,
    progress: Progress,
    /// Whether the regions combine in too many ways, so that each was taken alone.
    by_region: bool,
    /// The best and the worst case, if any state has a payoff and the regions were taken together.
    payoffs: Option<[MeanPayoff; 2]>,
}

impl<'a> Findings<'a> {
    fn of(Machine { chart, is_policy, calls, .. }: &'a Machine) -> Result<Self, GameError> {
        let analysis = chart.analyze()?;
        let has_payoffs = chart.states().iter().any(|state| state.payoff != Payoff::default());
        let by_region = analysis.is_by_region();
        let payoffs = || Ok([analysis.best_case()?, analysis.worst_case()?]);
        Ok(Self {
            chart,
            calls,
            unreachable: analysis.unreachable(),
            cannot_finish: if *is_policy { Vec::new() } else { analysis.cannot_finish() },
            progress: analysis.progress()?,
            by_region,
            payoffs: (has_payoffs && !by_region).then(payoffs).transpose()?,
        })
    }

    fn name(&self, state: StateId) -> &'a str {
        &self.chart[state].name
    }

    fn names(&self, states: &[StateId]) -> Vec<&'a str> {
        states.iter().map(|&state| self.name(state)).collect()
    }
}

pub fn run(input: &Input, json: bool) -> Result<(), Failure> {
    let machines = input.machines()?;
    let findings = machines.iter().map(Findings::of).collect::<Result<Vec<_>, _>>()?;
    let text = if json {
        format!("{:#}\n", json::document(&findings))
    } else {
        findings.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
    };
    print(text.as_bytes())
}
