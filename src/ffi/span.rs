//! Ranges of the caller's memory, and the checks that make it sound to borrow them.

use super::{Fault, Refusal};
use core::ffi::c_void;

#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: usize,
    bytes: usize,
}

impl Span {
    pub fn new<T>(start: *const T, bytes: usize) -> Self {
        Self { start: start.addr(), bytes }
    }

    pub fn is_possible(self) -> bool {
        let ends = self.bytes <= isize::MAX as usize && self.start.checked_add(self.bytes).is_some();
        self.bytes == 0 || self.start != 0 && ends
    }

    pub fn overlaps(self, other: Self) -> bool {
        let starts_in =
            |inner: Self, outer: Self| inner.bytes != 0 && inner.start.wrapping_sub(outer.start) < outer.bytes;
        starts_in(self, other) || starts_in(other, self)
    }
}

/// All that a call writes. A launch has its commands for an arena, and its data for an output.
#[derive(Default)]
pub(super) struct Writable {
    pub arena: Span,
    pub output: Span,
    pub result: Span,
    pub cache: Span,
}

impl Writable {
    pub fn check(&self) -> Result<(), Refusal> {
        if !self.arena.is_possible() || !self.output.is_possible() {
            Err("the arena or the output is null, or impossibly long")
        } else if self.arena.overlaps(self.output)
            || self.result.overlaps(self.arena)
            || self.result.overlaps(self.output)
        {
            Err("two of the arena, the output and the result overlap")
        } else if self.cache.overlaps(self.arena) || self.cache.overlaps(self.output) {
            Err("the cache overlaps the arena or the output")
        } else {
            Ok(())
        }
    }

    /// Checks that `count` items at `start` can be read while the call writes. `bad_pointer` names them.
    pub fn admit<T>(&self, start: *const T, count: usize, bad_pointer: Refusal) -> Result<Span, Fault> {
        let span = Span::new(start, count.saturating_mul(size_of::<T>()));
        if !span.is_possible() || count != 0 && !start.is_aligned() {
            Err(bad_pointer.into())
        } else if span.overlaps(self.result) {
            Err(Fault::UnderResult)
        } else if span.overlaps(self.arena) || span.overlaps(self.output) {
            Err("a buffer that the call writes overlaps the request, or what it points to".into())
        } else if span.overlaps(self.cache) {
            Err("the cache overlaps the request, or what it points to".into())
        } else {
            Ok(span)
        }
    }

    /// # Safety
    /// Unless it is null, `start` points to `count` valid items that do not change during `'a`.
    pub unsafe fn borrow<'a, T>(&self, start: *const T, count: usize, bad_pointer: Refusal) -> Result<&'a [T], Fault> {
        self.admit(start, count, bad_pointer)?;
        // SAFETY: the items are aligned, and apart from all that the call writes.
        Ok(if count == 0 { &[] } else { unsafe { core::slice::from_raw_parts(start, count) } })
    }

    /// # Safety
    /// As for [`Writable::borrow`].
    #[cfg(feature = "launch")]
    pub unsafe fn borrow_one<'a, T>(&self, item: *const T, bad_pointer: Refusal) -> Result<&'a T, Fault> {
        // SAFETY: the caller's promise.
        unsafe { self.borrow(item, 1, bad_pointer) }?.first().ok_or(bad_pointer.into())
    }
}

/// # Safety
/// Any bits are a `T`. Unless `count` is zero, `start` is aligned and points to that many, which nothing else uses during `'a`.
pub(super) unsafe fn lend<'a, T>(start: *mut c_void, count: usize) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &mut [] } else { unsafe { core::slice::from_raw_parts_mut(start.cast(), count) } }
}
