//! Growable tables and boxes in the arena. They give their memory back when dropped, and never panic: a failed push
//! or a stray index records an error in the context and uses a spare element.

use super::memory::{BYTES_BETWEEN_PAUSES, GRAIN};
use super::{Context, ErrorCode, Result, STRAY_INDEX, faults};
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::num::NonZero;
use core::ops::{Deref, DerefMut, Index, IndexMut, Range};
use core::ptr::NonNull;

/// A dense index with a type of its own, so that it fits only its own tables.
pub trait Key: Copy {
    fn from_index(index: u32) -> Self;
    fn index(self) -> u32;
}

impl Key for u32 {
    fn from_index(index: u32) -> Self {
        index
    }
    fn index(self) -> u32 {
        self
    }
}

/// Declares a [`Key`] with a `NONE` value, which is also its default.
macro_rules! key {
    ($(#[$doc:meta])* $name:ident($int:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $int);

        #[allow(dead_code, reason = "not every key needs every test")]
        impl $name {
            pub const NONE: Self = Self(<$int>::MAX);

            pub fn is_none(self) -> bool {
                self == Self::NONE
            }

            pub fn is_some(self) -> bool {
                self != Self::NONE
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::NONE
            }
        }

        impl $crate::arena::Key for $name {
            fn from_index(index: u32) -> Self {
                Self(index as $int)
            }
            fn index(self) -> u32 {
                self.0.into()
            }
        }
    };
}
pub(crate) use key;

/// The untyped part of a table, so that its slow paths exist once in the object.
struct Block<'a> {
    cx: &'a Context<'a>,
    start: NonNull<u8>,
    bytes: u32,
    /// In a table: no more than the elements that fit in `bytes`.
    capacity: u32,
}

impl<'a> Block<'a> {
    fn empty<T>(cx: &'a Context<'a>) -> Self {
        const { assert!(align_of::<T>() <= GRAIN && size_of::<T>() != 0) };
        Self { cx, start: NonNull::without_provenance(const { NonZero::new(GRAIN).unwrap() }), bytes: 0, capacity: 0 }
    }

    /// The fields of a new block. They come back in registers, so a struct of many tables is built without a copy of
    /// each on the stack. A failure is recorded, and leaves the block empty.
    #[inline(never)]
    fn allocate(cx: &'a Context<'a>, bytes: u64) -> (NonNull<u8>, u32) {
        let mut block = ManuallyDrop::new(Self::empty::<u8>(cx));
        if bytes != 0 {
            let _ = block.grow(bytes);
        }
        (block.start, block.bytes)
    }

    #[inline(never)]
    fn grow(&mut self, bytes: u64) -> Result {
        let grown = u32::try_from(bytes).ok().and_then(|bytes| {
            // SAFETY: `start` and `bytes` always describe this block.
            Some((
                unsafe { self.cx.memory.grow(self.start, self.bytes as usize, bytes as usize, || self.cx.pause()) }?,
                bytes,
            ))
        });
        (self.start, self.bytes) =
            grown.ok_or_else(|| self.cx.fail(ErrorCode::ArenaTooSmall, "the arena is too small"))?;
        Ok(())
    }

    /// Grows by half at least, so that pushing takes constant time on average.
    #[cold]
    #[inline(never)]
    fn grow_ahead(&mut self, needed: u64, element_bytes: u32) -> Result {
        let held = u64::from(self.capacity);
        let capacity = needed.max(held + held / 2 + 8);
        self.grow(capacity.saturating_mul(element_bytes.into()))?;
        self.capacity = capacity as u32;
        Ok(())
    }

    fn shrink(&mut self, bytes: u32) {
        // SAFETY: `start` and `bytes` always describe this block.
        unsafe { self.cx.memory.release(self.start, self.bytes as usize, bytes as usize) };
        self.bytes = bytes;
    }

    /// Only a flag is set. A call here, however cold, would make every function that indexes save its registers.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn stray_index(&self) {
        faults::report(STRAY_INDEX.cause);
        core::hint::cold_path();
        self.cx.index_strayed.set(true);
    }
}

impl Drop for Block<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        if self.bytes != 0 {
            self.shrink(0);
        }
    }
}

