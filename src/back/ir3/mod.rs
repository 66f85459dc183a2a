//! Qualcomm Adreno, a3xx to a6xx. `docs/ir3.md` has the launch contract.
//!
//! The chip is scalar and nothing in it interlocks: the code counts the slots that arithmetic takes, and flags the
//! instructions that wait for anything slower. `survey` finds what the shader is launched with, `select` makes
//! machine code, `schedule` orders it to fill the delays, `allocate` gives it registers, `encode` settles the `hazards`
//! that are left with `nop`s and flags, `state` lists the register writes, and `link` joins the stages of a draw.
//! `stages` has what tessellation and geometry add, and `upload` puts their two programs together.

mod allocate;
mod chip;
#[cfg(feature = "launch")]
pub(super) mod commands;
#[cfg(feature = "launch")]
pub(super) mod descriptors;
mod encode;
mod hardware;
mod hazards;
mod isa;
mod link;
mod locations;
#[cfg(feature = "std")]
mod names;
mod operand;
mod schedule;
mod select;
mod speculate;
mod stages;
mod state;
mod survey;
mod upload;

pub(super) use hardware::hardware;
pub(super) use link::link;

use super::Observer;
use super::constants::Constants;
use crate::api::{Compiled, Request, state_flag};
use crate::arena::{Boxed, Result, Vec};
use crate::back::machine::Function;
use crate::back::source_map::Placement;
use crate::ir::{Addresses, ArrayCosts, BufferChecks, Capabilities, Op, OpSet, VectorIndexing};
use crate::passes::Shader;
use crate::passes::preamble;
use allocate::Frame;
use chip::{Chip, Occupancy};
use survey::Survey;
use survey::ranges::PREAMBLE_WORDS;

/// The most registers that arrays take where the rest can go to private memory, and where it cannot.
const ARRAY_REGISTERS: [u32; 2] = [64, 120];

pub fn capabilities(request: &Request) -> Capabilities {
    use Op::*;
    const MISSING: OpSet = OpSet::of(&[FMulLegacy, Sin, Cos, Ldexp, FrexpMantissa, FrexpExponent])
        .union(OpSet::of(&[UMulHigh, IMulHigh, UDiv, URem, IDiv, IRem, UBitField, IBitField]))
        .union(OpSet::DOTS)
        .union(OpSet::of(&[Reduce, InclusiveScan, ExclusiveScan]));
    const BEFORE_A6XX: OpSet = MISSING.union(OpSet::of(&[Any, All, Ballot, Elect, ReadFirst])).union(OpSet::LANES);
    let chip = Chip::of(request.target);
    let scratch = chip.has_private_memory() && request.grants.scratch_bytes >= chip::PRIVATE_UNIT;
    Capabilities {
        missing: if chip.is_a6xx() { MISSING } else { BEFORE_A6XX },
        widths: &chip.widths,
        wave_size: if chip.is_a6xx() { request.state.wave_size.max(chip.single_wave) } else { chip.single_wave },
        preamble_words: if chip.is_a6xx() && !request.state.has(state_flag::NO_PREAMBLE) { PREAMBLE_WORDS } else { 0 },
        extras: chip.extras,
        vector_indexing: VectorIndexing::ALL_IN_VARIABLES,
        arrays: ArrayCosts {
            selects_over_registers: 4,
            selects_over_scratch: 4,
            selects_over_constants: [4, 4],
            constant_words: 1 << 18,
            register_words: if scratch { ARRAY_REGISTERS[0] } else { ARRAY_REGISTERS[1] },
            divergent_register_index: true,
            scratch,
        },
        // A branch waits six slots for its predicate, and nothing is scheduled across it.
        flatten_limit: 24,
        unroll_limit: 8192,
        shared_bytes: chip::MAX_SHARED_BYTES,
        buffer_checks: if chip.is_a6xx() { BufferChecks::EachWord } else { BufferChecks::BelowLimit },
        addresses: if chip.is_a6xx() { Addresses::Present } else { Addresses::Absent },
        tessellator: (cfg!(feature = "tessellation") && chip.is_a6xx()).then_some(&stages::TESSELLATOR),
        chain: chip.is_a6xx().then_some(&stages::CHAIN),
        ..Capabilities::default()
    }
}

/// Register arrays cannot spill, so they must leave room within the limit that the workgroup and the request set. A
/// preamble must keep to the stage's share of the constants.
#[inline(never)]
pub fn limit_capabilities(shader: &mut Shader, request: &Request) {
    shader.capabilities.preamble_words >>= survey::ranges::halvings(&shader.interface);
    let occupancy = Occupancy::new(Chip::of(request.target), shader, shader.program.ops.contains(Op::Barrier));
    let limit = register_ceiling(&occupancy, request);
    if limit < chip::MAX_REGISTERS {
        let words = &mut shader.capabilities.arrays.register_words;
        *words = (*words).min(limit / 3);
    }
}

fn register_ceiling(occupancy: &Occupancy, request: &Request) -> u32 {
    occupancy.register_limit().min(request.grants.register_ceiling())
}

/// What the steps of the back end learn and pass on.
struct Job<'a> {
    chip: &'static Chip,
    survey: Boxed<'a, Survey<'a>>,
    occupancy: Occupancy,
    constants: Constants<'a>,
    function: Function<'a>,
    frame: Frame,
    code: Vec<'a, u64>,
    placement: Placement<'a>,
    /// In how many places threads may wait at once.
    branch_stack: u32,
}

#[inline(never)]
pub fn generate(
    shader: &mut Shader,
    request: &Request,
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    let (cx, chip) = (shader.cx, Chip::of(request.target));
    let preamble = preamble::split(shader, !request.state.has(state_flag::NO_PROMOTED_UNIFORMS))?;
    let survey = Survey::new(cx, preamble)?;
    let job = &mut *Boxed::new(cx, || Job {
        chip,
        survey,
        occupancy: Occupancy::default(),
        constants: Constants::new(cx),
        function: Function::new(cx, shader.analysis.live_count() + 8),
        frame: Frame::default(),
        code: Vec::new(cx),
        placement: Placement::new(cx),
        branch_stack: 0,
    })?;
    job.survey.take(shader, chip, request, result)?;
    job.occupancy = Occupancy::of_finished(chip, shader, job.survey.counts_lanes, result)?;
    job.survey.link(shader, chip, result)?;
    select::select(shader, &request.state, job, result)?;
    shader.release_program();
    observer.after_step("selection", &job.function);

    speculate::fill_branch_delays(&mut job.function)?;
    let preferred_limit =
        schedule::schedule(&mut job.function, chip, &job.occupancy, register_ceiling(&job.occupancy, request))?;
    observer.after_step("scheduling", &job.function);
    allocate::allocate(shader, request, job, preferred_limit, observer)?;
    if job.survey.takes_derivatives {
        super::quads::clear_exposed_registers(&mut job.function, operand::FULL_FILE, isa::reads_quad)?;
    }
    encode::encode(job, result)?;
    state::describe(shader, request, job, result)?;
    upload::write(&mut shader.interface, job, output, result, observer)
}

impl Job<'_> {
    fn code_units(&self) -> u32 {
        self.code.len().div_ceil(self.chip.code_unit.max(1))
    }
}
