//! The register files as the allocator sees them, and where their spills go: SGPRs into the lanes of spare VGPRs, and
//! VGPRs into scratch memory, after the arrays.
//!
//! The VGPRs are laid out as the ordinary ones, the whole-wave ones, and those that hold SGPRs. Any that the halves of a
//! wave share come after them all.

use super::Job;
use super::chip::{MAX_VGPRS, MAX_WORKGROUP_LANES};
use super::isa::{Opcode, S_MOV, SCALAR_FILE, V_MBCNT_LO, V_MOV, VECTOR_FILE, WHOLE_WAVE_FILE, code};
use crate::api::Request;
use crate::arena::{Fixed, Result};
use crate::back::Observer;
use crate::back::machine::{Inst, Operand};
use crate::back::regalloc::{self, Allocation, File, RegisterSet, Usage};
use crate::passes::Shader;

/// The files' places in an array of all three.
const SCALARS: usize = SCALAR_FILE as usize;
const VECTORS: usize = VECTOR_FILE as usize;
const WHOLE_WAVES: usize = WHOLE_WAVE_FILE as usize;
/// Up to this pressure, SGPRs are seldom spilled.
const SGPRS_WITHOUT_SPILLS: u32 = 90;
/// Whole-wave values are spilled if they would take more than this part of the VGPRs.
const WHOLE_WAVE_SHARE: u32 = 4;

/// What the allocated code needs.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub sgprs: u32,
    pub vgprs: u32,
    /// The VGPR whose lanes are the first SGPR slots.
    pub first_lane_vgpr: u32,
    /// For each file: the operand number of its first register, and where its slots start in scratch memory.
    pub first_codes: Fixed<u16, 3>,
    pub first_slot_bytes: Fixed<u32, 3>,
    pub scratch_bytes: u32,
    pub spills: u32,
}

/// The VGPRs that the grant allows, and with which a whole workgroup is resident.
pub fn vector_ceiling(shader: &Shader, request: &Request, job: &Job) -> Result<u32> {
    let lanes = shader.interface.workgroup_size.iter().fold(1u32, |lanes, &side| lanes.saturating_mul(side));
    if lanes > MAX_WORKGROUP_LANES {
        return Err(shader.cx.over_limit("the workgroup has too many invocations", MAX_WORKGROUP_LANES));
    }
    let shared = if job.survey.shares_vgprs { job.chip.block_vgprs() } else { 0 };
    // Each shared block takes the room of one, but the numbers of two.
    let resident = job.chip.vgprs_for_group(lanes).saturating_sub(shared);
    Ok(request.grants.register_ceiling().min(resident).min(MAX_VGPRS - 2 * shared))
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
fn is_rematerializable(inst: &Inst, uses: &[Operand]) -> bool {
    matches!(Opcode::of(inst), V_MOV | S_MOV | V_MBCNT_LO) && uses.iter().all(|source| source.bits().is_some())
}

/// Gives `file` so many VGPRs, of which the last is the spare one.
fn grant(file: &mut File, vgprs: u32) {
    let spare = vgprs.saturating_sub(1);
    (file.allocatable, file.spare) = (RegisterSet::of(0..spare), spare as u16);
}

#[inline(never)]
pub fn allocate(shader: &Shader, job: &mut Job, ceiling: u32, observer: &mut impl Observer) -> Result {
    let (cx, chip) = (shader.cx, &job.chip);
    let vector_file = File { vector_align: 1, moves_to_keep_limit: 2, ..File::default() };
    let mut files = [scalar_file(), vector_file, File { per_wave: true, ..vector_file }];
    let mut allocation = Allocation::new(&mut job.function, &files)?;
    allocation.spill(SCALAR_FILE, &files, is_rematerializable)?;
    let (least_whole, mut whole_vgprs) = (allocation.least_units(WHOLE_WAVE_FILE), 0);
    if least_whole != 0 {
        let wanted = allocation.peak_pressure(WHOLE_WAVE_FILE) + least_whole;
        whole_vgprs = wanted.min(ceiling / WHOLE_WAVE_SHARE).max(least_whole) + 1;
        grant(&mut files[WHOLE_WAVES], whole_vgprs);
        // A rematerialized instruction writes only the active lanes.
        allocation.spill(WHOLE_WAVE_FILE, &files, |_, _| false)?;
    }
    // How many slots the SGPRs take is known only once they are assigned.
    let excess = allocation.peak_pressure(SCALAR_FILE).saturating_sub(SGPRS_WITHOUT_SPILLS);
    grant(&mut files[VECTORS], ceiling.saturating_sub(whole_vgprs + chip.vgprs_for_sgpr_slots(excess)));
    allocation.spill(VECTOR_FILE, &files, is_rematerializable)?;
    let scalars = allocation.assign(SCALAR_FILE, &files[SCALARS])?;
    let whole =
        if least_whole != 0 { allocation.assign(WHOLE_WAVE_FILE, &files[WHOLE_WAVES])? } else { Usage::default() };

    let set_apart = whole.footprint + chip.vgprs_for_sgpr_slots(scalars.slots);
    let needed = allocation.least_units(VECTOR_FILE).max(job.entry.vgpr_count) + 1 + set_apart;
    if needed > MAX_VGPRS {
        return Err(cx.over_limit("too many uniform values are live at once", MAX_VGPRS * chip.wave_size));
    } else if needed > ceiling {
        return Err(regalloc::too_few_registers(cx, needed));
    }
    grant(&mut files[VECTORS], ceiling - set_apart);
    let peak = allocation.peak_pressure(VECTOR_FILE) + whole.footprint;
    files[VECTORS].preferred_limit =
        (chip.round_to_occupancy(peak).saturating_sub(whole.footprint) as u16).min(files[VECTORS].spare);
    let vectors = allocation.assign(VECTOR_FILE, &files[VECTORS])?;
    allocation.finish()?;
    drop(allocation);
    observer.after_allocation(&job.function, &files);

    let (ordinary_vgprs, arrays_end) = (vectors.footprint.max(job.entry.vgpr_count), shader.interface.scratch_bytes);
    let whole_slots_at = arrays_end.saturating_add(vectors.slots * 4);
    job.frame = Frame {
        // VCC lies past all the others, and counts as two.
        sgprs: scalars.below_limit.max(job.entry.sgpr_count) + 2 * u32::from(scalars.footprint > scalars.below_limit),
        vgprs: ordinary_vgprs + set_apart,
        first_lane_vgpr: ordinary_vgprs + whole.footprint,
        first_codes: Fixed([0, code::FIRST_VGPR, code::FIRST_VGPR + ordinary_vgprs as u16]),
        first_slot_bytes: Fixed([0, arrays_end, whole_slots_at]),
        scratch_bytes: whole_slots_at.saturating_add(whole.slots * 4),
        spills: scalars.spills + vectors.spills + whole.spills,
    };
    Ok(())
}
