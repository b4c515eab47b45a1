//! What the explorer needs of a protocol.

use std::fmt::Debug;
use std::hash::Hash;

use fsm_engine::__private::Inspected;
use fsm_engine::{Coordinated, Protocol};

use crate::alias::trait_alias;

trait_alias! {
    /// A protocol whose machines, items and shared variables can be copied, compared and hashed.
    ///
    /// Write `Derive: Clone, PartialEq, Eq, Hash` on the protocol. With `Debug` there too,
    /// counterexamples show the fields of items.
    #[diagnostic::on_unimplemented(
        message = "the machines of `{Self}` cannot be explored",
        note = "write `Derive: Clone, PartialEq, Eq, Hash` on the protocol, and none of them on a script"
    )]
    pub trait Explorable = Protocol<
        Event: Clone + Eq + Hash + Debug,
        Message: Debug,
        Mail: Clone + Eq + Hash,
        Output: Clone + Eq + Hash + Debug,
        Call: Eq + Hash + Debug,
        Reply: Clone + Eq + Hash + Debug,
        Shared: Clone + Eq + Hash,
        Error: Debug,
    > + Coordinated + Inspected + Clone + Eq + Hash
}