/// A vector of `V` indexed by `K`. It also reads as a slice.
pub struct Table<'a, K, V> {
    block: Block<'a>,
    len: u32,
    spare: V,
    key: PhantomData<K>,
}

pub type Vec<'a, V> = Table<'a, u32, V>;

impl<'a, K: Key, V: Copy + Default> Table<'a, K, V> {
    const ELEMENT_BYTES: u64 = size_of::<V>() as u64;

    #[inline(always)]
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { block: Block::empty::<V>(cx), len: 0, spare: V::default(), key: PhantomData }
    }

    #[inline(always)]
    pub fn with_capacity(cx: &'a Context<'a>, capacity: u32) -> Self {
        let (start, bytes) = Block::allocate(cx, u64::from(capacity) * Self::ELEMENT_BYTES);
        let mut table = Self::new(cx);
        (table.block.start, table.block.bytes) = (start, bytes);
        table.block.capacity = if bytes == 0 { 0 } else { capacity };
        table
    }

    pub fn filled(cx: &'a Context<'a>, len: u32, value: V) -> Self {
        let mut table = Self::with_capacity(cx, len);
        table.resize(len, value);
        table
    }

    pub(super) fn context(&self) -> &'a Context<'a> {
        self.block.cx
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The key that the next `push` returns.
    pub fn next_key(&self) -> K {
        K::from_index(self.len)
    }

    /// A long scan of them polls the caller on its way.
    #[inline]
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + use<'a, K, V> {
        let cx = self.block.cx;
        (0..self.len).inspect(move |&index| cx.pace(index)).map(K::from_index)
    }

    /// Each element with its key, at the pace of [`Table::keys`].
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (K, &V)> {
        self.iter().enumerate().map(|(index, value)| {
            self.block.cx.pace(index as u32);
            (K::from_index(index as u32), value)
        })
    }

    #[inline(always)]
    fn reserve(&mut self, len: u64) -> Result {
        if len <= self.block.capacity.into() { Ok(()) } else { self.block.grow_ahead(len, size_of::<V>() as u32) }
    }

    #[cfg_attr(kshade_small, inline(never))]
    #[cfg_attr(not(kshade_small), inline)]
    pub fn push(&mut self, value: V) -> K {
        let key = self.next_key();
        if self.reserve(u64::from(self.len) + 1).is_ok() {
            // SAFETY: there is room for one more.
            unsafe { self.block.start.cast::<V>().add(self.len as usize).write(value) };
            self.len += 1;
        }
        key
    }

    pub fn extend_from_slice(&mut self, values: &[V]) {
        if self.reserve(u64::from(self.len) + values.len() as u64).is_ok() {
            for &value in values {
                // SAFETY: there is room for all of them.
                unsafe { self.block.start.cast::<V>().add(self.len as usize).write(value) };
                self.len += 1;
            }
        }
    }

    /// Appends short lists, for which a copy in bulk would cost more than it saves.
    #[inline]
    pub fn push_few<const N: usize>(&mut self, lists: [&[V]; N]) {
        let count: u64 = lists.iter().map(|list| list.len() as u64).sum();
        if self.reserve(u64::from(self.len) + count).is_ok() {
            // SAFETY: there is room for all of them. A volatile write keeps the loop from becoming a call.
            unsafe {
                let mut place = self.block.start.cast::<V>().add(self.len as usize);
                for list in lists {
                    for &value in list {
                        place.write_volatile(value);
                        place = place.add(1);
                    }
                }
            }
            self.len += count as u32;
        }
    }

    pub fn resize(&mut self, len: u32, value: V) {
        if self.reserve(u64::from(len)).is_err() {
            return;
        }
        loop {
            let end = len.min(self.len.saturating_add((BYTES_BETWEEN_PAUSES / size_of::<V>()) as u32));
            for index in self.len..end {
                // SAFETY: there is room for `len`.
                unsafe { self.block.start.cast::<V>().add(index as usize).write(value) };
            }
            self.len = end;
            if end == len {
                return;
            }
            self.block.cx.pause();
        }
    }

    pub fn pop(&mut self) -> Option<V> {
        let last = *self.last()?;
        self.len -= 1;
        Some(last)
    }

    /// The last element of a stack that cannot be empty.
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn top(&mut self) -> &mut V {
        let key = K::from_index(self.len.wrapping_sub(1));
        &mut self[key]
    }

    pub fn truncate(&mut self, len: u32) {
        self.len = self.len.min(len);
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Keeps the elements that `keep` accepts, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(&V) -> bool) {
        let mut kept = 0;
        for key in self.keys() {
            if !keep(&self[key]) {
                continue;
            }
            if kept != key.index() {
                self[K::from_index(kept)] = self[key];
            }
            kept += 1;
        }
        self.len = kept;
    }

    /// Gives unused capacity back to the arena.
    pub fn shrink_to_fit(&mut self) {
        self.block.shrink(self.len * Self::ELEMENT_BYTES as u32);
        self.block.capacity = self.len;
    }

    /// For a key that may rightly be outside the table, such as one from the input.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        (**self).get(key.index() as usize)
    }

    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        (**self).get_mut(key.index() as usize)
    }

    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn slice(&self, range: Range<u32>) -> &[V] {
        let Some(slice) = (**self).get(range.start as usize..range.end as usize) else {
            self.block.stray_index();
            return &[];
        };
        slice
    }

    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn slice_mut(&mut self, range: Range<u32>) -> &mut [V] {
        if range.start > range.end || range.end > self.len {
            self.block.stray_index();
        }
        (**self).get_mut(range.start as usize..range.end as usize).unwrap_or_default()
    }
}

