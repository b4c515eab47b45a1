//! Loops that a machine cannot leave, and loops that the environment can keep it in.

use fsm_chart::game::{GameError, Limits};
use fsm_chart::{Lasso, Statechart, Step};

use super::View;
use crate::chart::Charter;
use crate::diagnostic::{Diagnostic, Lint};
use crate::source::Place;

/// The compiler is seldom optimised, so it stops well before `fsmc analyze` would.
const LIMITS: Limits = Limits { max_size: 2_000_000, effort: 100 };
/// How many states of a list, or steps of a run, a message shows.
const MOST_SHOWN: usize = 8;

/// `earlier` is what the other checks have to say about this machine.
pub(super) fn check(view: &View<'_>, earlier: &[Diagnostic]) -> Vec<Diagnostic> {
    let (machine, states) = (view.machine, &view.machine.states);
    let is_wanted = |lint| !machine.allowed.contains(&lint);
    let is_game = !machine.policy.is_empty()
        || states.iter().flat_map(|(_, it)| &it.options).any(|it| it.name.text != "blocking");
    let finds_traps = is_wanted(Lint::CANNOT_FINISH)
        && machine.policy.is_empty()
        && states.iter().any(|(_, state)| state.is_final);
    // The rule that an unreachable state lacks, or a shadowed one, may be the way out of any loop.
    let is_sound = earlier.iter().all(|it| it.lint == Some(Lint::DEAD_END));
    let plays = is_game && is_wanted(Lint::NO_PROGRESS) && earlier.is_empty();
    if !is_sound || !(finds_traps || plays) {
        return Vec::new();
    }
    let charter = Charter { source: view.source, items: view.items, machine, labels: false };
    let Some(chart) = charter.chart() else { return Vec::new() };
    let checker = Checker { view, chart: &chart };
    let run = || {
        let analysis = chart.analyze_within(LIMITS)?;
        let mut traps = if finds_traps { analysis.traps() } else { Vec::new() };
        // A dead end has its own warning, and an even priority says that a loop is fine.
        traps.retain(|trap| !view.is_dead_end(trap[0].0));
        traps.retain(|trap| trap.iter().all(|&leaf| chart.priority(leaf) % 2 == 1));
        if !traps.is_empty() || !plays {
            return Ok(traps.iter().map(|trap| checker.trap(trap)).collect());
        }
        Ok(analysis.progress()?.counterexample.iter().map(|run| checker.failure(run)).collect())
    };
    let lint = if plays { Lint::NO_PROGRESS } else { Lint::CANNOT_FINISH };
    run().unwrap_or_else(|error| vec![checker.unchecked(lint, &error)])
}

struct Checker<'a> {
    view: &'a View<'a>,
    chart: &'a Statechart,
}

impl Checker<'_> {
    fn state_place(&self, state: fsm_chart::StateId) -> Place {
        self.view.machine.states[state.0].name.place
    }

    fn trap(&self, trap: &[fsm_chart::StateId]) -> Diagnostic {
        let name = &self.chart[trap[0]].name;
        let message = format!("no final state can be reached from `{name}`");
        let names = trap.iter().map(|&state| format!("`{}`", self.chart[state].name));
        Diagnostic::warning(Lint::CANNOT_FINISH, self.state_place(trap[0]), message)
            .help(format!("no rule leads out of {}", shortened(names.collect()).join(", ")))
    }

    fn failure(&self, Lasso { way_in, entry, cycle }: &Lasso) -> Diagnostic {
        let chart = self.chart;
        let is_forced = way_in.iter().chain(cycle).any(|step| chart.is_environment(step.from));
        let (script, name) = (chart.name(), &chart[*entry].name);
        let message = match (is_forced, cycle.is_empty()) {
            (true, false) => format!("the environment can keep `{script}` from making progress"),
            (true, true) => format!("the environment can strand `{script}` in `{name}`"),
            (false, false) => format!("`{script}` ends up in a loop that makes no progress"),
            (false, true) => format!("`{script}` ends up stranded in `{name}`"),
        };
        let mut warning = Diagnostic::warning(Lint::NO_PROGRESS, self.state_place(*entry), message);
        for (part, steps) in [("the way in", way_in), ("the loop", cycle)] {
            let Some(first) = steps.first() else { continue };
            for step in steps.iter().take(MOST_SHOWN) {
                let rule = self.view.machine.branches[step.transition.0].rule.syntax.place;
                warning = warning.note(rule, format!("{part}, {}", self.step(step)));
            }
            let states = std::iter::once(first.from).chain(steps.iter().map(|step| step.to));
            let names = shortened(states.map(|state| chart[state].name.clone()).collect());
            warning = warning.help(format!("{part} is {}", names.join(" -> ")));
        }
        warning.help(match (self.view.machine.policy, is_forced && !cycle.is_empty()) {
            ([_, ..], _) => "a policy has to be able to end, or to keep proposing actions",
            (_, true) => "add a way out, or a `Timeout` on a state around the whole loop",
            (_, false) => "add a way out, or an even `priority` if staying there is fine",
        })
    }

    fn step(&self, step: &Step) -> String {
        format!("from `{}` to `{}`", self.chart[step.from].name, self.chart[step.to].name)
    }

    fn unchecked(&self, lint: Lint, error: &GameError) -> Diagnostic {
        let script = self.view.machine.written;
        if let GameError::PayoffOverflow(state) = error {
            let place = self.chart.find(state).map_or(script.place, |it| self.state_place(it));
            return Diagnostic::error(place, error.to_string());
        }
        let message = format!("`{}` is not checked for progress: {error}", script.text);
        Diagnostic::warning(lint, script.place, message).help("`fsmc analyze` has wider limits")
    }
}

/// The first and last of a long list.
fn shortened(mut names: Vec<String>) -> Vec<String> {
    if names.len() > MOST_SHOWN + 2 {
        let hidden = MOST_SHOWN..names.len() - 1;
        names.splice(hidden.clone(), [format!("({} more)", hidden.len())]);
    }
    names
}
