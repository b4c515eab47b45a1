//! First-in, first-out storage: on the heap, inline, or absent.
//!
//! Bounds are checked by `push_within` and never by the storage, so that the cargo features, which
//! choose the storage, cannot change what a machine does.

#[cfg(feature = "alloc")]
use alloc::collections::VecDeque;

/// A sequence that is cheap at its ends.
pub trait Storage<T> {
    /// An empty one.
    fn new() -> Self;
    /// How many items it holds.
    fn len(&self) -> usize;
    /// The item at `index`.
    fn get(&self, index: usize) -> Option<&T>;
    /// The item at `index`.
    fn get_mut(&mut self, index: usize) -> Option<&mut T>;
    /// Puts an item at `index`, which is at most the length, unless the storage is full.
    fn insert(&mut self, index: usize, item: T) -> Result<(), T>;
    /// Appends an item, unless the storage is full.
    fn push_back(&mut self, item: T) -> Result<(), T>;
    /// Takes out the item at `index`.
    fn remove(&mut self, index: usize) -> Option<T>;

    /// Whether it holds nothing.
    #[inline]
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items, from the front.
    #[inline]
    fn items<'a>(&'a self) -> impl Iterator<Item = &'a T>
    where
        T: 'a,
    {
        (0..).map_while(|index| self.get(index))
    }

    /// Lets `change` at each item, from the front.
    #[inline]
    fn for_each_mut(&mut self, mut change: impl FnMut(&mut T)) {
        let mut index = 0;
        while let Some(item) = self.get_mut(index) {
            change(item);
            index += 1;
        }
    }

    /// `Clone::clone`, for code that cannot name that bound on the storage.
    fn cloned(&self) -> Self
    where
        Self: Sized,
        T: Clone,
    {
        let mut copy = Self::new();
        self.items().for_each(|item| _ = copy.push_back(item.clone()));
        copy
    }

    /// Appends an item, unless there are `bound` already.
    #[inline(always)]
    fn push_within(&mut self, bound: usize, item: T) -> Result<(), T> {
        if bound != usize::MAX && self.len() >= bound {
            return Err(item);
        }
        self.push_back(item)
    }
}

/// No storage, and no bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Absent;

impl<T> Storage<T> for Absent {
    #[inline]
    fn new() -> Self {
        Self
    }

    #[inline]
    fn len(&self) -> usize {
        0
    }

    #[inline]
    fn get(&self, _: usize) -> Option<&T> {
        None
    }

    #[inline]
    fn get_mut(&mut self, _: usize) -> Option<&mut T> {
        None
    }

    #[inline]
    fn insert(&mut self, _: usize, item: T) -> Result<(), T> {
        Err(item)
    }

    #[inline]
    fn push_back(&mut self, item: T) -> Result<(), T> {
        Err(item)
    }

    #[inline]
    fn remove(&mut self, _: usize) -> Option<T> {
        None
    }
}

/// Storage that grows as needed.
#[cfg(feature = "alloc")]
pub type Growing<T> = VecDeque<T>;

/// Storage for `N` items.
#[cfg(feature = "heapless")]
pub type Bounded<T, const N: usize> = heapless::Deque<T, N>;

/// Storage for `N` items.
#[cfg(all(feature = "alloc", not(feature = "heapless")))]
pub type Bounded<T, const N: usize> = VecDeque<T>;

// Without the feature that a script needs, these keep `require_storage!`'s message the only error.
/// Stands in for storage that is not available.
#[cfg(not(feature = "alloc"))]
pub type Growing<T> = Unavailable<T>;
/// Stands in for storage that is not available.
#[cfg(not(any(feature = "alloc", feature = "heapless")))]
pub type Bounded<T, const N: usize> = Unavailable<T>;
#[cfg(not(feature = "alloc"))]
type Unavailable<T> = <T as unavailable::Ignored>::Absent;

#[cfg(not(feature = "alloc"))]
mod unavailable {
    pub trait Ignored {
        type Absent;
    }

    impl<T> Ignored for T {
        type Absent = super::Absent;
    }
}

/// The methods that both kinds of deque have under the same names.
#[cfg(any(feature = "alloc", feature = "heapless"))]
macro_rules! forward_to_deque {
    () => {
        #[inline]
        fn new() -> Self {
            Self::new()
        }

        #[inline]
        fn len(&self) -> usize {
            self.len()
        }

        #[inline]
        fn get(&self, index: usize) -> Option<&T> {
            self.get(index)
        }

        #[inline]
        fn get_mut(&mut self, index: usize) -> Option<&mut T> {
            self.get_mut(index)
        }
    };
}

#[cfg(feature = "alloc")]
impl<T> Storage<T> for VecDeque<T> {
    forward_to_deque!();

    #[inline]
    fn insert(&mut self, index: usize, item: T) -> Result<(), T> {
        self.insert(index, item);
        Ok(())
    }

    #[inline(always)]
    fn push_back(&mut self, item: T) -> Result<(), T> {
        self.push_back(item);
        Ok(())
    }

    #[inline(always)]
    fn remove(&mut self, index: usize) -> Option<T> {
        if index == 0 { self.pop_front() } else { remove_inner(self, index) }
    }
}

#[cfg(feature = "alloc")]
#[inline(never)]
fn remove_inner<T>(items: &mut VecDeque<T>, index: usize) -> Option<T> {
    items.remove(index)
}

#[cfg(feature = "heapless")]
impl<T, const N: usize> Storage<T> for heapless::Deque<T, N> {
    forward_to_deque!();

    #[inline]
    fn insert(&mut self, index: usize, item: T) -> Result<(), T> {
        self.push_front(item)?;
        (0..index).for_each(|position| self.swap(position, position + 1));
        Ok(())
    }

    #[inline]
    fn push_back(&mut self, item: T) -> Result<(), T> {
        self.push_back(item)
    }

    #[inline]
    fn remove(&mut self, index: usize) -> Option<T> {
        if index >= self.len() {
            return None;
        }
        (0..index).rev().for_each(|position| self.swap(position, position + 1));
        self.pop_front()
    }
}
