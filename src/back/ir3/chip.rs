//! The sizes in which the generations differ, and how many waves a core then holds.

use super::stages::has_vertices;
use crate::api::{Compiled, Stage, Target, shader_flag};
use crate::arena::Result;
use crate::ir::{Extras, Modes, Op, OpSet, Widths};
use crate::passes::Shader;

/// The 32-bit registers that a thread can have: r0.x to r47.w.
pub const MAX_REGISTERS: u32 = 48 * 4;
pub const MAX_SHARED_BYTES: u32 = 32 << 10;
/// In how many places the threads of all resident waves can wait, for each pair of waves.
pub const BRANCH_STACK: u32 = 64;
/// A thread's private memory is a multiple of this many bytes.
pub const PRIVATE_UNIT: u32 = 512;
/// An a4xx or an a5xx runs a shader of more code units than this from memory. An a5xx is then given no length.
pub const MAX_PRELOADED_UNITS: u32 = 32;
/// The code units that the instruction cache of an a6xx holds.
pub const CACHED_UNITS: u32 = 64;
pub const MAX_THREADS: u32 = 1024;
/// A core takes waves two at a time.
const MAX_PAIRS: u32 = 8;

pub struct Chip {
    /// The first digit of the name.
    pub generation: u32,
    /// The threads of a wave that is not doubled.
    pub single_wave: u32,
    /// The vec4 registers that the pairs of single waves in a core share.
    register_file: u32,
    /// The code length is a multiple of this many instructions.
    pub code_unit: u32,
    /// How far a branch reaches, in instructions.
    pub branch_reach: u32,
    /// The words that `CP_LOAD_STATE` fetches at a time.
    pub upload_unit: u32,
    pub attributes: u32,
    /// Scalars of varying storage. There is a link for every four.
    pub locations: u32,
    pub color_targets: u32,
    pub widths: Widths,
    pub extras: Extras,
}

/// Sines, fractions and derivatives are left to words, where their ranges are reduced without loss.
const HALF_OPS: OpSet = {
    use Op::*;
    OpSet::of(&[FAdd, FMul, FMad, FMin, FMax, FNeg, FAbs, FSat, Floor, Ceil, Trunc, RoundEven])
        .union(OpSet::of(&[Rcp, Rsq, Sqrt, Exp2, Log2, FLt, FGe, FEq, FNe, FToI, FToU, IToF, UToF]))
        .union(OpSet::of(&[IAdd, ISub, IMul, IAbs, IMin, IMax, UMin, UMax, Shl, UShr, IShr, And, Or, Xor, Not]))
        .union(OpSet::of(&[IEq, INe, ILt, IGe, ULt, UGe]))
};

const A3XX: Chip = Chip {
    generation: 3,
    single_wave: 8,
    register_file: 96,
    code_unit: 4,
    branch_reach: 1 << 15,
    upload_unit: 32,
    attributes: 16,
    locations: 64,
    color_targets: 4,
    extras: Extras::empty(),
    widths: Widths::WORDS_ONLY,
};
const A4XX: Chip = Chip {
    generation: 4,
    single_wave: 32,
    register_file: 48,
    code_unit: 16,
    branch_reach: 1 << 19,
    upload_unit: 16,
    attributes: 32,
    locations: 128,
    color_targets: 8,
    extras: Extras::SUPPLIED_GROUP_SIZE,
    widths: Widths::WORDS_ONLY,
};
/// No chip here reaches less than a word of a buffer: that starts with the a650.
const A5XX: Chip = Chip {
    generation: 5,
    branch_reach: 1 << 27,
    widths: Widths { half: HALF_OPS, narrow_memory: Modes::SHARED, ..Widths::WORDS_ONLY },
    ..A4XX
};
const A6XX: Chip = Chip {
    generation: 6,
    single_wave: 64,
    register_file: 96,
    widths: Widths { narrow_memory: Modes::SHARED.union(Modes::GLOBAL), ..A5XX.widths },
    extras: A5XX
        .extras
        .union(Extras::STENCIL_EXPORT)
        .union(Extras::POST_DEPTH_COVERAGE)
        .union(Extras::GEOMETRY)
        .union(Extras::FEEDBACK)
        .union(Extras::VERTEX_STREAMS),
    ..A5XX
};

impl Chip {
    pub fn of(target: Target) -> &'static Self {
        match target {
            Target::A330 => &A3XX,
            Target::A420 => &A4XX,
            Target::A530 => &A5XX,
            _ => &A6XX,
        }
    }

    pub fn is_a6xx(&self) -> bool {
        self.generation >= 6
    }

    pub fn has_private_memory(&self) -> bool {
        self.generation >= 5
    }

    /// Whether arithmetic may write a result of another width than its sources. An a4xx does that unreliably.
    pub fn folds_conversions(&self) -> bool {
        self.generation != 4
    }

    pub fn has_dual_sources(&self) -> bool {
        !matches!(self.generation, 4 | 5)
    }

    pub fn address_words(&self) -> u32 {
        if self.generation >= 5 { 2 } else { 1 }
    }

    /// This generation's entry of a row that runs from a3xx to a6xx.
    pub fn pick<T: Copy>(&self, [a3xx, a4xx, a5xx, a6xx]: [T; 4]) -> T {
        match self.generation {
            3 => a3xx,
            4 => a4xx,
            5 => a5xx,
            _ => a6xx,
        }
    }
}

