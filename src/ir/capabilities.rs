//! All that front ends and passes may know about a target.

use super::{Atomics, Chain, Extras, FloatModes, MergedGeometry, Op, OpSet, Tessellator, Type};
use crate::api::Grants;
use bitflags::bitflags;

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    /// The ops that the back end does not select on words. Arithmetic among them is expanded into simpler ops, and
    /// the lane ops into those that are left, or into loops around `ReadLane`.
    pub missing: OpSet,
    pub widths: &'static Widths,
    /// The ops that can run once a wave, on scalar registers. Empty if the target has no scalar unit.
    pub scalar: OpSet,
    /// How many results a preamble can leave for the shader. Zero if there is to be none.
    pub preamble_words: u32,
    /// Lanes a wave, or zero if it is not known until registers are allocated.
    pub wave_size: u32,
    pub vector_indexing: VectorIndexing,
    pub arrays: ArrayCosts,
    /// An `If` whose two arms hold at most this many cheap instructions becomes selects.
    pub flatten_limit: u32,
    /// The instructions that a loop may grow to by unrolling, if the source asks for that or its loads can then overlap.
    pub unroll_limit: u32,
    /// The shared memory that a workgroup can have, for sources that do not declare how much they use. A back end gives
    /// the chip's, and the pipeline lowers it to the request's grant. Zero means the 32 KiB that OpenGL promises.
    pub shared_bytes: u32,
    pub addresses: Addresses,
    pub buffer_checks: BufferChecks,
    /// The hardware cannot count more workgroups along x or y. Zero if it has no such limit.
    pub max_groups: u32,
    /// Absent if the back end has no tessellation.
    pub tessellator: Option<&'static Tessellator>,
    /// Present if the back end has geometry shaders, and runs each in one program with the stage before it.
    pub merged_geometry: Option<&'static MergedGeometry>,
    /// Present if a control or a geometry shader is a program of its own, to which the stage before it jumps.
    pub chain: Option<&'static Chain>,
    /// `FMad` cuts its product short, instead of rounding it to nearest or keeping it whole.
    pub truncates_products: bool,
    pub extras: Extras,
    /// Those that the back end honours, in any combination.
    pub float_modes: FloatModes,
}

/// What a chip has at other widths than 32 bits. The rest is lowered to words, after which a back end meets only this:
///
/// - A load or a store of a byte or a half, in the modes of `narrow_memory`. A byte, and a half that is not held, goes
///   only to `ZeroExtend` or to a store, and comes only from a load, `Truncate` or `Const`.
/// - If `half` is not empty, halves are held: they pass through phis, `Select`, `Const` and all the width ops between
///   halves and words. The ops of `half` compute on them; a conversion among these may have a half on either side.
/// - Those ops of `half_pair` whose operands all have the result's type. An operand is such an op, a `Const`, a `Pack`
///   of halves or a `Bitcast` of a word. `Truncate`, `High` and `Bitcast` take a pair apart.
/// - The ops of `double`, whose operands are such an op, a `Pack` of words or a `Const`. `Truncate` and `High` give the
///   words of the result. A 64-bit `Const` has a high word of zero, and a larger constant is a `Pack`. No 64-bit value
///   reaches a phi. `Clock` and the atomics of 64 bits take and give their values in the same way.
/// - A chip has 64-bit floats if `double` has `FAdd`. It must then have `FMul`, `FMad` (fused), `FMin`, `FMax`, the four
///   tests, the four roundings, `Fract`, `Ldexp`, both `Frexp` ops, both estimates and the conversions, which it meets
///   only between a 64-bit float and a word. The other float ops are expanded unless they are listed.
#[derive(Clone, Copy, Debug)]
pub struct Widths {
    pub half: OpSet,
    pub half_pair: OpSet,
    pub double: OpSet,
    /// Those that the scalar unit has too, where an operand or the result is narrower than a word, or wider.
    pub scalar_narrow: OpSet,
    pub scalar_double: OpSet,
    pub narrow_memory: Modes,
    pub atomics: Atomics,
}

impl Widths {
    pub const WORDS_ONLY: Self = Self {
        half: OpSet::EMPTY,
        half_pair: OpSet::EMPTY,
        double: OpSet::EMPTY,
        scalar_narrow: OpSet::EMPTY,
        scalar_double: OpSet::EMPTY,
        narrow_memory: Modes::empty(),
        atomics: Atomics::WORDS,
    };

    pub fn holds_halves(&self) -> bool {
        self.half != OpSet::EMPTY
    }

    /// Whether the chip computes `op` on a type that is neither a word nor a boolean.
    pub fn has(&self, op: Op, ty: Type) -> bool {
        match ty {
            Type::Half => self.half.contains(op),
            Type::HalfPair => self.half_pair.contains(op),
            Type::Double => self.double.contains(op),
            Type::Byte | Type::Word | Type::Bool => false,
        }
    }
}

