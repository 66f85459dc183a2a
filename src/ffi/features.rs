//! The features call, for C.

use super::{CError, ErrorCode, claim, invalid_request, target_numbered};
use crate::api::DeviceFeatures;
use crate::features::write_features;

/// What the features call gives back. It holds no pointer and no unwritten byte.
#[repr(C)]
pub struct CFeaturesResult {
    /// Set this to the size of the struct before the call. The call writes all the rest.
    pub size: u32,
    pub error: CError,
    pub features: DeviceFeatures,
}

/// Tells what a driver may advertise for a `KSHADE_TARGET_*`: the features and limits that this build compiles for it.
///
/// After an error all features are zero. If `result` is null, misaligned or too small, it is not written.
///
/// # Safety
/// `result` is null or valid for its size, and nothing else uses it during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_features(target: u32, result: *mut CFeaturesResult) -> ErrorCode {
    // SAFETY: the caller's promise.
    let Some(size) = (unsafe { super::size_of_sized(result) }) else { return ErrorCode::InvalidRequest };
    // SAFETY: nothing else borrows it, and zero is a value of each of its fields.
    let result = unsafe { claim(result, size) };
    let target = target_numbered(target).map_err(invalid_request);
    if let Err(error) = target.and_then(|target| write_features(target, &mut result.features)) {
        result.error.set(&error);
    }
    result.error.code
}
