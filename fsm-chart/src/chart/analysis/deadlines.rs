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
//! A timeout that leads to a state inside its own makes that one timed until it has fired.

use std::collections::HashMap;

use super::Analysis;
use super::clocks::{Clocks, Spent};
use super::space::Move;
use crate::game::{Game, GameBuilder, GameError, Player};

pub(super) const CONTROLLER_STALLS: u32 = 1;
pub(super) const ENVIRONMENT_STALLS: u32 = 2;
/// Real priorities are renumbered from here.
const LOWEST_REAL: u32 = 4;

/// What a vertex of the timed game stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Position {
    /// In a leaf, having seen `highest` since the clock started.
    In { leaf: usize, spent: Spent, highest: u32 },
    /// On the way from a timed state to `leaf`; `highest` now counts.
    Leaving { leaf: usize, spent: Spent, highest: u32 },
}

impl Position {
    fn entering(plain: &Game, leaf: usize, spent: Spent) -> Self {
        Self::In { leaf, spent, highest: plain.priority(leaf) }
    }
}

pub(super) struct TimedGame {
    /// Its first vertices are the leaves, just entered.
    pub game: Game,
    pub positions: Vec<Position>,
    /// The edge of the plain game that each edge stands for, if any.
    pub origins: Vec<Option<usize>>,
}

impl TimedGame {
    pub fn new(analysis: &Analysis<'_>, clocks: &Clocks<'_>) -> Result<Self, GameError> {
        let plain = &analysis.game;
        let real = real_priorities(plain);
        let timed_levels = |leaf: usize, spent| clocks.timed_levels(analysis.state(leaf), spent);
        let mut positions = Positions::new(plain);
        let mut game = GameBuilder::default();
        let (mut origins, mut edges) = (Vec::new(), Vec::new());
        let mut next = 0;
        while let Some(&position) = positions.all.get(next) {
            next += 1;
            let (leaf, spent, highest) = match position {
                Position::In { leaf, spent, highest } => (leaf, spent, highest),
                Position::Leaving { leaf, spent, highest } => {
                    let entered = positions.number(Position::entering(plain, leaf, spent));
                    game.add_vertex(Player::Controller, real(highest), [(entered, 0)]);
                    origins.push(None);
                    continue;
                }
            };
            let timed = timed_levels(leaf, spent);
            for edge in plain.edges(leaf) {
                let (to, Move { transition, kept }) =
                    (plain.target(edge), analysis.space.moves[edge]);
                let after = clocks.after((analysis.state(leaf), spent), transition, kept);
                let Some(now_spent) = after else { continue };
                let is_still_timed = |levels| {
                    (levels > 0 && now_spent == spent) || timed_levels(to, now_spent) == timed
                };
                let target = match timed {
                    None => Position::entering(plain, to, now_spent),
                    Some(levels) if kept >= levels && is_still_timed(levels) => {
                        let highest = highest.max(plain.priority(to));
                        Position::In { leaf: to, spent: now_spent, highest }
                    }
                    Some(_) => Position::Leaving { leaf: to, spent: now_spent, highest },
                };
                edges.push((positions.number(target), 0));
                origins.push(Some(edge));
            }
            if edges.is_empty() {
                // Its only ways out are spent.
                edges.push((next - 1, 0));
                origins.push(None);
            }
            let priority = match (timed, plain.owner(leaf)) {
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
        let entered = |leaf| Position::entering(plain, leaf, 0);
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
pub(super) fn real_priorities(plain: &Game) -> impl Fn(u32) -> u32 {
    let mut distinct: Vec<_> = (0..plain.vertex_count()).map(|leaf| plain.priority(leaf)).collect();
    distinct.sort_unstable();
    distinct.dedup();
    move |priority| {
        LOWEST_REAL + 2 * distinct.partition_point(|&lower| lower < priority) as u32 + priority % 2
    }
}
