//! Loops that a machine cannot leave, and loops that the environment can keep it in.

use fsm_chart::game::{GameError, Limits};
use fsm_chart::{Lasso, Statechart, Step};

use super::{View, coupling};
use crate::chart::Charter;
use crate::diagnostic::{Diagnostic, Lint};
use crate::model::StateId;
use crate::source::Place;

/// The compiler is seldom optimised, so it stops well before `fsmc analyze` would.
const LIMITS: Limits = Limits { max_size: 2_000_000, effort: 100 };
/// The options of a state that ask for the progress check.
const GAME_OPTIONS: [&str; 3] = ["environment", "priority", "payoff"];
/// How many states of a list, or steps of a run, a message shows.
const MOST_SHOWN: usize = 8;

/// `earlier` is what the other checks have to say about this machine.
pub(super) fn check(view: &View<'_>, earlier: &[Diagnostic]) -> Vec<Diagnostic> {
    let (machine, states) = (view.machine, &view.machine.states);
    let is_wanted = |lint| !machine.allowed.contains(&lint);
    let is_game = !machine.policy.is_empty()
        || states
            .iter()
            .flat_map(|(_, it)| &it.options)
            .any(|it| GAME_OPTIONS.contains(&&*it.name.text));
    let finds_traps =
        is_wanted(Lint::CANNOT_FINISH) && machine.policy.is_empty() && states.can_end_machine();
    // The rule that an unreachable state lacks, or a shadowed one, may be the way out of any loop.
    let is_sound = earlier.iter().all(|it| it.lint == Some(Lint::DEAD_END));
    let plays = is_game && is_wanted(Lint::NO_PROGRESS) && earlier.is_empty();
    if !is_sound || !(finds_traps || plays) {
        return Vec::new();
    }
    let charter = Charter {
        source: view.source,
        items: view.items,
        machine,
        precedence: &view.precedence,
        labels: false,
    };
    let Some(chart) = charter.chart() else { return Vec::new() };
    let checker = Checker { view, chart: &chart };
    let run = || {
        let analysis = chart.analyze_within(LIMITS)?;
        let mut traps = if finds_traps { analysis.traps() } else { Vec::new() };
        // A dead end has its own warning, and an even priority says that a loop is fine.
        traps.retain(|trap| !trap.iter().any(|leaf| view.is_dead_end(leaf.0)));
        traps.retain(|trap| !checker.is_fine(trap));
        if !traps.is_empty() {
            return Ok(traps.iter().map(|trap| checker.trap(trap)).collect());
        } else if !plays {
            let coupled = analysis.is_by_region().then(|| coupling::coupled(view)).flatten();
            return Ok(Vec::from_iter(coupled.and_then(|it| checker.partly_checked(it, "traps"))));
        }
        let progress = analysis.progress()?;
        let partly = || {
            let widest = states.iter().filter(|it| it.1.is_parallel).max_by_key(|it| it.1.width);
            checker.partly_checked(widest.filter(|_| progress.by_region)?.0, "progress")
        };
        Ok(Vec::from_iter(
            progress.counterexample.as_ref().map(|run| checker.failure(run)).or_else(partly),
        ))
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

    /// Whether a leaf of a trap has an even priority, or one in a region beside it.
    fn is_fine(&self, trap: &[fsm_chart::StateId]) -> bool {
        let states = &self.view.machine.states;
        let around = states.path(trap[0].0).filter(|&it| states[it].is_parallel).last();
        let beside = around.into_iter().flat_map(|it| states.leaves(Some(it)));
        let beside =
            beside.filter(|&it| states.are_concurrent(it, trap[0].0)).map(fsm_chart::StateId);
        trap.iter().copied().chain(beside).any(|leaf| self.chart.priority(leaf).is_multiple_of(2))
    }

    fn partly_checked(&self, parallel: StateId, what: &str) -> Option<Diagnostic> {
        let machine = self.view.machine;
        let name = machine.states[parallel].name;
        let message = format!(
            "the regions of `{}` combine in too many ways, so each is checked for {what} by itself",
            name.text
        );
        let warning = Diagnostic::warning(Lint::PARTLY_CHECKED, name.place, message)
            .help("a fault that takes two regions would be missed; `fsmc analyze` follows up to 100,000 combinations");
        (!machine.allowed.contains(&Lint::PARTLY_CHECKED)).then_some(warning)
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
            if steps.is_empty() {
                continue;
            }
            for step in steps.iter().take(MOST_SHOWN) {
                let rule = self.view.machine.branches[step.transition.0].rule.syntax.place;
                warning = warning.note(rule, format!("{part}, {}", self.step(step)));
            }
            warning = warning.help(format!("{part} is {}", self.way(steps)));
        }
        warning.help(match (self.view.machine.policy, is_forced && !cycle.is_empty()) {
            ([_, ..], _) => "a policy has to be able to end, or to keep proposing actions",
            (_, true) => "add a way out, or a `Timeout` on a state around the whole loop",
            (_, false) => "add a way out, or an even `priority` if staying there is fine",
        })
    }

    /// The states along some steps, with a comma where another region takes over.
    fn way(&self, steps: &[Step]) -> String {
        let name = |state: fsm_chart::StateId| self.chart[state].name.clone();
        let mut names: Vec<String> = Vec::new();
        for chain in steps.chunk_by(|step, next| step.to == next.from) {
            let ended = names.pop().map(|last| last + ", ").unwrap_or_default();
            names.push(ended + &name(chain[0].from));
            names.extend(chain.iter().map(|step| name(step.to)));
        }
        shortened(names).join(" -> ")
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
