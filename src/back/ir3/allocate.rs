//! Describes the register files to the allocator, and lays out what it spills.
//!
//! Selection keeps words and halves in two files, as the chips before a6xx do. An a6xx has one, in which two halves
//! make a word, so a shader that has any half is allocated in units of halves.

use super::Job;
use super::chip::{MAX_REGISTERS, PRIVATE_UNIT};
use super::isa::Form;
use super::operand::{CONSTANT_FILE, FULL_FILE, HALF_FILE, SHARED_FILE, SHARED_REGISTERS};
use crate::api::Request;
use crate::arena::{Fixed, Result};
use crate::back::machine::{Class, Function, Inst, Operand};
use crate::back::regalloc::{self, Allocation, File, RegisterSet, Usage};
use crate::back::{Observer, output};
use crate::passes::Shader;

/// The allocator's spare register, and the address of the spill slots.
const RESERVED: u32 = 2;
const HALVES_IN_A_WORD: u32 = 2;
/// `SP_xS_PVT_MEM_PARAM` has eight bits for the units.
const MAX_PRIVATE_BYTES: u32 = 255 * PRIVATE_UNIT;

#[derive(Default)]
pub struct Frame {
    /// The first file is counted in halves, and holds them too.
    pub is_merged: bool,
    pub usage: Fixed<Usage, 3>,
    /// The footprint, in words.
    pub registers: u32,
    /// If anything is spilled: the register that holds an address for that.
    pub spill_register: Option<u16>,
    /// Where the slots of the first two files start, in private memory.
    pub spills_at: Fixed<u32, 2>,
    pub scratch_bytes: u32,
}

impl Frame {
    /// The private memory that the hardware sets aside for each thread.
    pub fn scratch_stride(&self) -> u32 {
        self.scratch_bytes.div_ceil(PRIVATE_UNIT) * PRIVATE_UNIT
    }
}

/// Fixed vectors all start at r0.x, which is zero in either unit.
fn merge_files(function: &mut Function) {
    for class in function.classes.iter_mut() {
        *class = match class.file {
            FULL_FILE => Class { size: class.size.wrapping_mul(2), align: 2, ..*class },
            // A half's number has no more bits than a word's.
            HALF_FILE => Class { file: FULL_FILE, ceiling: MAX_REGISTERS as u16, ..*class },
            _ => *class,
        };
    }
}

/// A move of an immediate or of a word of the constant file.
fn is_rematerializable(inst: &Inst, uses: &[Operand]) -> bool {
    Form::of(inst) == Form::Move
        && uses.iter().all(|source| source.bits().is_some() || source.register == CONSTANT_FILE)
}

#[inline(never)]
pub fn allocate(
    shader: &Shader,
    request: &Request,
    job: &mut Job,
    preferred_limit: u32,
    observer: &mut impl Observer,
) -> Result {
    let (cx, frame) = (shader.cx, &mut job.frame);
    let mut in_use = job.function.classes.iter().fold(1u8 << FULL_FILE, |files, class| files | 1 << (class.file % 4));
    let uses_halves = in_use & 1 << HALF_FILE != 0;
    let uses_shared_or_state = in_use >> SHARED_FILE != 0;
    frame.is_merged = job.chip.is_a6xx() && uses_halves;
    if frame.is_merged {
        merge_files(&mut job.function);
        in_use &= !(1 << HALF_FILE);
    }
    let units_per_word_log2 = u32::from(frame.is_merged);
    let (chip_limit, limit) = (job.occupancy.register_limit(), super::register_ceiling(&job.occupancy, request));
    let file = |units: u32, preferred_limit: u32| File {
        moves_to_keep_limit: 0,
        scarce_below: if units > MAX_REGISTERS { MAX_REGISTERS as u16 } else { 0 },
        allocatable: RegisterSet::of(0..units),
        spare: units as u16,
        preferred_limit: preferred_limit as u16,
        vector_align: 1,
        per_wave: false,
        in_halves: frame.is_merged,
    };
    let mut files = [
        file(limit.saturating_sub(RESERVED) << units_per_word_log2, preferred_limit << units_per_word_log2),
        File { in_halves: true, ..file(MAX_REGISTERS - 1, 4) },
        File { per_wave: true, in_halves: false, ..file(SHARED_REGISTERS.into(), 0) },
    ];
    let file_count = if uses_shared_or_state {
        3
    } else if uses_halves && !frame.is_merged {
        2
    } else {
        1
    };
    let files = files.get_mut(..file_count).unwrap_or_default();

    let mut allocation = Allocation::new(&mut job.function, files)?;
    let least = allocation.least_units(FULL_FILE).div_ceil(1 << units_per_word_log2) + RESERVED;
    if least > chip_limit {
        return Err(cx.over_limit("the shader needs more registers than the chip has for it", chip_limit));
    } else if least > limit {
        return Err(regalloc::too_few_registers(cx, least));
    }
    allocation.spill(FULL_FILE, files, is_rematerializable)?;
    if let Some(merged) = files.first_mut().filter(|_| frame.is_merged) {
        allocation.lower_spare(FULL_FILE, merged, HALVES_IN_A_WORD);
    }
    for (index, file) in (0..).zip(&*files).filter(|(index, _)| in_use >> index & 1 != 0) {
        frame.usage[u32::from(index)] = allocation.assign(index, file)?;
    }
    let peak = allocation.peak_pressure(FULL_FILE) + RESERVED;
    allocation.finish()?;
    drop(allocation);
    observer.after_allocation(&job.function, files);
    lay_out_frame(shader, request, job, peak)
}

/// `peak` is how many registers would have kept the shader from spilling.
#[inline(never)]
fn lay_out_frame(shader: &Shader, request: &Request, job: &mut Job, peak: u32) -> Result {
    let (chip_limit, limit) = (job.occupancy.register_limit(), super::register_ceiling(&job.occupancy, request));
    let (cx, units_per_word_log2, frame) = (shader.cx, u32::from(job.frame.is_merged), &mut job.frame);
    let [words, halves, _] = frame.usage.0;
    frame.registers = words.footprint.div_ceil(1 << units_per_word_log2).max(1);
    if words.slots + halves.slots != 0 {
        if !job.chip.has_private_memory() && limit < chip_limit {
            return Err(regalloc::too_few_registers(cx, peak.max(limit + 1).min(chip_limit)));
        } else if !job.chip.has_private_memory() {
            let cause = "the shader needs more registers than the chip has, and the chip has no private memory";
            return Err(cx.over_limit(cause, chip_limit));
        }
        frame.spill_register = Some(frame.registers as u16);
        frame.registers += 1;
    }
    frame.spills_at[0] = shader.interface.scratch_bytes;
    frame.spills_at[1] = frame.spills_at[0] + words.slots * (4 >> units_per_word_log2);
    frame.scratch_bytes = (frame.spills_at[1] + halves.slots * 2).next_multiple_of(4);
    if frame.scratch_bytes > MAX_PRIVATE_BYTES {
        return Err(cx.over_limit("the shader needs more private memory than the chip has", MAX_PRIVATE_BYTES));
    }
    output::check_scratch(cx, frame.scratch_stride(), request.grants.scratch_bytes)
}