/// What the size of a shader's waves, and its workgroup, allow it of the register file.
#[derive(Clone, Copy, Default)]
pub struct Occupancy {
    /// In vec4.
    file: u32,
    /// Single waves that must be resident at once, for a barrier.
    waves_needed: u32,
    may_double: bool,
    must_double: bool,
}

impl Occupancy {
    pub fn new(chip: &Chip, shader: &Shader, has_barrier: bool) -> Self {
        let waves = threads(shader).div_ceil(chip.single_wave.max(1));
        let is_asked_for = shader.capabilities.wave_size > chip.single_wave && !has_vertices(shader.interface.stage);
        let must_double = is_asked_for || waves > 2 * MAX_PAIRS;
        let may_double = must_double || shader.interface.stage == Stage::Fragment || chip.is_a6xx() && waves > 1;
        Self { file: chip.register_file, waves_needed: if has_barrier { waves } else { 1 }, may_double, must_double }
    }

    /// `counts_lanes`: the shader asks for the number of its lane or its wave.
    pub fn of_finished(chip: &Chip, shader: &Shader, counts_lanes: bool, result: &Compiled) -> Result<Self> {
        const SUBGROUP: OpSet = OpSet::of(&[Op::Ballot, Op::Elect, Op::ReadFirst]).union(OpSet::LANES);
        let cx = shader.cx;
        match shader.interface.stage {
            Stage::Compute if chip.generation == 3 => return Err(cx.unsupported("the chip has no compute stage")),
            Stage::Compute if threads(shader) > MAX_THREADS => {
                return Err(cx.over_limit("the workgroup is larger than the chip's", MAX_THREADS));
            }
            Stage::TessControl | Stage::TessEvaluation if !cfg!(feature = "tessellation") => {
                return Err(cx.unsupported("tessellation, in a build without it"));
            }
            _ => {}
        }
        let mut occupancy = Self::new(chip, shader, result.summary.flags & shader_flag::USES_BARRIER != 0);
        // The front end took a subgroup to be a single wave, unless the request asks for double ones.
        let ops = shader.analysis.live_ops;
        let votes = shader.interface.stage == Stage::Compute && (ops.contains(Op::Any) || ops.contains(Op::All));
        if (counts_lanes || votes || ops.intersects(SUBGROUP)) && shader.capabilities.wave_size == chip.single_wave {
            if occupancy.must_double {
                let cause = "the workgroup has more subgroups than the chip has waves";
                return Err(cx.over_limit(cause, 2 * MAX_PAIRS));
            }
            occupancy.may_double = false;
        }
        Ok(occupancy)
    }

    fn pairs_needed(&self, is_double: bool) -> u32 {
        if is_double { self.waves_needed.div_ceil(4) } else { self.waves_needed.div_ceil(2) }
    }

    /// The pairs of waves that fit a core.
    pub fn pairs(&self, registers: u32, is_double: bool) -> u32 {
        let vec4 = registers.div_ceil(4).max(1) << u32::from(is_double);
        self.file.checked_div(vec4).unwrap_or(0).min(MAX_PAIRS)
    }

    fn registers_for(&self, pairs: u32, is_double: bool) -> u32 {
        (self.file.checked_div(pairs << u32::from(is_double)).unwrap_or(self.file) * 4).min(MAX_REGISTERS)
    }

    /// The most registers with which the shader can be launched.
    pub fn register_limit(&self) -> u32 {
        self.registers_for(self.pairs_needed(self.must_double), self.must_double)
    }

    pub fn is_double(&self, registers: u32) -> bool {
        self.may_double && self.pairs(registers, true) >= self.pairs_needed(true)
    }

    /// The most registers that leave room for as many waves as `registers` do.
    pub fn step_above(&self, registers: u32) -> u32 {
        let is_double = self.is_double(registers);
        self.registers_for(self.pairs(registers, is_double).max(1), is_double)
    }

    /// The deepest branch stack with which the shader can be launched.
    pub fn stack_limit(&self, is_double: bool) -> u32 {
        BRANCH_STACK.checked_div(self.pairs_needed(is_double)).unwrap_or(BRANCH_STACK) & !1
    }
}

fn threads(shader: &Shader) -> u32 {
    shader.interface.workgroup_size.into_iter().fold(1, u32::saturating_mul)
}
