//! The parity game in which regions take turns fairly, and no loop outlasts a timeout.
//!
//! A step belongs to the environment if one of its leaves takes part. Where both players have
//! steps, the environment takes one or offers the controller a turn. Some things are *owed*: such
//! a turn, a step of each of the environment's leaves, and each timeout that is sure to fire.
//!
//! A vertex points at one debt, and moves on to the next when that is paid or has lapsed. The
//! highest priority that was seen counts when the pointer has gone round. Until then a vertex has a
//! priority below all real ones, so that whoever could pay the debt and never does loses.

use std::collections::HashMap;

use super::Analysis;
use super::clocks::is_sure;
use super::deadlines::{CONTROLLER_STALLS, ENVIRONMENT_STALLS, real_priorities};
use crate::chart::configuration::Fired;
use crate::chart::{StateId, Statechart, Timer, TransitionId};
use crate::game::{Game, GameBuilder, GameError, Player};
use crate::route::Hierarchy;

/// The environment takes steps, and never offers the turn in which the controller could pay.
const ENVIRONMENT_STARVES: u32 = 0;
/// A vertex of this game costs about this many of a plain one.
const VERTEX_COST: u64 = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Debt {
    Turn,
    Step(StateId),
    Timer(TransitionId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Phase {
    Open,
    Offered,
    /// The pointer has just gone round.
    Counting,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Position {
    vertex: usize,
    phase: Phase,
    /// All debts before this one are paid.
    pointer: Debt,
    highest: u32,
    /// A bit for each of [`Turns::inner`] that has fired.
    spent: u64,
}

/// The game, whose first vertices are those of the plain one, and the plain edge of each edge.
pub(super) fn game(analysis: &Analysis<'_>) -> Result<(Game, Vec<Option<usize>>), GameError> {
    let (chart, plain) = (analysis.chart, &analysis.game);
    let is_inner = |&id: &TransitionId| {
        let stays = |source| chart.route(id).is_some_and(|route| !route.always_leaves(source));
        chart[id].timer == Some(Timer::Timeout) && chart.links[id.0].source.is_some_and(stays)
    };
    let inner = (0..chart.transitions.len()).map(TransitionId).filter(is_inner).take(64).collect();
    let turns = Turns { analysis, chart, inner };
    let choices: Vec<_> = (0..plain.vertex_count()).map(|vertex| turns.choices(vertex)).collect();

    let mut positions: Vec<_> = (0..plain.vertex_count()).map(|it| turns.fresh(it, 0)).collect();
    let mut numbers: HashMap<_, _> = positions.iter().copied().zip(0..).collect();
    let (real, mut game, mut origins) =
        (real_priorities(plain), GameBuilder::default(), Vec::new());
    let mut next = 0;
    while let Some(&position) = positions.get(next) {
        next += 1;
        let (owner, priority, edges) = match position.phase {
            Phase::Counting => {
                let fresh = turns.fresh(position.vertex, position.spent);
                (Player::Controller, real(position.highest), vec![(fresh, None)])
            }
            _ => turns.expand(position, &choices[position.vertex]),
        };
        let edges = edges.into_iter().map(|(target, origin)| {
            origins.push(origin);
            let number = numbers.entry(target).or_insert_with(|| {
                positions.push(target);
                positions.len() - 1
            });
            (*number, 0)
        });
        game.add_vertex(owner, priority, edges);
        analysis.limits.admit((positions.len() + origins.len()) as u64 * VERTEX_COST)?;
    }
    Ok((game.build(plain.start())?, origins))
}

struct Turns<'a> {
    analysis: &'a Analysis<'a>,
    chart: &'a Statechart,
    /// Timeouts that lead to a state inside their own, and so fire once for each entry.
    inner: Vec<TransitionId>,
}

/// An edge of the plain game.
struct Choice {
    edge: usize,
    owner: Player,
    /// Its bit, if it is an inner timeout.
    bit: u64,
    /// The bits of those whose clocks it restarts.
    restarts: u64,
    /// What is owed because it can be taken.
    causes: Vec<Debt>,
}

type Edge = (Position, Option<usize>);

impl Turns<'_> {
    fn fresh(&self, vertex: usize, spent: u64) -> Position {
        let highest = self.analysis.game.priority(vertex);
        Position { vertex, phase: Phase::Open, pointer: Debt::Turn, highest, spent }
    }

    fn choices(&self, vertex: usize) -> Vec<Choice> {
        let (chart, space) = (self.chart, &self.analysis.space);
        let mut theirs = space.configurations[vertex].clone();
        theirs.retain(|&leaf| chart.is_environment(leaf));
        let choice = |edge: usize| {
            let (step, first) = (&space.steps[edge], space.moves[edge].transition?);
            let movers = || theirs.iter().filter(|&&leaf| self.involves(step, leaf));
            let owner = movers().next().map_or(Player::Controller, |_| Player::Environment);
            // A final leaf waits for nothing.
            let waiting = movers().filter(|&&leaf| !chart.is_final(leaf)).map(|&it| Debt::Step(it));
            let causes = waiting
                .chain((owner == Player::Controller).then_some(Debt::Turn))
                .chain(is_sure(chart, first).then_some(Debt::Timer(first)));
            let bits = |has: &dyn Fn(TransitionId) -> bool| {
                (0..self.inner.len()).filter(|&bit| has(self.inner[bit])).map(|bit| 1 << bit).sum()
            };
            let (bit, restarts) = (bits(&|id| id == first), bits(&|id| self.restarts(step, id)));
            Some(Choice { edge, owner, bit, restarts, causes: causes.collect() })
        };
        self.analysis.game.edges(vertex).filter_map(choice).collect()
    }

    fn involves(&self, step: &[Fired], leaf: StateId) -> bool {
        let mut sources = step.iter().map(|fired| self.chart.links[fired.transition.0].source);
        sources.any(|source| source.is_none_or(|source| self.chart.holds(source, leaf)))
    }

    fn restarts(&self, step: &[Fired], timer: TransitionId) -> bool {
        step.iter().any(|fired| match self.chart.links[timer.0].source {
            Some(source) => fired.replaces(self.chart, source),
            None => fired.moves && self.chart[timer].timer == Some(Timer::Timeout),
        })
    }

    fn pays(&self, choice: &Choice, debt: Debt) -> bool {
        let step = &self.analysis.space.steps[choice.edge];
        choice.causes.contains(&debt)
            || match debt {
                Debt::Turn => false,
                Debt::Step(leaf) => step.iter().any(|fired| fired.replaces(self.chart, leaf)),
                Debt::Timer(timer) => self.restarts(step, timer),
            }
    }

    fn expand(&self, at: Position, choices: &[Choice]) -> (Player, u32, Vec<Edge>) {
        let open = || choices.iter().filter(|choice| choice.bit & at.spent == 0);
        let (theirs, ours): (Vec<_>, Vec<_>) =
            open().partition(|it| it.owner == Player::Environment);
        let mut debts: Vec<_> = open().flat_map(|choice| &choice.causes).copied().collect();
        // The controller may wait only for what is sure to come.
        let may_wait = theirs.iter().any(|choice| !choice.causes.is_empty());
        debts.retain(|&debt| debt >= at.pointer);
        debts.sort_unstable();
        let after = |vertex: usize, spent, is_paid: &dyn Fn(Debt) -> bool| {
            let (highest, pointer) = (at.highest, Debt::Turn);
            match debts.iter().find(|&&debt| !is_paid(debt)) {
                Some(&pointer) => {
                    let highest = highest.max(self.analysis.game.priority(vertex));
                    Position { vertex, phase: Phase::Open, pointer, highest, spent }
                }
                None => Position { vertex, phase: Phase::Counting, pointer, highest, spent },
            }
        };
        let take = |choice: &&Choice| {
            let spent = (at.spent | choice.bit) & !choice.restarts;
            let target = self.analysis.game.target(choice.edge);
            (after(target, spent, &|debt| self.pays(choice, debt)), Some(choice.edge))
        };
        if at.phase == Phase::Open && !theirs.is_empty() {
            let could_pay =
                |debt| debt == Debt::Turn || theirs.iter().any(|it| it.causes.contains(&debt));
            let stalls = debts.first().is_some_and(|&debt| could_pay(debt));
            let offer =
                (!ours.is_empty()).then_some((Position { phase: Phase::Offered, ..at }, None));
            let priority = if stalls { ENVIRONMENT_STALLS } else { ENVIRONMENT_STARVES };
            return (Player::Environment, priority, theirs.iter().map(take).chain(offer).collect());
        }
        let wait = (may_wait || ours.is_empty())
            .then(|| (after(at.vertex, at.spent, &|debt| debt == Debt::Turn), None));
        (Player::Controller, CONTROLLER_STALLS, ours.iter().map(take).chain(wait).collect())
    }
}
