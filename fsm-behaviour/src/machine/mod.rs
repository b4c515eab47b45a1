//! The behaviour itself. Each module here holds one group of its methods.

mod attempts;
mod control;
mod editing;
mod including;
mod listening;
mod queries;
mod queueing;
mod selection;
mod tick;
mod writing;

use fsm_engine::Time;

use crate::actions::Actions;
use crate::graph::Graph;
use crate::limits::DEFAULT_STEP_LIMIT;
use crate::messages::Output;
use crate::policy::{Policies, Slot};
use crate::requests::Request;
use crate::run::Run;
use crate::wildcards::{self, Wildcards};

/// A state machine that can be built, loaded, changed and saved while it runs.
///
/// `H` is the host, which each tick borrows and passes to the [`Actions`]. A method that returns
/// an error leaves the machine as it was, except for a tick, which stops where the error arose.
pub struct Behaviour<H> {
    graph: Graph,
    position: Position,
    actions: Actions<H>,
    has_async_action: bool,
    wildcards: Wildcards,
    /// The wildcards as they were last applied.
    applied: Wildcards,
    /// The welcome, until it has been shown.
    welcome: Option<String>,
    enabled: bool,
    step_limit: usize,
    policies: Policies<H>,
    serviceable: Option<Box<Serviceable<H>>>,
    output: Output<H>,
}

type Serviceable<H> = dyn Fn(&H, &Request) -> bool + Send;

/// Where the machine is.
#[derive(Default)]
struct Position {
    /// The current state; in limbo, the source of the run.
    state: usize,
    previous: Option<usize>,
    /// When the state's clock started.
    since: Option<Time>,
    /// Whether the state's message has been shown in this visit.
    announced: bool,
    run: Option<Run>,
    /// The candidates that are left, which a run keeps while it is in flight.
    candidates: Vec<Slot>,
    changed: bool,
    /// The index of an action.
    last_completed: Option<usize>,
}

impl Position {
    /// Goes to a state without a transition, so what is known of the last transition stays.
    fn jump(&mut self, state: usize, previous: Option<usize>) {
        let Self { changed, last_completed, .. } = *self;
        *self = Self { state, previous, changed, last_completed, ..Self::default() };
    }
}

impl<H> Behaviour<H> {
    /// A machine without states. The first state that is added is the initial one.
    pub fn new(actions: &Actions<H>) -> Self {
        Self {
            graph: Graph::default(),
            position: Position::default(),
            actions: actions.clone(),
            has_async_action: actions.0.values().any(|action| action.is_async),
            wildcards: wildcards::defaults(),
            applied: wildcards::defaults(),
            welcome: None,
            enabled: true,
            step_limit: DEFAULT_STEP_LIMIT,
            policies: Policies::default(),
            serviceable: None,
            output: Output::default(),
        }
    }

    /// Removes the edge of the last ghost transition, and its run if that is still in flight.
    fn forget_ghost(&mut self) {
        let real = self.graph.queues.each.len();
        self.graph.edges.truncate(real);
        self.position.run.take_if(|run| run.exit.transition >= real);
    }
}
