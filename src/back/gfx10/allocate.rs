//! The two register files as the allocator sees them, and where their spills go: SGPRs into the lanes of spare VGPRs,
//! and VGPRs into scratch memory, after the arrays.

use super::Job;
use super::chip::{Chip, MAX_VGPRS, MAX_WORKGROUP_LANES};
use super::isa::{Opcode, S_MOV, SCALAR_FILE, V_MBCNT_LO, V_MOV, VECTOR_FILE, code};
use crate::api::Request;
use crate::arena::Result;
use crate::back::Observer;
use crate::back::machine::{Inst, Operand};
use crate::back::regalloc::{self, Allocation, File, RegisterSet};
use crate::passes::Shader;

/// Up to this pressure, SGPRs are seldom spilled.
const SGPRS_WITHOUT_SPILLS: u32 = 90;

/// What the allocated code needs.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub sgprs: u32,
    pub vgprs: u32,
    /// The VGPR whose lanes are the first SGPR slots.
    pub first_lane_vgpr: u32,
    /// Where the VGPR slots start in scratch memory.
    pub first_slot_byte: u32,
    pub scratch_bytes: u32,
    pub spills: u32,
}

/// The VGPRs that the grant allows, and with which a whole workgroup is resident.
pub fn vector_ceiling(shader: &Shader, request: &Request, chip: &Chip) -> Result<u32> {
    let lanes = shader.interface.workgroup_size.iter().fold(1u32, |lanes, &side| lanes.saturating_mul(side));
    if lanes > MAX_WORKGROUP_LANES {
        return Err(shader.cx.over_limit("the workgroup has too many invocations", MAX_WORKGROUP_LANES));
    }
    let granted = request.grants.register_ceiling();
    Ok(granted.min(chip.vgprs_for_group(lanes)))
}

fn scalar_file() -> File {
    let mut allocatable = RegisterSet::of(0..code::FIRST_RESERVED.into());
    allocatable.insert(code::VCC.into()..u32::from(code::VCC) + 2);
    File {
        allocatable,
        spare: code::SPARE,
        preferred_limit: code::FIRST_RESERVED,
        vector_align: 4,
        per_wave: true,
        ..File::default()
    }
}

/// A move of a constant leaves SCC alone, so it may go anywhere.
fn is_cheap(inst: &Inst, uses: &[Operand]) -> bool {
    matches!(Opcode::of(inst), V_MOV | S_MOV | V_MBCNT_LO) && uses.iter().all(|source| source.bits().is_some())
}

#[inline(never)]
pub fn allocate(shader: &Shader, job: &mut Job, ceiling: u32, observer: &mut impl Observer) -> Result {
    let (cx, chip) = (shader.cx, &job.chip);
    let mut files = [scalar_file(), File { vector_align: 1, moves_to_keep_limit: 2, ..File::default() }];
    let mut allocation = Allocation::new(&mut job.function, &files)?;
    allocation.spill(SCALAR_FILE, &files, is_cheap)?;
    // How many slots the SGPRs take is known only once they are assigned.
    let excess = allocation.peak_pressure(SCALAR_FILE).saturating_sub(SGPRS_WITHOUT_SPILLS);
    files[1].allocatable = RegisterSet::of(0..ceiling.saturating_sub(1 + chip.waves_in_group(excess)));
    allocation.spill(VECTOR_FILE, &files, is_cheap)?;
    let scalars = allocation.assign(SCALAR_FILE, &files[0])?;

    let lane_vgprs = chip.waves_in_group(scalars.slots);
    let needed = allocation.least_units(VECTOR_FILE).max(job.entry.vgpr_count) + 1 + lane_vgprs;
    if needed > MAX_VGPRS {
        return Err(cx.over_limit("too many uniform values are live at once", MAX_VGPRS * chip.wave_size));
    } else if needed > ceiling {
        return Err(regalloc::too_few_registers(cx, needed));
    }
    let spare = ceiling - lane_vgprs - 1;
    let preferred_limit = chip.round_to_occupancy(allocation.peak_pressure(VECTOR_FILE)).min(spare) as u16;
    files[1] = File { allocatable: RegisterSet::of(0..spare), spare: spare as u16, preferred_limit, ..files[1] };
    let vectors = allocation.assign(VECTOR_FILE, &files[1])?;
    allocation.finish()?;
    drop(allocation);
    observer.after_allocation(&job.function, &files);

    let first_lane_vgpr = vectors.footprint.max(job.entry.vgpr_count);
    job.frame = Frame {
        sgprs: scalars.footprint.max(job.entry.sgpr_count),
        vgprs: first_lane_vgpr + lane_vgprs,
        first_lane_vgpr,
        first_slot_byte: shader.interface.scratch_bytes,
        scratch_bytes: shader.interface.scratch_bytes.saturating_add(vectors.slots * 4),
        spills: scalars.spills + vectors.spills,
    };
    Ok(())
}
