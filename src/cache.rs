//! Remembers the results of requests, in memory that the caller lends.
//!
//! An entry holds the whole request, as the bytes that [`Hash`] feeds to a hasher. So a field that a request gains is
//! part of the key at once. The hash only says where to look: a hit is an entry whose every byte is equal.

use crate::api::{CacheCounts, Feedback, MAX_FEEDBACK_BUFFERS, Statistics, Summary};
use crate::arena::{Context, Reader, Ring, TryLock};
use crate::{Compiled, Error, Request};
use core::hash::{Hash, Hasher};
use core::mem::{MaybeUninit, take};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A cache of shader variants that threads can share. It never waits. Any number may read it at once; while one adds
/// an entry the others miss, and an entry is not added while another thread reads. When it is full, the oldest entries go.
///
/// Use one for each trust domain. Whoever shares a cache can tell from the time what the others have compiled, and can
/// evict it.
///
/// ```
/// use kshade::{Cache, Compiled, Request, Source, Target};
///
/// let mut memory = Box::new_uninit_slice(64 << 10);
/// let cache = Cache::new(&mut memory);
///
/// let source = Source { bytes: b"FRAG\nDCL OUT[0], COLOR\nEND\n", ..Source::default() };
/// let request = Request { target: Target::Gfx1010, source, ..Request::default() };
/// let mut arena = Box::new_uninit_slice(kshade::usual_arena_bytes(source.bytes.len()));
/// let (mut output, mut result) = ([0; 1024], Compiled::default());
/// cache.compile(&request, &mut arena, &mut output, &mut result)?;
/// // A hit needs no arena.
/// cache.compile(&request, &mut [], &mut output, &mut result)?;
/// assert_eq!((cache.counts().hits, cache.counts().misses), (1, 1));
/// # Ok::<(), kshade::Error>(())
/// ```
pub struct Cache<'a> {
    /// Only ever tried: kernel code can be preempted or interrupted while it holds the lock.
    ring: TryLock<Ring<'a>>,
    capacity: usize,
    hits: AtomicU32,
    misses: AtomicU32,
}

/// All of a result but its tables.
type Figures = (Summary, Statistics, [u32; MAX_FEEDBACK_BUFFERS], [u32; MAX_FEEDBACK_BUFFERS]);

/// Runs `$body` on each of a result's tables. It names every field, so that none can be added and left out.
macro_rules! each_table {
    ($result:expr, |$table:ident| $body:expr) => {
        let Compiled { summary: _, summary_reserved: _, statistics: _, statistics_reserved: _,
            registers, supplies, resources, inputs, outputs, divisors, arrays, feedback } = $result;
        each_table!(@ [registers supplies resources inputs outputs divisors arrays] $table $body);
        if cfg!(feature = "feedback") {
            let Feedback { strides: _, streams: _, captures } = feedback;
            each_table!(@ [captures] $table $body);
        }
    };
    (@ [$($field:ident)*] $table:ident $body:expr) => {
        $(let $table = $field; $body;)*
    };
}

impl<'a> Cache<'a> {
    /// `memory` may have any alignment and contents. An entry takes its source, its output and about 1 KiB more.
    pub fn new(memory: &'a mut [MaybeUninit<u8>]) -> Self {
        let ring = Ring::new(memory);
        Self { capacity: ring.capacity(), ring: TryLock::new(ring), hits: 0.into(), misses: 0.into() }
    }

    /// [`compile`](crate::compile), unless an equal request has succeeded before. A hit gives all that the first call
    /// gave, statistics included, and neither touches the arena nor polls.
    pub fn compile(
        &self,
        request: &Request,
        arena: &mut [MaybeUninit<u8>],
        output: &mut [u8],
        result: &mut Compiled,
    ) -> Result<(), Error> {
        compile_through(Some(self), request, arena, output, result)
    }

    /// The hits and misses so far.
    pub fn counts(&self) -> CacheCounts {
        CacheCounts { hits: self.hits.load(Relaxed), misses: self.misses.load(Relaxed) }
    }

    /// The hash and the length of a request's key, if it may be in the cache.
    #[inline(never)]
    fn digest(&self, request: &Request) -> Option<(u32, usize)> {
        // With the capacity, this bounds the work on a request that will be refused.
        request.validate(&Context::new(&mut [], 0, None)).ok()?;
        match Key::Digest(0, self.capacity).of(request) {
            Key::Digest(hash, room) => Some(((hash >> 32) as u32, self.capacity - room)),
            _ => None,
        }
    }

    #[inline(never)]
    fn fetch(&self, request: &Request, output: &mut [u8], result: &mut Compiled) -> Option<()> {
        let (hash, _) = self.digest(request)?;
        let ring = self.ring.try_read()?;
        let mut entry = find(&ring, hash, request)?;
        let (figures, bytes) = (entry.take::<Figures>()?.first()?, entry.take::<u8>()?);
        let output = output.get_mut(..bytes.len())?;
        result.clear();
        (result.summary, result.statistics, result.feedback.strides, result.feedback.streams) = *figures;
        each_table!(result, |table| table.assign(entry.take()?)?);
        output.copy_from_slice(bytes);
        Some(())
    }

