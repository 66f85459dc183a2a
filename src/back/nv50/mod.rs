//! NVIDIA Tesla: the G80 (`nv50`) and the GT215 (`nva3`). `docs/nv50.md` has the launch contract.
//!
//! `texels` packs what goes to storage images, `layout` places inputs, outputs and resources, `select` makes machine
//! code, `schedule` orders it, the shared allocator gives it registers, `branches` shapes its control flow, `encode`
//! writes it, and `launch` lists the methods.

mod branches;
mod encode;
mod isa;
mod launch;
mod layout;
mod link;
#[cfg(feature = "std")]
mod names;
mod operand;
mod relocate;
mod schedule;
mod select;
mod texels;

pub(super) use link::link;
pub use relocate::{PREFETCH_BYTES, place_code};
pub(super) use texels::convert_texels;

use super::{Observer, output};
use crate::api::{Compiled, Request, Stage, Target};
use crate::arena::{Boxed, Result, Vec};
use crate::back::machine::{Inst, Operand};
use crate::back::regalloc::{self, Allocation, File, RegisterSet, Usage};
use crate::ir::{ArrayCosts, Capabilities, Op, OpSet, VectorIndexing};
use crate::passes::Shader;
use encode::{Encoded, RESERVED_REGISTERS, Registers};
use layout::Layout;
use operand::Place;
use select::Selected;

const WARP_LANES: u32 = 32;
/// The fewest registers that a program is given.
const MIN_REGISTERS: u32 = 4;
/// The last register that a six-bit and a seven-bit field can name. Each is kept unallocated, so that it reads as zero.
const NARROW_ZERO: u32 = 63;
const WIDE_ZERO: u32 = 127;
/// Runs of registers are aligned to their size, up to this.
const VECTOR_ALIGN: u32 = 4;
const MAX_THREADS: u32 = 512;
const MAX_BLOCK_DEPTH: u32 = 64;
/// A block gets its registers two warps at a time.
const THREAD_GRAIN: u32 = 64;

struct Chip {
    /// It has atomics, votes, gathers, cube arrays, per-sample shading and a few more instruction forms.
    is_gt215: bool,
    /// What one multiprocessor holds.
    registers: u32,
    warps: u32,
}

static G80: Chip = Chip { is_gt215: false, registers: 8192, warps: 24 };
static GT215: Chip = Chip { is_gt215: true, registers: 16384, warps: 32 };

pub fn capabilities(request: &Request) -> Capabilities {
    use Op::*;
    const MISSING: OpSet = OpSet::of(&[FMulLegacy, SinTurns, CosTurns, Ldexp, FrexpMantissa, FrexpExponent])
        .union(OpSet::of(&[UMulHigh, IMulHigh, UDiv, URem, IDiv, IRem]))
        .union(OpSet::of(&[UBitField, IBitField, BitCount, BitReverse, FindLsb, FindMsb]))
        .union(OpSet::of(&[IsHelper, Ballot, Elect, ReadFirst]));
    Capabilities {
        missing: if request.target == Target::Nva3 { MISSING } else { const { MISSING.union(OpSet::of(&[Any, All])) } },
        wave_size: WARP_LANES,
        vector_indexing: VectorIndexing::ALL_IN_VARIABLES,
        arrays: ArrayCosts { selects_over_scratch: 4, scratch: request.grants.scratch_bytes != 0, ..<_>::default() },
        flatten_limit: 12,
        truncates_products: true,
        shared_bytes: launch::MAX_SHARED_BYTES - layout::MAX_SHARED_START,
        ..Capabilities::default()
    }
}

#[inline(never)]
pub fn generate(
    shader: &Shader,
    request: &Request,
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    let (cx, chip) = (shader.cx, if request.target == Target::Nva3 { &GT215 } else { &G80 });
    let limit = register_limit(shader, chip)?;
    let layout = &mut *Boxed::new(cx, || Layout::new(cx, shader.program.insts.len()))?;
    layout.survey(shader, request, result)?;

    // Halves and immediates reach only the lower registers. The rare shader that needs more is selected again.
    let mut may_be_narrow = true;
    let (mut selected, usage) = loop {
        let mut selected = Boxed::new(cx, || Selected::new(shader, may_be_narrow))?;
        select::select(shader, chip, layout, result, &mut selected)?;
        observer.after_step("selection", &selected.function);
        super::schedule::schedule(&mut selected.function, &schedule::Model)?;
        observer.after_step("scheduling", &selected.function);
        match allocate(&mut selected, limit, request.grants.registers, observer)? {
            Some(usage) => break (selected, usage),
            None => may_be_narrow = false,
        }
    };
    let reserved = usage.footprint.next_multiple_of(VECTOR_ALIGN);
    let footprint = if selected.reserves_registers { reserved + RESERVED_REGISTERS } else { usage.footprint };
    let registers = Registers { zero: if footprint <= NARROW_ZERO { NARROW_ZERO } else { WIDE_ZERO }, reserved };

    let Selected { function, constants, .. } = &mut *selected;
    if shader.interface.stage == Stage::Fragment {
        super::quads::clear_exposed_registers(function, 0, isa::reads_quad)?;
    }
    branches::shape_branches(function)?;
    let encoded = &mut *Boxed::new(cx, || Encoded::new(function))?;
    encode::encode(function, constants, registers, shader.interface.scratch_bytes, encoded)?;

    let summary = &mut result.summary;
    (summary.wave_size, summary.registers) = (WARP_LANES, footprint);
    summary.waves = chip.registers.checked_div(footprint.max(MIN_REGISTERS) * WARP_LANES).unwrap_or(0).min(chip.warps);
    summary.scratch_bytes = shader.interface.scratch_bytes.saturating_add(usage.slots * 4);
    (result.statistics.instructions, result.statistics.spills) = (encoded.code.instructions, usage.spills);
    launch::describe(shader, request, chip, layout, encoded.stack_entries, result)?;
    constants.report(result)?;
    write_output(shader, encoded, &constants.literals, output, result)
}

