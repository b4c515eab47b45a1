//! Checks every interleaving of a protocol's real machines, with no separate model.
//!
//! An [`Explorer`] is told the agents, their first input and what the environment may do. It runs
//! the machines on the coordinator's own routing, in every order of delivery and with every timer
//! firing at every moment, and gives a [`Report`]: a pass, a shortest [`Counterexample`], or the
//! [`Limit`] that stopped it.
//!
//! ```
//! use fsm_runtime::explore::{Explorer, Problem};
//! use fsm_runtime::fsm_script;
//!
//! fsm_script! {
//!     Protocol: Ping
//!     Derive: Clone, PartialEq, Eq, Hash
//!     Events:
//!         msg:ping  msg:pong
//!
//!     Script: Client
//!     Derive: Clone, PartialEq, Eq, Hash
//!     States: <asking waiting done>
//!     StartState: asking
//!     FinalStates: <done>
//!     Rules:
//!         asking  | noCondition -> Send("server", ping) | waiting
//!         waiting | MessageReceived(pong) | done
//!
//!     Script: Server
//!     Derive: Clone, PartialEq, Eq, Hash
//!     States: <answering done>
//!     StartState: answering
//!     FinalStates: <done>
//!     InitiateBy:
//!         msg:ping -> noFunction
//!     Rules:
//!         answering | noCondition -> Reply(pong) | done
//! }
//!
//! let explorer = Explorer::<Ping>::new(["client", "server"]).start("client", Client::new);
//! explorer.check().assert_passed();
//!
//! let report = explorer.losses(1).check();
//! assert_eq!(report.problem(), Some(Problem::Deadlock));
//! ```

mod counterexample;
mod explorable;
mod explorer;
mod report;
mod run;
mod scenario;
mod search;
mod services;
mod state;
mod system;
mod world;

pub use fsm_engine::__private::Member;

pub use self::counterexample::{Counterexample, ImpossibleStep, Problem, Step};
pub use self::explorable::Explorable;
pub use self::explorer::Explorer;
pub use self::report::{Limit, Report, Rule, Verdict};
pub use self::run::{Cue, Run};
pub use self::world::World;
