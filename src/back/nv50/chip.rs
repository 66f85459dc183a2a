//! What the two chips have, as data, and what follows from it for front ends, passes and the allocator.

use crate::api::{Request, Stage, Target};
use crate::arena::Result;
use crate::ir::{ArrayCosts, AtomicOp, AtomicSet, Atomics, BufferChecks, Capabilities, Extras, FloatModes};
use crate::ir::{Modes, Op, OpSet, Type, VectorIndexing, Widths};
use crate::passes::Shader;
use bitflags::bitflags;

pub const WARP_LANES: u32 = 32;
/// The fewest registers that a program is given.
pub const MIN_REGISTERS: u32 = 4;
/// The last register that a six-bit and a seven-bit field can name. Each is kept unallocated, so that it reads as zero.
pub const LOW_ZERO: u32 = 63;
pub const HIGH_ZERO: u32 = 127;
/// Runs of registers are aligned to their size, up to this.
pub const VECTOR_ALIGN: u32 = 4;
pub const MAX_SHARED_BYTES: u32 = 1 << 14;
pub const MAX_THREADS: u32 = 512;
pub const MAX_BLOCK_DEPTH: u32 = 64;
/// The constant arrays may take three quarters of `c0[]`.
const MAX_ARRAY_WORDS: u32 = 3 << 12;
/// A block gets its registers two warps at a time.
const THREAD_GRAIN: u32 = 64;

/// The later one has every instruction of the earlier, with the same encoding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    G80,
    Gt215,
}

bitflags! {
    /// What is not an opcode of its own. Those are in the table of [`isa`](super::isa).
    #[derive(Clone, Copy)]
    pub struct Features: u8 {
        const CUBE_ARRAYS = 1 << 0;
        const GATHER = 1 << 1;
        const LEVEL_QUERY = 1 << 2;
        /// With the export of a sample mask.
        const SAMPLE_SHADING = 1 << 3;
        /// The hardware adds an indexed draw's vertex offset to the vertex id.
        const VERTEX_ID_BASE = 1 << 4;
    }
}

pub struct Chip {
    pub generation: Generation,
    pub features: Features,
    widths: Widths,
    /// What one multiprocessor holds.
    registers: u32,
    warps: u32,
}

static G80: Chip =
    Chip { generation: Generation::G80, features: Features::empty(), widths: WIDTHS, registers: 8192, warps: 24 };
static GT215: Chip = Chip {
    generation: Generation::Gt215,
    features: Features::all(),
    widths: Widths { atomics: GT215_ATOMICS, ..WIDTHS },
    registers: 16384,
    warps: 32,
};

/// There is no arithmetic on half floats, so halves are not held.
const WIDTHS: Widths = Widths {
    double: OpSet::of(&[Op::IAdd, Op::ISub]),
    narrow_memory: Modes::BUFFER.union(Modes::SHARED),
    ..Widths::WORDS_ONLY
};

/// Those of `s[]` are a loop around a lock, in which any arithmetic can stand.
const GT215_ATOMICS: Atomics = {
    use {AtomicOp::*, Type::*};
    let both = AtomicSet::WORDS.with(Add, Double).with(Exchange, Double).with(CompareExchange, Double);
    Atomics { buffer: both, shared: both.with(FAdd, Word).with(FMin, Word).with(FMax, Word), ..Atomics::WORDS }
};

impl Chip {
    pub fn of(target: Target) -> &'static Self {
        if target == Target::Nva3 { &GT215 } else { &G80 }
    }

    pub fn has(&self, op: super::isa::Op) -> bool {
        op.info().since <= self.generation
    }

    /// How many warps a multiprocessor holds, at so many registers a lane.
    pub fn occupancy(&self, registers: u32) -> u32 {
        self.registers.checked_div(registers.max(MIN_REGISTERS) * WARP_LANES).unwrap_or(0).min(self.warps)
    }

    /// The most registers a lane with which the shader can be launched.
    pub fn register_limit(&self, shader: &Shader) -> Result<u32> {
        let (cx, size) = (shader.cx, shader.interface.workgroup_size);
        let threads = size.into_iter().fold(1, u32::saturating_mul);
        match shader.interface.stage {
            Stage::Vertex | Stage::Geometry | Stage::Fragment => Ok(HIGH_ZERO),
            Stage::Compute if threads > MAX_THREADS => {
                Err(cx.over_limit("the workgroup is larger than the chip's", MAX_THREADS))
            }
            Stage::Compute if size[2] > MAX_BLOCK_DEPTH => {
                Err(cx.over_limit("the workgroup is deeper than the chip's", MAX_BLOCK_DEPTH))
            }
            Stage::Compute => {
                Ok(self.registers.checked_div(threads.next_multiple_of(THREAD_GRAIN)).unwrap_or(0).min(HIGH_ZERO))
            }
            _ => Err(cx.unsupported("the chip has no tessellation")),
        }
    }
}

pub fn capabilities(request: &Request) -> Capabilities {
    use Op::*;
    const MISSING: OpSet = OpSet::of(&[FMulLegacy, SinTurns, CosTurns, Ldexp, FrexpMantissa, FrexpExponent])
        .union(OpSet::of(&[UMulHigh, IMulHigh, UDiv, URem, IDiv, IRem]))
        .union(OpSet::of(&[UBitField, IBitField, BitCount, BitReverse, FindLsb, FindMsb]))
        .union(OpSet::of(&[IsHelper, Reduce, InclusiveScan, ExclusiveScan]))
        .union(OpSet::DOTS);
    let chip = Chip::of(request.target);
    let has_votes = chip.has(super::isa::Op::VoteAny);
    Capabilities {
        missing: if has_votes { MISSING } else { const { MISSING.union(OpSet::of(&[Any, All])) } },
        widths: &chip.widths,
        wave_size: WARP_LANES,
        vector_indexing: VectorIndexing::ALL_IN_VARIABLES,
        arrays: ArrayCosts {
            selects_over_scratch: 4,
            selects_over_constants: [2, 2],
            constant_words: MAX_ARRAY_WORDS,
            scratch: request.grants.scratch_bytes != 0,
            ..<_>::default()
        },
        flatten_limit: 12,
        // Other warps hide the latencies that a longer block would.
        unroll_limit: 640,
        buffer_checks: BufferChecks::WholeAccess,
        max_groups: 1 << 16,
        truncates_products: true,
        extras: Extras::WAVE_CLOCK
            | Extras::COMPUTE_DERIVATIVES
            | Extras::SUPPLIED_GROUP_SIZE
            | Extras::GEOMETRY
            | Extras::FEEDBACK,
        // Halves are computed as words, to which none of them is a denormal.
        float_modes: FloatModes::KEEPS_HALF_DENORMALS | FloatModes::TRUNCATES_WORDS,
        shared_bytes: MAX_SHARED_BYTES - super::survey::MAX_SHARED_START,
        ..Capabilities::default()
    }
}
