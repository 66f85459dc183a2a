//! Containers of a fixed capacity, which need no arena and never panic.

use super::{Context, Key, Result, faults};
use core::hash::{Hash, Hasher};
use core::ops::{Deref, DerefMut, Index, IndexMut};

/// An array for indices that are in range by construction, such as a component or a register. A stray one gets the
/// last element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixed<T, const N: usize>(pub [T; N]);

impl<T: Copy + Default, const N: usize> Default for Fixed<T, N> {
    fn default() -> Self {
        Self([T::default(); N])
    }
}

impl<T, const N: usize> Fixed<T, N> {
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    fn place_of(key: impl Key) -> usize {
        let index = key.index() as usize;
        if index >= N {
            faults::report("an index is outside its array");
        }
        index.min(N - 1)
    }
}

impl<K: Key, T, const N: usize> Index<K> for Fixed<T, N> {
    type Output = T;

    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, key: K) -> &T {
        &self.0[Self::place_of(key)]
    }
}

impl<K: Key, T, const N: usize> IndexMut<K> for Fixed<T, N> {
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, key: K) -> &mut T {
        &mut self.0[Self::place_of(key)]
    }
}

/// A table in a result: a count and an array, laid out for C.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct List<T, const N: usize> {
    count: u32,
    items: [T; N],
}

impl<T: Copy + Default, const N: usize> Default for List<T, N> {
    fn default() -> Self {
        Self { count: 0, items: [T::default(); N] }
    }
}

impl<T: Copy + Default, const N: usize> List<T, N> {
    /// Appends `item`. If the list is full, `what` is the cause of the error.
    pub fn push(&mut self, cx: &Context, what: &'static str, item: T) -> Result {
        *self.items.get_mut(self.count as usize).ok_or_else(|| cx.over_limit(what, N as u32))? = item;
        self.count += 1;
        Ok(())
    }

    /// Makes an empty list a copy of `items`, if they fit.
    pub fn assign(&mut self, items: &[T]) -> Option<()> {
        self.items.get_mut(..items.len())?.copy_from_slice(items);
        self.count = items.len() as u32;
        Some(())
    }

    pub fn clear(&mut self) {
        self.iter_mut().for_each(|item| *item = T::default());
        self.count = 0;
    }
}

impl<T, const N: usize> List<T, N> {
    /// Whether the count, which C may have written, is within the capacity. If not, the list reads as empty.
    pub fn is_sound(&self) -> bool {
        self.count as usize <= N
    }
}

impl<T: Hash, const N: usize> Hash for List<T, N> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.deref().hash(hasher);
    }
}

#[cfg(feature = "std")]
impl<T: serde::Serialize, const N: usize> serde::Serialize for List<T, N> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> core::result::Result<S::Ok, S::Error> {
        self.deref().serialize(to)
    }
}

#[cfg(feature = "std")]
impl<'de, T: serde::Deserialize<'de> + Copy + Default, const N: usize> serde::Deserialize<'de> for List<T, N> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> core::result::Result<Self, D::Error> {
        let (items, mut list) = (Vec::<T>::deserialize(from)?, Self::default());
        list.assign(&items).ok_or_else(|| serde::de::Error::custom(format!("the list has more than {N} entries")))?;
        Ok(list)
    }
}

impl<T, const N: usize> Deref for List<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.items.get(..self.count as usize).unwrap_or_default()
    }
}

impl<T, const N: usize> DerefMut for List<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.items.get_mut(..self.count as usize).unwrap_or_default()
    }
}
