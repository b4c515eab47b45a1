//! A plain interpreter of scripts, written from the description of the language. It shares no
//! code with the engine, and looks everything up afresh at each step.

mod calls;
mod items;
mod owed;
mod states;
mod timers;

use std::collections::{HashMap, VecDeque};

use fsm_runtime::Reason;

use self::calls::{Running, Visit};
use self::items::Held;
use self::timers::Clock;
use crate::script::{Effect, Guard, QUEUE, RAISES, Rule, Script, StateId, Storage, Trigger};
use crate::world::{Call, Failure, Item, Outcome, Step, World, sorted};

/// Random rules can go round for ever. A call with more firings than this ends the run.
const MOST_FIRINGS: usize = 60;

/// A rule as it applies in the current leaf.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    number: usize,
    rule: &'a Rule,
    /// The active state that it belongs to: for a teleport, the leaf.
    owner: StateId,
}

pub struct Reference<'a> {
    script: &'a Script,
    world: World,
    now: u64,
    alarm: Option<u64>,
    leaf: StateId,
    last_leaf_in: HashMap<StateId, StateId>,
    entered_at: HashMap<StateId, u64>,
    clocks: Vec<Clock>,
    /// The owner and deadline of each `Timeout` in a guard, until a pulse has seen it pass.
    qualifiers: Vec<(StateId, u64)>,
    raised: VecDeque<Held>,
    parked: Vec<Held>,
    delivered: VecDeque<Held>,
    running: Vec<Running>,
    calls_made: u64,
    visits: HashMap<StateId, Visit>,
    /// The answer that the host has brought, with the number of its call, until its turn.
    answer: Option<(u64, Item)>,
    /// The id of the item that this call was given.
    own: Option<u32>,
    failures: Vec<Failure>,
    /// Whether a rule without input has failed in this pulse, since the last transition.
    idle_failed: bool,
    /// Likewise, the timers that have failed, by rule.
    failed_timers: Vec<usize>,
    /// Whether this pulse has entered a final or blocking state, or there has been none.
    stopped: bool,
    firings: usize,
    /// How many actions the last call had run when it first dealt with something by other means
    /// than firing a rule.
    pub first_passed_over: Option<usize>,
}

impl<'a> Reference<'a> {
    pub fn new(script: &'a Script) -> Self {
        let mut machine = Self {
            script,
            world: World::default(),
            now: 0,
            alarm: None,
            leaf: script.initial_leaf(script.start),
            last_leaf_in: HashMap::new(),
            entered_at: HashMap::new(),
            clocks: Vec::new(),
            qualifiers: Vec::new(),
            raised: VecDeque::new(),
            parked: Vec::new(),
            delivered: VecDeque::new(),
            running: Vec::new(),
            calls_made: 0,
            visits: HashMap::new(),
            answer: None,
            own: None,
            failures: Vec::new(),
            idle_failed: false,
            failed_timers: Vec::new(),
            stopped: true,
            firings: 0,
            first_passed_over: None,
        };
        machine.enter(&[]);
        machine
    }

    /// `None` if the machine spins, or comes near a bound on raised events, calls or output.
    pub fn call(&mut self, call: Call) -> Option<Outcome> {
        (self.own, self.first_passed_over) = (None, None);
        match call {
            Call::Handle(item) => {
                self.own = Some(item.id);
                self.deliver(item);
                self.pulse()?;
            }
            Call::Deliver(item) => self.deliver(item),
            Call::Answer(number, item) => {
                (self.own, self.answer) = (Some(item.id), Some((number, item)));
                self.pulse()?;
            }
            Call::Forget => self.running.iter_mut().for_each(|call| call.is_lost = true),
            Call::Pulse => self.pulse()?,
            Call::Advance(millis) => self.now += millis,
            Call::FireFirst => unreachable!("only compiled machines are stepped"),
        }

        let mut outcome = std::mem::take(&mut self.world.outcome);
        if !self.script.passes_context {
            outcome.steps.sort_by_key(Step::is_output);
        }
        let about_own = self.failures.iter().position(|failure| match *failure {
            Failure::Returned { .. } => true,
            Failure::Action { id, .. } => id.is_some() && id == self.own,
        });
        let error =
            (!self.failures.is_empty()).then(|| self.failures.remove(about_own.unwrap_or(0)));
        self.failures.append(&mut outcome.other_errors);
        let other_errors = sorted(std::mem::take(&mut self.failures));
        let (state, next_timer) = (self.leaf, self.next_timer());
        let is_due_at_once = self.is_due_at_once();
        let running = self.running.iter().map(|call| call.number).collect();
        Some(Outcome { error, other_errors, state, running, next_timer, is_due_at_once, ..outcome })
    }

    fn pulse(&mut self) -> Option<()> {
        (self.stopped, self.idle_failed, self.firings) = (self.is_finished(), false, 0);
        self.failed_timers.clear();
        if !self.stopped {
            for state in self.script.path(self.leaf).into_iter().rev() {
                self.run_hooks(&self.layers(state).concat(), Trigger::During);
            }
        }
        // An answer cannot wait in a queue, so it has its turn even if the pulse stops before that.
        while !self.stopped || self.offer_answer() {
            let is_crowded = self.raised.len() + RAISES > QUEUE;
            if self.firings > MOST_FIRINGS
                || self.is_near_call_bounds()
                || (is_crowded && self.script.storage != Storage::Growing)
            {
                return None;
            }
            let did_something = self.stopped
                || self.offer_raised()
                || self.fire_timer()
                || self.fire_idle(false)
                || self.offer_waiting()
                || self.offer_answer()
                || self.fire_idle(true);
            if !did_something {
                break;
            }
        }
        if self.is_finished() {
            self.hand_back_all();
        }
        self.repeat_lost_calls();
        (!self.is_near_call_bounds()).then_some(())
    }

