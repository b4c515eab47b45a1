//! A plain interpreter of scripts, written from the description of the language. It shares no
//! code with the engine, keeps the active states as a set, and looks everything up afresh at each
//! step.

mod calls;
mod cases;
mod items;
mod joins;
mod listing;
mod owed;
mod rules;
mod states;
mod step;
mod timers;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use fsm_runtime::Reason;

use self::calls::{Running, Visit};
pub use self::cases::Case;
use self::items::Held;
use self::rules::{Branch, Stage};
use self::timers::Clock;
use crate::script::{QUEUE, RAISES, Script, StateId, Storage, Trigger};
use crate::world::{Call, Failure, Item, Outcome, STEPS, Step, note, sorted, take_steps};

/// Random rules can go round for ever. A call with more steps than this ends the run.
const MOST_STEPS: usize = 60;

pub struct Reference<'a> {
    script: &'a Script,
    /// All of them, in the order in which they are tried.
    branches: Vec<Branch<'a>>,
    count: u32,
    now: u64,
    alarm: Option<u64>,
    active: BTreeSet<StateId>,
    is_finished: bool,
    data: BTreeMap<StateId, u32>,
    /// For each state that has been left, the leaves that were active in it.
    history: HashMap<StateId, Vec<StateId>>,
    /// The finished states for which an internal rule without input has fired.
    used_up: BTreeSet<StateId>,
    clocks: Vec<Clock<'a>>,
    /// The clocks of the states that have been left, with the time that each had to go.
    paused: Vec<Clock<'a>>,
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
    /// The failures that this call cannot return.
    other_failures: Vec<Failure>,
    /// Whether a rule without input has failed in this pulse, since the last transition.
    idle_failed: bool,
    /// Likewise, the rank of the last timer that has failed.
    failed_timer: Option<usize>,
    /// Whether this pulse has entered a blocking state or finished, or there has been none.
    stopped: bool,
    steps: usize,
    /// How many actions the last call had run when it first dealt with something by other means
    /// than firing a rule.
    pub first_passed_over: Option<usize>,
    /// The cases that the last call met.
    pub cases: Vec<Case>,
}

impl<'a> Reference<'a> {
    /// A machine that starts with its first call.
    pub fn new(script: &'a Script) -> Self {
        Self {
            script,
            branches: rules::branches(script),
            count: 0,
            now: 0,
            alarm: None,
            active: BTreeSet::new(),
            is_finished: false,
            data: BTreeMap::new(),
            history: HashMap::new(),
            used_up: BTreeSet::new(),
            clocks: Vec::new(),
            paused: Vec::new(),
            raised: VecDeque::new(),
            parked: Vec::new(),
            delivered: VecDeque::new(),
            running: Vec::new(),
            calls_made: 0,
            visits: HashMap::new(),
            answer: None,
            own: None,
            failures: Vec::new(),
            other_failures: Vec::new(),
            idle_failed: false,
            failed_timer: None,
            stopped: true,
            steps: 0,
            first_passed_over: None,
            cases: Vec::new(),
        }
    }

    /// `None` if the machine spins, or comes near a bound on raised events, calls or output.
    pub fn call(&mut self, call: Call) -> Option<Outcome> {
        (self.own, self.first_passed_over) = (None, None);
        self.cases.clear();
        if self.active.is_empty() {
            self.start();
        }
        let listed = self.run(call).filter(|_| !self.is_near_call_bounds());
        if !self.script.passes_context {
            STEPS.with_borrow_mut(|steps| steps.sort_by_key(Step::is_output));
        }
        let steps = take_steps();
        let about_own = self.failures.iter().position(|failure| match *failure {
            Failure::Action { id, .. } => id.is_some() && id == self.own,
            _ => true,
        });
        let error =
            (!self.failures.is_empty()).then(|| self.failures.remove(about_own.unwrap_or(0)));
        self.failures.append(&mut self.other_failures);
        Some(Outcome {
            steps,
            error,
            other_errors: sorted(std::mem::take(&mut self.failures)),
            active: self.visible(),
            state: self.state(),
            leaves: self.leaves(None),
            data: self.data.values().copied().collect(),
            is_finished: self.is_finished,
            running: self.running.iter().map(|call| call.number).collect(),
            next_timer: self.next_timer(),
            is_due_at_once: self.is_due_at_once(),
            listed: listed?,
        })
    }

    /// Gives what was listed.
    fn run(&mut self, call: Call) -> Option<Vec<Vec<usize>>> {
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
            Call::Forget => self.lose_calls(),
            Call::Pulse => self.pulse()?,
            Call::Advance(millis) => self.now += millis,
            Call::FireListed(position) => {
                return (!self.is_crowded()).then(|| self.fire_listed(position));
            }
            Call::Restore => self.restore(),
            Call::FireFirst | Call::PulseWithRoom(_) => unreachable!("only for properties"),
        }
        Some(Vec::new())
    }

    fn restore(&mut self) {
        self.meets(Case::RestoredInRegions, self.leaves(None).len() > 1);
        self.meets(Case::RestoredWithData, !self.data.is_empty());
        self.meets(Case::RestoredAfterDone, !self.used_up.is_empty());
        self.lose_calls();
        self.recall();
        self.stopped = true;
    }

    fn pulse(&mut self) -> Option<()> {
        (self.stopped, self.steps) = (self.is_finished, 0);
        (self.idle_failed, self.failed_timer) = (false, None);
        if !self.stopped {
            for source in self.active.clone().into_iter().map(Some).chain([None]) {
                self.run_hooks(source, Trigger::During);
            }
        }
        // An answer cannot wait in a queue, so it has its turn even if the pulse stops before that.
        while !self.stopped || self.offer_answer() {
            if self.steps > MOST_STEPS || self.is_near_call_bounds() || self.is_crowded() {
                return None;
            }
            let did_something = self.stopped
                || self.fire_idle(Stage::Eager)
                || self.offer_raised()
                || self.fire_timer()
                || self.fire_idle(Stage::Early)
                || self.offer_waiting()
                || self.offer_answer()
                || self.fire_idle(Stage::Late);
            if !did_something {
                break;
            }
        }
        self.conclude();
        Some(())
    }

    fn conclude(&mut self) {
        if self.is_finished {
            self.hand_back_all();
        }
        self.repeat_lost_calls();
    }

    /// Whether one more step might raise more events than fit.
    fn is_crowded(&self) -> bool {
        self.script.storage != Storage::Growing && self.raised.len() + RAISES > QUEUE
    }

    fn hand_back(&mut self, Item { id, .. }: Item, reason: Reason) {
        if self.own == Some(id) {
            self.failures.push(Failure::Returned { id, reason });
        } else {
            note(Step::Returned { id, reason });
        }
    }

    fn pass_over(&mut self) {
        let actions = STEPS.with_borrow(|steps| steps.iter().filter(|it| !it.is_output()).count());
        self.first_passed_over.get_or_insert(actions);
    }

    fn meets(&mut self, case: Case, is_met: bool) {
        self.cases.extend(is_met.then_some(case));
    }
}
