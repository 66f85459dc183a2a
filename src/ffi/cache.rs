//! The variant cache, for C. It stands at the start of the memory that it is lent.

use super::span::{self, Span};
use super::{CRequest, CResult, ErrorCode};
use crate::Cache;
use crate::api::CacheCounts;
use core::ffi::c_void;

/// A cache of shader variants that threads can share. It never waits: while one thread adds an entry the others miss,
/// and no entry is added while another thread reads. When it is full, the oldest entries go.
///
/// Use one for each trust domain. Whoever shares a cache can tell from the time what the others have compiled, and can
/// evict it.
pub struct CCache {
    pub(super) memory: Span,
    pub(super) cache: Cache<'static>,
}

/// Makes an empty cache in `memory`, which may have any alignment and contents. An entry takes its source, its output
/// and about 1 KiB more. Returns null if there is no room even for the cache itself; null serves as no cache.
///
/// # Safety
/// `memory` is null or valid for `bytes`, and nothing else uses it until the last call on the cache has returned.
/// After that the caller just takes it back.
#[cfg_attr(feature = "cache", unsafe(no_mangle))]
pub unsafe extern "C" fn kshade_cache_create(memory: *mut c_void, bytes: usize) -> *mut CCache {
    let (whole, skipped) = (Span::new(memory, bytes), memory.addr().wrapping_neg() % align_of::<CCache>());
    let Some(rest) = bytes.checked_sub(skipped + size_of::<CCache>()).filter(|_| whole.is_possible()) else {
        return core::ptr::null_mut();
    };
    // SAFETY: the cache is aligned, and it and the rest are apart and inside the memory.
    unsafe {
        let cache = memory.byte_add(skipped).cast::<CCache>();
        cache.write(CCache { memory: whole, cache: Cache::new(span::lend(cache.add(1).cast(), rest)) });
        cache
    }
}

/// `kshade_compile`, unless a request that is equal in all but its poll function has succeeded before. A hit gives all
/// that the first call gave, statistics included, and neither touches the arena nor polls.
///
/// # Safety
/// As for `kshade_compile`. `cache` is null or from `kshade_cache_create`.
#[cfg_attr(feature = "cache", unsafe(no_mangle))]
pub unsafe extern "C" fn kshade_compile_cached(
    cache: *mut CCache,
    request: *const CRequest,
    arena: *mut c_void,
    arena_bytes: usize,
    output: *mut c_void,
    output_bytes: usize,
    result: *mut CResult,
) -> ErrorCode {
    // SAFETY: the caller's promise.
    unsafe { super::compile(request, arena, arena_bytes, output, output_bytes, result, cache.as_ref()) }
}

/// The hits and misses so far.
///
/// # Safety
/// `cache` is null or from `kshade_cache_create`.
#[cfg_attr(feature = "cache", unsafe(no_mangle))]
pub unsafe extern "C" fn kshade_cache_get_counts(cache: *const CCache) -> CacheCounts {
    // SAFETY: the caller's promise.
    unsafe { cache.as_ref() }.map_or(CacheCounts::default(), |it| it.cache.counts())
}