    #[inline(never)]
    fn keep(&self, request: &Request, output: &[u8], result: &Compiled) -> Option<()> {
        let (hash, key_bytes) = self.digest(request)?;
        let figures: Figures = (result.summary, result.statistics, result.feedback.strides, result.feedback.streams);
        let output = output.get(..result.summary.output_bytes as usize)?;
        let mut room = Ring::room_for(key_bytes) + Ring::room_for(size_of_val(&figures));
        room = room.saturating_add(Ring::room_for(output.len()));
        each_table!(result, |table| room = room.saturating_add(Ring::room_for(size_of_val(&**table))));
        let mut ring = self.ring.try_write()?;
        // Another thread may have compiled the same meanwhile.
        if find(&ring, hash, request).is_none() {
            let mut entry = ring.add(hash, room)?;
            Key::Copy(entry.bytes(key_bytes)?).of(request);
            entry.put(&[figures])?;
            entry.put(output)?;
            each_table!(result, |table| entry.put(table)?);
        }
        Some(())
    }
}

#[inline]
pub(crate) fn compile_through(
    cache: Option<&Cache>,
    request: &Request,
    arena: &mut [MaybeUninit<u8>],
    output: &mut [u8],
    result: &mut Compiled,
) -> Result<(), Error> {
    if let Some(cache) = cache {
        if cache.fetch(request, output, result).is_some() {
            cache.hits.fetch_add(1, Relaxed);
            return Ok(());
        }
        cache.misses.fetch_add(1, Relaxed);
    }
    crate::compile(request, arena, output, result)?;
    cache.and_then(|cache| cache.keep(request, output, result));
    Ok(())
}

/// The entry for `request`, after its key.
#[inline(never)]
fn find<'r>(ring: &'r Ring, hash: u32, request: &Request) -> Option<Reader<'r>> {
    ring.candidates(hash).find_map(|mut entry| {
        let is_equal = matches!(Key::Compare(entry.take()?).of(request), Key::Compare([]));
        is_equal.then_some(entry)
    })
}

/// What to do with the bytes of a request as they come.
enum Key<'k> {
    /// Their hash so far, and how many more would fit in the cache.
    Digest(u64, usize),
    /// What is left to compare them with, or to copy them to.
    Compare(&'k [u8]),
    Copy(&'k mut [u8]),
    /// They are too many, or they differ.
    Failed,
}

impl Key<'_> {
    /// The source comes last, since variants differ before it.
    #[inline(never)]
    fn of(mut self, request: &Request) -> Self {
        let Request { target, source, previous, bindings, state, pipeline, feedback, grants, poll: _ } = request;
        // Without the feature no request with a table succeeds, so it is enough to know that there is one.
        if cfg!(feature = "feedback") {
            feedback.hash(&mut self)
        } else {
            feedback.is_some().hash(&mut self)
        }
        (target, state, pipeline, grants, bindings, previous, source).hash(&mut self);
        self
    }
}

impl Hasher for Key<'_> {
    #[inline(never)]
    fn write(&mut self, bytes: &[u8]) {
        let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        match self {
            Key::Digest(hash, room) if bytes.len() <= *room => {
                let (words, rest) = bytes.as_chunks();
                let last = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
                *hash = mix(words.iter().map(|&word| u64::from_le_bytes(word)).fold(*hash, mix), last);
                *room -= bytes.len();
            }
            Key::Compare(rest) if rest.starts_with(bytes) => *rest = rest.get(bytes.len()..).unwrap_or_default(),
            Key::Copy(rest) => {
                let (place, after) = take(rest).split_at_mut_checked(bytes.len()).unwrap_or_default();
                place.iter_mut().zip(bytes).for_each(|(place, &byte)| *place = byte);
                *rest = after;
            }
            _ => *self = Key::Failed,
        }
    }

    fn finish(&self) -> u64 {
        0
    }
}

#[cfg(all(test, feature = "tgsi", feature = "gfx10"))]
mod tests {
    use super::*;
    use crate::{Source, Target};

    #[test]
    fn a_writer_makes_a_miss_and_another_reader_does_not() {
        let (mut memory, mut arena) = (Box::new_uninit_slice(1 << 16), Box::new_uninit_slice(1 << 16));
        let cache = Cache::new(&mut memory);
        let source = Source { bytes: b"FRAG\nEND\n", ..Source::default() };
        let request = Request { target: Target::Gfx1010, source, ..Request::default() };
        let mut compile = || {
            cache.compile(&request, &mut arena, &mut [0; 1024], &mut Compiled::default()).unwrap();
            cache.counts()
        };
        compile();
        let held = cache.ring.try_write().unwrap();
        assert_eq!(compile(), CacheCounts { hits: 0, misses: 2 });
        drop(held);
        let _reader = cache.ring.try_read().unwrap();
        assert_eq!(compile(), CacheCounts { hits: 1, misses: 2 });
    }
}
