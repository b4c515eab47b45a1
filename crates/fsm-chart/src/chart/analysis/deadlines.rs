//! The parity game in which no loop outlasts a timeout.
//!
//! Call a state *timed* if it has a timeout that is sure to fire and to leave it. A play that stays
//! in a timed state forever *stalls*, which cannot really happen. So stalling must gain nothing:
//! the environment loses such a play if it keeps getting turns, in each of which it could have let
//! the timeout fire, and otherwise the controller does. Any other play is decided by priorities.
//!
//! To make that one parity condition, priorities count only when the timed state is left. Inside,
//! a vertex remembers the highest so far, and has a priority below all real ones that says who is
//! stalling. Only the outermost timed state matters, since leaving it restarts all clocks inside.

use std::collections::HashMap;

use super::Analysis;
use crate::chart::{StateId, Statechart, Timer, TransitionId};
use crate::game::{Game, GameBuilder, GameError, Player};

const CONTROLLER_STALLS: u32 = 1;
const ENVIRONMENT_STALLS: u32 = 2;
/// Real priorities are renumbered from here.
const LOWEST_REAL: u32 = 4;

/// What a vertex of the timed game stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Position {
    /// In a leaf, having seen `highest` since the clock started.
    In { leaf: usize, highest: u32 },
    /// On the way from a timed state to `leaf`; `highest` now counts.
    Leaving { leaf: usize, highest: u32 },
}

pub(super) struct TimedGame {
    /// Its first vertices are the leaves, just entered. A vertex `In` a leaf has that leaf's edges.
    pub game: Game,
    pub positions: Vec<Position>,
    /// The edge of the plain game that each edge stands for, if any.
    pub origins: Vec<Option<usize>>,
}

impl TimedGame {
    pub fn new(analysis: &Analysis<'_>) -> Result<Self, GameError> {
        let plain = &analysis.game;
        let clocks = clock_depths(analysis);
        let real = real_priorities(plain);
        let mut positions = Positions::new(plain);
        let mut game = GameBuilder::default();
        let (mut origins, mut edges) = (Vec::new(), Vec::new());
        let mut next = 0;
        while let Some(&position) = positions.all.get(next) {
            next += 1;
            let (leaf, highest) = match position {
                Position::In { leaf, highest } => (leaf, highest),
                Position::Leaving { leaf, highest } => {
                    game.add_vertex(Player::Controller, real(highest), [(leaf, 0)]);
                    origins.push(None);
                    continue;
                }
            };
            for edge in plain.edges(leaf) {
                let to = plain.target(edge);
                let target = match clocks[leaf] {
                    None => to,
                    Some(depth) if analysis.moves[edge].kept > depth => {
                        let highest = highest.max(plain.priority(to));
                        positions.number(Position::In { leaf: to, highest })
                    }
                    Some(_) => positions.number(Position::Leaving { leaf: to, highest }),
                };
                edges.push((target, 0));
                origins.push(Some(edge));
            }
            let priority = match (clocks[leaf], plain.owner(leaf)) {
                (None, _) => real(highest),
                (Some(_), Player::Controller) => CONTROLLER_STALLS,
                (Some(_), Player::Environment) => ENVIRONMENT_STALLS,
            };
            game.add_vertex(plain.owner(leaf), priority, edges.drain(..));
            analysis.limits.admit((positions.all.len() + origins.len()) as u64)?;
        }
        Ok(Self { game: game.build(plain.start())?, positions: positions.all, origins })
    }
}

/// Numbers positions as they are met.
struct Positions {
    all: Vec<Position>,
    numbers: HashMap<Position, usize>,
}

impl Positions {
    fn new(plain: &Game) -> Self {
        let entered = |leaf| Position::In { leaf, highest: plain.priority(leaf) };
        Self { all: (0..plain.vertex_count()).map(entered).collect(), numbers: HashMap::new() }
    }

    fn number(&mut self, position: Position) -> usize {
        let (Position::In { leaf, .. } | Position::Leaving { leaf, .. }) = position;
        if self.all[leaf] == position {
            return leaf;
        }
        *self.numbers.entry(position).or_insert_with(|| {
            self.all.push(position);
            self.all.len() - 1
        })
    }
}

/// Moves priorities above those of stalling, keeping their order and parity, without overflow.
fn real_priorities(plain: &Game) -> impl Fn(u32) -> u32 {
    let mut distinct: Vec<_> = (0..plain.vertex_count()).map(|leaf| plain.priority(leaf)).collect();
    distinct.sort_unstable();
    distinct.dedup();
    move |priority| {
        LOWEST_REAL + 2 * distinct.partition_point(|&lower| lower < priority) as u32 + priority % 2
    }
}

/// For each leaf, the depth of the outermost timed state that it is in.
fn clock_depths(analysis: &Analysis<'_>) -> Vec<Option<usize>> {
    let chart = analysis.chart;
    let is_timed: Vec<_> = chart
        .places
        .iter()
        .map(|place| place.transitions.iter().any(|&id| is_deadline(chart, id)))
        .collect();
    let teleports: Vec<_> = chart.teleports.iter().filter(|&&id| is_deadline(chart, id)).collect();
    let clock_depth = |&leaf: &StateId| {
        // A teleport's timeout runs on the clock of the leaf.
        let by_teleport = teleports.iter().any(|&&id| chart.teleports_from(id, leaf));
        let outermost = chart.path(leaf).filter(|state| is_timed[state.0]).last();
        let timed = outermost.or(by_teleport.then_some(leaf)).filter(|_| !chart.is_final(leaf));
        timed.map(|state| chart.places[state.0].depth)
    };
    analysis.leaves.iter().map(clock_depth).collect()
}

fn is_deadline(chart: &Statechart, id: TransitionId) -> bool {
    matches!(chart[id].timer, Some(Timer::Timeout | Timer::Every))
        && chart[id].guard.is_none()
        && chart.entered(id).is_some()
}
