//! Bindless descriptor sets, which an a6xx has beside its slots. A set is a table in memory whose address is in a
//! register, with 64 bytes for a descriptor of any kind. An instruction names the set and an index into it.

use super::super::chip::Chip;
use crate::api::{Binding, Place};
use crate::arena::{Context, Result};
use crate::back::resources::bad_binding;

pub const SETS: u32 = 5;
pub const DESCRIPTOR_BYTES: u32 = 64;
/// The low bits of a set's address, which say how long a descriptor is.
pub const DESCRIPTORS_OF_64_BYTES: u32 = 3;
/// The descriptors of a set, as Turnip limits them.
const MAX_DESCRIPTORS: u32 = 1 << 24;

/// Where the descriptors of an array of resources are: among the slots, or in a set.
#[derive(Clone, Copy)]
pub struct Home {
    pub set: Option<u8>,
    pub first: u32,
    /// From one element to the next.
    pub step: u32,
}

impl Home {
    pub fn of(binding: &Binding) -> Self {
        if binding.place != Place::Table {
            return Self { set: None, first: binding.offset, step: 1 };
        }
        let (first, step) = (binding.offset / DESCRIPTOR_BYTES, binding.stride / DESCRIPTOR_BYTES);
        Self { set: Some(binding.table as u8), first, step: step.max(1) }
    }
}

/// Checks a binding that a map puts in a table, and gives it its stride.
#[inline(never)]
pub fn place_in_set(cx: &Context, chip: &Chip, binding: &mut Binding) -> Result {
    let Home { first, step, .. } = Home::of(binding);
    let cause = if !chip.is_a6xx() {
        "the chip has no descriptor tables: give the binding a slot"
    } else if binding.table >= SETS {
        "a binding is beyond the chip's five descriptor tables"
    } else if !(binding.offset | binding.stride).is_multiple_of(DESCRIPTOR_BYTES) {
        "the offset and the stride of a binding must be multiples of 64"
    } else if binding.count.saturating_mul(step).saturating_add(first) > MAX_DESCRIPTORS {
        "a binding ends beyond the longest descriptor table"
    } else {
        binding.stride = step * DESCRIPTOR_BYTES;
        return Ok(());
    };
    Err(bad_binding(cx, cause, binding.set, binding.binding))
}
