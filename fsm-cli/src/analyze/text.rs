//! Findings for people.

use std::fmt::{Display, Formatter, Result};

use fsm_chart::{Choice, Lasso, StateId, Step};

use super::Findings;
use crate::output::count;

impl Display for Findings<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (chart, progress) = (self.chart, &self.progress);
        let states = count(chart.states().len(), "state");
        let transitions = count(chart.transitions().len(), "transition");
        writeln!(f, "{}: {states}, {transitions}", chart.name())?;
        self.write_calls(f)?;
        if progress.by_region {
            let what = if self.by_region { "and payoffs are left out" } else { "for progress" };
            writeln!(
                f,
                "  the regions combine in too many ways, so each is checked by itself, {what}"
            )?;
        }
        self.write_states(f, "unreachable", &self.unreachable)?;
        self.write_states(f, "cannot finish", &self.cannot_finish)?;

        // With no odd priority there is nothing to avoid, and any strategy would do.
        let can_lose = (0..chart.states().len()).any(|it| chart.priority(StateId(it)) % 2 == 1);
        match &progress.counterexample {
            None if can_lose && progress.by_region => writeln!(f, "  progress: no region fails")?,
            None if can_lose => writeln!(f, "  progress: passes")?,
            None => writeln!(f, "  progress: passes, as no state has an odd priority")?,
            Some(run) => {
                writeln!(f, "  progress: fails")?;
                self.write_run(f, run)?;
            }
        }
        self.write_states(f, "losing", &progress.losing)?;
        if can_lose && !progress.strategy.is_empty() {
            writeln!(f, "  strategy:")?;
            progress.strategy.iter().try_for_each(|choice| self.write_choice(f, choice))?;
        }
        for (case, payoff) in ["best", "worst"].iter().zip(self.payoffs.iter().flatten()) {
            writeln!(f, "  {case} case: a mean payoff of {} a step", payoff.mean)?;
            self.write_run(f, &payoff.run)?;
        }
        Ok(())
    }
}

impl Findings<'_> {
    fn write_states(&self, f: &mut Formatter<'_>, title: &str, states: &[StateId]) -> Result {
        if states.is_empty() {
            return Ok(());
        }
        writeln!(f, "  {title}: {}", self.names(states).join(", "))
    }

    fn write_calls(&self, f: &mut Formatter<'_>) -> Result {
        match self.calls.most {
            _ if self.calls.running.is_empty() => return Ok(()),
            Some(most) => writeln!(f, "  calls: at most {most} at once")?,
            None => writeln!(f, "  calls: any number at once")?,
        }
        for (call, leaves) in &self.calls.running {
            writeln!(f, "    {call} runs in {}", self.names(leaves).join(", "))?;
        }
        Ok(())
    }

    fn write_run(&self, f: &mut Formatter<'_>, run: &Lasso) -> Result {
        for (title, steps) in [("way in:", &run.way_in), ("loop:", &run.cycle)] {
            for (index, step) in steps.iter().enumerate() {
                writeln!(f, "    {:7} {}", if index == 0 { title } else { "" }, self.step(step))?;
            }
        }
        if run.cycle.is_empty() {
            writeln!(f, "    stays in {}", self.name(run.entry))?;
        }
        Ok(())
    }

    fn write_choice(&self, f: &mut Formatter<'_>, choice: &Choice) -> Result {
        write!(f, "    {}", self.step(&choice.step))?;
        if let Some(highest) = choice.highest_seen {
            write!(f, ", if the highest priority on this clock has been {highest}")?;
        }
        for &timeout in &choice.fired {
            write!(f, ", once `{}` has fired", self.chart[timeout].event)?;
        }
        writeln!(f)
    }

    /// As a rule is written.
    fn step(&self, step: &Step) -> String {
        let transition = &self.chart[step.transition];
        let trigger = match (transition.event.as_str(), transition.condition()) {
            ("", None) => "at once".to_owned(),
            (event, None) => event.to_owned(),
            ("", Some(guard)) => format!("[{guard}]"),
            (event, Some(guard)) => format!("{event} [{guard}]"),
        };
        format!("{} | {trigger} | {}", self.name(step.from), self.name(step.to))
    }
}
