//! The caller's chance to reschedule or cancel: the only indirect call that a compilation makes.

use core::ffi::{c_int, c_void};
use core::marker::PhantomData;

/// Returns zero to go on, anything else to cancel.
pub type PollFunction = unsafe extern "C" fn(data: *mut c_void) -> c_int;

/// A function that a compilation calls at short intervals.
#[derive(Clone, Copy)]
pub struct Poll<'a> {
    function: PollFunction,
    data: *mut c_void,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Poll<'a> {
    /// `should_cancel` may sleep.
    pub fn new<F: Fn() -> bool>(should_cancel: &'a F) -> Self {
        unsafe extern "C" fn call<F: Fn() -> bool>(data: *mut c_void) -> c_int {
            // SAFETY: `data` is the `&F` below, which outlives the `Poll`.
            c_int::from(unsafe { &*data.cast::<F>() }())
        }
        Self { function: call::<F>, data: core::ptr::from_ref(should_cancel).cast_mut().cast(), borrow: PhantomData }
    }

    /// # Safety
    /// `function(data)` must be sound to call throughout `'a`.
    pub unsafe fn from_raw(function: PollFunction, data: *mut c_void) -> Self {
        Self { function, data, borrow: PhantomData }
    }

    // Out of line, so that the stack proof finds the indirect call in this function and no other.
    #[inline(never)]
    pub(super) fn cancels(&self) -> bool {
        // SAFETY: promised by both constructors.
        unsafe { (self.function)(self.data) != 0 }
    }
}
