//! The script that a seed stands for.

mod calls;
mod rules;
mod states;
mod targets;

use std::collections::BTreeMap;

use fastrand::Rng;

use super::{Effect, Guard, MESSAGE, Rule, Script, StateId, Storage, Trigger};

/// The compiler's limit on the inputs that the rules of several regions join.
const MOST_JOINED_IN_A_STEP: usize = 16;

/// What a script may use. Each leaves some out, as the engine switches off what is not used.
#[derive(Clone, Copy, PartialEq)]
enum Feature {
    Nesting,
    Data,
    Inheritance,
    Hooks,
    During,
    Teleports,
    Idle,
    Eager,
    /// Rules without input that loop or can fail, and timers that can fail.
    Retries,
    Raise,
    Emit,
    Defer,
    Joins,
    /// Only joins of four inputs or more, as shorter ones would take their items.
    LongJoins,
    Looks,
    Fetch,
    Blocking,
    Final,
    /// Final states that finish only a part of the machine.
    Completion,
    Initial,
    /// The kinds of history other than a bare `History`.
    Histories,
    Fallible,
    Timeout,
    Every,
    At,
    Patterns,
    Wildcards,
    /// Internal rules that make calls, which the compiler then cannot count.
    RepeatedCalls,
    Settling,
    Done,
}

struct Generator {
    rng: Rng,
    features: Vec<Feature>,
    script: Script,
}

impl Script {
    /// A script that compiles. Half have regions, and one in sixteen has more rules than the
    /// compiler inlines.
    pub fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let storage = match (seed + seed / 16) % 8 {
            1 | 5 => Storage::Bounded,
            3 => Storage::Nothing,
            7 => Storage::NoQueue,
            _ => Storage::Growing,
        };
        let (is_large, has_regions) = (seed.is_multiple_of(16), (seed / 8 + seed / 16) % 2 == 1);
        let is_calm = !is_large && seed.is_multiple_of(3);
        let richness = if is_large { 95 } else { rng.u32(if has_regions { 65 } else { 45 }..100) };
        let mut features = features(&mut rng, storage, is_calm);
        features.retain(|_| rng.u32(..100) < richness);

        let has_outbox = storage != Storage::Nothing;
        let has_calls = has_outbox && rng.bool();
        let has_settling = has_calls && features.contains(&Feature::Settling);
        // The compiler refuses a call that must settle and might reach a final state.
        features.retain(|it| !has_settling || ![Feature::Final, Feature::Completion].contains(it));
        let script = Self {
            storage,
            has_filter: rng.u32(..4) == 0,
            has_calls,
            has_settling,
            fetched: features.contains(&Feature::Fetch).then(|| rng.usize(..=MESSAGE)),
            passes_context: has_outbox && !is_calm && rng.bool(),
            is_observed: rng.bool(),
            is_saved: rng.u32(..3) == 0,
            ..Self::default()
        };
        Generator { rng, features, script }.generate(is_large, has_regions)
    }
}

/// A calm script does not notice where a pulse ends, so more properties hold for it.
fn features(rng: &mut Rng, storage: Storage, is_calm: bool) -> Vec<Feature> {
    use Feature::*;
    let mut features = vec![Nesting, Hooks, Teleports, Idle, Looks, Final, Fallible, Emit, Raise];
    features.extend([Timeout, Every, At, Patterns, Wildcards, Done, Completion, Histories]);
    features.push(RepeatedCalls);
    let mut rarer = vec![Data, Inheritance, Eager, Initial, Settling];
    if rng.u32(..3) > 0 {
        features.extend([Defer, Joins]);
        features.extend((storage == Storage::Growing && rng.u32(..3) == 0).then_some(LongJoins));
    }
    if !is_calm {
        features.push(Retries);
        rarer.extend([During, Blocking, Fetch]);
    }
    features.extend(rarer.into_iter().filter(|_| rng.u32(..5) < 3));
    features
        .retain(|it| storage.has_queue() || ![Raise, Defer, Joins, Blocking, Fetch].contains(it));
    features.retain(|it| storage != Storage::Nothing || ![Fallible, Emit].contains(it));
    features
}

impl Generator {
    fn generate(mut self, is_large: bool, has_regions: bool) -> Script {
        self.add_states(is_large, has_regions);
        self.add_completion_rules();
        self.script.start = self.start();
        let states = self.script.states.len();
        let rules = if is_large { 120 } else { self.rng.usize(8..16) + states };
        for _ in 0..rules {
            let rule = self.rule();
            self.script.rules.push(rule);
        }
        for _ in 0..(2 * states).min(rules / 3) {
            let hook = self.hook();
            self.script.rules.extend(hook);
        }
        self.thin_joins();
        if self.script.has_calls {
            self.add_calls();
        }
        let mut rules = std::mem::take(&mut self.script.rules);
        rules.iter_mut().for_each(|rule| self.complete(rule));
        self.rng.shuffle(&mut rules);
        rules.sort_by_key(|rule| rule.generation);
        let fetches = rules.iter().any(|rule| matches!(rule.effect, Some(Effect::Fetch)));
        Script { rules, fetched: self.script.fetched.filter(|_| fetches), ..self.script }
    }

    /// Drops the longest joins, until one from each region fit in a step together.
    fn thin_joins(&mut self) {
        let script = &mut self.script;
        let partners =
            |rule: &Rule| if rule.triggers == [Trigger::Join] { rule.joined.len() - 1 } else { 0 };
        loop {
            let is_region = |&it: &StateId| script.is_parallel(script.states[it].parent);
            let mut most = BTreeMap::new();
            for rule in &script.rules {
                let regions =
                    rule.sources.iter().map(|&source| script.path(source).find(is_region));
                for region in regions.chain(rule.sources.is_empty().then_some(None)) {
                    let most = most.entry(region).or_insert(0);
                    *most = partners(rule).max(*most);
                }
            }
            if most.values().sum::<usize>() < MOST_JOINED_IN_A_STEP {
                return;
            }
            let longest = (0..script.rules.len()).max_by_key(|&it| partners(&script.rules[it]));
            script.rules.remove(longest.unwrap());
        }
    }

    /// Decides what is alike for all kinds of rule.
    fn complete(&mut self, rule: &mut Rule) {
        let script = &self.script;
        let has_data = matches!(rule.sources[..], [source] if script.states[source].has_data);
        let named = rule.sources.iter().copied().chain(rule.target.iter().map(|goal| goal.state));
        let may_be_inherited = named.max().unwrap_or(0) < script.inherited_states;
        if script.is_cramped() && rule.is_hook() {
            // A hook that may not run is promised no room.
            rule.effect.take_if(|effect| matches!(effect, Effect::Emit));
            rule.calls.clear();
        }
        let has_chance = rule.guards.iter().any(|guard| matches!(guard, Guard::Chance(_)));
        rule.binds_data = has_data && (has_chance || !rule.defers) && self.chance(80);
        rule.generation = if may_be_inherited { self.rng.usize(..3) } else { 0 };
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn uses(&mut self, feature: Feature, percent: u32) -> bool {
        self.features.contains(&feature) && self.chance(percent)
    }
}
