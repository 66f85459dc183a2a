//! A lock for many readers or one writer, which is only ever tried. The `spin` crate's has a panic in `try_read`.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const WRITING: u32 = u32::MAX;

pub struct TryLock<T> {
    /// The number of readers, or [`WRITING`].
    holders: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: threads get either shared references, or in turn the only one.
unsafe impl<T: Send + Sync> Sync for TryLock<T> {}

pub struct ReadGuard<'l, T>(&'l TryLock<T>);

pub struct WriteGuard<'l, T>(&'l TryLock<T>);

impl<T> TryLock<T> {
    pub fn new(value: T) -> Self {
        Self { holders: AtomicU32::new(0), value: UnsafeCell::new(value) }
    }

    pub fn try_read(&self) -> Option<ReadGuard<'_, T>> {
        let one_more = |readers: u32| readers.checked_add(1).filter(|&readers| readers != WRITING);
        self.holders.fetch_update(Acquire, Relaxed, one_more).ok().map(|_| ReadGuard(self))
    }

    pub fn try_write(&self) -> Option<WriteGuard<'_, T>> {
        self.holders.compare_exchange(0, WRITING, Acquire, Relaxed).ok().map(|_| WriteGuard(self))
    }
}

impl<T> Deref for ReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: there is no writer while a reader is counted.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> Deref for WriteGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this guard is the only holder.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard is the only holder.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for ReadGuard<'_, T> {
    fn drop(&mut self) {
        self.0.holders.fetch_sub(1, Release);
    }
}

impl<T> Drop for WriteGuard<'_, T> {
    fn drop(&mut self) {
        self.0.holders.store(0, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::TryLock;

    #[test]
    fn readers_share_and_a_writer_is_alone() {
        let lock = TryLock::new(1);
        let (first, second) = (lock.try_read().unwrap(), lock.try_read().unwrap());
        drop(first);
        assert!(lock.try_write().is_none());
        drop(second);
        let mut writer = lock.try_write().unwrap();
        assert!(lock.try_read().is_none() && lock.try_write().is_none());
        *writer = 2;
        drop(writer);
        assert_eq!(*lock.try_read().unwrap(), 2);
    }
}