    fn is_finished(&self) -> bool {
        self.script.states[self.leaf].is_final
    }

    /// The rules of the current leaf, in the order in which they are tried for one trigger.
    fn candidates(&self) -> Vec<Candidate<'a>> {
        let path = self.script.path(self.leaf);
        let own = path.into_iter().flat_map(|state| self.rules_of(state));
        let mut candidates: Vec<_> = own.chain(self.teleports(self.leaf)).collect();
        candidates.sort_by_key(|it| !it.rule.urgent);
        candidates
    }

    fn all_rules(&self, owner: StateId) -> impl Iterator<Item = Candidate<'a>> + use<'a> {
        let rules = self.script.rules.iter().enumerate();
        rules.map(move |(number, rule)| Candidate { number, rule, owner })
    }

    fn rules_of(&self, state: StateId) -> Vec<Candidate<'a>> {
        self.all_rules(state).filter(|it| it.rule.sources.contains(&state)).collect()
    }

    /// A teleport belongs to each unfinished leaf outside its target.
    fn teleports(&self, state: StateId) -> Vec<Candidate<'a>> {
        let script = self.script;
        if !script.is_leaf(state) || script.states[state].is_final {
            return Vec::new();
        }
        let is_outside =
            |rule: &Rule| rule.target.is_none_or(|it| !script.contains(it.state, state));
        self.all_rules(state)
            .filter(|it| it.rule.sources.is_empty() && is_outside(it.rule))
            .collect()
    }

    /// The rules of `state`, and then its teleports, which enter and exit as if nested in it.
    fn layers(&self, state: StateId) -> [Vec<Candidate<'a>>; 2] {
        [self.rules_of(state), self.teleports(state)]
    }

    fn holds(&self, candidate: Candidate<'_>, id: u32) -> bool {
        let elapsed = |delay| self.now >= self.entered_at[&candidate.owner] + delay;
        candidate.rule.guards.iter().all(|guard| match *guard {
            Guard::Chance(percent) => self.world.holds(candidate.number, id, percent),
            Guard::Matched(..) => true, // Tested with the items of the join.
            Guard::Elapsed(delay) => elapsed(delay),
            Guard::NotElapsed(delay) => !elapsed(delay),
            Guard::Done(outer) => self.is_done(outer.unwrap_or(candidate.owner)),
            Guard::NotDone(outer) => !self.is_done(outer.unwrap_or(candidate.owner)),
        })
    }

    /// Tries the rules without input that go before waiting items, or those that go `last`.
    fn fire_idle(&mut self, last: bool) -> bool {
        let is_blocking = self.script.states[self.leaf].blocking;
        let enabled = self.candidates().into_iter().find(|&it| {
            it.rule.triggers == [Trigger::Nothing]
                && (is_blocking || self.script.loops(it.rule, it.owner)) == last
                && self.holds(it, 0)
        });
        let Some(candidate) = enabled.filter(|_| !self.idle_failed) else { return false };
        self.idle_failed = !self.fire(candidate, 0, None);
        true
    }

    /// Fires a rule, whose actions see `id`. If its `?` action fails, `item` goes with the error.
    fn fire(&mut self, candidate: Candidate<'_>, id: u32, item: Option<Item>) -> bool {
        let Candidate { number, rule, .. } = candidate;
        self.firings += 1;
        if rule.fallible && self.world.attempt(number, id).is_err() {
            self.failures.push(Failure::Action { rule: number, id: item.map(|it| it.id) });
            self.pass_over();
            return false;
        }
        match rule.target {
            Some(target) => {
                self.transition(candidate, target, |machine| machine.act(candidate, id))
            }
            None => {
                self.use_up_done(candidate);
                self.act(candidate, id);
            }
        }
        true
    }

    fn act(&mut self, candidate: Candidate<'_>, id: u32) {
        self.world.act(candidate.number, id);
        self.recall();
        match candidate.rule.effect {
            Some(Effect::Raise(kind)) => {
                self.raised.push_back(Held::new(Item { kind, id: self.world.fresh_id() }));
            }
            Some(Effect::Alarm(delay)) => self.alarm = delay.map(|delay| self.now + delay),
            None => {}
        }
        let owner = candidate.rule.target.map_or(candidate.owner, |target| target.state);
        candidate.rule.calls.iter().for_each(|&kind| self.make_call(owner, kind));
    }

    fn hand_back(&mut self, Item { id, .. }: Item, reason: Reason) {
        if self.own == Some(id) {
            self.failures.push(Failure::Returned { id, reason });
        } else {
            self.world.outcome.steps.push(Step::Returned { id, reason });
        }
    }

    fn pass_over(&mut self) {
        let actions = self.world.outcome.steps.iter().filter(|step| !step.is_output());
        self.first_passed_over.get_or_insert(actions.count());
    }
}
