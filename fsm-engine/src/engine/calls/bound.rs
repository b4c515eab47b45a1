//! How many calls a machine can have outstanding, as a type that chooses their storage.

use crate::engine::{Growing, Storage};

/// A limit on the length of a list.
pub trait Bound: 'static {
    /// Storage for that many items.
    type List<T>: Storage<T>;
    /// `List<&'static str>`, in a form that generic code knows to be `Send`.
    type Names: Storage<&'static str> + Send + Sync + Unpin;
}

/// Up to `N` items, inline.
pub enum AtMost<const N: usize> {}

impl<const N: usize> Bound for AtMost<N> {
    type List<T> = Packed<T, N>;
    type Names = Packed<&'static str, N>;
}

/// Any number of items, on the heap.
pub enum Unbounded {}

impl Bound for Unbounded {
    type List<T> = Growing<T>;
    type Names = Growing<&'static str>;
}

/// A short list at the front of an array. It needs no feature, and no bytes if `N` is 0.
pub struct Packed<T, const N: usize>([Option<T>; N]);

impl<T, const N: usize> Storage<T> for Packed<T, N> {
    #[inline]
    fn new() -> Self {
        Self([const { None }; N])
    }

    #[inline]
    fn len(&self) -> usize {
        self.0.partition_point(Option::is_some)
    }

    #[inline]
    fn get(&self, index: usize) -> Option<&T> {
        self.0.get(index)?.as_ref()
    }

    #[inline]
    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.0.get_mut(index)?.as_mut()
    }

    #[inline]
    fn insert(&mut self, index: usize, item: T) -> Result<(), T> {
        let len = self.len();
        let Some(vacant) = self.0.get_mut(len) else { return Err(item) };
        *vacant = Some(item);
        (index..len).rev().for_each(|position| self.0.swap(position, position + 1));
        Ok(())
    }

    #[inline]
    fn push_back(&mut self, item: T) -> Result<(), T> {
        self.insert(N, item)
    }

    #[inline]
    fn remove(&mut self, index: usize) -> Option<T> {
        let len = self.len();
        let item = self.0.get_mut(index)?.take()?;
        (index + 1..len).for_each(|position| self.0.swap(position - 1, position));
        Some(item)
    }
}
