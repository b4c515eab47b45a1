//! Which states a transition leaves and enters. Charts, their analysis and the script compiler all
//! ask here.

/// States nested in one another.
pub trait Hierarchy {
    /// What tells its states apart.
    type Id: Copy + Eq;

    /// The state directly around `state`.
    fn parent(&self, state: Self::Id) -> Option<Self::Id>;

    /// How many states are around `state`.
    fn depth(&self, state: Self::Id) -> usize;

    /// Whether `inner` is `outer` or inside it.
    fn holds(&self, outer: Self::Id, inner: Self::Id) -> bool;
}

/// The way of a transition through a hierarchy.
///
/// It *spares* one state and those around it, which stay active if they are. It leaves every other
/// active state, and then enters whatever is not active, down to its new leaf.
pub struct Route<'a, H: Hierarchy> {
    states: &'a H,
    /// `None` for a teleport.
    source: Option<H::Id>,
    innermost_spared: Option<H::Id>,
}

impl<'a, H: Hierarchy> Route<'a, H> {
    /// It spares the states around `target` that hold `source`, which is itself one of those
    /// unless the transition `reenters` it. A teleport spares all around its target.
    pub fn new(states: &'a H, source: Option<H::Id>, target: H::Id, reenters: bool) -> Self {
        let mut around = std::iter::successors(states.parent(target), |&it| states.parent(it));
        let innermost_spared = around.find(|&state| {
            source
                .is_none_or(|source| states.holds(state, source) && !(reenters && state == source))
        });
        Self { states, source, innermost_spared }
    }

    /// How many of the states from the top down to the `active` one stay active.
    pub fn kept(&self, active: H::Id) -> usize {
        let states = self.states;
        let (mut active, mut spared) = (Some(active), self.innermost_spared);
        while let (Some(a), Some(b)) = (active, spared) {
            if a == b {
                return states.depth(a) + 1;
            } else if states.depth(a) > states.depth(b) {
                active = states.parent(a);
            } else {
                spared = states.parent(b);
            }
        }
        0
    }

    /// How many states stay active, whichever leaf of the source the machine is in.
    pub fn always_kept(&self) -> usize {
        self.source.map_or(0, |source| self.kept(source))
    }

    /// The states that a teleport keeps active if the machine is in them, innermost first.
    pub fn sometimes_kept(&self) -> impl Iterator<Item = H::Id> {
        let spared = std::iter::successors(self.innermost_spared, |&it| self.states.parent(it));
        spared.filter(|_| self.source.is_none())
    }

    /// Whether `state` is left, whichever leaf of the source the machine is in.
    pub fn always_leaves(&self, state: H::Id) -> bool {
        self.is_active(state) && !self.spares(state)
    }

    /// Whether `state` is entered on the way to `end`, whichever leaf the machine was in.
    pub fn always_enters(&self, state: H::Id, end: H::Id) -> bool {
        self.states.holds(state, end) && !self.spares(state)
    }

    fn spares(&self, state: H::Id) -> bool {
        self.innermost_spared.is_some_and(|spared| self.states.holds(state, spared))
    }

    fn is_active(&self, state: H::Id) -> bool {
        self.source.is_some_and(|source| self.states.holds(state, source))
    }
}
