//! Machines that are built or loaded while the program runs.
//!
//! A [`Behaviour`] has states, and transitions that each name an action: a function of the host
//! that says whether it succeeded. On each tick, [`Behaviour::act`] tries the transitions of the
//! current state until one does. The files are those of the Python `HybridStateMachine` of
//! `unaiverse`; a [`Definition`] reads one without any actions.
//!
//! ```
//! use fsm_runtime::Time;
//! use fsm_runtime::behaviour::{Actions, Behaviour, Transition};
//!
//! let mut actions = Actions::<u32>::new();
//! actions.add_with("pour", ["litres"], |level, (litres,): &(u32,), _| {
//!     *level += litres;
//!     true
//! });
//!
//! let mut tank = Behaviour::new(&actions);
//! tank.add_transition(Transition::new("empty", "pour", "full").arg("litres", 5))?;
//!
//! let mut level = 0;
//! tank.act(&mut level, Time::ZERO)?;
//! assert_eq!((tank.state(), level), (Some("full"), 5));
//! # Ok::<(), fsm_runtime::behaviour::Error>(())
//! ```

mod actions;
mod chart;
mod definition;
mod error;
mod file;
mod graph;
mod growth;
pub mod limits;
mod machine;
mod messages;
mod origin;
mod parts;
mod policy;
mod queues;
mod requests;
mod resolve;
mod run;
mod seconds;
mod views;
mod wildcards;

pub use actions::{Action, ActionFuture, Actions, Arguments, Call};
pub use definition::Definition;
pub use error::{Diagnostic, Error, ErrorKind};
pub use fsm_chart::Statechart;
pub use fsm_chart::diagram::Diagram;
pub use machine::Behaviour;
pub use messages::{AutoMessages, Notice};
pub use origin::Location;
pub use parts::{MessageOptions, State, Transition};
pub use policy::{Candidates, Choice, FilterError};
pub use requests::{Rejected, Rejection, Request};
pub use run::Status;
pub use seconds::Seconds;
pub use serde_json::{Value, json};
pub use views::{StateView, TransitionView};
pub use wildcards::{Args, Wildcards};