impl Default for &Widths {
    fn default() -> Self {
        &Widths::WORDS_ONLY
    }
}

/// Whether a shader may reach memory by raw 64-bit addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addresses {
    #[default]
    Absent,
    /// The back end selects `LoadGlobal` and its kin. Only the request can make them `Allowed`.
    Present,
    Allowed,
}

/// How a back end keeps an access inside its storage buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BufferChecks {
    /// The address and the offset must add up to less than 2^31.
    #[default]
    BelowLimit,
    /// They may be anything, and their sum wraps. Words that are moved together are inside or outside together.
    WholeAccess,
    /// The same, but each word is checked on its own.
    EachWord,
}

impl Capabilities {
    /// What is left of the chip's once the caller has had its say.
    pub fn within(mut self, grants: &Grants) -> Self {
        if grants.shared_bytes != 0 {
            self.shared_bytes = self.shared_bytes().min(grants.shared_bytes);
        }
        if self.addresses == Addresses::Present && grants.raw_addresses != 0 {
            self.addresses = Addresses::Allowed;
        }
        self
    }

    /// Never in a build that has no such chip or no such stage, so that what depends on it costs that nothing.
    #[inline]
    pub fn chain(&self) -> Option<&'static Chain> {
        self.chain.filter(|_| cfg!(all(feature = "ir3", any(feature = "tessellation", feature = "geometry"))))
    }

    /// Whether the chip has one of the lane ops, or what it can be made from.
    pub fn can_lower(&self, op: Op) -> bool {
        let has = |op| !self.missing.contains(op);
        has(Op::Ballot) && (has(op) || has(Op::Shuffle) || has(Op::ReadLane)) && (1..=128).contains(&self.wave_size)
    }

    pub fn shared_bytes(&self) -> u32 {
        if self.shared_bytes == 0 { 32 << 10 } else { self.shared_bytes }
    }
}

bitflags! {
    /// Kinds of storage.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modes: u8 {
        /// Temporaries, and the copies that front ends keep of inputs and outputs.
        const VARIABLE = 1 << 0;
        const UNIFORM = 1 << 1;
        const BUFFER = 1 << 2;
        const SHARED = 1 << 3;
        const PATCH_INPUT = 1 << 4;
        const PATCH_OUTPUT = 1 << 5;
        /// At raw addresses.
        const GLOBAL = 1 << 6;
    }
}

impl Modes {
    /// The storage that a front end's load or store reaches. Empty for any other op.
    pub fn of(op: Op) -> Self {
        match op {
            Op::LoadVariable | Op::StoreVariable => Self::VARIABLE,
            Op::LoadUniform => Self::UNIFORM,
            Op::LoadBuffer | Op::StoreBuffer => Self::BUFFER,
            Op::LoadShared | Op::StoreShared => Self::SHARED,
            Op::LoadPatchInput => Self::PATCH_INPUT,
            Op::LoadPatchOutput | Op::StorePatchOutput => Self::PATCH_OUTPUT,
            Op::LoadGlobal | Op::StoreGlobal => Self::GLOBAL,
            _ => Self::empty(),
        }
    }
}

/// Which accesses to one component of a vector become accesses to whole vectors or fixed components. The others become
/// address arithmetic, which variables do not have.
#[derive(Clone, Copy, Debug, Default)]
pub struct VectorIndexing {
    pub modes: Modes,
    pub constant_loads: bool,
    pub dynamic_loads: bool,
    pub constant_stores: bool,
    pub dynamic_stores: bool,
}

impl VectorIndexing {
    /// For a target that can address a component of anything in memory.
    pub const ALL_IN_VARIABLES: Self = Self {
        modes: Modes::VARIABLE,
        constant_loads: true,
        dynamic_loads: true,
        constant_stores: true,
        dynamic_stores: true,
    };
}

/// What a dynamically indexed array may become. Lengths count elements; sizes count words.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArrayCosts {
    /// The longest array for which selects beat a register array.
    pub selects_over_registers: u32,
    /// The longest array for which selects beat scratch memory.
    pub selects_over_scratch: u32,
    /// The size of a constant array up to which selects beat reading it from the upload, by an index that is the same
    /// in all lanes and by one that is not.
    pub selects_over_constants: [u32; 2],
    /// The size of all constant arrays together.
    pub constant_words: u32,
    /// The size of all register arrays together. Zero if the target has none.
    pub register_words: u32,
    /// Whether lanes may index a register array differently.
    pub divergent_register_index: bool,
    /// Whether there is scratch memory to use. Without it, selects serve at any length.
    pub scratch: bool,
}
