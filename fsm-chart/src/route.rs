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

    /// Whether all the children of `state` are active when it is.
    fn is_parallel(&self, _state: Self::Id) -> bool {
        false
    }
}

/// The way of a transition through a hierarchy.
///
/// It *spares* one state, its *domain*, and those around it, which stay active if they are. It
/// leaves every active state inside the domain, and then enters whatever is not active there.
pub struct Route<'a, H: Hierarchy> {
    states: &'a H,
    /// `None` for a teleport.
    source: Option<H::Id>,
    innermost_spared: Option<H::Id>,
}

impl<'a, H: Hierarchy> Route<'a, H> {
    /// As [`Route::to_all`], for one target.
    pub fn new(states: &'a H, source: Option<H::Id>, target: H::Id, reenters: bool) -> Self {
        Self::to_all(states, source, &[target], reenters)
    }

    /// Its domain is the source, if all `targets` are inside that and it does not `reenter` it. Or
    /// else it is the innermost state around the source and the targets that is not parallel. For a
    /// teleport, it is the innermost such state around the targets that is active.
    pub fn to_all(states: &'a H, source: Option<H::Id>, targets: &[H::Id], reenters: bool) -> Self {
        let first = targets.first().and_then(|&target| states.parent(target));
        let mut around = std::iter::successors(first, |&it| states.parent(it));
        let innermost_spared = around.find(|&state| {
            let is_around = |&inner: &H::Id| inner != state && states.holds(state, inner);
            let spares_source = match source {
                Some(source) if source == state => !reenters,
                _ => !states.is_parallel(state) && source.as_ref().is_none_or(is_around),
            };
            spares_source && targets.iter().all(is_around)
        });
        Self { states, source, innermost_spared }
    }

    /// Its domain, unless that is the whole machine. For a teleport, the innermost that it can have.
    pub fn domain(&self) -> Option<H::Id> {
        self.innermost_spared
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

    /// The domains that a teleport has if the machine is in them, innermost first.
    pub fn sometimes_kept(&self) -> impl Iterator<Item = H::Id> {
        let spared = std::iter::successors(self.innermost_spared, |&it| self.states.parent(it));
        spared.filter(|&it| self.source.is_none() && !self.states.is_parallel(it))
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
