//! What a policy makes of the events so far.

/// What the `verdict` method of a script with a `Policy:` returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// The last step proposes an action, which `proposed_action` gives.
    Act,
    /// The events so far match the whole policy, and call for nothing.
    Abstain,
}