impl<K, V> Deref for Table<'_, K, V> {
    type Target = [V];

    #[inline]
    fn deref(&self) -> &[V] {
        // SAFETY: the first `len` elements are written, and the block is ours alone.
        unsafe { core::slice::from_raw_parts(self.block.start.cast().as_ptr(), self.len as usize) }
    }
}

impl<K, V> DerefMut for Table<'_, K, V> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [V] {
        // SAFETY: as in `deref`.
        unsafe { core::slice::from_raw_parts_mut(self.block.start.cast().as_ptr(), self.len as usize) }
    }
}

// Indexing is so common that its checks are a twentieth of the object, unless a build for size shares them.
impl<K: Key, V: Copy + Default> Index<K> for Table<'_, K, V> {
    type Output = V;

    #[cfg_attr(kshade_small, inline(never))]
    #[cfg_attr(not(kshade_small), inline)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, key: K) -> &V {
        let Some(value) = self.get(key) else {
            self.block.stray_index();
            return &self.spare;
        };
        value
    }
}

impl<K: Key, V: Copy + Default> IndexMut<K> for Table<'_, K, V> {
    #[cfg_attr(kshade_small, inline(never))]
    #[cfg_attr(not(kshade_small), inline)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, key: K) -> &mut V {
        // Asked only once, since a `Key` is safe code and may answer differently the next time.
        let index = key.index();
        if index < self.len {
            // SAFETY: the index was just checked.
            unsafe { self.block.start.cast::<V>().add(index as usize).as_mut() }
        } else {
            self.block.stray_index();
            &mut self.spare
        }
    }
}

/// One value in the arena: for a pass's state, which would not fit on a kernel stack beside its callees.
pub struct Boxed<'a, T> {
    block: Block<'a>,
    value: PhantomData<T>,
}

impl<'a, T> Boxed<'a, T> {
    /// `make` runs in a frame of its own, so the value passes through the stack only briefly.
    #[inline(never)]
    pub fn new(cx: &'a Context<'a>, make: impl FnOnce() -> T) -> Result<Self> {
        let mut block = Block::empty::<T>(cx);
        block.grow(size_of::<T>() as u64)?;
        // SAFETY: the block has the size and alignment of a `T`.
        unsafe { block.start.cast().write(make()) };
        Ok(Self { block, value: PhantomData })
    }
}

impl<T> Deref for Boxed<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: `new` wrote the value, and the block is ours alone.
        unsafe { self.block.start.cast().as_ref() }
    }
}

impl<T> DerefMut for Boxed<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`.
        unsafe { self.block.start.cast().as_mut() }
    }
}

impl<T> Drop for Boxed<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the value is not used again.
        unsafe { self.block.start.cast::<T>().drop_in_place() };
    }
}
