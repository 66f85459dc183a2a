//! What the shared allocator needs to know of Tesla: how many registers the code may have, and what is cheaper to
//! compute again than to spill.

use super::chip::{LOW_ZERO, MIN_REGISTERS, VECTOR_ALIGN};
use super::encode::RESERVED_REGISTERS;
use super::isa;
use super::operand::Place;
use super::select::Selected;
use crate::arena::Result;
use crate::back::Observer;
use crate::back::machine::{Inst, Operand};
use crate::back::regalloc::{self, Allocation, File, RegisterSet, Usage};

/// A move of an immediate, a constant or an attribute.
fn is_rematerializable(inst: &Inst, uses: &[Operand]) -> bool {
    let is_lasting = |source: &Operand| !source.can_change() && source.address_register() == 0;
    isa::Op::of(inst) == isa::Op::Move && isa::bits_of(inst) == 0 && uses.iter().all(is_lasting)
}

/// Gives the code its registers, unless it had better be selected again with no form that needs low ones.
#[inline(never)]
pub fn allocate(
    selected: &mut Selected,
    chip_limit: u32,
    granted: u32,
    observer: &mut impl Observer,
) -> Result<Option<Usage>> {
    let Selected { uses_low_registers, must_use_low_registers, reserves_registers, .. } = *selected;
    let (cx, function) = (selected.function.cx, &mut selected.function);
    let mut file = File { vector_align: VECTOR_ALIGN as u16, ..File::default() };
    let mut allocation = Allocation::new(function, core::slice::from_ref(&file))?;

    // Beside the temps there is the allocator's spare register, and there may be the reserved ones.
    let with_extras = |temps: u32| {
        if reserves_registers { (temps + 1).next_multiple_of(VECTOR_ALIGN) + RESERVED_REGISTERS } else { temps + 1 }
    };
    let (least, mut limit) = (with_extras(allocation.least_units(0)), if granted == 0 { chip_limit } else { granted });
    if least > chip_limit {
        return Err(cx.over_limit("a workgroup would need more registers than the chip has", chip_limit));
    } else if least > limit {
        return Err(regalloc::too_few_registers(cx, least));
    }
    limit = limit.min(chip_limit);
    if uses_low_registers
        && !must_use_low_registers
        && limit > LOW_ZERO
        && with_extras(allocation.peak_pressure(0)) > LOW_ZERO
    {
        return Ok(None);
    } else if uses_low_registers || must_use_low_registers {
        limit = limit.min(LOW_ZERO);
    }
    if reserves_registers {
        limit = (limit - RESERVED_REGISTERS) & !(VECTOR_ALIGN - 1);
    }
    (file.allocatable, file.spare) = (RegisterSet::of(0..limit - 1), limit as u16 - 1);
    // So many will be in use anyway.
    file.preferred_limit = allocation.peak_pressure(0).max(MIN_REGISTERS).min(limit) as u16;
    allocation.spill(0, core::slice::from_ref(&file), is_rematerializable)?;
    let usage = allocation.assign(0, &file)?;
    allocation.finish()?;
    drop(allocation);
    observer.after_allocation(function, core::slice::from_ref(&file));
    Ok(Some(usage))
}
