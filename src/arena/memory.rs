//! The allocator over the caller's buffer.
//!
//! Blocks come from the first hole that fits, or else from the top of what is in use. A pass holds a few dozen tables
//! at most, so the list of holes stays short. No decision looks at the size of the buffer, except to fail: that is why
//! every buffer of at least the peak size gives the same result.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

/// The size and alignment of which every block is a multiple.
pub(super) const GRAIN: usize = 8;
pub(super) const BYTES_BETWEEN_PAUSES: usize = 128 << 10;
const NO_HOLE: u32 = u32::MAX;

/// Written into each freed block. The list is in address order, and no hole touches another or the top.
#[derive(Clone, Copy)]
struct Hole {
    size: u32,
    next: u32,
}

pub(super) struct Memory<'a> {
    base: NonNull<u8>,
    /// Bytes skipped to align `base`.
    padding: usize,
    capacity: u32,
    top: Cell<u32>,
    peak: Cell<u32>,
    first_hole: Cell<u32>,
    borrow: PhantomData<&'a mut [MaybeUninit<u8>]>,
}

#[inline(always)]
fn block_size(bytes: usize) -> Option<u32> {
    u32::try_from(bytes.checked_add(GRAIN - 1)? / GRAIN * GRAIN).ok()
}

impl<'a> Memory<'a> {
    pub(super) fn new(buffer: &'a mut [MaybeUninit<u8>]) -> Self {
        let padding = buffer.as_ptr().addr().wrapping_neg() % GRAIN;
        let aligned = buffer.get_mut(padding..).unwrap_or_default();
        Self {
            capacity: aligned.len().min(i32::MAX as usize) as u32,
            base: NonNull::from(aligned).cast(),
            padding,
            top: Cell::new(0),
            peak: Cell::new(0),
            first_hole: Cell::new(NO_HOLE),
            borrow: PhantomData,
        }
    }

    pub(super) fn peak(&self) -> usize {
        self.padding + self.peak.get() as usize
    }

    /// Moves a block of `old_bytes` (none if zero) into one of `new_bytes`, which is larger. A long move is
    /// broken by calls of `pause`.
    ///
    /// # Safety
    /// Unless `old_bytes` is zero, `block` is a live block of that size from this allocator. On success it is dead.
    pub(super) unsafe fn grow(
        &self,
        block: NonNull<u8>,
        old_bytes: usize,
        new_bytes: usize,
        pause: impl Fn(),
    ) -> Option<NonNull<u8>> {
        let (old_size, new_size) = (block_size(old_bytes)?, block_size(new_bytes)?);
        if old_size != 0 && self.offset_of(block) + old_size == self.top.get() {
            self.take_from_top(new_size - old_size)?;
            return Some(block);
        }
        let offset = self.take_from_hole(new_size).or_else(|| self.take_from_top(new_size))?;
        // SAFETY: the new block is inside the buffer and apart from the old one, which is still live.
        unsafe {
            let moved = self.base.add(offset as usize);
            if old_bytes == 0 {
                return Some(moved);
            }
            let mut done = 0;
            while old_bytes - done > BYTES_BETWEEN_PAUSES {
                moved.add(done).copy_from_nonoverlapping(block.add(done), BYTES_BETWEEN_PAUSES);
                done += BYTES_BETWEEN_PAUSES;
                pause();
            }
            moved.add(done).copy_from_nonoverlapping(block.add(done), old_bytes - done);
            self.release(block, old_bytes, 0);
            Some(moved)
        }
    }

    /// Gives back all but the first `kept_bytes` of a block.
    ///
    /// # Safety
    /// Unless `bytes` is zero, `block` is a live block of that size from this allocator.
    #[inline(never)]
    pub(super) unsafe fn release(&self, block: NonNull<u8>, bytes: usize, kept_bytes: usize) {
        let (whole, kept) = (block_size(bytes).unwrap_or(0), block_size(kept_bytes).unwrap_or(0));
        if whole <= kept {
            return;
        }
        let (mut start, mut end) = (self.offset_of(block) + kept, self.offset_of(block) + whole);
        let (mut before, mut after) = (NO_HOLE, self.first_hole.get());
        while after < start {
            let hole = self.hole(after);
            if after + hole.size == start {
                start = after;
            } else {
                before = after;
            }
            after = hole.next;
        }
        if after == end {
            let hole = self.hole(after);
            (end, after) = (end + hole.size, hole.next);
        }
        if end == self.top.get() {
            self.top.set(start);
            self.link(before, NO_HOLE);
        } else {
            self.set_hole(start, Hole { size: end - start, next: after });
            self.link(before, start);
        }
    }

    fn take_from_top(&self, size: u32) -> Option<u32> {
        let offset = self.top.get();
        let top = offset.checked_add(size).filter(|&top| top <= self.capacity)?;
        self.top.set(top);
        self.peak.set(self.peak.get().max(top));
        Some(offset)
    }

    fn take_from_hole(&self, size: u32) -> Option<u32> {
        let (mut before, mut offset) = (NO_HOLE, self.first_hole.get());
        while offset != NO_HOLE {
            let hole = self.hole(offset);
            if hole.size == size {
                self.link(before, hole.next);
                return Some(offset);
            }
            if hole.size > size {
                self.set_hole(offset + size, Hole { size: hole.size - size, next: hole.next });
                self.link(before, offset + size);
                return Some(offset);
            }
            (before, offset) = (offset, hole.next);
        }
        None
    }

    fn link(&self, before: u32, next: u32) {
        match before {
            NO_HOLE => self.first_hole.set(next),
            _ => self.set_hole(before, Hole { next, ..self.hole(before) }),
        }
    }

    fn offset_of(&self, block: NonNull<u8>) -> u32 {
        (block.addr().get() - self.base.addr().get()) as u32
    }

    fn hole(&self, offset: u32) -> Hole {
        // SAFETY: only offsets on the list are passed, and `set_hole` wrote each of them.
        unsafe { self.base.add(offset as usize).cast().read() }
    }

    fn set_hole(&self, offset: u32, hole: Hole) {
        // SAFETY: `offset` starts a free block, which is aligned, inside the buffer and at least a grain long.
        unsafe { self.base.add(offset as usize).cast().write(hole) }
    }
}