/// The most registers a lane with which the shader can be launched.
fn register_limit(shader: &Shader, chip: &Chip) -> Result<u32> {
    let (cx, size) = (shader.cx, shader.interface.workgroup_size);
    let threads = size.into_iter().fold(1, u32::saturating_mul);
    match shader.interface.stage {
        Stage::Vertex | Stage::Fragment => Ok(WIDE_ZERO),
        Stage::Compute if threads > MAX_THREADS => {
            Err(cx.over_limit("the workgroup is larger than the chip's", MAX_THREADS))
        }
        Stage::Compute if size[2] > MAX_BLOCK_DEPTH => {
            Err(cx.over_limit("the workgroup is deeper than the chip's", MAX_BLOCK_DEPTH))
        }
        Stage::Compute => {
            Ok(chip.registers.checked_div(threads.next_multiple_of(THREAD_GRAIN)).unwrap_or(0).min(WIDE_ZERO))
        }
        _ => Err(cx.unsupported("the chip has no tessellation")),
    }
}

/// A move of an immediate, a constant or an attribute.
fn is_cheap(inst: &Inst, uses: &[Operand]) -> bool {
    let is_lasting = |source: &Operand| !source.can_change() && source.address_register() == 0;
    isa::Op::of(inst) == isa::Op::Move && isa::bits_of(inst) == 0 && uses.iter().all(is_lasting)
}

/// Gives the code its registers, unless it had better be selected again without narrow forms.
#[inline(never)]
fn allocate(
    selected: &mut Selected,
    chip_limit: u32,
    granted: u32,
    observer: &mut impl Observer,
) -> Result<Option<Usage>> {
    let Selected { is_narrow, must_be_narrow, reserves_registers, .. } = *selected;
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
    if is_narrow && !must_be_narrow && limit > NARROW_ZERO && with_extras(allocation.peak_pressure(0)) > NARROW_ZERO {
        return Ok(None);
    } else if is_narrow || must_be_narrow {
        limit = limit.min(NARROW_ZERO);
    }
    if reserves_registers {
        limit = (limit - RESERVED_REGISTERS) & !(VECTOR_ALIGN - 1);
    }
    (file.allocatable, file.spare) = (RegisterSet::of(0..limit - 1), limit as u16 - 1);
    // So many will be in use anyway.
    file.preferred_limit = allocation.peak_pressure(0).max(MIN_REGISTERS).min(limit) as u16;
    allocation.spill(0, core::slice::from_ref(&file), is_cheap)?;
    let usage = allocation.assign(0, &file)?;
    allocation.finish()?;
    drop(allocation);
    observer.after_allocation(function, core::slice::from_ref(&file));
    Ok(Some(usage))
}

#[inline(never)]
fn write_output(
    shader: &Shader,
    encoded: &Encoded,
    literals: &[u32],
    output: &mut [u8],
    result: &mut Compiled,
) -> Result {
    let (cx, summary, units) = (shader.cx, &mut result.summary, &encoded.code.units);
    if units.len() > relocate::CODE_END / 8 {
        return Err(cx.over_limit("the code is longer than a branch can reach", relocate::CODE_END));
    }
    let mut words = Vec::with_capacity(cx, units.len() * 2 + literals.len() as u32 + encoded.relocations.len());
    units.entries().for_each(|(_, &unit)| words.extend_from_slice(&[unit as u32, (unit >> 32) as u32]));
    words.extend_from_slice(literals);
    (summary.code_bytes, summary.upload_bytes) = (units.len() * 8, words.len() * 4);
    (summary.constants_offset, summary.constants_bytes) = (summary.code_bytes, literals.len() as u32 * 4);
    (summary.relocations_offset, summary.relocation_count) = (summary.upload_bytes, encoded.relocations.len());
    words.extend_from_slice(&encoded.relocations);
    output::write(cx, &words, output, summary)
}
