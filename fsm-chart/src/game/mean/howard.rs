//! Howard's policy iteration: choose an edge at each vertex, and improve the choices.

use super::{Mean, Part};
use crate::game::GameError;
use crate::game::limits::Budget;
use crate::graph::NONE;

/// The edges of a cycle of least mean cost. `part` is strongly connected.
pub(super) fn cheapest_cycle(part: &Part, budget: &mut Budget) -> Result<Vec<usize>, GameError> {
    let Part { graph, costs, .. } = part;
    let cheapest_edge = |vertex| graph.edges(vertex).min_by_key(|&edge| costs[edge]);
    let chosen = graph.vertices().filter_map(cheapest_edge).map(|edge| edge as u32).collect();
    let mut policy = Policy { part, chosen, excess: vec![0; graph.len()], order: Vec::new() };
    let mut best = None;
    loop {
        budget.spend(graph.size())?;
        let (root, mean) = policy.best_cycle(best);
        best = Some((root, mean));
        policy.lead_to(root, mean);
        if !policy.improve(mean) {
            return Ok(part.cycle_through(root, |vertex| policy.chosen[vertex as usize]));
        }
    }
}

struct Policy<'a> {
    part: &'a Part,
    chosen: Vec<u32>,
    /// What the chosen path to the root costs above the mean, times the mean's length.
    excess: Vec<i128>,
    /// The vertices, each after the one that its chosen edge leads to.
    order: Vec<u32>,
}

impl Policy<'_> {
    /// A vertex on the cheapest cycle of chosen edges, and the mean. A tie keeps `best`, so that
    /// the iteration ends.
    fn best_cycle(&self, mut best: Option<(u32, Mean)>) -> (u32, Mean) {
        let Part { graph, costs, .. } = self.part;
        let chosen = |vertex: u32| self.chosen[vertex as usize];
        let mut walks = vec![NONE; graph.len()];
        for start in graph.vertices() {
            let mut at = start;
            while walks[at as usize] == NONE {
                walks[at as usize] = start;
                at = graph.targets[chosen(at) as usize];
            }
            if walks[at as usize] == start {
                let mean = Mean::of(&self.part.cycle_through(at, chosen), costs);
                if best.is_none_or(|(_, best)| mean.is_below(best)) {
                    best = Some((at, mean));
                }
            }
        }
        best.expect("the chosen edges form a cycle")
    }

    /// Makes every vertex lead to `root`, keeping the chosen paths that already do.
    fn lead_to(&mut self, root: u32, mean: Mean) {
        let mut is_led = vec![false; self.chosen.len()];
        is_led[root as usize] = true;
        self.excess[root as usize] = 0;
        self.order.clear();
        self.order.push(root);
        // One cursor follows chosen edges only. The other takes any edge when the first runs out.
        let (mut by_choice, mut by_force) = (0, 0);
        while self.order.len() < is_led.len() {
            let is_forced = by_choice == self.order.len();
            let cursor = if is_forced { &mut by_force } else { &mut by_choice };
            let vertex = self.order[*cursor];
            *cursor += 1;
            for (source, edge) in self.part.incoming(vertex) {
                let index = source as usize;
                if !is_led[index] && (is_forced || self.chosen[index] == edge) {
                    is_led[index] = true;
                    self.chosen[index] = edge;
                    self.excess[index] = self.excess_by(edge as usize, mean);
                    self.order.push(source);
                }
            }
        }
    }

    fn excess_by(&self, edge: usize, mean: Mean) -> i128 {
        let target = self.part.graph.targets[edge] as usize;
        i128::from(self.part.costs[edge]) * mean.length - mean.total + self.excess[target]
    }

    /// Switches to cheaper edges, and says whether there was one. A sweep in each direction carries
    /// an improvement along a whole chain.
    fn improve(&mut self, mean: Mean) -> bool {
        let mut improved = false;
        for &vertex in self.order.iter().chain(self.order.iter().rev()) {
            for edge in self.part.graph.edges(vertex) {
                let excess = self.excess_by(edge, mean);
                if excess < self.excess[vertex as usize] {
                    self.excess[vertex as usize] = excess;
                    self.chosen[vertex as usize] = edge as u32;
                    improved = true;
                }
            }
        }
        improved
    }
}
