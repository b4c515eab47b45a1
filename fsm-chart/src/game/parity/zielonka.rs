//! Zielonka's algorithm, on a stack of its own.
//!
//! A level takes away the attractor of the top priorities and solves the rest. If the opponent
//! can then escape from that attractor, all that the opponent won is settled and the level starts
//! again. A level from which nobody escapes costs only as much as its attractor.

use std::cmp::Reverse;
use std::ops::Range;

use super::arena::{Arena, Mark};
use crate::game::limits::Budget;
use crate::game::{GameError, Player};
use crate::graph::NONE;

/// A subgame whose top attractor has been taken away.
pub(super) struct Level {
    player: Player,
    before: Mark,
    /// The part of `Zielonka::order` that holds the subgame, among removed vertices.
    members: Range<usize>,
    /// Where the vertices below the top priorities start in `members`.
    rest: usize,
    /// Where the top attractor lies in `Zielonka::attracted`.
    attracted: usize,
}

pub(super) struct Zielonka<'a> {
    pub arena: Arena<'a>,
    priorities: &'a [u32],
    /// All vertices by falling priority, followed by shorter copies for small subgames.
    order: Vec<u32>,
    /// The top attractors of the open levels, one after another.
    attracted: Vec<u32>,
}

impl<'a> Zielonka<'a> {
    pub fn new(arena: Arena<'a>, priorities: &'a [u32]) -> Self {
        let mut order: Vec<u32> = arena.graph.vertices().collect();
        order.sort_by_key(|&vertex| Reverse(priorities[vertex as usize]));
        Self { arena, priorities, order, attracted: Vec::new() }
    }

    /// Solves what remains in the arena and returns true, or gives up after about `patience`
    /// steps. What the outermost level has settled by then stays removed.
    pub fn attempt(&mut self, patience: u64, budget: &mut Budget) -> Result<bool, GameError> {
        let mut levels: Vec<Level> = Vec::new();
        let mut members = 0..self.priorities.len();
        let mut spent = 0;
        loop {
            while self.arena.remaining() > 0 {
                let level = self.open(members);
                members = level.rest..level.members.end;
                levels.push(level);
            }
            members = loop {
                let Some(level) = levels.pop() else { return Ok(true) };
                if !self.close(&level) {
                    break level.members;
                }
            };
            let steps = std::mem::take(&mut self.arena.steps);
            budget.spend(steps)?;
            spent += steps;
            if spent > patience {
                if let Some(outermost) = levels.first() {
                    self.arena.roll_back(outermost.before);
                }
                self.attracted.clear();
                return Ok(false);
            }
        }
    }

    /// Takes away the attractor of the highest priorities, down to the first of the other parity.
    pub fn open(&mut self, members: Range<usize>) -> Level {
        let mut members = self.compacted(members);
        let first = members.start;
        while !self.arena.contains(self.order[members.start]) {
            members.start += 1;
        }
        let player = Player::liking(self.priorities[self.order[members.start] as usize]);
        let before = self.arena.mark();
        let mut rest = members.start;
        for &vertex in &self.order[members.clone()] {
            if self.arena.contains(vertex) {
                if Player::liking(self.priorities[vertex as usize]) != player {
                    break;
                }
                self.arena.seed(vertex, player);
                self.arena.strategy[vertex as usize] = NONE;
            }
            rest += 1;
        }
        self.arena.steps += (rest - first) as u64;
        let attracted = self.attracted.len();
        // With nothing below the top priorities, there is nothing to attract.
        if self.arena.remaining() > 0 {
            self.arena.attract(player, before);
        }
        self.attracted.extend_from_slice(self.arena.removed_since(before));
        Level { player, before, members, rest, attracted }
    }

    /// Drops the removed vertices from `members` once they are most of it.
    fn compacted(&mut self, members: Range<usize>) -> Range<usize> {
        self.order.truncate(members.end);
        if self.arena.remaining() * 4 > members.len() {
            return members;
        }
        self.arena.steps += members.len() as u64;
        for index in members.clone() {
            if self.arena.contains(self.order[index]) {
                self.order.push(self.order[index]);
            }
        }
        members.end..self.order.len()
    }

    /// With the rest of the subgame solved, returns true if that solves the level. Otherwise it
    /// removes what the opponent is now known to win.
    pub fn close(&mut self, level: &Level) -> bool {
        let Self { arena, order, attracted, .. } = self;
        let (player, opponent) = (level.player, level.player.opponent());
        arena.roll_back(level.before);
        let holds = attracted.drain(level.attracted..).all(|vertex| {
            if arena.owner(vertex) == opponent {
                return arena.successor_won_by(vertex, opponent).is_none();
            }
            if arena.strategy[vertex as usize] == NONE {
                let Some(next) = arena.successor_won_by(vertex, player) else { return false };
                arena.strategy[vertex as usize] = next;
            }
            true
        });
        if !holds {
            for &vertex in &order[level.rest..level.members.end] {
                if arena.contains(vertex) && arena.winner(vertex) == opponent {
                    arena.seed(vertex, opponent);
                }
            }
            arena.steps += level.members.len() as u64;
            arena.attract(opponent, level.before);
        }
        holds
    }
}
