//! What is known of a script and of its states when compiling, by which the pulse skips work.

/// The features that a script uses. The pulse compiles to nothing for the others.
#[derive(Clone, Copy, Debug)]
pub struct Uses {
    /// A rule hands `cx` to Rust code, which may do anything with it.
    pub context: bool,
    /// `Send`, `Reply`, `Emit` or `Publish`.
    pub output: bool,
    /// `Raise`.
    pub raise: bool,
    /// `Defer` or joined inputs.
    pub parking: bool,
    /// Parking under a condition that can change within a state.
    pub reconsiders: bool,
    /// A `During` hook that may change such a condition.
    pub releasing_hooks: bool,
    /// `Event` or `Message`.
    pub looks: bool,
    /// A filter under `Events:`.
    pub filters: bool,
    /// Any timer.
    pub timers: bool,
    /// A timer that may be due as soon as a rule has fired.
    pub instant_timers: bool,
    /// A `Timeout` or `Every` in a script whose machines can be restored.
    pub restored_timers: bool,
    /// An `eager` rule.
    pub eager: bool,
    /// A rule that leaves more than its own region, leaves regions, or has sources in several.
    pub conflicts: bool,
    /// `Spawn`.
    pub children: bool,
    /// In a child, anything that shows others its address.
    pub addresses: bool,
}

impl Uses {
    /// A script that only takes input and changes state.
    pub const NOTHING: Self = Self {
        context: false,
        output: false,
        raise: false,
        parking: false,
        reconsiders: false,
        releasing_hooks: false,
        looks: false,
        filters: false,
        timers: false,
        instant_timers: false,
        restored_timers: false,
        eager: false,
        conflicts: false,
        children: false,
        addresses: false,
    };

    #[inline(always)]
    pub(crate) const fn may_raise(self) -> bool {
        self.raise || self.context || self.children
    }
}

/// What is true of the active states, whatever else the machine holds.
///
/// Generated code works out each field on its own, so a caller pays only for the one it reads, and
/// nothing for one that is the same in every state.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// The machine has finished.
    pub is_final: bool,
    /// A leaf is `blocking`.
    pub is_blocking: bool,
    /// It has a `During` hook, or a rule without input that does not wait for `Done`.
    pub polls: bool,
    /// It has an `At`, whose time is not in a clock.
    pub has_alarm: bool,
    /// One bit for each of the first 63 kinds of input that it defers without a condition.
    pub always_defers: u64,
    /// Likewise, the kinds that it parks under a condition that can change. The last bit stands for
    /// all other kinds.
    pub reconsiders: u64,
    /// Those of them for which that does not depend on what the item holds.
    pub parks_alike: u64,
}

impl Facts {
    /// A state that only waits for input.
    pub const PLAIN: Self = Self {
        is_final: false,
        is_blocking: false,
        polls: false,
        has_alarm: false,
        always_defers: 0,
        reconsiders: 0,
        parks_alike: 0,
    };
}

/// The bounds under `Capacity:`.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Delivered items; and, apart from them, raised events.
    pub queue: usize,
    /// Parked items.
    pub parked: usize,
    /// Rules fired for one item.
    pub steps: usize,
}
