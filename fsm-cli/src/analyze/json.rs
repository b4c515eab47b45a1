//! Findings for tools. Keys may be added without a new version.

use fsm_chart::{Choice, Lasso, MeanPayoff, Step};
use serde_json::{Value, json};

use super::Findings;

pub(super) fn document(findings: &[Findings<'_>]) -> Value {
    json!({ "version": 1, "machines": list(findings, Findings::to_json) })
}

fn list<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

impl Findings<'_> {
    fn to_json(&self) -> Value {
        let (chart, progress) = (self.chart, &self.progress);
        let payoffs = self.payoffs.as_ref().map(|[best, worst]| {
            json!({
                "best_case": self.payoff_json(best),
                "worst_case": self.payoff_json(worst),
                "nonnegative": best.mean.numerator() >= 0,
            })
        });
        let calls = (!self.calls.running.is_empty()).then(|| {
            let call = |(name, leaves): &(_, Vec<_>)| json!({ "name": name, "states": self.names(leaves) });
            json!({ "most": self.calls.most, "running": list(&self.calls.running, call) })
        });
        json!({
            "name": chart.name(),
            "states": chart.states().len(),
            "transitions": chart.transitions().len(),
            "calls": calls,
            "by_region": self.by_region,
            "unreachable": self.names(&self.unreachable),
            "cannot_finish": self.names(&self.cannot_finish),
            "progress": {
                "passes": progress.passes(),
                "by_region": progress.by_region,
                "counterexample": progress.counterexample.as_ref().map(|run| self.run_json(run)),
                "losing": self.names(&progress.losing),
                "strategy": list(&progress.strategy, |choice| self.choice_json(choice)),
            },
            "payoffs": payoffs,
        })
    }

    fn step_json(&self, step: &Step) -> Value {
        let transition = &self.chart[step.transition];
        json!({
            "from": self.name(step.from),
            "event": transition.event,
            "guard": transition.condition(),
            "to": self.name(step.to),
        })
    }

    fn choice_json(&self, choice: &Choice) -> Value {
        let mut line = self.step_json(&choice.step);
        if let Some(highest) = choice.highest_seen {
            line["highest_seen"] = highest.into();
            line["fired"] = list(&choice.fired, |&id| self.chart[id].event.as_str().into());
        }
        line
    }

    fn run_json(&self, run: &Lasso) -> Value {
        json!({
            "way_in": list(&run.way_in, |step| self.step_json(step)),
            "entry": self.name(run.entry),
            "loop": list(&run.cycle, |step| self.step_json(step)),
        })
    }

    fn payoff_json(&self, MeanPayoff { mean, run }: &MeanPayoff) -> Value {
        json!({ "mean": mean.to_f64(), "exact": mean.to_string(), "run": self.run_json(run) })
    }
}
