//! The progress check: can the controller keep going, whatever the environment does?

use super::clocks::Clocks;
use super::deadlines::{Position, TimedGame};
use super::{Analysis, Lasso, Step};
use crate::chart::{StateId, TransitionId};
use crate::game::{GameError, Player, Solution};
use crate::graph::Graph;

/// The result of [`Analysis::progress`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// A run that the environment can force and whose loop has an odd highest priority; `None` if
    /// the check passes. Where the controller has a choice along it, every other choice loses too.
    pub counterexample: Option<Lasso>,
    /// The reachable leaves from which the environment wins.
    pub losing: Vec<StateId>,
    /// What to do in each reachable leaf that the controller owns and wins from, in their order.
    pub strategy: Vec<Choice>,
}

impl Progress {
    /// Whether the controller wins from the start.
    pub fn passes(&self) -> bool {
        self.counterexample.is_none()
    }
}

/// One line of a winning strategy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The step to take in its leaf.
    pub step: Step,
    /// Set where a leaf has several lines. Inside a state with a timeout, winning can mean first
    /// visiting a good leaf and then leaving. The line then holds when this is the highest
    /// priority seen since the outermost such state was entered.
    pub highest_seen: Option<u32>,
    /// Where a leaf has several lines: the timeouts that have fired already, of those that lead to
    /// a state inside their own.
    pub fired: Vec<TransitionId>,
}

impl Analysis<'_> {
    /// Checks that the controller can make the highest priority that recurs forever an even one.
    ///
    /// A timeout that has a target and no guard breaks each loop that does not restart its clock.
    pub fn progress(&self) -> Result<Progress, GameError> {
        let clocks = Clocks::new(self.chart);
        let timed = TimedGame::new(self, &clocks)?;
        let solution = timed.game.solve_parity(&self.limits)?;
        let is_lost = |vertex| solution.winner(vertex) == Player::Environment;
        Ok(Progress {
            counterexample: is_lost(timed.game.start()).then(|| self.forced_run(&timed, &solution)),
            losing: self.leaves_where(|vertex| self.reachable[vertex] && is_lost(vertex)),
            strategy: self.strategy(&timed, &clocks, &solution),
        })
    }

    fn strategy(&self, timed: &TimedGame, clocks: &Clocks<'_>, solution: &Solution) -> Vec<Choice> {
        let choice = |(vertex, &position): (usize, &Position)| {
            let Position::In { leaf, spent, highest } = position else { return None };
            if !self.reachable[leaf] || self.game.owner(leaf) == Player::Environment {
                return None;
            }
            let next = solution.strategy(vertex)?;
            let edge = timed.game.edges(vertex).find(|&edge| timed.game.target(edge) == next)?;
            let step = self.step(self.state(leaf), timed.origins[edge]?)?;
            let fired = if spent == 0 { Vec::new() } else { clocks.fired(step.from, spent) };
            Some(Choice { step, highest_seen: Some(highest), fired })
        };
        let mut choices: Vec<_> = timed.positions.iter().enumerate().filter_map(choice).collect();
        choices.sort_by_key(|choice| (choice.step.from, choice.highest_seen));
        let mut strategy = Vec::with_capacity(choices.len());
        for lines in choices.chunk_by(|a, b| a.step.from == b.step.from) {
            if lines.iter().all(|line| line.step == lines[0].step) {
                strategy.push(Choice {
                    step: lines[0].step,
                    highest_seen: None,
                    fired: Vec::new(),
                });
            } else {
                strategy.extend_from_slice(lines);
            }
        }
        strategy
    }

    /// With the environment following its strategy, finds a trap that the controller cannot leave,
    /// and in it a shortest loop through the priority that decides the play.
    fn forced_run(&self, timed: &TimedGame, solution: &Solution) -> Lasso {
        let game = &timed.game;
        let (plays, edges) = plays_of_environment(timed, solution);
        let from_start = plays.search(&[game.start() as u32]);

        let mut in_trap = vec![false; plays.len()];
        // The first component to be found has no way out.
        let _stopped = plays.components([game.start() as u32], |members| {
            members.iter().for_each(|&member| in_trap[member as usize] = true);
            Err(())
        });
        let trapped = from_start.order.iter().rev().filter(|&&vertex| in_trap[vertex as usize]);
        let blame =
            |&&vertex: &&u32| (game.priority(vertex as usize), game.owner(vertex as usize) as u8);
        let pivot = *trapped.max_by_key(blame).expect("every play ends in a trap");

        let around = plays.search(&[pivot]);
        let back_to_pivot = |&vertex: &u32| {
            plays
                .edges(vertex)
                .find(|&edge| plays.targets[edge] == pivot)
                .map(|edge| (vertex, edge))
        };
        let (last, closing) =
            around.order.iter().find_map(back_to_pivot).expect("a trap is a loop");
        let mut cycle = around.path_to(last);
        cycle.push(closing);
        let way_in = from_start.way_into(&plays, &mut cycle);

        let plain = |path: Vec<usize>| {
            path.into_iter().filter_map(|edge| timed.origins[edges[edge]]).collect()
        };
        shortened(self.lasso(plain(way_in), plain(cycle)))
    }
}

/// The game with only the environment's winning moves at its vertices, and each edge's number.
fn plays_of_environment(timed: &TimedGame, solution: &Solution) -> (Graph, Vec<usize>) {
    let game = &timed.game;
    let (mut plays, mut edges) = (Graph::default(), Vec::new());
    for vertex in 0..game.vertex_count() {
        let forced =
            solution.strategy(vertex).filter(|_| game.owner(vertex) == Player::Environment);
        for edge in game.edges(vertex) {
            if forced.is_none_or(|next| next == game.target(edge)) {
                plays.targets.push(game.target(edge) as u32);
                edges.push(edge);
            }
        }
        plays.close_vertex();
    }
    (plays, edges)
}

/// The same run, with the end of the way in folded into the loop where it repeats the loop's end.
fn shortened(mut run: Lasso) -> Lasso {
    let backwards = run.way_in.iter().rev().zip(run.cycle.iter().rev());
    let repeated = backwards.take_while(|(way_in, cycle)| way_in == cycle).count();
    run.way_in.truncate(run.way_in.len() - repeated);
    run.cycle.rotate_right(repeated);
    run.entry = run.cycle.first().map_or(run.entry, |step| step.from);
    run
}
