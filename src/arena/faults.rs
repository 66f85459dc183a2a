//! Makes the compiler's own faults loud where there is someone to hear. With `std` and debug assertions, as in tests and
//! fuzzers, a stray index or a broken rule panics at its place. In any other build this is nothing.
//!
//! Once a compilation has failed, its containers hand out stand-ins, and what follows from those is no fault.

#[cfg(all(debug_assertions, feature = "std"))]
std::thread_local! {
    static HAS_FAILED: core::cell::Cell<bool> = const { core::cell::Cell::new(false) };
}

/// Tells whether this thread's compilation has an error.
#[inline(always)]
pub(super) fn note_failure(_has_failed: bool) {
    #[cfg(all(debug_assertions, feature = "std"))]
    HAS_FAILED.set(_has_failed);
}

#[inline(always)]
#[cfg_attr(debug_assertions, track_caller)]
pub(super) fn report(_fault: &'static str) {
    #[cfg(all(debug_assertions, feature = "std"))]
    assert!(HAS_FAILED.get(), "{_fault}");
}
