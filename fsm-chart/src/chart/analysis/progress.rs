//! The progress check: can the controller keep going, whatever the environment does?

use super::clocks::Clocks;
use super::deadlines::{Position, TimedGame};
use super::{Analysis, Lasso, Step, leaves, turns};
use crate::chart::{StateId, TransitionId};
use crate::game::{Game, GameError, Player, Solution};
use crate::graph::Graph;

/// The result of [`Analysis::progress`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// A run that the environment can force and whose loop has an odd highest priority; `None` if
    /// the check passes. Where the controller has a choice along it, every other choice loses too.
    pub counterexample: Option<Lasso>,
    /// The reachable leaves from which the environment wins. With regions, see
    /// [`Analysis::cannot_finish`] for which leaves are named.
    pub losing: Vec<StateId>,
    /// What to do in each reachable leaf that the controller owns and wins from, in their order.
    /// It is empty in a chart with regions, where the leaf does not decide that.
    pub strategy: Vec<Choice>,
    /// Whether the regions combine in too many ways, so that each was checked by itself. The check
    /// then fails only for what one region does whatever the others do.
    pub by_region: bool,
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
        if !self.chart.has_regions {
            return self.progress_of_leaves();
        }
        match (!self.is_by_region()).then(|| turns::game(self)) {
            None | Some(Err(GameError::TooLarge { .. })) => self.progress_by_region(),
            Some(fair) => {
                let (game, origins) = fair?;
                Ok(self.judge(&game, &origins, &game.solve_parity(&self.limits)?))
            }
        }
    }

    fn progress_of_leaves(&self) -> Result<Progress, GameError> {
        let clocks = Clocks::new(self.chart);
        let timed = TimedGame::new(self, &clocks)?;
        let solution = timed.game.solve_parity(&self.limits)?;
        let strategy = self.strategy(&timed, &clocks, &solution);
        Ok(Progress { strategy, ..self.judge(&timed.game, &timed.origins, &solution) })
    }

    fn progress_by_region(&self) -> Result<Progress, GameError> {
        let (mut counterexample, mut losing) = (None, Vec::new());
        for followed in self.chart.threads() {
            let flattened = leaves::flatten(self.chart, &self.limits, Some(&followed))?;
            let progress = Self::new(self.chart, self.limits, flattened)?.progress_of_leaves()?;
            counterexample = counterexample.or(progress.counterexample);
            losing.extend(progress.losing);
        }
        losing.sort_unstable();
        losing.dedup();
        Ok(Progress { counterexample, losing, strategy: Vec::new(), by_region: true })
    }

    /// `game` starts with the vertices of the plain one, and `origins` has its edges' plain ones.
    fn judge(&self, game: &Game, origins: &[Option<usize>], solution: &Solution) -> Progress {
        let is_lost = |vertex| solution.winner(vertex) == Player::Environment;
        Progress {
            counterexample: is_lost(game.start()).then(|| self.forced_run(game, origins, solution)),
            losing: self.blamed(is_lost),
            strategy: Vec::new(),
            by_region: false,
        }
    }

    fn strategy(&self, timed: &TimedGame, clocks: &Clocks<'_>, solution: &Solution) -> Vec<Choice> {
        let choice = |(vertex, &position): (usize, &Position)| {
            let Position::In { leaf, spent, highest } = position else { return None };
            if !self.space.places[leaf].is_reachable || self.game.owner(leaf) == Player::Environment
            {
                return None;
            }
            let next = solution.strategy(vertex)?;
            let edge = timed.game.edges(vertex).find(|&edge| timed.game.target(edge) == next)?;
            let edge = timed.origins[edge]?;
            let (from, to) = (self.state(leaf), self.state(self.game.target(edge)));
            let step = Step { from, transition: self.transition(edge)?, to };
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
    fn forced_run(&self, game: &Game, origins: &[Option<usize>], solution: &Solution) -> Lasso {
        let (plays, edges) = plays_of_environment(game, solution);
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

        let plain = |path: Vec<usize>| -> Vec<_> {
            path.into_iter().filter_map(|edge| origins[edges[edge]]).collect()
        };
        let (mut way_in, mut cycle) = (plain(way_in), plain(cycle));
        // The end of the way in is folded into the loop, where it repeats the loop's end.
        let backwards = way_in.iter().rev().zip(cycle.iter().rev());
        let repeated = backwards.take_while(|(way_in, cycle)| way_in == cycle).count();
        way_in.truncate(way_in.len() - repeated);
        cycle.rotate_right(repeated);
        self.lasso(&way_in, &cycle)
    }
}

/// The game with only the environment's winning moves at its vertices, and each edge's number.
fn plays_of_environment(game: &Game, solution: &Solution) -> (Graph, Vec<usize>) {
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
