//! The pulse, written once for all scripts, and what generated code supplies to it.
//!
//! Generated code reaches this module as `__private`. It is no part of the public API.

mod action;
mod active;
mod busy;
mod calls;
mod children;
mod choice;
mod clock;
mod definition;
mod deliver;
mod enabled;
mod facts;
mod firing;
mod handle;
mod join;
mod leaves;
mod order;
mod owed;
mod parking;
mod pulse;
mod queue;
mod regions;
mod storage;
mod support;

pub use core::convert::{From, Infallible, Into};
pub use core::default::Default;
pub use core::future::Future;
pub use core::iter::{IntoIterator, Iterator};
pub use core::marker::PhantomData;
pub use core::option::Option::{self, None, Some};
pub use core::result::Result::{self, Err, Ok};
pub use core::time::Duration;

pub use self::action::{acted, attempted};
pub use self::active::{Active, ActiveOf, Step, StepOf, TipOf};
pub(crate) use self::active::{Offer, choose};
pub use self::calls::step::{is_done, use_up_done};
pub use self::calls::{Argument, AtMost, Bound, Calls, Standing, Unbounded};
pub(crate) use self::calls::{Mark, repeat_calls, visit_calls};
pub use self::children::{Brood, Child, Children, Claim, ParentOf, Roomy, Running};
pub use self::choice::{Choice, Fired, JoinPart, JoinRule};
pub(crate) use self::clock::next_timer;
pub use self::clock::{Clock, Timer, TimerKind};
pub use self::definition::{Definition, Rules, State};
pub use self::deliver::{Undelivered, deliver};
pub use self::enabled::{EnabledTransitions, Transition, enabled_transitions, fire_transition};
pub use self::facts::{Facts, Limits, Uses};
pub use self::handle::handle;
pub use self::leaves::{Leaves, States};
pub use self::order::Idle;
pub(crate) use self::owed::needs_polling;
pub use self::owed::{Untried, next_deadline, note_untried};
pub use self::pulse::pulse;
pub use self::queue::*;
pub use self::regions::{Change, Domain, Node, Picks, Regions};
pub use self::storage::*;
pub use self::support::*;
pub use crate::{
    Address, Answer, Call, CallId, CallInfo, Context, Delivery, Envelope, Error, ErrorOf, Host,
    Input, InputOf, Item, LocallyServedBy, Machine, Mail, NoCall, NoMail, OutputOf, Protocol,
    Reply, Script, ServedBy, Time, UnknownState,
};

/// The outcome of a call on a machine `M` that takes items of type `I`.
type Outcome<M, I> = Result<(), Error<I, ActionError<M>>>;
type ActionError<M> = <<M as Definition>::Protocol as Protocol>::Error;
