//! A table of entries of any size, in memory that a caller lends. New entries overwrite the oldest.
//!
//! Entries follow each other round a ring, and a hash finds them through an index. An entry's position counts bytes
//! since the ring was made, so the position alone tells whether it has been overwritten, and eviction costs nothing.
//! An entry is a series of slices, each marked with its type, which is what makes reading one back safe.

use core::any::TypeId;
use core::mem::{MaybeUninit, take};

/// The alignment of everything in the ring.
const GRAIN: usize = 8;
/// The index has a slot for every so many bytes.
const BYTES_PER_SLOT: usize = 512;
/// A hash stands for this many slots in a row, so a search is short whatever the keys are.
const WINDOW: usize = 8;

type Byte = MaybeUninit<u8>;

#[derive(Clone, Copy, Default)]
struct Slot {
    position: u64,
    /// What has been written of the entry.
    bytes: usize,
}

/// Stands before each slice.
#[derive(Clone, Copy)]
struct Mark {
    ty: TypeId,
    count: usize,
}

const MARK_BYTES: usize = size_of::<Mark>().next_multiple_of(GRAIN);

pub struct Ring<'a> {
    index: &'a mut [Slot],
    bytes: &'a mut [Byte],
    /// The position of the ring's first byte on this lap, and the offset at which the next entry goes.
    lap: u64,
    head: usize,
}

/// Fills `memory` with as many copies of `value` as fit.
fn fill<T: Copy>(memory: &mut [Byte], value: T) -> &mut [T] {
    // SAFETY: any bytes are a `MaybeUninit<T>`, and each is written before it is borrowed as a `T`.
    unsafe {
        let items = memory.align_to_mut::<MaybeUninit<T>>().1;
        items.fill(MaybeUninit::new(value));
        items.assume_init_mut()
    }
}

impl<'a> Ring<'a> {
    /// `memory` may have any alignment and contents.
    pub fn new(memory: &'a mut [Byte]) -> Self {
        let mut bytes = memory.get_mut(memory.as_ptr().addr().wrapping_neg() % GRAIN..).unwrap_or_default();
        let slots = bytes.len() / BYTES_PER_SLOT;
        let index = bytes.split_off_mut(..(slots * size_of::<Slot>()).next_multiple_of(GRAIN)).unwrap_or_default();
        Self { index: fill(index, Slot::default()), bytes, lap: 0, head: 0 }
    }

    pub fn capacity(&self) -> usize {
        self.bytes.len()
    }

    /// The room that a slice of so many bytes takes in an entry.
    pub const fn room_for(bytes: usize) -> usize {
        bytes.saturating_add(MARK_BYTES + GRAIN - 1) & !(GRAIN - 1)
    }

    fn window(&self, hash: u32) -> core::ops::Range<usize> {
        let starts = self.index.len().saturating_sub(WINDOW) as u64 + 1;
        let first = (u64::from(hash).wrapping_mul(starts) >> 32) as usize;
        first..self.index.len().min(first + WINDOW)
    }

    /// The entries that may have been added with `hash`, among others.
    pub fn candidates(&self, hash: u32) -> impl Iterator<Item = Reader<'_>> {
        self.index.get(self.window(hash)).unwrap_or_default().iter().filter(|slot| slot.bytes != 0).filter_map(|slot| {
            let on_last_lap = || (slot.position + self.capacity() as u64).checked_sub(self.lap);
            let offset = match slot.position.checked_sub(self.lap) {
                Some(offset) => offset,
                None => on_last_lap().filter(|&offset| offset >= self.head as u64)?,
            };
            self.bytes.get(offset as usize..)?.get(..slot.bytes).map(Reader)
        })
    }

    /// Begins an entry of at most `room` bytes, unless that is more than the ring has.
    pub fn add(&mut self, hash: u32, room: usize) -> Option<Writer<'_>> {
        let (capacity, window) = (self.capacity(), self.window(hash));
        let room = room.checked_next_multiple_of(GRAIN).filter(|&room| room <= capacity)?;
        let slot = self.index.get_mut(window)?.iter_mut().min_by_key(|slot| (slot.bytes != 0, slot.position))?;
        if room > capacity - self.head {
            (self.lap, self.head) = (self.lap + capacity as u64, 0);
        }
        *slot = Slot { position: self.lap + self.head as u64, bytes: 0 };
        let rest = self.bytes.get_mut(self.head..)?.get_mut(..room)?;
        self.head += room;
        Some(Writer { rest, written: &mut slot.bytes })
    }
}

/// An entry being written.
pub struct Writer<'r> {
    rest: &'r mut [Byte],
    written: &'r mut usize,
}

impl Writer<'_> {
    /// Appends a mark, and gives the room after it, which the caller must fill. If that does not fit, the entry ends.
    #[inline(never)]
    fn reserve(&mut self, mark: Mark, bytes: usize) -> Option<&mut [Byte]> {
        let (room, rest) = take(&mut self.rest).split_at_mut_checked(Ring::room_for(bytes))?;
        (self.rest, *self.written) = (rest, *self.written + room.len());
        // SAFETY: the room is aligned, and starts with enough for a mark.
        unsafe { room.as_mut_ptr().cast::<Mark>().write(mark) };
        room.get_mut(MARK_BYTES..)?.get_mut(..bytes)
    }

    /// Appends so many zero bytes, for the caller to change.
    pub fn bytes(&mut self, count: usize) -> Option<&mut [u8]> {
        Some(fill(self.reserve(Mark { ty: TypeId::of::<u8>(), count }, count)?, 0))
    }

    /// Appends a copy of `items`.
    pub fn put<T: Copy + Send + Sync + 'static>(&mut self, items: &[T]) -> Option<()> {
        const { assert!(align_of::<T>() <= GRAIN) };
        let room = self.reserve(Mark { ty: TypeId::of::<T>(), count: items.len() }, size_of_val(items))?;
        // SAFETY: the room is aligned, and as long as the items.
        unsafe { room.as_mut_ptr().cast::<T>().copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        Some(())
    }
}

/// What is left to read of an entry: whole slices, each after its mark.
pub struct Reader<'r>(&'r [Byte]);

impl<'r> Reader<'r> {
    /// The next slice, if there is one and it is of this type.
    pub fn take<T: 'static>(&mut self) -> Option<&'r [T]> {
        let (mark, rest) = self.0.split_at_checked(MARK_BYTES)?;
        // SAFETY: a writer put a mark here, and the ring has not come round to it since.
        let Mark { ty, count } = unsafe { mark.as_ptr().cast::<Mark>().read() };
        if ty != TypeId::of::<T>() {
            return None;
        }
        self.0 = self.0.get(Ring::room_for(count * size_of::<T>())..)?;
        // SAFETY: the writer put `count` items of this type after the mark.
        Some(unsafe { core::slice::from_raw_parts(rest.as_ptr().cast(), count) })
    }
}
